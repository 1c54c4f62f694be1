// Random shapes, related as the operations of a program need them to be.

#ifndef YOLK_TESTS_DIFFERENTIAL_SHAPES_H_
#define YOLK_TESTS_DIFFERENTIAL_SHAPES_H_

#include <cstdint>
#include <utility>

#include "ir/type.h"
#include "tests/differential/random.h"

namespace yolk::differential {

using ir::Dims;

inline constexpr int kMaxRandomRank = 8;

// Ascending, with repeats. Empty for 0 and 1.
Dims PrimeFactors(int64_t number);

// The shapes of one program. They share a few extents, so that values often fit
// each other and a swap of equal axes is not hidden by a shape error.
class Shapes {
 public:
  explicit Shapes(Random& random);

  // Of a result.
  Dims Any();

  // An extent for an axis to add to `shape`, which keeps it affordable.
  int64_t ExtentBeside(const Dims& shape);
  // The same for the summed axis of a product.
  int64_t InnerExtent(const Dims& lhs, const Dims& rhs, const Dims& result);
  // Whether a square `matrix` can be formed, and multiplied to give `result`.
  bool Affords(const Dims& matrix, const Dims& result) const;

  // Another shape with as many elements.
  Dims Regrouped(const Dims& shape);
  // A shape that broadcasts to `shape`.
  Dims Narrowed(const Dims& shape);
  // Two shapes that broadcast together to `shape`.
  std::pair<Dims, Dims> Split(const Dims& shape);
  // A shape, and axes of it whose removal leaves `shape`.
  std::pair<Dims, Dims> WithReducedAxes(Dims shape);

 private:
  int64_t ExtentUpTo(int64_t limit);
  Dims WithoutSomeLeadingOnes(Dims shape);

  Random& random_;
  Dims extents_;
  int max_rank_;
  int64_t max_elements_;
  int64_t max_terms_;  // Of one product.
};

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_SHAPES_H_
