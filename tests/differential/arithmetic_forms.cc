// Arithmetic on floats, layouts, reductions and products.

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "ir/axes.h"
#include "ir/function.h"
#include "tests/differential/forms.h"

namespace yolk::differential {
namespace {

using ::absl::StrCat;
using ::absl::Substitute;
using ir::DType;
using ir::Type;

Shape SwapLastTwo(Shape shape) {
  std::swap(shape[shape.size() - 2], shape.back());
  return shape;
}

std::string Unary(Writer& w, const Type& type) {
  const std::string x = w.Value(type);
  return Substitute(
      w.random.Pick({"-$0", "-$0", "-(-$0)", "abs($0)", "tanh($0)", "sin($0)",
                     "cos($0)", "exp($0)", "exp(-abs($0))", "sqrt($0)",
                     "sqrt(abs($0) + 1)", "log($0)", "log($0 * $0 + 0.5)",
                     "keep($0)", "keep($0)"}),
      x);
}

std::string Binary(Writer& w, const Type& type) {
  const auto [a_shape, b_shape] = w.shapes.Split(type.shape);
  const auto [a, b] = w.Values(type, a_shape, b_shape);
  return Substitute(w.random.Pick({"$0 + $1", "$0 + $1", "$0 + $1", "$0 - $1",
                                   "$0 - $1", "$0 * $1", "$0 * $1", "$0 * $1",
                                   "$0 / $1", "$0 / (abs($1) + 1)",
                                   "maximum($0, $1)", "minimum($0, $1)"}),
                    a, b);
}

std::string WithNumber(Writer& w, const Type& type) {
  const std::string x = w.Value(type);
  const std::string number = w.Number();
  return Substitute(w.random.Pick({"$0 * $1", "$1 * $0", "$0 / $1", "$0 + $1",
                                   "$0 - $1", "$1 - $0", "maximum($0, $1)"}),
                    x, number);
}

// Each step uses the one before twice, and there can be more of them than one
// kernel takes.
std::string Ladder(Writer& w, const Type& type) {
  auto [x, other] = w.Values(type, type.shape, w.shapes.Narrowed(type.shape));
  const int steps = w.random.Chance(0.05) ? 30 : w.random.Between(1, 4);
  for (int i = 0; i < steps; ++i) {
    x = w.Declare(type, Substitute(w.random.Pick({"($0 + $0 * $1) / 2",
                                                  "maximum($0, $1 - $0)",
                                                  "$0 * 0.75 - abs($0) / 4"}),
                                   x, other));
  }
  return x;
}

std::string Extern(Writer& w, const Type& type) {
  const ir::FunctionInfo info = w.random.Pick(ir::FunctionTable().subspan(
      static_cast<int>(ir::Function::kFirstExtern)));
  w.DeclareExtern(
      Substitute("extern $0($1);\n", info.name,
                 absl::string_view("x, y, z").substr(0, 3 * info.arity - 2)));
  // Little can be said of most of them on operands that are not exact.
  std::vector<std::string> operands = {
      w.random.Chance(0.3) ? w.Value(type) : w.Parameter(type)};
  while (std::ssize(operands) < info.arity) {
    operands.push_back(w.Leaf({type.dtype, w.shapes.Narrowed(type.shape)}));
  }
  return StrCat(info.name, "(",
                absl::StrJoin(w.random.Shuffled(operands), ", "), ")");
}

std::string Cast(Writer& w, const Type& type) {
  const DType other = type.dtype == DType::kF32 ? DType::kF64 : DType::kF32;
  return StrCat(Name(type.dtype), "(", w.Value({other, type.shape}), ")");
}

std::string Transpose(Writer& w, const Type& type) {
  const Dims permutation = w.random.Shuffled(ir::Iota(type.rank()));
  const std::string x =
      w.Value(type, ir::Gather(type.shape, ir::Inverse(permutation)));
  return Substitute("transpose($0, $1)", x, w.Axes(permutation, type.rank()));
}

std::string Reshape(Writer& w, const Type& type) {
  const std::string x = w.Value(type, w.shapes.Regrouped(type.shape));
  Shape shape = type.shape;
  if (type.rank() > 0 && type.elements() > 0 && w.random.Chance(0.3)) {
    const int64_t axis = w.random.Below(shape.size());
    shape[axis] = 1;
    shape[axis] = ir::MayBeEmpty(shape) ? type.shape[axis] : -1;
  }
  return Substitute("reshape($0, [$1])", x, Commas(shape));
}

std::string Broadcast(Writer& w, const Type& type) {
  return Substitute("broadcast($0, [$1])",
                    w.Value(type, w.shapes.Narrowed(type.shape)),
                    Commas(type.shape));
}

std::string Reducer(Writer& w, const Shape& operand_shape) {
  if (w.random.Chance(0.05)) return "prod";
  if (ir::IsEmpty(operand_shape)) return "sum";
  // The maximum of nothing is an error, which hides all else in that call.
  if (ir::MayBeEmpty(operand_shape) && w.random.Chance(0.5)) return "sum";
  return w.random.Pick({"sum", "sum", "sum", "mean", "max", "min"});
}

std::string Reduce(Writer& w, const Type& type) {
  const auto [shape, axes] = w.shapes.WithReducedAxes(type.shape);
  const std::string x = w.Value(type, shape);
  const std::string reducer = Reducer(w, shape);
  return Substitute("$0($1, $2)", reducer, x, w.Axes(axes, shape.size()));
}

std::string SumOfProducts(Writer& w, const Type& type) {
  const auto [shape, axes] = w.shapes.WithReducedAxes(type.shape);
  const auto [a_shape, b_shape] = w.shapes.Split(shape);
  const auto [a, b] = w.Values(type, a_shape, b_shape);
  return Substitute("sum($0 * $1, $2)", a, b, w.Axes(axes, shape.size()));
}

// A value, and a statistic of its own rows or columns.
std::string Normalize(Writer& w, const Type& type) {
  Dims axes = w.random.Shuffled(ir::Iota(type.rank()));
  axes.resize(std::min<int64_t>(type.rank(), w.random.Pick({1, 1, 2})));
  const std::string x = w.Value(type);
  const std::string reducer = Reducer(w, type.shape);
  return Substitute(w.random.Pick({"$0 - $2($0, [$1], keepdims)",
                                   "$0 / sqrt($2($0 * $0, [$1], keepdims) + 1)",
                                   "exp($0 - $2($0, [$1], keepdims))",
                                   "abs($0) / $2(abs($0), [$1], keepdims)"}),
                    x, Commas(axes), reducer);
}

// The shapes of the operands of `@`: matrices, vectors or batches.
std::pair<Shape, Shape> Factors(Writer& w, const Shape& result) {
  Shape batch = result;
  const auto take_last = [&]() -> Shape {
    if (batch.empty() || (result.size() < kMaxRandomRank &&
                          w.random.Chance(batch.size() == 1 ? 0.3 : 0.15))) {
      return {};
    }
    const Extent extent = batch.back();
    batch.pop_back();
    return {extent};
  };
  Shape columns = take_last();
  Shape rows = take_last();
  if (rows.empty() && columns.empty() && !batch.empty()) {
    rows = {batch.back()};
    batch.pop_back();
  }
  auto [lhs, rhs] = w.shapes.Split(batch);
  if (rows.empty() || columns.empty()) {  // A vector has no batch.
    lhs = rows.empty() ? Shape{} : batch;
    rhs = columns.empty() ? Shape{} : batch;
  }
  lhs = ir::Concat(lhs, rows);
  const Extent inner =
      w.shapes.InnerExtent(lhs, ir::Concat(rhs, columns), result);
  lhs.push_back(inner);
  rhs.push_back(inner);
  return {lhs, ir::Concat(rhs, columns)};
}

std::string Product(Writer& w, const Type& type) {
  const auto [a_shape, b_shape] = Factors(w, type.shape);
  const auto [a, b] = w.Values(type, a_shape, b_shape);
  return Substitute(w.random.Chance(0.1) ? "matmul($0, $1)" : "$0 @ $1", a, b);
}

// Products with a factor in common, multiplied out or not.
std::string Products(Writer& w, const Type& type) {
  const auto [a_shape, b_shape] = Factors(w, type.shape);
  const auto [a, b] = w.Values(type, a_shape, b_shape);
  const auto [other_a, other_b] = w.Values(type, a_shape, b_shape);
  const std::string addend =
      w.Leaf({type.dtype, w.shapes.Narrowed(type.shape)});
  return Substitute(
      w.random.Pick({"$0 @ $1 + $0 @ $3", "$0 @ $1 - $2 @ $1",
                     "$0 @ $1 + $4 + $0 @ $3", "$4 - $2 @ $1 - $0 @ $1",
                     "$0 @ ($1 + $3)", "($0 - $2) @ $1",
                     "($0 - $2) @ ($1 - $3)", "2 * ($0 @ $1) + $0 @ $3 / 3",
                     "$0 @ $1 * $4 + $2 @ $3"}),
      a, b, other_a, other_b, addend);
}

// A matrix times its own transpose, and times something else if need be.
std::string Gram(Writer& w, const Type& type) {
  if (type.rank() == 0) return Product(w, type);
  const int rank = std::max(type.rank(), 2);
  Shape shape = type.shape;
  if (type.rank() == 1) shape.push_back(1);
  const Extent order = shape[rank - 2];
  const bool square = type.rank() > 1 && order == shape.back();
  shape.pop_back();
  const Shape product = ir::Concat(shape, {order});
  if (!square && !w.shapes.Affords(product, type.shape))
    return Product(w, type);
  shape.push_back(w.shapes.InnerExtent(shape, shape, product));

  const bool by_rows = w.random.Chance(0.5);
  const std::string x = w.Value(type, by_rows ? shape : SwapLastTwo(shape));
  const std::string gram = Substitute(
      by_rows ? "$0 @ transpose($0, [$1])" : "transpose($0, [$1]) @ $0", x,
      Commas(SwapLastTwo(ir::Iota(rank))));
  return square ? gram : StrCat(gram, " @ ", w.Value(type));
}

std::string Power(Writer& w, const Type& type) {
  const std::string x = w.Value(type);
  return Substitute(w.random.Pick({"$0 ** $1", "abs($0) ** $1"}), x,
                    w.random.Pick({"0", "1", "2", "3", "4", "0.5", "1.5", "-1",
                                   "-2", "-0.5", "-1.5", "[2][0]", "2.5"}));
}

}  // namespace

std::vector<Form> ArithmeticForms() {
  using enum ir::FunctionInfo::Domain;
  return {
      {Unary, 5, kFloats},
      {Binary, 9, kFloats},
      {WithNumber, 3, kFloats},
      {Ladder, 1, kFloats},
      {Extern, 1, kFloats},
      {Cast, 1, kFloats},
      {Power, 1, kFloats},
      {Transpose, 7},
      {Reshape, 5},
      {Broadcast, 2},
      {Reduce, 5, kFloats},
      {SumOfProducts, 2, kFloats},
      {Normalize, 2, kFloats},
      {Product, 8, kNumbers},
      {Products, 2, kFloats},
      {Gram, 2, kNumbers},
  };
}

}  // namespace yolk::differential
