// A sum of many terms, read from a program as one thing. Internal.

#ifndef YOLK_OPTIMIZER_SOLVE_SUMS_H_
#define YOLK_OPTIMIZER_SOLVE_SUMS_H_

#include <vector>

#include "optimizer/solve/definition.h"

namespace yolk::solve {

struct Addend {
  Term term;
  bool negative = false;
};

// The terms of `sum`, in order, without zeros. A shared sum is one term.
std::vector<Addend> AddendsOf(const Term& sum, const Sharing& sharing);

// Requires an addend.
Term Total(std::vector<Addend> addends);

// `product`, which Sums, distributed over its operand at `side`. The addends
// that it could be had from for less each get a product, and the others stay
// together. Refuses if the operand is no sum, or has no such addend.
Term OpenSum(const Term& product, int side, Sharing& sharing);

}  // namespace yolk::solve

#endif  // YOLK_OPTIMIZER_SOLVE_SUMS_H_
