// `X - mu` is exact where it cancels, so `(X - mu) @ W` has all its digits and
// `X @ W - mu @ W` may have none. Only the terms of the written product could
// show that for each element, so no guard is cheaper than forming them.
//
// If an addend has been rounded, as in `x @ (W + A @ B)`, the written sum may
// be off by eps times that addend anyway, and multiplying it out loses no more.
// That is not so if both addends have the same roundings, as in `t - max(t)`.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <variant>
#include <vector>

#include "ir/form.h"
#include "optimizer/passes/passes.h"

namespace yolk::optimizer {
namespace {

using enum ir::Function;
using ir::Node;
using ir::Program;
using ir::ValueId;

// Two known numbers cancel if their sum is less than this share of one.
constexpr double kCancelledShare = 0.25;

// The diagonals of a matrix that may hold anything but zeros, each numbered by
// its column minus its row.
struct Band {
  static constexpr int64_t kFar = std::numeric_limits<int64_t>::max() / 4;

  bool IsFull() const { return first == -kFar && last == kFar; }
  bool IsDiagonal() const { return first == last; }
  bool Meets(const Band& other) const {
    return first <= other.last && other.first <= last;
  }

  int64_t first = -kFar;
  int64_t last = kFar;
};

struct Addend {
  bool is_rounded = false;  // Whether every element that is not zero is.
  // Whether a product with it may cost less than with a dense array.
  bool has_structure = false;
  std::optional<double> number;  // What every element is that is not zero.
  Band band;
};

bool Adds(const Node& node) {
  return node.Applies(kAdd) || node.Applies(kSubtract);
}

bool Sums(const ir::Form& form) {
  const auto* fold = std::get_if<ir::form::Fold>(&form);
  return fold != nullptr && fold->function == kAdd;
}

bool Picks(const Node& node, const ir::Form& form) {
  return std::holds_alternative<ir::form::Movement>(form) ||
         std::holds_alternative<ir::form::Pieces>(form) ||
         std::holds_alternative<ir::form::IndexedRead>(form) ||
         node.As<ir::Pad>() || node.As<ir::Diag>() || node.As<ir::Triangle>();
}

// Whether each element is one of the first operand's.
bool Selects(const Node& node, const ir::Form& form) {
  const auto* reduce = node.As<ir::Reduce>();
  return std::holds_alternative<ir::form::Movement>(form) ||
         std::holds_alternative<ir::form::IndexedRead>(form) ||
         (reduce != nullptr &&
          (reduce->function == kMaximum || reduce->function == kMinimum));
}

class AddendAnalysis {
 public:
  explicit AddendAnalysis(const Program& program) : program_(program) {
    for (const Node& node : program.nodes) {
      const ValueId value = addends_.size();
      const ir::Form form = program.form(value);
      addends_.push_back(Of(node, form));
      sources_.push_back(Selects(node, form) ? sources_[node.operands[0]]
                                             : value);
    }
  }

  // Whether `value` is a sum that might be multiplied out and lose by it.
  bool IsExactSum(ValueId value) const {
    const Node& node = program_.nodes[value];
    if (!Adds(node) || !ir::IsFloat(node.type.dtype)) return false;
    const Addend& a = addends_[node.operands[0]];
    const Addend& b = addends_[node.operands[1]];
    if (node.Applies(kSubtract) && addends_[value].has_structure &&
        sources_[node.operands[0]] == sources_[node.operands[1]]) {
      return true;
    }
    // Two diagonals are added as vectors, before any product.
    if (a.is_rounded || b.is_rounded || !addends_[value].has_structure ||
        !a.band.Meets(b.band) || addends_[value].band.IsDiagonal()) {
      return false;
    }
    if (a.number == 0 || b.number == 0) return false;
    if (!a.number || !b.number) return true;
    const double sum = *a.number + (node.Applies(kAdd) ? 1 : -1) * *b.number;
    return std::abs(sum) < kCancelledShare * std::abs(*a.number);
  }

 private:
  Addend Of(const Node& node, const ir::Form& form) const {
    if (const auto* constant = node.As<ir::Constant>()) {
      return {.number = constant->value.Uniform()};
    }
    if (Sums(form) || std::holds_alternative<ir::form::Routine>(form)) {
      return {.is_rounded = true, .has_structure = true};
    }
    if (Picks(node, form)) return OfPicked(node);
    if (node.Applies(kMultiply) || node.Applies(kDivide))
      return OfProduct(node);
    if (node.Applies(kNegate)) {
      Addend negated = addends_[node.operands[0]];
      if (negated.number) negated.number = -*negated.number;
      return negated;
    }
    if (node.operands.empty()) return {};
    const Addend& a = addends_[node.operands.front()];
    const Addend& b = addends_[node.operands.back()];
    // A mask scales as exactly as its ones do.
    if (program_.type(node.operands[0]).dtype == ir::DType::kBool &&
        node.operands.size() == 1) {
      return {.has_structure = a.has_structure, .number = 1};
    }
    if (!Adds(node))
      return {.has_structure = a.has_structure && b.has_structure};
    const auto covers = [](const Addend& x) {
      return x.is_rounded && x.band.IsFull();
    };
    return {
        .is_rounded = covers(a) || covers(b) || (a.is_rounded && b.is_rounded),
        .has_structure = a.has_structure || b.has_structure,
        .band = {std::min(a.band.first, b.band.first),
                 std::max(a.band.last, b.band.last)}};
  }

  Addend OfPicked(const Node& node) const {
    Addend picked = addends_[node.operands[0]];
    const Band band = picked.band;
    picked.band = {};
    const auto* pad = node.As<ir::Pad>();
    if (pad != nullptr || node.As<ir::Join>()) {
      const Addend& other = addends_[node.operands[1]];
      if (other.number != 0) {
        picked.is_rounded &= other.is_rounded;
        if (other.number != picked.number) picked.number.reset();
      } else if (pad != nullptr && node.type.rank() >= 2 && !band.IsFull()) {
        const ir::Extent shift = pad->before.back() - pad->before.end()[-2];
        if (shift.is_constant()) {
          picked.band = {band.first + shift.constant(),
                         band.last + shift.constant()};
        }
      }
    }
    if (node.As<ir::Diag>()) picked.band = {0, 0};
    picked.has_structure |= node.As<ir::Broadcast>() || node.As<ir::Diag>() ||
                            node.operands.size() > 1;
    return picked;
  }

  Addend OfProduct(const Node& node) const {
    const Addend& a = addends_[node.operands[0]];
    const Addend& b = addends_[node.operands[1]];
    const bool multiplies = node.Applies(kMultiply);
    const auto is_power_of_two = [](const Addend& x) {
      int exponent = 0;
      return x.number && std::abs(std::frexp(*x.number, &exponent)) == 0.5;
    };
    // A Kronecker product is taken for rounded, like any other outer product.
    const bool is_outer = std::ranges::all_of(node.operands, [&](ValueId x) {
      const auto* broadcast = program_.nodes[x].As<ir::Broadcast>();
      return broadcast != nullptr && broadcast->kept.size() > 1;
    });
    const bool is_exact =
        !is_outer && (is_power_of_two(b) || (multiplies && is_power_of_two(a)));
    Addend product = {.is_rounded = a.is_rounded || b.is_rounded || !is_exact,
                      .has_structure = a.has_structure || b.has_structure,
                      .band = multiplies && a.band.IsFull() ? b.band : a.band};
    if (a.number && b.number) {
      product.number =
          multiplies ? *a.number * *b.number : *a.number / *b.number;
    }
    return product;
  }

  const Program& program_;
  std::vector<Addend> addends_;
  // By value: what its elements are selected from, or else itself.
  std::vector<ValueId> sources_;
};

}  // namespace

Program ProtectExactSums(const Program& program) {
  const AddendAnalysis analysis(program);
  // Whether regrouping can reach each value from a sum or a product of
  // matrices.
  std::vector<bool> reached(program.nodes.size());
  std::vector<bool> kept(program.nodes.size());
  for (ValueId value = std::ssize(kept) - 1; value >= 0; --value) {
    const Node& node = program.nodes[value];
    const ir::Form form = program.form(value);
    kept[value] = reached[value] && analysis.IsExactSum(value);
    const bool is_linear = Adds(node) || node.Applies(kNegate) ||
                           node.Applies(kMultiply) || node.Applies(kDivide) ||
                           (Picks(node, form) && !node.As<ir::Keep>());
    if (!Sums(form) && (kept[value] || !reached[value] || !is_linear)) continue;
    for (const ValueId operand : node.operands) {
      reached[operand] = true;
      if (node.Applies(kDivide)) break;
    }
  }
  return ir::Transform(program, [&](ir::Builder& builder, ValueId value,
                                    const ir::ValueIds& operands) {
    const Node& node = program.nodes[value];
    if (!kept[value]) return builder.Emit(node.op, operands, node.origin);
    const ValueId sum = builder.Emit(node.op, operands, {node.origin.position});
    return builder.Emit(ir::Keep{}, {sum}, node.origin);
  });
}

}  // namespace yolk::optimizer
