#include "ir/ops/structure.h"

#include <utility>

#include "ir/axes.h"
#include "ir/derivative/cotangent.h"
#include "ir/ops/expansion.h"

namespace yolk::ir {

using derivative::Apply;
using derivative::Cotangent;
using derivative::Site;
using internal::Refuse;

absl::StatusOr<Type> Diag::Infer(OperandTypes operands) const {
  Type result = *operands[0];
  if (result.rank() == 0) return Refuse("a scalar is no diagonal");
  result.shape.push_back(result.shape.back());
  return internal::Checked(std::move(result));
}

Form Diag::AsForm(OperandTypes operands) const {
  return form::Composite{[type = *Infer(operands)](
                             Builder& builder, absl::Span<const ValueId> x) {
    const int row = type.rank() - 2;
    internal::Expansion e(builder, type.shape);
    const ValueId on_it =
        e.Map(Function::kEqual, {e.Positions(row), e.Positions(row + 1)});
    return e.Map(Function::kWhere,
                 {on_it, e.Spread(x[0], Iota(row + 1)), e.Fill(type.dtype, 0)});
  }};
}

CotangentOr Diag::PullBack(const Cotangent& g, const Site&) const {
  const int rank = g.type().rank();
  return g.Diagonal(rank - 2, rank - 1);
}

absl::StatusOr<Type> Triangle::Infer(OperandTypes operands) const {
  const Type& x = *operands[0];
  if (x.rank() < 2)
    return Refuse("'", name(), "' needs a matrix, not ", ToString(x));
  if (offset < -kMaxElements || offset > kMaxElements) {
    return Refuse("the diagonal ", offset, " is past the limit of 2^48");
  }
  return x;
}

Form Triangle::AsForm(OperandTypes) const {
  return form::Composite{[*this](Builder& builder,
                                 absl::Span<const ValueId> x) {
    const Type type = builder.type(x[0]);
    internal::Expansion e(builder, type.shape);
    const ValueId column = e.Positions(type.rank() - 1);
    ValueId edge = e.Positions(type.rank() - 2);
    if (offset != 0)
      edge = e.Map(Function::kAdd, {edge, e.Fill(DType::kI64, offset)});
    const ValueId inside = e.Map(
        Function::kLessEqual, {upper ? edge : column, upper ? column : edge});
    return e.Map(Function::kWhere, {inside, x[0], e.Fill(type.dtype, 0)});
  }};
}

CotangentOr Triangle::PullBack(const Cotangent& g, const Site& at) const {
  const Shape shape = g.type().shape;
  const int rank = g.type().rank();
  const Type matrix{DType::kBool, {shape[rank - 2], shape[rank - 1]}};
  const derivative::Value inside =
      Apply(*this, {Fill(at.result.emitter(), matrix, 1)});
  return g.Where(Spread(inside, shape, {rank - 2, rank - 1}));
}

}  // namespace yolk::ir
