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
#include "ir/control/sizes.h"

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
    variables_.changes_type.resize(variables_.list.size());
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
    return !IsFlexible(node(id).type) &&
           node(id).type.bytes() <= kMaxSmallBytes;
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
    if (IsFlexible(node(a).type) != IsFlexible(node(b).type)) return;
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
      variables_.changes_type.push_back(false);
    }
    if (variables_.list[shared].type != node(id).type) {
      variables_.changes_type[shared] = true;
    }
    variables_.of[id] = shared;
    std::string& name = variables_.list[shared].name;
    if (name.empty()) name = node(id).origin.name;
  }

  // A flexible array is copied under the type of its phi, whose sizes are fed
  // at the same moment. So those of the feed need not be kept for it.
  Copy CopyOf(const BlockCode& end, size_t index) const {
    const InstructionId phi = end.phis[index], feed = end.feeds[index];
    Copy copy = {variables_.of[phi], variables_.of[feed], node(feed).type};
    if (!IsFlexible(copy.type)) return copy;
    copy.type = node(phi).type;
    for (const Symbol& symbol : ssa_.values.symbols(at(phi).value)) {
      const auto own =
          std::ranges::find(end.phis, ssa_.values.definition(symbol),
                            [&](InstructionId id) { return at(id).value; });
      const InstructionId size = own != end.phis.end()
                                     ? end.feeds[own - end.phis.begin()]
                                     : end.sizes.at(symbol);
      copy.sizes.push_back({symbol, variables_.of[size]});
    }
    return copy;
  }

  // Whether both variables hold an array of the copy's type, at sizes that no
  // copy changes. On entering a loop, a flexible phi may hold none yet.
  bool MayRotate(const Copy& copy, BlockId block) const {
    if (!IsFlexible(variables_.list[copy.to].type)) return true;
    const auto is_steady = [&](VariableId variable) {
      return !variables_.changes_type[variable] &&
             variables_.list[variable].type == copy.type;
    };
    return graph_[block].successors[0] <= block && is_steady(copy.to) &&
           is_steady(copy.from) &&
           std::ranges::all_of(copy.sizes, [&](const SizeBinding& size) {
             return ssa_.values.kind(ssa_.values.definition(size.symbol)) ==
                    Kind::kParameter;
           });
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
      const Copy copy = CopyOf(end, i);
      if (copy.to == copy.from || kind(feed) == Kind::kUnset) continue;
      copies.push_back(copy);
      if (IsSmall(feed) || !MayRotate(copy, block) ||
          !is_read.insert(copy.from).second) {
        continue;
      }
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
          chain.push_back({head, sources[head], copy.type, copy.sizes});
          head = sources[head];
        }
        if (chain.empty() || (ends && !is_spare.contains(head))) continue;
        if (ends) chain.push_back({head, copy.to, copy.type, copy.sizes});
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
