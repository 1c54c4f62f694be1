#include "backend/plan/lower/fusion.h"

#include <algorithm>
#include <limits>
#include <variant>

#include "backend/plan/cost/cycles.h"
#include "backend/plan/cost/flop_weights.h"
#include "backend/plan/lower/library.h"
#include "backend/plan/lower/symmetry.h"
#include "ir/axes.h"
#include "ir/view.h"

namespace yolk::plan {
namespace {

using ir::ValueId;
namespace form = ir::form;

// Bounds on what one kernel holds. An epilogue is repeated for every
// accumulator, so a long one would be slow to compile.
constexpr int kMaxKernelOps = 64;
constexpr int kMaxEpilogueOps = 8;
// A formula of maps may be far longer, since the values that its parts
// share would all go through memory. A chain in it still ends after so many
// steps, so that the processor can overlap one tile with the next.
constexpr int kMaxFormulaOps = 1024;
constexpr int kMaxChainedOps = 128;
// Recomputing this many light operations on one array beats storing them.
constexpr int kMaxRecomputedOps = 3;
// Storing a large array and reading it again takes as long as this many.
constexpr int kOpsPerLargeStore = 14;
// A value that is used again after so many products is in memory whatever else
// is fused, as those of a forward pass are for the backward pass.
constexpr int kProductsOutlived = 2;
// A register tile uses each element of an operand about this many times.
constexpr int64_t kTileReuse = 8;
// A product this wide both ways packs its operands.
constexpr int64_t kPackedExtent = 64;
// Copying a factor costs next to nothing if each element is used this often.
constexpr int64_t kCopiedReuse = 128;
// A join of more pieces is stored, since each piece multiplies the kernels of
// its users. A padded 3-D array has seven.
constexpr int kMaxFusedPieces = 8;
constexpr ValueId kNever = std::numeric_limits<ValueId>::max();

// What a user asks of a value that it would inline, from least to most.
enum class Demand : uint8_t {
  kOnce,      // Each element is computed once.
  kPacked,    // A few times: for each cache block of a product.
  kRepeated,  // Many times.
  kStrided,   // It must be a view of a buffer.
  kDense,     // It must be a buffer.
};

// All the uses of a value.
struct Uses {
  // Uses with one path index the value alike, in one kernel.
  int path = kNone;
  bool shared = false;    // Whether there are several paths.
  ValueId root = kNone;   // The value that the kernel stores.
  ValueId last_turn = 0;  // The last stored value whose kernels use it.
  Demand demand = Demand::kOnce;
  bool in_fold = false;
  bool admits_fold = true;
  // Whether it is written, as it is, to a part of a stored value's buffer.
  bool is_piece = false;
  // How often one kernel would compute each element, as a stencil does, through
  // nothing but maps and slices. Zero if it is used in any other way.
  int shifts = 1;
  int chained_ops = 0;  // The most maps between it and the kernel's result.

  void Add(const Uses& use) {
    if (path == kNone) {
      *this = use;
      return;
    }
    if (shifts == 0 || use.shifts == 0 || use.root != root) {
      shifts = 0;
    } else if (use.path != path) {
      shifts = std::min(shifts + use.shifts, kMaxKernelOps);
    }
    shared |= use.shared || use.path != path;
    last_turn = std::max(last_turn, use.last_turn);
    chained_ops = std::max(chained_ops, use.chained_ops);
    demand = std::max(demand, use.demand);
    in_fold |= use.in_fold;
    admits_fold &= use.admits_fold;
    is_piece &= use.is_piece;
  }
};

// What it takes to compute a value from the inputs and the values that are kept
// for much later.
struct Recipe {
  static constexpr int kTooMany = kMaxRecomputedOps + 1;

  bool cheap() const { return ops <= kMaxRecomputedOps && arrays <= 1; }

  int ops = kTooMany;
  int arrays = 0;        // Of the value's own size.
  ValueId kept = kNone;  // The one array, if it is a kept value read in place.
  bool from_inputs = true;
};

// What has been fused into a stored value's kernel so far.
struct Contents {
  int ops = 0;
  bool has_fold = false;
  bool has_product = false;
};

// Whether `value` has all of its operand's elements, in their order.
bool KeepsOrder(const ir::Program& program, absl::Span<const ir::Form> forms,
                ValueId value) {
  const auto* movement = std::get_if<form::Movement>(&forms[value]);
  const ir::Node& node = program.nodes[value];
  return movement != nullptr && movement->view.IsDense() &&
         ir::NumElements(node.type.shape) ==
             ir::NumElements(program.type(node.operands[0]).shape);
}

class Placer {
 public:
  Placer(const ir::Program& program, absl::Span<const ir::Form> forms,
         const Target& target, Recompute recompute)
      : program_(program),
        forms_(forms),
        target_(target),
        recomputes_(recompute == Recompute::kWhereLight),
        num_uses_(ir::CountUses(program)),
        weighted_grams_(FindWeightedGrams(program)),
        values_(program.nodes.size()) {}

  std::vector<Placement> Run(OutputBindings bindings) {
    const ValueId size = program_.nodes.size();
    for (ValueId value = 0; value < size; ++value) {
      if (!IsWrite(forms_[value])) continue;
      const ValueId base = SkipReshapes(program_, forms_, operands(value)[0]);
      const auto* input = program_.nodes[base].As<ir::Input>();
      if (!operands(base).empty() ||
          (input != nullptr &&
           std::ranges::count(bindings, input->index, &OutputBinding::holds))) {
        values_[base].overwritten_at = value;
      }
    }
    if (recomputes_) FindKeptValues();
    for (ValueId value = 0; value < size; ++value) Describe(value);

    std::vector<Placement> placements(size);
    for (size_t i = 0; i < program_.outputs.size(); ++i) {
      const ValueId output = program_.outputs[i];
      if (i < bindings.size() && bindings[i].window) {
        UseAsPiece(output, size);
      } else {
        placements[SkipReshapes(program_, forms_, output)].stored = true;
      }
    }
    for (ValueId value = size - 1; value >= 0; --value)
      Place(value, placements[value]);
    return placements;
  }

 private:
  struct Facts {
    // From its operands.
    Recipe recipe;
    bool follows_product = false;  // It could be part of a product's epilogue.
    int own_products = 0;          // Those that nothing but its own maps use.
    // The maps that it is made of, back to movements and sources, or more than
    // any limit unless all are light.
    int light_ops = 0;
    int pieces = 1;  // Of a join, through nested joins.
    // How many of its elements are not in memory in any case.
    int64_t fresh_elements = 0;
    // The write that would reuse its memory, and the first that would reuse
    // that of something which it is computed from.
    ValueId overwritten_at = kNever;
    ValueId expires_at = kNever;
    // From its users.
    bool is_kept = false;
    Uses uses;
    Contents contents;
  };

  template <typename Form>
  const Form* As(ValueId value) const {
    return std::get_if<Form>(&forms_[value]);
  }
  const ir::ValueIds& operands(ValueId value) const {
    return program_.nodes[value].operands;
  }
  int64_t elements(ValueId value) const {
    return program_.type(value).elements();
  }

  bool Expands(ValueId value) const {
    return As<form::Movement>(value) &&
           elements(value) > elements(operands(value)[0]);
  }
  // Whether it picks a part of each axis, as a slice does.
  bool IsWindow(ValueId value) const {
    const auto* movement = As<form::Movement>(value);
    return movement != nullptr && !Expands(value) &&
           program_.type(value).rank() ==
               program_.type(operands(value)[0]).rank() &&
           ir::IsSorted(OutermostFirst(ir::Coalesce(movement->view).strides));
  }
  bool IsProduct(ValueId value) const {
    return As<form::Fold>(value) && operands(value).size() == 2;
  }
  bool IsNeverFused(ValueId value) const {
    return IsWrite(forms_[value]) || As<form::Scan>(value) ||
           As<form::Routine>(value);
  }

  void FindKeptValues() {
    std::vector<int> products_so_far;
    int products = 0;
    for (ValueId value = 0; value < std::ssize(values_); ++value) {
      for (const ValueId operand : operands(value)) {
        values_[operand].is_kept =
            num_uses_[operand] > 1 &&
            products - products_so_far[operand] >= kProductsOutlived;
      }
      products_so_far.push_back(products += IsProduct(value));
    }
  }

  void Describe(ValueId value) {
    Facts& facts = values_[value];
    facts.recipe = RecipeOf(value);
    const bool passes_on =
        As<form::Map>(value) || KeepsOrder(program_, forms_, value);
    facts.follows_product = IsProduct(value);
    facts.own_products = IsProduct(value);
    const auto* map = As<form::Map>(value);
    if (!As<form::Movement>(value) && !operands(value).empty())
      facts.light_ops = map && IsLight(map->function) ? 1 : kMaxKernelOps;
    if (As<form::Pieces>(value)) facts.pieces = 0;
    for (const ValueId operand : operands(value)) {
      const Facts& source = values_[operand];
      facts.follows_product |= passes_on && source.follows_product;
      if (map != nullptr) {
        if (num_uses_[operand] == 1) facts.own_products += source.own_products;
        facts.light_ops =
            std::min(facts.light_ops + source.light_ops, kMaxKernelOps);
      }
      if (As<form::Pieces>(value)) {
        facts.pieces =
            std::min(facts.pieces + source.pieces, kMaxFusedPieces + 1);
        facts.fresh_elements += source.fresh_elements;
      }
      facts.expires_at = std::min(facts.expires_at, source.overwritten_at);
      if (As<form::Movement>(operand) ||
          (num_uses_[operand] == 1 && !IsNeverFused(operand))) {
        facts.expires_at = std::min(facts.expires_at, source.expires_at);
      }
    }
    if (facts.expires_at <= value) facts.expires_at = kNever;
    if (As<form::Pieces>(value) || IsNeverFused(value) || facts.recipe.cheap())
      return;
    const bool is_fresh = !As<form::Movement>(value) ||
                          values_[operands(value)[0]].fresh_elements > 0;
    if (is_fresh && num_uses_[value] == 1)
      facts.fresh_elements = elements(value);
  }

  Recipe RecipeOf(ValueId value) const {
    if (const auto* source = As<form::Source>(value)) {
      return {.ops = 0, .arrays = source->kind != form::Source::kPositions};
    }
    if (Expands(value)) return {.ops = 0};
    if (As<form::Movement>(value)) {
      Recipe moved = IngredientOf(operands(value)[0]);
      moved.kept = kNone;
      return moved;
    }
    const auto* map = As<form::Map>(value);
    if (map == nullptr || !IsLight(map->function)) return {};
    Recipe recipe{.ops = 1};
    for (const ValueId operand : operands(value)) {
      const Recipe part = IngredientOf(operand);
      recipe.ops += part.ops;
      recipe.from_inputs &= part.from_inputs;
      if (part.kept != kNone && part.kept == recipe.kept) continue;
      recipe.arrays += part.arrays;
      if (part.arrays > 0) recipe.kept = part.kept;
    }
    return recipe.cheap() ? recipe : Recipe{};
  }

  // Whether computing it again for each shift beats storing it.
  bool IsStageOfStencil(ValueId value) const {
    const Facts& facts = values_[value];
    return recomputes_ && facts.uses.shifts > 1 &&
           facts.uses.demand == Demand::kOnce &&
           program_.type(value).bytes() > target_.cpu.l2_bytes &&
           (facts.uses.shifts - 1) * facts.light_ops <= kOpsPerLargeStore;
  }

  // What `value` adds to the recipe of one of its users.
  Recipe IngredientOf(ValueId value) const {
    const Facts& facts = values_[value];
    if (facts.recipe.cheap() || !facts.is_kept) return facts.recipe;
    return {.ops = 0, .arrays = 1, .kept = value, .from_inputs = false};
  }

  bool MustStore(ValueId value) const {
    const Facts& facts = values_[value];
    const Uses& uses = facts.uses;
    if (KeepsOrder(program_, forms_, value)) return false;
    if (IsNeverFused(value)) return true;
    // Fused into a kernel after a write, it would cost that write a whole copy.
    if (facts.expires_at < uses.last_turn && !Expands(value)) return true;
    if (As<form::Movement>(value)) return uses.demand == Demand::kDense;
    if (uses.demand >= Demand::kStrided) return true;

    if (As<form::Pieces>(value)) {
      if (uses.is_piece && !uses.shared) return false;
      return facts.pieces > kMaxFusedPieces ||
             (uses.shared && 2 * facts.fresh_elements > elements(value));
    }
    const Contents& kernel = values_[uses.root].contents;
    if (As<form::Fold>(value)) {
      return uses.shared || uses.demand != Demand::kOnce || !uses.admits_fold ||
             kernel.has_fold || kernel.ops > kMaxEpilogueOps ||
             program_.type(value).dtype != program_.type(uses.root).dtype;
    }
    if (kernel.ops >= kMaxKernelOps && !ExtendsFormula(value)) return true;
    if (uses.demand == Demand::kRepeated && uses.in_fold) return true;
    // In a long sum of products, each adds to the total as its epilogue.
    if (kernel.has_fold && !uses.in_fold && facts.own_products > 1) return true;
    if (uses.shared || uses.demand == Demand::kRepeated)
      return !facts.recipe.cheap() && !IsStageOfStencil(value);
    const auto* map = As<form::Map>(value);
    return uses.demand == Demand::kPacked &&
           (facts.follows_product || map == nullptr || !IsLight(map->function));
  }

  bool ExtendsFormula(ValueId value) const {
    const Uses& uses = values_[value].uses;
    const Contents& kernel = values_[uses.root].contents;
    return As<form::Map>(value) && !uses.shared && !kernel.has_product &&
           kernel.ops < kMaxFormulaOps && uses.chained_ops < kMaxChainedOps;
  }

  // A path that no other use has.
  int NewPath() { return num_paths_++; }

  void Place(ValueId value, Placement& placement) {
    const ir::Node& node = program_.nodes[value];
    Uses use = values_[value].uses;
    if (node.operands.empty() || (use.path == kNone && !placement.stored))
      return;
    const bool weighted = weighted_grams_[value];
    placement.symmetric = weighted || IsLargeSymmetricProduct(program_, node);
    placement.for_library =
        !weighted && SuitsLibrary(node.type, forms_[value], target_);
    placement.stored = placement.stored || placement.symmetric ||
                       placement.for_library || MustStore(value);
    const Recipe& recipe = values_[value].recipe;
    placement.recomputed = !placement.stored && use.shared &&
                           As<form::Map>(value) &&
                           !(recipe.cheap() && recipe.from_inputs) &&
                           node.type.bytes() > target_.cpu.l2_bytes / 2;
    if (placement.stored)
      use = {.path = NewPath(),
             .root = value,
             .last_turn = value,
             .is_piece = true};

    if (As<form::Overwrite>(value) ||
        (As<form::Pieces>(value) && use.is_piece && !use.shared)) {
      for (const ValueId operand : node.operands)
        UseAsPiece(operand, use.last_turn);
      return;
    }
    if (!KeepsOrder(program_, forms_, value)) use.is_piece = false;
    Contents& kernel = values_[use.root].contents;
    if (const auto* map = As<form::Map>(value)) {
      kernel.ops +=
          IsCall(map->function) ? kMaxEpilogueOps + 1 : std::max(use.shifts, 1);
      ++use.chained_ops;
      if (placement.for_library) use.demand = Demand::kDense;
    } else if (!KeepsOrder(program_, forms_, value)) {
      use.path = NewPath();
      if (!IsWindow(value)) use.shifts = 0;
      if (Expands(value)) use.demand = std::max(use.demand, Demand::kRepeated);
      if (As<form::Fold>(value)) kernel.has_fold = use.in_fold = true;
      if (As<form::Routine>(value)) use.demand = Demand::kDense;
      use.admits_fold &= As<form::Movement>(value) != nullptr;
    }
    kernel.has_product |= IsProduct(value);
    if (IsProduct(value)) return UseFactors(value, placement, use);

    absl::Span<const ValueId> rest = node.operands;
    if (As<form::IndexedWrite>(value)) {
      UseAsPiece(rest[0], value);
      rest.remove_prefix(1);
    }
    if (As<form::IndexedRead>(value)) use.demand = Demand::kStrided;
    for (const ValueId operand : rest) {
      values_[operand].uses.Add(use);
      if (As<form::Pieces>(value)) use.path = NewPath();
    }
  }

  // A piece has kernels of its own.
  void UseAsPiece(ValueId value, ValueId turn) {
    values_[value].uses.Add({.path = NewPath(),
                             .root = value,
                             .last_turn = turn,
                             .is_piece = true});
  }

  // Whether a kernel would have to split axes to read the value in place.
  bool MergesScatteredAxes(ValueId value) const {
    const ValueId source = SkipReshapes(program_, forms_, value);
    const auto* movement = As<form::Movement>(source);
    return movement != nullptr &&
           std::ranges::count(movement->view.strides, Extent(0)) == 0 &&
           !movement->view.Reshaped(program_.type(value).shape);
  }

  void UseFactors(ValueId product, const Placement& placement, Uses use) {
    const form::Fold& fold = *As<form::Fold>(product);
    const ProductShape shape =
        ShapeOfProduct(fold, program_.type(product).rank());
    const bool packed = std::min(shape.m, shape.n) >= kPackedExtent;
    for (const int side : {0, 1}) {
      const ValueId factor = operands(product)[side];
      const int64_t reuse = side == 0 ? shape.n : shape.m;
      use.demand = placement.for_library ? Demand::kStrided
                   : reuse <= kTileReuse ? Demand::kOnce
                   : packed              ? Demand::kPacked
                                         : Demand::kRepeated;
      if (reuse >= kCopiedReuse && MergesScatteredAxes(factor))
        use.demand = Demand::kDense;
      values_[factor].uses.Add(use);
      if (fold.labels[0] != fold.labels[1]) use.path = NewPath();
    }
  }

  const ir::Program& program_;
  const absl::Span<const ir::Form> forms_;
  const Target& target_;
  const bool recomputes_;
  const std::vector<int> num_uses_;
  const std::vector<bool> weighted_grams_;
  std::vector<Facts> values_;
  int num_paths_ = 0;
};

}  // namespace

ValueId SkipReshapes(const ir::Program& program,
                     absl::Span<const ir::Form> forms, ValueId value) {
  while (KeepsOrder(program, forms, value))
    value = program.nodes[value].operands[0];
  return value;
}

std::vector<Placement> PlaceValues(const ir::Program& program,
                                   absl::Span<const ir::Form> forms,
                                   OutputBindings bindings,
                                   const Target& target, Recompute recompute) {
  return Placer(program, forms, target, recompute).Run(bindings);
}

}  // namespace yolk::plan
