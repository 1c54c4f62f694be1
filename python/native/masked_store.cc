#include "python/native/masked_store.h"

#include <cstdint>
#include <functional>
#include <numeric>

#include "python/native/ndarray.h"

namespace yolk::python {
namespace {

struct Pair {
  uint64_t halves[2];
};

template <typename T>
[[gnu::always_inline]] inline void StoreEach(void* __restrict target,
                                             const void* values,
                                             const char* mask, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    if (mask[i] != 0)
      static_cast<T*>(target)[i] = static_cast<const T*>(values)[i];
  }
}

// Where the processor has masked stores, these loops have no branches.
[[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]] void
Store(int element_bytes, void* target, const void* values, const char* mask,
      int64_t count) {
  switch (element_bytes) {
    case 1:
      return StoreEach<uint8_t>(target, values, mask, count);
    case 2:
      return StoreEach<uint16_t>(target, values, mask, count);
    case 4:
      return StoreEach<uint32_t>(target, values, mask, count);
    case 8:
      return StoreEach<uint64_t>(target, values, mask, count);
    default:
      return StoreEach<Pair>(target, values, mask, count);
  }
}

}  // namespace

PyObject* StoreWhere(Operands x, int element_bytes) {
  const Ndarray& target = *Ndarray::Of(x[0]);
  Store(element_bytes, target.data, Ndarray::Of(x[1])->data,
        Ndarray::Of(x[2])->data,
        std::reduce(target.shape, target.shape + target.rank, int64_t{1},
                    std::multiplies()));
  return Py_NewRef(Py_None);
}

}  // namespace yolk::python
