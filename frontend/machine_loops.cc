#include <algorithm>
#include <array>
#include <ranges>
#include <string>

#include "absl/strings/str_cat.h"
#include "frontend/machine.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

using ir::DType;
using ir::ValueId;

// A loop of this few turns and operations in all is hardly longer unrolled.
constexpr uint64_t kFewTurns = 4;
constexpr int64_t kFewOperations = 256;
// The optimizer takes about a second for this many operations on arrays.
constexpr int64_t kMostOperations = 10'000;
// A type moves on by one variable at each attempt, and seldom changes twice.
constexpr int kSpareAttempts = 8;
// A `while` with run-time branches that unrolls so far is unlikely to end.
constexpr int kOpenEndedTurns = 16;

constexpr absl::string_view kZeroStep = "the step of a range cannot be 0";

// `len(range(start, stop, step))`.
uint64_t CountTurns(int64_t start, int64_t stop, int64_t step) {
  if (step < 0) std::swap(start, stop);
  if (start >= stop) return 0;
  const auto stride = static_cast<uint64_t>(step);
  return (static_cast<uint64_t>(stop) - static_cast<uint64_t>(start) - 1) /
             (step < 0 ? -stride : stride) +
         1;
}

}  // namespace

absl::StatusOr<ir::ValueIds> Machine::PopRange(const ast::Statement& opener) {
  ir::numpy::ArrayBuilder& b = tensors_.arrays();
  ir::ValueIds range;
  for (const Value& bound : Pop(opener.bounds.size())) {
    if (bound.is_fault()) return faults_.ErrorOf(bound);
    const Site site =
        At(function().expressions[opener.bounds[range.size()]].position);
    const ir::Type type = b.type(bound.tensor.id);
    if (type.rank() > 0 ||
        (IsFloat(type.dtype) && !tensors_.IsWhole(bound.tensor))) {
      return faults_.ErrorAt(
          site,
          absl::StrCat("'range' takes integer scalars, but this is ",
                       type.rank() > 0 ? ToString(type)
                                       : "a float; convert it with i64(...)"));
    }
    const ir::numpy::ValueOr integer =
        tensors_.Adapt(bound.tensor, DType::kI64);
    if (!integer.ok()) return faults_.ErrorAt(site, integer.status().message());
    range.push_back(*integer);
  }
  if (range.size() == 1) range.insert(range.begin(), b.Scalar(DType::kI64, 0));
  if (range.size() == 2) range.push_back(b.Scalar(DType::kI64, 1));
  return range;
}

absl::Status Machine::StartLoop(const ast::Statement& opener) {
  Loop started;
  if (opener.form == ast::Statement::Form::kFor) {
    const absl::StatusOr<ir::ValueIds> range = PopRange(opener);
    if (!range.ok()) return MeetObstacle(range.status());
    started.range = *range;
    std::array<std::optional<int64_t>, 3> known;
    for (int i = 0; i < 3; ++i) {
      const auto value = tensors_.arrays().Known(started.range[i]);
      if (!value) continue;
      known[i] = value->GetInteger(0);
      started.range[i] = tensors_.arrays().Constant(*value);
    }
    const auto [start, stop, step] = known;
    if (step == 0) {
      if (!paths_.is_conditional())
        return faults_.ErrorAt(At(opener.position), kZeroStep);
      paths_.Fail(std::string(kZeroStep), opener.position);
      return absl::OkStatus();
    }
    if (!step) {
      ir::numpy::ArrayBuilder& b = tensors_.arrays();
      paths_.BeginIf(b.Emit(ir::Elementwise{ir::Function::kEqual},
                            {started.range[2], b.Scalar(DType::kI64, 0)}),
                     opener.position);
      paths_.Fail(std::string(kZeroStep), opener.position);
      paths_.EndIf(/*can_be_passed=*/true);
    }
    started.can_unroll = start && stop && step;
    if (started.can_unroll) {
      started.turns = Turns{*start, *step, CountTurns(*start, *stop, *step)};
      const int64_t most =
          std::max(options_.always, std::min<int64_t>(options_.if_it_pays, 1));
      started.unrolls = started.turns->count <= static_cast<uint64_t>(most);
    }
  }
  OpenBlock(opener, std::move(started));
  return StartTurn();
}

absl::Status Machine::StartTurn() {
  Loop& loop = this->loop();
  if (loop.turns && loop.turns->count == 0) {
    paths_.Leave(block().exit, Assigned(block()));
    return absl::OkStatus();
  }
  loop.turn = {paths_.mark(), stack_.size(),        faults_.size(),
               work_,         sizes_.definitions(), Assigned(block())};
  const bool is_early_while =
      loop.range.empty() && loop.turns_unrolled < options_.always;
  return loop.unrolls || is_early_while ? UnrollTurn() : Roll();
}

// Whether the loop is unrolled where run-time sizes would do, and is long.
bool Machine::IsTooLongToUnroll() {
  const Loop& loop = this->loop();
  if (!lacked_sizes() || loop.obstacle.ok()) {
    return false;
  }
  const uint64_t turns =
      loop.unrolls && loop.turns ? loop.turns->count : loop.turns_unrolled;
  return turns > static_cast<uint64_t>(options_.for_shapes);
}

absl::Status Machine::UnrollTurn() {
  if (IsTooLongToUnroll()) {
    met_long_loop_ = true;
    return loop().obstacle;
  }
  paths_.Open();
  EnterBody(loop().turns ? tensors_.arrays().Constant(ir::Tensor::OfIntegers(
                               {DType::kI64, {}}, {loop().turns->next}))
                         : 0);
  return CheckLimits(block().opener->position);
}

absl::Status Machine::Roll(Values patterns, int attempt) {
  Loop& loop = this->loop();
  const ast::Statement& opener = *block().opener;
  const Values& entry = loop.turn->carried;
  YOLK_RETURN_IF_ERROR(CheckDepth(opener.position));
  for (size_t i = patterns.size(); i < entry.size(); ++i) {
    patterns.push_back(phis_.ReadyToGrow(phis_.Common(
        {entry[i]}, opener.assigned[i].name, At(opener.position))));
  }
  if (loop.turns) {
    loop.range[0] = tensors_.arrays().Constant(
        ir::Tensor::OfIntegers({DType::kI64, {}}, {loop.turns->next}));
  }
  Rolled rolled{paths_.BeginLoop(loop.range, opener.position), {}, attempt};
  for (size_t i = 0; i < entry.size(); ++i) {
    rolled.phis.push_back(
        phis_.Add(rolled.start.label, patterns[i], opener.assigned[i].name));
    phis_.Feed(rolled.start.entry, rolled.phis[i], entry[i]);
  }
  paths_.Open(rolled.start.label);
  Restore(rolled.phis);
  EnterBody(rolled.start.counter);
  loop.rolled = std::move(rolled);
  return absl::OkStatus();
}

void Machine::EnterBody(ValueId counter) {
  const ast::Statement& opener = *block().opener;
  GoTo(&opener - function().statements.data() + 1);
  if (loop().range.empty()) return;
  if (!builder_.node(counter).As<ir::Constant>()) {
    builder_.SetName(counter, opener.declarations[0].name);
  }
  std::vector<Value>& variables = frame().variables;
  if (opener.counter_slot == std::ssize(variables)) variables.emplace_back();
  variables[opener.counter_slot] = Value::Of({counter});
}

absl::Status Machine::Test(const ast::Statement& test) {
  const auto condition = PopCondition(test);
  const bool is_known =
      condition.ok() && std::holds_alternative<bool>(*condition);
  if (!is_known && !loop().rolled) {
    loop().can_unroll = false;
    if (!condition.ok() || loop().unrolls) {
      // A fault in the condition says more than the reason for unrolling does.
      return MeetObstacle(condition.ok() ? loop().obstacle
                                         : condition.status());
    }
    UndoTurn();
    loop().obstacle = absl::OkStatus();
    return Roll();
  }
  if (!condition.ok()) return MeetObstacle(condition.status());
  if (is_known) {
    if (!std::get<bool>(*condition)) LeaveLoop(/*only_turn=*/false);
    return absl::OkStatus();
  }
  paths_.BeginIf(std::get<ValueId>(*condition), test.position);
  paths_.Else();
  LeaveLoop(/*only_turn=*/false);
  paths_.EndIf(/*can_be_passed=*/true);
  return absl::OkStatus();
}

void Machine::LeaveLoop(bool only_turn) {
  const Block& innermost = *std::find_if(
      frame().blocks.rbegin(), frame().blocks.rend(),
      [](const Block& x) { return std::holds_alternative<Loop>(x.state); });
  paths_.Leave(innermost.exit + only_turn, Assigned(innermost));
}

absl::Status Machine::EndTurn() {
  Loop& loop = this->loop();
  const ast::Statement& opener = *block().opener;
  const bool has_branched =
      paths_.tally().branches > loop.turn->paths.tally.branches;
  // Only the data may end this one, and a loop around it may be to blame.
  if (loop.range.empty() && loop.unrolls && has_branched &&
      loop.turns_unrolled >= kOpenEndedTurns &&
      FindLoop([](const Loop& x) { return x.rolled && x.can_unroll; })) {
    return MeetObstacle(absl::Status(loop.obstacle));
  }
  loop.turn.reset();
  const auto carried = paths_.Close(opener.assigned, At(opener.position));
  if (!carried) return absl::OkStatus();
  Restore(*carried);
  ++loop.turns_unrolled;
  if (loop.turns && --loop.turns->count > 0)
    loop.turns->next += loop.turns->step;
  return StartTurn();
}

absl::Status Machine::EndRolledTurn() {
  Loop& loop = this->loop();
  const ast::Statement& opener = *block().opener;
  const Site site = At(opener.position);
  const std::vector<Paths::Arrival> arrivals =
      paths_.EndLoop(/*can_be_passed=*/!loop.range.empty());
  const Values phis = loop.rolled->phis;
  const int attempt = loop.rolled->attempt;

  Values patterns;
  bool has_settled = true;
  for (size_t i = 0; i < phis.size(); ++i) {
    const std::string& name = opener.assigned[i].name;
    Values brought = {loop.turn->carried[i]};
    for (const Paths::Arrival& x : arrivals) brought.push_back(x.values[i]);
    Value pattern = phis_.Common(brought, name, site);
    // Once a fault, always one, or the attempts might go round in a circle.
    if (attempt > 1) pattern = phis_.KeepFaults(pattern, phis[i]);
    if (attempt > std::ssize(phis) + kSpareAttempts &&
        !phis_.AreAlike(pattern, phis[i])) {
      pattern = faults_.Add(
          site,
          Quote(name) +
              " changes its type from turn to turn; convert it to one type",
          /*warns=*/false);
    }
    // With this turn peeled off, the types may agree in those that follow.
    const auto has_fault = [&](const Value& x) {
      return phis_.FaultIn(x).has_value();
    };
    if (const auto fault = phis_.FaultIn(pattern);
        fault && loop.can_unroll && !std::ranges::all_of(brought, has_fault)) {
      UndoTurn();
      loop.obstacle = faults_.ErrorOf(*fault);
      return UnrollTurn();
    }
    has_settled &= phis_.AreAlike(pattern, phis[i]);
    patterns.push_back(pattern);
  }
  if (!has_settled) {
    UndoTurn();
    return Roll(std::move(patterns), attempt + 1);
  }
  if (PaysToUnroll()) {
    UndoTurn();
    loop.unrolls = true;
    return UnrollTurn();
  }

  for (const Paths::Arrival& arrival : arrivals) {
    for (size_t i = 0; i < phis.size(); ++i) {
      phis_.Feed(*arrival.edge, phis[i], arrival.values[i]);
    }
  }
  left_rolled_ |= loop.can_unroll;
  loop.turn.reset();
  if (paths_.is_live()) paths_.Leave(block().exit, phis);
  return absl::OkStatus();
}

// Requires that the rolled turn has just ended.
bool Machine::PaysToUnroll() {
  const Loop& loop = this->loop();
  if (!loop.turns ||
      loop.turns->count > static_cast<uint64_t>(options_.if_it_pays)) {
    return false;
  }
  const Paths::Tally& before = loop.turn->paths.tally;
  if (paths_.tally().loops > before.loops + 1) return false;
  const double operations =
      static_cast<double>(loop.turns->count) *
      static_cast<double>(work_.operations - loop.turn->work.operations);
  if (loop.turns->count <= kFewTurns && operations <= kFewOperations)
    return true;
  return work_.on_arrays > loop.turn->work.on_arrays &&
         paths_.tally().branches == before.branches &&
         sizes_.definitions() == loop.turn->sizes &&
         operations <= kMostOperations;
}

void Machine::UndoTurn() {
  const Checkpoint& turn = *loop().turn;
  paths_.Rewind(turn.paths);
  stack_.resize(turn.operands);
  faults_.Silence(turn.faults);
  work_ = turn.work;
  results_.clear();
  Restore(turn.carried);
  loop().rolled.reset();
}

absl::Status Machine::MeetObstacle(const absl::Status& error) {
  Loop* target =
      FindLoop([](const Loop& x) { return x.rolled && x.can_unroll; });
  if (target == nullptr) {
    lacked_value_ = true;
    return error;
  }
  target->unrolls = true;
  target->obstacle = error;
  while (frame().blocks.empty() ||
         std::get_if<Loop>(&block().state) != target) {
    if (frame().blocks.empty()) {
      frames_.pop_back();
    } else {
      frame().blocks.pop_back();
    }
  }
  UndoTurn();
  return UnrollTurn();
}

Machine::Loop* Machine::FindLoop(absl::FunctionRef<bool(const Loop&)> wanted) {
  for (Frame& frame : std::views::reverse(frames_)) {
    for (Block& block : std::views::reverse(frame.blocks)) {
      Loop* loop = std::get_if<Loop>(&block.state);
      if (loop != nullptr && wanted(*loop)) return loop;
    }
  }
  return nullptr;
}

Interval Machine::IntervalOf(ValueId value) {
  const Loop* loop = FindLoop([&](const Loop& x) {
    return x.rolled && !x.range.empty() && x.rolled->start.counter == value;
  });
  if (loop == nullptr) return {};
  if (!loop->turns) {
    const auto start = tensors_.arrays().Known(loop->range[0]);
    const auto step = tensors_.arrays().Known(loop->range[2]);
    return start && step && step->Get(0) > 0 ? Interval{start->Get(0)}
                                             : Interval{};
  }
  const auto& [next, step, count] = *loop->turns;
  const double first = next;
  const double last = first + static_cast<double>(count - 1) * step;
  return {std::min(first, last), std::max(first, last),
          count <= kDefaultUnroll &&
              paths_.tally().branches == loop->turn->paths.tally.branches};
}

}  // namespace yolk::frontend
