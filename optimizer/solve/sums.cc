#include "optimizer/solve/sums.h"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <utility>

#include "optimizer/solve/network.h"

namespace yolk::solve {
namespace {

using ir::Function;

// One tensor counts as much smaller than another from this ratio on.
constexpr int64_t kMuchSmaller = 4;

// Whether it is made of much less than it holds, as a diagonal matrix or one of
// low rank is.
bool IsCompact(const Term& term, const Sharing& sharing) {
  constexpr int64_t kMostOpened = 8;
  const int64_t limit = term.type().elements() / kMuchSmaller;
  Term core = term;
  while (ir::IsLayout(Definition(core).op)) core = Definition(core).operands[0];
  if (Definition(core).As<ir::Diag>()) return true;
  int64_t elements = 0;
  for (const Factor& factor :
       ReadNetwork(term, sharing, {limit, kMostOpened}).factors) {
    const Term& tensor = factor.tensor.term;
    if (!tensor.ok()) return false;
    elements += Definition(tensor).As<ir::Diag>()
                    ? ir::TypicalLength(tensor.shape().back())
                    : tensor.type().elements();
  }
  return elements <= limit;
}

}  // namespace

std::vector<Addend> AddendsOf(const Term& sum, const Sharing& sharing) {
  std::vector<Addend> addends;
  std::vector<Addend> pending = {{sum}};
  while (!pending.empty()) {
    const auto [term, negative] = std::move(pending.back());
    pending.pop_back();
    if (term.uniform() == 0) continue;
    const Definition definition(term);
    const bool opens = term.id() == sum.id() || !sharing.IsShared(term);
    if (opens && definition.IsAddition()) {
      pending.push_back({definition.operands[1],
                         negative != definition.Applies(Function::kSubtract)});
      pending.push_back({definition.operands[0], negative});
    } else if (opens && definition.Applies(Function::kNegate)) {
      pending.push_back({definition.operands[0], !negative});
    } else {
      addends.push_back({term, negative});
    }
  }
  return addends;
}

Term Total(std::vector<Addend> addends) {
  const auto positive = std::ranges::find(addends, false, &Addend::negative);
  if (positive != addends.end()) {
    std::rotate(addends.begin(), positive, positive + 1);
  }
  Term total = addends[0].negative ? -addends[0].term : addends[0].term;
  for (size_t i = 1; i < addends.size(); ++i) {
    const auto& [term, negative] = addends[i];
    total = negative ? total - term : total + term;
  }
  return total;
}

Term OpenSum(const Term& product, int side, Sharing& sharing) {
  Definition definition(product);
  Term sum = definition.operands[side];
  if (!sum.facts().structured) return Term::Refusal("it has no structure");
  std::vector<ir::Op> layouts;  // Between the two, outermost first.
  for (Definition view(sum); !view.IsAddition(); view = Definition(sum)) {
    if (!view.As<ir::Transpose>() && !view.As<ir::Reshape>()) {
      return Term::Refusal("the operand is no sum");
    }
    layouts.push_back(view.op);
    sum = view.operands[0];
  }

  // A thin product gains from any structure, and another only from much.
  int64_t others = product.type().elements();
  if (definition.operands.size() == 2) {
    others = std::max(others, definition.operands[1 - side].type().elements());
  }
  const bool is_thin = others * kMuchSmaller <= sum.type().elements();
  std::vector<Addend> apart;
  std::vector<Addend> together;
  for (Addend& addend : AddendsOf(sum, sharing)) {
    const bool gains = addend.term.facts().structured &&
                       (is_thin || IsCompact(addend.term, sharing));
    (gains ? apart : together).push_back(std::move(addend));
  }
  if (apart.empty()) return Term::Refusal("no addend has a cheaper product");
  if (together.size() > 1) together = {{Total(std::move(together))}};
  apart.insert(apart.begin(), together.begin(), together.end());

  if (definition.operands.size() == 2) {
    sharing.Share(definition.operands[1 - side]);
  }
  for (auto& [term, negative] : apart) {
    for (const auto& layout : std::views::reverse(layouts)) {
      term = rules::Apply(layout, {term});
    }
    definition.operands[side] = term;
    term = rules::Apply(definition.op, definition.operands);
  }
  return Total(std::move(apart));
}

}  // namespace yolk::solve
