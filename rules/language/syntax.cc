#include "rules/language/syntax.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "egraph/internal/sexpr.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::rules {
namespace {

using egraph::internal::Sexpr;
using egraph::internal::Sexprs;
using Kind = Syntax::Kind;

// Gives the s-expressions of a rule file their kinds and positions.
class Classifier {
 public:
  explicit Classifier(const Source& source)
      : source_(source), reached_(source.text().data()) {}

  absl::StatusOr<std::vector<Syntax>> Run() && {
    YOLK_ASSIGN_OR_RETURN(
        const std::vector<Sexpr> sexprs,
        ReadSexprs(source_.text(), egraph::internal::Dialect::kVectors,
                   [&](absl::string_view where, absl::string_view message) {
                     return Error(where, message);
                   }));
    std::vector<Syntax> all;
    for (const Sexprs sexpr : Split(sexprs)) {
      words_ = 0;
      YOLK_ASSIGN_OR_RETURN(all.emplace_back(), Classify(sexpr, /*depth=*/0));
    }
    return all;
  }

 private:
  absl::StatusOr<Syntax> Classify(Sexprs sexpr, int depth) {
    const Sexpr& top = sexpr.back();
    words_ += top.start == "(" ? 2 : 1;
    if (depth > kMaxRuleDepth || words_ > kMaxRuleWords) {
      return Error(top.start, "a rule is limited to ", kMaxRuleWords,
                   " words, nested ", kMaxRuleDepth, " deep");
    }
    if (!top.is_list) return Word(top.head);
    if (top.start == "[") return List(sexpr);

    Syntax form{Kind::kForm, PositionOf(top.start),
                absl::StrCat("(", top.head)};
    YOLK_ASSIGN_OR_RETURN(form.items.emplace_back(), Word(top.head));
    for (const Sexprs item : Items(sexpr)) {
      YOLK_ASSIGN_OR_RETURN(form.items.emplace_back(),
                            Classify(item, depth + 1));
      absl::StrAppend(&form.text, " ", form.items.back().text);
    }
    form.text += ')';
    return form;
  }

  absl::StatusOr<Syntax> List(Sexprs sexpr) {
    Syntax list{Kind::kList, PositionOf(sexpr.back().start)};
    for (const Sexprs item : Items(sexpr)) {
      const absl::string_view word = item.back().start;
      int64_t value;
      if (!absl::SimpleAtoi(word, &value) || value < 0) {
        return Error(word, "expected an axis or an extent, not ", Quote(word));
      }
      if (list.list.size() == ir::kMaxRank) {
        return Error(word, "a list is limited to ", ir::kMaxRank, " numbers");
      }
      list.list.push_back(value);
    }
    list.text = ir::ToString(list.list);
    return list;
  }

  absl::StatusOr<Syntax> Word(absl::string_view text) {
    const auto* control = std::ranges::find_if(text, absl::ascii_iscntrl);
    if (control != text.end()) {
      const absl::string_view stray(control, 1);
      return Error(stray, "unexpected ", Quote(stray));
    }
    Syntax word{Kind::kWord, PositionOf(text), std::string(text)};
    if (text[0] == '?') {
      word.kind = Kind::kVariable;
    } else if (text[0] == ':') {
      word.kind = Kind::kKeyword;
    } else if (absl::SimpleAtod(text, &word.number)) {
      word.kind = Kind::kNumber;
    }
    return word;
  }

  // Requires that no later part of the text has been asked for.
  Position PositionOf(absl::string_view part) {
    for (; reached_ < part.data(); ++reached_) {
      position_ = *reached_ == '\n'
                      ? Position{position_.line + 1, 1}
                      : Position{position_.line, position_.column + 1};
    }
    return position_;
  }

  template <typename... Pieces>
  absl::Status Error(absl::string_view where, const Pieces&... pieces) {
    return ErrorAt(source_, PositionOf(where), absl::StrCat(pieces...));
  }

  const Source& source_;
  const char* reached_;
  Position position_{1, 1};
  int words_ = 0;  // In the current top-level expression.
};

}  // namespace

absl::StatusOr<std::vector<Syntax>> ReadSyntax(const Source& source) {
  return Classifier(source).Run();
}

}  // namespace yolk::rules
