#include "ir/control/finish/size_tests.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_set.h"

namespace yolk::ir::control {
namespace {

// The symbols in a comparison of Sizes and constants. None for other
// conditions.
Symbols ComparedSizes(const Values& values, ValueId condition) {
  if (values.node(condition).Applies(Function::kNot)) {
    condition = values.operands(condition)[0];
  }
  Symbols symbols;
  for (const ValueId x : values.node(condition).operands) {
    if (const auto* size = values.node(x).As<Size>()) {
      CollectSymbols(size->extent, symbols);
    } else if (values.constant(x) == nullptr) {
      return {};
    }
  }
  return symbols;
}

// `root`, and the instructions of its block that it waits for.
absl::flat_hash_set<InstructionId> Behind(const Code& code,
                                          InstructionId root) {
  const BlockId block = code.instructions[root].block;
  absl::flat_hash_set<InstructionId> behind;
  for (InstructionIds stack = {root}; !stack.empty();) {
    const Instruction& next = code.instructions[stack.back()];
    const bool is_new =
        next.block == block && behind.insert(stack.back()).second;
    stack.pop_back();
    if (is_new) {
      stack.insert(stack.end(), next.operands.begin(), next.operands.end());
    }
  }
  return behind;
}

// By block, the instructions that do more with a size than give its value.
std::vector<InstructionIds> SizedWork(const Values& values, const Code& code) {
  std::vector<InstructionIds> work(code.blocks.size());
  for (InstructionId id = 0; id < std::ssize(code.instructions); ++id) {
    const Instruction& instruction = code.instructions[id];
    const ValueId value = instruction.value;
    if (code.traits[value].cost != Traits::kGiven &&
        instruction.once_in == kNone && !values.symbols(value).empty() &&
        values.node(value).As<Size>() == nullptr) {
      work[instruction.block].push_back(id);
    }
  }
  return work;
}

}  // namespace

void PutSizeTestsFirst(const Values& values, Code& code) {
  if (values.definitions().empty()) return;
  const std::vector<InstructionIds> work = SizedWork(values, code);
  for (BlockId block = 0; block < std::ssize(work); ++block) {
    for (const InstructionId test : code.blocks[block].tests) {
      const Symbols sizes =
          ComparedSizes(values, code.instructions[test].value);
      if (sizes.empty()) continue;
      code.blocks[block].size_tests.push_back(test);
      const absl::flat_hash_set<InstructionId> behind = Behind(code, test);
      for (const InstructionId id : work[block]) {
        Instruction& waiter = code.instructions[id];
        const bool relies = std::ranges::any_of(
            values.symbols(waiter.value),
            [&](const Symbol& size) { return sizes.contains(size); });
        if (relies && !behind.contains(id)) waiter.operands.push_back(test);
      }
    }
  }
}

}  // namespace yolk::ir::control
