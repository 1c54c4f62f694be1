// Tests supposed equalities in the interpreter, and reports on them. Internal.

#ifndef YOLK_RULES_CHECK_VERDICT_H_
#define YOLK_RULES_CHECK_VERDICT_H_

#include <random>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "ir/program.h"
#include "rules/check.h"
#include "rules/rule.h"
#include "rules/rule_set.h"

namespace yolk::rules {

// What has been found of one rule.
struct Verdict {
  // Compares the two outputs of `sides`, which the rule made of `instance`, on
  // random inputs, and with several values for any symbols. Returns false if
  // the
  // rule promises nothing on those.
  bool Test(const ir::Program& instance, const ir::Program& sides,
            std::mt19937_64& random);
  void Refute(const std::string& text);
  // Notes that `instance` has been tested.
  void Count(const ir::Program& instance);
  bool Wants(bool with_symbols) const {
    return with_symbols ? instances_with_symbols < 50 : instances < 200;
  }

  std::string name;
  NumericClass numeric_class;
  int instances = 0;  // Of constant shapes.
  int instances_with_symbols = 0;
  std::string counterexample;  // The shortest that was found.
};

// The two halves of Check.
std::vector<Verdict> CheckEach(const RuleSet& rules, bool added_only);
CheckReport Summarize(absl::Span<const Verdict> verdicts);

}  // namespace yolk::rules

#endif  // YOLK_RULES_CHECK_VERDICT_H_
