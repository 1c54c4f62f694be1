#include "support/diagnostic.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "support/check.h"

namespace yolk {
namespace {

constexpr size_t kLongestExcerpt = 120;
constexpr size_t kLongestWord = 64;

absl::string_view Name(Severity severity) {
  switch (severity) {
    case Severity::kError:
      return "error";
    case Severity::kWarning:
      return "warning";
    case Severity::kNote:
      return "note";
  }
  YOLK_UNREACHABLE();
}

bool IsUtf8Continuation(char c) { return (c & 0xC0) == 0x80; }

// The start of the character that holds byte `at`, or the end of `text`.
size_t CharacterStart(absl::string_view text, size_t at) {
  if (at >= text.size()) return text.size();
  while (at > 0 && IsUtf8Continuation(text[at])) --at;
  return at;
}

// Control characters would be commands to the terminal.
std::string Printable(absl::string_view text) {
  std::string printable(text);
  for (char& c : printable) {
    if (c != '\t' && absl::ascii_iscntrl(c)) c = '?';
  }
  return printable;
}

// `line`, and below it a caret at byte `at`.
std::string Excerpt(absl::string_view line, size_t at) {
  at = CharacterStart(line, at);
  const bool cut_start =
      line.size() > kLongestExcerpt && at > kLongestExcerpt / 2;
  const size_t begin =
      cut_start ? CharacterStart(line, at - kLongestExcerpt / 2) : 0;
  const size_t end = CharacterStart(line, begin + kLongestExcerpt);

  std::string indent = cut_start ? "   " : "";
  for (const char c : line.substr(begin, at - begin)) {
    if (!IsUtf8Continuation(c)) indent += c == '\t' ? '\t' : ' ';
  }
  return absl::StrCat(cut_start ? "..." : "",
                      Printable(line.substr(begin, end - begin)),
                      end < line.size() ? "..." : "", "\n", indent, "^");
}

// Insertions, deletions, substitutions and swaps of neighbours, ignoring case.
size_t EditDistance(absl::string_view a, absl::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return absl::ascii_tolower(a[i - 1]) == absl::ascii_tolower(b[j - 1]);
  };
  std::vector<size_t> table((a.size() + 1) * (b.size() + 1));
  const auto distance = [&](size_t i, size_t j) -> size_t& {
    return table[i * (b.size() + 1) + j];
  };
  for (size_t i = 0; i <= a.size(); ++i) distance(i, 0) = i;
  for (size_t j = 0; j <= b.size(); ++j) distance(0, j) = j;
  for (size_t i = 1; i <= a.size(); ++i) {
    for (size_t j = 1; j <= b.size(); ++j) {
      size_t best = std::min({distance(i - 1, j) + 1, distance(i, j - 1) + 1,
                              distance(i - 1, j - 1) + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        best = std::min(best, distance(i - 2, j - 2) + 1);
      }
      distance(i, j) = best;
    }
  }
  return table.back();
}

}  // namespace

std::string FormatDiagnostic(const Source& source, Position position,
                             Severity severity, absl::string_view message) {
  if (!position.known()) {
    return absl::StrCat(source.name(), ": ", Name(severity), ": ", message);
  }
  return absl::StrCat(
      source.name(), ":", position.line, ":", position.column, ": ",
      Name(severity), ": ", message, "\n",
      Excerpt(source.Line(position.line), std::max(position.column, 1) - 1));
}

absl::Status ErrorAt(const Source& source, Position position,
                     absl::string_view message) {
  return absl::InvalidArgumentError(
      FormatDiagnostic(source, position, Severity::kError, message));
}

std::string Quote(absl::string_view word) {
  const size_t end = CharacterStart(word, kLongestWord);
  return absl::StrCat("'", Printable(word.substr(0, end)),
                      end < word.size() ? "...'" : "'");
}

std::string DidYouMean(absl::string_view name,
                       absl::Span<const absl::string_view> candidates) {
  if (name.size() > kLongestWord) return "";
  const size_t farthest = (name.size() + 1) / 3;
  std::pair<size_t, absl::string_view> best = {farthest + 1, ""};
  for (const absl::string_view candidate : candidates) {
    if (candidate == name || candidate.size() > name.size() + farthest)
      continue;
    best = std::min(best, {EditDistance(name, candidate), candidate});
  }
  if (best.first > farthest) return "";
  return absl::StrCat("; did you mean ", Quote(best.second), "?");
}

std::string Count(int64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace yolk
