#include "driver/cache_key.h"

#include <elf.h>
#include <link.h>

#include <cstdint>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "backend/codegen/codegen.h"
#include "backend/plan/target.h"
#include "ir/control/serialize.h"
#include "ir/serialize.h"
#include "ir/sizes.h"

namespace yolk::driver {
namespace {

using Segment = ElfW(Phdr);

absl::Span<const Segment> SegmentsOf(const dl_phdr_info& binary) {
  return {binary.dlpi_phdr, binary.dlpi_phnum};
}

// A loaded binary's notes from the linker's hash on, in hexadecimal, or "". Its
// file may have been replaced since, so they are read from memory.
std::string BuildId(const dl_phdr_info& binary) {
  constexpr absl::string_view kTypeAndOwner("\3\0\0\0GNU\0", 8);
  for (const Segment& segment : SegmentsOf(binary)) {
    if (segment.p_type != PT_NOTE) continue;
    const uintptr_t address = binary.dlpi_addr + segment.p_vaddr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number.
    const absl::string_view notes(reinterpret_cast<const char*>(address),
                                  segment.p_memsz);
    const size_t start = notes.find(kTypeAndOwner);
    if (start != notes.npos) return absl::BytesToHexString(notes.substr(start));
  }
  return "";
}

bool HoldsYolk(const dl_phdr_info& binary) {
  const auto offset = reinterpret_cast<uintptr_t>(&BuildId) - binary.dlpi_addr;
  for (const Segment& segment : SegmentsOf(binary)) {
    if (segment.p_type == PT_LOAD &&
        offset - segment.p_vaddr < segment.p_memsz) {
      return true;
    }
  }
  return false;
}

struct Builds {
  std::string yolk;
  std::string llvm;  // Empty if it is linked into the same binary.
};

Builds FindBuilds() {
  const auto visit = [](dl_phdr_info* binary, size_t, void* found) {
    Builds& builds = *static_cast<Builds*>(found);
    if (HoldsYolk(*binary)) builds.yolk = BuildId(*binary);
    if (absl::StrContains(binary->dlpi_name, "libLLVM")) {
      builds.llvm += BuildId(*binary);
    }
    return 0;
  };
  Builds builds;
  dl_iterate_phdr(visit, &builds);
  return builds;
}

void Add(std::string& key, absl::string_view name,
         const absl::AlphaNum& value) {
  absl::StrAppend(&key, name, " ", value.size(), ":", value, "\n");
}

// All of a key but the program.
std::optional<std::string> KeyOfCompiler(const optimizer::Options& options) {
  static const Builds& builds = *new Builds(FindBuilds());
  const std::optional<std::string> rules = options.rules.Fingerprint();
  if (builds.yolk.empty() || !rules) return std::nullopt;

  std::string key;
  Add(key, "yolk", builds.yolk);
  Add(key, "llvm", builds.llvm);
  Add(key, "host", codegen::Fingerprint());
  Add(key, "target", plan::ToString(options.target));
  Add(key, "strategy", static_cast<int>(options.strategy));
  Add(key, "extraction", static_cast<int>(options.extraction));
  Add(key, "math", static_cast<int>(options.math));
  Add(key, "rules", *rules);
  return key;
}

}  // namespace

std::optional<std::string> CacheKey(const Source& source,
                                    const optimizer::Options& options,
                                    absl::Span<const ir::Type> input_types) {
  std::optional<std::string> key = KeyOfCompiler(options);
  if (!key) return key;
  for (const ir::Type& type : input_types) {
    Add(*key, "input", ir::ToString(type));
    for (const auto& [id, least, typical, name] : ir::SymbolsOf(type.shape))
      Add(*key, "size", absl::StrCat(id, " ", least, " ", typical, " ", name));
  }
  Add(*key, "name", source.name());
  Add(*key, "source", source.text());
  return key;
}

std::optional<std::string> CacheKey(const ir::Program& program,
                                    const optimizer::Options& options) {
  std::optional<std::string> key = KeyOfCompiler(options);
  if (key) Add(*key, "program", ir::Serialize(program));
  return key;
}

std::optional<std::string> CacheKey(const ir::Procedure& procedure,
                                    const optimizer::Options& options) {
  std::optional<std::string> key = KeyOfCompiler(options);
  if (key) Add(*key, "procedure", ir::Serialize(procedure));
  return key;
}

}  // namespace yolk::driver
