#include "optimizer/loops/skew.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/axes.h"
#include "ir/view.h"
#include "optimizer/loops/indices.h"
#include "optimizer/loops/stencil.h"

namespace yolk::loops {
namespace {

using ir::control::Feed;

// More assignments in one trip save little, and lag by more than a cache holds.
constexpr int64_t kAssignmentsPerTrip = 32;
constexpr int64_t kLeastTurns = 4;
// Arrays of fewer times the second cache's size are near enough as they are.
constexpr int64_t kLeastCaches = 4;

// A loop that hands on each buffer.
class BufferLoop {
 public:
  BufferLoop(Context& context, Emitter& emit, const ValueIds& range,
             const std::vector<ValueId>& firsts)
      : step_(emit.NewStep(Step::kLoop, range)),
        again_(emit.NewStep(Step::kJump)) {
    again_.label = step_.label = context.NewLabel();
    step_.counter =
        context.ssa.values.AddCounter(step_.label, {step_.position});
    for (const ValueId first : firsts) {
      phis_.push_back(emit.Phi(step_.label, emit.type(first)));
      step_.feeds.push_back({phis_.back(), first});
    }
  }

  ValueId counter() const { return step_.counter; }
  const std::vector<ValueId>& phis() const { return phis_; }

  Steps Close(Steps body, const std::vector<ValueId>& nexts) {
    for (size_t i = 0; i < phis_.size(); ++i) {
      again_.feeds.push_back({phis_[i], nexts[i]});
    }
    step_.body = std::move(body);
    step_.body.push_back(again_);
    return {std::move(step_)};
  }

 private:
  Step step_, again_;
  std::vector<ValueId> phis_;
};

class Skewer {
 public:
  Skewer(Context& context, Emitter& emit, const Stencil& stencil,
         int64_t height)
      : context_(context), emit_(emit), stencil_(stencil), height_(height) {}

  // Takes `rounds` periods, `per_trip` at a time, and leaves in `buffers` what
  // they then hold.
  Steps Run(ValueId rounds, int64_t per_trip, std::vector<ValueId>& buffers) {
    const int64_t lag = stencil_.reach * std::ssize(stencil_.assignments);
    ValueId rows = Integer(0);
    for (const Assignment& assignment : stencil_.assignments) {
      const ir::Slice& slice = assignment.target.slice;
      rows = Map(Function::kMaximum, rows,
                 Integer(slice.start[0] + slice.shape[0]));
    }
    BufferLoop trips(context_, emit_, {Integer(0), rounds, Integer(per_trip)},
                     buffers);
    const ValueId count =
        Map(Function::kMinimum, Integer(per_trip),
            Map(Function::kSubtract, rounds, trips.counter()));
    const ValueId end = Map(Function::kAdd, rows,
                            Map(Function::kMultiply, count, Integer(lag)));
    BufferLoop strips(context_, emit_, {Integer(0), end, Integer(height_)},
                      trips.phis());
    BufferLoop turns(context_, emit_, {Integer(0), count, Integer(1)},
                     strips.phis());
    buffers_ = turns.phis();
    ValueId top = Map(Function::kSubtract, strips.counter(),
                      Map(Function::kMultiply, turns.counter(), Integer(lag)));
    for (const Assignment& assignment : stencil_.assignments) {
      Assign(assignment, top);
      top = Map(Function::kSubtract, top, Integer(stencil_.reach));
    }
    buffers = trips.phis();
    return trips.Close(
        strips.Close(turns.Close(std::move(tests_), buffers_), turns.phis()),
        strips.phis());
  }

 private:
  ValueId Integer(Extent value) { return emit_.Integer(value); }
  ValueId Map(Function function, ValueId a, ValueId b) {
    return emit_.Map(function, {a, b});
  }

  // Does those of the strip's rows, from `top` on, that the assignment has.
  void Assign(const Assignment& assignment, ValueId top) {
    const ir::Slice& slice = assignment.target.slice;
    const auto clamped = [&](Extent offset) {
      const ValueId row =
          Map(Function::kAdd, top, Integer(offset - slice.start[0]));
      return Map(Function::kMinimum, Map(Function::kMaximum, row, Integer(0)),
                 Integer(slice.shape[0]));
    };
    first_ = clamped(0);
    count_ = context_.ssa.values.AddSize(
        Map(Function::kSubtract, clamped(height_), first_),
        {.typical = height_});
    absl::flat_hash_map<ValueId, ValueId> parts;
    for (const ValueId x : assignment.values) {
      const auto piece = assignment.pieces.find(x);
      const ValueId part =
          piece != assignment.pieces.end()
              ? Read(buffers_[piece->second.buffer], piece->second.slice)
              : PartOf(x, parts);
      parts[x] = part;
    }
    ValueId& target = buffers_[assignment.target.buffer];
    target = Required(emit_.Write(target, RowsOf(target, slice),
                                  parts[assignment.values.back()]));
  }

  ValueId PartOf(ValueId x,
                 const absl::flat_hash_map<ValueId, ValueId>& parts) {
    ir::Node node = emit_.values().node(x);
    const auto has_part = [&](ValueId y) { return parts.contains(y); };
    if (node.As<ir::Elementwise>() &&
        std::ranges::all_of(node.operands, has_part)) {
      for (ValueId& operand : node.operands) operand = parts.at(operand);
      return *emit_.Add(node.op, node.operands, node.origin);
    }
    Shape& shape = node.type.shape;
    if (const ValueId scalar = WithoutBroadcast(emit_.values(), x);
        scalar != x) {
      shape[0] = count_;
      return emit_.Widened(scalar, shape);
    }
    return Read(x, {Shape(shape.size(), 0), ir::Dims(shape.size(), 1), shape});
  }

  ValueId Read(ValueId array, const ir::Slice& slice) {
    return Required(emit_.Read(array, RowsOf(array, slice)));
  }

  Window RowsOf(ValueId array, const ir::Slice& slice) const {
    ir::View view = ir::View::Dense(emit_.shape(array))
                        .Sliced(slice.start, slice.step, slice.shape);
    view.shape[0] = count_;
    return {view,
            {{.index = first_,
              .stride = view.strides[0],
              .extent = slice.shape[0] - count_ + 1,
              .wraps = false}}};
  }

  ValueId Required(ValueId access) {
    for (const ValueId check : context_.ssa.checks(access)) {
      tests_.push_back(emit_.NewStep(Step::kRequire, {check}));
    }
    return access;
  }

  Context& context_;
  Emitter& emit_;
  const Stencil& stencil_;
  const int64_t height_;
  std::vector<ValueId> buffers_;
  Steps tests_;
  // The rows of the assignment at hand, counted from its first.
  ValueId first_ = kNone;
  Extent count_;
};

// The rows that fill half of the second cache, or nullopt if skewing would not
// pay.
std::optional<int64_t> StripHeight(const Emitter& emit, const Stencil& stencil,
                                   const plan::Cpu& cpu) {
  int64_t bytes = 0, row_bytes = 0;
  for (const Carried& buffer : stencil.buffers) {
    const ir::Type type = emit.type(buffer.first);
    if (type.rank() == 0 || type.elements() == 0) return std::nullopt;
    bytes += type.bytes();
    row_bytes += type.bytes() / ir::TypicalLength(type.shape[0]);
  }
  const int64_t height =
      std::max(cpu.l2_bytes / 2 / row_bytes, 4 * stencil.reach);
  // With rows too long for the second cache, the third is still a gain.
  const bool pays =
      bytes >= kLeastCaches * cpu.l2_bytes && height > 0 &&
      kLeastCaches * height * row_bytes <= std::min(bytes, cpu.l3_bytes);
  return pays ? std::optional(height) : std::nullopt;
}

}  // namespace

std::optional<Skewed> Skew(Context& context, const Step& loop,
                           const plan::Cpu& cpu) {
  if (StepOf(context.indices, loop) != 1) return std::nullopt;
  Emitter emit(context.ssa, loop);
  const std::optional<Extent> count = (context.indices.Of(loop.operands[1]) -
                                       context.indices.Of(loop.operands[0]))
                                          .AsExtent();
  const std::optional<Stencil> stencil = AsStencil(emit, loop);
  if (!stencil ||
      (count && count->typical() * std::ssize(stencil->assignments) <
                    kLeastTurns * stencil->period)) {
    return std::nullopt;
  }
  const std::optional<int64_t> height = StripHeight(emit, *stencil, cpu);
  if (!height) return std::nullopt;

  const ValueId turns = emit.Map(
      Function::kSubtract,
      {emit.Map(Function::kMaximum, {loop.operands[0], loop.operands[1]}),
       loop.operands[0]});
  const ValueId period = emit.Integer(stencil->period);
  const ValueId rounds = emit.Map(Function::kFloorDivide, {turns, period});
  const int64_t per_trip = kAssignmentsPerTrip / stencil->assignments.size();
  std::vector<ValueId> buffers;
  for (const Carried& x : stencil->buffers) buffers.push_back(x.first);
  Skewed skewed = {
      Skewer(context, emit, *stencil, *height).Run(rounds, per_trip, buffers),
      per_trip * stencil->period, *height};

  // The loop itself takes the turns that fill no period.
  Step rest = loop;
  rest.operands[0] = emit.Map(
      Function::kAdd,
      {loop.operands[0], emit.Map(Function::kMultiply, {rounds, period})});
  rest.feeds.clear();
  for (size_t i = 0; i < buffers.size() && stencil->buffers[i].phi != kNone;
       ++i) {
    rest.feeds.push_back({stencil->buffers[i].phi, buffers[i]});
  }
  const ValueId has_run = emit.Map(Function::kLess, {emit.Integer(0), rounds});
  for (const auto& [phi, first, next] : stencil->flags) {
    rest.feeds.push_back({phi, emit.Choose(has_run, next, first)});
  }
  std::ranges::sort(rest.feeds, {}, &Feed::phi);
  if (stencil->period == 1 ||
      (count && ir::ExactQuotient(*count, stencil->period))) {
    for (const auto [phi, value] : rest.feeds) context.Replace(phi, value);
  } else {
    skewed.steps.push_back(std::move(rest));
  }
  return skewed;
}

}  // namespace yolk::loops
