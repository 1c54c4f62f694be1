// Loops over the axes of a kernel.

#ifndef YOLK_BACKEND_CODEGEN_LOOPS_H_
#define YOLK_BACKEND_CODEGEN_LOOPS_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "backend/codegen/builder.h"
#include "backend/plan/kernel.h"

namespace yolk::codegen {

// A piece of an axis.
struct Range {
  Value begin;
  Value end;
  // All that it can have, of which none is zero. With none it is *open*: it may
  // have any length, even zero.
  ir::Dims lengths;
  // If not null, it is one vector of which only so many lanes are in use.
  Value live_lanes = nullptr;
};

// Knows which piece of each axis the code being emitted is about.
class Loops {
 public:
  // Takes the values that the loops carry, and returns their next ones.
  using Body = absl::FunctionRef<Values(const Values&)>;

  Loops(Builder& builder, std::vector<Range> ranges)
      : b_(builder), ranges_(std::move(ranges)) {}

  // The vectors of a tile.
  struct Vectors {
    int axis;
    int lanes;
  };

  const Range& range(int axis) const { return ranges_[axis]; }

  // Emits `loops` around `body`. A loop that steps by `tile` calls `body` once
  // for each length of piece, so that its range has only that one. Of an open
  // range, what whole tiles leave goes by masked vectors or by single points.
  Values Emit(absl::Span<const plan::Loop> loops, const ir::Dims& tile,
              Vectors vectors, const Values& carried, Body body);

 private:
  Values EmitBlocks(const plan::Loop& loop, const Values& carried, Body body);
  Values EmitTiles(const plan::Loop& loop, const Values& carried, Body body);
  Values EmitOpenTiles(const plan::Loop& loop, int lanes, const Values& carried,
                       Body body);
  Values Narrow(int axis, Range range, const Values& carried, Body body);

  Builder& b_;
  std::vector<Range> ranges_;
};

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_LOOPS_H_
