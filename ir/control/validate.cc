#include "ir/control/validate.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "ir/control/sizes.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

using internal::Refuse;

// Whether each axis steps over all that the axes of smaller stride span. That
// holds of any slice of any transpose.
bool RepeatsNothing(const View& view) {
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    const int64_t extent = view.shape[axis].constant();
    if (extent < 2) continue;
    axes.emplace_back(std::abs(view.strides[axis].constant()), extent);
  }
  std::ranges::sort(axes);
  int64_t span = 0;
  for (const auto& [stride, extent] : axes) {
    if (stride <= span) return false;
    span += stride * (extent - 1);
  }
  return true;
}

class Validator {
 public:
  explicit Validator(const Procedure& procedure)
      : procedure_(procedure), is_counting_(procedure.variables.size()) {}

  absl::Status Run() {
    const int num_parameters = procedure_.num_parameters;
    if (num_parameters < 0 ||
        num_parameters > std::ssize(procedure_.variables) ||
        procedure_.num_printed < 0 ||
        procedure_.num_printed > std::ssize(procedure_.results)) {
      return Refuse("a procedure miscounts its parameters or what it prints");
    }
    for (const Variable& variable : procedure_.variables) {
      YOLK_RETURN_IF_ERROR(CheckShape(variable.type.shape));
    }
    absl::flat_hash_set<VariableId> results;
    for (const VariableId result : procedure_.results) {
      YOLK_RETURN_IF_ERROR(CheckAssignable(result));
      if (!results.insert(result).second) {
        return Refuse("variable ", result, " is two results");
      }
    }
    YOLK_RETURN_IF_ERROR(CheckSizesOfSignature());
    return Check(procedure_.body);
  }

  absl::Status operator()(const Compute& compute) {
    const Program& program = compute.program;
    if (compute.inputs.size() != program.parameters.size() ||
        compute.outputs.size() != program.outputs.size()) {
      return Refuse("a program lacks a place, or has one too many");
    }
    for (size_t i = 0; i < compute.inputs.size(); ++i) {
      YOLK_RETURN_IF_ERROR(Check(compute.inputs[i], program.parameters[i].type,
                                 /*is_written=*/false));
    }
    for (size_t i = 0; i < compute.outputs.size(); ++i) {
      YOLK_RETURN_IF_ERROR(CheckAssignable(compute.outputs[i].variable));
      YOLK_RETURN_IF_ERROR(Check(compute.outputs[i],
                                 program.type(program.outputs[i]),
                                 /*is_written=*/true));
    }
    return Check(compute.sizes, SymbolsOf(compute));
  }

  absl::Status operator()(const If& branch) {
    YOLK_RETURN_IF_ERROR(CheckType(branch.condition, {DType::kBool, {}}));
    YOLK_RETURN_IF_ERROR(Check(branch.then));
    return Check(branch.otherwise);
  }

  absl::Status operator()(const Block& block) {
    return Check(block.label, block.body);
  }

  absl::Status operator()(const Loop& loop) {
    if (!loop.range) return Check(loop.label, loop.body);
    const auto& [counter, start, stop, step] = *loop.range;
    for (const auto& variable : {start.variable, stop.variable, step.variable,
                                 std::optional(counter)}) {
      if (variable) YOLK_RETURN_IF_ERROR(CheckIndex(*variable));
    }
    if (!step.variable && step.constant == 0) {
      return Refuse("the step of a range is zero");
    }
    YOLK_RETURN_IF_ERROR(CheckAssignable(counter));
    is_counting_[counter] = true;
    YOLK_RETURN_IF_ERROR(Check(loop.label, loop.body));
    is_counting_[counter] = false;
    return absl::OkStatus();
  }

  absl::Status operator()(const Jump& jump) {
    if (open_labels_.contains(jump.label)) return absl::OkStatus();
    return Refuse("a jump to label ", jump.label, " is not inside it");
  }

  absl::Status operator()(const Fail& fail) {
    const bool is_error = fail.code > absl::StatusCode::kOk &&
                          fail.code <= absl::StatusCode::kUnauthenticated;
    return is_error ? absl::OkStatus() : Refuse("a failure has no error code");
  }

 private:
  absl::Status CheckSizesOfSignature() const {
    Symbols symbols;
    for (int i = 0; i < procedure_.num_parameters; ++i) {
      CollectSymbols(procedure_.variables[i].type.shape, symbols);
    }
    for (const auto& [symbol, variable] : procedure_.sizes) {
      if (symbols.contains(symbol) && variable >= procedure_.num_parameters) {
        return Refuse("a parameter has the size ", ToString(Extent(symbol)),
                      ", which is no parameter");
      }
    }
    for (const VariableId result : procedure_.results) {
      CollectSymbols(procedure_.variables[result].type.shape, symbols);
    }
    return Check(procedure_.sizes, std::move(symbols));
  }

  absl::Status Check(const std::vector<SizeBinding>& sizes,
                     Symbols unbound) const {
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (i > 0 && sizes[i - 1].symbol.id >= sizes[i].symbol.id) {
        return Refuse("the symbols that are bound do not ascend");
      }
      YOLK_RETURN_IF_ERROR(CheckIndex(sizes[i].variable));
      unbound.erase(sizes[i].symbol);
    }
    if (unbound.empty()) return absl::OkStatus();
    return Refuse("nothing binds the size ",
                  ToString(Extent(*unbound.begin())));
  }

  absl::Status Check(const Statements& statements) {
    if (statements.empty()) return absl::OkStatus();
    if (++depth_ > kMaxStatementDepth) return TooDeep();
    for (const Statement& statement : statements) {
      YOLK_RETURN_IF_ERROR(std::visit(*this, statement.kind));
    }
    --depth_;
    return absl::OkStatus();
  }

  absl::Status Check(Label label, const Statements& body) {
    if (!labels_.insert(label).second) {
      return Refuse("two statements have label ", label);
    }
    open_labels_.insert(label);
    YOLK_RETURN_IF_ERROR(Check(body));
    open_labels_.erase(label);
    return absl::OkStatus();
  }

  absl::Status Check(const Place& place, const Type& type,
                     bool is_written) const {
    YOLK_RETURN_IF_ERROR(CheckExists(place.variable));
    const Type& whole = procedure_.variables[place.variable].type;
    if (!place.window) {
      const bool adapts = IsFlexible(whole) && whole.dtype == type.dtype &&
                          whole.rank() == type.rank();
      return adapts ? absl::OkStatus() : CheckType(place.variable, type);
    }
    if (type != Type{whole.dtype, place.window->view.shape}) {
      return Refuse("a window of ", ToString(whole), " is no ", ToString(type));
    }
    for (const Shift& shift : place.window->shifts) {
      YOLK_RETURN_IF_ERROR(CheckIndex(shift.index));
    }
    return CheckWindow(*place.window, whole, is_written);
  }

  absl::Status CheckExists(VariableId variable) const {
    const bool exists =
        variable >= 0 && variable < std::ssize(procedure_.variables);
    return exists ? absl::OkStatus()
                  : Refuse("there is no variable ", variable);
  }

  absl::Status CheckType(VariableId variable, const Type& type) const {
    YOLK_RETURN_IF_ERROR(CheckExists(variable));
    const Type& actual = procedure_.variables[variable].type;
    if (actual == type) return absl::OkStatus();
    return Refuse("variable ", variable, " is ", ToString(actual), ", not ",
                  ToString(type));
  }

  absl::Status CheckIndex(VariableId variable) const {
    return CheckType(variable, {DType::kI64, {}});
  }

  absl::Status CheckAssignable(VariableId variable) const {
    YOLK_RETURN_IF_ERROR(CheckExists(variable));
    if (variable < procedure_.num_parameters || is_counting_[variable]) {
      return Refuse("variable ", variable, " is a parameter or a counter");
    }
    return absl::OkStatus();
  }

  const Procedure& procedure_;
  std::vector<bool> is_counting_;  // By variable.
  absl::flat_hash_set<Label> labels_, open_labels_;
  int depth_ = 0;
};

}  // namespace

absl::Status Validate(const Procedure& procedure) {
  return Validator(procedure).Run();
}

absl::Status CheckWindow(const Window& window, const Type& type,
                         bool is_written) {
  const View& view = window.view;
  YOLK_RETURN_IF_ERROR(CheckShape(view.shape));
  if (view.strides.size() != view.shape.size()) {
    return Refuse("a window needs one stride for each axis");
  }
  if (IsFlexible(type) || !SymbolsOf(window).empty()) return absl::OkStatus();
  // A shift is one more axis of all that the window may cover.
  View reach = view;
  for (const Shift& shift : window.shifts) {
    reach.shape.push_back(shift.extent);
    reach.strides.push_back(shift.stride);
  }
  // Doubles cannot overflow, and are exact up to the size of any array.
  double lowest = view.offset.constant(), highest = lowest;
  bool is_sane = std::abs(lowest) <= kMaxElements, is_empty = false;
  for (size_t axis = 0; axis < reach.shape.size(); ++axis) {
    const double stride = reach.strides[axis].constant();
    const double extent = reach.shape[axis].constant();
    is_sane &= extent >= 0 && extent <= kMaxElements &&
               std::abs(stride) <= kMaxElements;
    is_empty |= extent == 0;
    (stride < 0 ? lowest : highest) += stride * std::max(extent - 1, 0.0);
  }
  const double limit = is_empty ? kMaxElements : type.elements();
  if (!is_sane || lowest < (is_empty ? -limit : 0) || highest >= limit) {
    return Refuse("a window of shape ", ToString(view.shape), " leaves ",
                  ToString(type));
  }
  if (is_written && !is_empty && !RepeatsNothing(view)) {
    return Refuse("a window that is written repeats an element");
  }
  return absl::OkStatus();
}

absl::Status TooDeep() {
  return absl::ResourceExhaustedError(
      absl::StrCat("loops and branches nest more than ", kMaxStatementDepth,
                   " levels deep"));
}

}  // namespace yolk::ir
