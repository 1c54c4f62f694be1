#include "ir/control/finish/simplify.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "ir/control/finish/accesses.h"
#include "ir/control/finish/flow_graph.h"

namespace yolk::ir::control {
namespace {

// The end of the chain of replacements that starts at `value`.
ValueId Resolved(ValueId value, std::vector<ValueId>& replacements) {
  ValueId end = value;
  while (replacements[end] != kNone) end = replacements[end];
  while (value != end) value = std::exchange(replacements[value], end);
  return end;
}

// Loops have one entry, so a cycle of phis that is fed one value from outside
// falls apart one phi at a time. That takes a sweep for each level of loops.
void ReplaceTrivialPhis(Ssa& ssa, std::vector<ValueId>& replacements) {
  const FlowGraph graph(ssa.body);
  replacements.resize(ssa.values.size(), kNone);
  absl::flat_hash_map<ValueId, ValueIds> feeds;
  ForEachStep(ssa.body, [&](const Step& step) {
    for (const auto& [phi, value] : step.feeds) feeds[phi].push_back(value);
  });
  std::vector<std::pair<BlockId, ValueId>> phis;
  for (ValueId phi = 0, count = ssa.values.size(); phi < count; ++phi) {
    if (ssa.values.kind(phi) != Kind::kPhi) continue;
    const BlockId block = graph.BlockOf(ssa.values, phi);
    if (block == kNone) continue;
    if (feeds[phi].empty()) {
      replacements[phi] = ssa.values.Unset(ssa.values.type(phi));
    } else if (feeds[phi].size() == graph[block].predecessors.size()) {
      phis.emplace_back(block, phi);
    }
  }
  replacements.resize(ssa.values.size(), kNone);
  std::ranges::sort(phis);
  const auto replace = [&](const auto& entry) {
    const ValueId phi = entry.second;
    if (replacements[phi] != kNone) return true;
    ValueId only = kNone;
    for (const ValueId feed : feeds[phi]) {
      const ValueId value = Resolved(feed, replacements);
      if (value == phi || value == only) continue;
      if (only != kNone) return false;
      only = value;
    }
    // An array that is fed with its sizes has other symbols than the phi.
    if (only != kNone && ssa.values.type(only) == ssa.values.type(phi)) {
      replacements[phi] = only;
    }
    return true;
  };
  for (int sweep = 0; sweep < kMaxStatementDepth; ++sweep) {
    if (std::erase_if(phis, replace) == 0) break;
  }
}

// The definitions of the symbols that are still mentioned.
std::map<Symbol, ValueId> LiveSizes(const Ssa& ssa) {
  std::map<Symbol, ValueId> sizes;
  if (ssa.values.definitions().empty()) return sizes;
  for (const ValueId value : ssa.LiveValues()) {
    for (const Symbol& symbol : ssa.values.symbols(value)) {
      sizes.emplace(symbol, ssa.values.definition(symbol));
    }
  }
  return sizes;
}

class Simplifier {
 public:
  Simplifier(Ssa& ssa, std::vector<ValueId> replacements)
      : ssa_(ssa),
        values_(ssa.values),
        replacements_(std::move(replacements)),
        simplified_(values_.size(), kNone),
        is_open_(values_.size()),
        uses_(values_.size()),
        sizes_(LiveSizes(ssa)) {}

  bool Run() {
    ForEachStep(ssa_.body, [&](Step& step) {
      changed_ |= 0 < std::erase_if(step.feeds, [&](const Feed& feed) {
                    return replacements_[feed.phi] != kNone;
                  });
    });
    ForEachRoot([&](ValueId root) { CountUses(root); });
    ForEachRoot([&](ValueId& root) {
      const ValueId simpler = Simplified(root);
      changed_ |= std::exchange(root, simpler) != simpler;
    });
    for (const auto& [symbol, size] : sizes_) ssa_.values.Define(symbol, size);
    return changed_;
  }

 private:
  void ForEachRoot(absl::FunctionRef<void(ValueId&)> visit) {
    ForEachStep(ssa_.body, [&](Step& step) {
      std::ranges::for_each(step.operands, visit);
      for (Feed& feed : step.feeds) visit(feed.value);
    });
    std::ranges::for_each(ssa_.outputs, visit);
    for (auto& [symbol, size] : sizes_) visit(size);
  }

  ValueIds OperandsOf(ValueId value) {
    ValueIds operands = values_.operands(value);
    for (ValueId& x : operands) x = Resolved(x, replacements_);
    return operands;
  }

  void CountUses(ValueId root) {
    for (ValueIds stack = {Resolved(root, replacements_)}; !stack.empty();) {
      const ValueId value = stack.back();
      stack.pop_back();
      if (uses_[value]++ > 0) continue;
      for (const ValueId x : OperandsOf(value)) stack.push_back(x);
    }
  }

  // Operands first. One that is needed for itself stays as it is: only a phi
  // that is used where it has no value does that, which placement reports.
  ValueId Simplified(ValueId root) {
    root = Resolved(root, replacements_);
    for (ValueIds stack = {root}; !stack.empty();) {
      const ValueId value = stack.back();
      if (!is_open_[value]) {
        is_open_[value] = true;
        for (const ValueId x : OperandsOf(value)) {
          if (!is_open_[x]) stack.push_back(x);
        }
        continue;
      }
      stack.pop_back();
      if (simplified_[value] != kNone) continue;
      ValueIds operands = OperandsOf(value);
      for (ValueId& x : operands) {
        if (simplified_[x] != kNone) x = simplified_[x];
      }
      simplified_[value] = Rebuilt(value, operands);
    }
    return simplified_[root];
  }

  ValueId Rebuilt(ValueId value, const ValueIds& x) {
    const Kind kind = values_.kind(value);
    if (kind == Kind::kRead) {
      return Accesses(ssa_, value)
          .Read(x[0], WithIndices(values_.window(value), x));
    }
    if (kind == Kind::kWrite) {
      return Accesses(ssa_, value)
          .Write(x[0], WithIndices(values_.window(value), x), x[1],
                 /*is_only_user=*/uses_[OperandsOf(value)[0]] == 1);
    }
    if (values_.movement(value))
      return Accesses(ssa_, value).Move(values_.node(value).op, x[0]);
    if (const ValueId same = OperandEqualTo(value, x); same != kNone) {
      return same;
    }
    if (x == values_.operands(value)) return value;
    return ssa_.AddLike(values_, value, x, ssa_.time(value));
  }

  std::optional<bool> TruthOf(ValueId value) const {
    if (values_.node(value).As<Broadcast>() != nullptr) {
      value = values_.operands(value)[0];
    }
    const Tensor* constant = values_.constant(value);
    if (constant == nullptr || constant->type() != Type{DType::kBool, {}}) {
      return std::nullopt;
    }
    return constant->GetInteger(0) != 0;
  }

  // Whether it picks the elements of a scalar that is +0.
  bool IsZero(ValueId value) const {
    if (values_.node(value).As<Keep>() == nullptr && values_.movement(value))
      value = values_.operands(value)[0];
    const Tensor* constant = values_.constant(value);
    return constant != nullptr &&
           *constant == Tensor::Scalar(constant->type().dtype, 0);
  }

  // A sum starts from +0, so adding that again changes nothing.
  bool IsSum(ValueId value) const {
    const Node& node = values_.node(value);
    const auto* reduce = node.As<Reduce>();
    return reduce != nullptr ? reduce->function == Function::kAdd
                             : node.As<Contract>() != nullptr;
  }

  // As `x & true` is `x`.
  ValueId OperandEqualTo(ValueId value, const ValueIds& x) const {
    const Node& node = values_.node(value);
    if (node.Applies(Function::kWhere)) {
      if (const std::optional<bool> truth = TruthOf(x[0])) {
        return x[*truth ? 1 : 2];
      }
      if (x[1] == x[2]) return x[1];
      if (TruthOf(x[1]) == true && TruthOf(x[2]) == false) return x[0];
    } else if (node.Applies(Function::kAnd) || node.Applies(Function::kOr)) {
      const bool neutral = node.Applies(Function::kAnd);
      if (x[0] == x[1] || TruthOf(x[1]) == neutral) return x[0];
      if (TruthOf(x[0]) == neutral) return x[1];
    } else if (node.Applies(Function::kAdd)) {
      if (IsSum(x[1]) && IsZero(x[0])) return x[1];
    } else if (node.Applies(Function::kNot)) {
      const Node& inner = values_.node(x[0]);
      if (inner.Applies(Function::kNot)) return inner.operands[0];
    }
    return kNone;
  }

  Ssa& ssa_;
  const Values& values_;
  // By value, for those that there were at the start.
  std::vector<ValueId> replacements_, simplified_;
  std::vector<bool> is_open_;
  std::vector<int> uses_;
  std::map<Symbol, ValueId> sizes_;
  bool changed_ = false;
};

}  // namespace

bool Simplify(Ssa& ssa, std::vector<ValueId> replacements) {
  ReplaceTrivialPhis(ssa, replacements);
  return Simplifier(ssa, std::move(replacements)).Run();
}

}  // namespace yolk::ir::control
