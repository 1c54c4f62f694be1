#include "ir/numpy/contraction_order.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <tuple>
#include <utility>

namespace yolk::ir::numpy {
namespace {

// Trying every order takes 3^n steps: about a millisecond for this many.
constexpr size_t kMostExhaustive = 10;
// The greedy step looks at the pairs among this many, so that its time is
// bounded however many operands there are.
constexpr size_t kGreedyWindow = 64;

class Planner {
 public:
  Planner(const std::vector<LabelSet>& operands, const LabelSet& result,
          const Dims& extents)
      : result_(result), extents_(extents), uses_(extents.size()) {
    for (const LabelSet& labels : operands) AddLive(labels);
  }

  std::vector<Pairing> Plan() && {
    while (live_.size() > kMostExhaustive) PairGreedily();
    PairSubset(BestSplits(), (1U << live_.size()) - 1);
    return std::move(pairings_);
  }

 private:
  struct Operand {
    int number;
    LabelSet labels;
  };

  // The best way to multiply out a subset of the live operands.
  struct Split {
    LabelSet kept;
    double cost = 0;
    uint32_t left = 0;  // The rest of the subset is on the right.
  };

  double Size(const LabelSet& labels) const {
    double size = 1;
    for (size_t label = 0; label < extents_.size(); ++label) {
      if (labels[label]) size *= static_cast<double>(extents_[label]);
    }
    return size;
  }

  void CountUses(const LabelSet& labels, int change) {
    for (size_t label = 0; label < uses_.size(); ++label) {
      if (labels[label]) uses_[label] += change;
    }
  }

  void AddLive(const LabelSet& labels) {
    CountUses(labels, +1);
    live_.push_front({num_operands_++, labels});
  }

  // Takes a pair that shares a label if there is one, and of those the one that
  // most shrinks what is held.
  void PairGreedily() {
    LabelSet needed = result_;
    for (size_t label = 0; label < uses_.size(); ++label) {
      if (uses_[label] > 2) needed.set(label);
    }
    const auto kept = [&](const LabelSet& a, const LabelSet& b) {
      return (a ^ b) | (a & b & needed);
    };
    std::tuple<bool, double, double, size_t, size_t> best;
    for (size_t j = 1; j < std::min(live_.size(), kGreedyWindow); ++j) {
      for (size_t i = 0; i < j; ++i) {
        const LabelSet& a = live_[i].labels;
        const LabelSet& b = live_[j].labels;
        const std::tuple score((a & b).none(),
                               Size(kept(a, b)) - Size(a) - Size(b),
                               Size(a | b), i, j);
        if (j == 1 || score < best) best = score;
      }
    }
    const auto take = [&](size_t index) {
      const Operand taken = live_[index];
      live_.erase(live_.begin() + index);
      CountUses(taken.labels, -1);
      return taken;
    };
    const Operand left = take(std::get<4>(best));
    const Operand right = take(std::get<3>(best));
    pairings_.push_back(
        {left.number, right.number, kept(left.labels, right.labels)});
    AddLive(pairings_.back().kept);
  }

  // By subset. Of orders that cost the same, the written one wins.
  std::vector<Split> BestSplits() {
    std::ranges::reverse(live_);
    const uint32_t all = (1U << live_.size()) - 1;
    std::vector<LabelSet> labels(all + 1);
    for (uint32_t subset = 1; subset <= all; ++subset) {
      labels[subset] = labels[subset & (subset - 1)] |
                       live_[std::countr_zero(subset)].labels;
    }
    std::vector<Split> splits(all + 1);
    for (uint32_t subset = 1; subset <= all; ++subset) {
      Split& best = splits[subset];
      best.kept = labels[subset] & (labels[all ^ subset] | result_);
      // The last operand is on the right, so that each split is seen once.
      const uint32_t others = subset ^ std::bit_floor(subset);
      for (uint32_t left = others; left != 0; left = (left - 1) & others) {
        const Split& a = splits[left];
        const Split& b = splits[subset ^ left];
        const double cost = a.cost + b.cost + Size(a.kept | b.kept);
        if (best.left == 0 || cost < best.cost) best = {best.kept, cost, left};
      }
    }
    return splits;
  }

  // Returns the number of the subset's product.
  int PairSubset(const std::vector<Split>& splits, uint32_t subset) {
    const Split& split = splits[subset];
    if (split.left == 0) return live_[std::countr_zero(subset)].number;
    const int left = PairSubset(splits, split.left);
    const int right = PairSubset(splits, subset ^ split.left);
    pairings_.push_back({left, right, split.kept});
    return num_operands_++;
  }

  const LabelSet result_;
  const Dims& extents_;
  std::vector<int> uses_;     // By label, among the live operands.
  std::deque<Operand> live_;  // The newest first.
  int num_operands_ = 0;
  std::vector<Pairing> pairings_;
};

}  // namespace

std::vector<Pairing> OrderContractions(const std::vector<LabelSet>& operands,
                                       const LabelSet& result,
                                       const Dims& extents) {
  return Planner(operands, result, extents).Plan();
}

}  // namespace yolk::ir::numpy
