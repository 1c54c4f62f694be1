#ifndef YOLK_TESTS_DIFFERENTIAL_AWKWARD_PROGRAMS_H_
#define YOLK_TESTS_DIFFERENTIAL_AWKWARD_PROGRAMS_H_

#include <string>

#include "ir/type.h"
#include "tests/differential/random.h"

namespace yolk::differential {

// Toy source that invites regrouping: products of sums, centrings, scales
// and solves, among slices, joins, lookups and functions. Its parameters are
// all of `dtype`, a float.
std::string RegroupableSource(ir::DType dtype, Random& random);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_AWKWARD_PROGRAMS_H_
