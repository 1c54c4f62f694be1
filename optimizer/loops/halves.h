// The part of a block that is worth searching across turns. Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_HALVES_H_
#define YOLK_OPTIMIZER_LOOPS_HALVES_H_

#include "ir/program.h"

namespace yolk::loops {

bool HasLargeProduct(const ir::Program& block);

// A block, cut where the algebra of its large products ends. What follows is
// left as written, and so needs no guard.
struct Halves {
  ir::Program head;
  ir::Program tail;  // Of the block's inputs, and then the head's outputs.
};

Halves Halve(const ir::Program& block);

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_HALVES_H_
