#include "frontend/parser.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "frontend/declaration_parser.h"
#include "frontend/limits.h"
#include "frontend/statement_parser.h"
#include "frontend/token_cursor.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

class Parser {
 public:
  explicit Parser(std::shared_ptr<const Source> source)
      : file_{std::move(source)}, cursor_(*file_.source) {}

  // file = { function | struct | extern | ";" }
  absl::StatusOr<ast::File> Parse(bool interactive) && {
    while (!cursor_.At(Token::Kind::kEnd)) {
      if (cursor_.Accept(";")) continue;
      YOLK_RETURN_IF_ERROR(ParseTopLevel(interactive));
    }
    return std::move(file_);
  }

 private:
  absl::Status ParseTopLevel(bool interactive) {
    if (cursor_.At("def")) return ParseFunction();
    if (cursor_.At("struct")) return ParseStruct();
    if (cursor_.At("extern") && (!interactive || AtTwoNames(cursor_))) {
      return ParseExtern();
    }
    if (!interactive) return cursor_.Expected("'def', 'struct' or 'extern'");
    ast::Function& wrapper = file_.functions.emplace_back();
    wrapper.source = file_.source;
    wrapper.start = wrapper.position = cursor_.position();
    wrapper.is_interactive = true;
    return ParseStatement(cursor_, wrapper, expressions_left_);
  }

  // Reads a definition's keyword and its name.
  absl::Status ParseHead(ast::Definition& definition) {
    definition.source = file_.source;
    definition.start = cursor_.Take().position;
    definition.position = cursor_.position();
    YOLK_ASSIGN_OR_RETURN(definition.name, cursor_.TakeName("a name"));
    return absl::OkStatus();
  }

  // function = "def" NAME parameters block
  absl::Status ParseFunction() {
    ast::Function& function = file_.functions.emplace_back();
    YOLK_RETURN_IF_ERROR(ParseHead(function));
    YOLK_RETURN_IF_ERROR(ParseParameters(function.parameters));
    DeclareSizes(function);
    return ParseBody(cursor_, function, expressions_left_);
  }

  static void DeclareSizes(ast::Function& function) {
    absl::flat_hash_map<std::string, int> ids;
    for (ast::Declaration& parameter : function.parameters) {
      if (!parameter.annotation) continue;
      for (const auto& [axis, name, position, slot] :
           parameter.annotation->names) {
        const auto [id, is_new] = ids.try_emplace(name, ids.size());
        if (is_new) function.sizes.push_back({position, position, name});
        parameter.annotation->shape[axis] = ir::Extent(ir::Symbol{
            .id = id->second, .typical = kUsualLength, .name = name});
      }
    }
  }

  // extern = "extern" NAME parameters ";"
  absl::Status ParseExtern() {
    ast::Extern& function = file_.externs.emplace_back();
    YOLK_RETURN_IF_ERROR(ParseHead(function));
    YOLK_RETURN_IF_ERROR(ParseParameters(function.parameters));
    return cursor_.Expect(";");
  }

  // struct = "struct" NAME "{" declaration ";" { declaration ";" } "}"
  absl::Status ParseStruct() {
    ast::Struct& structure = file_.structs.emplace_back();
    YOLK_RETURN_IF_ERROR(ParseHead(structure));
    YOLK_RETURN_IF_ERROR(cursor_.Expect("{"));
    do {
      if (!AtDeclaration(cursor_))
        return cursor_.Expected("a field, as in 'var x;'");
      YOLK_ASSIGN_OR_RETURN(ast::Declaration field, ParseDeclaration(cursor_));
      if (field.annotation) {
        return cursor_.Error(field.position, "a field cannot declare a shape");
      }
      structure.fields.push_back(std::move(field));
      YOLK_RETURN_IF_ERROR(cursor_.Expect(";"));
    } while (!cursor_.Accept("}"));
    return absl::OkStatus();
  }

  // parameters = "(" [ binding { "," binding } ] ")"
  absl::Status ParseParameters(std::vector<ast::Declaration>& parameters) {
    YOLK_RETURN_IF_ERROR(cursor_.Expect("("));
    return cursor_.TakeList(")", [&] {
      ast::Declaration& parameter = parameters.emplace_back();
      parameter.start = cursor_.position();
      if (AtTwoNames(cursor_))
        parameter.struct_name = std::string(cursor_.Take().text);
      return ParseBinding(cursor_, parameter, "a parameter name");
    });
  }

  ast::File file_;
  TokenCursor cursor_;
  int expressions_left_ = kMaxExpressions;
};

}  // namespace

absl::StatusOr<ast::File> ParseFile(std::shared_ptr<const Source> source) {
  return Parser(std::move(source)).Parse(/*interactive=*/false);
}

absl::StatusOr<ast::File> ParseInteractive(
    std::shared_ptr<const Source> source) {
  return Parser(std::move(source)).Parse(/*interactive=*/true);
}

}  // namespace yolk::frontend
