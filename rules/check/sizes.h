// What the checker needs for programs with symbols. Internal.

#ifndef YOLK_RULES_CHECK_SIZES_H_
#define YOLK_RULES_CHECK_SIZES_H_

#include <random>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/program.h"
#include "ir/sizes.h"

namespace yolk::rules {

// `program` with each of `extents` in the place of its typical value. Fails if
// the shapes then do not fit.
absl::StatusOr<ir::Program> Generalized(const ir::Program& program,
                                        const ir::Shape& extents);

// A few small values for `symbols`. The first two give 0 and 1 to all that can
// be so small.
std::vector<ir::Sizes> TrialSizes(const ir::Symbols& symbols,
                                  std::mt19937_64& random);

// Whether it looks for an extreme among no elements, which may give any value.
bool PicksFromNothing(const ir::Program& program, const ir::Sizes& sizes);

// "n = 0, m = 3".
std::string Describe(const ir::Sizes& sizes);

}  // namespace yolk::rules

#endif  // YOLK_RULES_CHECK_SIZES_H_
