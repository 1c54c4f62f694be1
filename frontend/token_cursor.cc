#include "frontend/token_cursor.h"

#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "support/diagnostic.h"
#include "support/source.h"

namespace yolk::frontend {
namespace {

// Of one character in valid UTF-8.
uint32_t CodePoint(absl::string_view character) {
  if (character.size() == 1) return character[0];
  uint32_t code = character[0] & (0x7F >> character.size());
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3F);
  return code;
}

// A character may be invisible, or pass for one that would be right.
std::string DescribeBadCharacter(absl::string_view character) {
  if (character == kReplacementCharacter) {
    return "this byte is not UTF-8; save the file as UTF-8";
  }
  const uint32_t code = CodePoint(character);
  if (code < 0x80 && absl::ascii_isprint(code)) {
    return absl::StrCat("unexpected character ", Quote(character));
  }
  if (code < 0xA0) {
    return absl::StrFormat("unexpected control character U+%04X", code);
  }
  return absl::StrFormat(
      "unexpected character %s (U+%04X); only comments may go beyond ASCII",
      Quote(character), code);
}

}  // namespace

Token TokenCursor::Peek(int distance) const {
  Lexer ahead = lexer_;
  while (--distance > 0) ahead.Next();
  return ahead.Next();
}

Token TokenCursor::Take() {
  previous_end_ = token_.position;
  previous_end_.column += token_.text.size();
  return std::exchange(token_, lexer_.Next());
}

bool TokenCursor::Accept(absl::string_view text) {
  if (!At(text)) return false;
  Take();
  return true;
}

bool TokenCursor::AcceptClosingAngle() {
  if (!At(">=")) return Accept(">");
  token_.text.remove_prefix(1);
  ++token_.position.column;
  previous_end_ = token_.position;
  return true;
}

absl::Status TokenCursor::Expect(absl::string_view text) {
  if (Accept(text)) return absl::OkStatus();
  // A semicolon is missed where it belongs, not on the line that follows.
  return ExpectedAt(text == ";" ? previous_end_ : position(), Quote(text));
}

absl::StatusOr<std::string> TokenCursor::TakeName(absl::string_view what) {
  if (!At(Token::Kind::kName)) return Expected(what);
  return std::string(Take().text);
}

absl::Status TokenCursor::Error(Position position,
                                absl::string_view message) const {
  return ErrorAt(*source_, position, message);
}

absl::Status TokenCursor::Expected(absl::string_view what) const {
  return ExpectedAt(position(), what);
}

absl::Status TokenCursor::EndItem(absl::string_view close) {
  if (At(close) || Accept(",")) return absl::OkStatus();
  return Expected(absl::StrCat("',' or ", Quote(close)));
}

absl::Status TokenCursor::ExpectedAt(Position position,
                                     absl::string_view what) const {
  switch (token_.kind) {
    case Token::Kind::kEnd:
      return absl::OutOfRangeError(FormatDiagnostic(
          *source_, previous_end_, Severity::kError,
          absl::StrCat("expected ", what, ", found the end of the input")));
    case Token::Kind::kBadNumber:
      return Error(token_.position,
                   absl::StrCat("invalid number ", Quote(token_.text)));
    case Token::Kind::kBadText:
      return Error(token_.position, "this quote is not closed on its line");
    case Token::Kind::kBadCharacter:
      return Error(token_.position, DescribeBadCharacter(token_.text));
    default:
      const bool slashes =
          At("//") || (At("/") && absl::StartsWith(Peek().text, "*"));
      return Error(
          position,
          absl::StrCat("expected ", what, ", found ", Quote(token_.text),
                       slashes ? "; a comment starts with '#'" : ""));
  }
}

}  // namespace yolk::frontend
