#include "ir/control/finish/placement.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/control/finish/safety.h"
#include "ir/control/sizes.h"
#include "support/status_macros.h"

namespace yolk::ir::control {
namespace {

// Invariant work on arrays up to this size is done before its loop even if no
// turn may need it, since a flag would keep it out of registers.
constexpr int64_t kMaxSpeculated = 64;
// The most overwritings of one array that are looked at. The first ones decide.
constexpr int kMaxOverwrites = 16;

struct Use {
  enum Role : uint8_t {
    kOperand,   // By a program, which may as well compute it.
    kLookup,    // From a variable.
    kTakeOver,  // Its variable goes on to hold something else.
    kRequired,  // Only for its failure.
  };

  Role role;
  BlockId block;
  BlockId once_in;
  InstructionId* slot;  // Where the user wants the instruction. May be null.
};

// Where an array's variable is wanted for another value.
struct Overwrite {
  auto operator<=>(const Overwrite&) const = default;

  BlockId block;
  bool is_inside;  // If not, it is on the way to the block.
};

class Placer {
 public:
  Placer(const Ssa& ssa, const FlowGraph& graph)
      : ssa_(ssa),
        values_(ssa.values),
        graph_(graph),
        live_(ssa.LiveValues()),
        safety_(ssa, graph, live_),
        earliest_(values_.size()),
        uses_(values_.size()) {}

  absl::StatusOr<Code> Run() && {
    code_.traits = FindTraits(ssa_, live_);
    code_.blocks.resize(graph_.size());
    std::ranges::for_each(live_, [&](ValueId value) { Survey(value); });
    for (BlockId block = 0; block < graph_.size(); ++block) NoteUsesBy(block);
    for (auto& [array, list] : overwrites_) std::ranges::sort(list);
    code_.outputs.resize(ssa_.outputs.size());
    for (size_t i = 0; i < ssa_.outputs.size(); ++i) {
      NoteUse(ssa_.outputs[i], Use::kTakeOver, std::max(graph_.last(), 0),
              code_.outputs[i]);
      if (graph_.last() == kNone) continue;
      for (const Symbol& size :
           SymbolsOf(values_.type(ssa_.outputs[i]).shape)) {
        NoteSize(size, graph_.last(), code_.output_sizes);
      }
    }
    // Users first, so that all of a value's uses are known.
    for (const ValueId value : live_ | std::views::reverse) {
      if (traits(value).cost == Traits::kGiven) {
        YOLK_RETURN_IF_ERROR(PlaceGiven(value));
      } else {
        Place(value);
      }
    }
    return std::move(code_);
  }

 private:
  using Uses = absl::Span<const Use>;

  const Traits& traits(ValueId value) const { return code_.traits[value]; }

  // The block in which the front end made it, or kNone.
  BlockId Home(ValueId value) const {
    const Time time = ssa_.time(value);
    return time == kNone ? kNone : graph_.BlockAt(time);
  }

  void Survey(ValueId value) {
    const Kind kind = values_.kind(value);
    if (kind == Kind::kPhi || kind == Kind::kCounter) {
      earliest_[value] = std::max(graph_.BlockOf(values_, value), 0);
    }
    for (const ValueId x : values_.needs(value)) {
      earliest_[value] = std::max(earliest_[value], earliest_[x]);
    }
    if (traits(value).replaces != kNone && Home(value) != kNone) {
      NoteOverwrite(traits(value).replaces, {Home(value), true});
    }
  }

  void NoteOverwrite(ValueId array, Overwrite overwrite) {
    const bool has_variable_to_give = values_.type(array).elements() > 1 &&
                                      !traits(array).is_repeated() &&
                                      values_.kind(array) != Kind::kParameter;
    if (has_variable_to_give) overwrites_[array].push_back(overwrite);
  }

  void NoteUse(ValueId value, Use::Role role, BlockId block,
               InstructionId& slot, BlockId once_in = kNone) {
    uses_[value].push_back({role, block, once_in, &slot});
  }

  void NoteSize(const Symbol& symbol, BlockId block, SizeHolders& holders) {
    const auto [holder, is_new] = holders.try_emplace(symbol);
    if (!is_new) return;
    NoteUse(values_.definition(symbol), Use::kLookup, block, holder->second);
  }

  void NoteUsesBy(BlockId block) {
    BlockCode& code = code_.blocks[block];
    code.tests.reserve(graph_[block].tests.size());  // Slots must not move.
    for (const Step* test : graph_[block].tests) {
      const ValueId value = test->operands[0];
      if (test->kind == Step::kFailIf) {
        NoteUse(value, Use::kLookup, block, code.tests.emplace_back());
      }
    }
    const Step* exit = graph_[block].exit;
    if (exit == nullptr) return;
    code.operands.resize(exit->operands.size(), kNone);
    for (size_t i = 0; i < exit->operands.size(); ++i) {
      const Tensor* bound = values_.constant(exit->operands[i]);
      // A step of zero is never reached, but may not be written down either.
      if (exit->has_range() && bound && (i < 2 || bound->GetInteger(0) != 0)) {
        continue;
      }
      NoteUse(exit->operands[i], Use::kLookup, block, code.operands[i]);
    }
    code.phis.resize(exit->feeds.size());
    code.feeds.resize(exit->feeds.size());
    for (size_t i = 0; i < exit->feeds.size(); ++i) {
      const auto [phi, value] = exit->feeds[i];
      const BlockId target = graph_[block].successors[0];
      NoteUse(phi, Use::kLookup, target, code.phis[i]);
      NoteUse(value, Use::kTakeOver, block, code.feeds[i]);
      if (target > block) NoteOverwrite(value, {target, false});
      for (const Symbol& size : values_.symbols(phi)) {
        if (!values_.IsFedWith(size, phi)) NoteSize(size, block, code.sizes);
      }
    }
  }

  absl::Status PlaceGiven(ValueId value) {
    const Kind kind = values_.kind(value);
    const bool has_label = kind == Kind::kPhi || kind == Kind::kCounter;
    const BlockId block = has_label ? graph_.BlockOf(values_, value) : 0;
    if (uses_[value].empty()) return absl::OkStatus();
    const InstructionId id = code_.instructions.size();
    code_.instructions.push_back({value, block});
    for (const Use& use : uses_[value]) {
      if (block == kNone || !graph_.Dominates(block, use.block)) {
        const std::string& name = values_.node(value).origin.name;
        return internal::Refuse(name.empty() ? "a value" : name,
                                " is used where no path has defined it");
      }
      *use.slot = id;
    }
    if (kind == Kind::kCounter) {
      const BasicBlock& header = graph_[graph_[block].dominator];
      BlockCode& entry = code_.blocks[header.dominator];
      entry.counter = id;
      entry.counter_outlives_loop = std::ranges::any_of(
          uses_[value],
          [&](const Use& use) { return use.block >= header.successors[1]; });
    }
    return absl::OkStatus();
  }

  void Place(ValueId value) {
    std::vector<Use> uses = std::move(uses_[value]);
    for (const BlockId block : safety_.RequiredIn(value)) {
      if (checked_.contains({value, block})) continue;
      uses.push_back({Use::kRequired, block, kNone, nullptr});
    }
    placed_.clear();
    const Traits::Cost cost = traits(value).cost;
    std::erase_if(uses, [&](const Use& use) {
      if (use.role == Use::kOperand && traits(value).is_repeated()) {
        const BlockId early = BeforeOverwrites(value, use.block);
        const bool stays = early == use.block || !traits(value).narrows;
        *use.slot = stays ? Shared(value, use.block, use.once_in, true)
                          : Shared(value, early, kNone, false);
        return true;
      }
      if (use.role == Use::kTakeOver && cost == Traits::kPattern) {
        *use.slot = Add(value, use.block, use.once_in, false);
        return true;
      }
      return false;
    });
    std::ranges::sort(uses, {},
                      [&](const Use& use) { return graph_.order(use.block); });
    size_t first = 0;
    for (const auto& [block, end] : Grouped(value, uses)) {
      PlaceFor(value, block, Uses(uses).subspan(first, end - first));
      first = end;
    }
  }

  // A block that dominates some neighbouring uses, and where those end.
  struct Group {
    BlockId block;
    size_t end;
  };

  // Uses share one computation unless that would do work, or risk a failure, on
  // a path on which the written program does not.
  std::vector<Group> Grouped(ValueId value, Uses uses) const {
    std::vector<Group> groups;
    for (size_t i = 0; i < uses.size(); ++i) {
      BlockId block = uses[i].block;
      while (!groups.empty()) {
        const BlockId other = groups.back().block;
        const BlockId common = graph_.CommonDominator(other, block);
        if (!Leads(common, other) && !Leads(common, block) &&
            !WasWrittenBy(value, common)) {
          break;
        }
        block = common;
        groups.pop_back();
      }
      groups.push_back({block, i + 1});
    }
    return groups;
  }

  // Whether `from`, which dominates `to`, surely leads there.
  bool Leads(BlockId from, BlockId to) const {
    return graph_[from].certain_from == graph_[to].certain_from;
  }

  bool CanBeIn(ValueId value, BlockId block) const {
    return graph_[block].range == nullptr &&
           graph_.Dominates(earliest_[value], block) &&
           safety_.IsSafe(value, block);
  }

  // Whether the written program has computed it by the end of `block`.
  bool WasWrittenBy(ValueId value, BlockId block) const {
    const BlockId home = Home(value);
    return home != kNone && graph_.Dominates(home, block) &&
           CanBeIn(value, block);
  }

  // `block` dominates `uses`.
  void PlaceFor(ValueId value, BlockId block, Uses uses) {
    const Traits::Cost cost = traits(value).cost;
    if (WasWrittenBy(value, block) && StaysHome(value, block)) {
      block = Home(value);
    }
    block = BeforeOverwrites(value, block);
    while (graph_[block].loop != kNone) {
      const BlockId before = graph_[graph_[block].loop].dominator;
      if (!WasWrittenBy(value, before)) break;
      block = before;
    }
    BlockId once_in = kNone;
    const bool is_looked_up = std::ranges::any_of(
        uses, [](const Use& use) { return use.role == Use::kLookup; });
    if (cost == Traits::kArray ||
        (is_looked_up && values_.type(value).elements() > 1)) {
      once_in = Hoist(value, block);
    }
    // It must be ready for users that come first in the block.
    for (const Use& use : uses) {
      if (use.block == block && use.once_in != kNone &&
          (once_in == kNone || use.once_in < once_in)) {
        once_in = use.once_in;
      }
    }
    const InstructionId id = Shared(value, block, once_in, false);
    for (const Use& use : uses) {
      if (use.slot != nullptr) *use.slot = id;
    }
  }

  // An access that moved away from where it is required would be checked twice,
  // and a sum would need its operand stored. Requires a home above `block`.
  bool StaysHome(ValueId value, BlockId block) const {
    const bool is_access =
        values_.kind(value) == Kind::kWrite ||
        (!ssa_.checks(value).empty() && !traits(value).is_repeated());
    return CanBeIn(value, Home(value)) &&
           (is_access ||
            (traits(value).condenses && Leads(Home(value), block)));
  }

  // `block`, or a dominator of it in which the arrays that `value` reads are
  // still in their variables.
  BlockId BeforeOverwrites(ValueId value, BlockId block) const {
    const bool is_cheap = traits(value).narrows;
    BlockId best = block;
    for (const ValueId operand : values_.operands(value)) {
      const auto found = overwrites_.find(traits(operand).storage);
      if (found == overwrites_.end()) continue;
      for (const auto [at, is_inside] :
           found->second | std::views::take(kMaxOverwrites)) {
        if (!graph_.MayLeadTo(at, block) && (is_inside || at != block))
          continue;
        const BlockId early = graph_.CommonDominator(
            is_inside ? at : graph_[at].dominator, block);
        const bool may_move =
            is_cheap ? CanBeIn(value, early)
                     : WasWrittenBy(value, early) && !IsOften(early, block);
        if (may_move) best = std::min(best, early);
      }
    }
    return best;
  }

  // Whether `early` is in a loop that `block`, which it dominates, has left.
  bool IsOften(BlockId early, BlockId block) const {
    BlockId loop = graph_[block].loop;
    while (loop > early) loop = graph_[graph_[loop].dominator].loop;
    return loop != graph_[early].loop;
  }

  // Moves `block` out of the loops that `value` does not depend on, as far as
  // it may. Returns the outermost such loop that it is still in, or kNone.
  BlockId Hoist(ValueId value, BlockId& block) const {
    BlockId once_in = kNone;
    for (BlockId loop = graph_[block].loop; loop > earliest_[value];) {
      const BlockId before = graph_[loop].dominator;
      const bool is_needed =
          graph_.Dominates(block, graph_[loop].every_turn) || IsSmall(value);
      once_in = loop;
      if (is_needed && CanBeIn(value, before) && !MayBeHuge(value)) {
        block = before;
        once_in = kNone;
      }
      loop = graph_[before].loop;
    }
    return once_in;
  }

  // A size that is computed may be one for which there is no memory. That must
  // not fail the call if the loop has no turn.
  bool MayBeHuge(ValueId value) const {
    return std::ranges::any_of(values_.symbols(value), [&](const Symbol& size) {
      return values_.kind(values_.definition(size)) != Kind::kParameter;
    });
  }

  bool IsSmall(ValueId value) const {
    const auto is_small = [&](ValueId x) {
      const Type& type = values_.type(x);
      return !IsFlexible(type) && type.elements() <= kMaxSpeculated;
    };
    return is_small(value) &&
           std::ranges::all_of(values_.operands(value), [&](ValueId x) {
             return is_small(x) && is_small(traits(x).storage);
           });
  }

  InstructionId Shared(ValueId value, BlockId block, BlockId once_in,
                       bool is_repeated) {
    const auto [entry, is_new] =
        placed_.try_emplace({block, once_in, is_repeated});
    if (is_new) entry->second = Add(value, block, once_in, is_repeated);
    return entry->second;
  }

  InstructionId Add(ValueId value, BlockId block, BlockId once_in,
                    bool is_repeated) {
    const ValueIds operands = values_.needs(value);
    Instruction& added = code_.instructions.emplace_back(Instruction{
        value, block, once_in, is_repeated, InstructionIds(operands.size())});
    for (size_t i = 0; i < operands.size(); ++i) {
      NoteUse(operands[i], RoleOf(value, i), block, added.operands[i], once_in);
    }
    for (const ValueId check : ssa_.checks(value)) {
      if (check != value) checked_.insert({check, block});
    }
    return code_.instructions.size() - 1;
  }

  Use::Role RoleOf(ValueId user, size_t operand) const {
    if (operand >= values_.operands(user).size()) return Use::kLookup;
    const Kind kind = values_.kind(user);
    if (kind == Kind::kWrite && operand < 2) {
      return operand == 0 ? Use::kTakeOver : Use::kOperand;
    }
    return kind == Kind::kOperation ? Use::kOperand : Use::kLookup;
  }

  const Ssa& ssa_;
  const Values& values_;
  const FlowGraph& graph_;
  const std::vector<ValueId> live_;
  const Safety safety_;
  std::vector<BlockId> earliest_;       // By value: where its last phi is.
  std::vector<std::vector<Use>> uses_;  // By value.
  absl::flat_hash_map<ValueId, std::vector<Overwrite>> overwrites_;
  // The checks that an access makes in a block, which need nothing further.
  absl::flat_hash_set<std::pair<ValueId, BlockId>> checked_;
  // The instructions of the value that is being placed.
  absl::flat_hash_map<std::tuple<BlockId, BlockId, bool>, InstructionId>
      placed_;
  Code code_;
};

}  // namespace

absl::StatusOr<Code> PlaceValues(const Ssa& ssa, const FlowGraph& graph) {
  return Placer(ssa, graph).Run();
}

}  // namespace yolk::ir::control
