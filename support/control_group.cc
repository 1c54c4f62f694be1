#include "support/control_group.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "support/file.h"

namespace yolk {
namespace {

// Empty if there is no such file.
std::string Read(const std::string& path) {
  constexpr int64_t kMaxBytes = 1 << 16;
  return ReadFile(path, kMaxBytes).value_or("");
}

// No limit is written "max" or -1.
void Lower(double& limit, absl::string_view amount,
           absl::string_view unit = "1") {
  double dividend = 0;
  double divisor = 0;
  if (absl::SimpleAtod(amount, &dividend) && dividend > 0 &&
      absl::SimpleAtod(unit, &divisor) && divisor > 0) {
    limit = std::min(limit, dividend / divisor);
  }
}

void LowerToGroup(const std::string& group, ControlGroupLimits& limits) {
  Lower(limits.memory_bytes, Read(group + "memory.max"));
  const std::pair<std::string, std::string> quota_and_period =
      absl::StrSplit(Read(group + "cpu.max"), ' ');
  Lower(limits.cores, quota_and_period.first, quota_and_period.second);
  // Version 1 has other names.
  Lower(limits.memory_bytes, Read(group + "memory.limit_in_bytes"));
  Lower(limits.cores, Read(group + "cpu.cfs_quota_us"),
        Read(group + "cpu.cfs_period_us"));
}

}  // namespace

ControlGroupLimits ReadControlGroupLimits(const std::string& root) {
  ControlGroupLimits limits;
  // A line is "ID:CONTROLLERS:PATH". Version 2 names no controllers.
  for (const absl::string_view line :
       absl::StrSplit(Read(root + "/proc/self/cgroup"), '\n')) {
    const std::vector<absl::string_view> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const absl::string_view controllers = fields[1];
    if (!controllers.empty() && controllers != "memory" &&
        !absl::StrContains(controllers, "cpu")) {
      continue;
    }
    std::string group = absl::StrCat(root, "/sys/fs/cgroup/", controllers);
    for (const absl::string_view part : absl::StrSplit(fields[2], '/')) {
      absl::StrAppend(&group, part, "/");
      LowerToGroup(group, limits);
    }
  }
  return limits;
}

}  // namespace yolk
