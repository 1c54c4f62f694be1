#include "python/native/stages.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "ir/control/finish/finish.h"
#include "ir/control/sizes.h"
#include "support/status_macros.h"

namespace yolk::python {
namespace {

using ir::ValueId;
using ir::control::Kind;
using ir::control::kNone;
using ir::control::Steps;
using ir::control::Values;
using ValueList = std::vector<ValueId>;

// The program of a cone that has only operations, and these parameters.
ir::Program ProgramOf(const Values& values, const ValueList& cone,
                      ValueList outputs,
                      const ir::control::Parameters& parameters) {
  ir::Builder builder(parameters.list);
  absl::flat_hash_map<ValueId, ValueId> copies;
  for (const ValueId x : cone) {
    const ir::Node& node = values.node(x);
    if (const int index = parameters.index_of(x); index != kNone) {
      copies[x] = builder.Emit(ir::Input{index, node.type}, {},
                               {.name = parameters.list[index].name});
      continue;
    }
    ir::ValueIds operands = node.operands;
    for (ValueId& operand : operands) operand = copies.at(operand);
    copies[x] = values.builder().IsVariable(x)
                    ? operands[0]
                    : builder.Emit(node.op, operands, node.origin);
  }
  for (ValueId& output : outputs) output = copies.at(output);
  return builder.Finish(outputs);
}

// With its symbols numbered from zero, so that equal stages are equal programs.
ir::Procedure Renumbered(ir::Procedure procedure) {
  std::map<ir::Symbol, ir::Symbol> renamed;
  for (const ir::Symbol& symbol : ir::SymbolsOf(procedure)) {
    ir::Symbol renumbered = symbol;
    renumbered.id = static_cast<int32_t>(renamed.size());
    renamed.emplace(symbol, std::move(renumbered));
  }
  if (renamed.empty()) return procedure;
  return ir::WithSymbols(std::move(procedure), renamed);
}

// Which stage has each outermost statement, and first computes each value that
// is worth handing on.
class Owners {
 public:
  static constexpr int kCaller = -1;

  Owners(const Values& values, const Steps& steps,
         absl::Span<const ValueId> given)
      : values_(values) {
    for (const ValueId x : given) of_values_.emplace(x, kCaller);
    for (int i = 0; i < std::ssize(steps); ++i) {
      const absl::Span<const ir::control::Step> outermost(&steps[i], 1);
      ForEachStep(outermost, [&](const ir::control::Step& step) {
        if (step.label != kNone) statements_[step.label] = i;
      });
    }
  }

  // Of the stages that have made their claims.
  std::optional<int> Of(ValueId x) const {
    const auto owner = of_values_.find(x);
    if (owner != of_values_.end()) return owner->second;
    const int statement = StatementOf(x);
    if (statement == kNone || statement >= num_claimed()) return std::nullopt;
    return of_statements_[statement];
  }
  bool IsHandedTo(int stage, ValueId x) const {
    return Of(x).value_or(stage) < stage;
  }
  int num_claimed() const { return std::ssize(of_statements_); }

  // Statements keep their order, so a stage also takes those before the last
  // one that it needs: one of them may fail, to keep that one from running.
  void Claim(int stage, const ValueList& outputs, Predicate is_known) {
    const auto is_handed = [&](ValueId x) { return IsHandedTo(stage, x); };
    for (const ValueId x : Cone(values_, {}, outputs, is_handed)) {
      if (Of(x)) continue;
      if (StatementOf(x) != kNone) {
        of_statements_.resize(StatementOf(x) + 1, stage);
      } else if (!is_known(x) && IsWorthHandingOn(x)) {
        of_values_.emplace(x, stage);
      }
    }
  }

 private:
  int StatementOf(ValueId x) const {
    const Kind kind = values_.kind(x);
    if (kind != Kind::kPhi && kind != Kind::kCounter) return kNone;
    const auto found = statements_.find(values_.label(x));
    return found == statements_.end() ? kNone : found->second;
  }

  // Whether a later stage should read `x` from memory, and not compute it
  // again. A movement is free, but a size goes with the arrays that have it.
  bool IsWorthHandingOn(ValueId x) const {
    return !values_.operands(x).empty() &&
           (!values_.movement(x) || values_.symbol_of(x) != nullptr);
  }

  const Values& values_;
  absl::flat_hash_map<ir::Label, int> statements_;
  absl::flat_hash_map<ValueId, int> of_values_;
  std::vector<int> of_statements_;
};

}  // namespace

absl::StatusOr<Stage> Extract(const ir::control::Recording& recording,
                              Steps steps, ValueList outputs,
                              Predicate is_leaf) {
  const Values& values = recording.values;
  const ValueList cone = Cone(values, steps, outputs, is_leaf);
  Stage stage = {.outputs = std::move(outputs)};
  const auto index_of = [&](ValueId x) -> int {
    const auto found = std::ranges::lower_bound(stage.inputs, x);
    const bool is_input = found != stage.inputs.end() && *found == x;
    return is_input ? found - stage.inputs.begin() : kNone;
  };
  ir::control::Parameters parameters = {.index_of = index_of};
  bool is_straight = steps.empty();
  for (const ValueId x : cone) {
    is_straight &= values.definitions().empty() || values.symbols(x).empty();
    if (values.kind(x) != Kind::kParameter && !is_leaf(x)) {
      is_straight &= values.kind(x) == Kind::kOperation;
      continue;
    }
    const std::string& name = values.node(x).origin.name;
    parameters.list.push_back(
        {name.empty() ? "carried" : name, values.type(x)});
    stage.inputs.push_back(x);
  }
  if (is_straight) {
    stage.procedure =
        ir::Procedure::Of(ProgramOf(values, cone, stage.outputs, parameters));
    return stage;
  }
  YOLK_ASSIGN_OR_RETURN(stage.procedure, Finish(recording, std::move(steps),
                                                stage.outputs, 0, parameters));
  stage.procedure = Renumbered(std::move(stage.procedure));
  return stage;
}

absl::StatusOr<std::vector<Stage>> Split(
    const ir::control::Recording& recording, std::vector<ValueList> outputs,
    absl::Span<const ValueId> given, Predicate is_known) {
  YOLK_ASSIGN_OR_RETURN(Steps steps, Nest(recording));
  Owners owners(recording.values, steps, given);
  std::vector<int> first_steps;
  for (int stage = 0; stage < std::ssize(outputs); ++stage) {
    first_steps.push_back(owners.num_claimed());
    owners.Claim(stage, outputs[stage], is_known);
  }
  // From the last, as what a stage takes adds to the outputs of earlier ones.
  std::vector<Stage> stages(outputs.size());
  for (int stage = std::ssize(outputs) - 1; stage >= 0; --stage) {
    Steps own(std::make_move_iterator(steps.begin() + first_steps[stage]),
              std::make_move_iterator(steps.end()));
    steps.resize(first_steps[stage]);
    YOLK_ASSIGN_OR_RETURN(
        stages[stage],
        Extract(recording, std::move(own), std::move(outputs[stage]),
                [&](ValueId x) { return owners.IsHandedTo(stage, x); }));
    for (const ValueId x : stages[stage].inputs) {
      const int owner = owners.Of(x).value_or(Owners::kCaller);
      if (owner == Owners::kCaller) continue;
      if (std::ranges::count(outputs[owner], x) == 0) {
        outputs[owner].push_back(x);
      }
    }
  }
  return stages;
}

}  // namespace yolk::python
