#include "optimizer/guard/estimate.h"

#include <vector>

namespace yolk::guard {
namespace {

// Samples take up to this share of the time.
constexpr double kSampling = 0.03;
// For the norms of one new operation, however small, and their formula.
constexpr double kSecondsPerOperation = 20e-9;
// A guarded value is read once more, as a rule from the cache.
constexpr double kSecondsPerByte = 1 / 50e9;

}  // namespace

double EstimateSeconds(const ir::Program& program,
                       absl::Span<const Fingerprint> prints,
                       const Roundings& written, double seconds) {
  // Whether a value reaches an output, or arithmetic as written.
  std::vector<bool> exposed(prints.size());
  for (const ir::ValueId output : program.outputs) exposed[output] = true;
  double count = 0;
  double bytes = 0;
  for (ir::ValueId value = std::ssize(prints) - 1; value >= 0; --value) {
    if (!written.Has(prints[value])) {
      ++count;
      if (exposed[value]) bytes += program.type(value).bytes();
    } else if (exposed[value] || prints[value].rounding != 0) {
      for (const ir::ValueId operand : program.nodes[value].operands) {
        exposed[operand] = true;
      }
    }
  }
  return seconds * kSampling * count / (count + 1) +
         count * kSecondsPerOperation + bytes * kSecondsPerByte;
}

}  // namespace yolk::guard
