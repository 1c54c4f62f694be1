// How a program is run: a sequence of steps, each of a few kernels.

#ifndef YOLK_BACKEND_PLAN_PLAN_H_
#define YOLK_BACKEND_PLAN_PLAN_H_

#include <cstdint>
#include <vector>

#include "backend/plan/kernel.h"
#include "backend/plan/target.h"
#include "backend/runtime/program.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace yolk::plan {

struct Buffer {
  int64_t bytes() const {
    return space == kYolkPositions ? 0 : elements * ir::SizeOf(dtype);
  }

  YolkSpace space;
  ir::DType dtype;
  int64_t elements;
  // Which input, output or constant it is, or its byte offset in the arena.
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

// Runs all its kernels on one strip of their strip axes before it moves to the
// next, so that what they share stays in cache. Each task takes a fixed share
// of the strips, so results do not depend on which thread runs it, or when.
struct Step {
  std::vector<Kernel> kernels;
  int64_t strips = 1;  // The last may be shorter.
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
    return bytes;
  }

  Target target;
  std::vector<Buffer> buffers;
  std::vector<ir::Tensor> constants;
  std::vector<Step> steps;
  int64_t arena_bytes = 0;
};

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_PLAN_H_
