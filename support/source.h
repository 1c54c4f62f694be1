#ifndef YOLK_SUPPORT_SOURCE_H_
#define YOLK_SUPPORT_SOURCE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace yolk {

inline constexpr int64_t kMaxSourceBytes = int64_t{64} << 20;
inline constexpr absl::string_view kReplacementCharacter = "\uFFFD";

// The text of a program or rule file, freed of the accidents of how it was
// saved: it is valid UTF-8 with no byte order mark, lines end in '\n', and
// every Unicode space is ' '. A Position's column counts this text's bytes.
class Source {
 public:
  // A byte order mark picks UTF-16 or UTF-32, and all else is UTF-8. What is
  // malformed becomes kReplacementCharacter. `name` is what diagnostics call
  // the text. Refuses more than kMaxSourceBytes, and UTF-16 with no mark.
  static absl::StatusOr<Source> Decode(std::string name,
                                       absl::string_view bytes);

  // Internal. For text that was never a file, and so needs no decoding.
  static Source FromUtf8(std::string name, absl::string_view text);

  const std::string& name() const { return name_; }
  const std::string& text() const { return text_; }

  // Without its '\n'. Lines start at 1; one that does not exist is empty.
  absl::string_view Line(int line) const;

 private:
  Source(std::string name, std::string text);

  std::string name_;
  std::string text_;
  std::vector<uint32_t> line_starts_;
};

}  // namespace yolk

#endif  // YOLK_SUPPORT_SOURCE_H_
