#include "ir/control/adjoint/reversal.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/control/adjoint/replay.h"
#include "ir/control/adjoint/tape.h"
#include "ir/control/finish/steps.h"
#include "ir/failure.h"

namespace yolk::ir::adjoint {
namespace {

// A tape up to this size is kept whole.
constexpr double kMostTapeBytes = 128 << 20;
// What a loop is planned for if only the call knows its count.
constexpr int64_t kTypicalTurns = 1 << 10;
// A count that may be far above its typical value gets checkpoints if this many
// times that value would need them.
constexpr int64_t kRoomToGrow = 32;

class Reverser {
 public:
  Reverser(const Step& loop, const Region& region, ProcedureBuilder& control,
           PullBackTurn pull_back)
      : loop_(loop),
        region_(region),
        control_(control),
        values_(control.recording().values),
        pull_back_(pull_back) {}

  void Run(Cotangents& cotangents) {
    Primals& outer = cotangents.primals();
    // A run of known length can be taped as it goes. Any other is made again.
    const std::optional<Extent> known = KnownCount(outer);
    const Extent count =
        known ? *known
              : control_.AddSize(outer.RunOf(loop_).turns, kTypicalTurns);
    std::optional<Primals> again;
    if (!known) {
      State first;
      for (const auto [phi, value] : loop_.feeds)
        first.emplace_back(phi, outer(value));
      again = RunAgain(outer, first, Integer(0), Integer(count));
    }
    Primals& run = known ? outer : *again;
    const double bytes = 1.0 * Tape::BytesPerTurn(loop_, region_, values_) *
                         count.typical() *
                         (count.is_constant() ? 1 : kRoomToGrow);
    if (bytes <= kMostTapeBytes) {
      return ReverseRun(run, Integer(0), Integer(count), count + 1, cotangents);
    }
    ReverseBySegments(run, count, cotangents);
  }

 private:
  using State = std::vector<std::pair<ValueId, ValueId>>;  // By phi.

  ValueId Integer(Extent value) { return adjoint::Integer(control_, value); }
  ValueId Apply(Function function, ValueId a, ValueId b) {
    return adjoint::Apply(control_, function, a, b);
  }
  std::optional<Extent> AsExtent(ValueId x) const {
    if (const Tensor* constant = values_.constant(x))
      return constant->GetInteger(0);
    if (const auto* size = values_.node(x).As<Size>()) return size->extent;
    const Symbol* symbol = values_.symbol_of(x);
    return symbol != nullptr ? std::optional(Extent(*symbol)) : std::nullopt;
  }

  std::optional<Extent> KnownCount(Primals& primals) const {
    if (!loop_.has_range() || control::HasExit(loop_)) return std::nullopt;
    const std::optional<Extent> start = AsExtent(primals(loop_.operands[0]));
    const std::optional<Extent> stop = AsExtent(primals(loop_.operands[1]));
    const std::optional<Extent> step = AsExtent(primals(loop_.operands[2]));
    if (!start || !stop || (step != Extent(1) && step != Extent(-1)))
      return std::nullopt;
    const Extent count = (*stop - *start) * *step;
    return SurelyAtMost(0, count) ? std::optional(count) : std::nullopt;
  }

  // What the function's own counter is in the turn of that number.
  void BindCounter(Primals& primals, ValueId first, ValueId turn) {
    if (!loop_.has_range()) return;
    const ValueId start = primals(loop_.operands[0]),
                  step = primals(loop_.operands[2]);
    if (first != Integer(0)) turn = Apply(Function::kAdd, first, turn);
    if (step != Integer(1)) turn = Apply(Function::kMultiply, turn, step);
    primals.Bind(loop_.counter, start == Integer(0)
                                    ? turn
                                    : Apply(Function::kAdd, start, turn));
  }

  // So many turns, from the one of number `first`, which starts in `state`.
  Primals RunAgain(const Primals& outer, const State& state, ValueId first,
                   ValueId count) {
    Primals run = outer.Fork();
    const auto [label, entry, turn] =
        control_.BeginFor(Integer(0), count, Integer(1));
    BindCounter(run, first, turn);
    run.SetRun(loop_, {label, turn});
    for (const ValueId phi : region_.PhisOf(loop_)) {
      run.Bind(phi, control_.AddPhi(label, run.TypeOf(phi)));
    }
    for (const auto& [phi, value] : state)
      control_.Feed(entry, run(phi), value);
    Replay(loop_, region_, run, control_, [&](const Step& jump) {
      const ProcedureBuilder::Edge edge = control_.Jump(label);
      for (const auto [phi, value] : jump.feeds)
        control_.Feed(edge, run(phi), run(value));
    });
    control_.End();
    return run;
  }

  ProcedureBuilder::LoopStart BeginBackwards(ValueId count) {
    const std::optional<Extent> known = AsExtent(count);
    return control_.BeginFor(
        known ? Integer(*known - 1)
              : Apply(Function::kSubtract, count, Integer(1)),
        Integer(-1), Integer(-1));
  }

  // `run` has taken `count` turns, from the one of number `first`.
  void ReverseRun(Primals& run, ValueId first, ValueId count, Extent rows,
                  Cotangents& outer) {
    Tape tape(loop_, region_, control_, run, rows);
    const ProcedureBuilder::LoopStart backwards = BeginBackwards(count);
    Primals primals = outer.primals().Fork();
    BindCounter(primals, first, backwards.counter);
    tape.Restore(backwards.counter, backwards, primals);
    Carrier carrier(outer, control_, backwards.label, backwards.entry,
                    [&](ValueId x) { return region_.IsOutside(x, loop_); });
    for (const ValueId phi : region_.PhisOf(loop_)) {
      if (region_.Varies(phi)) carrier.Start(phi);
    }
    Replay(loop_, region_, primals, control_, [&](const Step& jump) {
      Cotangents path(outer, primals, carrier);
      for (const auto [phi, value] : jump.feeds) {
        if (region_.Varies(phi) && region_.Varies(value))
          path.Add(value, *carrier.Start(phi));
      }
      pull_back_(path, carrier);
      carrier.Arrive(path);
    });
    control_.End();
    tape.Close();
    carrier.Close();
  }

  void ReverseBySegments(Primals& run, Extent count, Cotangents& outer) {
    const Extent length = SegmentLength(count);
    const auto segments_for = [&](ValueId turns) {
      return Apply(Function::kFloorDivide,
                   Apply(Function::kAdd, turns, Integer(length - 1)),
                   Integer(length));
    };
    // Of the turns that share a row, the last to write it starts a segment.
    const auto [label, turn] = run.RunOf(loop_);
    std::vector<std::pair<ValueId, Track>> checkpoints;
    for (const ValueId phi : region_.PhisOf(loop_)) {
      checkpoints.emplace_back(phi, Track(control_, label, run(phi),
                                          segments_for(turn), length + 1));
    }
    const ProcedureBuilder::LoopStart backwards =
        BeginBackwards(segments_for(Integer(count)));
    const ValueId first =
        Apply(Function::kMultiply, backwards.counter, Integer(length));
    const ValueId turns =
        Apply(Function::kMinimum, Integer(length),
              Apply(Function::kSubtract, Integer(count), first));
    State state;
    for (const auto& [phi, track] : checkpoints)
      state.emplace_back(phi, track.Load(backwards.counter));
    Primals segment = RunAgain(outer.primals(), state, first, turns);
    Carrier carrier(outer, control_, backwards.label, backwards.entry,
                    [](ValueId) { return true; });
    Cotangents path(outer, outer.primals(), carrier);
    ReverseRun(segment, first, turns, length + 1, path);
    carrier.Arrive(path);
    control_.End();
    carrier.Close();
  }

  // Its square is more than `count`.
  Extent SegmentLength(Extent count) {
    const auto typical = static_cast<int64_t>(std::sqrt(count.typical())) + 1;
    if (count.is_constant()) return typical;
    ValueId root = Integer(count);
    for (const Function function :
         {Function::kToF64, Function::kSqrt, Function::kToI64}) {
      root = values_.builder().Emit(Elementwise{function}, {root});
    }
    return control_.AddSize(root, typical) + 1;
  }

  const Step& loop_;
  const Region& region_;
  ProcedureBuilder& control_;
  const control::Values& values_;
  PullBackTurn pull_back_;
};

}  // namespace

absl::Status Reverse(const Step& loop, const Region& region,
                     ProcedureBuilder& control, Cotangents& cotangents,
                     PullBackTurn pull_back) {
  const control::Values& values = control.recording().values;
  for (const ValueId phi : region.PhisOf(loop)) {
    for (const Symbol& size : values.symbols(phi)) {
      if (!values.IsFedWith(size, phi)) continue;
      return Failure(absl::StatusCode::kUnimplemented,
                     "there is no derivative through a loop that changes the "
                     "size of an array",
                     0, loop.position);
    }
  }
  Reverser(loop, region, control, pull_back).Run(cotangents);
  return absl::OkStatus();
}

}  // namespace yolk::ir::adjoint
