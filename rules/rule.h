// Rules and passes written in C++. RuleSet takes them; docs/rules.md has a
// worked example.

#ifndef YOLK_RULES_RULE_H_
#define YOLK_RULES_RULE_H_

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/program.h"
#include "rules/callable.h"
#include "rules/term.h"  // IWYU pragma: export

namespace yolk::rules {

// What a rewrite may do to a result: see docs/floating-point.md.
enum class NumericClass : uint8_t {
  kExact,
  kRegrouping,  // Off with --strict.
};

// "exact" or "regrouping".
absl::string_view Name(NumericClass numeric_class);

struct Rule {
  std::string name;
  NumericClass numeric_class = NumericClass::kRegrouping;
  // The left side, as a rule file writes it.
  std::string pattern;
  // What it becomes, in words for `yolk rules`.
  std::string outcome;
  // The greedy optimizer applies it without asking the cost model. Such rules
  // must not undo each other.
  bool normalizes = false;
  // Match operands only in the order written, since the other adds nothing.
  bool ordered = false;
  // A function of the pattern's variables, in the order of their first
  // appearance: a Term for a tensor, an Operator for a function, ir::Dims for a
  // list, int64_t for a number, ir::Contract for labels and ir::Slice for a
  // window. Symbols match only an ir::Shape for a list, and an ir::Extent for a
  // number. It returns a Term that is equal for all their values, or a refusal.
  // It may be called from several threads at once.
  Callable rewrite;
  // It holds of integers and booleans too. Otherwise it is given only floats,
  // but for the indices of a lookup and the condition of a `where`.
  bool all_types = false;
};

// Runs once on the whole program, before the search. The result must have the
// same parameters and output types.
struct Pass {
  std::string name;
  NumericClass numeric_class = NumericClass::kRegrouping;
  std::function<absl::StatusOr<ir::Program>(const ir::Program&)> run;
};

}  // namespace yolk::rules

#endif  // YOLK_RULES_RULE_H_
