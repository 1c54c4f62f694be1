#include "rules/language/matcher.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "support/diagnostic.h"

namespace yolk::rules {
namespace {

// A pattern with more has the rest matched as written.
constexpr int kMaxSwaps = 6;

// How to read a variable or a literal off an e-graph match.
struct Slot {
  std::string name;  // Of the e-graph pattern's variable.
  Sort sort = Sort::kTensor;
  bool swapped = false;
  int index = 0;
};

// A pattern with its operands in one order.
struct Arrangement {
  std::vector<Slot> variables;
  std::vector<std::pair<Slot, Value>> literals;
  std::vector<Slot> others;  // Where a multi-pattern's other sides are found.
};

bool CanSwap(const Pattern& pattern) {
  if (pattern.Is<ir::Contract>()) return true;
  if (!pattern.Is<ir::Elementwise>() || pattern.operands().size() != 2)
    return false;
  const std::optional<Value>& function = pattern.children[0].literal;
  return !function ||
         internal::Commutes(std::get<Operator>(*function).function);
}

int CountSwaps(const Pattern& pattern) {
  int count = CanSwap(pattern);
  for (const Pattern& child : pattern.children) count += CountSwaps(child);
  return count;
}

class Arranger {
 public:
  // Bit i of `swaps` swaps the i-th operation that can be swapped.
  Arranger(const LeftSide& left, uint32_t swaps) : left_(left), swaps_(swaps) {
    arrangement_.variables.resize(left.variables.size());
  }

  // Lacks a name and a right side. Nullopt if some variable would be both
  // swapped and not.
  std::optional<std::pair<egraph::RuleSpec<Graph>, Arrangement>> Arrange() && {
    egraph::RuleSpec<Graph> spec{.lhs = Lower(left_.root, /*swapped=*/false)};
    // In the order of egraph::Rule::variables.
    std::vector<std::string> names(spec.lhs.variables().begin(),
                                   spec.lhs.variables().end());
    for (const Pattern& other : left_.others) {
      names.push_back(absl::StrCat("and ", spec.clauses.size()));
      arrangement_.others.push_back({names.back()});
      spec.clauses.push_back({names.back(), Lower(other, /*swapped=*/false)});
      for (const std::string& name : spec.clauses.back().pattern.variables()) {
        if (std::ranges::count(names, name) == 0) names.push_back(name);
      }
    }
    if (!consistent_) return std::nullopt;
    const auto locate = [&](Slot& slot) {
      slot.index = std::ranges::find(names, slot.name) - names.begin();
    };
    std::ranges::for_each(arrangement_.variables, locate);
    std::ranges::for_each(arrangement_.others, locate);
    for (auto& [slot, value] : arrangement_.literals) locate(slot);
    return std::pair(std::move(spec), std::move(arrangement_));
  }

 private:
  // `swapped` says whether the operation above has its operands swapped.
  egraph::Pattern Lower(const Pattern& pattern, bool swapped) {
    if (pattern.variable) return LowerVariable(*pattern.variable, swapped);
    if (pattern.literal) return LowerLiteral(pattern, swapped);

    bool swap = false;
    if (CanSwap(pattern)) {
      swap = (swaps_ & 1) != 0;
      swaps_ >>= 1;
    }
    std::vector<egraph::Pattern> children;
    children.reserve(pattern.children.size());
    for (const Pattern& child : pattern.children) {
      children.push_back(Lower(child, swap));
    }
    if (swap) {
      std::swap(children[1], children[pattern.Is<ir::Contract>() ? 0 : 2]);
    }
    return egraph::Pattern(
        OperationNode(*pattern.kind, pattern.operands().size()), children);
  }

  egraph::Pattern LowerVariable(int variable, bool swapped) {
    const auto& [name, sort, selects] = left_.variables[variable];
    swapped = swapped && sort != Sort::kTensor;
    Slot& slot = arrangement_.variables[variable];
    if (!slot.name.empty() && slot.swapped != swapped) consistent_ = false;
    slot = {name, sort, swapped};
    return egraph::Pattern::Variable(name);
  }

  egraph::Pattern LowerLiteral(const Pattern& pattern, bool swapped) {
    if (const auto* f = std::get_if<Operator>(&*pattern.literal)) {
      return egraph::Pattern(FunctionLeaf(f->function));
    }
    const std::string name = absl::StrCat(arrangement_.literals.size());
    arrangement_.literals.emplace_back(Slot{name, pattern.sort, swapped},
                                       *pattern.literal);
    return egraph::Pattern::Variable(name);
  }

  const LeftSide& left_;
  uint32_t swaps_;
  Arrangement arrangement_;
  bool consistent_ = true;
};

Value Read(Graph& graph, const egraph::Match& match, const Slot& slot) {
  const ClassId id = match[slot.index];
  if (slot.sort == Sort::kTensor) return Term(graph, id);
  Value value = ToValue(AttributeAt(graph, id));
  if (!slot.swapped) return value;
  if (const auto* f = std::get_if<Operator>(&value)) {
    return Operator{f->function, /*swapped=*/true};
  }
  return internal::Swapped(std::get<ir::Contract>(value));
}

// Whether a rule that is only for floats may be given `value`.
bool SuitsFloats(const Value& value) {
  if (const auto* f = std::get_if<Operator>(&value)) {
    return ir::IsFloat(ir::Info(f->function).result.value_or(ir::DType::kF64));
  }
  const auto* term = std::get_if<Term>(&value);
  return term == nullptr || ir::IsFloat(term->type().dtype);
}

bool Equals(const Value& value, const Value& literal) {
  if (!std::holds_alternative<Term>(value)) {
    return ToAttribute(value) == ToAttribute(literal);
  }
  const Term& term = std::get<Term>(value);
  double number = std::get<double>(literal);
  if (term.type().dtype == ir::DType::kF32) number = static_cast<float>(number);
  // By bits, since the two zeros differ.
  return term.uniform() && std::bit_cast<uint64_t>(*term.uniform()) ==
                               std::bit_cast<uint64_t>(number);
}

void Blame(const ParsedRule& parsed, const Term& root, const Term& result) {
  const std::string problem =
      result.ok()
          ? absl::StrCat("its result is a ", ir::ToString(result.type()))
          : std::string(result.mistake().message());
  root.graph().analysis().NoteMistake(
      ErrorAt(*parsed.source, parsed.position,
              absl::StrCat("rule ", Quote(parsed.rule.name), " matched a ",
                           ir::ToString(root.type()), ", but ", problem)));
}

// Whether `result` can stand for `root`. If not, says why.
bool Accept(const ParsedRule& parsed, const Term& root, const Term& result,
            egraph::Yield& yield) {
  if (result.ok() && result.type() == root.type()) return true;
  if (!result.ok() && result.mistake().ok()) {
    yield.Refuse(result.refusal());
  } else if (absl::IsResourceExhausted(result.mistake())) {
    yield.Refuse("the result would be too large");
  } else {
    Blame(parsed, root, result);
  }
  return false;
}

void Rewrite(const ParsedRule& parsed, const Arrangement& arrangement,
             Graph& graph, const egraph::Match& match, egraph::Yield& yield) {
  for (const auto& [slot, literal] : arrangement.literals) {
    if (!Equals(Read(graph, match, slot), literal)) return;
  }
  absl::InlinedVector<Value, 10> bindings;
  for (const Variable& variable : parsed.left.variables) {
    bindings.push_back(
        Read(graph, match, arrangement.variables[bindings.size()]));
    if (!parsed.rule.all_types && !variable.selects &&
        !SuitsFloats(bindings.back())) {
      yield.Refuse("the rule lacks :all-types, and so is only for floats");
      return;
    }
  }
  absl::InlinedVector<ClassId, 2> matched = {match.root};
  for (const Slot& slot : arrangement.others) {
    if (std::ranges::count(matched, match[slot.index]) > 0) return;
    matched.push_back(match[slot.index]);
  }

  absl::InlinedVector<ClassId, 2> built;
  for (const ClassId id : matched) {
    const Term side(graph, id);
    const Callable& rewrite =
        built.empty() ? parsed.rule.rewrite : parsed.others[built.size() - 1];
    graph.analysis().SetOrigin(side.facts().position);
    bindings.emplace_back(side);
    const Term result = std::get<Term>(rewrite.call(bindings));
    bindings.pop_back();
    if (!Accept(parsed, side, result, yield)) return;
    built.push_back(result.id());
  }
  for (size_t i = 0; i < built.size(); ++i) yield.Equate(matched[i], built[i]);
}

}  // namespace

std::vector<egraph::Rule> MakeMatchers(
    const std::shared_ptr<const ParsedRule>& rule) {
  int num_swaps = CountSwaps(rule->left.root);
  for (const Pattern& other : rule->left.others) num_swaps += CountSwaps(other);
  num_swaps = rule->rule.ordered ? 0 : std::min(num_swaps, kMaxSwaps);
  std::vector<egraph::Rule> matchers;
  for (uint32_t swaps = 0; swaps < 1U << num_swaps; ++swaps) {
    auto arranged = Arranger(rule->left, swaps).Arrange();
    if (!arranged) continue;
    egraph::RuleSpec<Graph>& spec = arranged->first;
    spec.name = rule->rule.name;
    spec.reads = egraph::Reads::kData;
    spec.compute = [rule, arrangement = std::move(arranged->second)](
                       Graph& graph, const egraph::Match& match,
                       egraph::Yield& yield) {
      Rewrite(*rule, arrangement, graph, match, yield);
    };
    matchers.push_back(*egraph::Rule::Create(std::move(spec)));
  }
  return matchers;
}

}  // namespace yolk::rules
