#include "frontend/body_resolver.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontend/scopes.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

// Structs are typed by structure: the names of types and fields do not count.
bool Matches(const ast::Kind& a, const ast::Kind& b) {
  if (a.structure == b.structure) return a.is_nothing == b.is_nothing;
  return a.structure != nullptr && b.structure != nullptr &&
         std::equal(a.structure->fields.begin(), a.structure->fields.end(),
                    b.structure->fields.begin(), b.structure->fields.end(),
                    [](const auto& x, const auto& y) {
                      return Matches(x.kind, y.kind);
                    });
}

std::string Describe(const ast::Kind& kind) {
  if (kind.is_tensor()) return "a tensor";
  if (kind.is_nothing) return "nothing";
  const ast::StructType& type = *kind.structure;
  return absl::StrCat("a struct ", type.name.empty() ? "" : Quote(type.name),
                      type.name.empty() ? "of " : " of ",
                      Count(type.fields.size(), "field"),
                      type.depth > 1 ? " with structs among them" : "");
}

class BodyResolver {
 public:
  BodyResolver(const ast::File& file, const Globals& globals,
               ast::Function& function)
      : file_(file), globals_(globals), function_(function) {}

  absl::Status Run() && {
    for (ast::Declaration& parameter : function_.parameters) {
      if (!function_.is_interactive) {
        YOLK_ASSIGN_OR_RETURN(parameter.kind,
                              globals_.KindOf(parameter, *function_.source));
      }
      YOLK_RETURN_IF_ERROR(Declare(parameter));
    }
    for (const ast::Declaration& size : function_.sizes) {
      YOLK_RETURN_IF_ERROR(Declare(size));
    }
    function_.result = {.is_nothing = true};
    for (size_t i = 0; i < function_.statements.size(); ++i) {
      if (!function_.statements[i].is_reachable) continue;
      YOLK_RETURN_IF_ERROR(ResolveExpressions(function_.statements[i]));
      YOLK_RETURN_IF_ERROR(ResolveStatement(i));
    }
    if (function_.reachable_end && !function_.result.is_nothing) {
      return Error(*function_.reachable_end, Quote(function_.name),
                   " returns a value at line ", first_return_->position.line,
                   ", but can reach its end without one");
    }
    return absl::OkStatus();
  }

 private:
  template <typename... Pieces>
  absl::Status Error(Position position, const Pieces&... pieces) const {
    return ErrorAt(*function_.source, position, absl::StrCat(pieces...));
  }

  const ast::Expression& at(ast::ExpressionId id) const {
    return function_.expressions[id];
  }

  absl::Status Declare(const ast::Declaration& declaration) {
    const std::optional<int> slot = scopes_.Find(declaration.name);
    if (slot && !function_.is_interactive) {
      return Error(declaration.position, Quote(declaration.name),
                   " is already declared, at line ",
                   scopes_.at(*slot).position.line);
    }
    scopes_.Declare(declaration);
    return absl::OkStatus();
  }

  absl::Status RequireValue(ast::ExpressionId id) const {
    if (at(id).kind.is_text) {
      return Error(at(id).position,
                   "a text can only be the first argument of 'einsum'");
    }
    if (!at(id).kind.is_nothing) return absl::OkStatus();
    return Error(at(id).position, Quote(at(id).As<ast::Call>()->name),
                 " returns nothing, so it has no value to use");
  }

  // `user` is the name of what needs the value.
  absl::Status Require(ast::ExpressionId id, const ast::Kind& wanted,
                       absl::string_view user) const {
    YOLK_RETURN_IF_ERROR(RequireValue(id));
    return Match(at(id).kind, wanted, user, at(id).position);
  }

  absl::Status Match(const ast::Kind& given, const ast::Kind& wanted,
                     absl::string_view user, Position position) const {
    if (Matches(given, wanted)) return absl::OkStatus();
    return Error(position, Quote(user), " needs ", Describe(wanted),
                 ", but this is ", Describe(given));
  }

  // The kind of an expression that makes a tensor of `operands`, all tensors.
  absl::StatusOr<ast::Kind> OfTensors(
      absl::Span<const ast::ExpressionId> operands,
      absl::string_view user) const {
    for (const ast::ExpressionId operand : operands) {
      YOLK_RETURN_IF_ERROR(Require(operand, ast::Kind{}, user));
    }
    return ast::Kind{};
  }

  absl::Status ResolveExpressions(const ast::Statement& statement) {
    for (ast::ExpressionId id = statement.begin; id < statement.end; ++id) {
      ast::Expression& expression = function_.expressions[id];
      YOLK_ASSIGN_OR_RETURN(
          expression.kind,
          std::visit([&](auto& form) { return KindOf(form, expression); },
                     expression.form));
    }
    if (statement.has_value() && at(statement.value()).kind.is_text) {
      return RequireValue(statement.value());
    }
    return absl::OkStatus();
  }

  absl::Status ResolveStatement(size_t index) {
    using enum ast::Statement::Form;
    ast::Statement& statement = function_.statements[index];
    switch (statement.form) {
      case kDeclare:
        return ResolveDeclarations(statement);
      case kStore:
        return ResolveStore(statement,
                            function_.statements[index - statement.target - 1]);
      case kReturn:
        return ResolveReturn(statement);
      case kIf:
        scopes_.Open(statement);
        [[fallthrough]];
      case kElseIf:
        return Require(statement.value(), ast::Kind{}, "if");
      case kFor:
        return ResolveFor(statement);
      case kWhile:
        scopes_.Open(statement);
        break;
      case kTest:
        return Require(statement.value(), ast::Kind{}, "while");
      case kEnd:
        scopes_.EndBlock();
        if (!function_.IsLaterArm(index + 1)) scopes_.Close();
        break;
      case kEvaluate:
      case kAssign:
      case kBreak:
      case kContinue:
      case kFail:
      case kElse:
        break;
    }
    return absl::OkStatus();
  }

  // The kind of what goes to number `which` of `count` variables.
  absl::StatusOr<ast::Kind> KindOfShare(ast::ExpressionId id, size_t which,
                                        size_t count) const {
    YOLK_RETURN_IF_ERROR(RequireValue(id));
    const ast::Expression& value = at(id);
    if (count == 1 || value.kind.is_tensor()) return value.kind;
    const auto& fields = value.kind.structure->fields;
    if (fields.size() == count) return fields[which].kind;
    return Error(value.position, "there are ", count, " variables for ",
                 Count(fields.size(), "value"));
  }

  absl::Status ResolveDeclarations(ast::Statement& statement) {
    const size_t count = statement.declarations.size();
    for (size_t i = 0; i < count; ++i) {
      ast::Declaration& declared = statement.declarations[i];
      YOLK_ASSIGN_OR_RETURN(const ast::Kind given,
                            KindOfShare(statement.value(), i, count));
      declared.kind = given;
      if (declared.annotation || !declared.struct_name.empty()) {
        YOLK_ASSIGN_OR_RETURN(declared.kind,
                              globals_.KindOf(declared, *function_.source));
      }
      YOLK_RETURN_IF_ERROR(Match(given, declared.kind, declared.name,
                                 at(statement.value()).position));
      if (declared.annotation) {
        YOLK_RETURN_IF_ERROR(ResolveExtents(*declared.annotation));
      }
      YOLK_RETURN_IF_ERROR(Declare(declared));
    }
    return absl::OkStatus();
  }

  absl::Status ResolveExtents(ast::Annotation& annotation) {
    for (ast::NamedExtent& extent : annotation.names) {
      ast::Variable variable{extent.name};
      YOLK_ASSIGN_OR_RETURN(const ast::Kind kind,
                            KindOf(variable, {variable, extent.position}));
      YOLK_RETURN_IF_ERROR(Match(kind, ast::Kind{}, "<...>", extent.position));
      extent.slot = variable.slot;
    }
    return absl::OkStatus();
  }

  absl::Status ResolveStore(const ast::Statement& store,
                            const ast::Statement& assignment) {
    ast::Place place;
    for (const ast::Expression* part : function_.TargetOf(store)) {
      if (const auto* variable = part->As<ast::Variable>()) {
        place = {.slot = variable->slot, .name = variable->name};
      } else if (const auto* member = part->As<ast::Member>()) {
        place.fields.push_back(member->index);
        absl::StrAppend(&place.name, ".", member->name);
      }
    }
    scopes_.NoteAssignment(place);
    YOLK_ASSIGN_OR_RETURN(
        const ast::Kind given,
        KindOfShare(assignment.value(), store.target, store.num_targets));
    return Match(given, at(store.value()).kind, place.name,
                 at(assignment.value()).position);
  }

  absl::Status ResolveReturn(const ast::Statement& statement) {
    const ast::Kind kind = statement.has_value()
                               ? at(statement.value()).kind
                               : ast::Kind{.is_nothing = true};
    if (first_return_ == nullptr) {
      first_return_ = &statement;
      function_.result = kind;
    }
    if (Matches(kind, function_.result)) return absl::OkStatus();
    return Error(statement.position, "this returns ", Describe(kind),
                 ", but line ", first_return_->position.line, " returns ",
                 Describe(function_.result));
  }

  // As in Python, a variable that has the counter's name is assigned.
  absl::Status ResolveFor(ast::Statement& loop) {
    YOLK_RETURN_IF_ERROR(OfTensors(loop.bounds, "range").status());
    const ast::Declaration& counter = loop.declarations[0];
    scopes_.Open(loop);
    if (!scopes_.Find(counter.name)) scopes_.Declare(counter);
    loop.counter_slot = *scopes_.Find(counter.name);
    scopes_.NoteAssignment({.slot = loop.counter_slot, .name = counter.name});
    return Match(ast::Kind{}, scopes_.at(loop.counter_slot).kind, counter.name,
                 counter.position);
  }

  using KindOr = absl::StatusOr<ast::Kind>;

  static KindOr KindOf(const ast::Literal&, const ast::Expression&) {
    return ast::Kind{};
  }

  static KindOr KindOf(const ast::KeepDims&, const ast::Expression&) {
    return ast::Kind{};
  }

  static KindOr KindOf(const ast::FunctionName&, const ast::Expression&) {
    return ast::Kind{};
  }

  static KindOr KindOf(const ast::Text&, const ast::Expression&) {
    return ast::Kind{.is_text = true};
  }

  KindOr KindOf(const ast::List&, const ast::Expression& expression) {
    return OfTensors(expression.operands, "[...]");
  }

  KindOr KindOf(ast::Index& index, const ast::Expression& expression) {
    if (!index.method.empty() && index.method != "set") {
      YOLK_ASSIGN_OR_RETURN(
          index.combiner, globals_.FindCombiner(index.method, *function_.source,
                                                expression.position));
    }
    return OfTensors(expression.operands, "[...]");
  }

  KindOr KindOf(ast::Variable& variable, const ast::Expression& expression) {
    if (const std::optional<int> slot = scopes_.Find(variable.name)) {
      variable.slot = *slot;
      return scopes_.at(*slot).kind;
    }
    if (variable.name == "break" || variable.name == "continue") {
      return Error(expression.position, Quote(variable.name),
                   " is a statement of its own, inside a loop");
    }
    std::string hint = scopes_.HintFor(variable.name);
    if (hint.empty()) hint = DidYouMean(variable.name, {"keepdims"});
    if (hint.empty() && expression.is_target) hint = "; declare it with 'var'";
    return Error(expression.position, "unknown variable ", Quote(variable.name),
                 hint);
  }

  KindOr KindOf(const ast::Operator& form, const ast::Expression& expression) {
    return KindOf(*form.builtin, expression);
  }

  KindOr KindOf(const ast::Call& call, const ast::Expression& expression) {
    if (const auto* builtin = std::get_if<Builtin>(&call.callee)) {
      return KindOf(*builtin, expression);
    }
    const ast::Function& callee = file_.functions[std::get<int>(call.callee)];
    const int count = callee.parameters.size();
    YOLK_RETURN_IF_ERROR(CheckArity(call.name, count, count, expression));
    for (int i = 0; i < count; ++i) {
      YOLK_RETURN_IF_ERROR(Require(expression.operands[i],
                                   callee.parameters[i].kind, call.name));
    }
    return callee.result;
  }

  // A gradient is of the kind of the argument that it is taken in.
  KindOr KindOfGradient(const ast::Expression& expression) {
    const auto& [name, index] =
        *at(expression.operands[0]).As<ast::FunctionName>();
    ast::Expression call = expression;
    call.operands.erase(call.operands.begin());
    YOLK_ASSIGN_OR_RETURN(const ast::Kind result,
                          KindOf(ast::Call{name, index}, call));
    if (result.is_tensor()) return at(call.operands[0]).kind;
    return Error(expression.position, "a gradient is that of a scalar, but ",
                 Quote(name), " gives ", Describe(result));
  }

  KindOr KindOf(const Builtin& builtin, const ast::Expression& expression) {
    YOLK_RETURN_IF_ERROR(CheckArity(builtin.name, builtin.min_arguments,
                                    builtin.max_arguments, expression));
    YOLK_RETURN_IF_ERROR(CheckFirst(builtin, expression.operands[0]));
    if (builtin.is_grad()) return KindOfGradient(expression);
    const auto rest = absl::MakeConstSpan(expression.operands).subspan(1);
    YOLK_RETURN_IF_ERROR(OfTensors(rest, builtin.name).status());
    return ast::Kind{.is_nothing = builtin.is_print()};
  }

  absl::Status CheckFirst(const Builtin& builtin, ast::ExpressionId id) const {
    const ast::Kind& kind = at(id).kind;
    switch (builtin.first) {
      case Builtin::First::kTensor:
        return Require(id, ast::Kind{}, builtin.name);
      case Builtin::First::kTensors:
        if (kind.structure && kind.structure->depth == 1) break;
        return Error(at(id).position, Quote(builtin.name),
                     " needs tensors in braces, such as {a, b}");
      case Builtin::First::kText:
        if (kind.is_text) break;
        return Error(at(id).position, Quote(builtin.name),
                     R"( needs subscripts in quotes, such as "ij,j->i")");
      case Builtin::First::kFunction:
        if (at(id).As<ast::FunctionName>()) break;
        return Error(at(id).position, kNeedsFunction);
    }
    return absl::OkStatus();
  }

  absl::Status CheckArity(absl::string_view name, int least, int most,
                          const ast::Expression& call) const {
    int given = call.operands.size();
    if (given > 0 && at(call.operands.back()).As<ast::KeepDims>()) --given;
    if (least <= given && given <= most) return absl::OkStatus();
    if (most == Builtin::kAnyNumber) {
      return Error(call.position, Quote(name), " takes at least ",
                   Count(least, "argument"), ", not ", given);
    }
    const char* between = most == least + 1 ? " or " : " to ";
    return Error(call.position, Quote(name), " takes ",
                 least < most ? absl::StrCat(least, between) : "",
                 Count(most, "argument"), ", not ", given);
  }

  KindOr KindOf(ast::Member& member, const ast::Expression& expression) {
    if (member.starts_write) return OfTensors(expression.operands, ".at");
    const ast::ExpressionId owner = expression.operands[0];
    YOLK_RETURN_IF_ERROR(RequireValue(owner));
    const ast::StructType* type = at(owner).kind.structure.get();
    if (type == nullptr || type->name.empty()) {
      return Error(
          expression.position, "there is no field ", Quote(member.name), " in ",
          Describe(at(owner).kind),
          type ? "; declare it with a struct's name in place of 'var'" : "");
    }
    std::vector<absl::string_view> names;
    for (const ast::StructType::Field& field : type->fields) {
      member.index = names.size();
      if (field.name == member.name) return field.kind;
      names.emplace_back(field.name);
    }
    return Error(expression.position, "struct ", Quote(type->name),
                 " has no field ", Quote(member.name),
                 DidYouMean(member.name, names));
  }

  KindOr KindOf(const ast::StructLiteral&, const ast::Expression& expression) {
    std::vector<ast::StructType::Field> fields;
    for (const ast::ExpressionId operand : expression.operands) {
      YOLK_RETURN_IF_ERROR(RequireValue(operand));
      fields.push_back({.kind = at(operand).kind});
    }
    return MakeStruct("", std::move(fields), *function_.source,
                      expression.position);
  }

  const ast::File& file_;
  const Globals& globals_;
  ast::Function& function_;
  Scopes scopes_;
  const ast::Statement* first_return_ = nullptr;
};

}  // namespace

absl::Status ResolveBody(const ast::File& file, const Globals& globals,
                         ast::Function& function) {
  return BodyResolver(file, globals, function).Run();
}

}  // namespace yolk::frontend
