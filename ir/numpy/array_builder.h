// Internal. NumPy's semantics in terms of the IR's operations, for every front
// end. The functions of this folder add nodes through an ArrayBuilder.
//
// They promote no types: the caller casts operands to the one that it wants.
// An axis may be negative, and then counts from the end. Extents may have
// symbols: see extents.h for what is then tested by the call.
//
// An error is a bare message that names the shapes, for the caller to place.
// Its code tells what NumPy would raise: kOutOfRange an IndexError, kNotFound
// an AxisError, and kInvalidArgument a ValueError. With kUnimplemented, it
// might have succeeded: constant shapes would tell.

#ifndef YOLK_IR_NUMPY_ARRAY_BUILDER_H_
#define YOLK_IR_NUMPY_ARRAY_BUILDER_H_

#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/numpy/run_time_sizes.h"
#include "ir/ops/operation.h"
#include "ir/program.h"
#include "ir/tensor.h"
#include "ir/type.h"
#include "support/position.h"

namespace yolk::ir::numpy {

using ValueOr = absl::StatusOr<ValueId>;

class ArrayBuilder {
 public:
  // `builder` must outlive this. Others may add to it too.
  explicit ArrayBuilder(Builder& builder) : builder_(builder) {}

  // Where the nodes added from now on come from.
  void set_position(Position position) { origin_.position = position; }

  // Null until it is set. It must outlive its use.
  RunTimeSizes* sizes() const { return sizes_; }
  void set_sizes(RunTimeSizes* sizes) { sizes_ = sizes; }

  // The reference lasts until a node is added, so the others give copies.
  const Node& node(ValueId x) const { return builder_.node(x); }
  Type type(ValueId x) const { return builder_.type(x); }
  Shape shape(ValueId x) const { return builder_.type(x).shape; }
  DType dtype(ValueId x) const { return builder_.type(x).dtype; }
  int rank(ValueId x) const { return builder_.type(x).rank(); }

  ValueOr Add(Op op, absl::Span<const ValueId> operands) {
    return builder_.Add(std::move(op), operands, origin_);
  }
  // Add, for operands that are known to fit.
  ValueId Emit(Op op, absl::Span<const ValueId> operands) {
    return builder_.Emit(std::move(op), operands, origin_);
  }
  // Adds `value` in the place of `constant`, under its name and position.
  ValueId Replace(ValueId constant, const Tensor& value) {
    return builder_.Emit(ir::Constant{value}, {},
                         Origin(node(constant).origin));
  }
  ValueId Constant(const Tensor& value) {
    return Emit(ir::Constant{value}, {});
  }
  ValueId Scalar(DType dtype, double value) {
    return Constant(Tensor::Scalar(dtype, value));
  }

  // The elements of `x`, if it depends on no input or symbol and takes little
  // work.
  std::optional<Tensor> Known(ValueId x);
  // Lets Known use `value` for an input. Call it before any call of Known.
  void Assume(ValueId input, Tensor value) { known_[input] = std::move(value); }

  // For derivatives.h.
  Builder& builder() { return builder_; }
  // By Jacobian, the result and the variable that it is of.
  auto& jacobians() { return jacobians_; }

 private:
  bool DependsOnInput(ValueId x);
  // Requires that the operands of `x` are in `known_`.
  std::optional<Tensor> Compute(ValueId x);

  Builder& builder_;
  RunTimeSizes* sizes_ = nullptr;
  Origin origin_;
  std::vector<bool> depends_on_input_;  // By value, as far as it was asked.
  absl::flat_hash_map<ValueId, std::optional<Tensor>> known_;
  double work_done_ = 0;
  absl::flat_hash_map<ValueId, std::pair<ValueId, ValueId>> jacobians_;
};

// Makes the error that stands for a ValueError.
using internal::Refuse;

}  // namespace yolk::ir::numpy

#endif  // YOLK_IR_NUMPY_ARRAY_BUILDER_H_
