// Random shapes, related as the operations of a program need them to be.

#ifndef YOLK_TESTS_DIFFERENTIAL_SHAPES_H_
#define YOLK_TESTS_DIFFERENTIAL_SHAPES_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "ir/extent.h"
#include "ir/type.h"
#include "tests/differential/random.h"

namespace yolk::differential {

using ir::Dims;
using ir::Extent;
using ir::Shape;

inline constexpr int kMaxRandomRank = 8;

// Ascending, with repeats. Empty for 0 and 1.
Dims PrimeFactors(int64_t number);

// The largest value that an extent is meant for.
inline int64_t Most(Extent extent) { return extent.typical(); }

// An extent that is surely between 0 and `whole`, which has no negative term.
Extent PartOf(Extent whole, Random& random);

// The shapes of one program. They share a few extents, so that values often fit
// each other and a swap of equal axes is not hidden by a shape error.
class Shapes {
 public:
  // With `has_sizes`, some of those extents are symbols.
  Shapes(Random& random, bool has_sizes);

  const std::vector<ir::Symbol>& symbols() const { return symbols_; }

  // Of a result.
  Shape Any();

  // An extent for an axis to add to `shape`, which keeps it affordable.
  Extent ExtentBeside(const Shape& shape);
  // The same for the summed axis of a product.
  Extent InnerExtent(const Shape& lhs, const Shape& rhs, const Shape& result);
  // Whether a square `matrix` can be formed, and multiplied to give `result`.
  bool Affords(const Shape& matrix, const Shape& result) const;

  // Another shape with as many elements.
  Shape Regrouped(const Shape& shape);
  // A shape that broadcasts to `shape`.
  Shape Narrowed(const Shape& shape);
  // Two shapes that broadcast together to `shape`.
  std::pair<Shape, Shape> Split(const Shape& shape);
  // A shape, and axes of it whose removal leaves `shape`.
  std::pair<Shape, Dims> WithReducedAxes(Shape shape);

 private:
  Extent ExtentUpTo(int64_t limit);
  Shape WithoutSomeLeadingOnes(Shape shape);

  Random& random_;
  Shape extents_;
  std::vector<ir::Symbol> symbols_;
  int max_rank_;
  int64_t max_elements_;
  int64_t max_terms_;  // Of one product.
};

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_SHAPES_H_
