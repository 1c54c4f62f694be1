#include "ir/derivative/derivative.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "ir/axes.h"
#include "ir/derivative/cotangent.h"
#include "ir/derivative/value.h"
#include "ir/failure.h"
#include "support/status_macros.h"

namespace yolk::ir::derivative {
namespace {

// The values up to `last` to which a path of floats leads from a source.
class Varying {
 public:
  Varying(const Builder& builder, absl::Span<const ValueId> sources,
          ValueId last)
      : first_(last) {
    for (const ValueId source : sources) first_ = std::min(first_, source);
    slopes_.resize(last - first_ + 1);
    for (const ValueId source : sources) {
      if (source <= last) slopes_[source - first_] = kUnit;
    }
    for (ValueId value = first_; value <= last; ++value) {
      const Node& node = builder.node(value);
      if (!IsFloat(node.type.dtype) || contains(value)) continue;
      Slopes& slopes = slopes_[value - first_];
      for (const ValueId x : node.operands) slopes = std::max(slopes, Of(x));
      if (slopes == kUnit && !PicksOrAdds(builder.form(value))) slopes = kAny;
    }
  }

  bool contains(ValueId value) const { return Of(value) != kNone; }
  bool HasUnitSlopes(ValueId value) const { return Of(value) == kUnit; }

 private:
  // Of the operations on those paths.
  enum Slopes : uint8_t { kNone, kUnit, kAny };

  static bool PicksOrAdds(const Form& form) {
    if (const auto* map = std::get_if<form::Map>(&form)) {
      return map->function == Function::kAdd ||
             map->function == Function::kSubtract;
    }
    return std::holds_alternative<form::Movement>(form) ||
           std::holds_alternative<form::Pieces>(form) ||
           std::holds_alternative<form::Overwrite>(form) ||
           std::holds_alternative<form::IndexedRead>(form);
  }

  Slopes Of(ValueId value) const {
    return value < first_ ? kNone : slopes_[value - first_];
  }

  ValueId first_;
  std::vector<Slopes> slopes_;
};

absl::Status CheckSize(const Shape& batch, const Type& type) {
  absl::Status status = CheckShape(Concat(batch, type.shape));
  if (status.ok()) return status;
  return absl::InvalidArgumentError(
      absl::StrCat("the derivative is too large: ", status.message()));
}

// The backward pass: the cotangents of the variables, given that of `y`.
absl::StatusOr<std::vector<Cotangent>> PullBack(
    Value y, const Cotangent& seed, absl::Span<const ValueId> variables) {
  Emitter& emitter = y.emitter();
  const Varying varying(emitter.builder, variables, y.id());
  // Users come after their operands, so the last cotangent is always whole.
  absl::btree_map<ValueId, Cotangent> pending;
  absl::btree_map<ValueId, Cotangent> found;
  for (const ValueId variable : variables) {
    const Type type = emitter.builder.type(variable);
    YOLK_RETURN_IF_ERROR(CheckSize(seed.batch(), type));
    found.emplace(variable, seed.ZeroFor(type));
  }
  if (varying.contains(y.id())) pending.emplace(y.id(), seed);
  while (!pending.empty()) {
    const auto last = pending.extract(std::prev(pending.end()));
    if (const auto wanted = found.find(last.key()); wanted != found.end()) {
      wanted->second = last.mapped();
      continue;
    }
    if (last.mapped().is_zero()) continue;
    const Node node = emitter.builder.node(last.key());
    emitter.position = node.origin.position;
    const Cotangent g = last.mapped().Gathered();
    Site at{.result = {emitter, last.key()}};
    for (const ValueId x : node.operands) at.operands.emplace_back(emitter, x);
    for (at.index = 0; at.index < std::ssize(node.operands); ++at.index) {
      const Value x = at.operand();
      if (!varying.contains(x.id())) continue;
      at.has_unit_slopes = varying.HasUnitSlopes(x.id());
      YOLK_RETURN_IF_ERROR(CheckSize(seed.batch(), x.type()));
      const CotangentOr share = std::visit(
          [&](const auto& op) { return op.PullBack(g, at); }, node.op);
      if (!share.ok()) {
        return Failure(share.status().code(), share.status().message(), 0,
                       node.origin.position);
      }
      const auto [entry, is_new] = pending.try_emplace(x.id(), *share);
      if (!is_new) entry->second += *share;
    }
  }
  std::vector<Cotangent> cotangents;
  for (const ValueId x : variables) cotangents.push_back(found.at(x));
  return cotangents;
}

// The forward pass: `seed` times the transposed Jacobian. A backward pass is
// linear in its seed, so this is the backward pass through a backward pass. The
// first one is left unused.
absl::StatusOr<Value> PushForward(Value y, ValueId variable,
                                  const Cotangent& seed) {
  Emitter& emitter = y.emitter();
  const Value any(emitter, emitter.builder.AddVariable(FillLike(y, 0).id()));
  YOLK_ASSIGN_OR_RETURN(const std::vector<Cotangent> linear,
                        PullBack(y, Cotangent::Of(any, 0), {variable}));
  YOLK_ASSIGN_OR_RETURN(const std::vector<Cotangent> transposed,
                        PullBack(linear[0].Evaluate(), seed, {any.id()}));
  return Cast(transposed[0].Evaluate(), seed.type().dtype);
}

Emitter EmitterAt(Builder& builder, ValueId y) {
  return {builder, builder.node(y).origin.position};
}

}  // namespace

// Whatever a pass cannot keep structured has the size of a value times that of
// the identity that it starts from. So it starts from the smaller end.
absl::StatusOr<std::vector<ValueId>> Jacobians(
    Builder& builder, ValueId y, absl::Span<const ValueId> variables) {
  Emitter emitter = EmitterAt(builder, y);
  const Value result(emitter, y);
  double inputs = 0;
  for (const ValueId x : variables) {
    inputs += static_cast<double>(builder.type(x).elements());
  }
  std::vector<ValueId> jacobians;
  if (inputs >= static_cast<double>(result.type().elements())) {
    YOLK_ASSIGN_OR_RETURN(
        const std::vector<Cotangent> cotangents,
        PullBack(result, Cotangent::Identity(emitter, result.type()),
                 variables));
    for (const Cotangent& g : cotangents) {
      jacobians.push_back(g.Evaluate().id());
    }
    return jacobians;
  }
  for (const ValueId x : variables) {
    const Type type = Value(emitter, x).type();
    YOLK_ASSIGN_OR_RETURN(
        const Value transposed,
        PushForward(result, x, Cotangent::Identity(emitter, type)));
    const Dims front = Iota(type.rank());
    const Dims order = Concat(Complement(front, transposed.rank()), front);
    jacobians.push_back(Transposed(transposed, order).id());
  }
  return jacobians;
}

absl::StatusOr<ValueId> VectorJacobianProduct(Builder& builder, ValueId y,
                                              ValueId variable,
                                              ValueId weights) {
  Emitter emitter = EmitterAt(builder, y);
  const Value result(emitter, y);
  const Value seed = Cast({emitter, weights}, result.dtype());
  YOLK_ASSIGN_OR_RETURN(
      const std::vector<Cotangent> cotangents,
      PullBack(result, Cotangent::Of(seed, seed.rank() - result.rank()),
               {variable}));
  return cotangents[0].Evaluate().id();
}

absl::StatusOr<ValueId> JacobianVectorProduct(Builder& builder, ValueId y,
                                              ValueId variable,
                                              ValueId weights) {
  Emitter emitter = EmitterAt(builder, y);
  const Value seed(emitter, weights);
  const int batch_rank = seed.rank() - builder.type(variable).rank();
  YOLK_ASSIGN_OR_RETURN(
      const Value product,
      PushForward({emitter, y}, variable, Cotangent::Of(seed, batch_rank)));
  return product.id();
}

}  // namespace yolk::ir::derivative
