#include "frontend/machine.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "frontend/arguments.h"
#include "frontend/limits.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/indexing.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::frontend {

absl::StatusOr<Inlined> Machine::Run(const ast::Function& entry,
                                     const Inputs& inputs) {
  YOLK_ASSIGN_OR_RETURN(Values arguments, TakeInputs(entry, inputs));
  Enter(entry, {}, std::move(arguments));
  while (!frames_.empty()) YOLK_RETURN_IF_ERROR(Step());

  const int num_printed = outputs_.size();
  adaptabilities_.clear();
  if (paths_.is_live()) YOLK_RETURN_IF_ERROR(AddOutputs(stack_.back()));
  absl::StatusOr<ir::Procedure> procedure =
      procedure_.Finish(outputs_, num_printed);
  if (!procedure.ok()) {
    return ErrorAt(*entry.source, entry.position, procedure.status().message());
  }
  return Inlined{{*std::move(procedure), faults_.Warnings()},
                 std::move(adaptabilities_)};
}

absl::StatusOr<Values> Machine::TakeInputs(const ast::Function& entry,
                                           const Inputs& inputs) {
  // A size is needed before the parameters that it follows.
  const ir::Type integer = {ir::DType::kI64, {}};
  ir::Shape sizes = inputs.sizes;
  int index = std::ssize(inputs.tensors);
  for (ir::Extent& size : sizes) {
    if (const std::optional<ir::Symbol> symbol = size.AsSymbol()) {
      size = sizes_.OfParameter(builder_.Emit(ir::Input{index++, integer}, {}),
                                *symbol);
    }
  }
  Values arguments;
  absl::Span<const InputTensor> tensors = inputs.tensors;
  for (const ast::Declaration& parameter : entry.parameters) {
    YOLK_ASSIGN_OR_RETURN(
        arguments.emplace_back(),
        TakeInput(entry, parameter, parameter.kind, sizes, tensors));
  }
  for (size_t i = 0; i < sizes.size(); ++i) {
    const ast::Declaration& declared = entry.sizes[i];
    if (!sizes[i].is_constant()) {
      YOLK_RETURN_IF_ERROR(
          builder_.AddParameter({declared.name, integer}, declared.position)
              .status());
    }
    arguments.push_back(
        Value::Of({ir::numpy::ValueOf(tensors_.arrays(), sizes[i])}));
  }
  return arguments;
}

// Consumes the tensors of one parameter from the front of `inputs`.
absl::StatusOr<Value> Machine::TakeInput(
    const ast::Function& entry, const ast::Declaration& parameter,
    const ast::Kind& kind, const ir::Shape& sizes,
    absl::Span<const InputTensor>& inputs) {
  if (kind.structure != nullptr) {
    Values fields;
    for (const ast::StructType::Field& field : kind.structure->fields) {
      YOLK_ASSIGN_OR_RETURN(
          fields.emplace_back(),
          TakeInput(entry, parameter, field.kind, sizes, inputs));
    }
    return structs_.Make(std::move(fields));
  }
  const InputTensor& input = inputs.front();
  inputs.remove_prefix(1);
  ir::Parameter typed = input.parameter;
  for (ir::Extent& extent : typed.type.shape) {
    if (const auto symbol = extent.AsSymbol()) extent = sizes[symbol->id];
  }
  const absl::StatusOr<ir::ValueId> id =
      builder_.AddParameter(std::move(typed), parameter.position);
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

absl::Status Machine::AddOutputs(const Value& value) {
  if (value.is_fault()) return faults_.ErrorOf(value);
  if (value.is_tensor()) {
    const TensorValue& x = value.tensor;
    outputs_.push_back(x.id);
    adaptabilities_.push_back(
        {x.typing, x.exact ? tensors_.arrays().Known(*x.exact) : std::nullopt});
  } else if (value.is_struct()) {
    for (const Value& field : structs_.fields(value)) {
      YOLK_RETURN_IF_ERROR(AddOutputs(field));
    }
  }
  return absl::OkStatus();
}

absl::Status Machine::Step() {
  if (!obstacle_.ok()) return MeetObstacle(std::exchange(obstacle_, {}));
  if (!paths_.is_live()) {
    if (!frame().blocks.empty()) return EndPart();
    EndCall();
    return absl::OkStatus();
  }
  if (frame().next_statement == function().statements.size()) {
    paths_.Leave(frame().exit, {Value{}});
    return absl::OkStatus();
  }
  const ast::Statement& statement =
      function().statements[frame().next_statement];
  if (frame().next_expression < statement.end) {
    const ast::Expression& next =
        function().expressions[frame().next_expression++];
    YOLK_RETURN_IF_ERROR(CheckLimits(next.position));
    SetPosition(next.position);
    return next.is_target ? absl::OkStatus() : Evaluate(next);
  }
  ++frame().next_statement;
  SetPosition(statement.position);
  return Execute(statement);
}

void Machine::SetPosition(Position position) {
  tensors_.arrays().set_position(position);
  sizes_.set_position(position);
}

absl::Status Machine::CheckLimits(Position position) {
  const bool too_large =
      builder_.size() + faults_.size() + CountEffects() > kMaxOperations;
  if (!too_large && ++steps_ <= kMaxInlinedExpressions) return absl::OkStatus();
  const std::string limit = too_large
                                ? Count(kMaxOperations, "operation")
                                : Count(kMaxInlinedExpressions, "expression");
  // The outermost call is the one that a user can do something about.
  if (frames_.size() > 1) position = faults_.SiteOfCall(frames_[1].id).position;
  const Source& source = *frames_[0].call.first->source;
  if (const Loop* unrolled =
          FindLoop([](const Loop& x) { return !x.obstacle.ok(); })) {
    return absl::InvalidArgumentError(absl::StrCat(
        unrolled->obstacle.message(), "\n",
        FormatDiagnostic(source, position, Severity::kNote,
                         "with the loop unrolled instead, the program is above "
                         "the limit of " +
                             limit)));
  }
  return ErrorAt(
      source, position,
      "with its calls inlined, the program is above the limit of " + limit);
}

absl::Status Machine::Execute(const ast::Statement& statement) {
  using enum ast::Statement::Form;
  switch (statement.form) {
    case kDeclare:
      Declare(statement);
      break;
    case kEvaluate:
      stack_.pop_back();
      break;
    case kAssign:
      break;  // The value waits on the stack for its stores.
    case kStore:
      Store(statement);
      break;
    case kReturn:
      paths_.Leave(frame().exit, statement.has_value() ? Pop(1) : Values(1));
      break;
    case kBreak:
    case kContinue:
      LeaveLoop(/*only_turn=*/statement.form == kContinue);
      break;
    case kFail:
      paths_.Fail(statement.message, statement.position);
      break;
    case kIf:
    case kElseIf:
    case kElse:
      return StartArm(statement);
    case kFor:
    case kWhile:
      return StartLoop(statement);
    case kTest:
      return Test(statement);
    case kEnd:
      paths_.Leave(block().exit + std::holds_alternative<Loop>(block().state),
                   Assigned(block()));
  }
  return absl::OkStatus();
}

void Machine::GoTo(size_t statement) {
  frame().next_statement = statement;
  frame().next_expression = function().statements[statement - 1].end;
}

Values Machine::Pop(size_t count) {
  Values top(stack_.end() - count, stack_.end());
  stack_.resize(stack_.size() - count);
  return top;
}

int64_t Machine::CountEffects() const {
  return std::ssize(outputs_) + paths_.statements() + sizes_.tests();
}

void Machine::Enter(const ast::Function& callee, Position call,
                    Values arguments) {
  const bool is_entry = frames_.empty();
  std::vector<Value> variables(arguments.begin(), arguments.end());
  frames_.push_back(
      {.call = {&callee, std::move(arguments)},
       .id = faults_.AddCall(callee, is_entry ? Site{-1} : At(call)),
       .exit = paths_.Open(),
       .operands_before = stack_.size(),
       .effects_before = CountEffects(),
       .variables = std::move(variables)});
}

void Machine::EndCall() {
  const std::optional<Values> result =
      paths_.Close({}, At(function().position));
  Frame ended = std::move(frame());
  frames_.pop_back();
  stack_.resize(ended.operands_before);
  if (!result) return;
  Value value = result->front();
  if (CountEffects() == ended.effects_before) {
    results_.emplace(std::move(ended.call), value);
  }
  if (ended.variable) {
    value =
        Gradient(value, *ended.variable, faults_.SiteOfCall(ended.id).position);
  }
  stack_.push_back(value);
}

void Machine::Declare(const ast::Statement& statement) {
  const Value whole = Pop(1)[0];
  const int count = statement.declarations.size();
  for (int i = 0; i < count; ++i) {
    const ast::Declaration& declared = statement.declarations[i];
    SetPosition(declared.position);
    Value value = Share(whole, i, count, statement.position);
    if (declared.annotation && value.is_tensor())
      value = Initialize(declared, value);
    if (value.is_tensor()) builder_.SetName(value.tensor.id, declared.name);
    frame().variables.push_back(value);
  }
}

Value Machine::Initialize(const ast::Declaration& declared,
                          const Value& value) {
  ir::Shape shape = declared.annotation->shape;
  for (const ast::NamedExtent& extent : declared.annotation->names) {
    const Value& length = frame().variables[extent.slot];
    if (length.is_fault()) return length;
    const std::string role = "the extent " + Quote(extent.name);
    Arguments a(tensors_, "var", {&length.tensor, 1});
    a.set_role(role);
    shape[extent.axis] = a.Length(0).value_or(0);
    if (!a.status().ok()) return Settle(a.status(), extent.position);
  }
  return Settle(tensors_.Initialize(declared, shape, value.tensor),
                declared.position);
}

// `x[i][j] = y` is `x = x.at[i].set(x[i].at[j].set(y))`. The stack holds `y`,
// `i` and `j`.
void Machine::Store(const ast::Statement& store) {
  const std::vector<const ast::Expression*> parts = function().TargetOf(store);
  std::vector<Values> operands(parts.size());  // Of each part.
  for (size_t i = parts.size() - 1; i > 0; --i) {
    operands[i] = Pop(parts[i]->operands.size() - 1);
  }
  const auto& variable = *parts[0]->As<ast::Variable>();
  Value owner = frame().variables[variable.slot];
  for (size_t i = 1; i < parts.size(); ++i) {
    operands[i].insert(operands[i].begin(), owner);
    if (i + 1 == parts.size()) break;
    const auto* member = parts[i]->As<ast::Member>();
    owner = member != nullptr ? structs_.Get(owner, {member->index})
                              : Subscript(*parts[i]->As<ast::Index>(),
                                          operands[i], parts[i]->position);
  }

  Value value =
      Share(stack_.back(), store.target, store.num_targets, store.position);
  if (store.target + 1 == store.num_targets) stack_.pop_back();
  for (size_t i = parts.size() - 1; i > 0; --i) {
    if (const auto* member = parts[i]->As<ast::Member>()) {
      value = structs_.With(operands[i][0], {member->index}, value);
      continue;
    }
    ast::Index write = *parts[i]->As<ast::Index>();
    write.method = "set";
    operands[i].push_back(value);
    value = Subscript(write, operands[i], parts[i]->position);
  }
  if (value.is_tensor()) builder_.SetName(value.tensor.id, variable.name);
  frame().variables[variable.slot] = value;
}

Value Machine::Share(const Value& value, int which, int count,
                     Position position) {
  if (count == 1 || value.is_fault()) return value;
  if (value.is_struct()) return structs_.fields(value)[which];
  Arguments a(tensors_, "var", {&value.tensor, 1});
  const ir::Type type = a.b.type(value.tensor.id);
  a.Fail(ir::numpy::Require(
      a.b, ir::numpy::Relation::kEqual, type.rank() == 0 ? 0 : type.shape[0],
      count,
      ir::numpy::Refuse("there are ", count, " variables for the rows of ",
                        ir::ToString(type))));
  return Settle(
      a.Finish(ir::numpy::Index(a.b, a.Tensor(0), {ir::Extent(which)})),
      position);
}

}  // namespace yolk::frontend
