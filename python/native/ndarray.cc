#include "python/native/ndarray.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

// Every CPython has it, though the headers of the stable ABI leave it out.
extern "C" int PyTraceMalloc_Track(unsigned domain, uintptr_t data,
                                   size_t bytes);

namespace yolk::python {
namespace {

// `np.lib.tracemalloc_domain`.
constexpr unsigned kNumpyTraceDomain = 389047;

// Below this, alignment saves little, and NumPy has its own cache of blocks.
constexpr int64_t kLeastAlignedBytes = 16 << 10;

// An allocator of aligned blocks, for NumPy to make arrays with. It keeps the
// last few that were freed: the system would take large ones back, and faulting
// their pages in again takes longer than many a call.
class Blocks {
 public:
  static void* Allocate(void* /*context*/, size_t bytes) {
    Header* header = nullptr;
    for (size_t i = 0; i < kSpares && header == nullptr; ++i) {
      if (spare_sizes_[i] == bytes) header = Exchange(i, nullptr);
    }
    if (header == nullptr || header->bytes != bytes) {
      std::free(header);
      header = NewBlock(bytes);
      if (header == nullptr) return nullptr;
    }
    return header + 1;
  }

  static void* AllocateZeros(void* context, size_t count, size_t size) {
    void* data = Allocate(context, count * size);
    return data == nullptr ? nullptr : std::memset(data, 0, count * size);
  }

  static void* Reallocate(void* context, void* old, size_t bytes) {
    void* data = Allocate(context, bytes);
    if (data != nullptr && old != nullptr) {
      std::memcpy(data, old, std::min(bytes, HeaderOf(old)->bytes));
      std::free(HeaderOf(old));
    }
    return data;
  }

  static void Free(void* /*context*/, void* data, size_t /*bytes*/) {
    if (data == nullptr) return;
    Header* header = HeaderOf(data);
    if (header->bytes > kMostSpareBytes) return std::free(header);
    size_t slot = next_slot_++;
    std::free(Exchange(slot % kSpares, header));
    for (size_t i = 1; i < kSpares && spare_bytes_ > kMostSpareBytes; ++i) {
      std::free(Exchange(++slot % kSpares, nullptr));
    }
  }

 private:
  struct alignas(64) Header {
    size_t bytes;
  };

  static constexpr size_t kSpares = 16;
  static constexpr size_t kMostSpareBytes = 64 << 20;

  // On huge pages from the size at which NumPy asks for them.
  static Header* NewBlock(size_t bytes) {
    constexpr size_t kPage = 4096;
    const bool is_huge = bytes >= 4 << 20;
    void* block = nullptr;
    if (bytes > PTRDIFF_MAX ||
        posix_memalign(&block, is_huge ? kPage : alignof(Header),
                       sizeof(Header) + bytes) != 0) {
      return nullptr;
    }
    if (is_huge) madvise(block, bytes, MADV_HUGEPAGE);
    return new (block) Header{bytes};
  }

  static Header* HeaderOf(void* data) { return static_cast<Header*>(data) - 1; }

  static Header* Exchange(size_t slot, Header* header) {
    const size_t bytes = header == nullptr ? 0 : header->bytes;
    spare_sizes_[slot] = bytes;
    Header* old = spares_[slot].exchange(header);
    spare_bytes_ += bytes - (old == nullptr ? 0 : old->bytes);
    return old;
  }

  static inline std::array<std::atomic<Header*>, kSpares> spares_;
  static inline std::array<std::atomic<size_t>, kSpares> spare_sizes_;
  static inline std::atomic<size_t> spare_bytes_;
  static inline std::atomic<size_t> next_slot_;
};

// NumPy's PyDataMem_Handler.
struct Handler {
  char name[127] = "yolk";
  uint8_t version = 1;
  void* context = nullptr;
  decltype(&Blocks::Allocate) allocate = Blocks::Allocate;
  decltype(&Blocks::AllocateZeros) allocate_zeros = Blocks::AllocateZeros;
  decltype(&Blocks::Reallocate) reallocate = Blocks::Reallocate;
  decltype(&Blocks::Free) free = Blocks::Free;
};

// Places in NumPy's table of functions.
enum : uint16_t {
  kAbiVersion = 0,
  kArrayType = 2,
  kNewFromDescr = 94,
  kSetBaseObject = 282,
  kFunctionsOfType = 365,  // From NumPy 2 on.
};

void** api = nullptr;
PyObject* handler = nullptr;

PyTypeObject* ArrayType() {
  return static_cast<PyTypeObject*>(api[kArrayType]);
}

// With no `strides` it is row-major, and with no `data` NumPy allocates.
Owned NewFromDescr(PyObject* dtype, const ir::Dims& shape,
                   const int64_t* strides, void* data, int flags) {
  using Function = PyObject*(PyTypeObject*, PyObject*, int, const int64_t*,
                             const int64_t*, void*, int, PyObject*);
  return Owned(reinterpret_cast<Function*>(api[kNewFromDescr])(
      ArrayType(), Py_NewRef(dtype), static_cast<int>(shape.size()),
      shape.data(), strides, data, flags, nullptr));
}

// Has `array` keep the owner of its memory alive.
Owned WithBase(Owned array, Owned base) {
  using Function = int(PyObject*, PyObject*);
  const bool is_set =
      array != nullptr && reinterpret_cast<Function*>(api[kSetBaseObject])(
                              array.get(), base.release()) == 0;
  return is_set ? std::move(array) : nullptr;
}

}  // namespace

const Ndarray* Ndarray::Of(PyObject* object) {
  return PyObject_TypeCheck(object, ArrayType())
             ? reinterpret_cast<const Ndarray*>(object)
             : nullptr;
}

const Sorts& Sorts::Of(PyObject* dtype) {
  // In pointers: where NumPy 1's dtype has its functions, and they the sorts.
  constexpr int kFunctionsInType = 8, kSortsInFunctions = 33;
  const bool is_numpy_2 =
      reinterpret_cast<unsigned (*)()>(api[kAbiVersion])() >> 24 >= 2;
  void** functions = is_numpy_2
                         ? reinterpret_cast<void** (*)(PyObject*)>(
                               api[kFunctionsOfType])(dtype)
                         : reinterpret_cast<void***>(dtype)[kFunctionsInType];
  return *reinterpret_cast<const Sorts*>(functions + kSortsInFunctions);
}

bool ImportNumpy() {
  Owned core(PyImport_ImportModule("numpy._core._multiarray_umath"));
  if (core == nullptr) {
    PyErr_Clear();
    core.reset(PyImport_ImportModule("numpy.core._multiarray_umath"));
  }
  if (core == nullptr) return false;
  const Owned table(PyObject_GetAttrString(core.get(), "_ARRAY_API"));
  if (table == nullptr) return false;
  api = static_cast<void**>(PyCapsule_GetPointer(table.get(), nullptr));
  if (api == nullptr) return false;
  static Handler functions;
  handler = PyCapsule_New(&functions, "mem_handler", nullptr);
  return handler != nullptr;
}

Owned NewArray(PyObject* dtype, const ir::Dims& shape, const ir::Dims& strides,
               int64_t bytes) {
  if (bytes < kLeastAlignedBytes) {
    return NewFromDescr(dtype, shape, strides.data(), nullptr, 0);
  }
  // NumPy's way to choose an allocator sets a context variable, twice, which
  // takes as long as all the rest of a call.
  void* data = Blocks::Allocate(nullptr, bytes);
  if (data == nullptr) return Owned(PyErr_NoMemory());
  Owned object =
      NewFromDescr(dtype, shape, strides.data(), data, Ndarray::kWriteable);
  if (object == nullptr) {
    Blocks::Free(nullptr, data, bytes);
    return nullptr;
  }
  auto& array = *reinterpret_cast<Ndarray*>(object.get());
  array.flags |= Ndarray::kOwnsData;
  array.allocator = Py_NewRef(handler);
  PyTraceMalloc_Track(kNumpyTraceDomain, reinterpret_cast<uintptr_t>(data),
                      bytes);
  return object;
}

Owned AdoptArray(PyObject* dtype, const ir::Dims& shape, int64_t element_bytes,
                 Buffer elements) {
  const int64_t bytes = ir::NumElements(shape).constant() * element_bytes;
  if (bytes < kLeastAlignedBytes) {  // A copy is as quick, and owns its data.
    Owned array = NewFromDescr(dtype, shape, nullptr, nullptr, 0);
    if (array != nullptr && bytes > 0) {
      std::memcpy(Ndarray::Of(array.get())->data, elements.get(), bytes);
    }
    return array;
  }
  Owned owner(PyCapsule_New(elements.get(), nullptr, [](PyObject* capsule) {
    std::free(PyCapsule_GetPointer(capsule, nullptr));
  }));
  if (owner == nullptr) return nullptr;
  return WithBase(NewFromDescr(dtype, shape, nullptr, elements.release(),
                               Ndarray::kWriteable),
                  std::move(owner));
}

Owned NewView(PyObject* array, const ir::Dims& shape, const ir::Dims& strides,
              int64_t offset, bool is_writeable) {
  const Ndarray* whole = Ndarray::Of(array);
  if (whole == nullptr) {
    Mistyped("an array");
    return nullptr;
  }
  return WithBase(
      NewFromDescr(whole->dtype, shape, strides.data(), whole->data + offset,
                   is_writeable ? Ndarray::kWriteable : 0),
      Share(array));
}

}  // namespace yolk::python
