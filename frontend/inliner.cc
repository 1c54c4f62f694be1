#include "frontend/inliner.h"

#include <algorithm>
#include <utility>

#include "frontend/machine.h"

namespace yolk::frontend {
namespace {

struct Attempt {
  absl::StatusOr<Inlined> inlined;
  bool lacked_sizes;
};

Attempt Try(const ast::File& file, const ast::Function& entry,
            const Inputs& inputs, Machine::Options options) {
  Machine machine(file, options);
  Attempt attempt = {machine.Run(entry, inputs), machine.lacked_sizes()};
  if (attempt.inlined.ok() || !machine.MayGainFromUnrolling()) return attempt;
  // An extent, say, may be what a loop before it has worked out.
  options.always =
      std::max(std::exchange(options.if_it_pays, 0), kDefaultUnroll);
  absl::StatusOr<Inlined> unrolled = Machine(file, options).Run(entry, inputs);
  if (unrolled.ok()) attempt.inlined = std::move(unrolled);
  return attempt;
}

}  // namespace

absl::StatusOr<Inlined> Inline(const ast::File& file,
                               const ast::Function& entry, const Inputs& inputs,
                               int64_t unroll) {
  Machine::Options options = {.if_it_pays = unroll,
                              .for_shapes = unroll,
                              .has_sizes = !inputs.sizes.is_constant()};
  Attempt first = Try(file, entry, inputs, options);
  if (first.inlined.ok() || !first.lacked_sizes)
    return std::move(first.inlined);
  options.has_sizes = true;
  return Try(file, entry, inputs, options).inlined;
}

}  // namespace yolk::frontend
