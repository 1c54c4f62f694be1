// Masks, integers and conversions.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "ir/axes.h"
#include "tests/differential/forms.h"

namespace yolk::differential {
namespace {

using ::absl::Substitute;
using ir::DType;
using ir::Type;

// `pattern` on two values of `dtype` that broadcast to `shape`.
std::string OnTwo(Writer& w, DType dtype, const Shape& shape,
                  const char* pattern) {
  const auto [a_shape, b_shape] = w.shapes.Split(shape);
  const auto [a, b] = w.Values({dtype}, a_shape, b_shape);
  return Substitute(pattern, a, b);
}

std::string Arithmetic(Writer& w, const Type& type) {
  return OnTwo(
      w, type.dtype, type.shape,
      w.random.Pick({"$0 + $1", "$0 - $1", "$0 * $1", "$0 // $1", "$0 % $1",
                     "$0 << $1", "$0 >> $1", "integer_power($0, $1)",
                     "-$0 + abs($1)", "$0 ** 2 - 3 * $1", "$0 ** 3 + $1 // 4",
                     "$0 % 3 * ($1 + 0)"}));
}

std::string Bits(Writer& w, const Type& type) {
  return OnTwo(
      w, type.dtype, type.shape,
      w.random.Pick({"$0 & $1", "$0 | $1", "$0 ^ $1", "~$0 & $1",
                     "second($0, $1)", "maximum($0, $1)", "minimum($0, $1)"}));
}

std::string Compare(Writer& w, const Type& type) {
  const DType dtype = w.random.Chance(0.5)
                          ? w.random.Pick({DType::kF32, DType::kF64})
                          : AnyDType(w.random);
  return OnTwo(w, dtype, type.shape,
               w.random.Pick({"$0 < $1", "$0 <= $1", "$0 > $1", "$0 >= $1",
                              "$0 == $1", "$0 != $1", "($0 > 0) & ($1 < 1)"}));
}

std::string Where(Writer& w, const Type& type) {
  const std::string condition = w.Value(
      {DType::kBool,
       w.random.Chance(0.5) ? type.shape : w.shapes.Narrowed(type.shape)});
  return absl::StrCat("where(", condition, ", ",
                      OnTwo(w, type.dtype, type.shape, "$0, $1"), ")");
}

std::string Convert(Writer& w, const Type& type) {
  return Substitute("$0($1)", Name(type.dtype),
                    w.Value({AnyDType(w.random), type.shape}));
}

// A sum is of 64 bits, whatever its terms are.
std::string Reduce(Writer& w, const Type& type) {
  const auto [shape, axes] = w.shapes.WithReducedAxes(type.shape);
  const char* reducer = !ir::IsEmpty(shape) && w.random.Chance(0.4)
                            ? w.random.Pick({"max", "min"})
                        : type.dtype == DType::kBool
                            ? w.random.Pick({"any", "all"})
                            : w.random.Pick({"sum", "sum", "prod"});
  const std::string x = w.Value(type, shape);
  return Substitute("$0($1($2, $3))", Name(type.dtype), reducer, x,
                    w.Axes(axes, shape.size()));
}

std::string ArgReduce(Writer& w, const Type& type) {
  const Extent extent = w.shapes.ExtentBeside(type.shape);
  if (extent == 0 || type.rank() >= kMaxRandomRank) return "";
  const int64_t axis = w.random.Below(type.rank() + 1);
  Type operand = {w.random.Chance(0.6) ? DType::kF64 : AnyDType(w.random),
                  type.shape};
  operand.shape.insert(operand.shape.begin() + axis, extent);
  const std::string x = w.Value(operand);
  return Substitute("$0($1($2, $3))", Name(type.dtype),
                    w.random.Pick({"argmax", "argmin"}), x, axis);
}

std::string Arange(Writer& w, const Type& type) {
  const int64_t start = w.random.Pick({0, 0, 3, -2});
  const int64_t step = w.random.Pick({1, 1, 2, -1});
  return Substitute("$0(reshape(arange($1, $2, $3), [$4]))", Name(type.dtype),
                    start, Text(start + step * ir::NumElements(type.shape)),
                    step, Commas(type.shape));
}

}  // namespace

std::vector<Form> IntegerForms() {
  using enum ir::FunctionInfo::Domain;
  return {{Arithmetic, 14, kIntegers},
          {Bits, 8, kBits},
          {Compare, 20, kBooleans},
          {Where, 8},
          {Convert, 6},
          {Reduce, 6, kBits},
          {ArgReduce, 3},
          {Arange, 1}};
}

}  // namespace yolk::differential
