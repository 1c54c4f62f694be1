// What a RuleSet holds. Internal.

#ifndef YOLK_RULES_CATALOG_H_
#define YOLK_RULES_CATALOG_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "egraph/rule.h"
#include "rules/language/parsed_rule.h"
#include "rules/rule.h"

namespace yolk::rules {

// Rules as the e-graph library runs them.
struct Matchers {
  std::vector<egraph::Rule> compiled;
  std::vector<const Rule*> rules;  // The rule that each of them is a form of.
};

struct Catalog {
  const Matchers& matchers(bool strict) const { return strict ? exact : all; }

  std::vector<std::shared_ptr<const ParsedRule>> rules;
  size_t num_builtin = 0;  // They come first.
  Matchers all;
  Matchers exact;
  std::vector<Pass> passes;
  std::optional<std::string> fingerprint = "";
};

}  // namespace yolk::rules

#endif  // YOLK_RULES_CATALOG_H_
