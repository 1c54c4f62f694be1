#include "ir/control/interpreter.h"

#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "ir/control/sizes.h"
#include "ir/control/validate.h"
#include "ir/control/windows.h"
#include "ir/failure.h"
#include "ir/interpreter.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

// Calls `visit` with each element's row-major position, and its place in
// `view`, which has no symbols.
void ForEachPlace(const View& view,
                  absl::FunctionRef<void(int64_t, int64_t)> visit) {
  const Dims shape = view.shape.constants(), strides = view.strides.constants();
  for (int64_t i = 0, size = NumElements(view.shape).constant(); i < size;
       ++i) {
    int64_t place = view.offset.constant(), rest = i;
    for (int axis = std::ssize(shape) - 1; axis >= 0; --axis) {
      place += rest % shape[axis] * strides[axis];
      rest /= shape[axis];
    }
    visit(i, place);
  }
}

// What only a fault of a front end or of a pass can cause.
absl::Status Broken(const auto&... parts) {
  return absl::InternalError(absl::StrCat("broken procedure: ", parts...));
}

absl::StatusOr<Tensor> Gathered(const Tensor& whole, const View& view) {
  YOLK_ASSIGN_OR_RETURN(Tensor part,
                        Tensor::Allocate({whole.type().dtype, view.shape}));
  ForEachPlace(view,
               [&](int64_t i, int64_t at) { part.SetFrom(i, whole, at); });
  return part;
}

class Machine {
 public:
  // The label that a statement jumps to, or nullopt if it runs to its end.
  using Outcome = absl::StatusOr<std::optional<Label>>;

  Machine(const Procedure& procedure,
          absl::FunctionRef<absl::Status()> keep_going)
      : procedure_(procedure), keep_going_(keep_going) {}

  absl::StatusOr<std::vector<Tensor>> Call(absl::Span<const Tensor> inputs) {
    YOLK_RETURN_IF_ERROR(CheckInputs(inputs));
    variables_.assign(inputs.begin(), inputs.end());
    while (variables_.size() < procedure_.variables.size()) {
      const Type& type = procedure_.variables[variables_.size()].type;
      std::optional<Tensor>& zeros = variables_.emplace_back();
      if (IsFlexible(type)) continue;
      YOLK_ASSIGN_OR_RETURN(zeros, Tensor::Allocate(type));
      std::memset(zeros->data(), 0, type.bytes());
    }
    YOLK_RETURN_IF_ERROR(Run(procedure_.body).status());
    YOLK_ASSIGN_OR_RETURN(const Sizes sizes, Bind(procedure_.sizes));
    std::vector<Tensor> results;
    results.reserve(procedure_.results.size());
    for (const VariableId result : procedure_.results) {
      YOLK_RETURN_IF_ERROR(CheckHolds(
          result, WithSizes(procedure_.variables[result].type, sizes)));
      results.push_back(*variables_[result]);
    }
    return results;
  }

  Outcome operator()(const Compute& compute) {
    YOLK_ASSIGN_OR_RETURN(const Sizes sizes, Bind(compute.sizes));
    std::vector<Tensor> inputs;
    for (size_t i = 0; i < compute.inputs.size(); ++i) {
      YOLK_ASSIGN_OR_RETURN(const std::optional<View> view,
                            Locate(compute.inputs[i], sizes));
      YOLK_ASSIGN_OR_RETURN(
          Tensor input,
          Load(compute.inputs[i].variable, view,
               WithSizes(compute.program.parameters[i].type, sizes)));
      inputs.push_back(std::move(input));
    }
    std::vector<std::optional<View>> targets;
    for (const Place& place : compute.outputs) {
      YOLK_ASSIGN_OR_RETURN(targets.emplace_back(), Locate(place, sizes));
    }
    YOLK_ASSIGN_OR_RETURN(const std::vector<Tensor> outputs,
                          Evaluate(compute.program, sizes, inputs));
    for (size_t i = 0; i < outputs.size(); ++i) {
      YOLK_RETURN_IF_ERROR(
          Store(compute.outputs[i].variable, targets[i], outputs[i]));
    }
    return std::nullopt;
  }

  Outcome operator()(const If& branch) {
    return Run(Scalar(branch.condition) != 0 ? branch.then : branch.otherwise);
  }

  Outcome operator()(const Block& block) {
    return RunInside(block.label, block.body);
  }

  Outcome operator()(const Loop& loop) {
    // Wide enough that the step past the end cannot overflow.
    __int128_t next = 0, stop = 1, step = 0;
    if (loop.range) {
      next = ValueOf(loop.range->start);
      stop = ValueOf(loop.range->stop);
      step = ValueOf(loop.range->step);
    }
    for (; step < 0 ? next > stop : next < stop; next += step) {
      YOLK_RETURN_IF_ERROR(keep_going_());
      if (loop.range) variables_[loop.range->counter]->SetInteger(0, next);
      Outcome outcome = RunInside(loop.label, loop.body);
      if (!outcome.ok() || *outcome) return outcome;
    }
    return std::nullopt;
  }

  Outcome operator()(const Jump& jump) { return jump.label; }

  Outcome operator()(const Fail& fail) {
    return Failure(fail.code, fail.message, 0, position_);
  }

 private:
  Outcome Run(const Statements& statements) {
    for (const Statement& statement : statements) {
      position_ = statement.position;
      Outcome outcome = std::visit(*this, statement.kind);
      if (!outcome.ok() || *outcome) return outcome;
    }
    return std::nullopt;
  }

  // A jump to `label` is the same as running to the end.
  Outcome RunInside(Label label, const Statements& body) {
    Outcome outcome = Run(body);
    if (outcome.ok() && *outcome == label) return std::nullopt;
    return outcome;
  }

  int64_t Scalar(VariableId variable) const {
    return variables_[variable]->GetInteger(0);
  }
  int64_t ValueOf(const Bound& bound) const {
    return bound.variable ? Scalar(*bound.variable) : bound.constant;
  }

  absl::Status CheckInputs(absl::Span<const Tensor> inputs) const {
    Sizes sizes;
    for (const auto& [symbol, variable] : procedure_.sizes) {
      if (variable >= procedure_.num_parameters ||
          variable >= std::ssize(inputs) ||
          inputs[variable].type() != procedure_.variables[variable].type) {
        continue;
      }
      sizes[symbol] = inputs[variable].GetInteger(0);
      if (sizes[symbol] >= symbol.least) continue;
      return Failure(
          absl::StatusCode::kInvalidArgument,
          absl::StrCat("the size ", ToString(Extent(symbol)),
                       " is $0, but must be at least ", symbol.least),
          sizes[symbol], {});
    }
    // A program with no nodes checks the types.
    Program signature;
    for (int i = 0; i < procedure_.num_parameters; ++i) {
      const auto& [name, type] = procedure_.variables[i];
      signature.parameters.push_back({name, WithSizes(type, sizes)});
    }
    return Interpret(signature, inputs).status();
  }

  absl::StatusOr<Sizes> Bind(const std::vector<SizeBinding>& bindings) const {
    Sizes sizes;
    for (const auto& [symbol, variable] : bindings) {
      sizes[symbol] = Scalar(variable);
      if (sizes[symbol] >= symbol.least) continue;
      return Broken("the size ", ToString(Extent(symbol)), " is ",
                    sizes[symbol], ", below its least value, ", symbol.least);
    }
    return sizes;
  }

  absl::StatusOr<std::vector<Tensor>> Evaluate(
      const Program& program, const Sizes& sizes,
      absl::Span<const Tensor> inputs) const {
    if (sizes.empty()) return Interpret(program, inputs);
    const absl::StatusOr<Program> sized = WithSizes(program, sizes);
    if (sized.ok()) return Interpret(*sized, inputs);
    if (!absl::IsResourceExhausted(sized.status())) {
      return Broken(sized.status().message());
    }
    return Failure(sized.status().code(), sized.status().message(), 0,
                   position_);
  }

  // Nullopt for the whole of a variable.
  absl::StatusOr<std::optional<View>> Locate(const Place& place,
                                             const Sizes& sizes) const {
    if (!place.window) return std::nullopt;
    Window window = MapExtents(
        *place.window, [&](Extent extent) { return extent.With(sizes); });
    for (const Shift& shift : window.shifts) {
      const std::optional<Extent> steps = Resolve(shift, Scalar(shift.index));
      if (!steps) {
        return Failure(absl::StatusCode::kOutOfRange,
                       IndexFailureMessage(shift), Scalar(shift.index),
                       shift.position);
      }
      window.view.offset += *steps * shift.stride;
    }
    return window.view;
  }

  absl::Status CheckHolds(VariableId variable, const Type& type) const {
    const std::optional<Tensor>& held = variables_[variable];
    if (held && held->type() == type) return absl::OkStatus();
    return Broken("variable ", variable, " holds ",
                  held ? ToString(held->type()) : "nothing", ", not ",
                  ToString(type));
  }

  absl::Status CheckInside(VariableId variable, const View& view,
                           bool is_written) const {
    const std::optional<Tensor>& held = variables_[variable];
    if (!held) return Broken("variable ", variable, " has no size yet");
    if (IsEmpty(view.shape)) return absl::OkStatus();
    const absl::Status status = CheckWindow({view}, held->type(), is_written);
    return status.ok() ? status : Broken(status.message());
  }

  absl::StatusOr<Tensor> Load(VariableId variable,
                              const std::optional<View>& view,
                              const Type& type) const {
    YOLK_RETURN_IF_ERROR(
        view ? CheckInside(variable, *view, /*is_written=*/false)
             : CheckHolds(variable, type));
    return Gathered(*variables_[variable],
                    view ? *view : View::Dense(type.shape));
  }

  absl::Status Store(VariableId variable, const std::optional<View>& view,
                     const Tensor& value) {
    std::optional<Tensor>& whole = variables_[variable];
    if (!view) {
      YOLK_ASSIGN_OR_RETURN(whole,
                            Gathered(value, View::Dense(value.type().shape)));
      return absl::OkStatus();
    }
    YOLK_RETURN_IF_ERROR(CheckInside(variable, *view, /*is_written=*/true));
    ForEachPlace(*view,
                 [&](int64_t i, int64_t at) { whole->SetFrom(at, value, i); });
    return absl::OkStatus();
  }

  const Procedure& procedure_;
  const absl::FunctionRef<absl::Status()> keep_going_;
  // No two share their elements. A flexible one has none until it is assigned.
  std::vector<std::optional<Tensor>> variables_;
  Position position_;  // Of the statement that was begun last.
};

}  // namespace

absl::StatusOr<std::vector<Tensor>> Interpret(
    const Procedure& procedure, absl::Span<const Tensor> inputs,
    absl::FunctionRef<absl::Status()> keep_going) {
  if (const Program* program = procedure.AsProgram()) {
    return Interpret(*program, inputs);
  }
  return Machine(procedure, keep_going).Call(inputs);
}

}  // namespace yolk::ir
