#include "ir/control/finish/variables.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/control/finish/liveness.h"

namespace yolk::ir::control {
namespace {

// An array up to this size may live in registers, where a copy costs nothing.
constexpr int64_t kMaxSmallBytes = 512;
// Such a one shares no variable if it lives in more blocks than this.
constexpr int kMaxBlocksOfSmall = 256;

// Two instructions that should share a variable. The greater ones matter more.
struct Affinity {
  auto operator<=>(const Affinity&) const = default;

  int loop_depth;
  bool is_write;
  InstructionId a, b;
};

class Assigner {
 public:
  Assigner(const Ssa& ssa, const FlowGraph& graph, const Code& code)
      : ssa_(ssa),
        graph_(graph),
        code_(code),
        liveness_(graph, code),
        leaders_(code.instructions.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  Variables Run() && {
    for (const Affinity& affinity : Affinities()) Join(affinity.a, affinity.b);
    for (const auto& [name, type] : ssa_.parameters) {
      variables_.list.push_back({name, type});
    }
    variables_.of.resize(leaders_.size(), kNone);
    // Phis have the best names.
    for (const bool phis : {true, false}) {
      for (InstructionId id = std::ssize(leaders_) - 1; id >= 0; --id) {
        if (at(id).is_stored && phis == (kind(id) == Kind::kPhi)) Declare(id);
      }
    }
    for (BlockId block = 0; block < graph_.size(); ++block) {
      variables_.feedings.push_back(FeedingOf(block));
    }
    return std::move(variables_);
  }

 private:
  const Instruction& at(InstructionId id) const {
    return code_.instructions[id];
  }
  Kind kind(InstructionId id) const { return ssa_.values.kind(at(id).value); }
  const Node& node(InstructionId id) const {
    return ssa_.values.node(at(id).value);
  }
  bool IsSmall(InstructionId id) const {
    return node(id).type.bytes() <= kMaxSmallBytes;
  }

  std::vector<Affinity> Affinities() const {
    std::vector<int> depths(graph_.size());
    std::vector<Affinity> affinities;
    for (BlockId block = 0; block < graph_.size(); ++block) {
      if (const BlockId loop = graph_[block].loop; loop != kNone) {
        depths[block] = depths[graph_[loop].dominator] + 1;
      }
      const BlockCode& end = code_.blocks[block];
      for (size_t i = 0; i < end.phis.size(); ++i) {
        affinities.push_back({depths[block], false, end.phis[i], end.feeds[i]});
      }
    }
    for (InstructionId id = 0; id < std::ssize(leaders_); ++id) {
      if (!at(id).is_stored) continue;
      InstructionId old = id;
      while (code_.traits[at(old).value].edits &&
             (old == id || !at(old).is_stored)) {
        old = at(old).operands[0];
      }
      if (old != id && at(old).is_stored) {
        affinities.push_back({depths[at(id).block], true, id, old});
      }
    }
    std::ranges::sort(affinities, std::greater());
    return affinities;
  }

  InstructionId Leader(InstructionId id) {
    while (leaders_[id] != id) id = leaders_[id] = leaders_[leaders_[id]];
    return id;
  }

  // Of all that share the variable of `id`. Null if it must have its own.
  Lifetime* LifetimeOf(InstructionId id) {
    const auto [entry, is_new] = lifetimes_.try_emplace(Leader(id));
    // What is computed once must outlast the turns that do not compute it.
    if (is_new && at(id).once_in == kNone &&
        (at(id).round != kNone || kind(id) == Kind::kPhi)) {
      std::optional<Lifetime> lifetime =
          liveness_.Of(id, IsSmall(id) ? kMaxBlocksOfSmall
                                       : std::numeric_limits<int>::max());
      if (lifetime) {
        entry->second = std::make_unique<Lifetime>(*std::move(lifetime));
      }
    }
    return entry->second.get();
  }

  void Join(InstructionId a, InstructionId b) {
    Lifetime* const first = LifetimeOf(a);
    Lifetime* const second = LifetimeOf(b);
    if (first != nullptr && second != nullptr && first != second &&
        first->Absorb(*second)) {
      leaders_[Leader(b)] = Leader(a);
    }
  }

  void Declare(InstructionId id) {
    if (kind(id) == Kind::kParameter) {
      variables_.of[id] = node(id).As<Input>()->index;
      return;
    }
    VariableId& shared = variables_.of[Leader(id)];
    if (shared == kNone) {
      shared = variables_.list.size();
      variables_.list.push_back({.type = node(id).type});
    }
    variables_.of[id] = shared;
    std::string& name = variables_.list[shared].name;
    if (name.empty()) name = node(id).origin.name;
  }

  // A chain of copies of large arrays that starts from one which is not needed
  // again is closed to a ring, as in `previous, current = current, next`.
  Variables::Feeding FeedingOf(BlockId block) {
    const BlockCode& end = code_.blocks[block];
    Copies copies;
    absl::flat_hash_map<VariableId, VariableId> sources;  // Of large arrays.
    absl::flat_hash_set<VariableId> is_read, is_spare;
    for (size_t i = 0; i < end.phis.size(); ++i) {
      const InstructionId feed = end.feeds[i];
      const Copy copy = {variables_.of[end.phis[i]], variables_.of[feed]};
      if (copy.to == copy.from || kind(feed) == Kind::kUnset) continue;
      copies.push_back(copy);
      if (IsSmall(feed) || !is_read.insert(copy.from).second) continue;
      sources[copy.to] = copy.from;
      const Lifetime* lifetime = LifetimeOf(feed);
      if (graph_[block].loop != kNone && lifetime != nullptr &&
          !lifetime->Contains(liveness_.Feeding(block))) {
        is_spare.insert(copy.from);
      }
    }
    Variables::Feeding feeding;
    absl::flat_hash_set<VariableId> seen, rotated;
    // The ends of chains first, and then what is left, which is rings.
    for (const bool ends : {true, false}) {
      for (const Copy& copy : copies) {
        if (ends && is_read.contains(copy.to)) continue;
        Copies chain;
        VariableId head = copy.to;
        while (sources.contains(head) && seen.insert(head).second) {
          chain.push_back({head, sources[head]});
          head = sources[head];
        }
        if (chain.empty() || (ends && !is_spare.contains(head))) continue;
        if (ends) chain.push_back({head, copy.to});
        for (const Copy& link : chain) {
          rotated.insert(link.to);
          feeding.rotations.push_back(link);
        }
      }
    }
    std::erase_if(copies,
                  [&](const Copy& copy) { return rotated.contains(copy.to); });
    feeding.copies = std::move(copies);
    return feeding;
  }

  const Ssa& ssa_;
  const FlowGraph& graph_;
  const Code& code_;
  const Liveness liveness_;
  std::vector<InstructionId> leaders_;  // A union-find of instructions.
  absl::flat_hash_map<InstructionId, std::unique_ptr<Lifetime>> lifetimes_;
  Variables variables_;
};

}  // namespace

Variables AssignVariables(const Ssa& ssa, const FlowGraph& graph,
                          const Code& code) {
  return Assigner(ssa, graph, code).Run();
}

}  // namespace yolk::ir::control
