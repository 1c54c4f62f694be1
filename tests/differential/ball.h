// The oracle's arithmetic. Every element is a ball around the interpreter's
// value. Sums and transcendental functions give it a radius, and other
// operations pass that on. Roundings are counted against the magnitude: what
// the value would be if no terms cancelled, which is the same however they are
// grouped.

#ifndef YOLK_TESTS_DIFFERENTIAL_BALL_H_
#define YOLK_TESTS_DIFFERENTIAL_BALL_H_

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "ir/function.h"
#include "ir/program.h"
#include "ir/tensor.h"
#include "tests/differential/oracle.h"

namespace yolk::differential {

inline constexpr double kOpen = std::numeric_limits<double>::infinity();

struct Format {
  template <typename T>
  static Format Of() {
    using Limits = std::numeric_limits<T>;
    return {Limits::epsilon(), Limits::denorm_min(), Limits::max(),
            std::ldexp(1, Limits::max_exponent / 5)};
  }

  static Format Of(ir::DType dtype) {
    return dtype == ir::DType::kF32 ? Of<float>() : Of<double>();
  }

  double epsilon;
  double least;
  double greatest;
  double moderate;  // No order of a few factors below it overflows.
};

struct Ball : Expected {
  ir::Tensor magnitude;
  double terms = 1;  // Of the nested sums that it is.
  // Of the sums and products that it could be regrouped with.
  bool has_sum = false;
  bool extreme = false;
  bool cancels_infinities = false;
  const Ball* matrix = nullptr;  // If it is the factors of one.
  double addends = 1;            // Of the chain of + and - that it ends.
};

using Operands = std::vector<const Ball*>;

// An f64 tensor shaped as `like`.
template <typename F>
ir::Tensor Tabulate(const ir::Tensor& like, F element) {
  ir::Tensor result =
      *ir::Tensor::Allocate({ir::DType::kF64, like.type().shape});
  for (int64_t i = 0, size = result.size(); i < size; ++i) {
    result.Set(i, element(i));
  }
  return result;
}

template <typename F>
bool AnyElement(const ir::Tensor& tensor, F holds) {
  for (int64_t i = 0, size = tensor.size(); i < size; ++i) {
    if (holds(tensor.Get(i))) return true;
  }
  return false;
}

inline ir::Tensor Filled(const ir::Tensor& like, double value) {
  return Tabulate(like, [=](int64_t) { return value; });
}

// An infinity or a NaN decides a sum whatever its size is taken to be.
inline double Size(double x) { return std::isfinite(x) ? std::abs(x) : 1; }

inline ir::Tensor Sizes(const ir::Tensor& value) {
  return Tabulate(value, [&](int64_t i) { return Size(value.Get(i)); });
}

inline bool SameBits(double a, double b) {
  return std::isnan(a) ? std::isnan(b)
                       : a == b && std::signbit(a) == std::signbit(b);
}

// Whether regrouping may move the function across a sum.
bool Regroups(ir::Function function);

// These two bound `value`, which the interpreter computed from `operands`, and
// leave to the caller what regrouping may do to infinities and NaNs.

// For an elementwise function from floats to floats.
Ball BoundFunction(ir::Function function, const Operands& operands,
                   const ir::Tensor& value);

// For a solve, an inverse, a determinant or Cholesky's factor.
Ball BoundSolution(const ir::Node& node, ir::Given given,
                   const Operands& operands, const ir::Tensor& value);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_BALL_H_
