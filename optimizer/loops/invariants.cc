#include "optimizer/loops/invariants.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"
#include "ir/control/builder.h"
#include "ir/control/finish/recording.h"
#include "ir/control/inline.h"
#include "ir/control/reopen.h"
#include "ir/control/walk.h"
#include "optimizer/loops/dependence.h"
#include "optimizer/loops/guarded.h"
#include "optimizer/loops/halves.h"
#include "optimizer/pipeline.h"
#include "optimizer/search/repetition.h"
#include "support/status_macros.h"

namespace yolk::loops {
namespace {

using ir::control::Event;

// What a loop of unknown count is priced at. No form for so many turns is more
// than that many times as slow for one.
constexpr double kUnknownTurns = 16;
constexpr double kLeastTurns = 4;
// Each candidate of such a search is planned whole.
constexpr size_t kMostBlockNodes = 128;
constexpr int kMostInvariantNodes = 48;
// The share of its time that a turn must lose. A smaller gain is within the
// cost model's error, and a block that is searched alone may have it too.
constexpr double kLeastGain = 0.2;

struct OpenLoop {
  ValueId first_value;
  double turns;
  Position position;
  absl::flat_hash_map<ValueId, bool> is_invariant;
};

// A block, with the invariant work that leads up to it.
class Problem {
 public:
  Problem(const ir::control::Recording& recording, OpenLoop& loop)
      : values_(recording.values), loop_(loop) {
    for (const Event& event : recording.events) {
      if (event.kind != Event::kRequire) last_statement_ = event.time;
    }
  }

  void Pose(const ir::Program& block, absl::Span<const ValueId> block_inputs) {
    std::vector<ValueId> given;
    for (const ValueId x : block_inputs) given.push_back(Copy(x));
    program = builder_.Finish(ir::Inline(block, given, builder_));
    repetition.turns = loop_.turns;
  }

  ir::Program program;
  optimizer::Repetition repetition;
  std::vector<ValueId> inputs;    // For its parameters.
  std::vector<ValueId> included;  // The invariants that it computes itself.

 private:
  bool IsInvariant(ValueId value) {
    auto& known = loop_.is_invariant;
    const auto is = [&](ValueId x) {
      return x < loop_.first_value || known[x];
    };
    VisitNeedsFirst(
        values_, value,
        [&](ValueId x) { return x < loop_.first_value || known.contains(x); },
        [&](ValueId x) {
          const Kind kind = values_.kind(x);
          const bool invariant = kind != Kind::kPhi && kind != Kind::kCounter &&
                                 std::ranges::all_of(values_.needs(x), is);
          known[x] = invariant;
        });
    return is(value);
  }

  // What may fail is computed anyway, unless the block is sure to follow it.
  bool MayInclude(ValueId x) {
    return values_.kind(x) == Kind::kOperation && IsInvariant(x) &&
           (x >= last_statement_ || !MayFail(values_.builder().form(x)));
  }

  // The budget bounds its depth.
  ValueId Copy(ValueId x) {
    if (const auto found = copies_.find(x); found != copies_.end())
      return found->second;
    ir::Node node = values_.node(x);
    if (budget_ > 0 && MayInclude(x)) {
      --budget_;
      included.push_back(x);
      for (ValueId& operand : node.operands) operand = Copy(operand);
      return copies_[x] = builder_.Emit(node.op, node.operands, node.origin);
    }
    inputs.push_back(x);
    repetition.is_invariant.push_back(IsInvariant(x));
    return copies_[x] = *builder_.AddParameter({node.origin.name, node.type});
  }

  const Values& values_;
  OpenLoop& loop_;
  ValueId last_statement_ = 0;
  int budget_ = kMostInvariantNodes;
  ir::Builder builder_;
  absl::flat_hash_map<ValueId, ValueId> copies_;
};

class Regrouper : public ir::InlineObserver {
 public:
  explicit Regrouper(const optimizer::Options& options) : options_(options) {}

  void EnterLoop(absl::Span<const ValueId> bounds, Position position,
                 const ir::Builder& values) override {
    loops_.push_back({values.size(), TurnsOf(bounds, values), position});
  }
  void LeaveLoop() override { loops_.pop_back(); }

  std::vector<ValueId> AddBlock(const ir::Program& block,
                                absl::Span<const ValueId> inputs,
                                ir::Builder& values,
                                ir::ProcedureBuilder& control) override {
    if (!loops_.empty() && loops_.back().turns >= kLeastTurns &&
        block.nodes.size() <= kMostBlockNodes && HasLargeProduct(block)) {
      const auto [head, tail] = Halve(block);
      Problem problem(control.recording(), loops_.back());
      problem.Pose(head, inputs);
      if (const std::optional<optimizer::Outcome> best = Solve(problem)) {
        for (const ValueId x : problem.included) control.Postpone(x);
        std::vector<ValueId> all =
            best->guarded == nullptr
                ? ir::Inline(best->best.program, problem.inputs, values)
                : AddGuarded(*best->guarded, problem.inputs, values, control);
        all.insert(all.begin(), inputs.begin(), inputs.end());
        return ir::Inline(tail, all, values);
      }
    }
    return ir::Inline(block, inputs, values);
  }

  absl::Status status;
  std::vector<Regrouping> regroupings;

 private:
  static double TurnsOf(absl::Span<const ValueId> bounds,
                        const ir::Builder& values) {
    std::vector<double> numbers;
    for (const ValueId x : bounds) {
      if (const auto* constant = values.node(x).As<ir::Constant>()) {
        numbers.push_back(constant->value.Get(0));
      } else if (const auto* size = values.node(x).As<ir::Size>()) {
        numbers.push_back(size->extent.typical());
      }
    }
    return numbers.size() == 3 && numbers[2] != 0
               ? (numbers[1] - numbers[0]) / numbers[2]
               : kUnknownTurns;
  }

  // Nullopt unless it gains.
  std::optional<optimizer::Outcome> Solve(const Problem& problem) {
    const std::vector<bool>& is_invariant = problem.repetition.is_invariant;
    const auto invariants = std::ranges::count(is_invariant, true);
    if (invariants == 0 || invariants == std::ssize(is_invariant))
      return std::nullopt;
    optimizer::Search search{options_, false, &problem.repetition};
    absl::StatusOr<optimizer::Outcome> outcome =
        RunPipeline(problem.program, search);
    status.Update(outcome.status());
    if (!outcome.ok()) return std::nullopt;
    const auto& guarded = outcome->guarded;
    const double before = search.Seconds(problem.program);
    const double after =
        search.Seconds(guarded ? guarded->program : outcome->best.program);
    if (after > (1 - kLeastGain) * before ||
        (guarded != nullptr && !CanBranchOn(*guarded))) {
      return std::nullopt;
    }
    regroupings.push_back(
        {loops_.back().position,
         absl::StrFormat(
             "its products are regrouped with what is computed "
             "once, so that a turn should take %.2g us and not %.2g",
             1e6 * after, 1e6 * before)});
    return *std::move(outcome);
  }

  const optimizer::Options& options_;
  std::vector<OpenLoop> loops_;
};

bool HasLargeProductInLoop(const ir::Procedure& procedure) {
  bool found = false;
  ir::ForEachStatement(procedure.body, [&](const ir::Statement& statement) {
    const auto* loop = std::get_if<ir::Loop>(&statement.kind);
    if (loop == nullptr || found) return;
    ir::ForEachCompute(loop->body, [&](const ir::Compute& compute) {
      found |= HasLargeProduct(compute.program);
    });
  });
  return found;
}

}  // namespace

absl::StatusOr<Regrouped> RegroupAcrossTurns(
    const ir::Procedure& procedure, const optimizer::Options& options) {
  if (!HasLargeProductInLoop(procedure)) return Regrouped{};
  Regrouper regrouper(options);
  const auto ssa = ir::control::Reopen(procedure, &regrouper);
  YOLK_RETURN_IF_ERROR(regrouper.status);
  if (!ssa.ok() || regrouper.regroupings.empty()) return Regrouped{};
  absl::StatusOr<ir::Procedure> closed = Close(**ssa, procedure);
  if (!closed.ok()) return Regrouped{};
  return Regrouped{*std::move(closed), std::move(regrouper.regroupings)};
}

}  // namespace yolk::loops
