#include "support/source.h"

#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace yolk {
namespace {

constexpr char16_t kByteOrderMark = 0xFEFF;

// An editor that saves in a legacy encoding may leave some UTF-8 in the file,
// and ICU would guess one encoding for all of it.
void ReadAsLatin1(const void* /*context*/, UConverterToUnicodeArgs* output,
                  const char* bytes, int32_t count,
                  UConverterCallbackReason reason, UErrorCode* error) {
  if (reason > UCNV_IRREGULAR) return;
  std::u16string text;
  for (const uint8_t byte : absl::string_view(bytes, count)) text += byte;
  *error = U_ZERO_ERROR;
  ucnv_cbToUWriteUChars(output, text.data(), count, 0, error);
}

icu::UnicodeString Convert(absl::string_view bytes, const char* encoding,
                           UErrorCode& error) {
  const icu::LocalUConverterPointer converter(ucnv_open(encoding, &error));
  if (absl::string_view(encoding) == "UTF-8") {
    ucnv_setToUCallBack(converter.getAlias(), ReadAsLatin1, nullptr, nullptr,
                        nullptr, &error);
  }
  return {bytes.data(), static_cast<int32_t>(bytes.size()),
          converter.getAlias(), error};
}

bool LooksLikeAProgram(const icu::UnicodeString& text) {
  const auto ascii =
      std::count_if(text.getBuffer(), text.getBuffer() + text.length(),
                    [](char16_t c) { return c > 0 && c < 0x80; });
  return text[0] == kByteOrderMark || 2 * ascii > text.length();
}

// ICU judges UTF-16 by fifteen characters, which a comment can fill with
// anything, so its guesses are tried in turn.
const char* DetectEncoding(absl::string_view bytes, UErrorCode& error) {
  const absl::string_view head = bytes.substr(0, 1024);
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&error));
  ucsdet_setText(detector.getAlias(), head.data(), head.size(), &error);
  int32_t count = 0;
  const UCharsetMatch** guesses =
      ucsdet_detectAll(detector.getAlias(), &count, &error);
  for (const UCharsetMatch* guess : absl::MakeSpan(guesses, count)) {
    const char* name = ucsdet_getName(guess, &error);
    if ((absl::StartsWith(name, "UTF-16") ||
         absl::StartsWith(name, "UTF-32")) &&
        LooksLikeAProgram(Convert(head, name, error))) {
      return name;
    }
  }
  return "UTF-8";
}

// The zero-width ones too: nobody can see them to delete them.
bool IsUnicodeSpace(char16_t c) {
  return u_charType(c) == U_SPACE_SEPARATOR || c == 0x200B || c == 0x2060 ||
         c == kByteOrderMark;
}

std::string Normalize(icu::UnicodeString text) {
  int32_t length = 0;
  char16_t previous = 0;
  for (int32_t i = 0; i < text.length(); ++i) {
    const char16_t c = text[i];
    const bool ends_crlf = std::exchange(previous, c) == '\r' && c == '\n';
    if (ends_crlf || (c == kByteOrderMark && length == 0)) continue;
    text.setCharAt(length++, c == '\r' ? u'\n' : IsUnicodeSpace(c) ? u' ' : c);
  }
  text.truncate(length);
  std::string utf8;
  return text.toUTF8String(utf8);
}

}  // namespace

absl::StatusOr<Source> Source::Decode(std::string name,
                                      absl::string_view bytes) {
  if (std::cmp_greater(bytes.size(), kMaxSourceBytes)) {
    return absl::InvalidArgumentError(
        absl::StrCat(name, ": the text is over the limit of ",
                     kMaxSourceBytes >> 20, " MiB for a source file"));
  }
  if (bytes.empty()) return Source(std::move(name), "");
  UErrorCode error = U_ZERO_ERROR;
  icu::UnicodeString text = Convert(bytes, DetectEncoding(bytes, error), error);
  if (U_FAILURE(error) || text.isBogus()) {
    return absl::ResourceExhaustedError(
        absl::StrCat(name, ": cannot decode the text: ", u_errorName(error)));
  }
  return Source(std::move(name), Normalize(std::move(text)));
}

Source Source::FromUtf8(std::string name, absl::string_view text) {
  return {std::move(name), Normalize(icu::UnicodeString::fromUTF8(text))};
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
