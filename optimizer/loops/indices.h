// What is sure of indices that are sums of loop counters. Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_INDICES_H_
#define YOLK_OPTIMIZER_LOOPS_INDICES_H_

#include <cstdint>
#include <optional>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "optimizer/loops/emitter.h"

namespace yolk::loops {

// An extent, plus multiples of i64 scalars: counters, and what is not looked
// into.
struct Affine {
  Extent coefficient(ValueId value) const;
  Affine Without(ValueId value) const;
  // Unless it has a term.
  std::optional<Extent> AsExtent() const;

  friend Affine operator+(Affine a, const Affine& b);
  friend Affine operator*(Affine a, Extent factor);
  friend Affine operator-(const Affine& a, const Affine& b) {
    return a + b * -1;
  }

  Extent constant = 0;
  absl::btree_map<ValueId, Extent> terms;  // No coefficient is zero.
};

// The values that a counter takes in some turns of its loop.
struct Span {
  Affine last() const { return first + Affine{(count - 1) * step}; }

  Affine first;
  int64_t step;
  Extent count;
};

// All that a counter may be, with both ends included.
struct Interval {
  Affine lowest, highest;
};

class Indices {
 public:
  explicit Indices(const Values& values) : values_(values) {}

  // Proofs may use it from now on. It may mention counters of outer loops.
  void SetInterval(ValueId counter, Interval interval);

  Affine Of(ValueId index) { return Of(index, 0); }

  // Bounds that mention no counter from `outermost` inwards.
  std::optional<Affine> Lowest(Affine x, ValueId outermost = 0) const;
  std::optional<Affine> Highest(const Affine& x, ValueId outermost = 0) const;
  bool IsSurelyAtMost(const Affine& a, const Affine& b) const;

  // Its index as counted from the front, unless that wraps in some turns only.
  std::optional<Affine> FromFront(const ir::Shift& shift);
  bool IsSurelyInRange(const ir::Shift& shift);

 private:
  Affine Of(ValueId index, int depth);
  std::optional<Affine> OfOperation(ValueId index, int depth);

  const Values& values_;
  absl::flat_hash_map<ValueId, Interval> intervals_;
  absl::flat_hash_map<ValueId, Affine> known_;
};

// The step of a loop's range, if it has one and that is a modest constant.
std::optional<int64_t> StepOf(Indices& indices, const Step& loop);

// Tells `indices` what the counter of `loop` may be, if it can.
void NoteInterval(Indices& indices, const Step& loop);

// The turns from `start` up to `stop`, if it is sure how many they are.
std::optional<Span> SpanOf(const Affine& start, const Affine& stop,
                           int64_t step);

ValueId Evaluate(Emitter& emit, const Affine& x);

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_INDICES_H_
