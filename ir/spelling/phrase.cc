#include "ir/spelling/phrase.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "ir/axes.h"

namespace yolk::ir::spelling {
namespace {

std::string AtLeast(Precedence precedence, const Phrase& phrase) {
  return phrase.precedence >= precedence ? phrase.text
                                         : absl::StrCat("(", phrase.text, ")");
}

// The loosest operand that reads well without parentheses.
Precedence LoosestOperand(Precedence own) {
  if (own == Precedence::kComparison) return Precedence::kSum;
  if (own == Precedence::kSum) return Precedence::kProduct;
  return own == Precedence::kPower ? Precedence::kAtom : Precedence::kPrefix;
}

}  // namespace

Phrase Infix(const Phrase& left, absl::string_view symbol,
             const Phrase& right) {
  const Precedence own = FindOperator(symbol, 2)->precedence;
  const bool is_matmul = symbol == "@";
  const bool chains = left.precedence == own && left.is_matmul == is_matmul &&
                      own != Precedence::kComparison &&
                      own != Precedence::kPower;
  const Precedence loosest = LoosestOperand(own);
  return {absl::StrCat(chains ? left.text : AtLeast(loosest, left), " ", symbol,
                       " ", AtLeast(loosest, right)),
          own, is_matmul};
}

Phrase Prefix(absl::string_view symbol, const Phrase& x) {
  return {absl::StrCat(symbol, AtLeast(Precedence::kAtom, x)),
          Precedence::kPrefix};
}

Phrase Suffix(const Phrase& x, absl::string_view suffix) {
  // A number would take in the point of `.at`.
  const bool is_number = absl::ascii_isdigit(x.text[0]);
  return {absl::StrCat(
      is_number ? "(" + x.text + ")" : AtLeast(Precedence::kAtom, x), suffix)};
}

Phrase Spelled(Extent extent) {
  std::string text = ToString(extent);
  if (extent.terms().size() > 1) return {std::move(text), Precedence::kSum};
  if (absl::StrContains(text, " * "))
    return {std::move(text), Precedence::kProduct};
  return {text, text[0] == '-' ? Precedence::kPrefix : Precedence::kAtom};
}

std::string Listed(const Shape& shape) {
  return absl::StrJoin(shape, ", ", [](std::string* text, Extent extent) {
    *text += ToString(extent);
  });
}

Phrase Listed(absl::Span<const Phrase> phrases) {
  return {absl::StrJoin(phrases, ", ", [](std::string* text, const Phrase& x) {
    *text += x.text;
  })};
}

Phrase Transposed(const Phrase& x, const Dims& permutation) {
  if (IsSorted(permutation)) return x;
  if (std::is_sorted(permutation.rbegin(), permutation.rend())) {
    return Call("transpose", x);
  }
  return Call("transpose", x, ToString(permutation));
}

Phrase Narrowed(const Phrase& total, DType dtype) {
  return IsFloat(dtype) || SizeOf(dtype) == 8 ? total
                                              : Call(Name(dtype), total);
}

}  // namespace yolk::ir::spelling
