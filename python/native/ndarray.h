// NumPy's arrays, through the part of its C API that versions 1 and 2 share.
// NumPy 1's own headers would refuse to run under NumPy 2.

#ifndef YOLK_PYTHON_NATIVE_NDARRAY_H_
#define YOLK_PYTHON_NATIVE_NDARRAY_H_

#include <cstdint>

#include "ir/type.h"
#include "python/native/binding.h"
#include "support/memory.h"

namespace yolk::python {

// How every array's object begins.
struct Ndarray {
  enum Flags : uint16_t {
    kOwnsData = 0x4,
    kAligned = 0x100,
    kWriteable = 0x400
  };

  // Null if `object` is no array.
  static const Ndarray* Of(PyObject* object);

  PyObject head;
  char* data;
  int rank;
  const int64_t* shape;
  const int64_t* strides;  // In bytes.
  PyObject* base;
  PyObject* dtype;
  int flags;
  PyObject* weak_references;
  void* buffer_info;
  PyObject* allocator;  // A capsule, with which it frees data that it owns.
};

// NumPy's own sorts of one element type, which need no GIL and return 0 if they
// succeed. Index 0 is its default, and kStable its stable one.
struct Sorts {
  static constexpr int kStable = 2;

  static const Sorts& Of(PyObject* dtype);

  int (*values[3])(void* elements, int64_t count, void* unused);
  // Reorders `places`, which start as 0, 1, 2 and so on.
  int (*places[3])(const void* elements, int64_t* places, int64_t count,
                   void* unused);
};

// Call it before anything else here.
bool ImportNumpy();

// An uninitialized array of `bytes`, with dense `strides`. If it is large, it
// is aligned for streaming stores.
Owned NewArray(PyObject* dtype, const ir::Dims& shape, const ir::Dims& strides,
               int64_t bytes);

// A row-major array of `elements`.
Owned AdoptArray(PyObject* dtype, const ir::Dims& shape, int64_t element_bytes,
                 Buffer elements);

// Another view of the memory around `array`, which starts `offset` bytes from
// its first element.
Owned NewView(PyObject* array, const ir::Dims& shape, const ir::Dims& strides,
              int64_t offset, bool is_writeable);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_NDARRAY_H_
