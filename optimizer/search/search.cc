#include "optimizer/search/search.h"

#include <algorithm>

#include "backend/plan/cost.h"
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

bool Search::weighs_guards() const {
  const rules::Catalog& catalog = options.rules.catalog();
  return options.arithmetic() == Math::kChecked &&
         std::all_of(catalog.rules.begin() + catalog.num_builtin,
                     catalog.rules.end(), [](const auto& added) {
                       return added->rule.numeric_class ==
                              rules::NumericClass::kExact;
                     });
}

double Search::Seconds(const ir::Program& program) {
  ++stats.plans_priced;
  work += std::ssize(program.nodes);
  return plan::Predict(plan::MakePlan(program, options.target)).seconds;
}

double Search::Price(const ir::Program& program) {
  constexpr double kSurcharge = 1.0 / 1024;
  double seconds = Seconds(program);
  if (written) seconds += guard::EstimateSeconds(program, *written, seconds);
  return seconds * (1 + kSurcharge * program.nodes.size());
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

}  // namespace yolk::optimizer
