#include "ir/control/reopen.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "ir/control/builder.h"
#include "ir/control/finish/finish.h"
#include "ir/control/finish/recording.h"
#include "ir/control/sizes.h"
#include "support/status_macros.h"

namespace yolk::ir::control {
namespace {

// The types of the parameters, and then those of the results.
std::vector<Type> InterfaceOf(const Procedure& procedure) {
  std::vector<Type> types;
  types.reserve(procedure.num_parameters + procedure.results.size());
  for (int i = 0; i < procedure.num_parameters; ++i) {
    types.push_back(procedure.variables[i].type);
  }
  for (const VariableId result : procedure.results) {
    types.push_back(procedure.variables[result].type);
  }
  return types;
}

// For each symbol of `procedure`, the one that `original` has in its place, or
// else one that `original` lacks.
std::map<Symbol, Symbol> OriginalSymbols(const Procedure& procedure,
                                         const Procedure& original) {
  std::map<Symbol, Symbol> renamed;
  Symbols taken;
  const auto pair = [&](const std::optional<Symbol>& own,
                        const std::optional<Symbol>& old) {
    if (own && old && own->least == old->least && !renamed.contains(*own) &&
        taken.insert(*old).second) {
      renamed.emplace(*own, *old);
    }
  };
  for (const SizeBinding& own : procedure.sizes) {
    const auto old =
        std::ranges::find(original.sizes, own.variable, &SizeBinding::variable);
    if (own.variable < procedure.num_parameters && old != original.sizes.end())
      pair(own.symbol, old->symbol);
  }
  const std::vector<Type> own = InterfaceOf(procedure);
  const std::vector<Type> old = InterfaceOf(original);
  for (size_t i = 0; i < own.size(); ++i) {
    for (int axis = 0; axis < own[i].rank(); ++axis) {
      pair(own[i].shape[axis].AsSymbol(), old[i].shape[axis].AsSymbol());
    }
  }
  int32_t next_id = taken.empty() ? 0 : taken.rbegin()->id + 1;
  for (const Symbol& symbol : SymbolsOf(procedure)) {
    const auto [entry, is_new] = renamed.emplace(symbol, symbol);
    if (is_new) entry->second.id = next_id++;
  }
  return renamed;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Ssa>> Reopen(const Procedure& procedure,
                                            InlineObserver* observer) {
  Builder values;
  ProcedureBuilder control(values);
  const auto input = [&](int index, Type type) {
    return values.Emit(Input{index, std::move(type)}, {},
                       {.name = procedure.variables[index].name});
  };
  std::map<Symbol, Extent> sizes;
  for (const auto& [symbol, variable] : procedure.sizes) {
    if (variable >= procedure.num_parameters) continue;
    sizes[symbol] = control.AddSize(input(variable, {DType::kI64, {}}),
                                    symbol.typical, symbol.least, symbol.name);
  }
  std::vector<Parameter> parameters;
  std::vector<ValueId> inputs;
  for (int i = 0; i < procedure.num_parameters; ++i) {
    auto [name, type] = procedure.variables[i];
    for (Extent& extent : type.shape) {
      extent = Substitute(extent, [&](const Symbol& x) { return sizes.at(x); });
    }
    inputs.push_back(input(i, type));
    parameters.push_back({std::move(name), std::move(type)});
  }
  YOLK_ASSIGN_OR_RETURN(const std::vector<ValueId> outputs,
                        Inline(procedure, inputs, values, control, observer));
  YOLK_ASSIGN_OR_RETURN(Steps steps, Nest(control.recording()));
  const auto parameter_of = [&](ValueId value) {
    const auto* given = values.node(value).As<Input>();
    return given != nullptr && given->index >= 0 ? given->index : kNone;
  };
  auto ssa = std::make_unique<Ssa>(std::move(parameters));
  YOLK_RETURN_IF_ERROR(Import(control.recording(), std::move(steps), outputs,
                              parameter_of, *ssa));
  Settle(*ssa);
  return ssa;
}

absl::StatusOr<Procedure> Close(Ssa& ssa, const Procedure& original) {
  YOLK_ASSIGN_OR_RETURN(Procedure procedure, Lower(ssa, original.num_printed));
  const std::map<Symbol, Symbol> renamed = OriginalSymbols(procedure, original);
  if (!renamed.empty()) procedure = WithSymbols(std::move(procedure), renamed);
  if (InterfaceOf(procedure) != InterfaceOf(original)) {
    return internal::Refuse("the sizes of its results would be other symbols");
  }
  return procedure;
}

}  // namespace yolk::ir::control
