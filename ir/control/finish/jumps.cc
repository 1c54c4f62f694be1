#include "ir/control/finish/jumps.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_set.h"

namespace yolk::ir::control {
namespace {

// A jump to any of `onward` is the same as running to the end of `statements`.
// Adds the labels of the jumps that stay to `targets`.
void Tidy(Statements& statements, std::vector<Label> onward,
          absl::flat_hash_set<Label>& targets) {
  Statements rest;  // What follows, last first.
  for (; !statements.empty(); statements.pop_back()) {
    Statement& statement = statements.back();
    if (!rest.empty()) {
      onward.clear();
      const auto* next = std::get_if<Jump>(&rest.back().kind);
      if (next != nullptr) onward = {next->label};
    }
    if (const auto* jump = std::get_if<Jump>(&statement.kind)) {
      if (std::ranges::count(onward, jump->label) > 0) continue;
      targets.insert(jump->label);
    } else if (auto* loop = std::get_if<Loop>(&statement.kind)) {
      Tidy(loop->body, {loop->label}, targets);
    } else if (auto* branch = std::get_if<If>(&statement.kind)) {
      Tidy(branch->then, onward, targets);
      Tidy(branch->otherwise, onward, targets);
      if (branch->then.empty() && branch->otherwise.empty()) continue;
    } else if (auto* block = std::get_if<Block>(&statement.kind)) {
      std::vector<Label> inside = onward;
      inside.push_back(block->label);
      Tidy(block->body, std::move(inside), targets);
      if (!targets.contains(block->label)) {
        std::move(block->body.rbegin(), block->body.rend(),
                  std::back_inserter(rest));
        continue;
      }
    }
    rest.push_back(std::move(statement));
  }
  std::ranges::reverse(rest);
  statements = std::move(rest);
}

}  // namespace

void RemoveNeedlessJumps(Statements& statements) {
  absl::flat_hash_set<Label> targets;
  Tidy(statements, {}, targets);
}

}  // namespace yolk::ir::control
