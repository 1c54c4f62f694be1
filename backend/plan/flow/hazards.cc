#include "backend/plan/flow/hazards.h"

#include <algorithm>

#include "backend/plan/lower/overlap.h"
#include "backend/plan/schedule/in_place.h"

namespace yolk::plan::flow {
namespace {

// All that the access touches, in any strip.
ir::View Reach(const Step& step, const Kernel& kernel, const Access& access) {
  ir::View view = {kernel.extents, access.strides, access.offset};
  if (view.shape.is_constant() && kernel.all_strips_extent.is_constant()) {
    view.shape.push_back(step.strips);
    view.strides.push_back(access.strip_stride);
  } else if (kernel.strip_axis != kNone) {
    view.shape[kernel.strip_axis] = kernel.all_strips_extent;
  }
  return view;
}

// Has the accesses of both count from the start of their variable, and hides
// the loads that keep clear of the output.
void Align(Plan& plan, Operand output, Operand input) {
  const BufferId hidden = plan.buffers.size();
  plan.buffers.push_back({kYolkConstant});
  ir::View written = output.footprint.view;
  written.offset += output.footprint.start.offset;
  for (Step& step : plan.steps) {
    for (Kernel& kernel : step.kernels) {
      for (Access& access : kernel.accesses) {
        const Buffer& buffer = plan.buffers[access.buffer];
        if (buffer.space == kYolkOutput && buffer.place == output.number)
          access.offset += output.footprint.start.offset;
        if (buffer.space != kYolkInput || buffer.place != input.number)
          continue;
        access.offset += input.footprint.start.offset;
        const ir::View read = Reach(step, kernel, access);
        if (!kernel.routine_call && !access.indexed() &&
            SurelyAtMost(0, read.Lowest()) && AreDisjoint(read, written)) {
          access.buffer = hidden;
        }
      }
    }
  }
}

InPlace Analyze(const Plan& plan, Operand output, Operand input) {
  int64_t count = std::max(output.number, input.number) + 1;
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.space == kYolkInput || buffer.space == kYolkOutput)
      count = std::max(count, buffer.place + 1);
  }
  return InPlace::Of(plan, count, count, InPlace::OnFailure::kAnything);
}

}  // namespace

bool MaySpoil(const Plan& plan, Operand output, Operand input) {
  if (!output.footprint.MayOverlap(input.footprint)) return false;
  if (Analyze(plan, output, input)
          .AllowsAnyOverlap(output.number, input.number)) {
    return false;
  }
  if (!output.footprint.MovesWith(input.footprint)) return true;
  Plan aligned = plan;
  Align(aligned, output, input);
  return !Analyze(aligned, output, input).Allows(output.number, input.number);
}

}  // namespace yolk::plan::flow
