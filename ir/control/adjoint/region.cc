#include "ir/control/adjoint/region.h"

#include <algorithm>

#include "ir/control/finish/visit.h"
#include "support/status_macros.h"

namespace yolk::ir::adjoint {

absl::flat_hash_set<ValueId> FindVarying(const control::Recording& recording,
                                         ValueId y,
                                         absl::Span<const ValueId> sources) {
  if (sources.empty()) return {};
  const control::Values& values = recording.values;
  absl::flat_hash_map<ValueId, ValueIds> feeds, users = {{y, {}}};
  for (const control::Edge& edge : recording.edges) {
    for (const auto [phi, value] : edge.feeds) feeds[phi].push_back(value);
  }
  const ValueId first = std::ranges::min(sources);
  for (std::vector<ValueId> pending = {y}; !pending.empty();) {
    const ValueId value = pending.back();
    pending.pop_back();
    if (value < first || !IsFloat(values.type(value).dtype)) continue;
    for (const ValueId x : values.kind(value) == Kind::kPhi
                               ? feeds[value]
                               : values.operands(value)) {
      const auto [entry, is_new] = users.try_emplace(x);
      entry->second.push_back(value);
      if (is_new) pending.push_back(x);
    }
  }
  absl::flat_hash_set<ValueId> varying;
  for (ValueIds pending(sources.begin(), sources.end()); !pending.empty();) {
    const auto found = users.find(pending.back());
    pending.pop_back();
    if (found == users.end() || !varying.insert(found->first).second) continue;
    pending.insert(pending.end(), found->second.begin(), found->second.end());
  }
  return varying;
}

absl::StatusOr<std::unique_ptr<Region>> Region::Of(
    const control::Recording& recording, ValueId y,
    absl::Span<const ValueId> variables) {
  std::unique_ptr<Region> region(new Region(recording, variables));
  YOLK_ASSIGN_OR_RETURN(region->steps_,
                        Nest(recording, std::ranges::min(variables) + 1));
  region->varying_ = FindVarying(recording, y, variables);
  region->Survey(region->steps_);
  for (auto& [label, construct] : region->constructs_) {
    std::vector<ValueId>& phis = construct.phis;
    std::ranges::sort(phis);
    phis.erase(std::ranges::unique(phis).begin(), phis.end());
  }
  return region;
}

void Region::Survey(const Steps& steps) {
  for (const Step& step : steps) {
    const bool is_construct =
        step.kind == Step::kLoop || step.kind == Step::kBlock;
    if (is_construct) {
      const int number = std::ssize(constructs_);
      constructs_[step.label] = {&step, number};
    }
    for (const control::Feed& feed : step.feeds) {
      constructs_[step.label].phis.push_back(feed.phi);
    }
    if (step.kind == Step::kLoop)
      conditional_.emplace_back(step.begin, step.end);
    if (step.kind == Step::kIf) {
      conditional_.emplace_back(step.begin, step.middle);
      conditional_.emplace_back(step.middle, step.end);
    }
    Survey(step.body);
    Survey(step.otherwise);
    if (is_construct) constructs_[step.label].end = std::ssize(constructs_);
  }
}

const Step* Region::ConstructOf(ValueId value) const {
  const Kind kind = recording_.values.kind(value);
  if (kind != Kind::kPhi && kind != Kind::kCounter) return nullptr;
  const auto found = constructs_.find(recording_.values.label(value));
  return found == constructs_.end() ? nullptr : found->second.step;
}

bool Region::BelongsTo(ValueId value, const Step& construct) const {
  const Step* own = ConstructOf(value);
  if (own == nullptr) return false;
  const Construct& outer = constructs_.at(construct.label);
  const int number = constructs_.at(own->label).first;
  return number >= outer.first && number < outer.end;
}

bool Region::ChangesIn(ValueId value, const Step& construct) const {
  const control::Values& values = recording_.values;
  auto& known = constructs_.at(construct.label).changes;
  control::VisitNeedsFirst(
      values, value, [&](ValueId x) { return known.contains(x); },
      [&](ValueId x) {
        const bool changes =
            BelongsTo(x, construct) ||
            std::ranges::any_of(values.needs(x),
                                [&](ValueId y) { return known[y]; });
        known[x] = changes;
      });
  return known[value];
}

bool Region::IsOutside(ValueId value, const Step& construct) const {
  if (recording_.values.kind(value) == Kind::kPhi)
    return !BelongsTo(value, construct);
  if (IsVariable(value)) return true;
  const control::Time begin = construct.kind == Step::kLoop
                                  ? construct.begin
                                  : construct.body.front().begin;
  return value < begin && !recording_.WasRewound(value) &&
         std::ranges::none_of(
             conditional_,
             [&](const auto& times) {
               return times.first <= value && value < times.second &&
                      times.second <= begin;
             });
}

}  // namespace yolk::ir::adjoint
