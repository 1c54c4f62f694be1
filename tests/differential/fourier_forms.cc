// Fourier transforms, of which a complex result gives one of its parts.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/substitute.h"
#include "ir/axes.h"
#include "tests/differential/forms.h"

namespace yolk::differential {
namespace {

using ::absl::Substitute;

// The interpreter takes the square of a line's length.
constexpr int64_t kLongestLine = 300;

std::string Transform(Writer& w, const ir::Type& type) {
  if (type.rank() == 0 || type.rank() > 6) return "";
  const int64_t axis = w.random.Between(0, type.rank() - 1);
  const Extent length = type.shape[axis];
  if (Most(length) > kLongestLine) return "";
  const int64_t part = w.random.Between(0, 1);
  Shape shape = type.shape;
  if (!length.is_constant() || length == 0 || w.random.Chance(0.4)) {
    return Substitute(w.random.Pick({"dft($0, $1)[$2]", "idft($0, $1)[$2]"}),
                      w.Value(type, ir::Concat(Shape{2}, shape)), axis, part);
  }
  if (w.random.Chance(0.5)) {
    shape[axis] = length.constant() / 2 + 1;
    return Substitute("irdft($0, $1, $2)",
                      w.Value(type, ir::Concat(Shape{2}, shape)), axis,
                      length.constant());
  }
  shape[axis] = 2 * length.constant() - (length == 1 ? 1 : 1 + part);
  return Substitute("rdft($0, $1)[$2]", w.Value(type, shape), axis,
                    w.random.Between(0, 1));
}

}  // namespace

std::vector<Form> FourierForms() {
  return {{Transform, 3, ir::FunctionInfo::kFloats}};
}

}  // namespace yolk::differential
