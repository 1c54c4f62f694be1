// What is proved of a matrix from the way it was made. Nothing is assumed of an
// input. Internal.

#ifndef YOLK_RULES_STRUCTURE_H_
#define YOLK_RULES_STRUCTURE_H_

#include <cstdint>

#include "ir/op.h"
#include "rules/graph.h"

namespace yolk::rules {

// The bits of Facts::structure. They speak of the last two axes of a tensor of
// square matrices. The members of a class round differently, so they hold only
// up to rounding.
enum Structure : uint8_t {
  kLowerTriangular = 1,
  kUpperTriangular = 2,
  kSymmetric = 4,
  kDiagonal = kLowerTriangular | kUpperTriangular | kSymmetric,
};

inline bool Has(const Facts& facts, Structure structure) {
  return (facts.structure & structure) == structure;
}

// `result` has the other facts about `op` on `operands`.
uint8_t StructureOf(const Graph& graph, const ir::Op& op,
                    egraph::Children operands, const Facts& result);

// Of the matrix that a class is the factors of, if it is.
uint8_t StructureOfFactored(const Graph& graph, ClassId factors);

}  // namespace yolk::rules

#endif  // YOLK_RULES_STRUCTURE_H_
