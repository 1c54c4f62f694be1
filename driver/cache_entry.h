// All that is kept of a compilation, and its form as bytes. Only the build that
// wrote an entry reads it, so the form is free to change.

#ifndef YOLK_DRIVER_CACHE_ENTRY_H_
#define YOLK_DRIVER_CACHE_ENTRY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "backend/plan/schedule/in_place.h"
#include "driver/executable.h"
#include "optimizer/guard/formula.h"

namespace yolk::driver {

struct CacheEntry {
  Signature signature;  // Of the object, so with any readings.
  std::vector<std::string> warnings;
  double predicted_seconds = 0;
  double flops = 0;
  int64_t temporary_bytes = 0;
  std::string object;  // From codegen::EmitObject.
  plan::InPlace in_place;
  bool is_brief = false;  // See Executable::IsBrief.
  // Of a program under guards. Otherwise the fallback is empty.
  guard::Formula verdict;
  std::string fallback;  // From ir::Serialize.
};

std::string Serialize(const CacheEntry& entry);

// Nullopt unless Serialize could have given `bytes`.
std::optional<CacheEntry> Deserialize(absl::string_view bytes);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_CACHE_ENTRY_H_
