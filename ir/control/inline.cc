#include "ir/control/inline.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "ir/control/sizes.h"
#include "ir/control/walk.h"
#include "support/overloaded.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

// What stands for each of some symbols.
using Extents = std::map<Symbol, Extent>;

Extent With(Extent extent, const Extents& sizes) {
  return Substitute(extent, [&](const Symbol& symbol) {
    const auto size = sizes.find(symbol);
    return size == sizes.end() ? Extent(symbol) : size->second;
  });
}

Type With(Type type, const Extents& sizes) {
  for (Extent& extent : type.shape) extent = With(extent, sizes);
  return type;
}

// Each label gets a phi for every variable that its statement assigns. Finish
// removes those that are not needed.
class Inliner {
 public:
  Inliner(const Procedure& procedure, absl::Span<const ValueId> inputs,
          Builder& values, ProcedureBuilder& control, InlineObserver* observer)
      : procedure_(procedure),
        values_(values),
        control_(control),
        observer_(observer),
        current_(inputs.begin(), inputs.end()) {}

  absl::StatusOr<std::vector<ValueId>> Run() {
    YOLK_RETURN_IF_ERROR(CheckInputs());
    if (const Program* program = procedure_.AsProgram()) {
      return Inline(*program, current_, values_);
    }
    FindSteadyExtents();
    while (current_.size() < procedure_.variables.size()) {
      Type type = procedure_.variables[current_.size()].type;
      for (int axis = 0; axis < type.rank(); ++axis) {
        type.shape[axis] = steady_[current_.size()][axis].value_or(0);
      }
      current_.push_back(control_.Unset(type));
    }
    Add(procedure_.body);
    const Extents sizes = Bind(procedure_.sizes);
    std::vector<ValueId> results = procedure_.results;
    for (ValueId& result : results) {
      const Type type = With(procedure_.variables[result].type, sizes);
      result = control_.Conform(current_[result], type.shape);
    }
    return results;
  }

  void operator()(const Compute& compute) {
    const Extents sizes = Bind(compute.sizes);
    const absl::StatusOr<Program> program =
        sizes.empty() ? compute.program
                      : MapExtents(compute.program, [&](Extent extent) {
                          return With(extent, sizes);
                        });
    // At constant sizes, a block that a test keeps control from may make no
    // sense.
    if (!program.ok()) {
      return control_.Fail(program.status().code(),
                           std::string(program.status().message()));
    }
    std::vector<ValueId> inputs;
    for (const auto& [variable, window] : compute.inputs) {
      const Shape& shape = program->parameters[inputs.size()].type.shape;
      inputs.push_back(
          window ? control_.Read(current_[variable], Of(*window, sizes))
                 : control_.Conform(current_[variable], shape));
      if (window) control_.Require(inputs.back());
    }
    std::vector<Place> places = compute.outputs;
    for (Place& place : places) {
      if (place.window) place.window = Of(*place.window, sizes);
    }
    const std::vector<ValueId> outputs =
        observer_ != nullptr
            ? observer_->AddBlock(*program, inputs, values_, control_)
            : Inline(*program, inputs, values_);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto& [variable, window] = places[i];
      ValueId& value = current_[variable];
      value = window ? control_.Write(value, *window, outputs[i]) : outputs[i];
      control_.Require(value);
    }
  }

  void operator()(const If& branch) {
    if (branch.saves_repeats) return Add(branch.then);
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
    ValueIds bounds;
    if (const std::optional<Range>& range = loop.range) {
      bounds = {Of(range->start), Of(range->stop), Of(range->step)};
    }
    if (observer_ != nullptr) observer_->EnterLoop(bounds, position_, values_);
    const auto [label, entry, counter] =
        loop.range ? control_.BeginFor(bounds[0], bounds[1], bounds[2])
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
    if (observer_ != nullptr) observer_->LeaveLoop();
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
      control_.set_position(position_ = statement.position);
      std::visit(*this, statement.kind);
    }
  }

  absl::Status CheckInputs() {
    absl::Status misfit =
        internal::Refuse("the inputs do not fit the parameters");
    if (std::ssize(current_) != procedure_.num_parameters) return misfit;
    std::vector<SizeBinding> given;
    for (const SizeBinding& size : procedure_.sizes) {
      if (size.variable >= procedure_.num_parameters) continue;
      if (values_.type(current_[size.variable]) != Type{DType::kI64, {}}) {
        return misfit;
      }
      given.push_back(size);
    }
    given_ = Bind(given);
    for (const auto& [symbol, extent] : given_) {
      if (!SurelyAtMost(symbol.least, extent)) return misfit;
    }
    for (int i = 0; i < procedure_.num_parameters; ++i) {
      const Type type = With(procedure_.variables[i].type, given_);
      if (values_.type(current_[i]) != type) return misfit;
    }
    return absl::OkStatus();
  }

  void FindSteadyExtents() {
    const auto if_given = [&](Extent extent) -> std::optional<Extent> {
      for (const Symbol& symbol : SymbolsOf(extent)) {
        if (!given_.contains(symbol)) return std::nullopt;
      }
      return With(extent, given_);
    };
    for (const auto& [name, type] : procedure_.variables) {
      std::ranges::transform(
          type.shape, std::back_inserter(steady_.emplace_back()), if_given);
    }
    ForEachCompute(procedure_.body, [&](const Compute& compute) {
      for (size_t i = 0; i < compute.outputs.size(); ++i) {
        if (compute.outputs[i].window) continue;
        const Type& type = compute.program.type(compute.program.outputs[i]);
        auto& steady = steady_[compute.outputs[i].variable];
        for (int axis = 0; axis < type.rank(); ++axis) {
          if (steady[axis] != if_given(type.shape[axis])) steady[axis].reset();
        }
      }
    });
  }

  Extents Bind(const std::vector<SizeBinding>& bindings) {
    Extents sizes;
    for (const auto& [symbol, variable] : bindings) {
      sizes[symbol] = control_.AddSize(current_[variable], symbol.typical,
                                       symbol.least, symbol.name);
    }
    return sizes;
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
            target.phis[place.variable] = AddPhi(target.label, place.variable);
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

  // Each extent that may change has a phi of its own.
  ValueId AddPhi(Label label, VariableId variable) {
    auto [name, type] = procedure_.variables[variable];
    for (int axis = 0; axis < type.rank(); ++axis) {
      const std::optional<Extent> steady = steady_[variable][axis];
      type.shape[axis] =
          steady ? *steady
                 : control_.AddSize(control_.AddPhi(label, {DType::kI64, {}}),
                                    type.shape[axis].typical());
    }
    return control_.AddPhi(label, type, name);
  }

  void Feed(ProcedureBuilder::Edge edge, const Target& target) {
    for (const auto [variable, phi] : target.phis) {
      const Shape own = values_.type(phi).shape;
      const Shape fed = values_.type(current_[variable]).shape;
      for (size_t axis = 0; axis < own.size(); ++axis) {
        if (steady_[variable][axis]) continue;
        control_.FeedSize(edge, own[axis], fed[axis]);
      }
      control_.Feed(edge, phi, current_[variable]);
    }
  }

  void Assign(const Phis& phis) {
    for (const auto [variable, value] : phis) current_[variable] = value;
  }

  Window Of(Window window, const Extents& sizes) const {
    window = MapExtents(std::move(window),
                        [&](Extent extent) { return With(extent, sizes); });
    for (Shift& shift : window.shifts) {
      shift.index = current_[shift.index];
      if (SurelyLess(shift.extent, 0)) shift.extent = 0;
    }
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
  InlineObserver* const observer_;  // May be null.
  Position position_;
  std::vector<ValueId> current_;  // By variable.
  absl::flat_hash_map<Label, Target> targets_;
  Extents given_;  // The sizes that the inputs give.
  // By variable and axis: the extent, if it follows from those.
  std::vector<std::vector<std::optional<Extent>>> steady_;
};

}  // namespace

std::vector<ValueId> Inline(const Program& program,
                            absl::Span<const ValueId> inputs, Builder& values) {
  std::vector<ValueId> added;
  for (const Node& node : program.nodes) {
    ValueIds operands = node.operands;
    for (ValueId& operand : operands) operand = added[operand];
    const auto* input = node.As<Input>();
    added.push_back(input != nullptr
                        ? inputs[input->index]
                        : values.Emit(node.op, operands, node.origin));
  }
  std::vector<ValueId> outputs = program.outputs;
  for (ValueId& output : outputs) output = added[output];
  return outputs;
}

absl::StatusOr<std::vector<ValueId>> Inline(const Procedure& procedure,
                                            absl::Span<const ValueId> inputs,
                                            Builder& values,
                                            ProcedureBuilder& control,
                                            InlineObserver* observer) {
  return Inliner(procedure, inputs, values, control, observer).Run();
}

}  // namespace yolk::ir
