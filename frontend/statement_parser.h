// Statements and their blocks. Both functions append to `function`, and take
// what they read from `expressions_left`, which is the whole source's
// allowance.

#ifndef YOLK_FRONTEND_STATEMENT_PARSER_H_
#define YOLK_FRONTEND_STATEMENT_PARSER_H_

#include "absl/status/status.h"
#include "frontend/ast.h"
#include "frontend/token_cursor.h"

namespace yolk::frontend {

// A function's statements, in their braces.
absl::Status ParseBody(TokenCursor& cursor, ast::Function& function,
                       int& expressions_left);

// One statement, with all the statements inside it.
absl::Status ParseStatement(TokenCursor& cursor, ast::Function& function,
                            int& expressions_left);

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_STATEMENT_PARSER_H_
