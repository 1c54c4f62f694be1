#include "rules/language/syntax.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::rules {
namespace {

using Kind = Syntax::Kind;

class Reader {
 public:
  explicit Reader(const Source& source)
      : source_(source), rest_(source.text()) {}

  absl::StatusOr<std::vector<Syntax>> ReadAll() {
    std::vector<Syntax> all;
    while (SkipBlanks()) {
      words_ = 0;
      YOLK_ASSIGN_OR_RETURN(all.emplace_back(), Read(/*depth=*/0));
    }
    return all;
  }

 private:
  // expression ::= word | '(' expression+ ')' | '[' (integer ','?)* ']'
  absl::StatusOr<Syntax> Read(int depth) {
    if (depth > kMaxRuleDepth || ++words_ > kMaxRuleWords) {
      return Error(position_, "a rule is limited to ", kMaxRuleWords,
                   " words, nested ", kMaxRuleDepth, " deep");
    }
    if (rest_[0] == '(') return ReadForm(depth);
    if (rest_[0] == '[') return ReadList();
    return ReadWord();
  }

  absl::StatusOr<Syntax> ReadForm(int depth) {
    Syntax form{Kind::kForm, position_, "("};
    Advance();
    while (!Consume(')')) {
      if (rest_.empty()) return Error(form.position, "this '(' is not closed");
      YOLK_ASSIGN_OR_RETURN(Syntax item, Read(depth + 1));
      absl::StrAppend(&form.text, form.items.empty() ? "" : " ", item.text);
      form.items.push_back(std::move(item));
    }
    if (form.items.empty()) return Error(form.position, "'()' has no meaning");
    form.text += ')';
    return form;
  }

  absl::StatusOr<Syntax> ReadList() {
    Syntax list{Kind::kList, position_};
    Advance();
    while (!Consume(']')) {
      if (rest_.empty()) return Error(list.position, "this '[' is not closed");
      YOLK_ASSIGN_OR_RETURN(const Syntax word, ReadWord());
      int64_t value;
      if (!absl::SimpleAtoi(word.text, &value) || value < 0) {
        return Error(word.position, "expected an axis or an extent, not ",
                     Quote(word.text));
      }
      if (list.list.size() == ir::kMaxRank) {
        return Error(word.position, "a list is limited to ", ir::kMaxRank,
                     " numbers");
      }
      list.list.push_back(value);
      Consume(',');
    }
    list.text = ir::ToString(list.list);
    return list;
  }

  absl::StatusOr<Syntax> ReadWord() {
    Syntax word{Kind::kWord, position_};
    while (!rest_.empty() && !EndsWord(rest_[0])) {
      word.text += rest_[0];
      Advance();
    }
    if (word.text.empty()) {
      return Error(position_, "unexpected ", Quote(rest_.substr(0, 1)));
    }
    if (word.text[0] == '?') {
      word.kind = Kind::kVariable;
    } else if (word.text[0] == ':') {
      word.kind = Kind::kKeyword;
    } else if (absl::SimpleAtod(word.text, &word.number)) {
      word.kind = Kind::kNumber;
    }
    return word;
  }

  static bool EndsWord(char c) {
    return absl::ascii_isspace(c) || absl::ascii_iscntrl(c) ||
           absl::string_view("()[],;").find(c) != absl::string_view::npos;
  }

  bool Consume(char c) {
    if (!SkipBlanks() || rest_[0] != c) return false;
    Advance();
    return true;
  }

  // Returns whether any text is left.
  bool SkipBlanks() {
    for (bool in_comment = false; !rest_.empty(); Advance()) {
      in_comment = rest_[0] == ';' || (in_comment && rest_[0] != '\n');
      if (!in_comment && !absl::ascii_isspace(rest_[0])) return true;
    }
    return false;
  }

  void Advance() {
    position_ = rest_[0] == '\n'
                    ? Position{position_.line + 1, 1}
                    : Position{position_.line, position_.column + 1};
    rest_.remove_prefix(1);
  }

  template <typename... Pieces>
  absl::Status Error(Position position, const Pieces&... pieces) const {
    return ErrorAt(source_, position, absl::StrCat(pieces...));
  }

  const Source& source_;
  absl::string_view rest_;
  Position position_{1, 1};
  int words_ = 0;  // In the current top-level expression.
};

}  // namespace

absl::StatusOr<std::vector<Syntax>> ReadSyntax(const Source& source) {
  return Reader(source).ReadAll();
}

}  // namespace yolk::rules
