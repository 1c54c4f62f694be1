// Sees through arithmetic on whole numbers, to tell that the bounds of
// `x[2 * i - 1 : 2 * (i + 1)]` are 3 apart.

#ifndef YOLK_FRONTEND_LINEAR_FORM_H_
#define YOLK_FRONTEND_LINEAR_FORM_H_

#include <map>

#include "ir/numpy/array_builder.h"

namespace yolk::frontend {

// `constant` plus a multiple of each of some scalars.
struct LinearForm {
  std::map<ir::ValueId, double> factors;
  double constant = 0;
};

// The same sum, with additions, subtractions and multiplications by constants
// taken apart, and known values added up. No factor is zero.
LinearForm Expand(ir::numpy::ArrayBuilder& b, LinearForm form);

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_LINEAR_FORM_H_
