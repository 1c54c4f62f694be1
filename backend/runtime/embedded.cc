#include "backend/runtime/embedded.h"

#include "absl/strings/str_cat.h"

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
__attribute__((destructor)) static void YolkUnload(void) {
  YolkFreeArenas();
}
)";

}  // namespace

std::string StandaloneSource(bool has_fourier) {
  return absl::StrCat(kPrologue, "#define YOLK_HAS_FOURIER ", has_fourier, "\n",
                      kRuntime, kEpilogue);
}

}  // namespace yolk::runtime
