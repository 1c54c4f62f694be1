// How an ir::Extent looks in Python, and its arithmetic there.

#ifndef YOLK_PYTHON_NATIVE_EXTENTS_H_
#define YOLK_PYTHON_NATIVE_EXTENTS_H_

#include "ir/extent.h"
#include "python/native/binding.h"

namespace yolk::python {

// An `int` if it is constant, and otherwise the one `Size` for its polynomial.
template <>
struct Converter<ir::Extent> {
  static bool From(PyObject* object, ir::Extent& extent);
  static Owned To(ir::Extent extent);
};

bool DefineExtents(PyObject* module);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_EXTENTS_H_
