#include "support/source.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "support/diagnostic.h"

namespace yolk {
namespace {

struct Encoding {
  absl::string_view mark;
  const char* name;  // As iconv knows it.
  size_t unit_bytes;
};

// The first whose mark opens the text is its encoding.
constexpr Encoding kEncodings[] = {
    {{"\xFF\xFE\0\0", 4}, "UTF-32LE", 4},
    {{"\0\0\xFE\xFF", 4}, "UTF-32BE", 4},
    {"\xFF\xFE", "UTF-16LE", 2},
    {"\xFE\xFF", "UTF-16BE", 2},
    {"", "UTF-8", 1},
};

constexpr absl::string_view kByteOrderMark = "\uFEFF";

// The zero-width ones too: nobody can see them to delete them.
constexpr absl::string_view kUnicodeSpaces[] = {
    "\u00A0", "\u1680", "\u2000", "\u2001", "\u2002",      "\u2003", "\u2004",
    "\u2005", "\u2006", "\u2007", "\u2008", "\u2009",      "\u200A", "\u200B",
    "\u202F", "\u205F", "\u2060", "\u3000", kByteOrderMark};

// A unit that is no part of a character becomes kReplacementCharacter.
absl::StatusOr<std::string> ToUtf8(absl::string_view bytes,
                                   const Encoding& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.name);
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return absl::UnavailableError(absl::StrCat("cannot decode ", encoding.name,
                                               ": ", std::strerror(errno)));
  }
  std::string text;
  char* in = const_cast<char*>(bytes.data());
  size_t unread = bytes.size();
  while (unread > 0) {
    char buffer[4096];
    char* out = buffer;
    size_t room = sizeof(buffer);
    const bool is_malformed = iconv(converter, &in, &unread, &out, &room) ==
                                  static_cast<size_t>(-1) &&
                              errno != E2BIG;
    text.append(buffer, out);
    if (is_malformed) {
      absl::StrAppend(&text, kReplacementCharacter);
      const size_t skipped = std::min(unread, encoding.unit_bytes);
      in += skipped;
      unread -= skipped;
    }
  }
  iconv_close(converter);
  return text;
}

std::string Normalize(absl::string_view text) {
  std::vector<std::pair<absl::string_view, absl::string_view>> changes = {
      {"\r\n", "\n"}, {"\r", "\n"}};
  for (const absl::string_view space : kUnicodeSpaces) {
    changes.emplace_back(space, " ");
  }
  return absl::StrReplaceAll(absl::StripPrefix(text, kByteOrderMark), changes);
}

}  // namespace

absl::StatusOr<Source> Source::Decode(std::string name,
                                      absl::string_view bytes) {
  if (std::cmp_greater(bytes.size(), kMaxSourceBytes)) {
    return absl::InvalidArgumentError(
        absl::StrCat(name, ": the text is over the limit of ",
                     kMaxSourceBytes >> 20, " MiB for a source file"));
  }
  const Encoding& encoding = *std::ranges::find_if(
      kEncodings,
      [&](const Encoding& e) { return absl::StartsWith(bytes, e.mark); });
  // A program opens with ASCII, which has a zero byte in any wider encoding.
  if (encoding.mark.empty() && absl::StrContains(bytes.substr(0, 2), '\0')) {
    return ErrorAt(FromUtf8(std::move(name), ""), {1, 1},
                   "a zero byte, as in UTF-16 or UTF-32 with no byte order "
                   "mark; save the file as UTF-8");
  }
  const absl::StatusOr<std::string> text = ToUtf8(bytes, encoding);
  if (!text.ok()) {
    return absl::Status(text.status().code(),
                        absl::StrCat(name, ": ", text.status().message()));
  }
  return FromUtf8(std::move(name), *text);
}

Source Source::FromUtf8(std::string name, absl::string_view text) {
  return {std::move(name), Normalize(text)};
}

Source::Source(std::string name, std::string text)
    : name_(std::move(name)), text_(std::move(text)), line_starts_{0} {
  for (uint32_t i = 0; i < text_.size(); ++i) {
    if (text_[i] == '\n') line_starts_.push_back(i + 1);
  }
}

absl::string_view Source::Line(int line) const {
  if (line < 1 || std::cmp_greater(line, line_starts_.size())) return {};
  const absl::string_view rest =
      absl::string_view(text_).substr(line_starts_[line - 1]);
  return rest.substr(0, rest.find('\n'));
}

}  // namespace yolk
