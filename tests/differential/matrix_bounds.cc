// Bounds by norms: a relative error in the matrix or the sides comes out times
// the condition number, of which regrouping may cost a small multiple.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>

#include "ir/interpreter.h"
#include "tests/differential/ball.h"

namespace yolk::differential {
namespace {

using ir::Tensor;

// Both are NaN if an element is.
double Largest(const Tensor& tensor) {
  double largest = 0;
  for (int64_t i = 0, size = tensor.size(); i < size; ++i) {
    if (std::isnan(tensor.Get(i))) return NAN;
    largest = std::max(largest, std::abs(tensor.Get(i)));
  }
  return largest;
}

// The largest sum of sizes along the last axis.
double RowNorm(const Tensor& matrix) {
  ir::Dims rows = matrix.shape();
  rows.pop_back();
  const ir::Reduce sum{ir::Function::kAdd, {std::ssize(rows)}};
  return Largest(*ir::Evaluate(
      {.op = sum, .type = {ir::DType::kF64, rows}},
      {Tabulate(matrix, [&](int64_t i) { return std::abs(matrix.Get(i)); })}));
}

}  // namespace

Ball BoundSolution(const ir::Node& node, ir::Given given,
                   const Operands& operands, const Tensor& value) {
  constexpr double kSlack = 16;
  const Format format = Format::Of(node.type.dtype);
  const Ball& operand = *operands[0];
  const Ball& matrix = operand.matrix != nullptr ? *operand.matrix : operand;
  const Ball& sides = *operands.back();
  const ir::Type& square = matrix.value.type();
  const bool factors = node.As<ir::Cholesky>() != nullptr;
  const auto inverse = ir::Evaluate({.op = ir::Invert{given}, .type = square},
                                    {factors ? value : operand.value});
  const double order = square.shape.back().constant();
  const auto error = [&](const Ball& x) {
    return RowNorm(x.radius) +
           (order + x.terms) * format.epsilon * RowNorm(x.magnitude);
  };
  double gain = inverse.ok() ? RowNorm(*inverse) : kOpen;
  if (factors) gain *= gain * order;
  const double relative = kSlack * gain * error(matrix);
  double size = Largest(value);
  double radius = relative * size;
  if (node.As<ir::Solve>()) {
    size = order * gain * Largest(sides.magnitude);
    radius =
        (relative + kSlack * (order + sides.terms) * format.epsilon) * size +
        order * gain * (Largest(sides.radius) + format.least / format.epsilon);
  } else if (node.As<ir::Determinant>()) {
    radius = order * relative * (1 + size);
  }
  const bool settled = relative < 0.5 && size < format.moderate &&
                       std::isfinite(radius + Largest(value));
  return {{value, Filled(value, settled ? radius + format.least : kOpen)},
          Filled(value, size),
          order,
          /*has_sum=*/true};
}

}  // namespace yolk::differential
