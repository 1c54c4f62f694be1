// Splitting axes, so that a computation can see through a reshape. Internal.

#ifndef YOLK_RULES_BUILTIN_REFINEMENT_H_
#define YOLK_RULES_BUILTIN_REFINEMENT_H_

#include <optional>

#include "ir/type.h"

namespace yolk::rules {

// Whether reshaping `coarse` to `fine` merges no axes. False if they are empty.
bool Splits(const ir::Shape& coarse, const ir::Shape& fine);

// A shape, and a finer one that splits some of its axes.
class Refinement {
 public:
  // Splits `axes` of `shape` just so far that they reshape to `other` by
  // merging alone. Nullopt if that is impossible, or takes no split.
  static std::optional<Refinement> Of(const ir::Shape& shape,
                                      const ir::Dims& axes,
                                      const ir::Shape& other);

  const ir::Shape& shape() const { return shape_; }
  // The fine axes that `axes` are split into, and their extents.
  ir::Dims Axes(const ir::Dims& axes) const;
  ir::Shape Extents(const ir::Dims& axes) const;

 private:
  ir::Shape shape_;
  ir::Dims coarse_axes_;  // For each fine axis, the one that it is part of.
};

}  // namespace yolk::rules

#endif  // YOLK_RULES_BUILTIN_REFINEMENT_H_
