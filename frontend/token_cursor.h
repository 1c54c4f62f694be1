#ifndef YOLK_FRONTEND_TOKEN_CURSOR_H_
#define YOLK_FRONTEND_TOKEN_CURSOR_H_

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "frontend/lexer.h"
#include "support/position.h"
#include "support/source.h"
#include "support/status_macros.h"

namespace yolk::frontend {

// A parser's place in a source text, and the errors it can report there.
class TokenCursor {
 public:
  explicit TokenCursor(const Source& source)
      : source_(&source), lexer_(source.text()), token_(lexer_.Next()) {}

  const Token& token() const { return token_; }
  Position position() const { return token_.position; }
  // The token that is `distance` after the current one.
  Token Peek(int distance = 1) const;

  bool At(Token::Kind kind) const { return token_.kind == kind; }
  bool At(absl::string_view text) const { return token_.text == text; }

  // Returns the current token and moves on.
  Token Take();
  // Moves on if the current token is `text`.
  bool Accept(absl::string_view text);
  absl::Status Expect(absl::string_view text);
  // Accept(">"), which also takes the first half of the `>=` in `a<2>=b`.
  bool AcceptClosingAngle();
  // `what` is as in "expected a field name".
  absl::StatusOr<std::string> TakeName(absl::string_view what);

  // Takes the comma after an item of a list, unless `close` is next.
  absl::Status EndItem(absl::string_view close);

  // Reads `[ item { "," item } [ "," ] ] close`. `item` returns a Status.
  template <typename Item>
  absl::Status TakeList(absl::string_view close, Item item) {
    while (!Accept(close)) {
      YOLK_RETURN_IF_ERROR(item());
      YOLK_RETURN_IF_ERROR(EndItem(close));
    }
    return absl::OkStatus();
  }

  absl::Status Error(Position position, absl::string_view message) const;
  // "expected WHAT, found ...", unless the token is bad in itself.
  absl::Status Expected(absl::string_view what) const;

 private:
  absl::Status ExpectedAt(Position position, absl::string_view what) const;

  const Source* source_;
  Lexer lexer_;
  Token token_;
  Position previous_end_ = {1, 1};
};

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_TOKEN_CURSOR_H_
