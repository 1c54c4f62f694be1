// The discrete Fourier transform.

#ifndef YOLK_IR_OPS_FOURIER_H_
#define YOLK_IR_OPS_FOURIER_H_

#include <cstdint>

#include "ir/ops/operation.h"

namespace yolk::ir {

// Transforms each line of floats along `axis`, with no scaling. A complex array
// has one more axis in front, for its real and imaginary parts, which `axis`
// does not count. `length` is the result's extent along the axis.
struct Fourier {
  // In the order of YolkFourier.
  enum class Kind : uint8_t {
    kForward,   // y[k] is the sum of x[j] exp(-2πi jk / n).
    kBackward,  // The same with +2πi.
    // The first n / 2 + 1 results of kForward, on n real numbers.
    kFromReal,
    // The n real results of kBackward on a line whose second half mirrors the
    // first, of which n / 2 + 1 elements are given.
    kToReal,
  };

  Kind kind;
  int64_t axis;
  Extent length;

  absl::string_view name() const;
  int arity() const { return 1; }
  YOLK_OPERATION(Fourier, kind, axis, length);
};

}  // namespace yolk::ir

#endif  // YOLK_IR_OPS_FOURIER_H_
