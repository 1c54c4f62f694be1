// A rule whose text has been read, from a file or from C++. Internal.

#ifndef YOLK_RULES_LANGUAGE_PARSED_RULE_H_
#define YOLK_RULES_LANGUAGE_PARSED_RULE_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "rules/language/pattern.h"
#include "rules/rule.h"
#include "support/position.h"
#include "support/source.h"

namespace yolk::rules {

struct ParsedRule {
  // Its `rewrite` is given the variables' values and then the matched tensor.
  Rule rule;
  LeftSide left;
  // Where its name stands.
  std::shared_ptr<const Source> source;
  Position position;
  // The right side for each of `left.others`, called like `rule.rewrite`.
  std::vector<Callable> others;
};

// Checks that the rule's function suits its pattern.
absl::StatusOr<ParsedRule> ParseRule(Rule rule);

absl::StatusOr<std::vector<ParsedRule>> ParseRuleFile(const Source& source);

}  // namespace yolk::rules

#endif  // YOLK_RULES_LANGUAGE_PARSED_RULE_H_
