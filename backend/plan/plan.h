// How a program is run: a sequence of steps, each of a few kernels.

#ifndef YOLK_BACKEND_PLAN_PLAN_H_
#define YOLK_BACKEND_PLAN_PLAN_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "backend/plan/kernel.h"
#include "backend/plan/target.h"
#include "backend/runtime/program.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace yolk::plan {

struct Buffer {
  // With symbols, a typical value.
  int64_t bytes() const {
    return space == kYolkPositions
               ? 0
               : ir::TypicalLength(elements) * ir::SizeOf(dtype);
  }

  YolkSpace space;
  ir::DType dtype;
  Extent elements;
  // Which input, output or constant it is, or its byte offset in the arena. A
  // temporary whose size has symbols has an index into Plan::rooms instead.
  int64_t place = 0;
  // Whether it holds only what each task needs for one strip.
  bool per_strip = false;
  // Whether some of its elements are written more than once.
  bool overwritten = false;
};

// The room for one task's `elements`, such that no two tasks share a line.
inline int64_t PadToLines(int64_t elements) {
  return RoundUp(elements, kCacheLineBytes / sizeof(float));
}

// A symbol for the extent of a strip, where a call's own size is to be shared
// evenly. It is the least positive multiple of `granule` of which Step::strips
// cover the axis.
struct Share {
  ir::Symbol symbol;
  int64_t granule;
};

// Runs all its kernels on one strip of their strip axes before it moves to the
// next, so that what they share stays in cache. Each task takes a fixed share
// of the strips, so results do not depend on which thread runs it, or when.
struct Step {
  std::vector<Kernel> kernels;
  // The last may be shorter. If Kernel::all_strips_extent has symbols, this is a
  // typical count: a call has as many as cover that, but at least one for each
  // task, so some may be empty.
  int64_t strips = 1;
  std::optional<Share> share;  // Only of a kernel that is alone.
  int tasks = 1;
  // Takes strips from both ends in turn, which evens out a triangle's work.
  bool from_both_ends = false;
};

struct Plan {
  // The memory that a call goes through.
  double Footprint() const {
    double bytes = arena_bytes;
    for (const Buffer& buffer : buffers) {
      if (buffer.space != kYolkArena) bytes += buffer.bytes();
    }
    for (const Extent room : rooms) bytes += ir::TypicalLength(room);
    return bytes;
  }

  Target target;
  std::vector<Buffer> buffers;
  std::vector<ir::Tensor> constants;
  std::vector<Step> steps;
  int64_t arena_bytes = 0;
  // The bytes of each place for temporaries whose size has symbols. A call lays
  // them out, each on a cache line.
  std::vector<Extent> rooms;
};

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_PLAN_H_
