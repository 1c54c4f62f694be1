#include "ir/ops/fold.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "ir/axes.h"
#include "ir/ops/expansion.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

using internal::Refuse;

bool IsExtremum(Function function) {
  return function == Function::kMaximum || function == Function::kMinimum;
}

bool HasCanonicalLabels(const Contract& op) {
  const int count = op.num_labels();
  if (op.rank < 0 || op.rank >= count || !AscendsBelow(Sorted(op.lhs), count) ||
      !AscendsBelow(Sorted(op.rhs), count)) {
    return false;
  }
  for (int label = 0; label < count; ++label) {
    const int uses = Contains(op.lhs, label) + Contains(op.rhs, label);
    if (uses < (label < op.rank ? 1 : 2)) return false;
  }
  return op == Contract::Of(op.lhs, op.rhs, Iota(op.rank));
}

}  // namespace

absl::string_view Reduce::name() const {
  switch (function) {
    case Function::kAdd:
      return "sum";
    case Function::kMultiply:
      return "prod";
    case Function::kMaximum:
      return "max";
    case Function::kMinimum:
      return "min";
    case Function::kAnd:
      return "all";
    case Function::kOr:
      return "any";
    default:
      return "reduce";
  }
}

absl::StatusOr<Type> Reduce::Infer(OperandTypes operands) const {
  const Type& x = *operands[0];
  if (axes.empty() || !AscendsBelow(axes, x.rank())) {
    return Refuse("cannot reduce axes ", ToString(axes), " of ", ToString(x));
  }
  if (!CanFold(function, x.dtype)) {
    return Refuse("'", Info(function).name, "' cannot reduce ", Name(x.dtype));
  }
  if (IsExtremum(function) && Contains(Gather(x.shape, axes), 0)) {
    return Refuse("'", name(), "' has no value over an empty axis of ",
                  ToString(x));
  }
  return Type{x.dtype, Gather(x.shape, Complement(axes, x.rank()))};
}

Form Reduce::AsForm(OperandTypes operands) const {
  const Type& x = *operands[0];
  const Dims order = Concat(Complement(axes, x.rank()), axes);
  return form::Fold{function, Gather(x.shape, order), {Inverse(order)}};
}

Contract Contract::Of(const Dims& lhs, const Dims& rhs, const Dims& result) {
  Dims order = result;
  const auto renumber = [&order](const Dims& labels) {
    Dims numbers;
    for (const int64_t label : labels) {
      if (!Contains(order, label)) order.push_back(label);
      numbers.push_back(IndexOf(order, label));
    }
    return numbers;
  };
  return {renumber(lhs), renumber(rhs), static_cast<int>(result.size())};
}

int Contract::num_labels() const {
  int64_t count = rank;
  for (const int64_t label : lhs) count = std::max(count, label + 1);
  return count;
}

Dims Contract::Extents(const Dims& lhs_shape, const Dims& rhs_shape) const {
  Dims extents(num_labels());
  for (size_t i = 0; i < lhs.size(); ++i) extents[lhs[i]] = lhs_shape[i];
  for (size_t i = 0; i < rhs.size(); ++i) extents[rhs[i]] = rhs_shape[i];
  return extents;
}

absl::StatusOr<Type> Contract::Infer(OperandTypes operands) const {
  const Type& a = *operands[0];
  const Type& b = *operands[1];
  if (a.dtype == b.dtype && a.dtype != DType::kBool &&
      a.shape.size() == lhs.size() && b.shape.size() == rhs.size() &&
      AscendsBelow(Sorted(lhs), 2 * kMaxRank) && HasCanonicalLabels(*this)) {
    Dims extents = Extents(a.shape, b.shape);
    if (Gather(extents, lhs) == a.shape) {
      extents.resize(rank);
      return internal::Checked({a.dtype, std::move(extents)});
    }
  }
  return Refuse("cannot contract ", ToString(a), " with ", ToString(b));
}

Form Contract::AsForm(OperandTypes operands) const {
  return form::Fold{Function::kAdd,
                    Extents(operands[0]->shape, operands[1]->shape),
                    {lhs, rhs}};
}

absl::StatusOr<Type> ArgReduce::Infer(OperandTypes operands) const {
  const Type& x = *operands[0];
  YOLK_RETURN_IF_ERROR(internal::CheckAxis(axis, x));
  if (!IsExtremum(function)) {
    return Refuse("'", Info(function).name, "' picks no element");
  }
  if (x.shape[axis] == 0) {
    return Refuse("'", name(), "' has no value over an empty axis of ",
                  ToString(x));
  }
  return Type{DType::kI64, Gather(x.shape, Complement({axis}, x.rank()))};
}

// The least position at which the element is the extreme one, or NaN.
Form ArgReduce::AsForm(OperandTypes) const {
  return form::Composite{[*this](Builder& builder,
                                 absl::Span<const ValueId> operands) {
    const ValueId x = operands[0];
    const Type type = builder.type(x);
    internal::Expansion e(builder, type.shape);
    const ValueId extreme =
        e.Spread(builder.Emit(Reduce{function, {axis}}, {x}),
                 Complement({axis}, type.rank()));
    ValueId wins = e.Map(Function::kEqual, {x, extreme});
    if (IsFloat(type.dtype)) {
      wins = e.Map(Function::kOr, {wins, e.Map(Function::kNotEqual, {x, x})});
    }
    const ValueId places =
        e.Map(Function::kWhere,
              {wins, e.Positions(axis), e.Fill(DType::kI64, type.shape[axis])});
    return builder.Emit(Reduce{Function::kMinimum, {axis}}, {places});
  }};
}

absl::StatusOr<Type> Scan::Infer(OperandTypes operands) const {
  const Type& x = *operands[0];
  YOLK_RETURN_IF_ERROR(internal::CheckAxis(axis, x));
  if (!CanFold(function, x.dtype)) {
    return Refuse("'", Info(function).name, "' cannot accumulate ",
                  Name(x.dtype));
  }
  return x;
}

Form Scan::AsForm(OperandTypes) const {
  return form::Scan{function, static_cast<int>(axis)};
}

}  // namespace yolk::ir
