// Builds the kernels of one value, with all that is not stored fused into them.

#ifndef YOLK_BACKEND_PLAN_LOWER_KERNEL_BUILDER_H_
#define YOLK_BACKEND_PLAN_LOWER_KERNEL_BUILDER_H_

#include <vector>

#include "absl/types/span.h"
#include "backend/plan/kernel.h"
#include "backend/plan/lower/memory.h"
#include "ir/program.h"
#include "ir/view.h"

namespace yolk::plan {

// A program, the form of each of its nodes, and where its values are.
struct LoweringContext {
  const ir::Program& program;
  absl::Span<const ir::Form> forms;
  Memory& memory;
};

// Where the elements of a value are to go.
struct Destination {
  BufferId buffer;
  ir::View window;  // It has the value's shape.
};

// A kernel has no test in its loops. So where a value reads across the seam of
// a join, it takes one kernel for each box that reads only one side.

// Of a stored map, movement, fold, scan or indexed read, into its own buffer.
std::vector<Kernel> ComputeKernels(const LoweringContext& context,
                                   ir::ValueId value);

// Of any nonempty value, which is copied if it is stored. With `window_only`,
// the destination has the value's own layout, and only the window is written.
std::vector<Kernel> WriteKernels(const LoweringContext& context,
                                 ir::ValueId value,
                                 const Destination& destination,
                                 bool window_only = false);

// Of an indexed write, into a buffer that holds its first operand.
Kernel ScatterKernel(const LoweringContext& context, ir::ValueId value);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_LOWER_KERNEL_BUILDER_H_
