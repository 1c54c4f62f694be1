#include "driver/npy_header.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::driver {
namespace {

class HeaderParser {
 public:
  explicit HeaderParser(absl::string_view text) : rest_(text) {}

  // header ::= '{' (entry ',')* entry? '}'
  absl::StatusOr<NpyHeader> Parse() && {
    if (!Accept("{")) return Expected("'{'");
    while (!Accept("}")) {
      YOLK_RETURN_IF_ERROR(ParseEntry());
      if (!Accept(",") && !At("}")) return Expected("',' or '}'");
    }
    if (!absl::StripAsciiWhitespace(rest_).empty()) return Expected("its end");
    if (!descr_ || !fortran_order_ || !shape_) {
      return Expected("'descr', 'fortran_order' and 'shape'");
    }
    YOLK_RETURN_IF_ERROR(ir::CheckShape(*shape_));
    return NpyHeader{*std::move(descr_), *fortran_order_, *std::move(shape_)};
  }

 private:
  // entry ::= string ':' (string | boolean | shape)
  absl::Status ParseEntry() {
    YOLK_ASSIGN_OR_RETURN(const std::string key, ParseString());
    if (!Accept(":")) return Expected("':'");
    if (key == "descr") {
      if (At("[")) {
        return absl::InvalidArgumentError(
            "the array holds records; save each field as an array of its own");
      }
      YOLK_ASSIGN_OR_RETURN(descr_, ParseString());
    } else if (key == "fortran_order") {
      fortran_order_ = Accept("True");
      if (!*fortran_order_ && !Accept("False")) return Expected("a boolean");
    } else if (key == "shape") {
      YOLK_ASSIGN_OR_RETURN(shape_, ParseShape());
    } else {
      return absl::InvalidArgumentError(
          absl::StrCat("damaged header: unknown key ", Quote(key)));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> ParseString() {
    if (!At("'") && !At("\"")) return Expected("a string");
    const size_t end = rest_.find(rest_.front(), 1);
    if (end == absl::string_view::npos) return Expected("a closing quote");
    std::string text(rest_.substr(1, end - 1));
    rest_.remove_prefix(end + 1);
    return text;
  }

  // shape ::= '(' (extent ',')* extent? ')'
  absl::StatusOr<ir::Dims> ParseShape() {
    if (!Accept("(")) return Expected("'('");
    ir::Dims shape;
    while (!Accept(")")) {
      const absl::string_view digits =
          rest_.substr(0, rest_.find_first_not_of("0123456789"));
      if (!absl::SimpleAtoi(digits, &shape.emplace_back())) {
        return Expected("an extent");
      }
      rest_.remove_prefix(digits.size());
      Accept("L");  // As Python 2 wrote it.
      if (!Accept(",") && !At(")")) return Expected("',' or ')'");
    }
    return shape;
  }

  bool At(absl::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::StartsWith(rest_, token);
  }

  bool Accept(absl::string_view token) {
    return At(token) && absl::ConsumePrefix(&rest_, token);
  }

  static absl::Status Expected(absl::string_view what) {
    return absl::InvalidArgumentError(
        absl::StrCat("damaged header: expected ", what));
  }

  absl::string_view rest_;
  std::optional<std::string> descr_;
  std::optional<bool> fortran_order_;
  std::optional<ir::Dims> shape_;
};

}  // namespace

absl::StatusOr<NpyHeader> ParseNpyHeader(absl::string_view text) {
  return HeaderParser(text).Parse();
}

char KindLetter(ir::DType dtype) {
  if (ir::IsFloat(dtype)) return 'f';
  if (dtype == ir::DType::kBool) return 'b';
  return ir::IsSigned(dtype) ? 'i' : 'u';
}

std::string FormatNpyHeader(const ir::Type& type) {
  const int bytes = ir::SizeOf(type.dtype);
  return absl::StrCat("{'descr': '", bytes == 1 ? "|" : "<",
                      std::string(1, KindLetter(type.dtype)), bytes,
                      "', 'fortran_order': False, 'shape': (",
                      absl::StrJoin(type.shape.constants(), ", "),
                      type.rank() == 1 ? "," : "", "), }");
}

}  // namespace yolk::driver
