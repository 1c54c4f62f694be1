// What guards know of the program as written. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_REFERENCE_H_
#define YOLK_OPTIMIZER_GUARD_REFERENCE_H_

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
class Reference {
 public:
  // `written` are forms of it that need no guards.
  Reference(const ir::Program& regrouped,
            std::initializer_list<const ir::Program*> written);

  // Whether the written program does not do the arithmetic that gives `value`.
  bool IsNew(ir::ValueId value) const { return is_new_[value]; }
  int num_new() const { return num_new_; }

  // Whether the written program may come to `value` through a difference of
  // exact operands that the regrouped one multiplies out. Such a difference
  // cancels with no error, so the written program may then be far the better.
  bool OpensExactDifference(ir::ValueId value) const;

  // Whether the written program factors a matrix of this order.
  bool Factors(int64_t order) const { return orders_.contains(order); }

 private:
  void FindOpenedDifferences(const ir::Program& written,
                             absl::Span<const Fingerprint> prints,
                             const Roundings& kept);

  const std::vector<Fingerprint> prints_;
  std::vector<bool> is_new_;
  int num_new_ = 0;
  absl::flat_hash_set<int64_t> orders_;
  absl::flat_hash_map<uint64_t, bool> opens_;  // By Fingerprint::value.
};

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_REFERENCE_H_
