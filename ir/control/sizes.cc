#include "ir/control/sizes.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/control/walk.h"
#include "support/check.h"

namespace yolk::ir {

void CollectSymbols(const Window& window, Symbols& symbols) {
  CollectSymbols(window.view, symbols);
  for (const Shift& shift : window.shifts) {
    CollectSymbols(shift.stride, symbols);
    CollectSymbols(shift.extent, symbols);
  }
}

void CollectSymbols(const Compute& compute, Symbols& symbols) {
  CollectSymbols(compute.program, symbols);
  for (const auto* places : {&compute.inputs, &compute.outputs}) {
    for (const Place& place : *places) {
      if (place.window) CollectSymbols(*place.window, symbols);
    }
  }
}

void CollectSymbols(const Procedure& procedure, Symbols& symbols) {
  for (const Variable& variable : procedure.variables) {
    CollectSymbols(variable.type.shape, symbols);
  }
  ForEachCompute(procedure.body, [&](const Compute& compute) {
    for (const SizeBinding& size : compute.sizes) symbols.insert(size.symbol);
  });
}

Window MapExtents(Window window, ExtentMap map) {
  for (Extent& extent : window.view.shape) extent = map(extent);
  for (Extent& stride : window.view.strides) stride = map(stride);
  window.view.offset = map(window.view.offset);
  for (Shift& shift : window.shifts) {
    shift.stride = map(shift.stride);
    shift.extent = map(shift.extent);
  }
  return window;
}

Extent Substitute(Extent extent,
                  absl::FunctionRef<Extent(const Symbol&)> replace) {
  if (extent.is_constant()) return extent;
  Extent sum = 0;
  for (const auto& [factors, coefficient] : extent.terms()) {
    Extent product = coefficient;
    for (const Symbol& symbol : factors) product *= replace(symbol);
    sum += product;
  }
  return sum;
}

Procedure WithSymbols(Procedure procedure,
                      const std::map<Symbol, Symbol>& renamed) {
  const auto new_symbol = [&](const Symbol& symbol) -> const Symbol& {
    const auto found = renamed.find(symbol);
    return found == renamed.end() ? symbol : found->second;
  };
  const auto new_extent = [&](Extent extent) {
    return Substitute(extent, [&](const Symbol& symbol) {
      return Extent(new_symbol(symbol));
    });
  };
  const auto rebind = [&](std::vector<SizeBinding>& sizes) {
    for (SizeBinding& size : sizes) size.symbol = new_symbol(size.symbol);
    std::ranges::sort(sizes, {}, &SizeBinding::symbol);
  };
  for (Variable& variable : procedure.variables) {
    for (Extent& extent : variable.type.shape) extent = new_extent(extent);
  }
  rebind(procedure.sizes);
  ForEachCompute(procedure.body, [&](Compute& compute) {
    if (compute.sizes.empty()) return;
    rebind(compute.sizes);
    absl::StatusOr<Program> program = MapExtents(compute.program, new_extent);
    YOLK_CHECK(program.ok());
    compute.program = *std::move(program);
    for (auto* places : {&compute.inputs, &compute.outputs}) {
      for (auto& [variable, window] : *places) {
        if (window) window = MapExtents(*std::move(window), new_extent);
      }
    }
  });
  return procedure;
}

}  // namespace yolk::ir
