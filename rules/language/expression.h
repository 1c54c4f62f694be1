// The right side or a condition of a rule in a file. Internal.

#ifndef YOLK_RULES_LANGUAGE_EXPRESSION_H_
#define YOLK_RULES_LANGUAGE_EXPRESSION_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "rules/callable.h"
#include "rules/language/pattern.h"
#include "rules/language/syntax.h"
#include "support/source.h"

namespace yolk::rules {

class Expression {
 public:
  // Checks that `syntax` is of `sort`, and uses only the variables of `left`.
  static absl::StatusOr<Expression> Parse(const Source& source,
                                          const LeftSide& left,
                                          const Syntax& syntax, Sort sort);

  // `bindings` are the variables' values and then the matched tensor. A number
  // that stands for a tensor takes the type of a neighbouring operand, or else
  // of the matched tensor.
  Value Evaluate(absl::Span<const Value> bindings) const;

 private:
  static Expression Literal(Value value);
  static absl::StatusOr<Expression> ParseCall(const Source& source,
                                              const LeftSide& left,
                                              const Syntax& form);
  Value Call(absl::Span<const Value> bindings) const;

  Sort sort_ = Sort::kTensor;
  // One of these three.
  std::optional<int> variable_;
  std::optional<Value> literal_;
  const Callable* function_ = nullptr;
  std::vector<Expression> arguments_;
};

}  // namespace yolk::rules

#endif  // YOLK_RULES_LANGUAGE_EXPRESSION_H_
