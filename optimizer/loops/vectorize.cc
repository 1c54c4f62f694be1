#include "optimizer/loops/vectorize.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/control/finish/finish.h"
#include "ir/control/finish/simplify.h"
#include "optimizer/loops/context.h"
#include "optimizer/loops/lift.h"
#include "optimizer/loops/skew.h"
#include "optimizer/loops/split.h"
#include "optimizer/loops/turn.h"
#include "support/status_macros.h"

namespace yolk::loops {
namespace {

// Turns that share the instructions of an inner loop. Four vectors of f64 hide
// the latency of one, and still end soon after the first lane has.
constexpr int64_t kLanes = 32;
// For a count that only the call knows. Less than a strip is left to the loop.
constexpr int64_t kTurnsPerStrip = 256;
// Fewer turns than this fill no vector.
constexpr int64_t kLeastLanes = 4;
// Alone, fewer elements than this are as quick one by one.
constexpr int64_t kLeastPoints = 32;

bool HasLoop(const Steps& steps) {
  bool found = false;
  ForEachStep(steps,
              [&](const Step& step) { found |= step.kind == Step::kLoop; });
  return found;
}

std::string Lines(const std::vector<Position>& positions) {
  std::vector<int> lines;
  lines.reserve(positions.size());
  for (const Position& position : positions) lines.push_back(position.line);
  std::ranges::sort(lines);
  lines.erase(std::ranges::unique(lines).begin(), lines.end());
  return absl::StrCat(lines.size() > 1 ? "lines " : "line ",
                      absl::StrJoin(lines, ", "));
}

class Vectorizer {
 public:
  Vectorizer(Ssa& ssa, const Limits& limits, const optimizer::Options& options)
      : context_(ssa, options.math != optimizer::Math::kStrict),
        cpu_(options.target.cpu),
        limits_(limits),
        first_new_label_(context_.next_label) {}

  std::vector<Fate> Run() && {
    Ssa& ssa = context_.ssa;
    // A loop is tried once those inside it have been, and the result is simple.
    while (Visit(ssa.body, kNone)) {
      Simplify(ssa, std::exchange(context_.replacements, {}));
      Settle(ssa);
    }
    std::vector<Fate> fates;
    for (auto& [label, fate] : fates_) fates.push_back(std::move(fate));
    return fates;
  }

 private:
  // Returns whether anything has changed.
  bool Visit(Steps& steps, ir::Label parent) {
    bool changed = false;
    Steps visited;
    for (Step& step : steps) {
      const bool is_loop = step.kind == Step::kLoop;
      if (is_loop) NoteInterval(context_.indices, step);
      bool changed_inside = Visit(step.body, is_loop ? step.label : parent);
      changed_inside |= Visit(step.otherwise, parent);
      changed |= changed_inside;
      if (!is_loop || changed_inside || step.label >= first_new_label_ ||
          fates_.contains(step.label)) {
        visited.push_back(std::move(step));
        continue;
      }
      Fate& fate = fates_[step.label] = {step.label, parent, step.position};
      Transform(std::move(step), fate, visited);
      changed |= fate.kind != Fate::kSequential;
    }
    steps = std::move(visited);
    return changed;
  }

  // Appends what takes its place.
  void Transform(Step loop, Fate& fate, Steps& steps) {
    const absl::Status lifting = TryLifting(loop, fate, steps);
    if (lifting.ok()) return;
    NoteInterval(context_.indices, loop);
    fate.description = absl::StrCat("stays a loop: ", lifting.message());
    if (std::optional<Skewed> skewed = Skew(context_, loop, cpu_)) {
      fate.kind = Fate::kSkewed;
      fate.description = absl::StrCat(
          "is a stencil: each strip of ", skewed->height, " rows takes up to ",
          skewed->turns, " turns while it is in the cache");
      std::ranges::move(skewed->steps, std::back_inserter(steps));
      return;
    }
    const std::optional<Span> span = TurnsOf(loop);
    Split split = span ? SplitLoop(context_, loop, *span) : Split();
    for (const auto& [moved, when] : {std::pair(split.moved_before, "before"),
                                      std::pair(split.moved_after, "after")}) {
      if (moved.empty()) continue;
      fate.kind = Fate::kSplit;
      absl::StrAppend(&fate.description, "; the products of ", Lines(moved),
                      " are done for all turns ", when, " it");
    }
    std::ranges::move(split.before, std::back_inserter(steps));
    const ir::control::Time end = loop.end;
    steps.push_back(std::move(loop));
    for (Step& step : split.after) {
      step.begin = step.middle = step.end = end;
      steps.push_back(std::move(step));
    }
  }

  std::optional<Span> TurnsOf(const Step& loop) {
    Indices& indices = context_.indices;
    const std::optional<int64_t> step = StepOf(indices, loop);
    if (!step) return std::nullopt;
    return SpanOf(indices.Of(loop.operands[0]), indices.Of(loop.operands[1]),
                  *step);
  }

  absl::Status TryLifting(Step& loop, Fate& fate, Steps& steps) {
    if (!loop.has_range()) return Obstacle("a test ends it");
    if (!StepOf(context_.indices, loop))
      return Obstacle("its step is computed");
    const auto limit = limits_.find(loop.label);
    auto [width, may_mask] = limit != limits_.end() ? limit->second : Limit();
    if (width == 0) return Obstacle("lifting it would not pay");
    const bool has_lanes = HasLoop(loop.body);
    if (has_lanes) width = std::min(width, kLanes);
    const std::optional<Span> span = TurnsOf(loop);
    if (span && span->count.is_constant()) {
      const int64_t count = span->count.constant();
      if (count < (has_lanes ? kLeastLanes : 1))
        return Obstacle("it has too few turns");
      return count < width + kLeastLanes
                 ? LiftWhole(loop, *span, fate, steps)
                 : LiftInStrips(loop, width, fate, steps);
    }
    if (width == ir::kMaxElements && (span || IsTriangular(loop))) {
      const absl::Status whole = span ? LiftWhole(loop, *span, fate, steps)
                                 : may_mask ? LiftTriangle(loop, fate, steps)
                                            : LiftRagged(loop, fate, steps);
      if (whole.ok() || !span) return whole;
    }
    return LiftInStrips(loop, std::min(width, kTurnsPerStrip), fate, steps);
  }

  bool IsTriangular(const Step& loop) {
    return std::ranges::any_of(loop.operands, [&](ValueId bound) {
      return std::ranges::any_of(
          context_.indices.Of(bound).terms, [&](const auto& term) {
            return context_.ssa.values.kind(term.first) == Kind::kCounter;
          });
    });
  }

  // It goes over all that its counter is in any turn of the outer loops, and
  // masks the rest.
  absl::Status LiftTriangle(const Step& loop, Fate& fate, Steps& steps) {
    Indices& indices = context_.indices;
    const std::optional<Affine> start =
        indices.Lowest(indices.Of(loop.operands[0]));
    const std::optional<Affine> stop =
        indices.Highest(indices.Of(loop.operands[1]));
    const std::optional<Span> span = start && stop && StepOf(indices, loop) == 1
                                         ? SpanOf(*start, *stop, 1)
                                         : std::nullopt;
    if (!span || span->count == 0) return Obstacle("its range changes");
    indices.SetInterval(loop.counter, {span->first, span->last()});
    Emitter emit(context_.ssa, loop);
    ValueId when = emit.Truth(true);
    if (!indices.IsSurelyAtMost(indices.Of(loop.operands[0]), *start)) {
      when = emit.Map(Function::kLessEqual, {loop.operands[0], loop.counter});
    }
    if (!indices.IsSurelyAtMost(*stop, indices.Of(loop.operands[1]))) {
      when = emit.Both(
          when, emit.Map(Function::kLess, {loop.counter, loop.operands[1]}));
    }
    YOLK_RETURN_IF_ERROR(LiftWhole(loop, *span, fate, steps, when));
    fate.needs_parent = fate.is_masked = true;
    fate.description += ", under a mask for its range";
    return absl::OkStatus();
  }

  // Its count becomes a size, which changes with the turns of the outer loops.
  absl::Status LiftRagged(const Step& loop, Fate& fate, Steps& steps) {
    Indices& indices = context_.indices;
    const Affine start = indices.Of(loop.operands[0]);
    const Affine count = indices.Of(loop.operands[1]) - start;
    const std::optional<Affine> most = indices.Highest(count);
    if (StepOf(indices, loop) != 1 || !indices.IsSurelyAtMost({}, count) ||
        !most || !most->AsExtent()) {
      return Obstacle("its range changes");
    }
    Emitter emit(context_.ssa, loop);
    const Extent size = context_.ssa.values.AddSize(
        Evaluate(emit, count), {.typical = most->constant.typical() / 2 + 1});
    YOLK_RETURN_IF_ERROR(LiftWhole(loop, {start, 1, size}, fate, steps));
    fate.needs_parent = fate.points < kLeastPoints;
    return absl::OkStatus();
  }

  absl::Status LiftWhole(const Step& loop, const Span& span, Fate& fate,
                         Steps& steps, ValueId when = kNone) {
    Emitter emit(context_.ssa, loop);
    const std::vector<Carried> phis = PhisOf(emit, loop);
    YOLK_ASSIGN_OR_RETURN(Lifted lifted,
                          Lift(context_, loop, span,
                               when == kNone ? emit.Truth(true) : when, phis));
    if (!span.count.is_constant() && !lifted.walks_array) {
      return Obstacle("nothing bounds its count");
    }
    fate.kind = Fate::kLifted;
    fate.description = HasLoop(loop.body) ? "runs in vector lanes"
                                          : "becomes an axis of its arrays";
    fate.turns = span.count.typical();
    fate.points = lifted.points;
    fate.needs_parent = (lifted.points < kLeastPoints && !HasLoop(loop.body)) ||
                        (fate.parent != kNone && IsComputed(span.count));
    Finish(phis, std::move(lifted), steps);
    return absl::OkStatus();
  }

  // The typical value of such a size is a guess.
  bool IsComputed(Extent size) const {
    const Values& values = context_.ssa.values;
    return std::ranges::any_of(ir::SymbolsOf(size), [&](const ir::Symbol& x) {
      return values.kind(values.definition(x)) != Kind::kParameter;
    });
  }

  void Finish(const std::vector<Carried>& phis, Lifted lifted, Steps& steps) {
    for (size_t i = 0; i < phis.size(); ++i) {
      context_.Replace(phis[i].phi, lifted.ends[i]);
    }
    std::ranges::move(lifted.steps, std::back_inserter(steps));
  }

  // A new loop takes `width` turns at a time, for as long as so many are left.
  absl::Status LiftInStrips(Step& loop, int64_t width, Fate& fate,
                            Steps& steps) {
    Emitter emit(context_.ssa, loop);
    Indices& indices = context_.indices;
    const int64_t step = *StepOf(indices, loop);
    const Affine start = indices.Of(loop.operands[0]);
    const Affine stop = indices.Of(loop.operands[1]);
    if (step < 0 || IsTriangular(loop)) return Obstacle("its range changes");
    // Neither bound may be so near the end of i64 that this wraps around.
    const ValueId last_start =
        emit.Map(Function::kSubtract,
                 {emit.Map(Function::kMaximum,
                           {loop.operands[1], emit.Integer(-ir::kMaxElements)}),
                  emit.Integer((width - 1) * step)});
    Step strips = emit.NewStep(Step::kLoop, {loop.operands[0], last_start,
                                             emit.Integer(width * step)});
    strips.label = context_.NewLabel();
    strips.counter = context_.ssa.values.AddCounter(
        strips.label, emit.values().node(loop.counter).origin);
    std::vector<Carried> phis = PhisOf(emit, loop);
    for (auto& [phi, first, next] : phis) {
      const ValueId own = emit.Phi(strips.label, emit.type(phi),
                                   emit.values().node(phi).origin.name);
      strips.feeds.push_back({own, std::exchange(first, own)});
    }
    const Affine position = {.terms = {{strips.counter, 1}}};
    YOLK_ASSIGN_OR_RETURN(
        Lifted lifted,
        Lift(context_, loop, {position, step, width}, emit.Truth(true), phis));
    Step again = emit.NewStep(Step::kJump);
    again.label = strips.label;
    for (size_t i = 0; i < phis.size(); ++i) {
      again.feeds.push_back({phis[i].first, lifted.ends[i]});
    }
    // The turns that are left start where the last strip has ended.
    const ValueId done = emit.Phi(strips.label, {DType::kI64, {}});
    strips.feeds.push_back({done, loop.operands[0]});
    again.feeds.push_back(
        {done, Evaluate(emit, position + Affine{width * step})});
    strips.body = std::move(lifted.steps);
    strips.body.push_back(std::move(again));
    steps.push_back(std::move(strips));

    fate.kind = Fate::kInStrips;
    fate.description = absl::StrCat(
        HasLoop(loop.body) ? "runs in vector lanes, " : "becomes an axis, ",
        width, " turns at a time");
    fate.turns = width;
    fate.points = lifted.points;
    fate.needs_parent = lifted.points == 0;
    if (!LiftRest(loop, SpanOf(start, stop, step), width, phis, steps)) {
      loop.operands[0] = done;
      loop.feeds.clear();
      for (const Carried& x : phis) loop.feeds.push_back({x.phi, x.first});
      steps.push_back(std::move(loop));
    }
    return absl::OkStatus();
  }

  bool LiftRest(const Step& loop, std::optional<Span> span, int64_t width,
                const std::vector<Carried>& phis, Steps& steps) {
    if (!span || !span->count.is_constant()) return false;
    const int64_t rest = span->count.constant() % width;
    span->first.constant += (span->count - rest) * span->step;
    span->count = rest;
    Lifted lifted;
    for (const Carried& carried : phis) lifted.ends.push_back(carried.first);
    if (rest > 0) {
      Emitter emit(context_.ssa, loop);
      absl::StatusOr<Lifted> last =
          Lift(context_, loop, *span, emit.Truth(true), phis);
      if (!last.ok()) return false;
      lifted = *std::move(last);
    }
    Finish(phis, std::move(lifted), steps);
    return true;
  }

  Context context_;
  const plan::Cpu& cpu_;
  const Limits& limits_;
  const ir::Label first_new_label_;
  absl::btree_map<ir::Label, Fate> fates_;
};

}  // namespace

std::vector<Fate> Vectorize(Ssa& ssa, const Limits& limits,
                            const optimizer::Options& options) {
  return Vectorizer(ssa, limits, options).Run();
}

}  // namespace yolk::loops
