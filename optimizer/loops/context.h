// What the transformations of one procedure share. Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_CONTEXT_H_
#define YOLK_OPTIMIZER_LOOPS_CONTEXT_H_

#include <algorithm>
#include <vector>

#include "optimizer/loops/emitter.h"
#include "optimizer/loops/indices.h"

namespace yolk::loops {

struct Context {
  Context(Ssa& ssa, bool may_reorder) : ssa(ssa), may_reorder(may_reorder) {
    ForEachStep(ssa.body, [&](const Step& step) {
      next_label = std::max(next_label, step.label + 1);
    });
  }

  ir::Label NewLabel() { return next_label++; }
  // Takes effect when the procedure is next simplified.
  void Replace(ValueId value, ValueId replacement) {
    if (value >= std::ssize(replacements))
      replacements.resize(value + 1, kNone);
    replacements[value] = replacement;
  }

  Ssa& ssa;
  const bool may_reorder;  // Whether sums of floats may be added in any order.
  Indices indices{ssa.values};
  ir::Label next_label = 0;
  std::vector<ValueId> replacements;
};

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_CONTEXT_H_
