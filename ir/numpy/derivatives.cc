#include "ir/numpy/derivatives.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/axes.h"
#include "ir/derivative/derivative.h"
#include "ir/numpy/layout.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {
namespace {

// Forming a Jacobian is like multiplying it by the identity, whose structure
// saves some of the work. So it pays to avoid that only for far fewer vectors.
constexpr int64_t kColumnsPerVector = 8;

std::optional<ValueOr> MultiplyIfJacobian(ArrayBuilder& b, ValueId matrix,
                                          Dims labels, ValueId vectors,
                                          const Dims& vector_labels, int rank) {
  for (; !b.jacobians().contains(matrix); matrix = b.node(matrix).operands[0]) {
    const auto* transpose = b.node(matrix).As<ir::Transpose>();
    if (transpose == nullptr) return std::nullopt;
    labels = Gather(labels, Inverse(transpose->permutation));
  }
  const auto [y, variable] = b.jacobians().at(matrix);
  const Dims rows = Gather(labels, Iota(b.rank(y)));
  const Dims columns = Difference(labels, rows);
  const Dims summed = Difference(labels, Iota(rank));
  const bool sums_rows = Sorted(rows) == Sorted(summed);
  if ((!sums_rows && Sorted(columns) != Sorted(summed)) ||
      Intersection(labels, vector_labels) != summed) {
    return std::nullopt;
  }
  const Dims batch = Difference(vector_labels, summed);
  const int64_t count =
      NumElements(Gather(b.shape(vectors), Positions(vector_labels, batch)));
  const int64_t columns_formed =
      std::min(b.type(y).elements(), b.type(variable).elements());
  if (count > 1 && count * kColumnsPerVector > columns_formed) {
    return std::nullopt;
  }

  YOLK_ASSIGN_OR_RETURN(
      const ValueId weights,
      Transpose(b, vectors, Positions(vector_labels, Concat(batch, summed))));
  const auto multiply = sums_rows ? derivative::VectorJacobianProduct
                                  : derivative::JacobianVectorProduct;
  YOLK_ASSIGN_OR_RETURN(const ValueId product,
                        multiply(b.builder(), y, variable, weights));
  return Transpose(b, product,
                   Inverse(Concat(batch, sums_rows ? columns : rows)));
}

}  // namespace

ValueOr Variable(ArrayBuilder& b, ValueId x) {
  if (IsFloat(b.dtype(x))) return b.builder().AddVariable(x);
  return Refuse("a derivative is taken with respect to floats, not ",
                ToString(b.type(x)));
}

absl::StatusOr<std::vector<ValueId>> Gradients(
    ArrayBuilder& b, ValueId y, absl::Span<const ValueId> variables) {
  if (b.rank(y) == 0) return Jacobians(b, y, variables);
  return Refuse("a gradient is that of a scalar, but the function gives ",
                ToString(b.type(y)));
}

absl::StatusOr<std::vector<ValueId>> Jacobians(
    ArrayBuilder& b, ValueId y, absl::Span<const ValueId> variables) {
  if (!IsFloat(b.dtype(y))) {
    return Refuse("a derivative is that of floats, but the function gives ",
                  ToString(b.type(y)));
  }
  const ValueId first_new = b.builder().size();
  YOLK_ASSIGN_OR_RETURN(const std::vector<ValueId> jacobians,
                        derivative::Jacobians(b.builder(), y, variables));
  for (size_t i = 0; i < jacobians.size(); ++i) {
    // One that was there already costs nothing to form.
    if (b.rank(y) == 0 || jacobians[i] < first_new) continue;
    b.jacobians().try_emplace(jacobians[i], y, variables[i]);
  }
  return jacobians;
}

std::optional<ValueOr> MultiplyByJacobian(ArrayBuilder& b,
                                          const Contract& contract, ValueId lhs,
                                          ValueId rhs) {
  if (b.jacobians().empty() || b.dtype(lhs) != b.dtype(rhs))
    return std::nullopt;
  std::optional<ValueOr> product = MultiplyIfJacobian(
      b, lhs, contract.lhs, rhs, contract.rhs, contract.rank);
  if (product) return product;
  return MultiplyIfJacobian(b, rhs, contract.rhs, lhs, contract.lhs,
                            contract.rank);
}

}  // namespace yolk::ir::numpy
