// What a container allows this process. Internal.

#ifndef YOLK_SUPPORT_CONTROL_GROUP_H_
#define YOLK_SUPPORT_CONTROL_GROUP_H_

#include <limits>
#include <string>

namespace yolk {

struct ControlGroupLimits {
  double memory_bytes = std::numeric_limits<double>::infinity();
  double cores = std::numeric_limits<double>::infinity();  // Perhaps 1.5.
};

// The least limits of this process's control groups and those above them, of
// either version. /proc and /sys are looked for under `root`.
ControlGroupLimits ReadControlGroupLimits(const std::string& root = "");

}  // namespace yolk

#endif  // YOLK_SUPPORT_CONTROL_GROUP_H_
