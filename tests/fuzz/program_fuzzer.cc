// Any bytes are refused, or are a valid procedure with valid programs in it:
// one that serialises again, can be printed, and runs inside its arrays. Toy
// text is serialised first, so that it can seed the corpus.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "frontend/frontend.h"
#include "ir/control/procedure.h"
#include "ir/control/serialize.h"
#include "ir/control/text/printer.h"
#include "support/check.h"
#include "tests/fuzz/small.h"

namespace {

absl::StatusOr<yolk::ir::Procedure> Lower(absl::string_view text) {
  return yolk::frontend::LowerTextToProcedure(text, {.unroll = 0});
}

}  // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer looks for this name.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t max_size, unsigned /*seed*/) {
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  if (absl::StrContains(text, "def main")) {
    if (const auto procedure = Lower(text); procedure.ok()) {
      const std::string bytes = yolk::ir::Serialize(*procedure);
      size = std::min(bytes.size(), max_size);
      std::memcpy(data, bytes.data(), size);
    }
  }
  return LLVMFuzzerMutate(data, size, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace ir = yolk::ir;
  const absl::string_view bytes(reinterpret_cast<const char*>(data), size);
  // A seed stays in the corpus only if it reaches code of its own.
  const absl::StatusOr<ir::Procedure> procedure =
      absl::StrContains(bytes, "def main") ? Lower(bytes)
                                           : ir::DeserializeProcedure(bytes);
  if (!procedure.ok()) return 0;
  const std::string again = ir::Serialize(*procedure);
  YOLK_CHECK(ir::Serialize(ir::DeserializeProcedure(again).value()) == again);
  if (!yolk::IsSmall(*procedure)) return 0;
  YOLK_CHECK(!ir::ToToy(*procedure).empty());
  yolk::RunOnCounts(*procedure).IgnoreError();
  return 0;
}
