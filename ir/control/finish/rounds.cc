#include "ir/control/finish/rounds.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace yolk::ir::control {
namespace {

// Works on one segment at a time: the instructions of a block that are computed
// equally often. A depth counts rounds backwards from the segment's last.
class Scheduler {
 public:
  Scheduler(const Ssa& ssa, Code& code)
      : ssa_(ssa), code_(code), states_(code.instructions.size()) {}

  void Run() {
    std::vector<InstructionId> computed;
    for (InstructionId id = 0; id < std::ssize(states_); ++id) {
      if (traits(id).cost != Traits::kGiven) computed.push_back(id);
      for (const InstructionId x : at(id).operands) {
        if (!AreTogether(id, x)) {
          states_[x].escapes = true;
          continue;
        }
        states_[x].users.push_back(id);
        ++states_[id].waiting;
      }
    }
    const auto escape = [&](const InstructionIds& ids) {
      for (const InstructionId id : ids) {
        if (id != kNone) states_[id].escapes = true;
      }
    };
    const auto escape_sizes = [&](const SizeHolders& sizes) {
      for (const auto& [symbol, id] : sizes) states_[id].escapes = true;
    };
    escape(code_.outputs);
    escape_sizes(code_.output_sizes);
    for (const BlockCode& block : code_.blocks) {
      escape(block.tests);
      escape(block.feeds);
      escape_sizes(block.sizes);
      escape(block.operands);
    }
    std::ranges::sort(computed, {},
                      [&](InstructionId id) { return SegmentOf(id); });
    auto next = computed.begin();
    for (BlockId block = 0; block < std::ssize(code_.blocks); ++block) {
      code_.blocks[block].first_round = code_.rounds.size();
      while (next != computed.end() && at(*next).block == block) {
        const auto end = std::find_if(next, computed.end(), [&](auto id) {
          return !AreTogether(*next, id);
        });
        Schedule({&*next, static_cast<size_t>(end - next)});
        next = end;
      }
      code_.blocks[block].end_round = code_.rounds.size();
    }
  }

 private:
  struct Use {
    InstructionId* slot;
    int depth;     // Of the user.
    bool is_late;  // Whether the user needs it in a variable.
  };

  struct State {
    InstructionIds users;  // In its segment, once for each use.
    int waiting = 0;       // For so many operands to be put in order.
    bool escapes = false;  // It is used outside its segment.
    absl::InlinedVector<Use, 2> uses;
  };

  Instruction& at(InstructionId id) const { return code_.instructions[id]; }
  const Traits& traits(InstructionId id) const {
    return code_.traits[at(id).value];
  }
  Kind kind(InstructionId id) const { return ssa_.values.kind(at(id).value); }

  // What is computed once in an outer loop comes first, and kNone last.
  std::pair<BlockId, uint32_t> SegmentOf(InstructionId id) const {
    return {at(id).block, at(id).once_in};
  }
  bool AreTogether(InstructionId a, InstructionId b) const {
    return SegmentOf(a) == SegmentOf(b) && traits(b).cost != Traits::kGiven;
  }

  // Operands first, and what replaces an array after all else that can be.
  std::vector<InstructionId> InOrder(absl::Span<const InstructionId> segment) {
    using Key = std::tuple<bool, Time, ValueId, InstructionId>;
    std::priority_queue<Key, std::vector<Key>, std::greater<>> ready;
    const auto offer = [&](InstructionId id) {
      if (states_[id].waiting > 0) return;
      ready.emplace(traits(id).replaces != kNone, ssa_.time(at(id).value),
                    at(id).value, id);
    };
    std::ranges::for_each(segment, offer);
    std::vector<InstructionId> order;
    while (!ready.empty()) {
      order.push_back(std::get<3>(ready.top()));
      ready.pop();
      for (const InstructionId user : states_[order.back()].users) {
        --states_[user].waiting;
        offer(user);
      }
    }
    return order;
  }

  void Schedule(absl::Span<const InstructionId> segment) {
    overwritten_at_.clear();
    by_depth_.clear();
    const std::vector<InstructionId> order = InOrder(segment);
    for (const InstructionId id : order | std::views::reverse) {
      at(id).is_repeated ? Repeat(id) : Schedule(id);
    }
    for (std::vector<InstructionId>& ids : by_depth_ | std::views::reverse) {
      if (ids.empty()) continue;
      std::ranges::reverse(ids);
      for (const InstructionId id : ids) at(id).round = code_.rounds.size();
      code_.rounds.push_back({at(ids[0]).once_in, std::move(ids)});
    }
  }

  // The least depth at which the arrays that `id` reads are still there.
  int DepthBeforeOverwrites(InstructionId id) const {
    int depth = 0;
    for (const InstructionId x : at(id).operands) {
      const auto found = overwritten_at_.find(traits(x).storage);
      if (found != overwritten_at_.end())
        depth = std::max(depth, found->second);
    }
    return depth;
  }

  void Schedule(InstructionId id) {
    const State& state = states_[id];
    int depth = DepthBeforeOverwrites(id);
    for (const Use& use : state.uses) {
      depth = std::max(depth, use.depth + use.is_late);
    }
    at(id).is_stored = state.escapes || state.uses.empty() ||
                       std::ranges::any_of(state.uses, [&](const Use& use) {
                         return use.depth < depth;
                       });
    if (traits(id).replaces != kNone) {
      int& overwritten = overwritten_at_[traits(id).replaces];
      overwritten = std::max(overwritten, depth);
    }
    Put(id, depth);
  }

  // A view that is needed after its array is overwritten is copied out before.
  void Repeat(InstructionId id) {
    const int safe_depth = traits(id).narrows ? DepthBeforeOverwrites(id) : 0;
    absl::flat_hash_map<int, InstructionId> copies;
    for (const Use& use : states_[id].uses) {
      const int depth = std::max(use.depth, safe_depth);
      const auto [copy, is_new] =
          copies.try_emplace(depth, code_.instructions.size());
      if (is_new) {
        code_.instructions.push_back(at(id));
        at(copy->second).is_stored = false;
        Put(copy->second, depth);
      }
      at(copy->second).is_stored |= use.depth < depth;
      *use.slot = copy->second;
    }
    at(id).is_stored = false;  // It is in no round.
  }

  void Put(InstructionId id, int depth) {
    if (std::ssize(by_depth_) <= depth) by_depth_.resize(depth + 1);
    by_depth_[depth].push_back(id);
    InstructionIds& operands = at(id).operands;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!AreTogether(id, operands[i])) continue;
      states_[operands[i]].uses.push_back({&operands[i], depth, IsLate(id, i)});
    }
  }

  // Whether an operand must be in a variable before its user's round.
  bool IsLate(InstructionId user, size_t index) const {
    if (index >= ssa_.values.operands(at(user).value).size()) return true;
    const InstructionId operand = at(user).operands[index];
    const bool is_write = kind(user) == Kind::kWrite;
    if (kind(operand) == Kind::kWrite) {
      // One round can make a run of writes, if nothing else sees between them.
      const State& state = states_[operand];
      return !is_write || index != 0 || state.escapes || state.users.size() > 1;
    }
    return kind(user) != Kind::kOperation && (!is_write || index != 1);
  }

  const Ssa& ssa_;
  Code& code_;
  std::vector<State> states_;  // By instruction, but for the repetitions.
  // Of the current segment.
  absl::flat_hash_map<ValueId, int> overwritten_at_;  // A depth, by array.
  std::vector<std::vector<InstructionId>> by_depth_;  // Users first.
};

}  // namespace

void FormRounds(const Ssa& ssa, Code& code) { Scheduler(ssa, code).Run(); }

}  // namespace yolk::ir::control
