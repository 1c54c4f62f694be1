// The integer program has a variable for each node and each class, and says
// that a used class has one node, whose children are used. That admits cycles,
// which landmarks (landmarks.h) then cut off as they turn up. Mostly they raise
// the bound of the linear relaxation to the optimum, and nothing is branched
// on.

#include "egraph/extract/exact.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "egraph/extract/bottom_up.h"
#include "egraph/extract/extract.h"
#include "egraph/extract/flat_graph.h"
#include "egraph/extract/integer_program.h"
#include "egraph/extract/landmarks.h"
#include "egraph/extract/reduce.h"
#include "support/status_macros.h"

namespace yolk::egraph {
namespace {

using internal::IntegerProgram;
using internal::Landmark;
using Clock = std::chrono::steady_clock;

constexpr double kTolerance = 1e-6;
constexpr double kLeastViolation = 1e-3;

// How much of each thing takes one unit of ExactOptions::work.
constexpr int64_t kNodesRoundedPerUnit = 40;
constexpr int64_t kNodesScannedPerUnit = 500;
// These two are in one simplex iteration.
constexpr int64_t kNodesSolvedPerUnit = 1000;
constexpr int64_t kLandmarkEntriesPerUnit = 4000;

class ExactSearch {
 public:
  ExactSearch(const FlatGraph& original, const ExactOptions& options,
              Clock::time_point start, ExactResult& best)
      : original_(original),
        options_(options),
        start_(start),
        best_(best),
        reduction_(internal::Reduce(original, best.cost)),
        graph_(reduction_.graph),
        users_(graph_),
        work_left_(options.work) {
    // The solver's tolerances are absolute. Whole costs should stay whole.
    if (best.cost < 1e3 || best.cost > 1e9) {
      exponent_ = 17 - std::ilogb(best.cost);
    }
  }

  absl::Status Run() {
    YOLK_RETURN_IF_ERROR(Formulate());
    if (Tighten()) Branch();
    best_.work = options_.work - work_left_;
    return absl::OkStatus();
  }

 private:
  double Scaled(double cost) const { return std::ldexp(cost, exponent_); }
  double Cutoff() const { return Scaled(best_.cost * (1 - kTolerance / 2)); }

  absl::Status Formulate() {
    std::vector<double> costs(graph_.num_nodes());
    for (int node = 0; node < graph_.num_nodes(); ++node) {
      costs[node] = Scaled(graph_.cost(node));
    }
    for (int eclass = 0; eclass < graph_.num_classes(); ++eclass) {
      const absl::Span<const int> nodes = graph_.nodes(eclass);
      class_variables_.push_back(nodes.size() == 1 ? nodes[0] : costs.size());
      if (nodes.size() != 1) costs.push_back(0);
    }
    YOLK_ASSIGN_OR_RETURN(program_, IntegerProgram::Create(std::move(costs)));

    std::vector<bool> is_root(graph_.num_classes());
    for (const int root : graph_.roots()) {
      is_root[root] = true;
      program_->Require(class_variables_[root]);
    }
    for (int eclass = 0; eclass < graph_.num_classes(); ++eclass) {
      const absl::Span<const int> nodes = graph_.nodes(eclass);
      const std::vector<int> used = {class_variables_[eclass]};
      if (nodes.size() != 1) {
        program_->AddRow({{nodes.begin(), nodes.end()}, used, 0, 0});
      }
      if (is_root[eclass]) continue;
      // A class has one node, so its nodes that use this one share a row.
      for (absl::Span<const int> rest = users_[eclass]; !rest.empty();) {
        const auto end = std::ranges::find_if(rest, [&](int node) {
          return graph_.class_of(node) != graph_.class_of(rest.front());
        });
        program_->AddRow(
            {.plus = {rest.begin(), end}, .minus = used, .upper = 0});
        rest.remove_prefix(end - rest.begin());
      }
    }
    return absl::OkStatus();
  }

  // Adds landmarks while that raises the relaxation's bound. Returns whether
  // the search should go on.
  bool Tighten() {
    constexpr int kPatience = 4;
    constexpr double kWorthwhile = 0.01;  // Of the gap.
    double bound = 0;
    for (int stalls = 0; stalls < kPatience;) {
      if (!ShouldGoOn()) return false;
      const IntegerProgram::Solution relaxed =
          program_->Solve(Cutoff(), {}, Allowance());
      Learn(relaxed);
      if (!ShouldGoOn() || !relaxed.finished) return false;
      if (!AddLandmarks(relaxed.values)) break;
      if (relaxed.bound - bound > kWorthwhile * (Cutoff() - bound)) {
        bound = relaxed.bound;
        stalls = 0;
      } else {
        ++stalls;
      }
    }
    return ShouldGoOn();
  }

  // Branch and bound, depth first. It takes the relaxation's likeliest node for
  // granted until that leads nowhere, and then does without it.
  void Branch() {
    std::vector<IntegerProgram::Assumption> assumed;
    while (ShouldGoOn()) {
      IntegerProgram::Solution relaxed =
          program_->Solve(Cutoff(), assumed, Allowance());
      const double bound = std::exchange(relaxed.bound, 0);
      if (bound >= Cutoff()) relaxed.values.clear();
      Learn(relaxed);
      if (!relaxed.finished) return;
      if (bound < Cutoff() && !relaxed.values.empty()) {
        if (const std::optional<int> node = LikeliestNode(relaxed.values)) {
          assumed.push_back({*node, true});
          continue;
        }
        if (AddLandmarks(relaxed.values) || stopped_) continue;
      }
      while (!assumed.empty() && !assumed.back().value) assumed.pop_back();
      if (assumed.empty()) {
        best_.lower_bound = best_.cost;
      } else {
        assumed.back().value = false;
      }
    }
  }

  // Of the nodes whose value is a fraction, the one with most cost at stake.
  std::optional<int> LikeliestNode(absl::Span<const double> values) const {
    std::optional<int> likeliest;
    const auto key = [&](int node) {
      return std::pair(values[node] * values[node] * graph_.cost(node),
                       values[node]);
    };
    for (int node = 0; node < graph_.num_nodes(); ++node) {
      if (values[node] < kLeastViolation || values[node] > 1 - kLeastViolation)
        continue;
      if (!likeliest.has_value() || key(node) > key(*likeliest))
        likeliest = node;
    }
    return likeliest;
  }

  void Learn(const IntegerProgram::Solution& solution) {
    work_left_ -= 1 + solution.iterations * WorkPerIteration() +
                  graph_.num_nodes() / kNodesRoundedPerUnit;
    // The program holds only the answers that beat the cutoff.
    const double bound = std::min(solution.bound, Cutoff());
    best_.lower_bound =
        std::max(best_.lower_bound, std::ldexp(bound, -exponent_));
    if (solution.values.empty()) return;

    // Rounds it, by making each node cheap in proportion to its value.
    FlatGraph discounted = graph_;
    const std::vector<double> unpaid = UnpaidCosts(solution.values);
    for (int node = 0; node < graph_.num_nodes(); ++node) {
      discounted.set_cost(node, unpaid[node]);
    }
    const Choices rounded = ImproveDag(graph_, *ExtractDag(discounted));
    Choices choices = reduction_.Restore(original_, rounded);
    if (const double cost = DagCost(original_, choices); cost < best_.cost) {
      best_.choices = ImproveDag(original_, choices);
      best_.cost = DagCost(original_, best_.choices);
    }
  }

  std::vector<double> UnpaidCosts(absl::Span<const double> values) const {
    std::vector<double> costs(graph_.num_nodes());
    for (int node = 0; node < graph_.num_nodes(); ++node) {
      const double unpaid = 1 - values[node];
      if (unpaid > kTolerance) costs[node] = unpaid * graph_.cost(node);
    }
    return costs;
  }

  // Adds landmarks that `values` violates, and returns whether it found any.
  bool AddLandmarks(absl::Span<const double> values) {
    constexpr int kMaxPerRound = 1000;

    const size_t before = known_.size();
    int seen = 0;
    const auto add = [&](Landmark landmark) {
      work_left_ -= graph_.num_nodes() / kNodesScannedPerUnit;
      double slack = -values[class_variables_[landmark.eclass]];
      for (const int node : landmark.nodes) slack += values[node];
      if (slack < -kLeastViolation &&
          known_.emplace(landmark.eclass, landmark.nodes).second) {
        landmark_entries_ += landmark.nodes.size();
        program_->AddRow({.plus = std::move(landmark.nodes),
                          .minus = {class_variables_[landmark.eclass]},
                          .lower = 0});
      }
      return ++seen % kMaxPerRound != 0 && ShouldGoOn();
    };
    FindCostLandmarks(graph_, users_, UnpaidCosts(values), rounds_++, add);
    seen = 0;
    FindViolatedLandmarks(graph_, users_, values, add);
    return known_.size() > before;
  }

  // Landmarks are long rows, which slow every iteration.
  int64_t WorkPerIteration() const {
    return 1 + graph_.num_nodes() / kNodesSolvedPerUnit +
           landmark_entries_ / kLandmarkEntriesPerUnit;
  }

  IntegerProgram::Allowance Allowance() const {
    const std::chrono::duration<double> spent = Clock::now() - start_;
    return {work_left_ / WorkPerIteration() + 1,
            std::max(0.0, options_.seconds - spent.count())};
  }

  bool ShouldGoOn() {
    best_.lower_bound = std::min(best_.lower_bound, best_.cost);
    best_.optimal = best_.lower_bound >= best_.cost * (1 - kTolerance);
    stopped_ = stopped_ || best_.optimal || work_left_ <= 0 ||
               Allowance().seconds == 0 ||
               (options_.progress &&
                !options_.progress(best_.cost, best_.lower_bound));
    return !stopped_;
  }

  const FlatGraph& original_;
  const ExactOptions& options_;
  const Clock::time_point start_;
  ExactResult& best_;

  const internal::Reduction reduction_;
  const FlatGraph& graph_;
  const internal::Users users_;
  int exponent_ = 0;  // The program's costs are the graph's times 2 to this.
  // A node's variable has its number. A class with one node shares it.
  std::vector<int> class_variables_;
  std::unique_ptr<IntegerProgram> program_;
  absl::flat_hash_set<std::pair<int, std::vector<int>>> known_;

  int64_t work_left_;
  int64_t landmark_entries_ = 0;
  int rounds_ = 0;
  bool stopped_ = false;
};

}  // namespace

absl::StatusOr<ExactResult> ExtractExact(const FlatGraph& graph,
                                         const ExactOptions& options) {
  const Clock::time_point start = Clock::now();
  ExactResult best;
  YOLK_ASSIGN_OR_RETURN(best.choices,
                        ExtractDag(graph, DagOptions::Thorough(graph)));
  best.cost = DagCost(graph, best.choices);
  best.optimal = best.cost == 0;
  if (best.optimal || best.cost == kInfiniteCost) return best;
  YOLK_RETURN_IF_ERROR(ExactSearch(graph, options, start, best).Run());
  return best;
}

}  // namespace yolk::egraph
