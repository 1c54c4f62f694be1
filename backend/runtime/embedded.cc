#include "backend/runtime/embedded.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"

namespace yolk::runtime {
namespace {

constexpr char kPrologue[] = R"(#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#define YOLK_RUNTIME_API static
)";

constexpr char kRuntime[] =
#include "backend/runtime/runtime_text.inc"
    ;

constexpr char kEpilogue[] = R"(
extern const struct YolkProgram $0 __attribute__((visibility("hidden")));

__attribute__((destructor)) static void YolkUnload(void) {
  YolkFreeArenas();
}

static int YolkRun(const void* const* inputs, void* const* outputs) {
  return YolkCallProgram(&$0, inputs, outputs, NULL);
}
)";

}  // namespace

std::string StandaloneSource(absl::string_view symbol) {
  return absl::StrCat(kPrologue, kRuntime, absl::Substitute(kEpilogue, symbol));
}

}  // namespace yolk::runtime
