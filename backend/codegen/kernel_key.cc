#include "backend/codegen/kernel_key.h"

#include <bit>
#include <concepts>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

namespace yolk::codegen {
namespace {

// Each struct is taken apart by a structured binding, so this stops compiling
// if one gains a field.
class KeyWriter {
 public:
  explicit KeyWriter(const plan::Kernel& kernel)
      : kernel_(kernel), symbols_(kernel.Symbols()) {}

  std::vector<int64_t> Run() && {
    const auto& [extents, num_free, exprs, fold, accesses, store_index,
                 ordered_axes, choice_axis, triangle, is_gram, strip_axis,
                 all_strips_extent, library_call, routine_call, schedule,
                 scratch] = kernel_;
    AddAll(extents, num_free, exprs, fold, accesses, store_index, ordered_axes,
           choice_axis, triangle, is_gram, strip_axis,
           strip_axis != plan::kNone && kernel_.IsOpen(strip_axis)
               ? plan::kNone
               : kernel_.ShortStripExtent(),
           schedule, scratch != plan::kNone);
    return std::move(key_);
  }

 private:
  void AddAll(const auto&... fields) { (Add(fields), ...); }

  template <typename T>
    requires std::integral<T> || std::is_enum_v<T>
  void Add(T number) {
    key_.push_back(static_cast<int64_t>(number));
  }
  void Add(double number) { Add(std::bit_cast<int64_t>(number)); }
  void Add(const std::ranges::sized_range auto& list) {
    Add(list.size());
    for (const auto& element : list) Add(element);
  }
  template <typename T>
  void Add(const std::optional<T>& maybe) {
    Add(maybe.has_value());
    if (maybe) Add(*maybe);
  }
  void Add(ir::Extent extent) {
    Add(extent.is_constant());
    extent.is_constant() ? Add(extent.constant()) : Add(extent.terms());
  }
  void Add(const ir::Extent::Term& term) {
    AddAll(term.factors, term.coefficient);
  }
  // The code knows a symbol only as one of its operands.
  void Add(const ir::Symbol& symbol) {
    Add(std::ranges::find(symbols_, symbol) - symbols_.begin());
  }
  void Add(const ir::Tensor& scalar) {
    ir::IsFloat(scalar.type().dtype) ? Add(scalar.Get(0))
                                     : Add(scalar.GetInteger(0));
  }

  void Add(const plan::Access& access) {
    const auto& [buffer, strides, offset, index_stride, index_axes,
                 strip_stride, task_stride, follows] = access;
    AddAll(strides, index_stride, index_axes, follows,
           kernel_.DistanceFromLeader(access));
  }
  void Add(const plan::Expr& expr) {
    const auto& [kind, dtype, function, operands, access, counts, literal, axes,
                 in_fold] = expr;
    AddAll(kind, dtype, function, operands, access, counts, literal, axes,
           in_fold);
  }
  void Add(const plan::Triangle& triangle) {
    const auto& [upper, row_axis, column_axis] = triangle;
    AddAll(upper, row_axis, column_axis);
  }
  void Add(const plan::Schedule& schedule) {
    const auto& [nest, lanes, fold_depth, fold_lane_axis, ways, accumulator,
                 packs, scratch_bytes, next_block_fetch, read_aheads,
                 row_fetches, prefetch_results, streams, product, cycles] =
        schedule;
    AddAll(nest, lanes, fold_depth, fold_lane_axis, ways, accumulator, packs,
           next_block_fetch, read_aheads, row_fetches, prefetch_results,
           streams, product);
  }
  void Add(const plan::Nest& nest) {
    const auto& [loops, tile, lane_axis, prefetches] = nest;
    AddAll(loops, tile, lane_axis, prefetches);
  }
  void Add(const plan::Loop& loop) {
    const auto& [axis, step] = loop;
    AddAll(axis, step);
  }
  void Add(const plan::Pack& pack) {
    const auto& [expr, depth, nest, strides, tile_strides, offset, lead, twin] =
        pack;
    AddAll(expr, depth, nest, strides, tile_strides, offset, lead, twin);
  }
  void Add(const plan::Prefetch& prefetch) {
    const auto& [access, distance, near] = prefetch;
    AddAll(access, distance, near);
  }
  void Add(const plan::ReadAhead& read_ahead) {
    const auto& [access, start, bytes_per_point] = read_ahead;
    AddAll(access, start, bytes_per_point);
  }
  void Add(const plan::NextBlockFetch& fetch) {
    const auto& [access, depth, distance, wrap_distance, row_stride,
                 pieces_per_row, piece_elements, rows_per_tile,
                 bytes_per_term] = fetch;
    AddAll(access, depth, distance, wrap_distance, row_stride, pieces_per_row,
           piece_elements, rows_per_tile, bytes_per_term);
  }
  void Add(const plan::RowFetch& fetch) {
    const auto& [access, index_access, axis, distance] = fetch;
    AddAll(access, index_access, axis, distance);
  }

  const plan::Kernel& kernel_;
  const std::vector<ir::Symbol> symbols_;
  std::vector<int64_t> key_;
};

}  // namespace

std::vector<int64_t> KeyOf(const plan::Kernel& kernel) {
  return KeyWriter(kernel).Run();
}

}  // namespace yolk::codegen
