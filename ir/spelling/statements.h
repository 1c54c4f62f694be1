// Internal. Cuts a program into statements, in either dialect.

#ifndef YOLK_IR_SPELLING_STATEMENTS_H_
#define YOLK_IR_SPELLING_STATEMENTS_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "ir/program.h"
#include "ir/spelling/phrase.h"
#include "ir/spelling/spelling.h"

namespace yolk::ir::spelling {

inline bool IsNumber(const Node& node) {
  return node.As<Constant>() && node.type.shape.empty();
}

// Numbers are always written out: a name given to one 2 is no name for all.
inline bool HasName(const Node& node) {
  return !node.origin.name.empty() && !IsNumber(node);
}

bool IsName(absl::string_view text);
// Whether `name` is a whole word of `text`.
bool Mentions(absl::string_view text, absl::string_view name);

// Hands out distinct, valid identifiers.
class Names {
 public:
  explicit Names(const std::vector<std::string>& taken)
      : taken_(taken.begin(), taken.end()) {}

  // `wish`, or something like it.
  std::string Claim(std::string wish);
  std::string Temporary() { return Numbered("t", 1); }

 private:
  std::string Numbered(const std::string& stem, int first);

  absl::flat_hash_set<std::string> taken_;
  absl::flat_hash_map<std::string, int> next_numbers_;
};

// Gives a line to each value that must have one, that is used twice or that
// would make a line too long. The others are written where they are used.
// A printer defines each value that IsMentioned, in order.
class Statements {
 public:
  // `needs_line` is by value.
  Statements(const Program& program, Dialect dialect, Names& names,
             std::vector<bool> needs_line, bool abridge_constants = false);

  bool IsMentioned(ValueId value) const { return values_[value].mentions > 0; }
  bool IsVariable(ValueId value) const { return values_[value].is_variable; }
  const Phrase& phrase(ValueId value) const { return values_[value].phrase; }
  // As in "t1 = a + b".
  const std::vector<std::string>& lines() const { return lines_; }

  // Its line, if it gets one, assigns to `name` or else to a temporary.
  void Define(ValueId value, std::string name = "");
  // For a value that `text` already stands for, such as an input.
  void DefineAs(ValueId value, std::string text);
  // For a write whose spelling is a statement. It changes the variable
  // `target`, which holds its first operand.
  void DefineInPlace(ValueId write, const std::string& target);

  // Adds a line, and returns the variable that it assigns to.
  std::string Assign(const std::string& text, std::string name = "");

 private:
  struct Value {
    int mentions = 0;  // In the text, where some operations are implied.
    bool is_variable = false;
    Phrase phrase;
  };

  Phrase Spell(ValueId value, absl::FunctionRef<Phrase(ValueId)> refer) const;
  // Gives the longest of `candidates` a line, if any is worth one.
  bool AssignLongest(const std::vector<ValueId>& candidates);

  const Program& program_;
  const Dialect dialect_;
  Names& names_;
  const std::vector<bool> needs_line_;
  const bool abridge_constants_;
  const std::vector<int> uses_;
  std::vector<Value> values_;
  std::vector<std::string> lines_;
};

}  // namespace yolk::ir::spelling

#endif  // YOLK_IR_SPELLING_STATEMENTS_H_
