// The options that the command line, C and Python share. Internal.

#ifndef YOLK_DRIVER_OPTION_TABLE_H_
#define YOLK_DRIVER_OPTION_TABLE_H_

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "driver/compile.h"

namespace yolk::driver {

struct OptionInfo {
  // On the command line it is `--NAME`, or `--no-NAME` if it is on by default.
  bool is_switch() const {
    return values == "false|true" || values == "true|false";
  }

  absl::string_view name;
  std::string values;  // As "N", or as "a|b" with the default first.
  absl::string_view help;
  std::function<absl::Status(absl::string_view value, Options&)> set;
};

absl::Span<const OptionInfo> OptionTable();

// As Options{}, but on all the cores available.
Options DefaultOptions();

// The defaults, changed by each "NAME=VALUE" in turn, except that
// "strict=true" overrides any "math".
absl::StatusOr<Options> ParseOptions(absl::Span<const std::string> words);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_OPTION_TABLE_H_
