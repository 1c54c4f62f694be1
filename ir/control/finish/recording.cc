#include "ir/control/finish/recording.h"

#include <algorithm>
#include <iterator>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/control/validate.h"
#include "support/check.h"
#include "support/status_macros.h"

namespace yolk::ir::control {
namespace {

using internal::Refuse;

// Many blocks vanish later, so more levels are allowed here than at the end.
constexpr int kMaxDepth = 4 * kMaxStatementDepth;

class Nester {
 public:
  explicit Nester(const Recording& recording) : recording_(recording) {}

  absl::StatusOr<Steps> Run(Time since) {
    regions_.emplace_back();
    for (const Event& event : recording_.events) {
      if (event.time < since) continue;
      ++now_;
      YOLK_RETURN_IF_ERROR(Follow(event));
    }
    if (regions_.size() > 1) return Refuse("a loop or a branch has no end");
    if (!first_jumps_.empty()) return Refuse("a label is never bound");
    return std::move(regions_[0].steps);
  }

 private:
  // Where a step began among the events, and how many levels it has.
  struct Span {
    int first_event;
    int height;
  };

  // An open loop or branch, or the whole.
  struct Region {
    Step owner;
    Span span = {0, 0};  // Of the owner.
    bool is_reached = true;
    bool has_else = false;
    bool then_goes_on = false;
    Steps steps;
    std::vector<Span> spans;  // Of the steps.
  };

  absl::Status Follow(const Event& event) {
    switch (event.kind) {
      case Event::kBeginIf:
        return Begin(StepOf(Step::kIf, event));
      case Event::kElse:
        return Else(event.time);
      case Event::kBeginLoop:
        open_loops_.insert(event.label);
        return Begin(StepOf(Step::kLoop, event));
      case Event::kEnd:
        return End(event.time);
      case Event::kBind:
        return Bind(event);
      case Event::kJump:
        if (is_reached_ && !open_loops_.contains(event.label)) {
          first_jumps_.emplace(event.label, now_);
        }
        return Add(StepOf(Step::kJump, event), /*goes_on=*/false);
      case Event::kRequire:
        return Add(StepOf(Step::kRequire, event), /*goes_on=*/true);
      case Event::kFail:
        return Add(StepOf(Step::kFail, event), /*goes_on=*/false);
    }
    YOLK_UNREACHABLE();
  }

  Step StepOf(Step::Kind kind, const Event& event) const {
    Step step = {.kind = kind,
                 .position = event.position,
                 .operands = event.operands,
                 .label = event.label,
                 .counter = event.counter,
                 .failure = event.failure,
                 .begin = event.time};
    if (event.edge == kNone) return step;
    for (const auto [phi, value] : recording_.edges[event.edge].feeds) {
      step.feeds.push_back({phi, value});
    }
    return step;
  }

  absl::Status Add(Step step, bool goes_on) {
    if (!is_reached_) return absl::OkStatus();
    is_reached_ = goes_on;
    return Append(std::move(step), {now_, 1});
  }

  absl::Status Append(Step step, Span span) {
    if (span.height > kMaxDepth) return TooDeep();
    regions_.back().steps.push_back(std::move(step));
    regions_.back().spans.push_back(span);
    return absl::OkStatus();
  }

  // Takes the innermost region's steps from `first` on, as a part of a new one.
  Steps Take(size_t first, Span& whole) {
    Region& region = regions_.back();
    for (size_t i = first; i < region.steps.size(); ++i) {
      whole.height = std::max(whole.height, region.spans[i].height + 1);
    }
    Steps taken(std::make_move_iterator(region.steps.begin() + first),
                std::make_move_iterator(region.steps.end()));
    region.steps.resize(first);
    region.spans.resize(first);
    return taken;
  }

  absl::Status Begin(Step step) {
    if (regions_.size() > kMaxDepth) return TooDeep();
    regions_.push_back({std::move(step), {now_, 1}, is_reached_});
    return absl::OkStatus();
  }

  absl::Status Else(Time time) {
    Region& region = regions_.back();
    if (regions_.size() == 1 || region.owner.kind != Step::kIf ||
        region.has_else) {
      return Refuse("an `else` has no `if`");
    }
    region.owner.body = Take(0, region.span);
    region.owner.middle = time;
    region.has_else = true;
    region.then_goes_on = std::exchange(is_reached_, region.is_reached);
    return absl::OkStatus();
  }

  absl::Status End(Time time) {
    if (regions_.size() == 1) return Refuse("an end has no beginning");
    Region& region = regions_.back();
    Step& step = region.owner;
    step.end = time;
    if (step.kind == Step::kIf) {
      if (!region.has_else) YOLK_RETURN_IF_ERROR(Else(time));
      step.otherwise = Take(0, region.span);
      is_reached_ |= region.then_goes_on;
    } else {
      YOLK_RETURN_IF_ERROR(CheckFallingInto(step.label));
      step.body = Take(0, region.span);
      open_loops_.erase(step.label);
      is_reached_ = region.is_reached && step.has_range();
    }
    Region ended = std::move(region);
    regions_.pop_back();
    if (!ended.is_reached) return absl::OkStatus();
    return Append(std::move(ended.owner), ended.span);
  }

  // The block begins with the step that holds the first jump.
  absl::Status Bind(const Event& event) {
    YOLK_RETURN_IF_ERROR(CheckFallingInto(event.label));
    const auto first_jump = first_jumps_.extract(event.label);
    if (first_jump.empty()) return absl::OkStatus();
    const std::vector<Span>& spans = regions_.back().spans;
    const auto after = std::ranges::upper_bound(spans, first_jump.mapped(), {},
                                                &Span::first_event);
    if (after == spans.begin() || !bound_.insert(event.label).second) {
      return Refuse("a label is not bound once, around all its jumps");
    }
    Span span = after[-1];
    Step block = StepOf(Step::kBlock, event);
    block.end = event.time;
    block.body = Take(after - 1 - spans.begin(), span);
    is_reached_ = true;
    return Append(std::move(block), span);
  }

  absl::Status CheckFallingInto(Label label) const {
    if (!is_reached_ || !recording_.has_phis[label]) return absl::OkStatus();
    return Refuse("a path comes to a label's phis without a jump");
  }

  const Recording& recording_;
  std::vector<Region> regions_;
  int now_ = 0;  // The number of the event.
  bool is_reached_ = true;
  absl::flat_hash_set<Label> open_loops_, bound_;
  absl::flat_hash_map<Label, int> first_jumps_;  // To labels that lie ahead.
};

}  // namespace

bool Recording::WasRewound(ValueId value) const {
  const auto after = std::ranges::upper_bound(
      rewound, value, {}, &std::pair<ValueId, ValueId>::first);
  return after != rewound.begin() && value < after[-1].second;
}

const ValueIds* Recording::RangeOf(ValueId value) const {
  if (values.kind(value) != Kind::kCounter) return nullptr;
  const auto loop =
      std::ranges::find(events.rbegin(), events.rend(), value, &Event::counter);
  return loop == events.rend() ? nullptr : &loop->operands;
}

absl::StatusOr<Steps> Nest(const Recording& recording, Time since) {
  YOLK_RETURN_IF_ERROR(recording.mistake);
  return Nester(recording).Run(since);
}

}  // namespace yolk::ir::control
