// Binds the variables of one function, and finds the kind of each expression.

#ifndef YOLK_FRONTEND_BODY_RESOLVER_H_
#define YOLK_FRONTEND_BODY_RESOLVER_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "frontend/ast.h"
#include "frontend/globals.h"

namespace yolk::frontend {

inline constexpr absl::string_view kNeedsFunction =
    "'grad' needs the name of a function that 'def' defines";

// Requires that the calls in `function` are bound, and their callees resolved.
absl::Status ResolveBody(const ast::File& file, const Globals& globals,
                         ast::Function& function);

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_BODY_RESOLVER_H_
