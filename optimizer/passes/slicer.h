// What the passes over slices and writes share.

#ifndef YOLK_OPTIMIZER_PASSES_SLICER_H_
#define YOLK_OPTIMIZER_PASSES_SLICER_H_

#include "ir/program.h"
#include "rules/builtin/windows.h"

namespace yolk::optimizer {

// A value that is `window` of `value`. It looks through slices, and through
// joins and pads for as long as the window lies in one piece.
ir::ValueId EmitSlice(ir::Builder& builder, ir::ValueId value,
                      const rules::Window& window, const ir::Origin& origin);

// Where an update writes `values`.
inline rules::Window WindowOf(const ir::Update& update,
                              const ir::Type& values) {
  return rules::Window{update.start, update.step, values.shape}.Normalized();
}

// Takes out the writes whose array is never needed whole: each read goes to the
// values that were written, or to the array as it was. A state of an array that
// is needed keeps all its reads, so that no earlier state outlives a write.
ir::Program DropUnneededWrites(const ir::Program& program);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_PASSES_SLICER_H_
