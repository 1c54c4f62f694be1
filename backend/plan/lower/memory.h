// Which buffer holds each value.

#ifndef YOLK_BACKEND_PLAN_LOWER_MEMORY_H_
#define YOLK_BACKEND_PLAN_LOWER_MEMORY_H_

#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "backend/plan/lower/fusion.h"
#include "backend/plan/plan.h"
#include "ir/program.h"

namespace yolk::plan {

// Kernels are built from the last to the first. So when a value's turn comes,
// it has a buffer if and only if a later kernel reads it.
class Memory {
 public:
  Memory(const ir::Program& program, std::vector<Placement> placements,
         Plan& plan)
      : program_(program),
        plan_(plan),
        placements_(std::move(placements)),
        buffers_(program.nodes.size(), kNone) {}

  const Placement& placement(ir::ValueId value) const {
    return placements_[value];
  }
  Buffer& buffer(BufferId id) { return plan_.buffers[id]; }
  bool HasBuffer(ir::ValueId value) const { return buffers_[value] != kNone; }
  void Assign(ir::ValueId value, BufferId buffer) {
    placements_[value].stored = true;
    buffers_[value] = buffer;
  }

  BufferId Add(YolkSpace space, const ir::Type& type, int64_t place = 0) {
    plan_.buffers.push_back(
        {space, type.dtype, ir::NumElements(type.shape), place});
    return plan_.buffers.size() - 1;
  }

  // Gives `value` a buffer if it has none, and so has it stored.
  BufferId BufferOf(ir::ValueId value) {
    if (!HasBuffer(value)) Assign(value, NewBuffer(value));
    return buffers_[value];
  }

 private:
  BufferId NewBuffer(ir::ValueId value) {
    using ir::form::Source;
    const ir::Type& type = program_.type(value);
    if (!program_.nodes[value].operands.empty()) return Add(kYolkArena, type);
    const Source source = std::get<Source>(program_.form(value));
    if (source.kind == Source::kParameter)
      return Add(kYolkInput, type, source.parameter);
    if (source.kind == Source::kPositions) return Add(kYolkPositions, type);
    plan_.constants.push_back(*source.constant);
    return Add(kYolkConstant, type, plan_.constants.size() - 1);
  }

  const ir::Program& program_;
  Plan& plan_;
  std::vector<Placement> placements_;
  std::vector<BufferId> buffers_;
};

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_LOWER_MEMORY_H_
