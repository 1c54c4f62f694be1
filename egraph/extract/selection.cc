#include "egraph/extract/selection.h"

#include <algorithm>
#include <limits>

namespace yolk::egraph::internal {

Selection::Selection(const FlatGraph& graph, const Users& users,
                     Choices choices)
    : Selection(graph, users) {
  Start(std::move(choices));
  CompleteUnused();
}

void Selection::Start(Choices choices) {
  choices_ = std::move(choices);
  uses_.assign(choices_.size(), 0);
  places_.assign(choices_.size(), 0);
  marks_.assign(choices_.size(), 0);
  for (const int root : graph_->roots()) ++uses_[root];
  for (const int eclass : ClassesInUse()) {
    for (const int child : ChildrenOf(eclass)) ++uses_[child];
  }
  Renumber();
}

std::vector<int> Selection::ClassesInUse() const {
  return *ChosenClasses(*graph_, choices_);
}

void Selection::Renumber() {
  double place = 0;
  for (const int eclass : ClassesInUse()) places_[eclass] = ++place;
}

void Selection::CompleteUnused() {
  choices_ = CompleteChoices(*graph_, *users_, choices_, ClassesInUse());
}

std::optional<Selection::Trade> Selection::Try(absl::Span<const int> nodes) {
  replaced_.clear();
  dropped_.clear();
  counted_.clear();
  touched_.clear();
  ++mark_;
  for (const int node : nodes) {
    const int eclass = graph_->class_of(node);
    ++steps_;
    if (std::exchange(marks_[eclass], mark_) == mark_ ||
        choices_[eclass] == node) {
      continue;
    }
    replaced_.push_back(std::exchange(choices_[eclass], node));
    if (uses_[eclass] == 0) continue;
    dropped_.push_back(replaced_.back());
    touched_.push_back(eclass);
  }
  if (dropped_.empty() || !SortChanged()) {
    Undo();
    return std::nullopt;
  }
  // The new children are taken before the old are let go, so that only the
  // difference is walked.
  Trade trade;
  for (const int old : dropped_) {
    const int node = choices_[graph_->class_of(old)];
    trade.paid += graph_->cost(node) + Use(graph_->children(node), +1);
  }
  for (const int old : dropped_) {
    trade.saved += graph_->cost(old) + Use(graph_->children(old), -1);
  }
  return trade;
}

// A cycle would pass through a switched class, so it cannot reach a class in
// use whose place is before them all. Returns false if there is one.
bool Selection::SortChanged() {
  until_ = std::numeric_limits<double>::infinity();
  for (const int eclass : touched_) until_ = std::min(until_, places_[eclass]);
  after_ = until_ - 1;
  const int64_t open = ++mark_;
  const int64_t done = ++mark_;
  sorted_.clear();
  pending_ = touched_;
  while (!pending_.empty()) {
    const int eclass = pending_.back();
    ++steps_;
    if (marks_[eclass] >= open) {
      if (std::exchange(marks_[eclass], done) == open)
        sorted_.push_back(eclass);
      pending_.pop_back();
      continue;
    }
    marks_[eclass] = open;
    for (const int child : ChildrenOf(eclass)) {
      if (marks_[child] == open) return false;
      if (uses_[child] > 0 && places_[child] < until_) {
        after_ = std::max(after_, places_[child]);
      } else if (marks_[child] != done) {
        pending_.push_back(child);
      }
    }
  }
  return true;
}

// Adds `change`, 1 or -1, to the uses of `classes`. Returns the cost of all
// that thereby come into use, or fall out of it.
double Selection::Use(absl::Span<const int> classes, int change) {
  double cost = 0;
  pending_.assign(classes.begin(), classes.end());
  while (!pending_.empty()) {
    const int eclass = pending_.back();
    pending_.pop_back();
    ++steps_;
    uses_[eclass] += change;
    counted_.emplace_back(eclass, change);
    if (uses_[eclass] != (change > 0 ? 1 : 0)) continue;
    touched_.push_back(eclass);
    cost += graph_->cost(choices_[eclass]);
    const absl::Span<const int> children = ChildrenOf(eclass);
    pending_.insert(pending_.end(), children.begin(), children.end());
  }
  return cost;
}

void Selection::Keep() {
  // Well above the rounding of any place.
  constexpr double kLeastGap = 1e-7;
  const double gap =
      (until_ - after_) / static_cast<double>(sorted_.size() + 1);
  if (gap < kLeastGap) {
    steps_ += std::ssize(choices_) / 16;
    Renumber();
    return;
  }
  double place = after_;
  for (const int eclass : sorted_) places_[eclass] = place += gap;
}

void Selection::Undo() {
  for (const auto& [eclass, change] : counted_) uses_[eclass] -= change;
  for (const int node : replaced_) choices_[graph_->class_of(node)] = node;
}

void Selection::Descend(int64_t limit) {
  constexpr double kLeastGain = 1e-9;  // Relative; less is rounding.
  constexpr int kMostPasses = 4;
  for (int pass = 0; pass < kMostPasses && steps_ < limit; ++pass) {
    bool improved = false;
    for (const int eclass : ClassesInUse()) {
      for (const int node : graph_->nodes(eclass)) {
        if (steps_ >= limit) break;
        const std::optional<Trade> trade = Try({node});
        if (!trade) continue;
        const bool gains = trade->paid < trade->saved * (1 - kLeastGain);
        gains ? Keep() : Undo();
        improved |= gains;
      }
    }
    if (pass > 0 && !improved) break;
    CompleteUnused();
  }
}

Selection Selection::Reshared() const {
  BottomUp pass(*graph_, *users_);
  pass.Run([&](int node) {
    double price = graph_->cost(node);
    for (const int child : graph_->children(node)) {
      price += pass.value(child) / std::max(1, uses_[child]);
    }
    return price;
  });
  Selection reshared(*graph_, *users_);
  reshared.Start(pass.choices());
  return reshared;
}

}  // namespace yolk::egraph::internal
