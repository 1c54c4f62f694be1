// The declarations of variables, parameters and fields.

#ifndef YOLK_FRONTEND_DECLARATION_PARSER_H_
#define YOLK_FRONTEND_DECLARATION_PARSER_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "frontend/ast.h"
#include "frontend/token_cursor.h"

namespace yolk::frontend {

// As in `Point p`.
bool AtTwoNames(const TokenCursor& cursor);
bool AtDeclaration(const TokenCursor& cursor);

// Reads the declared name and, unless it is a struct's, its annotation. `what`
// is as in "expected a parameter name".
absl::Status ParseBinding(TokenCursor& cursor, ast::Declaration& declaration,
                          absl::string_view what);

// declaration = "var" NAME [ annotation ] | NAME NAME
absl::StatusOr<ast::Declaration> ParseDeclaration(TokenCursor& cursor);

// declarations = ( "var" NAME [ annotation ] { "," NAME [ annotation ] }
//                | NAME NAME ) "="
absl::StatusOr<std::vector<ast::Declaration>> ParseDeclarations(
    TokenCursor& cursor);

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_DECLARATION_PARSER_H_
