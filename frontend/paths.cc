#include "frontend/paths.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace yolk::frontend {

Paths::Exit Paths::Open(std::optional<ir::Label> loop) {
  exits_.push_back({loop, arrivals_.size(), values_.size()});
  return static_cast<Exit>(exits_.size()) - 1;
}

void Paths::Leave(Exit exit, Values values) {
  arrivals_.push_back({exit, std::move(values)});
  is_live_ = false;
}

bool Paths::HasArrivals(Exit exit) const {
  return std::any_of(arrivals_.begin() + exits_[exit].first_arrival,
                     arrivals_.end(),
                     [&](const Arrival& x) { return x.exit == exit; });
}

void Paths::EmitJump() {
  if (arrivals_.empty() || arrivals_.back().edge) return;
  std::optional<ir::Label>& label = exits_[arrivals_.back().exit].label;
  if (!label) label = procedure_.NewLabel();
  arrivals_.back().edge = procedure_.Jump(*label);
  ++statements_;
}

std::vector<Paths::Arrival> Paths::Pop() {
  const Exit exit = static_cast<Exit>(exits_.size()) - 1;
  const auto first = arrivals_.begin() + exits_.back().first_arrival;
  const auto is_own = [&](const Arrival& x) { return x.exit == exit; };
  std::vector<Arrival> taken;
  std::copy_if(first, arrivals_.end(), std::back_inserter(taken), is_own);
  arrivals_.erase(std::remove_if(first, arrivals_.end(), is_own),
                  arrivals_.end());
  exits_.pop_back();
  return taken;
}

std::optional<Values> Paths::Close(absl::Span<const ast::Place> places,
                                   Site site) {
  const Exit innermost = static_cast<Exit>(exits_.size()) - 1;
  if (std::any_of(
          arrivals_.begin() + exits_.back().first_arrival, arrivals_.end(),
          [&](const Arrival& x) { return x.exit == innermost && x.edge; })) {
    EmitJump();
  }
  const OpenExit exit = exits_.back();
  std::vector<Arrival> arrivals = Pop();
  if (arrivals.empty()) return std::nullopt;
  is_live_ = true;
  if (!arrivals[0].edge) return std::move(arrivals[0].values);

  procedure_.Bind(*exit.label);
  std::vector<Phis::Edge> edges;
  edges.reserve(arrivals.size());
  for (const Arrival& arrival : arrivals) edges.push_back(*arrival.edge);
  Values merged;
  for (size_t i = 0; i < arrivals[0].values.size(); ++i) {
    Values brought;
    for (const Arrival& arrival : arrivals)
      brought.push_back(arrival.values[i]);
    merged.push_back(phis_.Merge(*exit.label, edges, brought, exit.first_value,
                                 places.empty() ? "" : places[i].name, site));
  }
  return merged;
}

void Paths::BeginIf(ir::ValueId condition, Position position) {
  procedure_.set_position(position);
  procedure_.BeginIf(condition);
  ++depth_;
  ++tally_.branches;
  ++statements_;
}

void Paths::Else() {
  EmitJump();
  procedure_.Else();
  is_live_ = true;
}

void Paths::EndIf(bool can_be_passed) {
  EmitJump();
  procedure_.End();
  --depth_;
  is_live_ = can_be_passed;
}

ir::ProcedureBuilder::LoopStart Paths::BeginLoop(
    absl::Span<const ir::ValueId> range, Position position) {
  procedure_.set_position(position);
  ++depth_;
  ++tally_.loops;
  ++statements_;
  return range.empty() ? procedure_.BeginLoop()
                       : procedure_.BeginFor(range[0], range[1], range[2]);
}

std::vector<Paths::Arrival> Paths::EndLoop(bool can_be_passed) {
  EndIf(can_be_passed);
  return Pop();
}

void Paths::Fail(std::string message, Position position) {
  procedure_.set_position(position);
  procedure_.Fail(absl::StatusCode::kInvalidArgument, std::move(message));
  ++statements_;
  is_live_ = false;
}

void Paths::Require(ir::ValueId value) {
  procedure_.Require(value);
  ++statements_;
}

Paths::Mark Paths::mark() const {
  return {procedure_.mark(), exits_.size(), arrivals_.size(), depth_, tally_};
}

void Paths::Rewind(const Mark& mark) {
  procedure_.Rewind(mark.statements);
  exits_.resize(mark.exits);
  arrivals_.resize(mark.arrivals);
  depth_ = mark.depth;
  tally_ = mark.tally;
  is_live_ = true;
}

}  // namespace yolk::frontend
