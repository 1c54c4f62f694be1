// Which operations of a rewritten program the written one does too. An e-graph
// forgets which rule caused a merge, so this is read from the programs.
// Internal.

#ifndef YOLK_OPTIMIZER_GUARD_FINGERPRINT_H_
#define YOLK_OPTIMIZER_GUARD_FINGERPRINT_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "ir/program.h"

namespace yolk::guard {

struct Fingerprint {
  // Names the value, whatever its layout and however its sums and products are
  // grouped. It is what the mean size of its elements would be in modular
  // arithmetic, if inputs were independent and no signs were negative.
  uint64_t value = 0;
  // Names the arithmetic that gives the value: its kind, and the `value` of its
  // operands. Zero for an operation that rounds nothing.
  uint64_t rounding = 0;
  // If it is a step in raising one value to a small power by products, roots
  // and reciprocals: the `rounding` of `pow` on that value, which is as good.
  uint64_t power = 0;
};

// One for each value. An identity that these do not see through, such as
// Woodbury's, makes all that follows from it look new, which costs only guards.
// If the program is a part of another, `given` has each parameter's `value`.
std::vector<Fingerprint> FingerprintsOf(const ir::Program& program,
                                        absl::Span<const uint64_t> given = {});

// Whether each element of `value` is zero or an element of an operand.
bool OnlyPicks(const ir::Program& program, ir::ValueId value);

// The arithmetic that some programs do.
class Roundings {
 public:
  Roundings() = default;
  explicit Roundings(absl::Span<const Fingerprint> prints) { Add(prints); }

  void Add(absl::Span<const Fingerprint> prints);

  bool Has(const Fingerprint& fingerprint) const {
    return fingerprint.rounding == 0 || known_.contains(fingerprint.rounding) ||
           (fingerprint.power != 0 && known_.contains(fingerprint.power));
  }

 private:
  absl::flat_hash_set<uint64_t> known_;
};

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_FINGERPRINT_H_
