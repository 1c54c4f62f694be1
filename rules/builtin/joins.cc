// Reductions and products distribute over the pieces of a join or a pad.

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/axes.h"
#include "rules/builtin/builtin.h"
#include "rules/builtin/windows.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Extent;
using ir::Shape;
using Labels = ir::Contract;

constexpr absl::string_view kEmptyPiece = "a piece is empty";

Term Join(const Term& a, const Term& b, int64_t axis) {
  return Apply(ir::Join{axis}, {a, b});
}

// (join (slice x a) (slice x b) axis)
Term Rejoin(const Term& x, const Window& a, const Window& b, int64_t axis) {
  const std::optional<Window> both = Joined(a, b, axis);
  return both ? Apply(*both, {x})
              : Term::Refusal("the second slice does not continue the first");
}

// (reduce f (join a b axis) axes)
Term ReducePieces(Operator f, const Term& a, const Term& b, int64_t axis,
                  const Dims& axes) {
  if (a.shape()[axis] == 0 || b.shape()[axis] == 0)
    return Term::Refusal(kEmptyPiece);
  const bool picks = f.function == ir::Function::kMaximum ||
                     f.function == ir::Function::kMinimum;
  if (picks && ir::Contains(axes, axis) &&
      ir::MayBeEmpty({a.shape()[axis], b.shape()[axis]})) {
    return Term::Refusal("a piece may be empty, and then has no extreme");
  }
  const Term first = Reduce(f, a, axes);
  const Term second = Reduce(f, b, axes);
  if (ir::Contains(axes, axis)) return Map(f, {first, second});
  return Join(first, second, ir::IndexOf(ir::Complement(axes, a.rank()), axis));
}

// The product of `piece`, which lies at `corner` in the first operand, with the
// part of `y` that it meets.
Term MultiplyPiece(const Term& piece, const Shape& corner, const Term& y,
                   const Labels& labels) {
  const Window place{corner, Dims(corner.size(), 1), piece.shape()};
  Window met = WholeWindow(y.shape());
  for (int axis = 0; axis < y.rank(); ++axis) {
    const int same = ir::IndexOf(labels.lhs, labels.rhs[axis]);
    if (same >= 0) CopyAxis(place, same, met, axis);
  }
  return Contract(piece, Apply(met, {y}), labels);
}

// Where the piece after `a` begins.
Shape After(const Term& a, int64_t axis) {
  Shape corner(a.rank(), 0);
  corner[axis] = a.shape()[axis];
  return corner;
}

// (contract (join a b axis) y labels)
Term MultiplyPieces(const Term& a, const Term& b, int64_t axis, const Term& y,
                    const Labels& labels) {
  if (a.shape()[axis] == 0 || b.shape()[axis] == 0)
    return Term::Refusal(kEmptyPiece);
  const Term first = MultiplyPiece(a, Shape(a.rank(), 0), y, labels);
  const Term second = MultiplyPiece(b, After(a, axis), y, labels);
  const int64_t label = labels.lhs[axis];
  return label < labels.rank ? Join(first, second, label) : first + second;
}

// The product of `y` and of `x` with so many zeros around it.
Term MultiplyInside(const Term& x, const Shape& before, const Shape& after,
                    const Term& y, const Labels& labels) {
  ir::Pad margins{Shape(labels.rank, 0), Shape(labels.rank, 0)};
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (labels.lhs[axis] >= labels.rank) continue;
    margins.before[labels.lhs[axis]] = before[axis];
    margins.after[labels.lhs[axis]] = after[axis];
  }
  const Term zero =
      internal::Source(x, ir::Constant{ir::Tensor::Scalar(x.type().dtype, 0)});
  return Apply(margins, {MultiplyPiece(x, before, y, labels), zero});
}

// (contract (join a b axis) y labels)
Term SkipZeroBlock(const Term& a, const Term& b, int64_t axis, const Term& y,
                   const Labels& labels) {
  const Shape none(a.rank(), 0);
  if (a.uniform() == 0)
    return MultiplyInside(b, After(a, axis), none, y, labels);
  if (b.uniform() == 0)
    return MultiplyInside(a, none, After(b, axis), y, labels);
  return Term::Refusal("neither piece is zero");
}

// (join (contract a y labels) (contract b y labels) axis)
Term JoinOperands(const Term& a, const Term& y, const Labels& labels,
                  const Term& b, int64_t axis) {
  if (ir::Contains(labels.rhs, axis))
    return Term::Refusal("the shared operand has that axis");
  return Contract(Join(a, b, ir::IndexOf(labels.lhs, axis)), y, labels);
}

// (join (reshape (contract a y labels) shape) (reshape (contract b y labels)
// shape) axis)
Term StackOperands(const Term& a, const Term& y, const Labels& labels,
                   const Shape& shape, const Term& b, int64_t axis) {
  Dims result = ir::Iota(labels.rank);
  Shape layer = ir::Gather(labels.Extents(a.shape(), y.shape()), result);
  if (axis <= labels.rank) layer.insert(layer.begin() + axis, 1);
  if (axis > labels.rank || layer != shape || a.shape() != b.shape())
    return Term::Refusal("the join is no stack");
  const int64_t stacked = labels.num_labels();
  result.insert(result.begin() + axis, stacked);
  // The operands are stacked as columns if the products are.
  const int64_t place = axis == 0 ? 0 : a.rank();
  Dims lhs = labels.lhs;
  lhs.insert(lhs.begin() + place, stacked);
  Shape one = a.shape();
  one.insert(one.begin() + place, 1);
  const Term first = Reshape(a, one);
  return Contract(Join(first, Reshape(b, one), place), y,
                  Labels::Of(lhs, labels.rhs, result));
}

// (f (join a b axis) (broadcast y shape kept))
Term OperateOnPieces(Operator f, const Term& a, const Term& b, int64_t axis,
                     const Term& y, const Shape& shape, const Dims& kept) {
  const auto operate = [&](const Term& piece, Extent start) {
    const Window band = Band(shape, axis, start, piece.shape()[axis]);
    return Map(f, {piece, Broadcast(Apply(AxesOf(band, kept), {y}), band.shape,
                                    kept)});
  };
  const Term first = operate(a, 0);
  return Join(first, operate(b, a.shape()[axis]), axis);
}

}  // namespace

std::vector<Rule> JoinRules() {
  using enum NumericClass;
  return {
      {.name = "rejoin-slices",
       .numeric_class = kExact,
       .pattern = "(join (slice ?x ?a) (slice ?x ?b) ?axis)",
       .outcome = "one slice of ?x, if ?b continues ?a",
       .normalizes = true,
       .rewrite = Rejoin},
      {.name = "operate-on-pieces",
       .numeric_class = kExact,
       .pattern = "(?f (join ?a ?b ?axis) (broadcast ?y ?shape ?kept))",
       .outcome = "a join of ?f on each piece and its part of ?y",
       .rewrite = OperateOnPieces},
      {.name = "reduce-pieces",
       .numeric_class = kExact,
       .pattern = "(reduce ?f (join ?a ?b ?axis) ?axes)",
       .outcome = "the reductions of ?a and ?b, joined or combined",
       .rewrite = ReducePieces},
      {.name = "multiply-pieces",
       .numeric_class = kExact,
       .pattern = "(contract (join ?a ?b ?axis) ?y ?labels)",
       .outcome =
           "the products of ?a and ?b with their parts of ?y, joined or added",
       .rewrite = MultiplyPieces},
      {.name = "join-before-product",
       .numeric_class = kExact,
       .pattern =
           "(join (contract ?a ?y ?labels) (contract ?b ?y ?labels) ?axis)",
       .outcome = "the product of a join of ?a and ?b with ?y",
       .rewrite = JoinOperands},
      {.name = "stack-before-product",
       .numeric_class = kExact,
       .pattern = "(join (reshape (contract ?a ?y ?labels) ?shape) (reshape "
                  "(contract ?b ?y ?labels) ?shape) ?axis)",
       .outcome = "the product of a stack of ?a and ?b with ?y",
       .rewrite = StackOperands},
      {.name = "skip-zero-block",
       .numeric_class = kRegrouping,
       .pattern = "(contract (join ?a ?b ?axis) ?y ?labels)",
       .outcome = "the product of the piece that is not zero with its part of "
                  "?y, padded",
       .rewrite = SkipZeroBlock},
      {.name = "skip-zero-margin",
       .numeric_class = kRegrouping,
       .pattern = "(contract (pad ?x 0 ?before ?after) ?y ?labels)",
       .outcome = "the product of ?x with its part of ?y, padded",
       .rewrite = MultiplyInside},
  };
}

}  // namespace yolk::rules
