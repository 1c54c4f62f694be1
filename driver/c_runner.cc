#include "driver/c_runner.h"

#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/substitute.h"

namespace yolk::driver {
namespace {

constexpr absl::string_view kState = R"(
static int64_t yolk_fallback_count;
static int (*yolk_should_stop)(void);

static int64_t YolkShouldStop(void) {
  int (*should_stop)(void) =
      __atomic_load_n(&yolk_should_stop, __ATOMIC_ACQUIRE);
  return should_stop != NULL && should_stop() != 0;
}

static struct YolkSupervisor YolkSupervise(void) {
  return (struct YolkSupervisor){YolkShouldStop, &yolk_fallback_count};
}
)";

constexpr absl::string_view kPlain = R"(
extern const struct YolkProgram $0 __attribute__((visibility("hidden")));

static int YolkRun(const void* const* inputs, void* const* outputs,
                   struct YolkFailure* failure) {
  return YolkCallProgram(&$0, inputs, outputs, failure, YolkSupervise());
}
)";

constexpr absl::string_view kChecked = R"(
extern const struct YolkProgram $0 __attribute__((visibility("hidden")));
extern const struct YolkProgram $1 __attribute__((visibility("hidden")));

static int YolkRun(const void* const* inputs, void* const* outputs,
                   struct YolkFailure* failure) {
  static const struct YolkTerm terms[] = {
$4  };
  union YolkReading readings[$3 + 1];
  void* all[$2 + $3];
  for (int i = 0; i < $2; ++i) all[i] = outputs[i];
  for (int i = 0; i < $3; ++i) all[$2 + i] = &readings[i];
  const int outcome = YolkCallProgram(&$0, inputs, all, failure, YolkSupervise());
  if (outcome == kYolkOk
          ? YolkHolds(terms, sizeof terms / sizeof *terms, readings)
          : outcome != kYolkFailed) {
    return outcome;
  }
  __atomic_fetch_add(&yolk_fallback_count, 1, __ATOMIC_RELAXED);
  return YolkCallProgram(&$1, inputs, outputs, failure, YolkSupervise());
}
)";

// Requires a number that is not negative.
std::string Literal(double number) {
  if (std::isfinite(number)) return absl::StrFormat("%a", number);
  return std::isnan(number) ? "NAN" : "INFINITY";
}

}  // namespace

std::string CRunner(absl::string_view symbol) {
  return absl::StrCat(kState, absl::Substitute(kPlain, symbol));
}

std::string CheckedCRunner(absl::string_view symbol, int num_outputs,
                           const guard::Formula& verdict,
                           absl::string_view fallback_symbol) {
  std::string rows;
  for (const auto& [kind, a, b, constant] : verdict.terms) {
    absl::StrAppendFormat(&rows, "      {%d, %d, %d, %s},\n", kind, a, b,
                          Literal(constant));
  }
  return absl::StrCat(
      kState, absl::Substitute(kChecked, symbol, fallback_symbol, num_outputs,
                               verdict.num_readings, rows));
}

}  // namespace yolk::driver
