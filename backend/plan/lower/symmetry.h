// Finds the products of which half is enough.

#ifndef YOLK_BACKEND_PLAN_LOWER_SYMMETRY_H_
#define YOLK_BACKEND_PLAN_LOWER_SYMMETRY_H_

#include <vector>

#include "ir/program.h"

namespace yolk::plan {

// Whether `node` multiplies a matrix by its own transpose, and is large enough
// for one triangle and a mirror to be quicker than the whole.
bool IsLargeSymmetricProduct(const ir::Program& program, const ir::Node& node);

// By value: whether it is a large X W Xᵀ, for a diagonal W, that goes into a
// symmetric factorization. Its triangles differ only in rounding.
std::vector<bool> FindWeightedGrams(const ir::Program& program);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_LOWER_SYMMETRY_H_
