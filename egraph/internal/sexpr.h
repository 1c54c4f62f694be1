// The reader of s-expressions: of patterns, rule files and egglog's programs.

#ifndef YOLK_EGRAPH_INTERNAL_SEXPR_H_
#define YOLK_EGRAPH_INTERNAL_SEXPR_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace yolk::egraph::internal {

// An atom, or a list that starts with one. Its views point into the text.
struct Sexpr {
  absl::string_view head;   // A string keeps its quotes.
  absl::string_view start;  // The atom, or the list's opening bracket.
  bool is_list = false;
  int arity = 0;  // The items after the head.
  int size = 1;   // The entries that it takes up, its items' included.
};

// Whole s-expressions, each listed after its items.
using Sexprs = absl::Span<const Sexpr>;

// What there is beside words and parentheses.
enum class Dialect : uint8_t {
  kStrings,  // "a b"
  kVectors,  // [1, 2], a list whose head is its bracket.
  kEgglog,   // Strings, and () and ((a) b), lists whose head is empty.
};

// Makes the error for `where`, a part of the text.
using Complaint = absl::FunctionRef<absl::Status(absl::string_view where,
                                                 absl::string_view message)>;

// Reads any number of them. Comments run from ';' to the end of the line.
absl::StatusOr<std::vector<Sexpr>> ReadSexprs(absl::string_view text,
                                              Dialect dialect,
                                              Complaint complain);
// With strings, and with SyntaxError's errors.
absl::StatusOr<std::vector<Sexpr>> ReadSexprs(absl::string_view text);

// Each of `all` apart, and each item of the one s-expression `list`.
std::vector<Sexprs> Split(Sexprs all);
inline std::vector<Sexprs> Items(Sexprs list) {
  return Split(list.first(list.size() - 1));
}

// "LINE:COLUMN: message", for `where`, a part of `text`.
absl::Status SyntaxError(absl::string_view text, absl::string_view where,
                         absl::string_view message);

}  // namespace yolk::egraph::internal

#endif  // YOLK_EGRAPH_INTERNAL_SEXPR_H_
