// The left side of a rule. Internal.

#ifndef YOLK_RULES_LANGUAGE_PATTERN_H_
#define YOLK_RULES_LANGUAGE_PATTERN_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "rules/callable.h"
#include "rules/graph.h"
#include "rules/language/syntax.h"
#include "support/source.h"

namespace yolk::rules {

// A variable, a literal or an operation.
struct Pattern {
  std::optional<int> variable;
  // A number stands for any tensor that has it in every element.
  std::optional<Value> literal;

  Code code = Code::kSource;
  std::vector<Pattern> children;  // As the e-graph's node has them.
};

struct Variable {
  std::string name;  // With its '?'.
  Sort sort;
};

struct LeftSide {
  Pattern root;
  std::vector<Variable> variables;  // In the order of their first appearance.

  std::optional<int> IndexOf(absl::string_view name) const;
};

absl::StatusOr<LeftSide> ParseLeftSide(const Source& source,
                                       const Syntax& syntax);

// One way to write an operation, on either side of a rule. The operation's
// children are `first`, then the arguments, then `last`.
struct Spelling {
  absl::string_view name;
  Code code;
  std::vector<Sort> arguments;
  std::optional<Value> first;
  std::optional<Value> last;
};

absl::Span<const Spelling> Spellings();

// Null if no operation has that name and so many arguments. A variable's name
// stands for any elementwise function.
const Spelling* FindSpelling(absl::string_view name, size_t num_arguments);

// Why nothing that is spelled `name` takes so many arguments.
std::string DescribeUnknown(absl::string_view name, size_t num_arguments,
                            std::vector<absl::string_view> other_names = {});

// The value of a number, a list or a function's name.
std::optional<Value> ParseLiteral(const Syntax& syntax);

// An error unless a value of `sort` can stand where `syntax` does.
absl::Status ExpectSort(const Source& source, const Syntax& syntax, Sort sort,
                        Sort expected);

}  // namespace yolk::rules

#endif  // YOLK_RULES_LANGUAGE_PATTERN_H_
