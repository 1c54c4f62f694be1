// A sum of products of many tensors, read from a program as one thing, whatever
// products, scales, layouts and diagonal matrices it was written with.
// Internal.

#ifndef YOLK_OPTIMIZER_SOLVE_NETWORK_H_
#define YOLK_OPTIMIZER_SOLVE_NETWORK_H_

#include <cstdint>
#include <limits>
#include <vector>

#include "ir/type.h"
#include "optimizer/solve/definition.h"
#include "rules/builtin/einsum.h"

namespace yolk::solve {

struct Factor {
  rules::Labeled tensor;
  bool divides = false;
};

struct Network {
  std::vector<Factor> factors;  // Each has an axis.
  std::vector<Factor> scalars;
  // The constant scalars. Kept apart, whole numbers stay exact.
  double numerator = 1;
  double denominator = 1;
  ir::Dims result;    // Its labels, which may split the axes of the term.
  ir::Shape extents;  // By label.

  // The arithmetic that it stands for, and the ProductCost of that.
  std::vector<ClassId> opened;
  double written_cost = 0;
  // The elements of the largest shared product that was left closed.
  int64_t largest_closed = 0;
  // Whether it takes a count or a divisor out of a sum that may have no terms.
  // Such a sum is zero as written, and might be NaN in another order.
  bool needs_terms = false;
  // The extents of the outermost sum, if a factor is repeated along one of
  // them.
  ir::Shape repeated;
};

// How far to read.
struct Reach {
  // A shared product is opened only if it has more elements than this.
  int64_t shared_above = std::numeric_limits<int64_t>::max();
  int64_t most_opened = std::numeric_limits<int64_t>::max();
};

// Requires a term of floats that has elements.
Network ReadNetwork(const Term& term, const Sharing& sharing, Reach reach);

// The network's value, of the type of `like`, in its best order. Refuses unless
// that is cheaper than what was written.
Term MultiplyOut(const Network& network, const Term& like);

}  // namespace yolk::solve

#endif  // YOLK_OPTIMIZER_SOLVE_NETWORK_H_
