#include "backend/codegen/loops.h"

#include <algorithm>
#include <utility>

#include "ir/axes.h"

namespace yolk::codegen {
namespace {

void AddLength(int64_t length, ir::Dims& lengths) {
  if (length != 0 && !ir::Contains(lengths, length)) lengths.push_back(length);
}

}  // namespace

Values Loops::Emit(absl::Span<const plan::Loop> loops, const ir::Dims& tile,
                   Vectors vectors, const Values& carried, Body body) {
  if (loops.empty()) return body(carried);
  const auto inner = [&](const Values& values) {
    return Emit(loops.subspan(1), tile, vectors, values, body);
  };
  const plan::Loop& loop = loops.front();
  const Range& whole = ranges_[loop.axis];
  if (whole.live_lanes != nullptr) return inner(carried);
  if (loop.step != tile[loop.axis]) return EmitBlocks(loop, carried, inner);
  if (!whole.lengths.empty()) return EmitTiles(loop, carried, inner);
  return EmitOpenTiles(loop, loop.axis == vectors.axis ? vectors.lanes : 1,
                       carried, inner);
}

Values Loops::Narrow(int axis, Range range, const Values& carried, Body body) {
  std::swap(ranges_[axis], range);
  Values results = body(carried);
  ranges_[axis] = std::move(range);
  return results;
}

// An empty range has one empty block, so that a fold still stores its results.
Values Loops::EmitBlocks(const plan::Loop& loop, const Values& carried,
                         Body body) {
  const Range whole = ranges_[loop.axis];
  const bool is_open = whole.lengths.empty();
  if (!is_open && std::ranges::max(whole.lengths) <= loop.step)
    return body(carried);
  ir::Dims lengths;
  if (!is_open) lengths.push_back(loop.step);
  for (const int64_t length : whole.lengths) {
    AddLength(length % loop.step, lengths);
  }
  return b_.Loop(whole.begin, whole.end, loop.step, carried,
                 [&](Value begin, const Values& values) {
                   Value end = b_.Add(begin, b_.Index(loop.step));
                   if (lengths.size() != 1) end = b_.Min(end, whole.end);
                   return Narrow(loop.axis, {begin, end, lengths}, values,
                                 body);
                 });
}

Values Loops::EmitTiles(const plan::Loop& loop, const Values& carried,
                        Body body) {
  const Range whole = ranges_[loop.axis];
  const auto [shortest, longest] = std::ranges::minmax(whole.lengths);
  const auto piece = [&](Value begin, int64_t length, const Values& values) {
    return Narrow(loop.axis, {begin, b_.Add(begin, b_.Index(length)), {length}},
                  values, body);
  };
  ir::Dims tails;
  for (const int64_t length : whole.lengths) {
    AddLength(length % loop.step, tails);
  }
  Value length = shortest == longest ? b_.Index(longest)
                                     : b_.Subtract(whole.end, whole.begin);
  Value covered = tails.empty() ? length : b_.RoundDown(length, loop.step);
  Value tail_begin = b_.Add(whole.begin, covered);

  Values values = carried;
  if (longest >= loop.step) {
    Value any =
        shortest >= loop.step ? b_.Bool(true) : b_.Less(b_.Index(0), covered);
    values = b_.If(any, carried, [&] {
      if (longest < 2 * loop.step)
        return piece(whole.begin, loop.step, carried);
      return b_.Loop(whole.begin, tail_begin, loop.step, carried,
                     [&](Value begin, const Values& current) {
                       return piece(begin, loop.step, current);
                     });
    });
  }
  for (const int64_t tail : tails) {
    values = b_.If(b_.Equal(b_.Subtract(length, covered), b_.Index(tail)),
                   values, [&] { return piece(tail_begin, tail, values); });
  }
  return values;
}

Values Loops::EmitOpenTiles(const plan::Loop& loop, int lanes,
                            const Values& carried, Body body) {
  const Range whole = ranges_[loop.axis];
  const auto go = [&](Value begin, Value end, int64_t step, bool masks,
                      const Values& first) {
    const auto piece = [&](Value start, const Values& values) {
      Range range{start, b_.Add(start, b_.Index(step)), {step}};
      if (masks) {
        range.end = b_.Min(range.end, end);
        range.live_lanes = b_.Subtract(range.end, start);
      }
      return Narrow(loop.axis, std::move(range), values, body);
    };
    return b_.If(b_.Less(begin, end), first,
                 [&] { return b_.Loop(begin, end, step, first, piece); });
  };
  Value covered = b_.RoundDown(b_.Subtract(whole.end, whole.begin), loop.step);
  Value tail = b_.Add(whole.begin, covered);
  Values values = go(whole.begin, tail, loop.step, /*masks=*/false, carried);
  if (loop.step == 1) return values;
  return go(tail, whole.end, lanes, /*masks=*/lanes > 1, values);
}

}  // namespace yolk::codegen
