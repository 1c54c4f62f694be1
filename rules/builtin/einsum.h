// Sums of products by axis labels, in which the rules for contractions are
// written. Internal.

#ifndef YOLK_RULES_BUILTIN_EINSUM_H_
#define YOLK_RULES_BUILTIN_EINSUM_H_

#include <utility>

#include "ir/op.h"
#include "rules/term.h"

namespace yolk::rules {

// A tensor with a label on each axis. No label repeats.
struct Labeled {
  Term term;
  ir::Dims labels;
};

// Labels are indices into one list of extents.
class Einsum {
 public:
  explicit Einsum(ir::Shape extents) : extents_(std::move(extents)) {}

  const ir::Shape& extents() const { return extents_; }
  // The number of ways to give each of `labels` a value, at typical sizes.
  double Size(const ir::Dims& labels) const;

  // `x` with just the axes `labels`, which include its own.
  Term Arrange(const Labeled& x, const ir::Dims& labels) const;

  // The product of `x` and `y` with the axes `result`, summed over the others.
  // A sum that concerns one operand is done first, and a result axis that
  // neither has is broadcast last.
  Term Product(const Labeled& x, const Labeled& y,
               const ir::Dims& result) const;

  // The same, for a new intermediate: it keeps those of its labels that are
  // `needed`, in an order that depends on nothing but the product. So equal
  // products are found equal, however they came about.
  Labeled Intermediate(const Labeled& x, const Labeled& y,
                       const ir::Dims& needed) const;

 private:
  ir::Shape extents_;
};

// Sums over the axes that are not `needed`.
Labeled SumExcept(const Labeled& x, const ir::Dims& needed);

// Whether `x` and `y` share a label that is not `needed`.
bool Contracts(const Labeled& x, const Labeled& y, const ir::Dims& needed);

}  // namespace yolk::rules

#endif  // YOLK_RULES_BUILTIN_EINSUM_H_
