// The gamma and Bessel functions as vector code. They require fused
// multiply-adds, and vectors of f64 that fit in a register.

#ifndef YOLK_BACKEND_CODEGEN_SPECIAL_FUNCTIONS_H_
#define YOLK_BACKEND_CODEGEN_SPECIAL_FUNCTIONS_H_

#include "backend/codegen/lockstep.h"

namespace yolk::codegen::lockstep {

// The error of `value` is at most 4 ulp of itself or of `scale`, whichever is
// greater. That is `scale` only near a zero of the function, where terms
// cancel, and for extreme arguments, where it is infinite. The scales come from
// comparing millions of results with those in long double.
struct Estimate {
  Lockstep value;
  Lockstep scale;
};

Estimate Gamma(const Lockstep& x);  // Exact at whole numbers, up to 23.
Estimate LogGamma(const Lockstep& x);
Estimate J0(const Lockstep& x);
Estimate J1(const Lockstep& x);
Estimate Y0(const Lockstep& x);
Estimate Y1(const Lockstep& x);

}  // namespace yolk::codegen::lockstep

#endif  // YOLK_BACKEND_CODEGEN_SPECIAL_FUNCTIONS_H_
