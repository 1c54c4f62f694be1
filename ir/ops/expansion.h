// Shorthand for writing out a composite operation. Internal.

#ifndef YOLK_IR_OPS_EXPANSION_H_
#define YOLK_IR_OPS_EXPANSION_H_

#include <cstdint>
#include <utility>

#include "absl/types/span.h"
#include "ir/program.h"

namespace yolk::ir::internal {

// Makes values of one shape.
class Expansion {
 public:
  Expansion(Builder& builder, Shape shape)
      : builder_(builder), shape_(std::move(shape)) {}

  ValueId Map(Function function, absl::Span<const ValueId> operands) {
    return builder_.Emit(Elementwise{function}, operands);
  }
  // Repeats `x`, which has only the axes `kept`.
  ValueId Spread(ValueId x, const Dims& kept) {
    return builder_.Emit(Broadcast{shape_, kept}, {x});
  }
  ValueId Fill(DType dtype, int64_t value) {
    const Constant scalar{Tensor::OfIntegers({dtype, {}}, {value})};
    return Spread(builder_.Emit(scalar, {}), {});
  }
  // Each element's position along `axis`, in i64.
  ValueId Positions(int64_t axis) {
    return Spread(builder_.Emit(Arange{shape_[axis]}, {}), {axis});
  }

 private:
  Builder& builder_;
  Shape shape_;
};

}  // namespace yolk::ir::internal

#endif  // YOLK_IR_OPS_EXPANSION_H_
