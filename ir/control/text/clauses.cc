#include "ir/control/text/clauses.h"

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "ir/control/text/assignments.h"

namespace yolk::ir::text {
namespace {

class ClauseWriter {
 public:
  explicit ClauseWriter(Page& page) : page_(page), language_(page.language()) {}

  void WriteAll(absl::Span<const Clause> clauses) {
    for (const Clause& clause : clauses) {
      std::visit([this](const auto& kind) { Write(kind); }, clause.kind);
    }
  }

 private:
  void Write(const Compute* compute) { WriteCompute(*compute, page_); }

  void Write(const Fail* failure) {
    page_.Settle();
    page_.Say(language_.Raise(*failure));
  }

  void Write(const SetFlag& set) {
    page_.Assign(set.flag, language_.Boolean(set.value));
  }

  void Write(Leave leave) {
    page_.Settle();
    page_.Say(leave == Leave::kBreak ? "break" : "continue");
  }

  void Write(const Branch& first) {
    page_.Open("if " + Condition(first.condition, first.negated));
    for (const Branch* branch = &first; branch != nullptr;) {
      WriteAll(branch->then);
      branch = WriteElse(branch->otherwise);
    }
    page_.Close();
  }

  // Or only the head of an `else if`, whose branch it then returns.
  const Branch* WriteElse(absl::Span<const Clause> rest) {
    if (rest.empty()) return nullptr;
    page_.Reopen("else");
    const Branch* branch = WriteUpToTest(rest);
    if (branch == nullptr || rest.size() > 1) {
      WriteAll(rest);
      return nullptr;
    }
    page_.ReplaceHead(absl::StrCat(language_.syntax().else_if, " ",
                                   Condition(branch->condition,  //
                                             branch->negated)));
    return branch;
  }

  void Write(const Repeat& loop) {
    absl::Span<const Clause> rest = loop.body;
    if (loop.range) {
      page_.Open(ForHead(*loop.range));
    } else {
      page_.Open(absl::StrCat("while ", language_.syntax().forever));
      const Branch* test = WriteUpToTest(rest);
      if (test != nullptr && IsExitTest(*test) && loop.otherwise.empty()) {
        page_.ReplaceHead("while " +
                          Condition(test->condition, !test->negated));
        rest.remove_prefix(1);
      }
    }
    WriteAll(rest);
    if (!loop.otherwise.empty()) {
      page_.Reopen("else");
      WriteAll(loop.otherwise);
    }
    page_.Close();
  }

  // Writes and removes the leading computations. Returns the branch that comes
  // next, if they all fit into its condition.
  const Branch* WriteUpToTest(absl::Span<const Clause>& rest) {
    const size_t size = page_.size();
    for (; !rest.empty() && rest[0].As<const Compute*>();
         rest.remove_prefix(1)) {
      Write(*rest[0].As<const Compute*>());
    }
    const Branch* test = rest.empty() ? nullptr : rest[0].As<Branch>();
    const bool fits = test != nullptr && page_.size() == size &&
                      page_.IsSettledBy(test->condition);
    return fits ? test : nullptr;
  }

  std::string Condition(VariableId variable, bool negated) {
    const spelling::Phrase condition = page_.Read(variable);
    return negated ? language_.Not(condition) : condition.text;
  }

  std::string ForHead(const Range& range) {
    std::vector<std::string> bounds;
    for (const Bound& bound : {range.start, range.stop, range.step}) {
      bounds.push_back(bound.variable ? page_.Read(*bound.variable).text
                                      : absl::StrCat(bound.constant));
    }
    if (bounds[2] == "1") bounds.pop_back();
    if (bounds.size() == 2 && bounds[0] == "0") bounds.erase(bounds.begin());
    return absl::StrCat("for ", page_.Name(range.counter), " in range(",
                        absl::StrJoin(bounds, ", "), ")");
  }

  Page& page_;
  const Language& language_;
};

}  // namespace

void WriteOutline(const Outline& outline, Page& page) {
  std::vector<std::vector<VariableId>> ahead(outline.body.size() + 1);
  for (VariableId x = 0; x < std::ssize(outline.variables); ++x) {
    const Usage& usage = page.usage(x);
    if (usage.is_declared_ahead) ahead[usage.first_clause].push_back(x);
  }
  for (size_t i = 0; i < ahead.size(); ++i) {
    for (const VariableId x : ahead[i]) {
      // Its sizes may have no values yet.
      Type type = page.type(x);
      for (Extent& extent : type.shape) {
        if (!extent.is_constant()) extent = 0;
      }
      page.Assign(x, page.language().Zeros(type));
    }
    ClauseWriter(page).WriteAll(
        absl::MakeConstSpan(outline.body).subspan(i, 1));
  }
  page.Settle();
}

}  // namespace yolk::ir::text
