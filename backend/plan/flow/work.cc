#include "backend/plan/flow/work.h"

#include <algorithm>
#include <variant>

#include "ir/ops/matrix_routines.h"
#include "support/overloaded.h"

namespace yolk::plan::flow {
namespace {

// A thread's share takes at least this many times as long as its start.
constexpr double kLeastShare = 2.5;

Extent PointsOf(const Kernel& kernel) {
  if (const auto& call = kernel.routine_call) {
    const Shape& arguments = call->routine.arguments;
    if (call->routine.kind == kYolkFourier) {
      return arguments[2] * arguments[3] * arguments[5];
    }
    const auto p = ir::MatrixProblem::Of(call->routine);
    return p ? p->batch * p->order * p->order * (p->order + p->outer * p->inner)
             : arguments[0];
  }
  Shape extents = kernel.extents;
  if (kernel.strip_axis != kNone)
    extents[kernel.strip_axis] = kernel.all_strips_extent;
  return ir::NumElements(extents);
}

}  // namespace

Extent CountPoints(const Step& step) {
  Extent points = 0;
  for (const Kernel& kernel : step.kernels) points += PointsOf(kernel);
  return points;
}

Extent CountPoints(const Leaf& leaf) {
  Extent points = 0;
  const auto add = [&](const Run& run) {
    for (const Step& step : run.plan.steps) points += CountPoints(step);
  };
  for (const Action& action : leaf.actions) {
    std::visit(Overloaded{
                   add,
                   [&](const GuardedRun& guarded) { add(guarded.fallback); },
                   [&](const Copy& copy) { points += copy.elements; },
                   [](const Reserve&) {},
                   [](const Rotate&) {},
               },
               action);
  }
  return points;
}

int CountTasks(const Step& step) {
  const auto& call = step.kernels[0].routine_call;
  return std::max(call ? call->schedule.tasks : 1, step.tasks);
}

int64_t PointsPerThread(const Step& step, const Cpu& cpu) {
  const int tasks = CountTasks(step);
  double cycles = 1;
  for (const Kernel& kernel : step.kernels) {
    const auto& call = kernel.routine_call;
    cycles += step.strips * (call ? kernel.length(0) * call->schedule.tasks *
                                        call->schedule.cycles
                                  : kernel.schedule.cycles);
  }
  // At its typical sizes it has all the threads that it was planned for.
  const double share =
      std::min(1.0 / tasks, kLeastShare * cpu.dispatch_cycles / cycles);
  return std::max<int64_t>(share * CountPoints(step).typical(), 1);
}

}  // namespace yolk::plan::flow
