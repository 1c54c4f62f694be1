#include "ir/batch.h"

#include <variant>

#include "ir/axes.h"
#include "support/overloaded.h"

namespace yolk::ir {
namespace {

Dims Shifted(Dims axes) {
  for (int64_t& axis : axes) ++axis;
  return axes;
}

Shape After(Extent front, const Shape& rest) {
  return Concat(Shape{front}, rest);
}

}  // namespace

std::optional<Op> Batched(const Op& op, const Shape& first, Extent count) {
  using Result = std::optional<Op>;
  const Overloaded batched = {
      [&](const Transpose& x) -> Result {
        return Transpose{Concat({0}, Shifted(x.permutation))};
      },
      [&](const Reshape& x) -> Result {
        return Reshape{After(count, x.shape)};
      },
      [&](const Broadcast& x) -> Result {
        return Broadcast{After(count, x.shape), Concat({0}, Shifted(x.kept))};
      },
      [&](const Slice& x) -> Result {
        return Slice{After(0, x.start), Concat({1}, x.step),
                     After(count, x.shape)};
      },
      [&](const Diagonal& x) -> Result {
        return Diagonal{x.first + 1, x.second + 1};
      },
      [&](const Restride& x) -> Result {
        return Restride{After(count, x.shape),
                        After(NumElements(first), x.strides), x.offset};
      },
      [&](const Reduce& x) -> Result {
        return Reduce{x.function, Shifted(x.axes)};
      },
      [&](const ArgReduce& x) -> Result {
        return ArgReduce{x.function, x.axis + 1};
      },
      [&](const Scan& x) -> Result { return Scan{x.function, x.axis + 1}; },
      [&](const Join& x) -> Result { return Join{x.axis + 1}; },
      [&](const Pad& x) -> Result {
        return Pad{After(0, x.before), After(0, x.after)};
      },
      [&](const Update& x) -> Result {
        return Update{After(0, x.start), Concat({1}, x.step)};
      },
      [&](const Solve& x) -> Result {
        return Solve{x.given, x.transposed, x.axis + 1};
      },
      [&]<typename T>(const T& x) -> Result {
        constexpr bool kTakesBatch =
            std::same_as<T, Elementwise> || std::same_as<T, Keep> ||
            std::same_as<T, WrapIndices> || std::same_as<T, Diag> ||
            std::same_as<T, Triangle> || std::same_as<T, Factorize> ||
            std::same_as<T, Cholesky> || std::same_as<T, Invert> ||
            std::same_as<T, Determinant>;
        return kTakesBatch ? Result(x) : std::nullopt;
      },
  };
  return std::visit(batched, op);
}

}  // namespace yolk::ir
