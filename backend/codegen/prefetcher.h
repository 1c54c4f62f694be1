#ifndef YOLK_BACKEND_CODEGEN_PREFETCHER_H_
#define YOLK_BACKEND_CODEGEN_PREFETCHER_H_

#include <cstdint>

#include "backend/codegen/builder.h"
#include "backend/codegen/loops.h"
#include "backend/codegen/operands.h"
#include "backend/codegen/tile.h"
#include "backend/plan/kernel.h"

namespace yolk::codegen {

// Emits the prefetches that a schedule asks for. They may point past a buffer,
// which is harmless: a prefetch neither faults nor changes a result.
class Prefetcher {
 public:
  // Requires that no loop has been emitted.
  Prefetcher(const plan::Kernel& kernel, Builder& builder, const Loops& loops,
             const Operands& operands);

  // The places in a kernel, from the outside in.
  void EnterLoops(int depth);
  void BesidePack(const plan::Pack& pack, const Tile& tile);
  void BeforeFold(const Tile& results);
  void BesideTile(const Tile& tile);  // In the innermost loop.

  // Brings the lines that are `distance` elements past the tile's into L1, or
  // if not `near` into L2.
  void Fetch(const Region& region, const Tile& tile, ir::Extent distance,
             bool near = true);

 private:
  void FetchRow(const plan::RowFetch& fetch, Value last_row, const Tile& tile);
  void FetchResults(const Tile& results);
  void TakePiece(const plan::NextBlockFetch& ahead);
  void FetchFromPiece(const plan::NextBlockFetch& ahead);
  void Advance(const plan::ReadAhead& read_ahead, Value cursor,
               const Tile& tile);

  const plan::Kernel& kernel_;
  const plan::Schedule& schedule_;
  Builder& b_;
  const Loops& loops_;
  const Operands& operands_;
  Values read_ahead_cursors_;

  // For fetching the next block.
  Values last_rows_;  // Along the axis of each RowFetch.
  Value tiles_in_block_;
  Value next_block_ = nullptr;
  Value piece_ = nullptr;       // The current tile's piece of that block.
  Value first_term_ = nullptr;  // Where its fold begins.
};

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_PREFETCHER_H_
