#include "ir/control/finish/liveness.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace yolk::ir::control {
namespace {

// Beside two for each round, a block has these moments: its start, the reading
// of its tests and feeds, the writing of those, and the reading by its exit.
constexpr int kMomentsPerBlock = 4;

}  // namespace

void Lifetime::Add(Moment first, Moment last) {
  const auto next = runs_.lower_bound(first);
  if (next != runs_.begin() && std::prev(next)->second == first - 1) {
    std::prev(next)->second = last;
  } else {
    runs_.emplace_hint(next, first, last);
  }
}

bool Lifetime::Absorb(Lifetime& other) {
  const bool is_smaller = runs_.size() < other.runs_.size();
  Lifetime& small = is_smaller ? *this : other;
  Lifetime& large = is_smaller ? other : *this;
  for (const auto [first, last] : small.runs_) {
    if (large.Meets(first, last)) return false;
  }
  for (const auto [first, last] : small.runs_) large.Add(first, last);
  small.runs_.clear();
  if (is_smaller) runs_.swap(other.runs_);
  return true;
}

bool Lifetime::Meets(Moment first, Moment last) const {
  const auto after = runs_.upper_bound(last);
  return after != runs_.begin() && std::prev(after)->second >= first;
}

Liveness::Liveness(const FlowGraph& graph, const Code& code)
    : graph_(graph),
      code_(code),
      reads_(code.instructions.size()),
      fed_in_(code.instructions.size()) {
  const auto read = [&](const InstructionIds& ids, Point point) {
    for (const InstructionId id : ids) {
      if (id != kNone) reads_[id].push_back(point);
    }
  };
  const auto read_sizes = [&](const SizeHolders& sizes, Point point) {
    for (const auto& [symbol, id] : sizes) read({id}, point);
  };
  for (const Instruction& user : code.instructions) {
    if (user.round == kNone) continue;
    for (const InstructionId id : user.operands) {
      if (code.instructions[id].round == user.round) continue;
      read({id}, {user.block, Reading(user.block, user.round)});
    }
  }
  for (BlockId block = 0; block < graph.size(); ++block) {
    const BlockCode& end = code.blocks[block];
    read(end.tests, {block, Feeding(block) - 1});
    read(end.feeds, {block, Feeding(block) - 1});
    read_sizes(end.sizes, {block, Feeding(block) - 1});
    read(end.operands, {block, End(block)});
    for (const InstructionId phi : end.phis) fed_in_[phi].push_back(block);
  }
  if (graph.last() != kNone) {
    read(code.outputs, {graph.last(), End(graph.last())});
    read_sizes(code.output_sizes, {graph.last(), End(graph.last())});
  }
}

std::optional<Lifetime> Liveness::Of(InstructionId id, int max_blocks) const {
  const Instruction& instruction = code_.instructions[id];
  const BlockId home = instruction.block;
  const Moment birth = instruction.round == kNone
                           ? Start(home)
                           : Reading(home, instruction.round) + 1;
  // Walks back from each read to where it is assigned.
  absl::btree_map<BlockId, Moment> last_in = {{home, birth}};
  for (std::vector<Point> stack = reads_[id]; !stack.empty();) {
    const auto [block, moment] = stack.back();
    stack.pop_back();
    const auto [entry, is_new] = last_in.emplace(block, moment);
    entry->second = std::max(entry->second, moment);
    if (!is_new) continue;
    if (std::ssize(last_in) > max_blocks) return std::nullopt;
    for (const BlockId from : graph_[block].predecessors) {
      stack.push_back({from, End(from)});
    }
  }
  Lifetime lifetime;
  for (const auto [block, last] : last_in) {
    lifetime.Add(block == home ? birth : Start(block), last);
  }
  for (const BlockId block : fed_in_[id]) {
    lifetime.Add(Feeding(block), End(block));
  }
  return lifetime;
}

Moment Liveness::Start(BlockId block) const {
  const int rounds = block < graph_.size() ? code_.blocks[block].first_round
                                           : code_.rounds.size();
  return kMomentsPerBlock * block + 2 * rounds;
}

Moment Liveness::Reading(BlockId block, int round) const {
  return kMomentsPerBlock * block + 2 * round + 1;
}

}  // namespace yolk::ir::control
