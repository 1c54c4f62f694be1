#include "frontend/session.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "frontend/parser.h"
#include "frontend/resolver.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

constexpr Position kEndOfText = {std::numeric_limits<int>::max(), 0};

// Removes and returns the leading `definitions` that start before `end`.
template <typename T>
std::vector<T> TakeBefore(std::vector<T>& definitions, Position end) {
  const auto stop = std::find_if(definitions.begin(), definitions.end(),
                                 [&](const T& x) { return x.start >= end; });
  std::vector<T> taken(std::make_move_iterator(definitions.begin()),
                       std::make_move_iterator(stop));
  definitions.erase(definitions.begin(), stop);
  return taken;
}

// A struct must follow those it holds, so its holders move to the end with it.
void ReplaceStruct(std::vector<ast::Struct>& structs, ast::Struct replacement) {
  absl::flat_hash_set<std::string> moved = {replacement.name};
  std::vector<ast::Struct> holders;
  std::vector<ast::Struct> kept;
  for (ast::Struct& other : structs) {
    if (other.name == replacement.name) continue;
    const bool holds = std::any_of(other.fields.begin(), other.fields.end(),
                                   [&](const ast::Declaration& x) {
                                     return moved.contains(x.struct_name);
                                   });
    if (holds) moved.insert(other.name);
    (holds ? holders : kept).push_back(std::move(other));
  }
  kept.push_back(std::move(replacement));
  std::move(holders.begin(), holders.end(), std::back_inserter(kept));
  structs = std::move(kept);
}

// Makes the function that wraps a statement return the statement's value.
void ReturnValue(ast::Function& wrapper) {
  ast::Statement& statement = wrapper.statements.front();
  if (statement.form != ast::Statement::Form::kDeclare) {
    statement.form = ast::Statement::Form::kReturn;
    return;
  }
  ast::Expression all{ast::StructLiteral{}, statement.position};
  for (const ast::Declaration& declared : statement.declarations) {
    all.operands.push_back(wrapper.expressions.size());
    wrapper.expressions.push_back(
        {ast::Variable{declared.name}, statement.position});
  }
  if (all.operands.size() > 1) wrapper.expressions.push_back(std::move(all));
  wrapper.statements.push_back(
      {.form = ast::Statement::Form::kReturn,
       .begin = statement.end,
       .end = static_cast<ast::ExpressionId>(wrapper.expressions.size())});
}

// "p.x", "p.y": a name for each tensor of a variable.
void AppendTensorNames(const std::string& name, const ast::Kind& kind,
                       std::vector<std::string>& names) {
  if (kind.is_tensor()) return names.push_back(name);
  for (const ast::StructType::Field& field : kind.structure->fields) {
    AppendTensorNames(absl::StrCat(name, ".", field.name), field.kind, names);
  }
}

}  // namespace

absl::Status Session::Execute(Source source, Evaluator evaluate) {
  YOLK_ASSIGN_OR_RETURN(
      ast::File input,
      ParseInteractive(std::make_shared<const Source>(std::move(source))));
  std::vector<ast::Function> statements;
  for (ast::Function& function : std::exchange(input.functions, {})) {
    (function.is_interactive ? statements : input.functions)
        .push_back(std::move(function));
  }
  for (ast::Function& statement : statements) {
    YOLK_RETURN_IF_ERROR(Define(input, statement.start));
    YOLK_ASSIGN_OR_RETURN(const Prepared prepared,
                          Prepare(std::move(statement)));
    YOLK_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> outputs,
                          evaluate(prepared.statement));
    Store(prepared, absl::MakeSpan(outputs).last(prepared.results.size()));
  }
  return Define(input, kEndOfText);
}

void Session::Store(const Prepared& prepared,
                    absl::Span<const ir::Tensor> results) {
  size_t next = 0;
  for (const ast::Declaration& declared : prepared.declarations) {
    std::vector<std::string> names;
    AppendTensorNames(declared.name, declared.kind, names);
    Variable variable{declared.kind};
    for (const size_t end = next + names.size(); next < end; ++next) {
      variable.tensors.push_back(results[next]);
      variable.adaptabilities.push_back(prepared.results[next]);
    }
    variables_[declared.name] = std::move(variable);
  }
}

absl::StatusOr<Session::LoweredStatement> Session::Prepare(
    Source source) const {
  YOLK_ASSIGN_OR_RETURN(
      ast::File input,
      ParseInteractive(std::make_shared<const Source>(std::move(source))));
  if (input.functions.size() != 1 || !input.functions[0].is_interactive ||
      !input.structs.empty() || !input.externs.empty()) {
    return ErrorAt(*input.source, {1, 1}, "expected one expression");
  }
  YOLK_ASSIGN_OR_RETURN(Prepared prepared,
                        Prepare(std::move(input.functions[0])));
  return std::move(prepared.statement);
}

absl::Status Session::Define(ast::File& input, Position end) {
  ast::File file = definitions_;
  for (ast::Struct& structure : TakeBefore(input.structs, end)) {
    ReplaceStruct(file.structs, std::move(structure));
  }
  std::vector<ast::Extern> externs = TakeBefore(input.externs, end);
  std::vector<ast::Function> functions = TakeBefore(input.functions, end);
  absl::flat_hash_set<absl::string_view> names;
  for (const ast::Extern& function : externs) names.insert(function.name);
  for (const ast::Function& function : functions) names.insert(function.name);
  const auto is_replaced = [&](const ast::Definition& old) {
    return names.contains(old.name);
  };
  std::erase_if(file.externs, is_replaced);
  std::erase_if(file.functions, is_replaced);

  // Only the new functions are checked: an old one that no longer fits them is
  // an error when it is next called, and can be replaced before that.
  const int first_new = file.functions.size();
  std::move(externs.begin(), externs.end(), std::back_inserter(file.externs));
  std::move(functions.begin(), functions.end(),
            std::back_inserter(file.functions));
  YOLK_RETURN_IF_ERROR(Resolve(file, first_new));
  definitions_ = std::move(file);
  return absl::OkStatus();
}

absl::StatusOr<Session::Prepared> Session::Prepare(
    ast::Function statement) const {
  Prepared prepared;
  prepared.statement.declares =
      statement.statements.front().form == ast::Statement::Form::kDeclare;

  std::vector<InputTensor> inputs;
  absl::flat_hash_set<absl::string_view> used;
  bool has_unknown_name = false;
  for (const ast::Expression& expression : statement.expressions) {
    const auto* use = expression.As<ast::Variable>();
    if (use == nullptr || !used.insert(use->name).second) continue;
    const auto found = variables_.find(use->name);
    if (found == variables_.end()) {
      has_unknown_name |= use->name != "keepdims";
      continue;
    }
    const auto& [name, variable] = *found;
    statement.parameters.push_back(
        {.position = expression.position, .name = name, .kind = variable.kind});
    std::vector<std::string> names;
    AppendTensorNames(name, variable.kind, names);
    for (size_t i = 0; i < names.size(); ++i) {
      const ir::Tensor& tensor = variable.tensors[i];
      inputs.push_back(
          {{names[i], tensor.type()}, variable.adaptabilities[i], tensor});
      prepared.statement.inputs.push_back(tensor);
    }
  }
  // An unknown name is about to be reported: give the resolver all the names,
  // for it to suggest a near one.
  if (has_unknown_name) {
    for (const auto& [name, variable] : variables_) {
      if (!used.contains(name)) statement.parameters.push_back({.name = name});
    }
  }

  ast::File file = definitions_;
  ast::Function& entry = file.functions.emplace_back(std::move(statement));
  ReturnValue(entry);
  YOLK_RETURN_IF_ERROR(Resolve(file, file.functions.size() - 1));
  YOLK_ASSIGN_OR_RETURN(Inlined inlined, Inline(file, entry, inputs));
  prepared.statement.lowered = std::move(inlined.lowered);
  prepared.declarations = std::move(entry.statements.front().declarations);
  prepared.results = std::move(inlined.results);
  return prepared;
}

}  // namespace yolk::frontend
