#include "ir/numpy/products.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/axes.h"
#include "ir/contraction_order.h"
#include "ir/numpy/derivatives.h"
#include "ir/numpy/einsum_labels.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/layout.h"
#include "ir/numpy/reductions.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {
namespace {

// A value with a label on each axis.
struct Factor {
  ValueId value;
  Dims labels;
};

// Drops the unit axes that would be repeated: other factors bring those.
absl::Status DropBroadcastAxes(ArrayBuilder& b, const Shape& extents,
                               Factor& x) {
  YOLK_ASSIGN_OR_RETURN(
      x.value, ConformToBroadcast(b, x.value, Gather(extents, x.labels)));
  const Shape shape = b.shape(x.value);
  Dims axes;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == extents[x.labels[axis]]) axes.push_back(axis);
  }
  YOLK_ASSIGN_OR_RETURN(x.value, KeepAxes(b, x.value, axes));
  x.labels = Gather(x.labels, axes);
  return absl::OkStatus();
}

// Gives the axes that have one label one extent.
absl::Status ConformRepeats(ArrayBuilder& b, Factor& x) {
  const Type type = b.type(x.value);
  Shape shape = type.shape;
  const Dims firsts = Positions(x.labels, x.labels);
  for (int axis = 0; axis < type.rank(); ++axis)
    shape[firsts[axis]] = Firmer(shape[firsts[axis]], shape[axis]);
  shape = Gather(shape, firsts);
  if (shape == type.shape) return absl::OkStatus();
  YOLK_ASSIGN_OR_RETURN(
      x.value, Conform(b, x.value, shape,
                       Refuse("einsum repeats a label over unequal axes of ",
                              ToString(type))));
  return absl::OkStatus();
}

void TakeDiagonals(ArrayBuilder& b, Factor& x) {
  for (int axis = std::ssize(x.labels) - 1; axis > 0; --axis) {
    const int first = IndexOf(x.labels, x.labels[axis]);
    if (first == axis) continue;
    x.value = b.Emit(ir::Diagonal{first, axis}, {x.value});
    x.labels.erase(x.labels.begin() + axis);
  }
}

absl::Status SumOutside(ArrayBuilder& b, const Dims& kept, Factor& x) {
  const Dims axes = Positions(x.labels, Difference(x.labels, kept));
  YOLK_ASSIGN_OR_RETURN(
      x.value, Reduce(b, Function::kAdd, x.value, axes, /*keepdims=*/false));
  x.labels = Intersection(x.labels, kept);
  return absl::OkStatus();
}

// A sum of no terms is zero, even if a factor outside it is not finite.
ValueOr ZeroIfNone(ArrayBuilder& b, ValueId sum, Extent terms) {
  const DType dtype = b.type(sum).dtype;
  if (!IsFloat(dtype)) return sum;
  YOLK_ASSIGN_OR_RETURN(
      const ValueId has_terms,
      Map(b, Function::kLess, {ValueOf(b, int64_t{0}), ValueOf(b, terms)}));
  return Map(b, Function::kWhere, {has_terms, sum, b.Scalar(dtype, 0)});
}

// `x` with the axes `labels`, which include its own.
ValueOr Spread(ArrayBuilder& b, const Factor& x, const Dims& labels,
               const Shape& extents) {
  const Dims places = Positions(labels, x.labels);
  YOLK_ASSIGN_OR_RETURN(const ValueId sorted,
                        Transpose(b, x.value, ArgSort(places)));
  if (places.size() == labels.size()) return sorted;
  return b.Add(Broadcast{Gather(extents, labels), Sorted(places)}, {sorted});
}

// Sums the product over the labels that `result` lacks, which both must have.
ValueOr Multiply(ArrayBuilder& b, const Factor& x, const Factor& y,
                 const Dims& result, const Shape& extents) {
  if (Difference(x.labels, result).empty()) {
    YOLK_ASSIGN_OR_RETURN(const ValueId left, Spread(b, x, result, extents));
    YOLK_ASSIGN_OR_RETURN(const ValueId right, Spread(b, y, result, extents));
    return Map(b, Function::kMultiply, {left, right});
  }
  const Contract contract = Contract::Of(x.labels, y.labels, result);
  if (auto product = MultiplyByJacobian(b, contract, x.value, y.value)) {
    return *std::move(product);
  }
  if (b.dtype(x.value) != DType::kBool) {
    return b.Add(contract, {x.value, y.value});
  }
  // A sum of ones and zeros may be rounded, but never to zero.
  YOLK_ASSIGN_OR_RETURN(const ValueId counts,
                        b.Add(contract, {Cast(b, x.value, DType::kF32),
                                         Cast(b, y.value, DType::kF32)}));
  return Cast(b, counts, DType::kBool);
}

// Has a label whose extent is decided to be 1 take that of another operand.
void StretchLabels(ArrayBuilder& b, const Factor& x, Shape& extents) {
  const std::optional<Shape> common =
      BroadcastShapes(b, Gather(extents, x.labels), b.shape(x.value));
  for (size_t axis = 0; common && axis < common->size(); ++axis)
    extents[x.labels[axis]] = (*common)[axis];
}

// Leaves each factor with distinct labels, each of which the result or another
// factor has too.
absl::Status Simplify(ArrayBuilder& b, const EinsumLabels& labels,
                      std::vector<Factor>& factors) {
  Dims seen;
  Dims needed = labels.result;
  for (Factor& x : factors) {
    YOLK_RETURN_IF_ERROR(ConformRepeats(b, x));
    YOLK_RETURN_IF_ERROR(DropBroadcastAxes(b, labels.extents, x));
    TakeDiagonals(b, x);
    needed = Union(needed, Intersection(seen, x.labels));
    seen = Union(seen, x.labels);
  }
  for (Factor& x : factors) YOLK_RETURN_IF_ERROR(SumOutside(b, needed, x));
  return absl::OkStatus();
}

}  // namespace

ValueOr Matmul(ArrayBuilder& b, ValueId x, ValueId y) {
  const Type left = b.type(x);
  const Type right = b.type(y);
  const auto refuse = [&](const auto&... reason) {
    return Refuse("cannot multiply ", ToString(left), " by ", ToString(right),
                  ": ", reason...);
  };
  if (left.rank() == 0 || right.rank() == 0) {
    return refuse("a product needs an axis to sum over; scale with '*'");
  }
  const int right_axis = std::max(right.rank() - 2, 0);
  const Extent inner = Firmer(left.shape.back(), right.shape[right_axis]);
  if (left.shape.back() != right.shape[right_axis]) {
    const absl::Status error =
        refuse("the inner extents ", ToString(left.shape.back()), " and ",
               ToString(right.shape[right_axis]), " differ");
    const auto conform = [&](ValueId operand, int axis) {
      Shape shape = b.shape(operand);
      shape[axis] = inner;
      return Conform(b, operand, shape, error);
    };
    YOLK_ASSIGN_OR_RETURN(x, conform(x, left.rank() - 1));
    YOLK_ASSIGN_OR_RETURN(y, conform(y, right_axis));
  }
  const auto batch_of = [](const Type& type) {
    return Shape(type.shape.begin(),
                 type.shape.end() - std::min(type.rank(), 2));
  };
  const std::optional<Shape> batch =
      BroadcastShapes(b, batch_of(left), batch_of(right));
  if (!batch) return refuse("their batch axes do not broadcast");

  Shape extents = *batch;
  const auto new_label = [&](Extent extent) {
    extents.push_back(extent);
    return Dims{std::ssize(extents) - 1};
  };
  const Dims summed = new_label(inner);
  const Dims row =
      left.rank() > 1 ? new_label(left.shape[left.rank() - 2]) : Dims{};
  const Dims column = right.rank() > 1 ? new_label(right.shape.back()) : Dims{};
  const Dims batch_labels = Iota(batch->size());
  const auto labels_of = [&](const Type& type, const Dims& matrix) {
    return Concat(
        Dims(batch_labels.end() - batch_of(type).size(), batch_labels.end()),
        matrix);
  };
  Factor lhs{x, labels_of(left, Concat(row, summed))};
  Factor rhs{y, labels_of(right, Concat(summed, column))};
  YOLK_RETURN_IF_ERROR(DropBroadcastAxes(b, extents, lhs));
  YOLK_RETURN_IF_ERROR(DropBroadcastAxes(b, extents, rhs));
  return Multiply(b, lhs, rhs, Concat(batch_labels, Concat(row, column)),
                  extents);
}

ValueOr Einsum(ArrayBuilder& b, absl::string_view subscripts,
               absl::Span<const ValueId> operands) {
  std::vector<Type> types;
  for (const ValueId x : operands) types.push_back(b.type(x));
  YOLK_ASSIGN_OR_RETURN(EinsumLabels labels, ParseEinsum(subscripts, types));
  std::vector<Factor> factors;
  factors.reserve(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    factors.push_back({operands[i], labels.operands[i]});
    StretchLabels(b, factors.back(), labels.extents);
  }
  // The sums that some factor may end up outside of.
  Dims partial;
  for (const Factor& x : factors) {
    partial = Union(partial, Complement(Union(x.labels, labels.result),
                                        std::ssize(labels.extents)));
  }
  const Shape summed = Gather(labels.extents, partial);
  YOLK_RETURN_IF_ERROR(Simplify(b, labels, factors));

  std::vector<Dims> factor_labels;
  factor_labels.reserve(factors.size());
  for (const Factor& x : factors) factor_labels.push_back(x.labels);
  const std::vector<Pairing> order =
      BestOrder(factor_labels, labels.result, labels.extents).pairings;
  for (const Pairing& pairing : order) {
    const Factor& x = factors[pairing.left];
    const Factor& y = factors[pairing.right];
    // Batch axes go first, as a library's batched product has them.
    const Dims all =
        Union(Intersection(x.labels, y.labels), Union(x.labels, y.labels));
    Dims result = &pairing == &order.back() ? labels.result
                                            : Intersection(all, pairing.kept);
    YOLK_ASSIGN_OR_RETURN(const ValueId product,
                          Multiply(b, x, y, result, labels.extents));
    factors.push_back({product, std::move(result)});
  }
  YOLK_ASSIGN_OR_RETURN(
      const ValueId sum,
      Spread(b, factors.back(), labels.result, labels.extents));
  return MayBeEmpty(summed) ? ZeroIfNone(b, sum, NumElements(summed)) : sum;
}

}  // namespace yolk::ir::numpy
