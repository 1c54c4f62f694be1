#include "ir/ops/indexed.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/axes.h"
#include "ir/derivative/cotangent.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

using derivative::Apply;
using derivative::Cotangent;
using derivative::Site;
using derivative::Value;
using internal::Refuse;

absl::Status CheckIndexType(const Type& indices) {
  if (indices.dtype == DType::kI64) return absl::OkStatus();
  return Refuse("indices must be i64, not ", Name(indices.dtype));
}

// The operands of a Scatter, and ways between its array and its values.
struct Scattering {
  Value Taken(Value x) const { return Apply(Take{axis}, {x, indices}); }
  Value Combined(Function function, Value into, Value x) const {
    return Apply(Scatter{function, axis}, {into, indices, x});
  }

  int64_t axis;
  Value array;
  Value indices;
  Value values;
};

// Only the last value that is written to a place counts.
Cotangent OfOverwriting(const Cotangent& g, const Site& at,
                        const Scattering& s) {
  const Value order = Enumerate(s.array.emitter(), s.indices.shape());
  const Value none =
      Fill(s.array.emitter(), {DType::kI64, {s.array.shape()[s.axis]}}, -1);
  const Value last =
      Apply(Scatter{Function::kSecond, 0}, {none, s.indices, order});
  if (at.index == 0) {
    return g.Where(Spread(Equal(last, none), s.array.shape(), {s.axis}));
  }
  Dims axes = Iota(s.indices.rank());
  for (int64_t& axis : axes) axis += s.axis;
  const Value stays = Equal(Apply(Take{0}, {last, s.indices}), order);
  return g.Taken(s.indices, s.axis)
      .Where(Spread(stays, s.values.shape(), axes));
}

// All that equal the result share equally.
Cotangent OfExtremum(const Cotangent& g, const Site& at, const Scattering& s) {
  const DType dtype = s.array.dtype();
  const Value old_wins = Cast(Equal(s.array, at.result), dtype);
  const Value new_wins = Cast(Equal(s.values, s.Taken(at.result)), dtype);
  const Cotangent share = g / s.Combined(Function::kAdd, old_wins, new_wins);
  return at.index == 0 ? share * old_wins
                       : share.Taken(s.indices, s.axis) * new_wins;
}

// For each value, the product of the others that go to its place. It cannot
// divide by a zero, so the zeros are counted. They stay in the formula, whose
// own slope depends on them.
Value ProductOfOthers(const Scattering& s) {
  const auto over_place = [&](Function function, Value x) {
    const Value start = FillLike(s.array, function == Function::kMultiply);
    return s.Taken(s.Combined(function, start, x));
  };
  const Value is_zero = Equal(s.values, 0);
  const Value zero = FillLike(s.values, 0);
  const Value one = FillLike(s.values, 1);
  const Value nonzero = Where(is_zero, one, s.values);
  const Value own_zero = Where(is_zero, s.values, zero);
  const Value counted = Where(is_zero, one, zero);
  const Value other_zeros = over_place(Function::kAdd, counted) - counted;
  return over_place(Function::kMultiply, nonzero) / nonzero *
         Where(Equal(other_zeros, 0), one,
               Where(Equal(other_zeros, 1),
                     over_place(Function::kAdd, own_zero) - own_zero, zero));
}

}  // namespace

absl::StatusOr<Type> Take::Infer(OperandTypes operands) const {
  Type result = *operands[0];
  const Type& indices = *operands[1];
  YOLK_RETURN_IF_ERROR(internal::CheckAxis(axis, result));
  YOLK_RETURN_IF_ERROR(CheckIndexType(indices));
  result.shape.insert(result.shape.erase(result.shape.begin() + axis),
                      indices.shape.begin(), indices.shape.end());
  return internal::Checked(std::move(result));
}

Form Take::AsForm(OperandTypes) const {
  return form::IndexedRead{static_cast<int>(axis)};
}

CotangentOr Take::PullBack(const Cotangent& g, const Site& at) const {
  const Value indices = at.operands[1];
  const Shape shape = at.operand().shape();
  Cotangent sums = g.Scattered(indices, axis, shape);
  if (at.has_unit_slopes || sums.is_zero()) return sums;
  const Value is_read =
      Apply(Scatter{Function::kOr, 0},
            {Fill(indices.emitter(), {DType::kBool, {shape[axis]}}, 0), indices,
             Fill(indices.emitter(), {DType::kBool, indices.shape()}, 1)});
  return sums.Within(Spread(is_read, shape, {axis}));
}

absl::StatusOr<Type> Scatter::Infer(OperandTypes operands) const {
  const Type& x = *operands[0];
  YOLK_ASSIGN_OR_RETURN(const Type wanted, Take{axis}.Infer(operands));
  if (*operands[2] != wanted) {
    return Refuse("scattering into ", ToString(x), " at ",
                  ToString(*operands[1]), " takes values of type ",
                  ToString(wanted), ", not ", ToString(*operands[2]));
  }
  const FunctionInfo& info = Info(function);
  if (info.arity != 2 || !info.Takes(x.dtype) || info.result) {
    return Refuse("'", info.name, "' cannot combine two elements of ",
                  Name(x.dtype), " into a third");
  }
  return x;
}

Form Scatter::AsForm(OperandTypes) const {
  return form::IndexedWrite{function, static_cast<int>(axis)};
}

CotangentOr Scatter::PullBack(const Cotangent& g, const Site& at) const {
  using enum Function;
  const Scattering s{axis, at.operands[0], at.operands[1], at.operands[2]};
  const bool of_array = at.index == 0;
  const auto scale = [&] {
    return s.Combined(function, FillLike(s.array, 1), s.values);
  };
  switch (function) {
    case kAdd:
      return of_array ? g : g.Taken(s.indices, axis);
    case kSubtract:
      return of_array ? g : -g.Taken(s.indices, axis);
    case kMultiply:
      if (of_array) return g * scale();
      return (g * s.array).Taken(s.indices, axis) * ProductOfOthers(s);
    case kDivide:
      if (of_array) return g * scale();
      return -(g * at.result).Taken(s.indices, axis) / s.values;
    case kSecond:
      return OfOverwriting(g, at, s);
    case kMaximum:
    case kMinimum:
      return OfExtremum(g, at, s);
    default:
      return Refuse("there is no derivative of applying '", Info(function).name,
                    "' at indices, as they may repeat");
  }
}

absl::StatusOr<Type> WrapIndices::Infer(OperandTypes operands) const {
  YOLK_RETURN_IF_ERROR(CheckShape(shape));
  YOLK_RETURN_IF_ERROR(internal::CheckAxis(axis, {.shape = shape}));
  YOLK_RETURN_IF_ERROR(CheckIndexType(*operands[0]));
  return *operands[0];
}

Form WrapIndices::AsForm(OperandTypes operands) const {
  const Extent count = NumElements(operands[0]->shape);
  const Extent length = shape[axis];
  std::vector<std::string> extents;
  Shape sizes;
  for (const Extent extent : shape) {
    extents.push_back(extent.is_constant() ? ToString(extent) : "$n");
    if (!extent.is_constant()) sizes.push_back(extent);
  }
  return form::Routine{
      .kind = kYolkWrapIndices,
      .arguments = {count, length},
      .operations = 2.0 * operands[0]->elements(),
      .failure_code = absl::StatusCode::kOutOfRange,
      .failure_message = absl::StrCat("index $0 is out of range for axis ",
                                      axis, " of an array of shape [",
                                      absl::StrJoin(extents, ","), "]"),
      .failure_sizes = std::move(sizes),
      .evaluate = [=](absl::Span<const Tensor> indices,
                      Tensor& result) -> std::optional<int64_t> {
        const int64_t bound = length.constant();
        for (int64_t i = 0; i < count.constant(); ++i) {
          const int64_t index = indices[0].GetInteger(i);
          if (index < -bound || index >= bound) return index;
          result.SetInteger(i, index < 0 ? index + bound : index);
        }
        return std::nullopt;
      }};
}

CotangentOr WrapIndices::PullBack(const Cotangent& g, const Site& at) const {
  return Zero(g, at);
}

absl::StatusOr<Type> Nonzero::Infer(OperandTypes operands) const {
  const Type& mask = *operands[0];
  if (mask.dtype != DType::kBool || mask.rank() != 1) {
    return Refuse("'nonzero' needs a vector of booleans, not ", ToString(mask));
  }
  return internal::Checked({DType::kI64, {count}});
}

Form Nonzero::AsForm(OperandTypes operands) const {
  return form::Routine{
      .kind = kYolkNonzero,
      .arguments = {operands[0]->shape[0], count},
      .operations = 2.0 * operands[0]->elements(),
      .failure_code = absl::StatusCode::kOutOfRange,
      .failure_message = "the mask has too few true elements: $0",
      .evaluate = [](absl::Span<const Tensor> mask,
                     Tensor& result) -> std::optional<int64_t> {
        const int64_t length = mask[0].size(), wanted = result.size();
        int64_t found = 0;
        for (int64_t i = 0; i < length && found < wanted; ++i) {
          if (mask[0].GetInteger(i) != 0) result.SetInteger(found++, i);
        }
        return found < wanted ? std::optional(found) : std::nullopt;
      }};
}

CotangentOr Nonzero::PullBack(const Cotangent& g, const Site& at) const {
  return Zero(g, at);
}

}  // namespace yolk::ir
