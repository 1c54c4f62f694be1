// Random operations that give a wanted type. Internal.

#ifndef YOLK_RULES_CHECK_DRAW_H_
#define YOLK_RULES_CHECK_DRAW_H_

#include <optional>
#include <vector>

#include "ir/op.h"
#include "rules/attributes.h"
#include "rules/check/dice.h"

namespace yolk::rules {

// What is wanted of an operation. Where these hold nullopt, it is free.
struct Wish {
  Kind kind;
  ir::Type result;
  std::vector<std::optional<Attribute>> attributes;
  std::vector<std::optional<ir::Shape>> operand_shapes;
};

struct Draw {
  ir::Op op;
  std::vector<ir::Type> operands;
};

// Nullopt if this try failed. An operation with no recipe of its own is found
// by trial and error against its type rule.
std::optional<Draw> DrawOperation(const Wish& wish, Dice& dice);

}  // namespace yolk::rules

#endif  // YOLK_RULES_CHECK_DRAW_H_
