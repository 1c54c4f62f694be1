// Splits move towards the inputs and merges towards the outputs, which is
// always possible. Whatever lies between then meets in the finest shape.

#include <algorithm>
#include <optional>

#include "ir/axes.h"
#include "ir/view.h"
#include "rules/builtin/builtin.h"
#include "rules/builtin/refinement.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Extent;
using ir::Gather;
using ir::Iota;
using ir::Shape;
using ir::View;

constexpr absl::string_view kMergesNothing = "the reshape merges no axes";
constexpr absl::string_view kSplitsNothing = "the reshape splits no axis";
constexpr absl::string_view kNoElements = "it has no elements";

// This orders the strides of a dense array, whatever its symbols.
bool Divides(Extent inner, Extent outer) {
  return ExactQuotient(outer, inner).has_value();
}

// (transpose (reshape x shape) p)
Term TransposeFirst(const Term& x, const Shape& shape, const Dims& p) {
  if (x.type().elements() == 0) return Term::Refusal(kNoElements);
  const View runs = Coalesce(View::Dense(shape).Transposed(p));
  const View axes = View::Dense(x.shape());
  Dims order;
  for (size_t run = 0; run < runs.shape.size(); ++run) {
    const Extent low = runs.strides[run];
    const Extent high = low * runs.shape[run];
    Extent covered = 1;
    for (int axis = 0; axis < x.rank(); ++axis) {
      const Extent extent = axes.shape[axis];
      const Extent stride = axes.strides[axis];
      if (extent == 1 || !Divides(low, stride) ||
          !Divides(stride * extent, high))
        continue;
      order.push_back(axis);
      covered *= extent;
    }
    if (covered != runs.shape[run]) {
      return Term::Refusal("the transpose parts an axis that was split");
    }
  }
  return Reshape(Transpose(x, ir::Union(order, Iota(x.rank()))),
                 Gather(shape, p));
}

// (reshape (transpose x p) shape)
Term ReshapeFirst(const Term& x, const Dims& p, const Shape& shape) {
  if (x.type().elements() == 0) return Term::Refusal(kNoElements);
  const std::optional<View> view =
      View::Dense(x.shape()).Transposed(p).Reshaped(shape);
  if (!view) return Term::Refusal("the merged axes were not neighbours");
  Dims order = Iota(shape.size());
  std::ranges::sort(order, [&](int64_t a, int64_t b) {
    const Shape& strides = view->strides;
    return strides[a] == strides[b] ? a < b : Divides(strides[b], strides[a]);
  });
  return Transpose(Reshape(x, Gather(shape, order)), ir::Inverse(order));
}

// (transpose (reshape (transpose x p) shape) q)
Term JoinTransposes(const Term& x, const Dims& p, const Shape& shape,
                    const Dims& q) {
  const auto before = Refinement::Of(x.shape(), p, shape);
  const auto after =
      Refinement::Of(shape, Iota(shape.size()), Gather(x.shape(), p));
  if (!before || !after || before->Extents(p) != after->shape()) {
    return Term::Refusal("the reshape does not both split and merge");
  }
  return Reshape(Transpose(Reshape(x, before->shape()),
                           Gather(before->Axes(p), after->Axes(q))),
                 Gather(shape, q));
}

// (reshape (broadcast x from kept) shape)
Term ReshapeBeforeBroadcast(const Term& x, const Shape& from, const Dims& kept,
                            const Shape& shape) {
  if (ir::NumElements(shape) == 0) return Term::Refusal(kNoElements);
  const std::optional<View> view =
      View::Dense(x.shape()).Broadcast(from, kept).Reshaped(shape);
  if (!view) return Term::Refusal("it merges a repeated axis with another");
  Dims varying;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (view->strides[axis] != 0) varying.push_back(axis);
  }
  return Broadcast(Reshape(x, Gather(shape, varying)), shape, varying);
}

// (broadcast (reshape x from) shape kept)
Term BroadcastBeforeMerge(const Term& x, const Shape& /*from*/,
                          const Shape& shape, const Dims& kept) {
  const auto fine = Refinement::Of(shape, kept, x.shape());
  if (!fine) return Term::Refusal(kMergesNothing);
  return Reshape(Broadcast(Reshape(x, fine->Extents(kept)), fine->shape(),
                           fine->Axes(kept)),
                 shape);
}

// (reduce f (reshape x shape) axes)
Term ReduceBeforeMerge(Operator f, const Term& x, const Shape& shape,
                       const Dims& axes) {
  const auto fine = Refinement::Of(shape, Iota(shape.size()), x.shape());
  if (!fine) return Term::Refusal(kMergesNothing);
  return Reshape(Reduce(f, Reshape(x, fine->shape()), fine->Axes(axes)),
                 Gather(shape, ir::Complement(axes, shape.size())));
}

// (reshape (reduce f x axes) shape)
Term SplitBeforeReduce(Operator f, const Term& x, const Dims& axes,
                       const Shape& shape) {
  const auto fine =
      Refinement::Of(x.shape(), ir::Complement(axes, x.rank()), shape);
  if (!fine) return Term::Refusal(kSplitsNothing);
  return Reshape(Reduce(f, Reshape(x, fine->shape()), fine->Axes(axes)), shape);
}

}  // namespace

std::vector<Rule> ReshapeRules() {
  using enum NumericClass;
  return {
      {.name = "transpose-before-merge",
       .numeric_class = kExact,
       .pattern = "(transpose (reshape ?x ?shape) ?p)",
       .outcome = "a reshape of a transpose, if the reshape only merges axes",
       .normalizes = true,
       .rewrite =
           [](const Term& x, const Shape& shape, const Dims& p) {
             return Splits(shape, x.shape()) && !Splits(x.shape(), shape)
                        ? TransposeFirst(x, shape, p)
                        : Term::Refusal("the reshape does not only merge");
           }},
      {.name = "transpose-before-reshape",
       .numeric_class = kExact,
       .pattern = "(transpose (reshape ?x ?shape) ?p)",
       .outcome = "a reshape of a transpose, if split axes stay together",
       .rewrite = TransposeFirst},
      {.name = "split-before-transpose",
       .numeric_class = kExact,
       .pattern = "(reshape (transpose ?x ?p) ?shape)",
       .outcome = "a transpose of a reshape, if the reshape only splits axes",
       .normalizes = true,
       .rewrite =
           [](const Term& x, const Dims& p, const Shape& shape) {
             return Splits(Gather(x.shape(), p), shape)
                        ? ReshapeFirst(x, p, shape)
                        : Term::Refusal("the reshape does not only split");
           }},
      {.name = "reshape-before-transpose",
       .numeric_class = kExact,
       .pattern = "(reshape (transpose ?x ?p) ?shape)",
       .outcome = "a transpose of a reshape, if merged axes were neighbours",
       .rewrite = ReshapeFirst},
      {.name = "join-transposes",
       .numeric_class = kExact,
       .pattern = "(transpose (reshape (transpose ?x ?p) ?shape) ?q)",
       .outcome = "one transpose between a split and a merge",
       .normalizes = true,
       .rewrite = JoinTransposes},
      {.name = "reshape-before-broadcast",
       .numeric_class = kExact,
       .pattern = "(reshape (broadcast ?x ?from ?kept) ?shape)",
       .outcome = "a broadcast of a reshape, if repeated axes stay apart",
       .normalizes = true,
       .rewrite = ReshapeBeforeBroadcast},
      {.name = "broadcast-before-merge",
       .numeric_class = kExact,
       .pattern = "(broadcast (reshape ?x ?from) ?shape ?kept)",
       .outcome = "a broadcast along the unmerged axes, reshaped",
       .rewrite = BroadcastBeforeMerge},
      {.name = "reduce-before-merge",
       .numeric_class = kExact,
       .pattern = "(reduce ?f (reshape ?x ?shape) ?axes)",
       .outcome = "a reduction over the unmerged axes, reshaped",
       .normalizes = true,
       .rewrite = ReduceBeforeMerge},
      {.name = "split-before-reduce",
       .numeric_class = kExact,
       .pattern = "(reshape (reduce ?f ?x ?axes) ?shape)",
       .outcome = "a reduction of ?x with the same axes split",
       .rewrite = SplitBeforeReduce},
  };
}

}  // namespace yolk::rules
