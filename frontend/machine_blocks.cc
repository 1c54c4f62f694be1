#include "absl/strings/str_cat.h"
#include "frontend/limits.h"
#include "frontend/machine.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/layout.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

// Further arms of a chain stand one after the other, so that its length is not
// its depth.
constexpr int kMostNestedArms = 8;

}  // namespace

void Machine::OpenBlock(const ast::Statement& opener,
                        std::variant<Branch, Loop> state) {
  frame().blocks.push_back(
      {&opener, frame().variables.size(), paths_.Open(), std::move(state)});
}

Values Machine::Assigned(const Block& block) {
  Values values;
  for (const ast::Place& place : block.opener->assigned) {
    values.push_back(structs_.Get(frame().variables[place.slot], place.fields));
  }
  return values;
}

void Machine::Restore(const Values& values) {
  frame().variables.resize(block().num_variables);
  for (size_t i = 0; i < values.size(); ++i) {
    const ast::Place& place = block().opener->assigned[i];
    Value& variable = frame().variables[place.slot];
    variable = structs_.With(variable, place.fields, values[i]);
  }
}

absl::Status Machine::EndPart() {
  stack_.resize(frame().operands_before);
  if (auto* branch = std::get_if<Branch>(&block().state)) {
    EndArm(*branch);
  } else if (loop().turn) {
    return loop().rolled ? EndRolledTurn() : EndTurn();
  } else {
    CloseBlock(block().opener->block_end + 1);
  }
  return absl::OkStatus();
}

void Machine::CloseBlock(size_t next_statement) {
  const ast::Statement& opener = *block().opener;
  if (const auto values = paths_.Close(opener.assigned, At(opener.position))) {
    Restore(*values);
    GoTo(next_statement);
  }
  frame().blocks.pop_back();
}

absl::StatusOr<std::variant<bool, ir::ValueId>> Machine::PopCondition(
    const ast::Statement& statement) {
  const Value value = Pop(1)[0];
  if (value.is_fault()) return faults_.ErrorOf(value);
  ir::numpy::ArrayBuilder& b = tensors_.arrays();
  const ir::Type type = b.type(value.tensor.id);
  if (type.elements() != 1) {
    return faults_.ErrorAt(
        At(function().expressions[statement.value()].position),
        absl::StrCat("a condition must have one element, but this is ",
                     ToString(type), "; use any(...) or all(...)"));
  }
  if (const auto known = b.Known(value.tensor.id)) return known->Get(0) != 0;
  YOLK_RETURN_IF_ERROR(CheckDepth(statement.position));
  return ir::numpy::Cast(b, *ir::numpy::Reshape(b, value.tensor.id, {}),
                         ir::DType::kBool);
}

absl::Status Machine::CheckDepth(Position position) {
  if (paths_.depth() < kMaxRunTimeNesting) return absl::OkStatus();
  return faults_.ErrorAt(
      At(position),
      absl::StrCat("with its calls inlined, the program is above the limit of ",
                   kMaxRunTimeNesting,
                   " loops and branches inside each other"));
}

absl::Status Machine::StartArm(const ast::Statement& arm) {
  std::variant<bool, ir::ValueId> condition = true;
  if (arm.has_value()) {
    const auto popped = PopCondition(arm);
    if (!popped.ok()) return MeetObstacle(popped.status());
    condition = *popped;
  }
  const bool is_first = arm.form == ast::Statement::Form::kIf;
  if (is_first) OpenBlock(arm, Branch{});
  Branch& branch = std::get<Branch>(block().state);
  if (is_first) branch.before = Assigned(block());
  branch.arm = frame().next_statement - 1;
  if (const auto* value = std::get_if<ir::ValueId>(&condition)) {
    paths_.BeginIf(*value, arm.position);
    branch.may_skip_arm = true;
  } else if (!std::get<bool>(condition)) {
    SkipArm(branch);
  }
  return absl::OkStatus();
}

void Machine::SkipArm(Branch& branch) {
  const size_t next = function().statements[branch.arm].block_end + 1;
  if (function().IsLaterArm(next)) return GoTo(next);
  paths_.Leave(block().exit, branch.before);
}

void Machine::EndArm(Branch& branch) {
  if (std::exchange(branch.may_skip_arm, false)) {
    // After `if c { break; }`, what follows needs no `else` around it.
    if (paths_.HasArrivals(block().exit) &&
        branch.open_elses < kMostNestedArms) {
      paths_.Else();
      ++branch.open_elses;
    } else {
      paths_.EndIf(/*can_be_passed=*/true);
    }
    Restore(branch.before);
    return SkipArm(branch);
  }
  for (; branch.open_elses > 0; --branch.open_elses) {
    paths_.EndIf(/*can_be_passed=*/false);
  }
  size_t next = branch.arm;
  do {
    next = function().statements[next].block_end + 1;
  } while (function().IsLaterArm(next));
  CloseBlock(next);
}

}  // namespace yolk::frontend
