#include "frontend/lexer.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"

namespace yolk::frontend {
namespace {

bool IsNameCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

bool IsKeyword(absl::string_view word) {
  return word == "def" || word == "var" || word == "return" || word == "struct";
}

// Any other punctuation is one character.
constexpr absl::string_view kLongPunctuation[] = {"...", "**", "//", "<<", ">>",
                                                  "<=",  ">=", "==", "!="};

}  // namespace

Token Lexer::Next() {
  using enum Token::Kind;
  SkipSpacesAndComments();
  if (offset_ == text_.size()) return TakeUpTo(offset_, kEnd);

  const char first = text_[offset_];
  if (absl::ascii_isdigit(first) ||
      (first == '.' && absl::ascii_isdigit(At(offset_ + 1)))) {
    Token token = TakeUpTo(EndOfNumber(), kNumber);
    const bool is_decimal =
        token.text.find_first_of("xX") == absl::string_view::npos;
    if (!is_decimal || !absl::SimpleAtod(token.text, &token.number)) {
      token.kind = kBadNumber;
    }
    return token;
  }
  if (IsNameCharacter(first)) {
    Token token = TakeUpTo(EndOfName(), kName);
    if (IsKeyword(token.text)) token.kind = kKeyword;
    return token;
  }
  if (first == '"' || first == '\'') return TakeText();
  for (const absl::string_view symbol : kLongPunctuation) {
    if (first == symbol[0] && absl::StartsWith(text_.substr(offset_), symbol)) {
      return TakeUpTo(offset_ + symbol.size(), kPunctuation);
    }
  }
  const bool is_punctuation =
      absl::StrContains(",[]();+-*/%@{}<>=.:&|^~", first);
  return TakeUpTo(EndOfCharacter(),
                  is_punctuation ? kPunctuation : kBadCharacter);
}

void Lexer::SkipSpacesAndComments() {
  while (true) {
    const char c = At(offset_);
    if (c == '#') {
      offset_ = std::min(text_.find('\n', offset_), text_.size());
    } else if (c == '\n') {
      ++line_;
      line_start_ = ++offset_;
    } else if (absl::ascii_isspace(c)) {
      ++offset_;
    } else {
      return;
    }
  }
}

size_t Lexer::EndOfName() const {
  size_t end = offset_;
  while (IsNameCharacter(At(end))) ++end;
  return end;
}

// Takes in all that clings to the digits, so that `1.2.3` and `2x` are each one
// bad number rather than a good one and a puzzle.
size_t Lexer::EndOfNumber() const {
  for (size_t end = offset_ + 1;; ++end) {
    const char c = At(end);
    const bool signs_exponent =
        (c == '+' || c == '-') && absl::ascii_tolower(At(end - 1)) == 'e';
    if (!IsNameCharacter(c) && c != '.' && !signs_exponent) return end;
  }
}

size_t Lexer::EndOfCharacter() const {
  size_t end = offset_ + 1;
  while ((At(end) & 0xC0) == 0x80) ++end;  // UTF-8's continuation bytes.
  return end;
}

Token Lexer::TakeText() {
  const char stops[] = {text_[offset_], '\n', '\0'};
  const size_t stop = text_.find_first_of(stops, offset_ + 1);
  return At(stop) == stops[0] ? TakeUpTo(stop + 1, Token::Kind::kText)
                              : TakeUpTo(offset_ + 1, Token::Kind::kBadText);
}

Token Lexer::TakeUpTo(size_t end, Token::Kind kind) {
  const Token token{kind,
                    text_.substr(offset_, end - offset_),
                    {line_, static_cast<int>(offset_ - line_start_) + 1}};
  offset_ = end;
  return token;
}

}  // namespace yolk::frontend
