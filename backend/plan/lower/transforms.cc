#include "backend/plan/lower/transforms.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "backend/plan/schedule/routines.h"
#include "backend/runtime/program.h"
#include "ir/view.h"

namespace yolk::plan {
namespace {

// Fewer lines would fill too few strips.
constexpr int64_t kLeastLines = 4 * kYolkFourierLanes;

// The arguments of kYolkFourier.
struct Transform {
  int64_t element_bytes, kind, lines, given, length, inner;
};

std::optional<Transform> TransformOfManyLines(const Kernel& kernel) {
  if (!kernel.routine_call) return std::nullopt;
  const ir::form::Routine& routine = kernel.routine_call->routine;
  if (routine.kind != kYolkFourier || !routine.arguments.is_constant())
    return std::nullopt;
  const Dims a = routine.arguments.constants();
  const Transform t = {a[0], a[1], a[2], a[3], a[4], a[5]};
  const bool fits = t.inner == 1 && t.lines >= kLeastLines &&
                    std::max(t.given, t.length) <= kYolkLongestLineInLane &&
                    routine.failure_message.empty();
  return fits ? std::optional(t) : std::nullopt;
}

void GoByLines(const Transform& t, const Cpu& cpu, Kernel& kernel) {
  const std::vector<Access> wholes = std::exchange(kernel.accesses, {});
  const auto add_parts = [&](BufferId buffer, int64_t length, bool is_real) {
    for (int part = 0; part < (is_real ? 1 : 2); ++part)
      kernel.accesses.push_back({buffer, {length}, part * t.lines * length});
  };
  add_parts(wholes[0].buffer, t.length, t.kind == kYolkToReal);
  RoutineCall call = *kernel.routine_call;
  call.num_stores = std::ssize(kernel.accesses);
  add_parts(wholes[1].buffer, t.given, t.kind == kYolkFromReal);

  call.goes_by_lines = true;
  call.routine.operations /= static_cast<double>(t.lines);
  call.schedule = ScheduleRoutine(call.routine, {.cpu = cpu, .threads = 1});
  kernel.extents = {t.lines};
  kernel.schedule.scratch_bytes =
      YolkFourierScratchBytes(std::max(t.given, t.length));
  kernel.routine_call = std::make_shared<RoutineCall>(std::move(call));
}

// 0 or 1, or kNone unless the access is sure to stay within one half.
int HalfOf(const Kernel& kernel, const Access& access, int64_t half) {
  if (access.indexed() || !kernel.CanGoByStrips()) return kNone;
  const ir::View view = {kernel.extents, access.strides, access.offset};
  if (SurelyLess(view.Highest(), half)) return 0;
  return SurelyAtMost(half, view.Lowest()) ? 1 : kNone;
}

// Does nothing if some access spans both parts.
void SplitIntoParts(BufferId id, std::vector<Kernel>& kernels, Plan& plan) {
  const int64_t half = plan.buffers[id].elements.constant() / 2;
  std::vector<Access*> imaginary;
  for (Kernel& kernel : kernels) {
    for (Access& access : kernel.accesses) {
      if (access.buffer != id) continue;
      const int part = HalfOf(kernel, access, half);
      if (part == kNone) return;
      if (part == 1) imaginary.push_back(&access);
    }
  }
  for (Access* access : imaginary) {
    access->buffer = static_cast<BufferId>(plan.buffers.size());
    access->offset -= half;
  }
  plan.buffers[id].elements = half;
  const Buffer real = plan.buffers[id];
  plan.buffers.push_back(real);
}

}  // namespace

void ExposeLinesOfTransforms(std::vector<Kernel>& kernels, Plan& plan) {
  std::vector<BufferId> complexes;
  for (Kernel& kernel : kernels) {
    const std::optional<Transform> transform = TransformOfManyLines(kernel);
    if (!transform) continue;
    GoByLines(*transform, plan.target.cpu, kernel);
    for (const Access& access : kernel.accesses) {
      if (access.offset != 0 &&
          plan.buffers[access.buffer].space == kYolkArena &&
          std::ranges::count(complexes, access.buffer) == 0) {
        complexes.push_back(access.buffer);
      }
    }
  }
  for (const BufferId id : complexes) SplitIntoParts(id, kernels, plan);
}

}  // namespace yolk::plan
