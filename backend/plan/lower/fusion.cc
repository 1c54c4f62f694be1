#include "backend/plan/lower/fusion.h"

#include <algorithm>

#include "backend/plan/cost/cycles.h"
#include "backend/plan/kernel.h"
#include "backend/plan/lower/library.h"
#include "ir/axes.h"
#include "ir/view.h"

namespace yolk::plan {
namespace {

using ir::ValueId;

// Bounds on what one kernel holds. An epilogue is repeated for every
// accumulator, so a long one would be slow to compile.
constexpr int kMaxKernelOps = 64;
constexpr int kMaxEpilogueOps = 8;
// Recomputing this many light operations on one array beats storing them.
constexpr int kMaxRecomputedOps = 3;
// A register tile uses each element of an operand about this many times.
constexpr int64_t kTileReuse = 8;
// A product this wide both ways packs its operands.
constexpr int64_t kPackedExtent = 64;
// Copying a factor costs next to nothing if each element is used this often.
constexpr int64_t kCopiedReuse = 128;
// Below this order, skipping half of a symmetric product saves next to nothing.
constexpr int64_t kMinSymmetricOrder = 48;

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
  bool shared = false;  // Whether there are several paths.
  ValueId root = kNone;
  Demand demand = Demand::kOnce;
  bool in_fold = false;
  bool admits_fold = true;

  void Add(const Uses& use) {
    if (path == kNone) {
      *this = use;
      return;
    }
    shared |= use.shared || use.path != path;
    demand = std::max(demand, use.demand);
    in_fold |= use.in_fold;
    admits_fold &= use.admits_fold;
  }
};

// What it takes to compute a value from the inputs alone.
struct Recipe {
  static constexpr int kTooMany = kMaxRecomputedOps + 1;

  bool cheap() const { return ops <= kMaxRecomputedOps && arrays <= 1; }

  int ops = 0;
  int arrays = 0;  // Of the value's own size.
};

// What has been fused into a stored value's kernel so far.
struct Contents {
  int ops = 0;
  bool has_fold = false;
};

bool IsLeaf(const ir::Node& node) { return node.operands.empty(); }

bool KeepsOrder(const ir::Node& node) {
  return node.As<ir::Reshape>() != nullptr || node.As<ir::Keep>() != nullptr;
}

class Placer {
 public:
  Placer(const ir::Program& program, const Target& target)
      : program_(program), target_(target), values_(program.nodes.size()) {}

  std::vector<Placement> Run() {
    const ValueId size = program_.nodes.size();
    std::vector<Placement> placements(size);
    for (ValueId value = 0; value < size; ++value) {
      values_[value].recipe = RecipeOf(program_.nodes[value]);
      values_[value].follows_product = FollowsProduct(program_.nodes[value]);
    }
    for (const ValueId output : program_.outputs) {
      placements[SkipReshapes(program_, output)].stored = true;
    }
    for (ValueId value = size - 1; value >= 0; --value) {
      Place(value, placements[value]);
    }
    return placements;
  }

 private:
  struct Facts {
    Recipe recipe;
    bool follows_product = false;
    Uses uses;
    Contents contents;
  };

  bool Expands(const ir::Node& node) const {
    return node.As<ir::Broadcast>() != nullptr &&
           node.type.elements() > program_.type(node.operands[0]).elements();
  }

  Recipe RecipeOf(const ir::Node& node) const {
    if (IsLeaf(node)) return {.arrays = 1};
    if (Expands(node)) return {};
    if (ir::IsLayout(node.op) || KeepsOrder(node)) {
      return values_[node.operands[0]].recipe;
    }
    const auto* elementwise = node.As<ir::Elementwise>();
    if (elementwise == nullptr || !IsLight(elementwise->function)) {
      return {.ops = Recipe::kTooMany};
    }
    Recipe recipe{.ops = 1};
    for (const ValueId operand : node.operands) {
      recipe.ops += values_[operand].recipe.ops;
      recipe.arrays += values_[operand].recipe.arrays;
    }
    return recipe.cheap() ? recipe : Recipe{.ops = Recipe::kTooMany};
  }

  // Whether the node could be part of a product's epilogue.
  bool FollowsProduct(const ir::Node& node) const {
    if (node.As<ir::Contract>() != nullptr) return true;
    return (KeepsOrder(node) || node.As<ir::Elementwise>() != nullptr) &&
           std::any_of(node.operands.begin(), node.operands.end(),
                       [&](ValueId x) { return values_[x].follows_product; });
  }

  // The operand under any transposes, and the labels of its axes.
  std::pair<ValueId, Dims> SkipTransposes(ValueId value, Dims labels) const {
    for (;; value = program_.nodes[value].operands[0]) {
      const ir::Node& node = program_.nodes[value];
      if (const auto* transpose = node.As<ir::Transpose>()) {
        labels = ir::Gather(labels, ir::Inverse(transpose->permutation));
      } else if (node.As<ir::Keep>() == nullptr) {
        return {value, std::move(labels)};
      }
    }
  }

  bool IsLargeSymmetricProduct(const ir::Node& node) const {
    const auto* contract = node.As<ir::Contract>();
    if (contract == nullptr || contract->rank < 2) return false;
    const int row = contract->rank - 2;
    const int column = contract->rank - 1;
    if (node.type.shape[row] < kMinSymmetricOrder ||
        node.type.shape[row] != node.type.shape[column] ||
        ir::Contains(contract->lhs, row) ==
            ir::Contains(contract->lhs, column)) {
      return false;
    }
    auto [lhs, lhs_labels] = SkipTransposes(node.operands[0], contract->lhs);
    auto [rhs, rhs_labels] = SkipTransposes(node.operands[1], contract->rhs);
    for (int64_t& label : rhs_labels) {
      if (label == row || label == column) label = row + column - label;
    }
    // With few terms, the mirror would cost more than it saves.
    const int64_t lines = node.type.elements() / node.type.shape[row];
    return lhs == rhs && lhs_labels == rhs_labels && lines > 0 &&
           program_.type(lhs).elements() / lines >= kPackedExtent;
  }

  bool MustStore(ValueId value) const {
    const ir::Node& node = program_.nodes[value];
    const Uses& uses = values_[value].uses;
    if (KeepsOrder(node)) return false;
    if (ir::IsLayout(node.op)) return uses.demand == Demand::kDense;
    if (uses.demand >= Demand::kStrided) return true;

    const Contents& kernel = values_[uses.root].contents;
    const auto* elementwise = node.As<ir::Elementwise>();
    if (elementwise == nullptr) {
      return uses.shared || uses.demand != Demand::kOnce || !uses.admits_fold ||
             kernel.has_fold || kernel.ops > kMaxEpilogueOps;
    }
    if (kernel.ops >= kMaxKernelOps) return true;
    if (uses.demand == Demand::kRepeated && uses.in_fold) return true;
    if (uses.shared || uses.demand == Demand::kRepeated) {
      return !values_[value].recipe.cheap();
    }
    return uses.demand == Demand::kPacked &&
           (values_[value].follows_product || !IsLight(elementwise->function));
  }

  void Place(ValueId value, Placement& placement) {
    const ir::Node& node = program_.nodes[value];
    if (IsLeaf(node)) return;
    Uses use = values_[value].uses;
    if (use.path == kNone && !placement.stored) return;

    placement.symmetric = IsLargeSymmetricProduct(node);
    placement.for_library = SuitsLibrary(program_, node, target_);
    placement.stored = placement.stored || placement.symmetric ||
                       placement.for_library || MustStore(value);
    if (placement.stored) use = {.path = 2 * value, .root = value};

    Contents& kernel = values_[use.root].contents;
    if (const auto* elementwise = node.As<ir::Elementwise>()) {
      kernel.ops += IsCall(elementwise->function) ? kMaxEpilogueOps + 1 : 1;
      // Partial sums wait in the output, so it must be of their type.
      use.admits_fold &=
          node.type.dtype == program_.type(node.operands[0]).dtype;
      if (placement.for_library) use.demand = Demand::kDense;
    } else if (!KeepsOrder(node)) {
      use.path = 2 * value;
      if (Expands(node)) use.demand = std::max(use.demand, Demand::kRepeated);
      if (!ir::IsLayout(node.op)) {
        kernel.has_fold = use.in_fold = true;
        use.admits_fold = false;
      }
    }

    if (node.As<ir::Contract>() != nullptr) {
      UseFactors(node, placement, use);
    } else {
      for (const ValueId operand : node.operands) {
        values_[operand].uses.Add(use);
      }
    }
  }

  // Whether a kernel would have to split axes to read the value in place.
  bool MergesScatteredAxes(ValueId value) const {
    const ir::Node& source = program_.nodes[SkipReshapes(program_, value)];
    const auto* transpose = source.As<ir::Transpose>();
    if (transpose == nullptr) return false;
    const auto dense = ir::View::Dense(program_.type(source.operands[0]).shape);
    return !dense.Transposed(transpose->permutation)
                .Reshaped(program_.type(value).shape);
  }

  void UseFactors(const ir::Node& node, const Placement& placement, Uses use) {
    const ProductShape shape = ShapeOfProduct(
        *node.As<ir::Contract>(), program_.type(node.operands[0]).shape,
        program_.type(node.operands[1]).shape);
    const bool packed = std::min(shape.m, shape.n) >= kPackedExtent;
    for (const int side : {0, 1}) {
      const int64_t reuse = side == 0 ? shape.n : shape.m;
      use.demand = placement.for_library ? Demand::kStrided
                   : reuse <= kTileReuse ? Demand::kOnce
                   : packed              ? Demand::kPacked
                                         : Demand::kRepeated;
      if (reuse >= kCopiedReuse && MergesScatteredAxes(node.operands[side])) {
        use.demand = Demand::kDense;
      }
      values_[node.operands[side]].uses.Add(use);
      const ir::Contract& contract = *node.As<ir::Contract>();
      if (contract.lhs != contract.rhs) ++use.path;
    }
  }

  const ir::Program& program_;
  const Target& target_;
  std::vector<Facts> values_;
};

}  // namespace

ValueId SkipReshapes(const ir::Program& program, ValueId value) {
  while (KeepsOrder(program.nodes[value])) {
    value = program.nodes[value].operands[0];
  }
  return value;
}

std::vector<Placement> PlaceValues(const ir::Program& program,
                                   const Target& target) {
  return Placer(program, target).Run();
}

}  // namespace yolk::plan
