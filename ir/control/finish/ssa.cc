#include "ir/control/finish/ssa.h"

#include <algorithm>
#include <optional>
#include <variant>

#include "ir/control/finish/unset.h"
#include "ir/control/sizes.h"
#include "ir/control/windows.h"
#include "support/check.h"
#include "support/status_macros.h"

namespace yolk::ir::control {
namespace {

bool AreInRange(const Tensor* indices, const Shift& shift) {
  for (int64_t i = 0; indices != nullptr && i < indices->size(); ++i) {
    if (!Resolve(shift, indices->GetInteger(i))) return false;
  }
  return indices != nullptr;
}

// Replaces each Require by those of the checks behind its value, less the ones
// that an earlier step has surely made. What a branch, a range or an output
// needs is required too, so its failure stays whatever is simplified.
class CheckFinder {
 public:
  explicit CheckFinder(Ssa& ssa)
      : ssa_(ssa), scope_of_(ssa.values.size(), kNone) {
    for (ValueId value = 0; value < ssa.values.size(); ++value) {
      const bool cannot_fail =
          ssa.checks(value).empty() &&
          std::ranges::all_of(ssa.values.needs(value),
                              [&](ValueId x) { return IsChecked(x); });
      if (cannot_fail) scope_of_[value] = 0;
    }
  }

  void Rewrite(Steps& steps) {
    const int scope = is_open_.size();
    is_open_.push_back(true);
    Steps rewritten;
    for (Step& step : steps) {
      for (const ValueId operand : step.operands) {
        Require(operand, step.position, scope, rewritten);
      }
      if (step.kind == Step::kRequire) continue;
      Rewrite(step.body);
      Rewrite(step.otherwise);
      rewritten.push_back(std::move(step));
    }
    steps = std::move(rewritten);
    is_open_[scope] = false;
  }

 private:
  bool IsChecked(ValueId value) const {
    return scope_of_[value] != kNone && is_open_[scope_of_[value]];
  }

  void Require(ValueId root, Position position, int scope, Steps& steps) {
    for (std::vector<ValueId> stack = {root}; !stack.empty();) {
      const ValueId value = stack.back();
      const size_t height = stack.size();
      int innermost = 0;
      const auto need = [&](ValueId x) {
        if (!IsChecked(x)) stack.push_back(x);
        innermost = std::max(innermost, scope_of_[x]);
      };
      if (!IsChecked(value)) {
        std::ranges::for_each(ssa_.values.needs(value), need);
        const ValueIds& checks = ssa_.checks(value);
        const bool is_check = checks == ValueIds{value};
        if (!is_check) std::ranges::for_each(checks, need);
        if (stack.size() > height) continue;
        if (is_check) steps.push_back({Step::kRequire, position, {value}});
        scope_of_[value] = is_check ? scope : innermost;
      }
      stack.pop_back();
    }
  }

  Ssa& ssa_;
  std::vector<bool> is_open_ = {true};  // By scope.
  std::vector<int> scope_of_;  // By value: where all its checks have been made.
};

// `list` in its own order, but with what each value needs moved before it.
std::vector<ValueId> NeedsFirst(const Values& values,
                                const std::vector<ValueId>& list) {
  enum State : uint8_t { kNew, kOpen, kDone };
  std::vector<State> states(values.size(), kNew);
  std::vector<ValueId> ordered;
  for (std::vector<ValueId> stack(list.rbegin(), list.rend());
       !stack.empty();) {
    const ValueId value = stack.back();
    if (states[value] == kNew) {
      states[value] = kOpen;
      for (const ValueId x : values.needs(value)) {
        if (states[x] == kNew) stack.push_back(x);
      }
      continue;
    }
    stack.pop_back();
    if (std::exchange(states[value], kDone) == kOpen) ordered.push_back(value);
  }
  return ordered;
}

absl::Status CheckDefined(const Values& values, const Symbols& symbols) {
  for (const Symbol& symbol : symbols) {
    if (values.definition(symbol) != kNone) continue;
    return internal::Refuse("nothing defines the size ",
                            ToString(Extent(symbol)));
  }
  return absl::OkStatus();
}

absl::Status BindParameterSizes(const Values& source,
                                absl::FunctionRef<int(ValueId)> parameter_of,
                                Ssa& ssa) {
  Symbols symbols;
  for (const auto& [name, type] : ssa.parameters) {
    CollectSymbols(type.shape, symbols);
  }
  YOLK_RETURN_IF_ERROR(CheckDefined(source, symbols));
  for (const Symbol& symbol : symbols) {
    const int parameter = parameter_of(source.definition(symbol));
    if (parameter == kNone) {
      return internal::Refuse("a parameter has the size ",
                              ToString(Extent(symbol)),
                              ", which is no parameter");
    }
    ssa.parameter_sizes.push_back({symbol, parameter});
  }
  return absl::OkStatus();
}

// Where a scalar must be in a variable, that of its definition will do.
ValueId WithoutSize(const Values& values, ValueId value) {
  const auto* size = values.node(value).As<Size>();
  const std::optional<Symbol> symbol =
      size != nullptr ? size->extent.AsSymbol() : std::nullopt;
  return symbol ? values.definition(*symbol) : value;
}

}  // namespace

// A reference to a node's origin would not outlast the adding of checks.
// NOLINTBEGIN(performance-unnecessary-value-param)
ValueId Ssa::Emit(Op op, const ValueIds& operands, Origin origin, Time time) {
  absl::InlinedVector<const Type*, 3> types;
  for (const ValueId operand : operands) types.push_back(&values.type(operand));
  const Form form = FormOf(op, types);
  std::optional<int> axis;
  if (const auto* read = std::get_if<form::IndexedRead>(&form)) {
    axis = read->axis;
  } else if (const auto* write = std::get_if<form::IndexedWrite>(&form)) {
    axis = write->axis;
  }
  ValueIds checks;
  if (axis && !AreInRange(values.constant(operands[1]),
                          {.extent = types[0]->shape[*axis]})) {
    checks = {Emit(WrapIndices{types[0]->shape, *axis}, {operands[1]},
                   {origin.position}, time)};
  }
  const auto* routine = std::get_if<form::Routine>(&form);
  const bool can_fail = routine != nullptr && !routine->failure_message.empty();
  const ValueId value = builder.Emit(std::move(op), operands, origin);
  return Note(value, time, can_fail ? ValueIds{value} : checks);
}

ValueId Ssa::Read(ValueId array, const Window& window, Origin origin,
                  Time time) {
  ValueIds checks = ChecksOf(window, time);
  return Note(values.Read(array, window, origin), time, std::move(checks));
}

ValueId Ssa::Write(ValueId array, const Window& window, ValueId elements,
                   Origin origin, Time time) {
  ValueIds checks = ChecksOf(window, time);
  return Note(values.Write(array, window, elements, origin), time,
              std::move(checks));
}
// NOLINTEND(performance-unnecessary-value-param)

ValueId Ssa::AddLike(const Values& source, ValueId model,
                     const ValueIds& operands, Time time) {
  const Node& like = source.node(model);
  switch (source.kind(model)) {
    case Kind::kOperation:
    case Kind::kParameter:
      return Emit(like.op, operands, like.origin, time);
    case Kind::kPhi:
      return Note(values.AddPhi(source.label(model), like.type, like.origin),
                  time, {});
    case Kind::kCounter:
      return Note(values.AddCounter(source.label(model), like.origin), time,
                  {});
    case Kind::kUnset:
      return IsFlexible(like.type) ? Zeros(*this, like.type)
                                   : values.Unset(like.type);
    case Kind::kRead:
      return Read(operands[0], WithIndices(source.window(model), operands),
                  like.origin, time);
    case Kind::kWrite:
      return Write(operands[0], WithIndices(source.window(model), operands),
                   operands[1], like.origin, time);
    case Kind::kCheck: {
      const ValueIds checks =
          ChecksOf(WithIndices(source.window(model), operands), time);
      return checks.empty() ? operands[0] : checks[0];
    }
  }
  YOLK_UNREACHABLE();
}

Time Ssa::time(ValueId value) const {
  return value < std::ssize(notes_) ? notes_[value].time : kNone;
}

const ValueIds& Ssa::checks(ValueId value) const {
  static const ValueIds& none = *new ValueIds;
  return value < std::ssize(notes_) ? notes_[value].checks : none;
}

std::vector<ValueId> Ssa::LiveValues() const {
  std::vector<ValueId> live =
      Cone(values, body, outputs, [](ValueId) { return false; });
  return values.definitions().empty() ? live : NeedsFirst(values, live);
}

ValueIds Ssa::ChecksOf(const Window& window, Time time) {
  ValueIds checks;
  for (const Shift& shift : window.shifts) {
    if (AreInRange(values.constant(shift.index), shift)) continue;
    const ValueId check = values.Check(shift);
    checks.push_back(Note(check, time, {check}));
  }
  return checks;
}

ValueId Ssa::Note(ValueId value, Time time, ValueIds checks) {
  notes_.resize(values.size());
  Notes& notes = notes_[value];
  if (notes.time == kNone) notes.time = time;
  notes.checks = std::move(checks);
  return value;
}

absl::Status Import(const Recording& recording, Steps steps,
                    absl::Span<const ValueId> outputs,
                    absl::FunctionRef<int(ValueId)> parameter_of, Ssa& ssa) {
  const Values& source = recording.values;
  YOLK_RETURN_IF_ERROR(BindParameterSizes(source, parameter_of, ssa));
  for (const auto& [symbol, size] : source.definitions()) {
    ssa.values.Define(symbol, kNone);
  }
  const auto is_parameter = [&](ValueId x) { return parameter_of(x) != kNone; };
  std::vector<ValueId> copies(source.size(), kNone);
  const auto rename = [&](auto& list) {
    for (ValueId& value : list) value = copies[value];
  };
  const auto copy = [&](ValueId value) {
    const bool has_home =
        !recording.WasRewound(value) && !recording.postponed.contains(value);
    const Time time = has_home ? value : kNone;
    if (is_parameter(value)) {
      return ssa.Emit(Input{parameter_of(value), source.type(value)}, {},
                      source.node(value).origin, time);
    }
    ValueIds operands = source.operands(value);
    rename(operands);
    if (source.builder().IsVariable(value)) return operands[0];
    if (source.kind(value) != Kind::kOperation) {
      for (ValueId& x : operands) x = WithoutSize(ssa.values, x);
    }
    return ssa.AddLike(source, value, operands, time);
  };
  for (const ValueId value : Cone(source, steps, outputs, is_parameter)) {
    if (!is_parameter(value)) {
      YOLK_RETURN_IF_ERROR(CheckDefined(ssa.values, source.symbols(value)));
    }
    copies[value] = copy(value);
    if (const Symbol* symbol = source.symbol_of(value)) {
      ssa.values.Define(*symbol, copies[value]);
    }
  }
  ForEachStep(steps, [&](Step& step) {
    for (ValueId& x : step.operands) x = WithoutSize(ssa.values, copies[x]);
    if (step.counter != kNone) step.counter = copies[step.counter];
    std::erase_if(step.feeds, [&](const Feed& feed) {
      const bool needs_size = IsFlexible(source.type(feed.phi)) ||
                              source.symbol_of(feed.phi) != nullptr;
      return copies[feed.phi] == kNone || is_parameter(feed.phi) ||
             (needs_size && source.kind(feed.value) == Kind::kUnset);
    });
    for (Feed& feed : step.feeds) {
      feed = {copies[feed.phi], copies[feed.value]};
      // A Size can be computed straight into the variable of the phi.
      const ValueId size = WithoutSize(ssa.values, feed.value);
      if (ssa.values.kind(size) == Kind::kPhi) feed.value = size;
    }
  });
  ssa.outputs.assign(outputs.begin(), outputs.end());
  rename(ssa.outputs);
  ssa.body = std::move(steps);
  FeedUnsetSizes(ssa);
  ssa.body.push_back({.kind = Step::kRequire,
                      .operands = {ssa.outputs.begin(), ssa.outputs.end()}});
  CheckFinder(ssa).Rewrite(ssa.body);
  return absl::OkStatus();
}

}  // namespace yolk::ir::control
