// Reads a loop as the steps of a stencil: a list of assignments to blocks of
// rows, each computed element by element from blocks nearby. Internal.

#ifndef YOLK_OPTIMIZER_LOOPS_STENCIL_H_
#define YOLK_OPTIMIZER_LOOPS_STENCIL_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "optimizer/loops/emitter.h"
#include "optimizer/loops/turn.h"

namespace yolk::loops {

// The same block of an array in each turn.
struct Piece {
  int buffer;  // An index into Stencil::buffers.
  ir::Slice slice;
};

struct Assignment {
  Piece target;
  // Elementwise operations, and what they read. Each follows its operands, and
  // the last is what is assigned.
  std::vector<ValueId> values;
  // Those of them that are pieces of buffers. Any other that is no operation of
  // the loop is the same in all turns.
  absl::flat_hash_map<ValueId, Piece> pieces;
};

struct Stencil {
  // The first ones are the loop's arrays. An array that would overwrite rows
  // which it still has to read takes turns with a further one, a copy of it.
  std::vector<Carried> buffers;
  // Those of so many turns, after which each array is in its own buffer again.
  std::vector<Assignment> assignments;
  int64_t period = 1;
  int64_t reach = 0;  // The most rows between an element and one that it reads.
  // Scalars that each turn sets to the same value, and that none reads.
  std::vector<Carried> flags;
};

// Nullopt if the loop does anything else, or looks at its counter.
std::optional<Stencil> AsStencil(Emitter& emit, const Step& loop);

}  // namespace yolk::loops

#endif  // YOLK_OPTIMIZER_LOOPS_STENCIL_H_
