// Any bytes are refused, or are a valid program: one that serialises again, can
// be printed, and runs inside its arrays. Toy text is serialised first, so that
// it can seed the corpus.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "frontend/frontend.h"
#include "ir/printer.h"
#include "ir/program.h"
#include "ir/serialize.h"
#include "support/check.h"
#include "tests/fuzz/small.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer looks for this name.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t max_size, unsigned /*seed*/) {
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  if (absl::StrContains(text, "def main")) {
    if (const auto program = yolk::frontend::LowerText(text); program.ok()) {
      const std::string bytes = yolk::ir::Serialize(*program);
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
  const absl::StatusOr<ir::Program> program =
      absl::StrContains(bytes, "def main") ? yolk::frontend::LowerText(bytes)
                                           : ir::Deserialize(bytes);
  if (!program.ok()) return 0;
  const std::string again = ir::Serialize(*program);
  YOLK_CHECK(ir::Serialize(ir::Deserialize(again).value()) == again);
  if (!yolk::IsSmall(*program)) return 0;
  YOLK_CHECK(!ir::ToToy(*program).empty());
  yolk::RunOnCounts(*program).IgnoreError();
  return 0;
}
