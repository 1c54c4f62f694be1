#include "frontend/inliner.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "frontend/arguments.h"
#include "frontend/limits.h"
#include "frontend/subscripts.h"
#include "ir/failure.h"
#include "ir/numpy/derivatives.h"
#include "ir/numpy/indexing.h"
#include "ir/numpy/joins.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

constexpr int kMaxWarnings = 20;
constexpr int kMaxCallNotes = 8;

struct Value {
  // A fault is what an operation on unfit shapes gives, and what any operation
  // on a fault gives. It is an error only if it reaches an output.
  enum class Form : uint8_t { kNothing, kTensor, kStruct, kFault };

  Form form = Form::kNothing;
  TensorValue tensor;
  int index = 0;  // Among the structs or the faults.

  static Value Of(TensorValue x) { return {Form::kTensor, x}; }

  bool operator==(const Value&) const = default;
  template <typename H>
  friend H AbslHashValue(H h, const Value& value) {
    return H::combine(std::move(h), value.form, value.tensor, value.index);
  }
};

using Values = absl::InlinedVector<Value, 3>;

// A machine with a stack of operands and a stack of calls, so that neither a
// long expression nor a long chain of calls uses the real stack.
class Inliner {
 public:
  explicit Inliner(const ast::File& file) : file_(file), tensors_(builder_) {}

  absl::StatusOr<Inlined> Run(const ast::Function& entry,
                              absl::Span<const InputTensor> inputs) && {
    Values arguments;
    for (const ast::Declaration& parameter : entry.parameters) {
      YOLK_ASSIGN_OR_RETURN(
          arguments.emplace_back(),
          TakeInput(entry, parameter, parameter.kind, inputs));
    }
    Enter(entry, {}, std::move(arguments));
    while (!frames_.empty()) YOLK_RETURN_IF_ERROR(Step());

    const int num_printed = outputs_.size();
    adaptabilities_.clear();
    YOLK_RETURN_IF_ERROR(AddOutputs(stack_.back()));
    return Inlined{{builder_.Finish(outputs_, num_printed), Warnings()},
                   std::move(adaptabilities_)};
  }

 private:
  // One inlined call. These outlive their frames, for the notes of diagnostics.
  struct Activation {
    const ast::Function* function;
    Position call;
    int caller;  // An index into `activations_`, or -1.
  };

  struct Fault {
    int activation;
    Position position;
    std::string message;
  };

  using CallKey = std::pair<const ast::Function*, Values>;

  struct Frame {
    CallKey call;
    int activation;
    size_t outputs_before;
    std::vector<Value> variables;  // By slot.
    size_t next_statement = 0;
    ast::ExpressionId next_expression = 0;
    // In a call by `grad`, its result is replaced by the gradient in this.
    std::optional<Value> variable;
  };

  // Consumes the tensors of one parameter from the front of `inputs`.
  absl::StatusOr<Value> TakeInput(const ast::Function& entry,
                                  const ast::Declaration& parameter,
                                  const ast::Kind& kind,
                                  absl::Span<const InputTensor>& inputs) {
    if (kind.structure != nullptr) {
      Values fields;
      for (const ast::StructType::Field& field : kind.structure->fields) {
        YOLK_ASSIGN_OR_RETURN(fields.emplace_back(),
                              TakeInput(entry, parameter, field.kind, inputs));
      }
      return MakeStruct(std::move(fields));
    }
    const InputTensor& input = inputs.front();
    inputs.remove_prefix(1);
    const absl::StatusOr<ir::ValueId> id =
        builder_.AddParameter(input.parameter, parameter.position);
    if (!id.ok()) {
      return ErrorAt(*entry.source, parameter.position, id.status().message());
    }
    if (input.value) tensors_.arrays().Assume(*id, *input.value);
    TensorValue x{*id, input.adaptability.typing};
    if (const auto& exact = input.adaptability.exact) {
      x.exact = tensors_.arrays().Constant(*exact);
    }
    return Value::Of(x);
  }

  Value MakeStruct(Values fields) {
    structs_.push_back(std::move(fields));
    return {.form = Value::Form::kStruct,
            .index = static_cast<int>(structs_.size()) - 1};
  }

  // The tensor, or the fault that stands for it in the current call.
  Value Settle(const absl::StatusOr<TensorValue>& result, Position position) {
    if (result.ok()) return Value::Of(*result);
    faults_.push_back({frames_.back().activation, position,
                       std::string(result.status().message())});
    return {.form = Value::Form::kFault,
            .index = static_cast<int>(faults_.size()) - 1};
  }

  Values Pop(size_t count) {
    Values top(stack_.end() - count, stack_.end());
    stack_.resize(stack_.size() - count);
    return top;
  }

  void Enter(const ast::Function& function, Position call, Values arguments) {
    activations_.push_back(
        {&function, call, frames_.empty() ? -1 : frames_.back().activation});
    std::vector<Value> variables(arguments.begin(), arguments.end());
    frames_.push_back({.call = {&function, std::move(arguments)},
                       .activation = static_cast<int>(activations_.size()) - 1,
                       .outputs_before = outputs_.size(),
                       .variables = std::move(variables)});
  }

  void Leave(Value result) {
    Frame& frame = frames_.back();
    if (outputs_.size() == frame.outputs_before) {
      results_.emplace(std::move(frame.call), result);
    }
    const std::optional<Value> variable = frame.variable;
    const Position call = activations_[frame.activation].call;
    frames_.pop_back();
    stack_.push_back(variable ? Gradient(result, *variable, call) : result);
  }

  // `value`, with what `change` makes of each tensor in it, in order. A fault
  // in any part is the fault of the whole.
  Value MapTensors(Value value, absl::FunctionRef<Value(TensorValue)> change) {
    if (value.form == Value::Form::kTensor) return change(value.tensor);
    if (value.form != Value::Form::kStruct) return value;
    Values fields = structs_[value.index];
    for (Value& field : fields) {
      field = MapTensors(field, change);
      if (field.form == Value::Form::kFault) return field;
    }
    return MakeStruct(std::move(fields));
  }

  // A variable is no literal, even where its value is one.
  Value MakeVariables(Value value, Position call) {
    return MapTensors(value, [&](TensorValue x) {
      const auto id = ir::numpy::Variable(tensors_.arrays(), x.id);
      if (!id.ok()) return Settle(id.status(), call);
      return Value::Of({*id, std::max(x.typing, Typing::kFloat)});
    });
  }

  Value Gradient(Value result, Value variables, Position call) {
    if (result.form == Value::Form::kFault) return result;
    std::vector<ir::ValueId> ids;
    MapTensors(variables, [&](TensorValue x) {
      ids.push_back(x.id);
      return Value::Of(x);
    });
    const auto gradients =
        ir::numpy::Gradients(tensors_.arrays(), result.tensor.id, ids);
    if (!gradients.ok()) {
      return Settle(gradients.status(),
                    ir::PositionOfFailure(gradients.status()).value_or(call));
    }
    auto next = gradients->begin();
    return MapTensors(variables, [&](TensorValue x) {
      return Value::Of({*next++, x.typing});
    });
  }

  // Evaluates the next expression, or ends the statement or the call.
  absl::Status Step() {
    Frame& frame = frames_.back();
    const ast::Function& function = *frame.call.first;
    if (frame.next_statement == function.statements.size()) {
      Leave({});
      return absl::OkStatus();
    }
    const ast::Statement& statement = function.statements[frame.next_statement];
    if (frame.next_expression < statement.end) {
      const ast::Expression& next =
          function.expressions[frame.next_expression++];
      YOLK_RETURN_IF_ERROR(CheckLimits(next.position));
      tensors_.arrays().set_position(next.position);
      return std::visit([&](const auto& form) { return Evaluate(form, next); },
                        next.form);
    }
    ++frame.next_statement;
    const Value value = statement.has_value() ? Pop(1)[0] : Value{};
    if (statement.form == ast::Statement::Form::kDeclare) {
      const auto& declared = statement.declarations;
      for (int i = 0; i < std::ssize(declared); ++i) {
        tensors_.arrays().set_position(declared[i].position);
        frame.variables.push_back(Initialize(
            declared[i],
            declared.size() > 1 ? Share(value, i, statement) : value));
      }
    } else if (statement.form == ast::Statement::Form::kReturn) {
      Leave(value);
    }
    return absl::OkStatus();
  }

  absl::Status CheckLimits(Position position) {
    const bool too_large =
        builder_.size() + faults_.size() + outputs_.size() > kMaxOperations;
    if (!too_large && ++steps_ <= kMaxInlinedExpressions) {
      return absl::OkStatus();
    }
    // The outermost call is the one that a user can do something about.
    if (frames_.size() > 1) position = activations_[frames_[1].activation].call;
    return ErrorAt(
        *activations_[0].function->source, position,
        absl::StrCat(
            "with its calls inlined, the program is above the limit of ",
            too_large ? Count(kMaxOperations, "operation")
                      : Count(kMaxInlinedExpressions, "expression")));
  }

  // The field or the row of `value` that goes to one variable of several.
  Value Share(Value value, int which, const ast::Statement& statement) {
    if (value.form == Value::Form::kFault) return value;
    if (value.form == Value::Form::kStruct) return structs_[value.index][which];
    const int count = statement.declarations.size();
    Arguments a(tensors_, "var", {&value.tensor, 1});
    const ir::Type type = a.b.type(value.tensor.id);
    if (type.rank() == 0 || type.shape[0] != count) {
      a.Fail(ir::numpy::Refuse("there are ", count,
                               " variables for the rows of ",
                               ir::ToString(type)));
    }
    return Settle(
        a.Finish(ir::numpy::Index(a.b, a.Tensor(0), {int64_t{which}})),
        statement.position);
  }

  Value Initialize(const ast::Declaration& variable, Value value) {
    if (variable.annotation && value.form == Value::Form::kTensor) {
      value = Settle(tensors_.Initialize(variable, value.tensor),
                     variable.position);
    }
    if (value.form == Value::Form::kTensor) {
      builder_.SetName(value.tensor.id, variable.name);
    }
    return value;
  }

  absl::Status Push(Value value) {
    stack_.push_back(value);
    return absl::OkStatus();
  }

  // Replaces the operands of `expression` by what `lower` makes of the tensors
  // in them, unless one of those is a fault.
  template <typename Lowering>
  absl::Status Combine(const ast::Expression& expression, Lowering lower) {
    absl::InlinedVector<TensorValue, 3> tensors;
    for (const Value& operand : Pop(expression.operands.size())) {
      const bool is_struct = operand.form == Value::Form::kStruct;
      for (const Value& x : is_struct
                                ? absl::MakeConstSpan(structs_[operand.index])
                                : absl::MakeConstSpan(&operand, 1)) {
        if (x.form == Value::Form::kFault) return Push(x);
        if (x.form == Value::Form::kTensor) tensors.push_back(x.tensor);
      }
    }
    return Push(Settle(lower(tensors), expression.position));
  }

  // Each Evaluate replaces the expression's operands on the stack by its value.
  // That of a call arrives when the callee leaves.

  absl::Status Evaluate(const ast::Literal& literal, const ast::Expression&) {
    return Push(Value::Of(tensors_.Literal(literal)));
  }

  absl::Status Evaluate(const ast::Variable& variable, const ast::Expression&) {
    return Push(frames_.back().variables[variable.slot]);
  }

  absl::Status Evaluate(const ast::KeepDims&, const ast::Expression&) {
    return Push({});
  }

  absl::Status Evaluate(const ast::FunctionName&, const ast::Expression&) {
    return absl::OkStatus();
  }

  absl::Status Evaluate(const ast::Text&, const ast::Expression&) {
    return Push({});
  }

  absl::Status Evaluate(const ast::List&, const ast::Expression& expression) {
    return Combine(expression, [&](absl::Span<const TensorValue> items) {
      Arguments a(tensors_, "[...]", items);
      return a.Finish(ir::numpy::Stack(a.b, a.Promoted(), 0));
    });
  }

  absl::Status Evaluate(const ast::Index& index,
                        const ast::Expression& expression) {
    return Combine(expression, [&](absl::Span<const TensorValue> operands) {
      return LowerIndex(tensors_, index, operands);
    });
  }

  absl::Status Evaluate(const ast::Member& member, const ast::Expression&) {
    if (member.starts_write) return absl::OkStatus();
    return Push(structs_[Pop(1)[0].index][member.index]);
  }

  absl::Status Evaluate(const ast::StructLiteral&,
                        const ast::Expression& expression) {
    return Push(MakeStruct(Pop(expression.operands.size())));
  }

  absl::Status Evaluate(const ast::Operator& form,
                        const ast::Expression& expression) {
    return Evaluate(*form.builtin, expression);
  }

  absl::Status Evaluate(const Builtin& builtin,
                        const ast::Expression& expression) {
    if (builtin.is_print()) {
      YOLK_RETURN_IF_ERROR(AddOutputs(Pop(1)[0]));
      return Push({});
    }
    const auto& written = frames_.back().call.first->expressions;
    const ast::Expression& first = written[expression.operands.front()];
    if (const auto* function = first.As<ast::FunctionName>()) {
      return EnterGradient(file_.functions[function->index], expression);
    }
    const ast::StructType* packed = first.kind.structure.get();
    return Combine(expression, [&](absl::Span<const TensorValue> tensors) {
      Arguments a(tensors_, builtin.name, tensors,
                  packed != nullptr ? packed->fields.size() : 1);
      a.function = builtin.function;
      if (const auto* text = first.As<ast::Text>()) a.text = text->value;
      a.keepdims = written[expression.operands.back()].As<ast::KeepDims>();
      return a.Finish(builtin.lower(a));
    });
  }

  absl::Status Evaluate(const ast::Call& call,
                        const ast::Expression& expression) {
    if (const auto* builtin = std::get_if<Builtin>(&call.callee)) {
      return Evaluate(*builtin, expression);
    }
    const ast::Function& callee = file_.functions[std::get<int>(call.callee)];
    Values arguments = PopArguments(callee, expression.position);
    const auto known = results_.find(CallKey{&callee, arguments});
    if (known != results_.end()) return Push(known->second);
    Enter(callee, expression.position, std::move(arguments));
    return absl::OkStatus();
  }

  absl::Status EnterGradient(const ast::Function& callee,
                             const ast::Expression& expression) {
    Values arguments = PopArguments(callee, expression.position);
    const Value variable = MakeVariables(arguments[0], expression.position);
    if (variable.form == Value::Form::kFault) return Push(variable);
    arguments[0] = variable;
    Enter(callee, expression.position, std::move(arguments));
    frames_.back().variable = variable;
    return absl::OkStatus();
  }

  Values PopArguments(const ast::Function& callee, Position call) {
    Values arguments = Pop(callee.parameters.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      const ast::Declaration& parameter = callee.parameters[i];
      if (parameter.annotation && arguments[i].form == Value::Form::kTensor) {
        arguments[i] =
            Settle(tensors_.Pass(parameter, arguments[i].tensor), call);
      }
    }
    return arguments;
  }

  absl::Status AddOutputs(Value value) {
    if (value.form == Value::Form::kFault) {
      return absl::InvalidArgumentError(
          Format(faults_[value.index], Severity::kError));
    }
    if (value.form == Value::Form::kTensor) {
      const auto& [id, typing, exact] = value.tensor;
      outputs_.push_back(id);
      adaptabilities_.push_back(
          {typing, exact ? tensors_.arrays().Known(*exact) : std::nullopt});
    } else if (value.form == Value::Form::kStruct) {
      for (const Value& field : structs_[value.index]) {
        YOLK_RETURN_IF_ERROR(AddOutputs(field));
      }
    }
    return absl::OkStatus();
  }

  // The diagnostic, with notes for the innermost calls and the outermost one.
  std::string Format(const Fault& fault, Severity severity) const {
    const Activation* callee = &activations_[fault.activation];
    std::string text = FormatDiagnostic(
        *callee->function->source, fault.position, severity,
        absl::StrCat(fault.message, severity == Severity::kWarning
                                        ? " (the value is never used)"
                                        : ""));
    for (int depth = 1; callee->caller >= 0; ++depth) {
      const Activation& caller = activations_[callee->caller];
      if (depth < kMaxCallNotes || caller.caller < 0) {
        const int skipped = depth - kMaxCallNotes;
        absl::StrAppend(
            &text, "\n",
            FormatDiagnostic(
                *caller.function->source, callee->call, Severity::kNote,
                absl::StrCat(
                    skipped > 0 ? Count(skipped, "call") + " further out, "
                                : "",
                    "in the call of ", Quote(callee->function->name))));
      }
      callee = &caller;
    }
    return text;
  }

  // Once the outputs are known to be sound, every fault is in dead code.
  std::vector<std::string> Warnings() const {
    std::vector<std::string> warnings;
    std::set<Position> reported;
    for (const Fault& fault : faults_) {
      if (warnings.size() == kMaxWarnings) break;
      if (reported.insert(fault.position).second) {
        warnings.push_back(Format(fault, Severity::kWarning));
      }
    }
    return warnings;
  }

  const ast::File& file_;
  ir::Builder builder_;
  TensorBuilder tensors_;

  std::vector<Value> stack_;
  std::vector<Frame> frames_;
  int steps_ = 0;

  std::vector<Values> structs_;
  std::vector<Fault> faults_;
  std::vector<Activation> activations_;
  // Of finished calls that printed nothing. Without this, a function that calls
  // another twice with one argument doubles the work at each level.
  absl::flat_hash_map<CallKey, Value> results_;

  std::vector<ir::ValueId> outputs_;
  std::vector<Adaptability> adaptabilities_;
};

}  // namespace

absl::StatusOr<Inlined> Inline(const ast::File& file,
                               const ast::Function& entry,
                               absl::Span<const InputTensor> inputs) {
  return Inliner(file).Run(entry, inputs);
}

}  // namespace yolk::frontend
