#include "optimizer/solve/solvers.h"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <utility>

#include "optimizer/solve/batches.h"
#include "optimizer/solve/definition.h"
#include "optimizer/solve/network.h"
#include "optimizer/solve/sums.h"

namespace yolk::solve {
namespace {

// Work counts the operations that are read or made. Reading each term of the
// program once is free: these bound what is read again, and what is followed.
constexpr int64_t kSharedWork = 8'000;
constexpr int64_t kSharedWorkPerTerm = 8;
constexpr int64_t kOwnWork = 48;
// A longer chain is ordered in parts.
constexpr int64_t kMostOpened = 1 << 14;
// Squaring a matrix again and again makes a chain of exponential length.
constexpr int64_t kMostOpenedIfShared = 1 << 10;

// Whether two operations are parts of one sum, one join or one run of writes.
bool Continues(const Definition& inner, const Definition& outer) {
  if (outer.IsAddition()) return inner.IsAddition();
  if (outer.As<ir::Join>()) return inner.op == outer.op;
  return inner.As<ir::Update>() != nullptr &&
         inner.operands[1].type() == outer.operands[1].type();
}

class Proposer {
 public:
  Proposer(rules::Graph& graph, absl::Span<const ClassId> terms,
           absl::Span<const ClassId> roots, Scope scope)
      : graph_(graph),
        terms_(terms),
        scope_(scope),
        sharing_(graph, terms, roots),
        covered_(graph.id_limit()),
        shared_work_(kSharedWork + kSharedWorkPerTerm * std::ssize(terms)) {}

  std::vector<Proposal> Run() && {
    for (const auto id : std::views::reverse(terms_)) {
      // No term may starve all the others.
      const int64_t granted = shared_work_ / 2;
      work_ = granted + kOwnWork;
      Visit(Term(graph_, id));
      while (!pending_.empty() && work_ > 0) {
        const auto [product, is_ordered] = pending_.back();
        pending_.pop_back();
        VisitProduct(Term(graph_, product), is_ordered);
      }
      pending_.clear();
      shared_work_ -= std::clamp<int64_t>(granted - work_, 0, granted);
    }
    const ClassId first_new = graph_.id_limit();
    for (const Merger& merger : MergeProducts(graph_, terms_)) {
      Proposal proposal{kMergeProducts, {}, first_new};
      for (const auto& [from, to] : merger) {
        if (to.ok()) proposal.equalities.push_back({from.id(), to.id()});
      }
      if (!merger.empty()) proposals_.push_back(std::move(proposal));
    }
    return std::move(proposals_);
  }

 private:
  void Visit(const Term& term) {
    if (term.type().elements() == 0) return;
    const Definition definition(term);
    const bool regroups = !scope_.strict && ir::IsFloat(term.type().dtype);
    const bool is_inner = covered_[term.id()];
    if (definition.Sums()) {
      if (regroups) VisitProduct(term, /*is_ordered=*/is_inner);
      return;
    }
    const bool writes = definition.As<ir::Update>() != nullptr;
    if (!writes && !definition.As<ir::Join>() && !definition.IsAddition())
      return;
    for (const Term& operand : definition.operands) {
      if (sharing_.IsShared(operand)) continue;
      covered_[operand.id()] = Continues(Definition(operand), definition);
    }
    if (is_inner) return;
    Begin(term);
    if (definition.IsAddition()) {
      if (regroups) Offer(kBatchAddends, term, BatchAddends(term, sharing_));
    } else {
      Offer(kBatchPieces, term,
            writes ? BatchWrites(term, sharing_) : BatchPieces(term, sharing_));
    }
  }

  void VisitProduct(const Term& product, bool is_ordered) {
    const Definition definition(product);
    int64_t smallest = ir::kMaxElements;
    for (const Term& operand : definition.operands) {
      smallest = std::min(smallest, operand.type().elements());
    }
    if (smallest == 0) return;
    // What is pending is taken from the back, so a new order is followed first.
    for (int side = 0; side < std::ssize(definition.operands) && work_ > 0;
         ++side) {
      Begin(product);
      Offer(kOpenSum, product, OpenSum(product, side, sharing_));
    }
    if (is_ordered) return;

    const Network own = Reorder(product, {.most_opened = kMostOpened});
    for (const ClassId opened : own.opened) {
      if (opened < covered_.size() && opened != product.id() &&
          product.id() < covered_.size()) {
        covered_[opened] = true;
      }
    }
    // A large product may be worth avoiding even though it has other users,
    // since they may all avoid it.
    int64_t thin = product.type().elements();
    if (definition.operands.size() == 2) thin = std::max(thin, smallest);
    if (own.largest_closed > thin && work_ > 0) {
      const Network wide =
          Reorder(product, {thin, std::ssize(own.opened) +
                                      std::min(work_, kMostOpenedIfShared)});
      work_ -= std::ssize(wide.opened);
    }
  }

  Network Reorder(const Term& product, Reach reach) {
    Begin(product);
    Network network = ReadNetwork(product, sharing_, reach);
    Offer(kOrderProducts, product, MultiplyOut(network, product));
    return network;
  }

  void Begin(const Term& term) {
    graph_.analysis().SetOrigin(term.facts().position);
    first_new_ = graph_.id_limit();
    --work_;
  }

  void Offer(const Solver& solver, const Term& from, const Term& to) {
    if (!to.ok() || to.id() == from.id()) return;
    proposals_.push_back({solver, {{from.id(), to.id()}}, first_new_});
    work_ -= graph_.id_limit() - first_new_;
    if (!scope_.follows || scope_.strict || !ir::IsFloat(to.type().dtype)) {
      return;
    }
    for (ClassId id = first_new_; id < graph_.id_limit(); ++id) {
      if (!rules::IsAttribute(graph_.data(id).leaf) &&
          Definition(Term(graph_, id)).Sums()) {
        pending_.emplace_back(id, solver.name == kOrderProducts.name);
      }
    }
  }

  rules::Graph& graph_;
  const absl::Span<const ClassId> terms_;
  const Scope scope_;
  Sharing sharing_;
  // By term of the program: whether it was read as a part of its user.
  std::vector<bool> covered_;
  int64_t shared_work_;
  int64_t work_ = 0;  // That is left for the term at hand.
  ClassId first_new_ = 0;
  // New products to go on from, and whether each has its best order.
  std::vector<std::pair<ClassId, bool>> pending_;
  std::vector<Proposal> proposals_;
};

}  // namespace

std::vector<Proposal> Propose(rules::Graph& graph,
                              absl::Span<const ClassId> terms,
                              absl::Span<const ClassId> roots, Scope scope) {
  return Proposer(graph, terms, roots, scope).Run();
}

}  // namespace yolk::solve
