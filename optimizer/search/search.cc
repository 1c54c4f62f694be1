#include "optimizer/search/search.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "backend/plan/cost/cost.h"
#include "backend/plan/planner.h"
#include "optimizer/guard/estimate.h"

namespace yolk::optimizer {
namespace {

int64_t Length(const ir::Program& program) {
  return std::ranges::count_if(
      program.nodes, [](const ir::Node& node) { return !node.As<ir::Keep>(); });
}

}  // namespace

bool IsClearlyCheaper(double challenger, double holder) {
  return challenger < 0.97 * holder;
}

bool Beats(const Candidate& challenger, const Candidate& holder) {
  return IsClearlyCheaper(challenger.price, holder.price) ||
         (!IsClearlyCheaper(holder.price, challenger.price) &&
          Length(challenger.program) < Length(holder.program));
}

void Adopt(Candidate next, Candidate& best) {
  best.program = std::move(next.program);
  best.price = next.price;
  best.steps.insert(best.steps.end(),
                    std::make_move_iterator(next.steps.begin()),
                    std::make_move_iterator(next.steps.end()));
}

bool IsLong(const ir::Program& program) { return program.nodes.size() > 512; }

bool IsSmall(const ir::Type& type) { return type.elements() <= 256; }

int64_t CountWorthSearching(const ir::Program& program) {
  const auto is_small = [&](ir::ValueId x) { return IsSmall(program.type(x)); };
  return std::ranges::count_if(program.nodes, [&](const ir::Node& node) {
    // A view of a large tensor reads only what it shows.
    const bool reads_all = !node.As<ir::Slice>() && !node.As<ir::Update>();
    return !node.operands.empty() &&
           (!IsLong(program) ||
            (reads_all && !(IsSmall(node.type) &&
                            std::ranges::all_of(node.operands, is_small))));
  });
}

bool Search::weighs_guards() const {
  const rules::Catalog& catalog = options.rules.catalog();
  return options.math == Math::kChecked &&
         std::all_of(catalog.rules.begin() + catalog.num_builtin,
                     catalog.rules.end(), [](const auto& added) {
                       return added->rule.numeric_class ==
                              rules::NumericClass::kExact;
                     });
}

double Search::Seconds(const ir::Program& program) {
  ++stats.plans_priced;
  work += std::ssize(program.nodes);
  const auto predict = [&](const ir::Program& planned) {
    return plan::Predict(plan::MakePlan(planned, options.target)).seconds;
  };
  if (repetition == nullptr) return predict(program);
  const auto [once, each_turn] = SplitByInvariance(program, *repetition);
  return predict(each_turn) + predict(once) / repetition->turns;
}

double Search::Price(const ir::Program& program) {
  if (!written) return Price(program, {});
  return Price(program, guard::FingerprintsOf(program));
}

double Search::Price(const ir::Program& program,
                     absl::Span<const guard::Fingerprint> prints) {
  // A thousandth for each of the first operations, and an eighth for them all.
  const double length = program.nodes.size();
  const double surcharge = length / (8 * length + 1024);
  double seconds = Seconds(program);
  if (written) {
    seconds += guard::EstimateSeconds(program, prints, *written, seconds);
  }
  return seconds * (1 + surcharge);
}

void Search::StartFrom(const ir::Program& program) {
  if (weighs_guards()) written.emplace(guard::FingerprintsOf(program));
}

int64_t Search::Allowance() const {
  constexpr int64_t kMost = 20'000;
  constexpr int64_t kLeast = 2'000;
  constexpr int64_t kSpentAtHalf = 200'000;
  return std::max(kLeast, kMost * kSpentAtHalf / (kSpentAtHalf + work));
}

int64_t Search::PricingAllowance(const ir::Program& program) {
  return 5'000 + 8 * CountWorthSearching(program);
}

}  // namespace yolk::optimizer
