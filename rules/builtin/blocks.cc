// A matrix that is assembled by writing a few large blocks over a constant is a
// join of pads, over which products distribute.

#include <cstdint>
#include <vector>

#include "rules/builtin/builtin.h"
#include "rules/builtin/windows.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Extent;
using ir::Shape;

// A long chain of writes has small windows, and is best left in place.
constexpr int64_t kMaxBlocks = 16;
constexpr absl::string_view kNoBlock = "the window is small, or has gaps";

bool IsBlock(const Term& values, const Dims& step, const Shape& whole) {
  return step == Dims(step.size(), 1) && values.type().elements() > 0 &&
         values.type().elements() * kMaxBlocks >= ir::TypicalElements(whole);
}

// What `band` holds of an array that is `fill`, but for `block` at `corner`.
// Requires that the block lies in the band.
Term Framed(const Term& block, const Shape& corner, const Term& fill,
            const Window& band) {
  ir::Pad margins;
  for (int axis = 0; axis < block.rank(); ++axis) {
    margins.before.push_back(corner[axis] - band.start[axis]);
    margins.after.push_back(band.shape[axis] - margins.before.back() -
                            block.shape()[axis]);
    // A block that is empty in a call may lie anywhere then.
    if (!SurelyAtMost(0, margins.before.back()) ||
        !SurelyAtMost(0, margins.after.back())) {
      return Term::Refusal(kDependsOnSizes);
    }
  }
  return Apply(margins, {block, fill});
}

// (update (broadcast fill shape []) block corner step)
Term FirstBlock(const Term& fill, const Shape& shape, const Term& block,
                const Shape& corner, const Dims& step) {
  if (!IsBlock(block, step, shape)) return Term::Refusal(kNoBlock);
  return Framed(block, corner, fill, WholeWindow(shape));
}

// (update (pad x fill before after) block corner step)
Term SecondBlock(const Term& x, const Term& fill, const Shape& before,
                 const Shape& after, const Term& block, const Shape& corner,
                 const Dims& step) {
  Shape shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis)
    shape[axis] += before[axis] + after[axis];
  if (!IsBlock(block, step, shape)) return Term::Refusal(kNoBlock);
  const auto join = [&](int axis, const Term& a, const Shape& a_corner,
                        const Term& b, const Shape& b_corner) {
    const Extent cut = b_corner[axis];
    return Apply(
        ir::Join{axis},
        {Framed(a, a_corner, fill, Band(shape, axis, 0, cut)),
         Framed(b, b_corner, fill, Band(shape, axis, cut, shape[axis] - cut))});
  };
  for (int axis = 0; x.type().elements() > 0 && axis < x.rank(); ++axis) {
    if (SurelyAtMost(before[axis] + x.shape()[axis], corner[axis]))
      return join(axis, x, before, block, corner);
    if (SurelyAtMost(corner[axis] + block.shape()[axis], before[axis]))
      return join(axis, block, corner, x, before);
  }
  return Term::Refusal("the blocks overlap");
}

// (update (join a b axis) block corner step)
Term BlockInPiece(const Term& a, const Term& b, int64_t axis, const Term& block,
                  Shape corner, const Dims& step) {
  const Extent cut = a.shape()[axis];
  Shape shape = a.shape();
  shape[axis] += b.shape()[axis];
  if (!IsBlock(block, step, shape)) return Term::Refusal(kNoBlock);
  if (SurelyAtMost(corner[axis] + block.shape()[axis], cut)) {
    return Apply(ir::Join{axis},
                 {Apply(ir::Update{corner, step}, {a, block}), b});
  }
  if (!SurelyAtMost(cut, corner[axis]))
    return Term::Refusal("the block lies in both pieces");
  corner[axis] -= cut;
  return Apply(ir::Join{axis},
               {a, Apply(ir::Update{corner, step}, {b, block})});
}

}  // namespace

std::vector<Rule> BlockRules() {
  using enum NumericClass;
  return {
      {.name = "block-as-pad",
       .numeric_class = kExact,
       .pattern = "(update (broadcast ?fill ?shape []) ?block ?corner ?step)",
       .outcome = "?block, padded with ?fill",
       .rewrite = FirstBlock},
      {.name = "blocks-as-join",
       .numeric_class = kExact,
       .pattern = "(update (pad ?x ?fill ?before ?after) ?block ?corner ?step)",
       .outcome = "a join of ?x and ?block, each padded with ?fill",
       .rewrite = SecondBlock},
      {.name = "block-in-piece",
       .numeric_class = kExact,
       .pattern = "(update (join ?a ?b ?axis) ?block ?corner ?step)",
       .outcome = "a join in which ?block is written to ?a or to ?b",
       .rewrite = BlockInPiece},
  };
}

}  // namespace yolk::rules
