#include "egraph/internal/sexpr.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "support/status_macros.h"

namespace yolk::egraph::internal {
namespace {

class Reader {
 public:
  Reader(absl::string_view text, Dialect dialect, Complaint complain)
      : rest_(text), dialect_(dialect), complain_(complain) {}

  absl::StatusOr<std::vector<Sexpr>> Read() && {
    while (true) {
      YOLK_ASSIGN_OR_RETURN(const absl::string_view token, NextToken());
      if (token.empty()) break;
      YOLK_RETURN_IF_ERROR(Take(token));
    }
    if (open_.empty()) return std::move(done_);
    const absl::string_view start = open_.back().start;
    return complain_(start, absl::StrCat("this '", start, "' is not closed"));
  }

 private:
  bool IsPunctuation(char c) const {
    return c == '(' || c == ')' ||
           (dialect_ == Dialect::kVectors &&
            (c == '[' || c == ']' || c == ','));
  }

  // A mark of punctuation, a string or a word; nothing at the text's end.
  absl::StatusOr<absl::string_view> NextToken() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    while (!rest_.empty() && rest_[0] == ';') {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
      rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    }
    if (rest_.empty()) return rest_;
    size_t length = 1;
    if (rest_[0] == '"' && dialect_ != Dialect::kVectors) {
      while (length < rest_.size() && rest_[length] != '"') {
        length += rest_[length] == '\\' ? 2 : 1;
      }
      if (++length > rest_.size()) {
        return complain_(rest_, "this string is not closed");
      }
    } else if (!IsPunctuation(rest_[0])) {
      length = std::ranges::find_if(rest_,
                                    [&](char c) {
                                      return IsPunctuation(c) || c == ';' ||
                                             absl::ascii_isspace(c);
                                    }) -
               rest_.begin();
    }
    const absl::string_view token = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return token;
  }

  absl::Status Take(absl::string_view token) {
    const absl::string_view inside = open_.empty() ? "" : open_.back().start;
    if (!IsPunctuation(token[0])) {
      Finish({.head = token, .start = token});
    } else if (token == "(") {
      YOLK_ASSIGN_OR_RETURN(absl::string_view head, NextToken());
      if (!head.empty() && IsPunctuation(head[0])) {
        if (dialect_ != Dialect::kEgglog) {
          return complain_(token, "expected a name after '('");
        }
        rest_ = {head.data(), head.size() + rest_.size()};  // Read it again.
        head = token.substr(0, 0);
      }
      open_.push_back({.head = head, .start = token, .is_list = true});
    } else if (token == "[") {
      open_.push_back({.head = token, .start = token, .is_list = true});
    } else if (token == (inside == "[" ? "]" : ")") && !open_.empty()) {
      const Sexpr list = open_.back();
      open_.pop_back();
      Finish(list);
    } else if (token != "," || inside != "[") {
      return complain_(token, absl::StrCat("unexpected '", token, "'"));
    }
    return absl::OkStatus();
  }

  void Finish(const Sexpr& sexpr) {
    done_.push_back(sexpr);
    if (open_.empty()) return;
    ++open_.back().arity;
    open_.back().size += sexpr.size;
  }

  absl::string_view rest_;
  const Dialect dialect_;
  const Complaint complain_;
  std::vector<Sexpr> done_;
  std::vector<Sexpr> open_;
};

}  // namespace

absl::StatusOr<std::vector<Sexpr>> ReadSexprs(absl::string_view text,
                                              Dialect dialect,
                                              Complaint complain) {
  return Reader(text, dialect, complain).Read();
}

absl::StatusOr<std::vector<Sexpr>> ReadSexprs(absl::string_view text) {
  return ReadSexprs(text, Dialect::kStrings,
                    std::bind_front(SyntaxError, text));
}

std::vector<Sexprs> Split(Sexprs all) {
  std::vector<Sexprs> backward;
  for (; !all.empty(); all.remove_suffix(all.back().size)) {
    backward.push_back(all.last(all.back().size));
  }
  return {backward.rbegin(), backward.rend()};
}

absl::Status SyntaxError(absl::string_view text, absl::string_view where,
                         absl::string_view message) {
  const absl::string_view before = text.substr(0, where.data() - text.data());
  const size_t line_start = before.rfind('\n') + 1;  // Zero if there is none.
  return absl::InvalidArgumentError(
      absl::StrCat(std::ranges::count(before, '\n') + 1, ":",
                   before.size() - line_start + 1, ": ", message));
}

}  // namespace yolk::egraph::internal
