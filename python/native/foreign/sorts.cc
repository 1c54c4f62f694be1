// Whole rows go to NumPy's own sorts, so equal elements come in NumPy's order.
// A small part of a row is selected instead.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <new>
#include <numeric>

#include "python/native/foreign/routines.h"
#include "python/native/ndarray.h"

namespace yolk::python {
namespace {

// A selection pays if the part is at most one in so many of a row this long.
constexpr int64_t kLeastRatio = 4;
constexpr int64_t kShortestSelected = 128;

class RowSorter {
 public:
  RowSorter(const Sorts& sorts, int64_t element_bytes, PlanReader& plan)
      : sorts_(sorts),
        bytes_(element_bytes),
        length_(plan.Next()),
        start_(plan.Next()),
        count_(plan.Next()),
        wants_places_(plan.Next() != 0),
        kind_(plan.Next() != 0 ? Sorts::kStable : 0),
        scratch_(count_ < length_ ? new int64_t[2 * length_ + 1] : nullptr) {}

  int64_t row_bytes() const { return length_ * bytes_; }
  int64_t result_bytes() const { return count_ * result_element_bytes(); }

  bool Sort(const void* row, void* result) const {
    void* whole = count_ < length_ ? scratch_.get() : result;
    int outcome = 0;
    if (wants_places_) {
      auto* places = static_cast<int64_t*>(whole);
      std::iota(places, places + length_, 0);
      outcome = sorts_.places[kind_](row, places, length_, nullptr);
    } else {
      outcome = sorts_.values[kind_](std::memcpy(whole, row, row_bytes()),
                                     length_, nullptr);
    }
    if (whole != result) {
      std::memcpy(result,
                  static_cast<char*>(whole) + start_ * result_element_bytes(),
                  result_bytes());
    }
    return outcome == 0;
  }

  // Two elements of a sorted sample bracket the part, and one pass finds those
  // between them. Returns false if the row must be sorted after all: the sample
  // was unlucky, the part has a NaN, or only NumPy can order its equal
  // elements.
  template <typename T>
  bool Select(const void* elements, void* result) const {
    if (length_ < kShortestSelected || kLeastRatio * count_ > length_)
      return false;
    const T* row = static_cast<const T*>(elements);
    int64_t* places = scratch_.get();
    T* values = reinterpret_cast<T*>(places + length_ + 1);
    const auto [low, high] = Bracket(row, values);
    int64_t below = 0, found = 0;
    for (int64_t i = 0, length = length_; i < length; ++i) {
      places[found] = i;
      below += row[i] < low;
      found += (low <= row[i]) & (row[i] <= high);
    }
    const int64_t first = start_ - below, end = first + count_;
    if (first < 0 || end > found) return false;
    for (int64_t i = 0; i < found; ++i) values[i] = row[places[i]];
    if (sorts_.values[kind_](values, found, nullptr) != 0) return false;
    if (!wants_places_) {
      std::copy(values + first, values + end, static_cast<T*>(result));
      return true;
    }
    T* around_end = values + std::min(end + 1, found);
    if (kind_ != Sorts::kStable &&
        std::adjacent_find(values + std::max<int64_t>(first - 1, 0),
                           around_end) != around_end) {
      return false;
    }
    int64_t* last = std::remove_if(places, places + found, [&](int64_t i) {
      return row[i] < values[first] || row[i] > values[end - 1];
    });
    std::sort(places, last, [&](int64_t i, int64_t j) {
      return std::pair(row[i], i) < std::pair(row[j], j);
    });
    const int64_t skipped =
        values + first -
        std::lower_bound(values, values + first, values[first]);
    std::copy_n(places + skipped, count_, static_cast<int64_t*>(result));
    return true;
  }

 private:
  int64_t result_element_bytes() const {
    return wants_places_ ? sizeof(int64_t) : bytes_;
  }

  // Each end lies three standard deviations outside the part.
  template <typename T>
  std::pair<T, T> Bracket(const T* row, T* sample) const {
    const auto step = static_cast<int64_t>(2 * std::cbrt(length_)) | 1;
    const int64_t size = length_ / step;
    for (int64_t i = 0; i < size; ++i) sample[i] = row[i * step];
    sorts_.values[0](sample, size, nullptr);
    const auto rank = [&](int64_t place, int side) {
      const double share = static_cast<double>(place) / length_;
      const double margin = 3 * std::sqrt(size * share * (1 - share)) + 3;
      return std::lround(size * share + side * margin);
    };
    using Limits = std::numeric_limits<T>;
    const T most = Limits::has_infinity ? Limits::infinity() : Limits::max();
    const T least = Limits::has_infinity ? -most : Limits::lowest();
    const int64_t low = rank(start_, -1), high = rank(start_ + count_, 1);
    return {low < 0 ? least : sample[low], high >= size ? most : sample[high]};
  }

  const Sorts& sorts_;
  const int64_t bytes_, length_, start_, count_;
  const bool wants_places_;
  const int kind_;
  const std::unique_ptr<int64_t[]> scratch_;
};

bool Select(const RowSorter& sorter, ir::DType type, const void* row,
            void* result) {
  switch (type) {
    case ir::DType::kF32:
      return sorter.Select<float>(row, result);
    case ir::DType::kF64:
      return sorter.Select<double>(row, result);
    case ir::DType::kI32:
      return sorter.Select<int32_t>(row, result);
    case ir::DType::kI64:
      return sorter.Select<int64_t>(row, result);
    default:
      return false;
  }
}

bool SortRows(const Sorts& sorts, ir::DType type, void* const* buffers) try {
  PlanReader plan(buffers);
  const int64_t rows = plan.Next();
  const RowSorter sorter(sorts, ir::SizeOf(type), plan);
  for (int64_t i = 0; i < rows && sorter.result_bytes() > 0; ++i) {
    const char* row = static_cast<char*>(buffers[2]) + i * sorter.row_bytes();
    char* result = static_cast<char*>(buffers[0]) + i * sorter.result_bytes();
    if (!Select(sorter, type, row, result) && !sorter.Sort(row, result))
      return false;
  }
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

}  // namespace

int64_t RegisterSort(const std::string& name, PyObject* dtype, ir::DType type) {
  return ir::RegisterForeign(
      name, [sorts = Sorts::Of(dtype), type](void* const* buffers) {
        return SortRows(sorts, type, buffers);
      });
}

}  // namespace yolk::python
