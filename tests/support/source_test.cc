#include "support/source.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "support/diagnostic.h"

namespace yolk {
namespace {

using std::string_literals::operator""s;

TEST(SourceTest, UndoesHowTheTextWasSaved) {
  const struct {
    const char* name;
    std::string bytes;
    std::string want;
  } kCases[] = {
      {"byte order mark", "\xEF\xBB\xBFx", "x"},
      {"every line ending", "a\r\nb\rc\n\r\n", "a\nb\nc\n\n"},
      {"no-break space", "x\xC2\xA0y", "x y"},
      {"Latin-1", "# gr\xF6\xDF\nx", "# gr\uFFFD\uFFFD\nx"},
      {"UTF-16", "\xFF\xFEx\0\xF6\0"s, "xö"},
      {"big-endian UTF-16", "\xFE\xFF\0x\0y"s, "xy"},
      {"a surrogate pair", "\xFF\xFE\x3D\xD8\x00\xDE"s, "\U0001F600"},
      {"half a surrogate pair", "\xFF\xFE\x3D\xD8"s, "\uFFFD"},
      {"big-endian UTF-32", "\0\0\xFE\xFF\0\0\0x"s, "x"},
      {"half a unit", "\xFF\xFEx\0y"s, "x\uFFFD"},
      {"more than a buffer", "\r" + std::string(9000, 'x'),
       "\n" + std::string(9000, 'x')},
      {"a zero in a comment", "# \0x\nabcdefgh"s, "# \0x\nabcdefgh"s},
      {"Latin-1 beside UTF-8", "\xE9\n\xC3\xA9\xA0\xE2\x82",
       "\uFFFD\né\uFFFD\uFFFD\uFFFD"},
      {"a wide and an invisible space", "a\u3000b\u200Bc\uFEFF", "a b c "},
      {"nothing", "", ""},
      {"UTF-32", "\xFF\xFE\0\0x\0\0\0"s, "x"},
  };
  for (const auto& c : kCases) {
    EXPECT_EQ(Source::Decode("f", c.bytes).value().text(), c.want) << c.name;
  }
}

TEST(SourceTest, NamesAMissingByteOrderMark) {
  for (const std::string& bytes : {"x\0y\0"s, "\0x\0y"s, "\0\0\0x"s}) {
    EXPECT_THAT(std::string(Source::Decode("f", bytes).status().message()),
                testing::HasSubstr("no byte order mark"));
  }
}

TEST(DiagnosticTest, PutsTheCaretUnderTheCharacter) {
  const Source source = Source::Decode("f.toy", "a\n\tö b\n").value();
  const absl::Status error = ErrorAt(source, {2, 5}, "bad");
  EXPECT_EQ(error.message(), "f.toy:2:5: error: bad\n\tö b\n\t  ^");
}

TEST(DiagnosticTest, CutsLongLinesAndWords) {
  const std::string word(10000, 'x');
  const Source source = Source::Decode("f", word).value();
  EXPECT_LT(ErrorAt(source, {1, 5000}, Quote(word)).message().size(), 300U);
}

TEST(DiagnosticTest, SuggestsOnlyNearNames) {
  EXPECT_EQ(DidYouMean("hieght", {"width", "height"}),
            "; did you mean 'height'?");
  EXPECT_EQ(DidYouMean("depth", {"x", "height"}), "");
}

}  // namespace
}  // namespace yolk
