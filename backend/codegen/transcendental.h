// Exponentials, logarithms, powers and hyperbolic functions as straight-line
// vector code. They are within 4 ulp, and exact where the result is a float, as
// log2(8) is. They require fused multiply-adds, and vectors that fit in a
// register.

#ifndef YOLK_BACKEND_CODEGEN_TRANSCENDENTAL_H_
#define YOLK_BACKEND_CODEGEN_TRANSCENDENTAL_H_

#include "backend/codegen/lockstep.h"

namespace yolk::codegen::lockstep {

Lockstep Exp(const Lockstep& x);
Lockstep Exp2(const Lockstep& x);
Lockstep Exp10(const Lockstep& x);
Lockstep Expm1(const Lockstep& x);
Lockstep Sinh(const Lockstep& x);
Lockstep Cosh(const Lockstep& x);
Lockstep Tanh(const Lockstep& x);
Lockstep Log(const Lockstep& x);
Lockstep Log2(const Lockstep& x);
Lockstep Log10(const Lockstep& x);
Lockstep Log1p(const Lockstep& x);
Lockstep Logb(const Lockstep& x);
Lockstep Pow(const Lockstep& x, const Lockstep& y);

// Of a positive `x`, to twelve bits more than its type has: enough for any
// power that is in range.
Wide<Lockstep> WideLog(const Lockstep& x);
Lockstep ExpOfWide(const Wide<Lockstep>& x);

}  // namespace yolk::codegen::lockstep

#endif  // YOLK_BACKEND_CODEGEN_TRANSCENDENTAL_H_
