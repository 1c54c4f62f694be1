#include "ir/control/finish/finish.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "ir/control/finish/constants.h"
#include "ir/control/finish/emit.h"
#include "ir/control/finish/flow_graph.h"
#include "ir/control/finish/initial_values.h"
#include "ir/control/finish/jumps.h"
#include "ir/control/finish/placement.h"
#include "ir/control/finish/prune.h"
#include "ir/control/finish/rounds.h"
#include "ir/control/finish/simplify.h"
#include "ir/control/finish/size_tests.h"
#include "ir/control/finish/ssa.h"
#include "ir/control/finish/tallies.h"
#include "ir/control/finish/variables.h"
#include "ir/control/validate.h"
#include "support/status_macros.h"

namespace yolk::ir::control {
namespace {

// Each pass goes as far as it can by itself, so few are needed to settle.
constexpr int kMaxPasses = 8;

// The program that it is, if it has no control and no symbol left, and requires
// nothing that its outputs do not compute.
std::optional<Program> AsProgram(const Ssa& ssa, int num_printed) {
  if (!ssa.parameter_sizes.empty() ||
      !std::ranges::all_of(ssa.body, [](const Step& step) {
        return step.kind == Step::kRequire;
      })) {
    return std::nullopt;
  }
  absl::flat_hash_set<ValueId> checked;
  for (const ValueId value :
       Cone(ssa.values, {}, ssa.outputs, [](ValueId) { return false; })) {
    const Kind kind = ssa.values.kind(value);
    if ((kind != Kind::kOperation && kind != Kind::kParameter) ||
        !ssa.values.symbols(value).empty()) {
      return std::nullopt;
    }
    checked.insert(ssa.checks(value).begin(), ssa.checks(value).end());
  }
  for (const Step& step : ssa.body) {
    if (!checked.contains(step.operands[0])) return std::nullopt;
  }
  return ssa.builder.Finish(ssa.outputs, num_printed);
}

}  // namespace

void Settle(Ssa& ssa) {
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    bool changed = Simplify(ssa, FoldConstants(ssa));
    changed |= DropTestsOfTallies(ssa);
    changed |= Prune(ssa);
    if (!changed) break;
  }
}

absl::StatusOr<Procedure> Lower(Ssa& ssa, int num_printed) {
  if (DropOverwrittenInitialValues(ssa)) Prune(ssa);
  if (std::optional<Program> program = AsProgram(ssa, num_printed)) {
    return Procedure::Of(*std::move(program));
  }
  const FlowGraph graph(ssa.body);
  YOLK_ASSIGN_OR_RETURN(Code code, PlaceValues(ssa, graph));
  PutSizeTestsFirst(ssa.values, code);
  FormRounds(ssa, code);
  Procedure procedure =
      Emit(ssa, graph, code, AssignVariables(ssa, graph, code));
  RemoveNeedlessJumps(procedure.body);
  procedure.num_printed = num_printed;
  YOLK_RETURN_IF_ERROR(Validate(procedure));
  return procedure;
}

absl::StatusOr<Procedure> Finish(const Recording& recording, Steps steps,
                                 absl::Span<const ValueId> outputs,
                                 int num_printed,
                                 const Parameters& parameters) {
  Ssa ssa(parameters.list);
  YOLK_RETURN_IF_ERROR(
      Import(recording, std::move(steps), outputs, parameters.index_of, ssa));
  Settle(ssa);
  return Lower(ssa, num_printed);
}

}  // namespace yolk::ir::control
