// What guards know of the program as written. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_BASELINE_H_
#define YOLK_OPTIMIZER_GUARD_BASELINE_H_

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "ir/program.h"
#include "optimizer/guard/fingerprint.h"

namespace yolk::guard {

// Answers for the values of one regrouped program.
class Baseline {
 public:
  // `written` are forms of it that need no guards. The first must outlive
  // this.
  Baseline(const ir::Program& regrouped,
           std::initializer_list<const ir::Program*> written);

  const ir::Program& written() const { return written_; }

  // Whether the written program does not do the arithmetic that gives `value`.
  bool IsNew(ir::ValueId value) const { return is_new_[value]; }
  int num_new() const { return num_new_; }

  // Whether the written program has `value` too, however it comes to it.
  bool Computes(ir::ValueId value) const {
    return opens_.contains(prints_[value].value);
  }

  // Whether the written program may come to `value` through a difference of
  // exact operands that the regrouped one multiplies out. Such a difference
  // cancels with no error, so the written program may then be far the better.
  bool OpensExactDifference(ir::ValueId value) const;

  // How many sums the written program multiplies together on its way to
  // `value`, among those that the regrouped one does not form. That is 1 for
  // `(A - B) @ v` and 2 for `(I - P) @ A @ (I - P)`, if they are multiplied
  // out. It is 2 as well if the written program has no such value.
  int OpenedSums(ir::ValueId value) const;

  // Whether the written program factors a matrix of this order.
  bool Factors(ir::Extent order) const { return orders_.contains(order); }

 private:
  void FindOpenedDifferences(const ir::Program& written,
                             absl::Span<const Fingerprint> prints,
                             const Roundings& kept);

  void CountOpenedSums(const ir::Program& written,
                       absl::Span<const Fingerprint> prints,
                       const Roundings& kept);

  const ir::Program& written_;
  const std::vector<Fingerprint> prints_;
  std::vector<bool> is_new_;
  int num_new_ = 0;
  absl::flat_hash_set<ir::Extent> orders_;
  // These two are by Fingerprint::value.
  absl::flat_hash_map<uint64_t, bool> opens_;
  absl::flat_hash_map<uint64_t, int> opened_sums_;
};

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_BASELINE_H_
