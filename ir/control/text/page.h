// Internal. The lines of a procedure so far, and what its variables are called.

#ifndef YOLK_IR_CONTROL_TEXT_PAGE_H_
#define YOLK_IR_CONTROL_TEXT_PAGE_H_

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/control/procedure.h"
#include "ir/control/text/language.h"
#include "ir/control/text/usage.h"
#include "ir/spelling/phrase.h"
#include "ir/spelling/statements.h"

namespace yolk::ir::text {

// An index, a condition or a bound may be *deferred*: its expression is written
// where it is read, as in `x[i + 1]`, and gets a line only if that fails.
class Page {
 public:
  // `parameters` has the text of each. The other arguments must outlive it.
  Page(const Language& language, absl::Span<const Variable> variables,
       const Survey& survey, std::vector<std::string> parameters,
       spelling::Names& names);

  const Language& language() const { return language_; }
  spelling::Names& names() { return names_; }
  const Type& type(VariableId x) const { return variables_[x].type; }
  const Usage& usage(VariableId x) const { return usage_[x]; }
  const Bounds& bounds() const { return bounds_; }
  const std::string& Name(VariableId variable);

  size_t size() const { return lines_.size(); }
  std::vector<std::string> TakeLines() { return std::move(lines_); }

  void Say(absl::string_view statement);
  // Declares the variable, the first time.
  void Assign(VariableId variable, absl::string_view value);
  // A new temporary that holds `value`.
  spelling::Phrase Save(const spelling::Phrase& value);

  // The head of a loop or a branch, a further head such as "else", and the end.
  void Open(absl::string_view head);
  void Reopen(absl::string_view head);
  void Close();
  // Changes the head that is the last line.
  void ReplaceHead(absl::string_view head);

  bool MayDefer(VariableId variable, const spelling::Phrase& value) const;
  void Defer(VariableId variable, spelling::Phrase value);
  // Counts as one of the variable's control reads.
  spelling::Phrase Read(VariableId variable);
  // Whether nothing would be deferred after one more Read of `variable`.
  bool IsSettledBy(VariableId variable) const;
  // Gives their lines to the deferred values that mention `name`, or to all.
  void Settle(absl::string_view name = "");

 private:
  struct Deferred {
    spelling::Phrase value;
    int reads_left;
  };

  void AddLine(absl::string_view text);
  void EndBody();

  const Language& language_;
  const Syntax& syntax_;
  const absl::Span<const Variable> variables_;
  const absl::Span<const Usage> usage_;
  const Bounds& bounds_;
  spelling::Names& names_;
  std::vector<std::string> texts_;  // By variable. Empty until it is needed.
  std::vector<bool> is_declared_;
  std::map<VariableId, Deferred> deferred_;
  std::vector<std::string> lines_;
  int depth_ = 0;
  size_t body_start_ = 0;  // The line after the latest head.
  bool was_reopened_ = false;
};

}  // namespace yolk::ir::text

#endif  // YOLK_IR_CONTROL_TEXT_PAGE_H_
