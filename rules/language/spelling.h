// How rule files write operations. Internal.

#ifndef YOLK_RULES_LANGUAGE_SPELLING_H_
#define YOLK_RULES_LANGUAGE_SPELLING_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "rules/attributes.h"
#include "rules/callable.h"

namespace yolk::rules {

// One way to write an operation, on either side of a rule. The children of the
// operation's node are `first`, then the arguments, then `last`.
struct Spelling {
  absl::string_view name;
  Kind kind;
  std::vector<Sort> arguments;
  std::optional<Value> first;
  std::optional<Value> last;
  // Builds the operation from those children and then the matched tensor.
  Callable constructor;
};

// Null if no operation has that name and so many arguments. A variable's name
// stands for any elementwise function.
const Spelling* FindSpelling(absl::string_view name, size_t num_arguments);

// Why nothing that is spelled `name` takes so many arguments.
std::string DescribeUnknown(absl::string_view name, size_t num_arguments,
                            std::vector<absl::string_view> other_names = {});

}  // namespace yolk::rules

#endif  // YOLK_RULES_LANGUAGE_SPELLING_H_
