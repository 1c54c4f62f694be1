// The left side of a rule. Internal.

#ifndef YOLK_RULES_LANGUAGE_PATTERN_H_
#define YOLK_RULES_LANGUAGE_PATTERN_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "rules/attributes.h"
#include "rules/callable.h"
#include "rules/language/syntax.h"
#include "support/source.h"

namespace yolk::rules {

// A variable, a literal or an operation.
struct Pattern {
  template <typename T>
  bool Is() const {
    return kind == KindOf<T>();
  }
  // Requires an operation.
  absl::Span<const Pattern> operands() const;

  Sort sort = Sort::kTensor;
  std::optional<int> variable;
  // Where the sort is a tensor, a number stands for any that has it in every
  // element.
  std::optional<Value> literal;

  std::optional<Kind> kind;
  std::vector<Pattern> children;  // As the e-graph's node has them.
};

struct Variable {
  std::string name;  // With its '?'.
  Sort sort;
  // It is part of the indices of a lookup or of the condition of a `where`.
  bool selects = false;
};

struct LeftSide {
  Pattern root;
  std::vector<Pattern> others;      // To be found anywhere, by a multi-pattern.
  std::vector<Variable> variables;  // In the order of their first appearance.

  std::optional<int> IndexOf(absl::string_view name) const;
};

absl::StatusOr<LeftSide> ParseLeftSide(
    const Source& source, const Syntax& syntax,
    absl::Span<const Syntax* const> others = {});

// The value of a number, a list or a function's name.
std::optional<Value> ParseLiteral(const Syntax& syntax);

// An error unless a value of `sort` can stand where `syntax` does.
absl::Status ExpectSort(const Source& source, const Syntax& syntax, Sort sort,
                        Sort expected);

}  // namespace yolk::rules

#endif  // YOLK_RULES_LANGUAGE_PATTERN_H_
