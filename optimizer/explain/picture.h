#ifndef YOLK_OPTIMIZER_EXPLAIN_PICTURE_H_
#define YOLK_OPTIMIZER_EXPLAIN_PICTURE_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "ir/program.h"
#include "optimizer/options.h"

namespace yolk::optimizer {

enum class PictureFormat : uint8_t { kGraphviz, kJson };

// The saturated e-graph of `program`, with the extracted program marked.
absl::StatusOr<std::string> DrawEGraph(const ir::Program& program,
                                       const Options& options,
                                       PictureFormat format);

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_EXPLAIN_PICTURE_H_
