#include "python/native/control.h"

#include <algorithm>
#include <utility>
#include <variant>

namespace yolk::python {

using ir::ValueId;
using ir::control::Event;
using ir::control::Kind;

Control::Control(ir::Builder& values, std::function<bool(ValueId)> is_known)
    : values_(values), is_known_(std::move(is_known)), builder_(values) {
  Mark();
}

void Control::RequireCertainValues() {
  NoteValues();
  // What a statement uses on some paths only must still fail on the others.
  const ValueId end = values_.size();
  for (ValueId x = std::exchange(state_.first_unrequired, end); x < end; ++x) {
    if (!IsCertain(x)) continue;
    if (const std::optional<ValueId> check = CheckOf(x)) {
      builder_.Require(*check);
    }
  }
}

void Control::FollowEvents() {
  is_certain_.resize(values_.size(), false);
  auto& [next, regions, waiting, first_unrequired] = state_;
  for (; next < std::ssize(recording().events); ++next) {
    const Event& event = recording().events[next];
    if (event.kind == Event::kBeginIf || event.kind == Event::kBeginLoop) {
      regions.push_back(event.label);
    } else if (event.kind == Event::kEnd && !regions.empty()) {
      regions.pop_back();
    } else if (event.kind == Event::kBind) {
      std::erase(waiting, event.label);
    } else if (event.kind == Event::kJump &&
               std::ranges::count(regions, event.label) == 0 &&
               std::ranges::count(waiting, event.label) == 0) {
      waiting.push_back(event.label);
    }
  }
}

int Control::Mark() {
  marks_.push_back(state_);
  return builder_.mark();
}

void Control::Rewind(int mark) {
  NoteValues();
  builder_.Rewind(mark);
  if (mark >= 0 && mark < std::ssize(marks_)) state_ = marks_[mark];
}

std::vector<ValueId> Control::UnusedChecks(absl::Span<const ValueId> roots,
                                           ValueId first) {
  NoteValues();
  std::vector<bool> is_used(values_.size());
  for (const ValueId root : roots) is_used[root] = true;
  std::vector<ValueId> checks;
  first = std::max(first, state_.first_unrequired);
  for (ValueId x = values_.size() - 1; x >= first; --x) {
    if (!is_used[x] && !IsCertain(x)) continue;
    const std::optional<ValueId> check = is_used[x] ? x : CheckOf(x);
    if (!check) continue;
    if (!is_used[x]) checks.push_back(*check);
    for (const ValueId operand : recording().values.needs(*check)) {
      is_used[operand] = true;
    }
  }
  return checks;
}

bool Control::IsCertain(ValueId x) const {
  return is_certain_[x] && !recording().WasRewound(x);
}

void Control::NoteValues() {
  is_certain_.resize(values_.size(),
                     state_.regions.empty() && state_.waiting.empty());
}

std::optional<ValueId> Control::CheckOf(ValueId x) {
  const Kind kind = recording().values.kind(x);
  if (kind == Kind::kRead || kind == Kind::kWrite) {
    ir::Window still = {.shifts = recording().values.window(x).shifts};
    if (still.shifts.empty()) return std::nullopt;
    for (ir::Shift& shift : still.shifts) shift.stride = 0;
    return builder_.Read(still.shifts[0].index, still);
  }
  const ir::Form form = values_.form(x);
  const auto check_indices = [&](int axis) -> std::optional<ValueId> {
    const ir::Node node = values_.node(x);
    if (is_known_(node.operands[1])) return std::nullopt;
    return values_.Emit(
        ir::WrapIndices{values_.type(node.operands[0]).shape, axis},
        {node.operands[1]}, {node.origin.position});
  };
  if (const auto* read = std::get_if<ir::form::IndexedRead>(&form)) {
    return check_indices(read->axis);
  }
  if (const auto* write = std::get_if<ir::form::IndexedWrite>(&form)) {
    return check_indices(write->axis);
  }
  const auto* routine = std::get_if<ir::form::Routine>(&form);
  const bool can_fail = routine && !routine->failure_message.empty();
  return can_fail ? std::optional(x) : std::nullopt;
}

}  // namespace yolk::python
