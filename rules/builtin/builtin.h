// The built-in rules: those of the .rules files beside this one, and those that
// need C++. Internal.

#ifndef YOLK_RULES_BUILTIN_BUILTIN_H_
#define YOLK_RULES_BUILTIN_BUILTIN_H_

#include <vector>

#include "rules/rule.h"

namespace yolk::rules {

// Reshapes through other layouts and through reductions.
std::vector<Rule> ReshapeRules();
// Broadcasts out of functions, reductions and products.
std::vector<Rule> BroadcastRules();
// Transposes and reshapes through products.
std::vector<Rule> ProductLayoutRules();
// The order of products and sums, distributing and factoring.
std::vector<Rule> AlgebraRules();
// Factors and divisors that are constant along some axis.
std::vector<Rule> ScaleRules();
// The largest and the smallest of sums.
std::vector<Rule> ExtremumRules();
// Slices through whatever computes each part of its result apart.
std::vector<Rule> SliceRules();
// Reductions and products over joins, pads and blocks of zeros.
std::vector<Rule> JoinRules();
// Writes of large blocks as joins and pads.
std::vector<Rule> BlockRules();
// Lookups past work that treats each row alike.
std::vector<Rule> LookupRules();
// Diagonals of products, and products with diagonal matrices.
std::vector<Rule> DiagonalRules();
// Inverses as solves, and solves and triangles in products.
std::vector<Rule> SolveRules();
// Solves, inverses and determinants by the structure of their matrix.
std::vector<Rule> MatrixIdentityRules();

}  // namespace yolk::rules

#endif  // YOLK_RULES_BUILTIN_BUILTIN_H_
