#ifndef YOLK_FRONTEND_LITERAL_PARSER_H_
#define YOLK_FRONTEND_LITERAL_PARSER_H_

#include <optional>

#include "absl/status/statusor.h"
#include "frontend/ast.h"
#include "frontend/token_cursor.h"

namespace yolk::frontend {

// Reads a number, or numbers in brackets, straight into a tensor: there may be
// millions. If the brackets hold any other expression, gives nullopt and leaves
// `cursor` where it was.
absl::StatusOr<std::optional<ast::Literal>> ParseLiteral(TokenCursor& cursor);

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_LITERAL_PARSER_H_
