#include "ir/control/finish/unset.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/control/sizes.h"

namespace yolk::ir::control {
namespace {

struct SizedPhis {
  std::vector<Symbol> sizes;
  std::vector<ValueId> arrays;
};

// What `step` feeds `phi`, which is `make()` if it was nothing.
ValueId FeedOf(Step& step, ValueId phi, absl::FunctionRef<ValueId()> make) {
  const auto at = std::ranges::lower_bound(step.feeds, phi, {}, &Feed::phi);
  if (at != step.feeds.end() && at->phi == phi) return at->value;
  return step.feeds.insert(at, {phi, make()})->value;
}

void FeedAll(Ssa& ssa, const SizedPhis& phis, Step& step) {
  Values& values = ssa.values;
  std::map<Symbol, ValueId> fed;
  for (const Symbol& symbol : phis.sizes) {
    fed[symbol] = FeedOf(step, values.definition(symbol),
                         [&] { return values.ValueOf(symbol.least); });
  }
  const auto on_this_edge = [&](const Symbol& symbol) {
    const auto size = fed.find(symbol);
    return size == fed.end() ? Extent(symbol)
                             : values.AddSize(size->second, symbol);
  };
  for (const ValueId phi : phis.arrays) {
    FeedOf(step, phi, [&] {
      Type type = values.type(phi);
      for (Extent& extent : type.shape)
        extent = Substitute(extent, on_this_edge);
      return Zeros(ssa, type);
    });
  }
}

}  // namespace

ValueId Zeros(Ssa& ssa, const Type& type) {
  Broadcast everywhere = {type.shape, {}};
  const ValueId zero =
      ssa.Emit(Constant{Tensor::Scalar(type.dtype, 0)}, {}, {}, kNone);
  return ssa.Emit(std::move(everywhere), {zero}, {}, kNone);
}

void FeedUnsetSizes(Ssa& ssa) {
  const Values& values = ssa.values;
  if (values.definitions().empty()) return;
  absl::flat_hash_map<Label, SizedPhis> by_label;
  for (const auto& [symbol, size] : values.definitions()) {
    if (size != kNone && values.kind(size) == Kind::kPhi) {
      by_label[values.label(size)].sizes.push_back(symbol);
    }
  }
  for (ValueId value = 0; value < values.size(); ++value) {
    if (values.kind(value) == Kind::kPhi && IsFlexible(values.type(value))) {
      by_label[values.label(value)].arrays.push_back(value);
    }
  }
  ForEachStep(ssa.body, [&](Step& step) {
    if (step.kind != Step::kJump && step.kind != Step::kLoop) return;
    const auto phis = by_label.find(step.label);
    if (phis != by_label.end()) FeedAll(ssa, phis->second, step);
  });
}

}  // namespace yolk::ir::control
