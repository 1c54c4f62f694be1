#ifndef YOLK_FRONTEND_LEXER_H_
#define YOLK_FRONTEND_LEXER_H_

#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "support/position.h"

namespace yolk::frontend {

struct Token {
  enum class Kind : uint8_t {
    kEnd,
    kName,
    kKeyword,  // def, var, return and struct. No other word is reserved.
    kNumber,
    kText,  // In single or double quotes, which `text` includes.
    kPunctuation,
    kBadNumber,
    kBadText,
    kBadCharacter,
  };

  Kind kind = Kind::kEnd;
  absl::string_view text;
  Position position;
  double number = 0;
};

// Splits text into tokens, skipping spaces and comments. It never fails: what
// is no token has one of the bad kinds. Copy it to look ahead.
class Lexer {
 public:
  // `text` is as a Source holds it, and must outlive the tokens.
  explicit Lexer(absl::string_view text) : text_(text) {}

  // Gives kEnd for ever once the text is used up.
  Token Next();

 private:
  // '\0' past the end.
  char At(size_t offset) const {
    return offset < text_.size() ? text_[offset] : '\0';
  }
  void SkipSpacesAndComments();
  size_t EndOfName() const;
  size_t EndOfNumber() const;
  size_t EndOfCharacter() const;
  Token TakeText();
  Token TakeUpTo(size_t end, Token::Kind kind);

  absl::string_view text_;
  size_t offset_ = 0;
  size_t line_start_ = 0;
  int line_ = 1;
};

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_LEXER_H_
