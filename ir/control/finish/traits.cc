#include "ir/control/finish/traits.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "ir/control/sizes.h"

namespace yolk::ir::control {
namespace {

// The most operations of a view or a pattern that are repeated at each use.
constexpr int kMaxRepeated = 32;
// Any work on constants up to this size is repeated, as the optimizer folds it.
constexpr int64_t kMaxFolded = 256;
// A value that is this many times smaller than a computed array is stored in
// its place.
constexpr int64_t kSmallPart = 4;

// Whether doing it again costs no more than loading its result.
bool IsCheap(const Node& node) {
  const auto* map = node.As<Elementwise>();
  return map != nullptr && (map->function <= Function::kMultiply ||
                            map->function == Function::kNegate ||
                            (map->function >= Function::kToF32 &&
                             map->function <= Function::kNot));
}

class TraitFinder {
 public:
  explicit TraitFinder(const Ssa& ssa)
      : ssa_(ssa),
        values_(ssa.values),
        traits_(values_.size()),
        facts_(values_.size()) {}

  std::vector<Traits> Run(absl::Span<const ValueId> live) && {
    std::ranges::for_each(live, [&](ValueId value) { Describe(value); });
    absl::flat_hash_set<Label> loops;
    ForEachStep(ssa_.body, [&](const Step& step) {
      if (step.kind == Step::kLoop) loops.insert(step.label);
      if (step.kind != Step::kJump || !loops.contains(step.label)) return;
      for (const auto& [phi, value] : step.feeds) {
        Traits& next = traits_[value];
        if (next.cost == Traits::kArray && next.replaces == kNone) {
          next.replaces = phi;
        }
      }
    });
    return std::move(traits_);
  }

 private:
  struct Facts {
    bool is_constant = false;  // It depends on no input.
    bool expands = false;      // It is made of far fewer elements than it has.
    int repeated = 0;          // The operations that repeating it repeats.
  };

  int64_t Elements(ValueId value) const {
    return values_.type(value).elements();
  }

  void Describe(ValueId value) {
    const Kind kind = values_.kind(value);
    const ValueIds& operands = values_.operands(value);
    const Node& node = values_.node(value);
    Traits& traits = traits_[value];
    traits.storage = value;
    if (kind != Kind::kOperation && operands.empty()) return;

    const bool picks = kind == Kind::kRead || values_.movement(value);
    traits.narrows = picks && Elements(value) < Elements(operands[0]);
    traits.cost = CostOf(value, picks);
    traits.condenses = traits.cost == Traits::kArray &&
                       std::ranges::any_of(operands, [&](ValueId x) {
                         return Elements(value) * kSmallPart <= Elements(x);
                       });
    if (traits.cost == Traits::kView) {
      traits.storage = traits_[operands[0]].storage;
    }
    traits.edits = kind == Kind::kWrite || node.As<Update>() ||
                   node.As<Scatter>() ||
                   (node.As<Join>() && Grows(operands[0]));
    if (traits.edits) traits.replaces = operands[0];
  }

  // Whether it is a phi that is fed with its sizes, or an edit of one.
  bool Grows(ValueId array) const {
    if (!IsFlexible(values_.type(array))) return false;
    for (int left = kMaxRepeated; left > 0 && traits_[array].edits; --left) {
      array = values_.operands(array)[0];
    }
    return values_.kind(array) == Kind::kPhi &&
           std::ranges::any_of(values_.symbols(array), [&](const Symbol& size) {
             return values_.IsFedWith(size, array);
           });
  }

  Traits::Cost CostOf(ValueId value, bool picks) {
    const ValueIds& operands = values_.operands(value);
    const Node& node = values_.node(value);
    const bool is_operation = values_.kind(value) == Kind::kOperation;
    Facts facts = {.is_constant = is_operation && ssa_.checks(value).empty(),
                   .repeated = 1};
    bool all_expand = true;
    bool is_fixed = !IsFlexible(node.type);
    int64_t largest = Elements(value);
    for (const ValueId x : operands) {
      facts.is_constant &= facts_[x].is_constant;
      facts.repeated += facts_[x].repeated;
      all_expand &= facts_[x].expands;
      is_fixed &= !IsFlexible(values_.type(x));
      largest = std::max(largest, Elements(x));
    }
    const bool has_structure = node.As<Diag>() || node.As<Triangle>();
    facts.is_constant &= operands.empty() || picks || has_structure ||
                         IsCheap(node) || (largest <= kMaxFolded && is_fixed);
    facts.expands = node.As<Diag>() != nullptr ||
                    (picks && Elements(value) > Elements(operands[0])) ||
                    (all_expand && (picks || IsCheap(node)));
    if (facts.repeated <= kMaxRepeated) {
      const bool is_array = Elements(value) != 1;
      const bool is_view = picks && is_array && !IsSmallPart(value);
      if (facts.is_constant || is_view ||
          (is_array && (facts.expands || has_structure))) {
        facts_[value] = facts;
        return is_view && !facts.is_constant && !IsOfPattern(value)
                   ? Traits::kView
                   : Traits::kPattern;
      }
    }
    return (picks ? Elements(value) : largest) == 1 ? Traits::kScalar
                                                    : Traits::kArray;
  }

  bool IsSmallPart(ValueId view) const {
    const ValueId whole = values_.operands(view)[0];
    return values_.kind(view) == Kind::kOperation &&
           values_.kind(traits_[whole].storage) == Kind::kOperation &&
           !facts_[whole].expands &&
           Elements(view) * kSmallPart <= Elements(whole);
  }

  bool IsOfPattern(ValueId view) const {
    return values_.kind(view) == Kind::kOperation &&
           traits_[values_.operands(view)[0]].cost == Traits::kPattern;
  }

  const Ssa& ssa_;
  const Values& values_;
  std::vector<Traits> traits_;
  std::vector<Facts> facts_;  // Of the values that are repeated.
};

}  // namespace

std::vector<Traits> FindTraits(const Ssa& ssa, absl::Span<const ValueId> live) {
  return TraitFinder(ssa).Run(live);
}

}  // namespace yolk::ir::control
