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
inline Extent PadToLines(Extent elements) {
  constexpr int64_t kLine = kCacheLineBytes / sizeof(float);
  if (elements.is_constant()) return RoundUp(elements.constant(), kLine);
  return IsMultiple(elements, kLine) ? elements : elements + kLine;
}

// Shares a call's own size evenly. A strip has `granule * symbol` units, and
// the symbol is the least positive number for which Step::strips cover them
// all.
struct Share {
  ir::Symbol symbol;
  int64_t granule;
};

// Runs all its kernels on one strip of their strip axes before it moves to the
// next, so that what they share stays in cache. Each task takes a fixed share
// of the strips, so results do not depend on which thread runs it, or when.
struct Step {
  // Whether it has one strip in every call.
  bool IsWhole() const {
    return strips == 1 && (units.is_constant() || share.has_value());
  }

  std::vector<Kernel> kernels;
  // The last may be shorter. If `units` has symbols, this is a typical count: a
  // call has as many as cover those, but at least one for each task, so some
  // may be empty.
  int64_t strips = 1;
  // Each kernel's strip axis is so many units long, and a strip so many.
  Extent units = 1;
  Extent units_per_strip = 1;  // It is never zero.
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
