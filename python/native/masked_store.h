// Copies some elements of an array, and does not touch the others.

#ifndef YOLK_PYTHON_NATIVE_MASKED_STORE_H_
#define YOLK_PYTHON_NATIVE_MASKED_STORE_H_

#include "python/native/instructions.h"

namespace yolk::python {

// The instruction `np.copyto(target, values, where=mask)`, whose operands come
// in that order. They must be dense arrays of one shape and axis order, which
// do not overlap. Elements have 1, 2, 4, 8 or 16 bytes.
PyObject* StoreWhere(Operands x, int element_bytes);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_MASKED_STORE_H_
