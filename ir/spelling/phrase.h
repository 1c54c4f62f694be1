// Internal. Expressions as text, with the parentheses that they need.

#ifndef YOLK_IR_SPELLING_PHRASE_H_
#define YOLK_IR_SPELLING_PHRASE_H_

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/spelling/operators.h"
#include "ir/type.h"

namespace yolk::ir::spelling {

// An expression, and how tightly it holds together.
struct Phrase {
  std::string text;
  Precedence precedence = Precedence::kAtom;
  // `*` and `@` share a level, but few readers know: a mix gets parentheses.
  bool is_matmul = false;
};

Phrase Infix(const Phrase& left, absl::string_view symbol, const Phrase& right);
Phrase Prefix(absl::string_view symbol, const Phrase& x);
// `suffix` is as in "[0]" or ".at[0].set(1)".
Phrase Suffix(const Phrase& x, absl::string_view suffix);

template <typename... Arguments>
Phrase Call(absl::string_view name, const Phrase& first,
            const Arguments&... rest) {
  std::string text = absl::StrCat(name, "(", first.text);
  (absl::StrAppend(&text, ", ", rest), ...);
  return {std::move(text) + ")"};
}

// A number, or a sum of products of the names of symbols.
Phrase Spelled(Extent extent);
// As in "n, 3".
std::string Listed(const Shape& shape);

// `phrases` between commas.
Phrase Listed(absl::Span<const Phrase> phrases);

// These two are in Toy.
Phrase Transposed(const Phrase& x, const Dims& permutation);

// `total`, a sum or a product of elements of `dtype`, cast back to that type if
// Toy would have widened it.
Phrase Narrowed(const Phrase& total, DType dtype);

}  // namespace yolk::ir::spelling

#endif  // YOLK_IR_SPELLING_PHRASE_H_
