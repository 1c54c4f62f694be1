#include "backend/plan/flow/leaf.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/btree_map.h"
#include "backend/plan/flow/footprint.h"
#include "backend/plan/flow/hazards.h"
#include "backend/plan/flow/shapes.h"
#include "backend/plan/planner.h"
#include "ir/program.h"
#include "support/overloaded.h"

namespace yolk::plan::flow {
namespace {

// `program` with only those outputs. A parameter whose footprint has gaps, or
// another order, becomes all the elements from its first to its last.
ir::Program Adapt(const ir::Program& program,
                  absl::Span<const Footprint> inputs,
                  absl::Span<const int> outputs) {
  if (outputs.size() == program.outputs.size() &&
      std::ranges::all_of(inputs, &Footprint::IsDense)) {
    return program;
  }
  std::vector<ir::Parameter> parameters = program.parameters;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].IsDense())
      parameters[i].type.shape = {inputs[i].view.Highest() + 1};
  }
  ir::Builder builder(parameters);
  std::vector<ir::ValueId> values;
  for (const ir::Node& node : program.nodes) {
    const auto* input = node.As<ir::Input>();
    if (input != nullptr && !inputs[input->index].IsDense()) {
      const auto& [shape, strides, offset] = inputs[input->index].view;
      const ir::ValueId span = builder.Emit(
          ir::Input{input->index, parameters[input->index].type}, {});
      values.push_back(
          builder.Emit(ir::Restride{shape, strides, offset}, {span}));
      continue;
    }
    ir::ValueIds operands = node.operands;
    for (ir::ValueId& operand : operands) operand = values[operand];
    values.push_back(builder.Emit(node.op, operands, node.origin));
  }
  std::vector<ir::ValueId> results;
  for (const int output : outputs)
    results.push_back(values[program.outputs[output]]);
  return builder.Finish(results);
}

// Turns moves into rotations. `moves` says whose buffer each variable takes. A
// variable that only gives is left with a buffer that no other has taken.
void AddRotations(absl::btree_map<VariableId, VariableId> moves,
                  std::vector<Action>& actions) {
  const auto gives = [&](VariableId variable) {
    return std::ranges::any_of(
        moves, [&](const auto& move) { return move.second == variable; });
  };
  while (!moves.empty()) {
    // A chain must be followed from its start, and a cycle from anywhere.
    auto first = std::ranges::find_if(
        moves, [&](const auto& move) { return !gives(move.first); });
    if (first == moves.end()) first = moves.begin();
    std::vector<VariableId> chain = {first->first};
    while (auto move = moves.extract(chain.back())) {
      if (move.mapped() == chain.front()) break;
      chain.push_back(move.mapped());
    }
    if (chain.size() > 1) actions.emplace_back(Rotate{std::move(chain)});
  }
}

bool IsScalar(const plan::Plan& plan) {
  return std::ranges::all_of(plan.steps, [](const Step& step) {
    const Kernel& kernel = step.kernels[0];
    return step.strips == 1 && kernel.generated() &&
           kernel.Volume(kernel.all_axes()) == 1;
  });
}

// An output reaches its place in one of four ways.
enum class Route : uint8_t {
  kDirect,  // The plan writes it there.
  kStaged,  // The plan writes it to another variable, which is moved or copied.
  kMoved,   // It is an input or the start of one, whose buffer it takes.
  kGrown,   // Likewise, once the plan has appended to that input.
};

class LeafPlanner {
 public:
  LeafPlanner(const ir::Compute& compute,
              absl::Span<const VariableId> last_uses, const Target& target,
              Variables& variables)
      : target_(target), variables_(variables), last_uses_(last_uses) {
    const ir::Program& program = compute.program;
    for (size_t i = 0; i < compute.inputs.size(); ++i)
      inputs_.push_back(Locate(compute.inputs[i], program.parameters[i].type));
    for (size_t i = 0; i < compute.outputs.size(); ++i) {
      outputs_.push_back(
          Locate(compute.outputs[i], program.type(program.outputs[i])));
    }
    leaf_.sizes = compute.sizes;
  }

  Leaf Plan(const ir::Program& program) && {
    AddUnboundedShapes(program, leaf_.unbounded);
    ChooseRoutes(program, program);
    if (!computed_.empty()) {
      plan::Plan plan;
      do {
        plan = MakePlan(Adapt(program, inputs_, computed_), target_,
                        Bindings(/*donates=*/true));
      } while (AvoidHazards(plan));
      Run run = {std::move(plan), FetchInputs(), ChooseDestinations()};
      leaf_.actions.emplace_back(std::move(run));
    }
    return std::move(*this).Deliver();
  }

  // The fallback reads the inputs after all the outputs have been written.
  Leaf Plan(const ir::Program& program, const Guards& guards) && {
    AddUnboundedShapes(*guards.regrouped, leaf_.unbounded);
    AddUnboundedShapes(*guards.fallback, leaf_.unbounded);
    ChooseRoutes(program, *guards.fallback);
    for (const int output : computed_) {
      if (routes_[output] == Route::kDirect &&
          OverlapsAny(outputs_[output], inputs_)) {
        routes_[output] = Route::kStaged;
      }
    }
    const std::vector<OutputBinding> bindings = Bindings(/*donates=*/false);
    const std::vector<Address> inputs = FetchInputs();
    const std::vector<Address> outputs = ChooseDestinations();

    const int count = guards.regrouped->outputs.size() - outputs_.size();
    const VariableId readings =
        variables_.Temporary({ir::DType::kF64, {count}}, outputs_.size());
    std::vector<int> measured = computed_;
    std::vector<Address> all_outputs = outputs;
    for (int i = 0; i < count; ++i) {
      measured.push_back(outputs_.size() + i);
      all_outputs.push_back({readings, i});
    }
    leaf_.actions.emplace_back(
        GuardedRun{{MakePlan(Adapt(*guards.regrouped, inputs_, measured),
                             target_, bindings),
                    inputs, std::move(all_outputs)},
                   readings,
                   {guards.verdict.begin(), guards.verdict.end()},
                   {MakePlan(Adapt(*guards.fallback, inputs_, computed_),
                             target_, bindings),
                    inputs, outputs}});
    return std::move(*this).Deliver();
  }

 private:
  Footprint Locate(const ir::Place& place, const ir::Type& type) {
    Footprint footprint =
        Footprint::Of(place, variables_.type(place.variable), type.shape);
    if (!footprint.shifts.empty()) {
      footprint.start.shifts = leaf_.shifted.size();
      leaf_.shifted.push_back(place);
    }
    return footprint;
  }

  static bool OverlapsAny(const Footprint& footprint,
                          absl::Span<const Footprint> others) {
    return std::ranges::any_of(others, [&](const Footprint& other) {
      return footprint.MayOverlap(other);
    });
  }

  ir::Type TypeOf(const Footprint& footprint) const {
    return {variables_.type(footprint.start.variable).dtype,
            footprint.view.shape};
  }

  bool IsFlexible(const Footprint& footprint) const {
    return flow::IsFlexible(variables_.type(footprint.start.variable));
  }

  int CountWrites(VariableId variable) const {
    return std::ranges::count_if(outputs_, [&](const Footprint& output) {
      return output.start.variable == variable;
    });
  }

  // Whether the output may get its value by getting another buffer.
  bool MayTakeBuffer(const Footprint& output) const {
    return output.is_whole && variables_.IsMovable(output.start.variable) &&
           CountWrites(output.start.variable) == 1;
  }

  // Whether nothing needs the input's buffer after the block.
  bool MayGiveBuffer(const Footprint& input) const {
    const VariableId variable = input.start.variable;
    if (!input.is_whole || !variables_.IsMovable(variable) || Gives(variable))
      return false;
    if (CountWrites(variable) == 0)
      return std::ranges::count(last_uses_, variable) > 0;
    return std::ranges::any_of(outputs_, [&](const Footprint& output) {
      return output.start.variable == variable && MayTakeBuffer(output);
    });
  }

  // `input` may be kNone.
  bool MayPassBuffer(int input, const Footprint& output) const {
    return input != kNone && MayTakeBuffer(output) &&
           MayGiveBuffer(inputs_[input]) &&
           IsFlexible(inputs_[input]) == IsFlexible(output);
  }

  bool Gives(VariableId variable) const {
    return std::ranges::any_of(
        moves_, [&](const auto& move) { return move.second == variable; });
  }

  // Makes all the choices that do not depend on the plan. Either of the two
  // programs may be the one that runs.
  void ChooseRoutes(const ir::Program& program, const ir::Program& fallback) {
    routes_.assign(outputs_.size(), Route::kDirect);
    givers_.assign(outputs_.size(), kNone);
    for (int i = 0; i < std::ssize(outputs_); ++i) {
      const Footprint& output = outputs_[i];
      const auto source_in = [&](const ir::Program& block) {
        return IsFlexible(output)
                   ? ParameterShortenedBy(block, block.outputs[i])
                   : ParameterBehind(block, block.outputs[i]);
      };
      const int source = source_in(program);
      if (MayPassBuffer(source, output) && source == source_in(fallback)) {
        routes_[i] = Route::kMoved;
        moves_[output.start.variable] = inputs_[source].start.variable;
        continue;
      }
      computed_.push_back(i);
      if (!IsFlexible(output)) continue;
      const int start = ParameterExtendedBy(program, program.outputs[i]);
      if (MayPassBuffer(start, output) &&
          start == ParameterExtendedBy(fallback, fallback.outputs[i])) {
        routes_[i] = Route::kGrown;
        givers_[i] = start;
        moves_[output.start.variable] = inputs_[start].start.variable;
      }
    }
    // A kernel that is called never sees a scalar's variable, so that can stay
    // in a register.
    for (const int i : computed_) {
      const Footprint& output = outputs_[i];
      if (routes_[i] == Route::kDirect &&
          (output.elements() == 1 || Gives(output.start.variable) ||
           OverlapsAny(output, absl::MakeSpan(outputs_).first(i)))) {
        routes_[i] = Route::kStaged;
      }
    }
  }

  std::vector<OutputBinding> Bindings(bool donates) const {
    std::vector<OutputBinding> bindings;
    for (const int i : computed_) {
      OutputBinding& binding = bindings.emplace_back();
      const Footprint& output = outputs_[i];
      if (routes_[i] == Route::kGrown) binding.holds = givers_[i];
      if (routes_[i] != Route::kDirect) continue;
      if (!output.IsDense()) {
        binding.window = output.view;
      } else if (donates) {
        const auto same = std::ranges::find_if(inputs_, [&](const auto& input) {
          return input.MovesWith(output) &&
                 input.start.offset == output.start.offset && input.IsDense() &&
                 input.elements() == output.elements();
        });
        if (same != inputs_.end()) binding.holds = same - inputs_.begin();
      }
    }
    return bindings;
  }

  // Where `plan` would write an output over inputs that it has yet to read, has
  // those copied beforehand or the output staged. Returns whether it did.
  bool AvoidHazards(const plan::Plan& plan) {
    bool found = false;
    for (int k = 0; k < std::ssize(computed_); ++k) {
      Route& route = routes_[computed_[k]];
      if (route != Route::kDirect) continue;
      const Footprint& output = outputs_[computed_[k]];
      // A staged window has to be copied, and the inputs may be far smaller, as
      // the row and the column are in a step of Gaussian elimination.
      int64_t worth_copying = output.is_whole || output.view.shape.is_constant()
                                  ? 0
                                  : ir::TypicalElements(output.view.shape);
      std::vector<int> spoiled;
      for (int i = 0; i < std::ssize(inputs_) && worth_copying >= 0; ++i) {
        if (inputs_[i].HasSeveral() &&
            MaySpoil(plan, {k, output}, {i, inputs_[i]})) {
          spoiled.push_back(i);
          worth_copying -= 2 * ir::TypicalElements(inputs_[i].view.shape);
        }
      }
      found |= !spoiled.empty();
      if (worth_copying < 0) {
        route = Route::kStaged;
        continue;
      }
      for (const int input : spoiled) CopyInput(input);
    }
    return found;
  }

  // All of `variable`, with the shape of `footprint`.
  static Footprint StandIn(const Footprint& footprint, VariableId variable) {
    return {{variable}, ir::View::Dense(footprint.view.shape), {}, true};
  }

  void CopyInput(int number) {
    Footprint& input = inputs_[number];
    const Footprint copy =
        StandIn(input, variables_.Temporary(TypeOf(input), -1 - number));
    MakeRoom(copy);
    leaf_.actions.push_back(CopyTo(copy, input));
    input = copy;
  }

  // For an assignment to `place`.
  void MakeRoom(const Footprint& place) {
    if (!place.is_whole || !IsFlexible(place) || place.elements() == 0) return;
    bool keeps = false;
    for (const Footprint& input : inputs_) {
      if (input.start.variable != place.start.variable) continue;
      if (input.is_whole && SurelyAtMost(place.elements(), input.elements()))
        return;
      keeps = true;
    }
    leaf_.actions.emplace_back(
        Reserve{place.start.variable, place.elements(), keeps});
  }

  // Scalars are read before anything is written.
  std::vector<Address> FetchInputs() {
    std::vector<Address> addresses;
    for (const Footprint& input : inputs_) {
      addresses.push_back(input.start);
      if (input.elements() != 1) continue;
      addresses.back() = {variables_.Temporary(TypeOf(input), 0)};
      leaf_.actions.emplace_back(Copy{addresses.back(), input.start, 1});
    }
    return addresses;
  }

  std::vector<Address> ChooseDestinations() {
    for (const int i : computed_) {
      const Footprint destination = ChooseDestination(i);
      MakeRoom(destination);
      destinations_.push_back(destination.start);
    }
    return destinations_;
  }

  Footprint ChooseDestination(int number) {
    const Footprint& output = outputs_[number];
    const VariableId variable = output.start.variable;
    if (routes_[number] == Route::kDirect) return output;
    if (routes_[number] == Route::kGrown)
      return StandIn(output, moves_[variable]);
    if (MayTakeBuffer(output))
      return StandIn(output, moves_[variable] = variables_.SpareOf(variable));
    MakeRoom(output);
    return StandIn(output, variables_.Temporary(TypeOf(output), number));
  }

  Action CopyTo(const Footprint& to, const Footprint& from) const {
    if (to.IsDense() && from.IsDense())
      return Copy{to.start, from.start, to.elements()};
    ir::Builder builder;
    const ir::ValueId value = *builder.AddParameter({.type = TypeOf(to)});
    OutputBinding binding;
    if (!to.IsDense()) binding.window = to.view;
    return Run{MakePlan(Adapt(builder.Finish({value}), {from}, {0}), target_,
                        {binding}),
               {from.start},
               {to.start}};
  }

  Leaf Deliver() && {
    for (size_t k = 0; k < computed_.size(); ++k) {
      const Footprint& output = outputs_[computed_[k]];
      if (routes_[computed_[k]] == Route::kStaged && !MayTakeBuffer(output)) {
        leaf_.actions.push_back(
            CopyTo(output, StandIn(output, destinations_[k].variable)));
      }
    }
    AddRotations(std::move(moves_), leaf_.actions);
    return std::move(leaf_);
  }

  const Target& target_;
  Variables& variables_;
  const absl::Span<const VariableId> last_uses_;
  Leaf leaf_;
  std::vector<Footprint> inputs_;
  std::vector<Footprint> outputs_;
  std::vector<Route> routes_;          // By output.
  std::vector<int> givers_;            // By output: the input that it grows.
  std::vector<int> computed_;          // The outputs that are not moved.
  std::vector<Address> destinations_;  // Where the plan writes each of those.
  absl::btree_map<VariableId, VariableId> moves_;
};

}  // namespace

Leaf PlanLeaf(const ir::Compute& compute, const std::optional<Guards>& guards,
              absl::Span<const VariableId> last_uses, const Target& target,
              Variables& variables) {
  const auto planner = [&](Variables& pool) {
    return LeafPlanner(compute, last_uses, target, pool);
  };
  if (!guards) return planner(variables).Plan(compute.program);

  // The optimizer did not know what it costs that guards forbid work in place.
  Variables trial = variables;
  const Leaf guarded = planner(trial).Plan(compute.program, *guards);
  const Leaf exact = planner(trial).Plan(*guards->fallback);
  if (Predict(exact, target).seconds <
      Predict(guarded, target).seconds + guards->verdict_seconds) {
    return planner(variables).Plan(*guards->fallback);
  }
  return planner(variables).Plan(compute.program, *guards);
}

Cost Predict(const Leaf& leaf, const Target& target) {
  constexpr double kElementsCopiedPerCycle = 2;
  // Scalar code is inlined, and so pays for no call.
  constexpr double kCyclesPerScalarOperation = 1;
  Cost total;
  const auto add = [&](const Run& run) {
    const Cost cost = plan::Predict(run.plan);
    total.seconds += IsScalar(run.plan)
                         ? kCyclesPerScalarOperation * cost.flops /
                               target.cpu.cycles_per_second
                         : cost.seconds;
    total.flops += cost.flops;
  };
  for (const Action& action : leaf.actions) {
    std::visit(Overloaded{
                   add,
                   [&](const GuardedRun& guarded) { add(guarded.regrouped); },
                   [&](const Copy& copy) {
                     total.seconds += ir::TypicalLength(copy.elements) /
                                      kElementsCopiedPerCycle /
                                      target.cpu.cycles_per_second;
                   },
                   [](const Reserve&) {},
                   [](const Rotate&) {},
               },
               action);
  }
  return total;
}

}  // namespace yolk::plan::flow
