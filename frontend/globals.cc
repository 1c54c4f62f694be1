#include "frontend/globals.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "frontend/limits.h"
#include "ir/function.h"
#include "ir/spelling/operators.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

bool IsInLibm(ir::Function function) {
  using enum ir::Function;
  return ir::IsExtern(function) || function == kSqrt || function == kExp ||
         function == kLog || function == kTanh || function == kSin ||
         function == kCos;
}

std::optional<ir::Function> FindInLibm(absl::string_view name) {
  const std::optional<ir::Function> function = ir::FindFunction(name);
  return function && IsInLibm(*function) ? function : std::nullopt;
}

std::string SuggestFromLibm(absl::string_view name) {
  std::vector<absl::string_view> names;
  for (const ir::FunctionInfo& info : ir::FunctionTable()) {
    if (FindInLibm(info.name)) names.push_back(info.name);
  }
  return DidYouMean(name, names);
}

// Finds the first of `definitions` whose name an earlier one has.
absl::Status CheckDistinct(
    const std::vector<const ast::Definition*>& definitions) {
  absl::flat_hash_map<absl::string_view, const ast::Definition*> seen;
  for (const ast::Definition* definition : definitions) {
    const auto [entry, is_new] = seen.emplace(definition->name, definition);
    if (is_new) continue;
    const ast::Definition& other = *entry->second;
    return absl::InvalidArgumentError(absl::StrCat(
        FormatDiagnostic(*definition->source, definition->position,
                         Severity::kError,
                         absl::StrCat(Quote(other.name), " is defined twice")),
        "\n",
        FormatDiagnostic(*other.source, other.position, Severity::kNote,
                         "the other definition is here")));
  }
  return absl::OkStatus();
}

absl::Status CheckNames(const ast::File& file) {
  std::vector<const ast::Definition*> functions;
  absl::flat_hash_set<absl::string_view> externs;  // As in C, these may repeat.
  for (const ast::Extern& function : file.externs) {
    if (externs.insert(function.name).second) functions.push_back(&function);
  }
  for (const ast::Function& function : file.functions) {
    if (!function.is_interactive) functions.push_back(&function);
  }
  YOLK_RETURN_IF_ERROR(CheckDistinct(functions));

  std::vector<const ast::Definition*> structs;
  structs.reserve(file.structs.size());
  for (const ast::Struct& structure : file.structs) {
    structs.push_back(&structure);
  }
  return CheckDistinct(structs);
}

}  // namespace

absl::StatusOr<Globals> Globals::Of(const ast::File& file) {
  YOLK_RETURN_IF_ERROR(CheckNames(file));
  Globals globals;
  for (const ast::Struct& definition : file.structs) {
    YOLK_RETURN_IF_ERROR(globals.AddStruct(definition));
  }
  for (const ast::Extern& definition : file.externs) {
    YOLK_RETURN_IF_ERROR(globals.AddExtern(definition));
  }
  for (int i = 0; i < std::ssize(file.functions); ++i) {
    globals.callees_.emplace(file.functions[i].name, i);
  }
  for (const Builtin& builtin : Builtins()) {
    if (!builtin.can_be_hidden()) globals.callees_.erase(builtin.name);
    globals.callees_.emplace(builtin.name, builtin);
  }
  return globals;
}

absl::Status Globals::AddStruct(const ast::Struct& definition) {
  const Source& source = *definition.source;
  std::vector<ast::StructType::Field> fields;
  absl::flat_hash_set<absl::string_view> names;
  for (const ast::Declaration& field : definition.fields) {
    if (!names.insert(field.name).second) {
      return ErrorAt(source, field.position,
                     absl::StrCat(Quote(definition.name),
                                  " already has a field ", Quote(field.name)));
    }
    if (!field.struct_name.empty() && !structs_.contains(field.struct_name)) {
      return ErrorAt(source, field.start,
                     absl::StrCat("no struct ", Quote(field.struct_name),
                                  " is defined before ", Quote(definition.name),
                                  SuggestKey(field.struct_name, structs_)));
    }
    YOLK_ASSIGN_OR_RETURN(ast::Kind kind, KindOf(field, source));
    fields.push_back({field.name, std::move(kind)});
  }
  YOLK_ASSIGN_OR_RETURN(structs_[definition.name],
                        MakeStruct(definition.name, std::move(fields), source,
                                   definition.position));
  return absl::OkStatus();
}

absl::Status Globals::AddExtern(const ast::Extern& definition) {
  const auto error = [&](const auto&... pieces) {
    return ErrorAt(*definition.source, definition.position,
                   absl::StrCat(Quote(definition.name), pieces...));
  };
  const std::optional<ir::Function> function = FindInLibm(definition.name);
  if (!function) {
    return error(" is not one of libm's functions of doubles",
                 SuggestFromLibm(definition.name));
  }
  const ir::FunctionInfo& info = ir::Info(*function);
  if (std::ssize(definition.parameters) != info.arity) {
    return error(" takes ", Count(info.arity, "argument"), " in libm, not ",
                 definition.parameters.size());
  }
  for (const ast::Declaration& parameter : definition.parameters) {
    if (parameter.annotation || !parameter.struct_name.empty()) {
      return error(" is applied elementwise, so its parameters take no types");
    }
  }
  callees_.emplace(info.name, BuiltinOfLibm(*function));
  return absl::OkStatus();
}

absl::StatusOr<Globals::Callee> Globals::FindCallee(absl::string_view name,
                                                    const Source& source,
                                                    Position position) const {
  if (const auto found = callees_.find(name); found != callees_.end()) {
    return found->second;
  }
  std::string hint = SuggestKey(name, callees_);
  if (const std::optional<ir::Function> function = FindInLibm(name)) {
    const absl::string_view parameters = "x, y, z";
    hint = absl::StrCat("; declare libm's with 'extern ", name, "(",
                        parameters.substr(0, 3 * ir::Info(*function).arity - 2),
                        ");'");
  }
  return ErrorAt(source, position,
                 absl::StrCat("unknown function ", Quote(name), hint));
}

absl::StatusOr<ir::Function> Globals::FindCombiner(absl::string_view name,
                                                   const Source& source,
                                                   Position position) const {
  const Builtin* builtin = FindBuiltin(name);
  for (const ir::spelling::Operator& op : ir::spelling::kOperators) {
    if (op.word == name) builtin = &BuiltinOf(op);
  }
  if (const auto found = callees_.find(name);
      builtin == nullptr && found != callees_.end()) {
    builtin = std::get_if<Builtin>(&found->second);
  }
  if (builtin != nullptr && builtin->can_combine()) return *builtin->function;
  return ErrorAt(source, position,
                 absl::StrCat("'x.at[...]' has no method ", Quote(name),
                              "; there are 'set', 'add', 'mul', 'maximum' and "
                              "the other elementwise functions of two"));
}

absl::StatusOr<ast::Kind> Globals::KindOf(const ast::Declaration& declaration,
                                          const Source& source) const {
  const std::string& name = declaration.struct_name;
  if (name.empty()) return ast::Kind{};
  if (const auto found = structs_.find(name); found != structs_.end()) {
    return found->second;
  }
  std::string hint = SuggestKey(name, structs_);
  if (hint.empty()) hint = DidYouMean(name, {"var"});
  return ErrorAt(source, declaration.start,
                 absl::StrCat("unknown struct ", Quote(name), hint));
}

absl::StatusOr<ast::Kind> MakeStruct(std::string name,
                                     std::vector<ast::StructType::Field> fields,
                                     const Source& source, Position position) {
  ast::StructType type{std::move(name), std::move(fields)};
  for (const ast::StructType::Field& field : type.fields) {
    ++type.nested_fields;
    if (const ast::StructType* inner = field.kind.structure.get()) {
      type.depth = std::max(type.depth, inner->depth + 1);
      type.nested_fields += inner->nested_fields;
    }
  }
  if (type.depth > kMaxStructDepth || type.nested_fields > kMaxStructFields) {
    return ErrorAt(
        source, position,
        absl::StrCat("this struct is above the limit of ", kMaxStructDepth,
                     " levels or ", kMaxStructFields, " fields in all"));
  }
  return ast::Kind{std::make_shared<const ast::StructType>(std::move(type))};
}

}  // namespace yolk::frontend
