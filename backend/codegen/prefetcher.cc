#include "backend/codegen/prefetcher.h"

#include <cmath>

namespace yolk::codegen {

using plan::kCacheLineBytes;

Prefetcher::Prefetcher(const plan::Kernel& kernel, Builder& builder,
                       const Loops& loops, const Operands& operands)
    : kernel_(kernel),
      schedule_(kernel.schedule),
      b_(builder),
      loops_(loops),
      operands_(operands),
      read_ahead_cursors_(schedule_.read_aheads.size()),
      tiles_in_block_(builder.NewCounter()) {
  for (Value& cursor : read_ahead_cursors_) cursor = b_.NewCounter();
  for (const plan::RowFetch& fetch : schedule_.row_fetches) {
    last_rows_.push_back(b_.Subtract(loops.range(fetch.axis).end, b_.Index(1)));
  }
}

void Prefetcher::EnterLoops(int depth) {
  const auto& ahead = schedule_.next_block_fetch;
  if (!ahead || ahead->depth != depth) return;
  const int axis = schedule_.nest.loops[depth - 1].axis;
  Value wraps =
      b_.Equal(loops_.range(axis).end, b_.Index(kernel_.extents[axis]));
  Value distance = b_.Select(wraps, b_.Index(ahead->wrap_distance),
                             b_.Index(ahead->distance));
  const Region block = operands_.RegionOf(ahead->access);
  next_block_ = b_.Advance(block.origin, distance, block.dtype);
  b_.Reset(tiles_in_block_);
}

void Prefetcher::BesidePack(const plan::Pack& pack, const Tile& tile) {
  for (const auto& [access, distance, near] : pack.nest.prefetches) {
    Fetch(operands_.RegionOf(access), tile, distance, near);
  }
}

void Prefetcher::BeforeFold(const Tile& results) {
  if (schedule_.next_block_fetch) TakePiece(*schedule_.next_block_fetch);
  if (schedule_.prefetch_results) FetchResults(results);
}

void Prefetcher::BesideTile(const Tile& tile) {
  if (schedule_.next_block_fetch) FetchFromPiece(*schedule_.next_block_fetch);
  for (const auto& [access, distance, near] : schedule_.nest.prefetches) {
    Fetch(operands_.RegionOf(access), tile, distance, near);
  }
  for (size_t i = 0; i < read_ahead_cursors_.size(); ++i) {
    Advance(schedule_.read_aheads[i], read_ahead_cursors_[i], tile);
  }
  for (size_t i = 0; i < last_rows_.size(); ++i) {
    FetchRow(schedule_.row_fetches[i], last_rows_[i], tile);
  }
}

void Prefetcher::FetchRow(const plan::RowFetch& fetch, Value last_row,
                          const Tile& tile) {
  const Region indices = operands_.RegionOf(fetch.index_access);
  Value left = b_.Subtract(last_row, loops_.range(fetch.axis).begin);
  for (int64_t i = 0; i < tile.size()[fetch.axis]; ++i) {
    Value ahead = b_.Min(b_.Index(fetch.distance + i), left);
    Value place =
        b_.Advance(indices.origin, b_.Scale(ahead, indices.strides[fetch.axis]),
                   indices.dtype);
    Value index = b_.Lane(b_.Load(place, indices.dtype, 1, 1), 0);
    Region row = operands_.RegionOf(fetch.access);
    row.origin =
        b_.Advance(row.origin,
                   b_.Scale(index, kernel_.accesses[fetch.access].index_stride),
                   row.dtype);
    Fetch(row, tile, 0);
  }
}

void Prefetcher::Fetch(const Region& region, const Tile& tile,
                       ir::Extent distance, bool near) {
  if (region.counts) return;
  const int size = ir::SizeOf(region.dtype);
  for (const ir::Extent offset :
       tile.LineOffsets(region.strides, kCacheLineBytes / size)) {
    b_.Prefetch(region.origin, b_.Index((offset + distance) * size), near);
  }
}

void Prefetcher::FetchResults(const Tile& results) {
  const int axis = results.lane_axis();
  const auto fetch = [&](int access) {
    if (kernel_.accesses[access].strides[axis] != 1 ||
        kernel_.accesses[access].indexed())
      return;
    // The line that a row starts in came with the tile before.
    const Region region = operands_.RegionOf(access);
    const int line = kCacheLineBytes / ir::SizeOf(region.dtype);
    Fetch(region, results, (results.size()[axis] - 1) % line);
  };
  if (!schedule_.streams) fetch(0);
  for (const plan::Expr& expr : kernel_.exprs) {
    if (expr.kind == plan::Expr::kLoad && !expr.in_fold &&
        expr.axes == kernel_.free_axes()) {
      fetch(expr.access);
    }
  }
}

void Prefetcher::TakePiece(const plan::NextBlockFetch& ahead) {
  Value number = b_.Count(tiles_in_block_, 1);
  Value row = b_.Divide(number, ahead.pieces_per_row);
  Value piece = b_.Subtract(number, b_.Scale(row, ahead.pieces_per_row));
  Value rows = b_.Scale(row, ahead.rows_per_tile * ahead.row_stride);
  piece_ = b_.Advance(next_block_,
                      b_.Add(rows, b_.Scale(piece, ahead.piece_elements)),
                      operands_.TypeOf(ahead.access));
  first_term_ = loops_.range(kernel_.num_free).begin;
}

void Prefetcher::FetchFromPiece(const plan::NextBlockFetch& ahead) {
  const Range& terms = loops_.range(kernel_.num_free);
  const int64_t row_bytes =
      ahead.row_stride * ir::SizeOf(operands_.TypeOf(ahead.access));
  const int64_t bytes = ahead.bytes_per_term * terms.lengths[0];
  Value start =
      b_.Scale(b_.Subtract(terms.begin, first_term_), ahead.bytes_per_term);
  for (int64_t row = 0; row < ahead.rows_per_tile; ++row) {
    for (int64_t i = 0; i < bytes; i += kCacheLineBytes) {
      b_.Prefetch(piece_, b_.Add(start, b_.Index(row * row_bytes + i)),
                  /*near=*/false);
    }
  }
}

void Prefetcher::Advance(const plan::ReadAhead& read_ahead, Value cursor,
                         const Tile& tile) {
  constexpr int64_t kTicksPerByte = 1 << 16;
  const double bytes =
      read_ahead.bytes_per_point * ir::TypicalElements(tile.size());
  Value ticks = b_.Count(cursor, std::llround(bytes * kTicksPerByte));
  Value done = b_.Divide(ticks, kTicksPerByte);
  for (int64_t i = 0; i < bytes; i += kCacheLineBytes) {
    b_.Prefetch(operands_.origin(read_ahead.access),
                b_.Add(done, b_.Index(read_ahead.start + i)), /*near=*/false);
  }
}

}  // namespace yolk::codegen
