#include "backend/plan/schedule/in_place.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <limits>

namespace yolk::plan {
namespace {

// Whether no strip of `writer` stores where another strip of `reader` loads.
// Strips run in any order, and on several threads at once.
bool KeepsToItsStrip(const Kernel& reader, const Access& load,
                     const Kernel& writer) {
  const Access& store = writer.store();
  if (!reader.generated() || !writer.generated() || load.indexed() ||
      store.indexed() || load.strip_stride != store.strip_stride) {
    return false;
  }
  const ir::View first_strips[] = {
      {reader.extents, load.strides, load.offset},
      {writer.extents, store.strides, store.offset}};
  for (const ir::View& a : first_strips) {
    for (const ir::View& b : first_strips) {
      if (!SurelyLess(a.Highest() - b.Lowest(), store.strip_stride))
        return false;
    }
  }
  return true;
}

// Whether `step` has done with each element of `input` when it writes that
// element of `output`.
bool ReadsBeforeWriting(const Step& step, BufferId output, BufferId input) {
  for (const Kernel& writer : step.kernels) {
    if (writer.store().buffer != output) continue;
    for (const Kernel& reader : step.kernels) {
      const auto is_safe = [&](const Access& load) {
        if (load.buffer != input) return true;
        if (&reader == &writer) return MayStoreOver(writer, input);
        return &reader < &writer &&
               (step.IsWhole() || KeepsToItsStrip(reader, load, writer));
      };
      if (!std::ranges::all_of(reader.accesses, is_safe)) return false;
    }
  }
  return true;
}

// oneDNN allocates as it goes. The memory for all else is taken at the start.
bool MayFail(const Plan& plan, const Step& step) {
  return std::ranges::any_of(step.kernels, [&](const Kernel& kernel) {
    return kernel.routine_call ||
           (kernel.library_call && plan.target.library != Library::kBlas);
  });
}

// The buffers in `space` that `step` touches, each once.
std::vector<BufferId> BuffersIn(YolkSpace space, const Plan& plan,
                                const Step& step) {
  std::vector<BufferId> found;
  for (const Kernel& kernel : step.kernels) {
    for (const Access& access : kernel.accesses) {
      if (plan.buffers[access.buffer].space == space)
        found.push_back(access.buffer);
    }
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

}  // namespace

bool MayStoreOver(const Kernel& kernel, BufferId buffer) {
  // A fold may keep partial results in the output.
  if (kernel.fold != kNone || !kernel.generated()) return false;
  return std::ranges::all_of(kernel.accesses, [&](const Access& access) {
    return access.buffer != buffer || access.LiesLike(kernel.store());
  });
}

InPlace InPlace::Of(const Plan& plan, int num_inputs, int num_outputs,
                    OnFailure on_failure) {
  constexpr int kNever = std::numeric_limits<int>::max();
  InPlace result = {.last_reads = std::vector(num_inputs, kNone),
                    .first_writes = std::vector(num_outputs, kNever)};
  const auto number = [&](BufferId id) -> int {
    return plan.buffers[id].place;
  };
  int last_failure = kNone;
  for (int i = 0; i < std::ssize(plan.steps); ++i) {
    const Step& step = plan.steps[i];
    if (on_failure == OnFailure::kUnchanged && MayFail(plan, step))
      last_failure = i;
    const std::vector<BufferId> inputs = BuffersIn(kYolkInput, plan, step);
    for (const BufferId input : inputs) result.last_reads[number(input)] = i;
    for (const BufferId output : BuffersIn(kYolkOutput, plan, step)) {
      if (result.first_writes[number(output)] != kNever) continue;
      result.first_writes[number(output)] = i;
      for (const BufferId input : inputs) {
        if (ReadsBeforeWriting(step, output, input))
          result.within_step.emplace_back(number(output), number(input));
      }
    }
  }
  for (int& first_write : result.first_writes) {
    if (first_write <= last_failure) first_write = kNone;
  }
  std::ranges::sort(result.within_step);
  return result;
}

bool InPlace::Allows(int output, int input) const {
  if (last_reads[input] != first_writes[output])
    return AllowsAnyOverlap(output, input);
  return first_writes[output] != kNone &&
         std::ranges::binary_search(within_step, std::pair(output, input));
}

}  // namespace yolk::plan
