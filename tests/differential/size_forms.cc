// Sizes as numbers, and selections by a mask.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/substitute.h"
#include "tests/differential/forms.h"

namespace yolk::differential {
namespace {

using ::absl::Substitute;
using ir::DType;
using ir::Type;

std::string WithSize(Writer& w, const Type& type) {
  const std::string x = w.Value(type);
  const Extent size = w.shapes.ExtentBeside({});
  const char* pattern =
      w.random.Pick({"$0 * $1($2)", "$0 - $1($2 // 2)", "$0 + $1(i64($2) * $2)",
                     "maximum($0, $1(minimum($2, 2)))"});
  return Substitute(pattern, x, Name(type.dtype), Text(size));
}

// Every other element of the mask is true, so it has enough of them.
std::string Selection(Writer& w, const Type& type) {
  if (type.rank() == 0) return "";
  const int64_t axis = w.random.Below(type.rank());
  const Extent count = type.shape[axis];
  Shape whole = type.shape;
  whole[axis] = 2 * count + w.random.Below(3);
  const std::string mask = w.Value({DType::kBool, {whole[axis]}});
  return Substitute("take($0, nonzero($1 | (arange($2) % 2 == 1), $3), $4)",
                    w.Value(type, whole), mask, Text(whole[axis]), Text(count),
                    axis);
}

// Its length is no polynomial, and is summed away.
std::string SumOfSlice(Writer& w, const Type& type) {
  if (type.rank() >= kMaxRandomRank) return "";
  Shape whole = type.shape;
  whole.push_back(w.shapes.ExtentBeside(whole));
  const std::string range = Substitute(
      w.random.Pick({"1:", ":-1", "::2", "1::3", "::-2", "-3:", ":5", "2:-2",
                     ":$0", "$0:", "$0 // 2:", "$0 - 2:$0 + $0", "$0::-1"}),
      Text(w.shapes.ExtentBeside({})));
  return Substitute("$0(sum($1[..., $2], -1))", Name(type.dtype),
                    w.Value(type, whole), range);
}

}  // namespace

std::vector<Form> SizeForms() {
  using enum ir::FunctionInfo::Domain;
  return {{WithSize, 3, kNumbers}, {Selection, 2}, {SumOfSlice, 3, kNumbers}};
}

}  // namespace yolk::differential
