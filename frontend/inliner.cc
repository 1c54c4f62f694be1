#include "frontend/inliner.h"

#include <algorithm>

#include "frontend/machine.h"

namespace yolk::frontend {

absl::StatusOr<Inlined> Inline(const ast::File& file,
                               const ast::Function& entry,
                               absl::Span<const InputTensor> inputs,
                               int64_t unroll) {
  Machine machine(file, {.if_it_pays = unroll});
  absl::StatusOr<Inlined> inlined = machine.Run(entry, inputs);
  if (inlined.ok() || !machine.MayGainFromUnrolling()) return inlined;
  // An extent, say, may be what a loop before it has worked out.
  absl::StatusOr<Inlined> unrolled =
      Machine(file, {.always = std::max(unroll, kDefaultUnroll)})
          .Run(entry, inputs);
  if (unrolled.ok()) return unrolled;
  return inlined;
}

}  // namespace yolk::frontend
