// Walks over the values of one loop. Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_DEPENDENCE_H_
#define YOLK_OPTIMIZER_LOOPS_DEPENDENCE_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "ir/control/finish/visit.h"
#include "optimizer/loops/emitter.h"

namespace yolk::loops {

// Which of some counters and phis each value depends on.
class Dependence {
 public:
  using Set = uint64_t;  // The caller gives each bit its meaning.

  // Nothing that was made before `first` depends on a source.
  Dependence(const Values& values, ValueId first)
      : values_(values), first_(first) {}

  // Requires that nothing which needs `source` has been asked about.
  void Mark(ValueId source, Set set = 1) { sets_[source] = set; }
  Set Of(ValueId value);

 private:
  const Values& values_;
  const ValueId first_;
  absl::flat_hash_map<ValueId, Set> sets_;
};

// Rebuilds values with others in the place of some that they need.
class Substitution {
 public:
  // Nothing that was made before `first` changes.
  Substitution(Ssa& ssa, ValueId first) : ssa_(ssa), first_(first) {}

  // Requires that nothing which needs `from` has been rebuilt.
  void Bind(ValueId from, ValueId to) { rebuilt_[from] = to; }
  ValueId operator()(ValueId value);

  // Whether the definition of a symbol should have changed. Nothing that it has
  // made is then right.
  bool has_missed_size() const { return has_missed_size_; }

 private:
  Ssa& ssa_;
  const ValueId first_;
  absl::flat_hash_map<ValueId, ValueId> rebuilt_;
  bool has_missed_size_ = false;
};

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_DEPENDENCE_H_
