// The product of a compressed sparse matrix and a dense one.

#include <algorithm>

#include "python/native/foreign/routines.h"

namespace yolk::python {
namespace {

// Its lines are its rows or its columns, whichever are compressed.
template <typename Index, typename T>
struct Compressed {
  // Calls `add(place, element)` along one line. Fails if an index is out of
  // range.
  template <typename Add>
  bool Walk(int64_t line, Add add) const {
    const uint64_t begin = starts[line], end = starts[line + 1];
    if (begin > end || end > count) return false;
    for (uint64_t i = begin; i < end; ++i) {
      if (static_cast<uint64_t>(places[i]) >= length) return false;
      add(int64_t{places[i]}, elements[i]);
    }
    return true;
  }

  int64_t lines;
  uint64_t length, count;
  const Index *starts, *places;
  const T* elements;
};

template <typename Index, typename T>
bool Multiply(void* const* buffers) {
  PlanReader plan(buffers);
  const Compressed<Index, T> a = {plan.Next(),
                                  static_cast<uint64_t>(plan.Next()),
                                  static_cast<uint64_t>(plan.Next()),
                                  static_cast<const Index*>(buffers[2]),
                                  static_cast<const Index*>(buffers[3]),
                                  static_cast<const T*>(buffers[4])};
  const bool by_rows = plan.Next() != 0;
  const int64_t width = plan.Next();
  const auto* dense = static_cast<const T*>(buffers[5]);
  T* result = static_cast<T*>(buffers[0]);
  const auto each_line = [&](auto walk) {
    for (int64_t line = 0; line < a.lines; ++line) {
      if (!walk(line)) return false;
    }
    return true;
  };
  if (by_rows && width == 1) {
    return each_line([&](int64_t row) {
      T sum = 0;
      const bool is_valid =
          a.Walk(row, [&](int64_t j, T x) { sum += x * dense[j]; });
      result[row] = sum;
      return is_valid;
    });
  }
  std::fill_n(result, (by_rows ? a.lines : a.length) * width, 0);
  if (width == 1) {
    return each_line([&](int64_t column) {
      return a.Walk(column, [result, y = dense[column]](int64_t i, T x) {
        result[i] += x * y;
      });
    });
  }
  return each_line([&](int64_t line) {
    return a.Walk(line, [&](int64_t place, T x) {
      T* __restrict sums = result + (by_rows ? line : place) * width;
      const T* terms = dense + (by_rows ? place : line) * width;
      for (int64_t j = 0; j < width; ++j) sums[j] += x * terms[j];
    });
  });
}

template <typename Index>
ir::ForeignRoutine ProductOf(ir::DType element) {
  return element == ir::DType::kF32 ? Multiply<Index, float>
                                    : Multiply<Index, double>;
}

}  // namespace

int64_t RegisterSparseProduct(const std::string& name, ir::DType index,
                              ir::DType element) {
  return ir::RegisterForeign(name, index == ir::DType::kI32
                                       ? ProductOf<int32_t>(element)
                                       : ProductOf<int64_t>(element));
}

}  // namespace yolk::python
