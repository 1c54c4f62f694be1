#include "frontend/declaration_parser.h"

#include <cmath>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

absl::Status ParseNamedExtent(TokenCursor& cursor,
                              ast::Annotation& annotation) {
  if (cursor.Peek().text == ":") {
    return cursor.Expected(
        "'f32' or 'f64', 'bool', or an integer type such as 'i64'");
  }
  const Position position = cursor.position();
  YOLK_ASSIGN_OR_RETURN(const std::string name, cursor.TakeName("an extent"));
  annotation.names.push_back(
      {static_cast<int>(annotation.shape.size()), name, position});
  annotation.shape.emplace_back(ir::Symbol{.name = name});
  return absl::OkStatus();
}

absl::Status ParseExtent(TokenCursor& cursor, ast::Annotation& annotation) {
  if (cursor.At(Token::Kind::kName))
    return ParseNamedExtent(cursor, annotation);
  const double number = cursor.token().number;
  if (!cursor.At(Token::Kind::kNumber) || number != std::floor(number)) {
    return cursor.Expected("a whole number, a name or '>'");
  }
  if (number > ir::kMaxElements) {
    return cursor.Error(cursor.position(),
                        "this extent is above the limit of 2^48 elements");
  }
  cursor.Take();
  annotation.shape.emplace_back(static_cast<int64_t>(number));
  return absl::OkStatus();
}

// annotation = "<" [ TYPE ":" ] { ( NUMBER | NAME ) [ "," ] } ">"
absl::StatusOr<ast::Annotation> ParseAnnotation(TokenCursor& cursor) {
  const Position start = cursor.Take().position;
  ast::Annotation annotation;
  annotation.dtype = ir::FindDType(cursor.token().text);
  if (annotation.dtype) {
    cursor.Take();
    YOLK_RETURN_IF_ERROR(cursor.Expect(":"));
  }
  while (!cursor.AcceptClosingAngle()) {
    YOLK_RETURN_IF_ERROR(ParseExtent(cursor, annotation));
    cursor.Accept(",");
  }
  if (absl::Status status = ir::CheckShape(annotation.shape); !status.ok()) {
    return cursor.Error(start, status.message());
  }
  return annotation;
}

absl::Status ParseVariable(TokenCursor& cursor, ast::Declaration& declaration) {
  YOLK_RETURN_IF_ERROR(ParseBinding(cursor, declaration, "a variable name"));
  // After `var`, the tutorial's `<>` says that no shape is given.
  if (declaration.annotation && !declaration.annotation->dtype &&
      declaration.annotation->shape.empty()) {
    declaration.annotation.reset();
  }
  return absl::OkStatus();
}

// `retrun x;` and `print x;` also begin with two names.
absl::Status ExpectInitializer(TokenCursor& cursor,
                               const ast::Declaration& declaration) {
  const std::string& first = declaration.struct_name;
  if (first == "print" && !cursor.At("=")) {
    return cursor.Error(declaration.position, "expected '(' after 'print'");
  }
  const std::string hint =
      first == "elif" ? "; write 'else if'"
                      : DidYouMean(first, {"return", "def", "extern", "while"});
  if (hint.empty() || cursor.At("=") || cursor.At(Token::Kind::kEnd)) {
    return cursor.Expect("=");
  }
  return cursor.Error(declaration.start,
                      absl::StrCat("unknown word ", Quote(first), hint));
}

}  // namespace

bool AtTwoNames(const TokenCursor& cursor) {
  return cursor.At(Token::Kind::kName) &&
         cursor.Peek().kind == Token::Kind::kName;
}

bool AtDeclaration(const TokenCursor& cursor) {
  return cursor.At("var") || AtTwoNames(cursor);
}

absl::Status ParseBinding(TokenCursor& cursor, ast::Declaration& declaration,
                          absl::string_view what) {
  declaration.position = cursor.position();
  YOLK_ASSIGN_OR_RETURN(declaration.name, cursor.TakeName(what));
  if (declaration.struct_name.empty() && cursor.At("<")) {
    YOLK_ASSIGN_OR_RETURN(declaration.annotation, ParseAnnotation(cursor));
  }
  return absl::OkStatus();
}

absl::StatusOr<ast::Declaration> ParseDeclaration(TokenCursor& cursor) {
  const Token first = cursor.Take();
  ast::Declaration declaration{.start = first.position};
  if (first.text != "var") declaration.struct_name = std::string(first.text);
  YOLK_RETURN_IF_ERROR(ParseVariable(cursor, declaration));
  return declaration;
}

absl::StatusOr<std::vector<ast::Declaration>> ParseDeclarations(
    TokenCursor& cursor) {
  std::vector<ast::Declaration> declarations;
  YOLK_ASSIGN_OR_RETURN(declarations.emplace_back(), ParseDeclaration(cursor));
  while (declarations[0].struct_name.empty() && cursor.Accept(",")) {
    declarations.push_back({.start = cursor.position()});
    YOLK_RETURN_IF_ERROR(ParseVariable(cursor, declarations.back()));
  }
  YOLK_RETURN_IF_ERROR(ExpectInitializer(cursor, declarations[0]));
  return declarations;
}

}  // namespace yolk::frontend
