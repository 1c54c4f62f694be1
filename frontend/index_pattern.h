#ifndef YOLK_FRONTEND_INDEX_PATTERN_H_
#define YOLK_FRONTEND_INDEX_PATTERN_H_

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontend/ast.h"

namespace yolk::frontend {

// For the dumps: `index` with `_` for each operand, as in "[_:, ...].set(_)".
inline std::string Pattern(const ast::Index& index) {
  const auto append = [](std::string* text, const ast::Subscript& subscript) {
    const auto [start, stop, step] = subscript.has_bound;
    switch (subscript.form) {
      case ast::Subscript::Form::kValue:
        return absl::StrAppend(text, "_");
      case ast::Subscript::Form::kRange:
        return absl::StrAppend(text, start ? "_:" : ":", stop ? "_" : "",
                               step ? ":_" : "");
      case ast::Subscript::Form::kEllipsis:
        return absl::StrAppend(text, "...");
      case ast::Subscript::Form::kNewAxis:
        return absl::StrAppend(text, "None");
    }
  };
  return absl::StrCat(
      "[", absl::StrJoin(index.subscripts, ", ", append), "]",
      index.method.empty() ? "" : absl::StrCat(".", index.method, "(_)"));
}

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_INDEX_PATTERN_H_
