// What the right side and the conditions of a rule file can call. Internal.

#ifndef YOLK_RULES_LANGUAGE_FUNCTIONS_H_
#define YOLK_RULES_LANGUAGE_FUNCTIONS_H_

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "rules/callable.h"

namespace yolk::rules {

struct NamedFunction {
  absl::string_view name;
  Callable callable;
};

// Each is safe on any arguments of the right sorts.
absl::Span<const NamedFunction> Functions();

}  // namespace yolk::rules

#endif  // YOLK_RULES_LANGUAGE_FUNCTIONS_H_
