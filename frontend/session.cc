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

// Makes the function that wraps a statement return the values of `variables`.
void ReturnVariables(ast::Function& wrapper,
                     absl::Span<const ast::Declaration> variables) {
  const ast::ExpressionId begin = wrapper.expressions.size();
  ast::Expression all{ast::StructLiteral{}, wrapper.position};
  for (const ast::Declaration& variable : variables) {
    all.operands.push_back(wrapper.expressions.size());
    wrapper.expressions.push_back(
        {ast::Variable{variable.name}, wrapper.position});
  }
  if (all.operands.size() > 1) wrapper.expressions.push_back(std::move(all));
  wrapper.statements.push_back(
      {.form = ast::Statement::Form::kReturn,
       .begin = begin,
       .end = static_cast<ast::ExpressionId>(wrapper.expressions.size())});
}

struct Mention {
  absl::string_view name;
  Position position;
  bool assigns;
};

// Each time that `function` names a variable, other than to declare it by
// `var`.
std::vector<Mention> FindMentions(const ast::Function& function) {
  std::vector<Mention> mentions;
  for (const ast::Expression& expression : function.expressions) {
    if (const auto* variable = expression.As<ast::Variable>()) {
      mentions.push_back(
          {variable->name, expression.position, expression.is_target});
    }
  }
  for (const ast::Statement& statement : function.statements) {
    for (const ast::Declaration& declared : statement.declarations) {
      if (!declared.annotation) continue;
      for (const ast::NamedExtent& extent : declared.annotation->names) {
        mentions.push_back({extent.name, extent.position, /*assigns=*/false});
      }
    }
    if (statement.form != ast::Statement::Form::kFor) continue;
    const ast::Declaration& counter = statement.declarations[0];
    mentions.push_back({counter.name, counter.position, /*assigns=*/true});
  }
  return mentions;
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

bool Session::MayTakeElse(Source source) {
  const absl::StatusOr<ast::File> input =
      ParseInteractive(std::make_shared<const Source>(std::move(source)));
  if (!input.ok() || input->functions.empty()) return false;
  const ast::Function& last = input->functions.back();
  if (!last.is_interactive ||
      last.statements[0].form != ast::Statement::Form::kIf) {
    return false;
  }
  size_t arm = 0;
  while (last.IsLaterArm(last.statements[arm].block_end + 1)) {
    arm = last.statements[arm].block_end + 1;
  }
  return last.statements[arm].form != ast::Statement::Form::kElse;
}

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
  std::vector<InputTensor> inputs;
  absl::flat_hash_set<absl::string_view> used;
  absl::flat_hash_set<absl::string_view> assigned;
  for (const Mention& mention : FindMentions(statement)) {
    const auto found = variables_.find(mention.name);
    if (found == variables_.end()) continue;
    const auto& [name, variable] = *found;
    const ast::Declaration declared{
        .position = mention.position, .name = name, .kind = variable.kind};
    if (mention.assigns && assigned.insert(name).second) {
      prepared.declarations.push_back(declared);
    }
    if (!used.insert(name).second) continue;
    statement.parameters.push_back(declared);
    std::vector<std::string> names;
    AppendTensorNames(name, variable.kind, names);
    for (size_t i = 0; i < names.size(); ++i) {
      const ir::Tensor& tensor = variable.tensors[i];
      inputs.push_back(
          {{names[i], tensor.type()}, variable.adaptabilities[i], tensor});
      prepared.statement.inputs.push_back(tensor);
    }
  }

  using enum ast::Statement::Form;
  const ast::Statement::Form form = statement.statements.front().form;
  prepared.statement.declares = form != kEvaluate && form != kReturn;
  if (prepared.statement.declares) {
    ReturnVariables(statement, form == kDeclare
                                   ? statement.statements.front().declarations
                                   : prepared.declarations);
  } else {
    statement.statements.front().form = kReturn;
  }

  ast::File file = definitions_;
  ast::Function& entry = file.functions.emplace_back(std::move(statement));
  if (!Resolve(file, file.functions.size() - 1).ok()) {
    // Given all the names, the resolver can suggest one for an unknown one.
    for (const auto& [name, variable] : variables_) {
      if (!used.contains(name)) entry.parameters.push_back({.name = name});
    }
    return Resolve(file, file.functions.size() - 1);
  }
  if (form == kDeclare)
    prepared.declarations = entry.statements.front().declarations;
  YOLK_ASSIGN_OR_RETURN(Inlined inlined,
                        Inline(file, entry, {inputs}, unroll_));
  prepared.statement.lowered = std::move(inlined.lowered);
  prepared.results = std::move(inlined.results);
  return prepared;
}

}  // namespace yolk::frontend
