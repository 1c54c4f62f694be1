// A polynomial in integers that a call has, for an instruction to evaluate.

#ifndef YOLK_PYTHON_NATIVE_FORMULA_H_
#define YOLK_PYTHON_NATIVE_FORMULA_H_

#include <cstdint>
#include <limits>
#include <tuple>
#include <vector>

#include "python/native/binding.h"

namespace yolk::python {

struct Formula {
  // A coefficient, and the numbers of the variables that it multiplies.
  using Term = std::tuple<int64_t, std::vector<int>>;

  // The value if anything overflows. No array has it as an extent or a stride.
  static constexpr int64_t kOverflow = std::numeric_limits<int64_t>::max();

  // `variable` gives the value of the variable with a number.
  int64_t Evaluate(const auto& variable) const {
    int64_t sum = constant;
    for (const auto& [coefficient, factors] : terms) {
      int64_t product = coefficient;
      for (const int factor : factors) {
        if (__builtin_mul_overflow(product, variable(factor), &product)) {
          return kOverflow;
        }
      }
      if (__builtin_add_overflow(sum, product, &sum)) return kOverflow;
    }
    return sum;
  }

  int64_t constant = 0;
  std::vector<Term> terms;
};

// From an `int`, or a tuple of terms.
template <>
struct Converter<Formula> {
  static bool From(PyObject* object, Formula& formula) {
    return PyTuple_Check(object) ? FromPython(object, formula.terms)
                                 : FromPython(object, formula.constant);
  }
};

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_FORMULA_H_
