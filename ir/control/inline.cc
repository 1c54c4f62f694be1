#include "ir/control/inline.h"

#include <utility>
#include <variant>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "support/overloaded.h"

namespace yolk::ir {
namespace {

// Each label gets a phi for every variable that its statement assigns. Finish
// removes those that are not needed.
class Inliner {
 public:
  Inliner(const Procedure& procedure, absl::Span<const ValueId> inputs,
          Builder& values, ProcedureBuilder& control)
      : procedure_(procedure),
        values_(values),
        control_(control),
        current_(inputs.begin(), inputs.end()) {}

  std::vector<ValueId> Run() {
    if (const Program* program = procedure_.AsProgram()) {
      return Add(*program, current_);
    }
    while (current_.size() < procedure_.variables.size()) {
      current_.push_back(
          control_.Unset(procedure_.variables[current_.size()].type));
    }
    Add(procedure_.body);
    std::vector<ValueId> results = procedure_.results;
    for (ValueId& result : results) result = current_[result];
    return results;
  }

  void operator()(const Compute& compute) {
    std::vector<ValueId> inputs;
    for (const auto& [variable, window] : compute.inputs) {
      inputs.push_back(window ? control_.Read(current_[variable], Of(*window))
                              : current_[variable]);
      if (window) control_.Require(inputs.back());
    }
    std::vector<Place> places = compute.outputs;
    for (Place& place : places) {
      if (place.window) place.window = Of(*place.window);
    }
    const std::vector<ValueId> outputs = Add(compute.program, inputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto& [variable, window] = places[i];
      ValueId& value = current_[variable];
      value = window ? control_.Write(value, *window, outputs[i]) : outputs[i];
      control_.Require(value);
    }
  }

  void operator()(const If& branch) {
    Target join = {control_.NewLabel()};
    AddPhis(branch.then, join);
    AddPhis(branch.otherwise, join);
    Phis before = join.phis;
    for (auto& [variable, value] : before) value = current_[variable];
    control_.BeginIf(current_[branch.condition]);
    Add(branch.then);
    Feed(control_.Jump(join.label), join);
    control_.Else();
    Assign(before);
    Add(branch.otherwise);
    Feed(control_.Jump(join.label), join);
    control_.End();
    control_.Bind(join.label);
    Assign(join.phis);
  }

  void operator()(const Block& block) {
    const Target end = Enter(block.label, control_.NewLabel(), block.body);
    Add(block.body);
    Feed(control_.Jump(end.label), end);
    control_.Bind(end.label);
    Assign(end.phis);
  }

  void operator()(const Loop& loop) {
    const auto [label, entry, counter] =
        loop.range
            ? control_.BeginFor(Of(loop.range->start), Of(loop.range->stop),
                                Of(loop.range->step))
            : control_.BeginLoop();
    const Target head = Enter(loop.label, label, loop.body);
    Feed(entry, head);
    Assign(head.phis);
    if (loop.range) {
      values_.SetName(counter, procedure_.variables[loop.range->counter].name);
      current_[loop.range->counter] = counter;
    }
    Add(loop.body);
    Feed(control_.Jump(label), head);
    control_.End();
    Assign(head.phis);
  }

  void operator()(const Jump& jump) {
    const Target& target = targets_.at(jump.label);
    Feed(control_.Jump(target.label), target);
  }

  void operator()(const Fail& fail) { control_.Fail(fail.code, fail.message); }

 private:
  using Phis = absl::btree_map<VariableId, ValueId>;

  struct Target {
    Label label;
    Phis phis;
  };

  void Add(const Statements& statements) {
    for (const Statement& statement : statements) {
      control_.set_position(statement.position);
      std::visit(*this, statement.kind);
    }
  }

  std::vector<ValueId> Add(const Program& program,
                           const std::vector<ValueId>& inputs) {
    std::vector<ValueId> added;
    for (const Node& node : program.nodes) {
      ValueIds operands = node.operands;
      for (ValueId& operand : operands) operand = added[operand];
      const auto* input = node.As<Input>();
      added.push_back(input != nullptr
                          ? inputs[input->index]
                          : values_.Emit(node.op, operands, node.origin));
    }
    std::vector<ValueId> outputs = program.outputs;
    for (ValueId& output : outputs) output = added[output];
    return outputs;
  }

  Target Enter(Label old_label, Label label, const Statements& body) {
    Target target = {label};
    AddPhis(body, target);
    return targets_[old_label] = std::move(target);
  }

  void AddPhis(const Statements& statements, Target& target) {
    const Overloaded add = {
        [&](const Compute& compute) {
          for (const Place& place : compute.outputs) {
            if (target.phis.contains(place.variable)) continue;
            const auto& [name, type] = procedure_.variables[place.variable];
            target.phis[place.variable] =
                control_.AddPhi(target.label, type, name);
          }
        },
        [&](const If& branch) {
          AddPhis(branch.then, target);
          AddPhis(branch.otherwise, target);
        },
        [&](const Block& block) { AddPhis(block.body, target); },
        [&](const Loop& loop) { AddPhis(loop.body, target); },
        [](const Jump&) {},
        [](const Fail&) {},
    };
    for (const Statement& statement : statements) {
      std::visit(add, statement.kind);
    }
  }

  void Feed(ProcedureBuilder::Edge edge, const Target& target) {
    for (const auto [variable, phi] : target.phis) {
      control_.Feed(edge, phi, current_[variable]);
    }
  }

  void Assign(const Phis& phis) {
    for (const auto [variable, value] : phis) current_[variable] = value;
  }

  Window Of(Window window) const {
    for (Shift& shift : window.shifts) shift.index = current_[shift.index];
    return window;
  }

  ValueId Of(const Bound& bound) {
    if (bound.variable) return current_[*bound.variable];
    return values_.Emit(
        Constant{Tensor::OfIntegers({DType::kI64, {}}, {bound.constant})}, {});
  }

  const Procedure& procedure_;
  Builder& values_;
  ProcedureBuilder& control_;
  std::vector<ValueId> current_;  // By variable.
  absl::flat_hash_map<Label, Target> targets_;
};

}  // namespace

absl::StatusOr<std::vector<ValueId>> Inline(const Procedure& procedure,
                                            absl::Span<const ValueId> inputs,
                                            Builder& values,
                                            ProcedureBuilder& control) {
  bool fits = std::ssize(inputs) == procedure.num_parameters;
  for (size_t i = 0; fits && i < inputs.size(); ++i) {
    fits = values.type(inputs[i]) == procedure.variables[i].type;
  }
  if (!fits) return internal::Refuse("the inputs do not fit the parameters");
  return Inliner(procedure, inputs, values, control).Run();
}

}  // namespace yolk::ir
