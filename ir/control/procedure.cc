#include "ir/control/procedure.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace yolk::ir {
namespace {

// Whether the places are the whole of consecutive variables, from `first` on.
bool AreWholeFrom(const std::vector<Place>& places, VariableId first) {
  return std::ranges::all_of(places, [&](const Place& place) {
    return !place.window && place.variable == first++;
  });
}

}  // namespace

Procedure Procedure::Of(Program program) {
  Procedure procedure = {
      .num_parameters = static_cast<int>(program.parameters.size()),
      .num_printed = program.num_printed};
  const auto declare = [&](const std::string& name, const Type& type) {
    procedure.variables.push_back({name, type});
    return Place{static_cast<VariableId>(procedure.variables.size()) - 1};
  };
  Compute compute;
  for (const Parameter& parameter : program.parameters) {
    compute.inputs.push_back(declare(parameter.name, parameter.type));
  }
  for (const ValueId output : program.outputs) {
    compute.outputs.push_back(declare("", program.type(output)));
    procedure.results.push_back(compute.outputs.back().variable);
  }
  compute.program = std::move(program);
  procedure.body.push_back({std::move(compute)});
  return procedure;
}

const Program* Procedure::AsProgram() const {
  const auto* compute =
      body.size() == 1 ? std::get_if<Compute>(&body[0].kind) : nullptr;
  const bool is_plain =
      compute != nullptr && sizes.empty() && compute->sizes.empty() &&
      std::ssize(compute->inputs) == num_parameters &&
      compute->program.num_printed == num_printed &&
      AreWholeFrom(compute->inputs, 0) &&
      AreWholeFrom(compute->outputs, num_parameters) &&
      std::ranges::equal(compute->outputs, results, {}, &Place::variable);
  return is_plain ? &compute->program : nullptr;
}

}  // namespace yolk::ir
