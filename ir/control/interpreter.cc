#include "ir/control/interpreter.h"

#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>
#include <variant>

#include "ir/control/windows.h"
#include "ir/failure.h"
#include "ir/interpreter.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

// Calls `visit` with each element's row-major position, and its place in
// `view`.
void ForEachPlace(const View& view,
                  absl::FunctionRef<void(int64_t, int64_t)> visit) {
  for (int64_t i = 0, size = NumElements(view.shape); i < size; ++i) {
    int64_t place = view.offset, rest = i;
    for (int axis = view.shape.size() - 1; axis >= 0; --axis) {
      place += rest % view.shape[axis] * view.strides[axis];
      rest /= view.shape[axis];
    }
    visit(i, place);
  }
}

class Machine {
 public:
  // The label that a statement jumps to, or nullopt if it runs to its end.
  using Outcome = absl::StatusOr<std::optional<Label>>;

  Machine(const Procedure& procedure,
          absl::FunctionRef<absl::Status()> keep_going)
      : procedure_(procedure), keep_going_(keep_going) {}

  absl::StatusOr<std::vector<Tensor>> Call(absl::Span<const Tensor> inputs) {
    // A program with no nodes checks the inputs.
    Program signature;
    for (int i = 0; i < procedure_.num_parameters; ++i) {
      const auto& [name, type] = procedure_.variables[i];
      signature.parameters.push_back({name, type});
    }
    YOLK_RETURN_IF_ERROR(Interpret(signature, inputs).status());
    variables_.assign(inputs.begin(), inputs.end());
    while (variables_.size() < procedure_.variables.size()) {
      const Type& type = procedure_.variables[variables_.size()].type;
      YOLK_ASSIGN_OR_RETURN(Tensor zeros, Tensor::Allocate(type));
      std::memset(zeros.data(), 0, type.bytes());
      variables_.push_back(std::move(zeros));
    }
    YOLK_RETURN_IF_ERROR(Run(procedure_.body).status());
    std::vector<Tensor> results;
    results.reserve(procedure_.results.size());
    for (const VariableId result : procedure_.results) {
      results.push_back(variables_[result]);
    }
    return results;
  }

  Outcome operator()(const Compute& compute) {
    std::vector<Tensor> inputs;
    for (const Place& place : compute.inputs) {
      YOLK_ASSIGN_OR_RETURN(const View view, Locate(place));
      const Tensor& whole = variables_[place.variable];
      YOLK_ASSIGN_OR_RETURN(Tensor part,
                            Tensor::Allocate({whole.type().dtype, view.shape}));
      ForEachPlace(view,
                   [&](int64_t i, int64_t at) { part.SetFrom(i, whole, at); });
      inputs.push_back(std::move(part));
    }
    std::vector<View> targets;
    for (const Place& place : compute.outputs) {
      YOLK_ASSIGN_OR_RETURN(targets.emplace_back(), Locate(place));
    }
    YOLK_ASSIGN_OR_RETURN(const std::vector<Tensor> outputs,
                          Interpret(compute.program, inputs));
    for (size_t k = 0; k < outputs.size(); ++k) {
      Tensor& whole = variables_[compute.outputs[k].variable];
      ForEachPlace(targets[k], [&](int64_t i, int64_t at) {
        whole.SetFrom(at, outputs[k], i);
      });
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
      if (loop.range) variables_[loop.range->counter].SetInteger(0, next);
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
    return variables_[variable].GetInteger(0);
  }
  int64_t ValueOf(const Bound& bound) const {
    return bound.variable ? Scalar(*bound.variable) : bound.constant;
  }

  absl::StatusOr<View> Locate(const Place& place) const {
    if (!place.window) {
      return View::Dense(variables_[place.variable].type().shape);
    }
    View view = place.window->view;
    for (const Shift& shift : place.window->shifts) {
      const std::optional<int64_t> steps = Resolve(shift, Scalar(shift.index));
      if (!steps) {
        return Failure(absl::StatusCode::kOutOfRange,
                       IndexFailureMessage(shift), Scalar(shift.index),
                       shift.position);
      }
      view.offset += *steps * shift.stride;
    }
    return view;
  }

  const Procedure& procedure_;
  const absl::FunctionRef<absl::Status()> keep_going_;
  std::vector<Tensor> variables_;  // No two share their elements.
  Position position_;              // Of the statement that was begun last.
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
