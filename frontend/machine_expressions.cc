#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "frontend/arguments.h"
#include "frontend/machine.h"
#include "ir/control/adjoint/adjoint.h"
#include "ir/failure.h"
#include "ir/numpy/derivatives.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/joins.h"
#include "support/overloaded.h"

namespace yolk::frontend {
namespace {

using Tensors = absl::Span<const TensorValue>;

// A loop over smaller arrays keeps them in registers or in the nearest cache,
// so there is little for algebra across its turns to save.
constexpr int64_t kWholeArray = 256;

}  // namespace

absl::Status Machine::Evaluate(const ast::Expression& expression) {
  const auto push = [&](const Value& value) {
    stack_.push_back(value);
    return absl::OkStatus();
  };
  const auto operands = [&] { return Pop(expression.operands.size()); };
  return std::visit(
      Overloaded{
          [&](const ast::Literal& literal) {
            return push(Value::Of(tensors_.Literal(literal)));
          },
          [&](const ast::Variable& variable) {
            return push(frame().variables[variable.slot]);
          },
          [&](const ast::KeepDims&) { return push({}); },
          [&](const ast::Text&) { return push({}); },
          [&](const ast::FunctionName&) { return absl::OkStatus(); },
          [&](const ast::List&) {
            return push(
                Combine(operands(), expression.position, [&](Tensors items) {
                  Arguments a(tensors_, "[...]", items);
                  return a.Finish(ir::numpy::Stack(a.b, a.Promoted(), 0));
                }));
          },
          [&](const ast::Index& index) {
            return push(Subscript(index, operands(), expression.position));
          },
          [&](const ast::Member& member) {
            if (member.starts_write) return absl::OkStatus();
            return push(structs_.Get(operands()[0], {member.index}));
          },
          [&](const ast::StructLiteral&) {
            return push(structs_.Make(operands()));
          },
          [&](const ast::Operator& op) {
            return Call(*op.builtin, expression);
          },
          [&](const ast::Call& call) {
            if (const auto* builtin = std::get_if<Builtin>(&call.callee)) {
              return Call(*builtin, expression);
            }
            Call(file_.functions[std::get<int>(call.callee)],
                 expression.position);
            return absl::OkStatus();
          },
      },
      expression.form);
}

absl::Status Machine::Call(const Builtin& builtin,
                           const ast::Expression& expression) {
  if (builtin.is_print()) {
    if (paths_.is_conditional()) {
      return MeetObstacle(faults_.ErrorAt(
          At(expression.position),
          "how often this prints must be known when compiling; store the "
          "values in an array, and print that afterwards"));
    }
    return AddOutputs(std::exchange(stack_.back(), {}));
  }
  const auto& written = function().expressions;
  const ast::Expression& first = written[expression.operands.front()];
  if (const auto* name = first.As<ast::FunctionName>()) {
    EnterGradient(file_.functions[name->index], expression.position);
    return absl::OkStatus();
  }
  const ast::StructType* packed = first.kind.structure.get();
  const auto lower = [&](Tensors tensors) {
    work_.on_arrays += builtin.name != "shape" && builtin.name != "len" &&
                       std::ranges::any_of(tensors, [&](const TensorValue& x) {
                         return builder_.type(x.id).elements() >= kWholeArray;
                       });
    Arguments a(tensors_, builtin.name, tensors,
                packed != nullptr ? packed->fields.size() : 1);
    a.function = builtin.function;
    a.is_conditional = paths_.is_conditional();
    if (const auto* text = first.As<ast::Text>()) a.text = text->value;
    a.keepdims = written[expression.operands.back()].As<ast::KeepDims>();
    return a.Finish(builtin.lower(a));
  };
  stack_.push_back(
      Combine(Pop(expression.operands.size()), expression.position, lower));
  // It tests an index, as a subscript here would, even if nothing uses it.
  if (builtin.name == "wrap_indices" && stack_.back().is_tensor() &&
      (paths_.is_conditional() || IsInLoop())) {
    paths_.Require(stack_.back().tensor.id);
  }
  return absl::OkStatus();
}

void Machine::Call(const ast::Function& callee, Position position) {
  Values arguments = PopArguments(callee, position);
  const auto known = results_.find(CallKey{&callee, arguments});
  if (known != results_.end()) return stack_.push_back(known->second);
  Enter(callee, position, std::move(arguments));
}

void Machine::EnterGradient(const ast::Function& callee, Position position) {
  Values arguments = PopArguments(callee, position);
  // A variable is no literal, even where its value is one.
  const Value variable = structs_.MapTensors(arguments[0], [&](TensorValue x) {
    const auto id = ir::numpy::Variable(tensors_.arrays(), x.id);
    if (!id.ok()) return Settle(id.status(), position);
    return Value::Of({*id, std::max(x.typing, Typing::kFloat)});
  });
  if (variable.is_fault()) return stack_.push_back(variable);
  arguments[0] = variable;
  Enter(callee, position, std::move(arguments));
  frame().variable = variable;
}

Values Machine::PopArguments(const ast::Function& callee, Position position) {
  Values arguments = Pop(callee.parameters.size());
  // Each size is what the first argument that has it says.
  std::vector<std::optional<ir::Extent>> sizes(callee.sizes.size());
  Value fault;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ast::Declaration& parameter = callee.parameters[i];
    if (parameter.annotation && arguments[i].is_tensor()) {
      const ir::Shape given = builder_.type(arguments[i].tensor.id).shape;
      ir::Shape shape = parameter.annotation->shape;
      for (size_t axis = 0; axis < shape.size() && shape.size() == given.size();
           ++axis) {
        const std::optional<ir::Symbol> name = shape[axis].AsSymbol();
        if (!name) continue;
        shape[axis] = sizes[name->id].value_or(given[axis]);
        sizes[name->id] = shape[axis];
      }
      arguments[i] = Settle(
          tensors_.Pass(parameter, shape, arguments[i].tensor), position);
    }
    if (parameter.annotation && arguments[i].is_fault()) fault = arguments[i];
  }
  for (const std::optional<ir::Extent>& size : sizes) {
    arguments.push_back(
        size ? Value::Of({ir::numpy::ValueOf(tensors_.arrays(), *size)})
             : fault);
  }
  return arguments;
}

Value Machine::Gradient(const Value& result, const Value& variables,
                        Position call) {
  if (result.is_fault()) return result;
  std::vector<ir::ValueId> ids;
  structs_.MapTensors(variables, [&](TensorValue x) {
    ids.push_back(x.id);
    return Value::Of(x);
  });
  const ir::ValueId y = result.tensor.id;
  const auto gradients =
      builder_.type(y).rank() == 0
          ? ir::adjoint::Jacobians(tensors_.arrays(), procedure_, y, ids)
          : ir::numpy::Refuse(
                "a gradient is that of a scalar, but the function gives ",
                ToString(builder_.type(y)));
  if (!gradients.ok()) {
    return Settle(gradients.status(),
                  ir::PositionOfFailure(gradients.status()).value_or(call));
  }
  auto next = gradients->begin();
  return structs_.MapTensors(
      variables, [&](TensorValue x) { return Value::Of({*next++, x.typing}); });
}

Value Machine::Combine(
    absl::Span<const Value> operands, Position position,
    absl::FunctionRef<absl::StatusOr<TensorValue>(Tensors)> lower) {
  absl::InlinedVector<TensorValue, 3> tensors;
  for (const Value& operand : operands) {
    for (const Value& x : operand.is_struct()
                              ? absl::MakeConstSpan(structs_.fields(operand))
                              : absl::MakeConstSpan(&operand, 1)) {
      if (x.is_fault()) return x;
      if (x.is_tensor()) tensors.push_back(x.tensor);
    }
  }
  ++work_.operations;
  return Settle(lower(tensors), position);
}

Value Machine::Subscript(const ast::Index& index,
                         absl::Span<const Value> operands, Position position) {
  SetPosition(position);
  procedure_.set_position(position);
  return Combine(operands, position, [&](Tensors tensors) {
    const auto interval_of = [&](ir::ValueId x) { return IntervalOf(x); };
    const IndexContext context{procedure_, paths_, interval_of};
    return LowerIndex(tensors_, context, index, tensors, position);
  });
}

Value Machine::Settle(const absl::StatusOr<TensorValue>& result,
                      Position position) {
  if (result.ok()) return Value::Of(*result);
  const Value fault =
      faults_.Add(At(position), result.status().message(),
                  /*warns=*/result.status() != LacksSizesError());
  const bool is_not_known = IsNotKnown(result.status());
  lacked_value_ |= is_not_known;
  // The rolled loop would have failed at this index, needed or not.
  const bool fails =
      absl::IsOutOfRange(result.status()) && !paths_.is_conditional();
  if ((is_not_known || fails) && IsInLoop())
    obstacle_.Update(faults_.ErrorOf(fault));
  return fault;
}

}  // namespace yolk::frontend
