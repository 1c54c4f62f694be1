// From a tensor rule to rules of the e-graph library. Internal.

#ifndef YOLK_RULES_LANGUAGE_MATCHER_H_
#define YOLK_RULES_LANGUAGE_MATCHER_H_

#include <memory>
#include <vector>

#include "egraph/rule.h"
#include "rules/language/parsed_rule.h"

namespace yolk::rules {

// One e-graph rule for each order of the operands that can be swapped, so that
// no commutativity rule has to double the graph. The first is the order
// written. They run on a rules::Graph, and report to its analysis any result
// that is ill-formed or of the wrong type.
std::vector<egraph::Rule> MakeMatchers(
    const std::shared_ptr<const ParsedRule>& rule);

}  // namespace yolk::rules

#endif  // YOLK_RULES_LANGUAGE_MATCHER_H_
