// Searches of many keys in one sorted table.

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "python/native/foreign/routines.h"

namespace yolk::python {
namespace {

// Keys are taken in blocks of so many, whose searches overlap.
constexpr int64_t kBlock = 128;
// A walk along the table beats bisection up to so many entries for each key.
constexpr int64_t kMostSteps = 4;

// Two keys at a time, since a comparison of vectors never becomes a branch.
using Pair = double __attribute__((vector_size(16)));
using Counts = int64_t __attribute__((vector_size(16)));

// A key that is NaN comes after every entry.
template <bool kAfterEquals, typename T>
auto Precedes(T entry, T key) {
  return (kAfterEquals ? entry > key : entry >= key) == 0;
}

// Requires counts that are at least `first` and at most `first + reach`.
template <bool kAfterEquals>
void Bisect(const double* table, int64_t first, int64_t reach,
            absl::Span<const double> keys, int64_t* counts) {
  const size_t num_pairs = (keys.size() + 1) / 2;
  Pair pairs[kBlock / 2];
  Counts found[kBlock / 2];
  pairs[num_pairs - 1] = Pair{};
  std::memcpy(pairs, keys.data(), keys.size() * sizeof(double));
  std::fill_n(found, num_pairs, Counts{first, first});
  for (int64_t left = reach + 1; left > 1; left -= left / 2) {
    const int64_t half = left / 2;
    const double* middle = table + half - 1;
    for (size_t i = 0; i < num_pairs; ++i) {
      const Pair entries = {middle[found[i][0]], middle[found[i][1]]};
      found[i] += half & Precedes<kAfterEquals>(entries, pairs[i]);
    }
  }
  std::memcpy(counts, found, keys.size() * sizeof(int64_t));
}

bool Ascends(absl::Span<const double> keys) {
  bool ascends = true;
  for (size_t i = 1; i < keys.size(); ++i) ascends &= keys[i - 1] <= keys[i];
  return ascends;
}

template <bool kAfterEquals>
void Count(absl::Span<const double> table, absl::Span<const double> keys,
           int64_t* __restrict counts) {
  const int64_t length = std::ssize(table);
  if (!Ascends(keys)) {
    return Bisect<kAfterEquals>(table.data(), 0, length, keys, counts);
  }
  int64_t ends[2];
  Bisect<kAfterEquals>(table.data(), 0, length, {keys.front(), keys.back()},
                       ends);
  auto [place, last] = ends;
  if (last - place > kMostSteps * kBlock) {
    return Bisect<kAfterEquals>(table.data(), place, last - place, keys,
                                counts);
  }
  for (const double key : keys) {
    while (place < last && Precedes<kAfterEquals>(table[place], key)) ++place;
    *counts++ = place;
  }
}

bool Search(void* const* buffers) {
  PlanReader plan(buffers);
  const absl::Span<const double> table(static_cast<const double*>(buffers[2]),
                                       plan.Next());
  const absl::Span<const double> keys(static_cast<const double*>(buffers[3]),
                                      plan.Next());
  const auto count = plan.Next() != 0 ? Count<true> : Count<false>;
  for (size_t first = 0; first < keys.size(); first += kBlock) {
    count(table, keys.subspan(first, kBlock),
          static_cast<int64_t*>(buffers[0]) + first);
  }
  return true;
}

}  // namespace

int64_t RegisterSearch(const std::string& name) {
  return ir::RegisterForeign(name, Search);
}

}  // namespace yolk::python
