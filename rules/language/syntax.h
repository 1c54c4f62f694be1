// S-expressions, the syntax of rule files. Internal.

#ifndef YOLK_RULES_LANGUAGE_SYNTAX_H_
#define YOLK_RULES_LANGUAGE_SYNTAX_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/type.h"
#include "support/position.h"
#include "support/source.h"

namespace yolk::rules {

// These bound every recursion over a rule.
inline constexpr int kMaxRuleDepth = 32;
inline constexpr int kMaxRuleWords = 1000;

struct Syntax {
  enum class Kind : uint8_t {
    kWord,      // transpose
    kVariable,  // ?x
    kKeyword,   // :when
    kNumber,    // -1.5e3
    kList,      // [1,0]
    kForm,      // (+ ?x 1), which has at least one item.
  };

  Kind kind;
  Position position;
  std::string text;  // On one line, without comments.
  double number = 0;
  ir::Dims list;
  std::vector<Syntax> items;
};

// The expressions of `source`, in which `;` starts a comment.
absl::StatusOr<std::vector<Syntax>> ReadSyntax(const Source& source);

}  // namespace yolk::rules

#endif  // YOLK_RULES_LANGUAGE_SYNTAX_H_
