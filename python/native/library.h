// Builds a traced program ahead of time.

#ifndef YOLK_PYTHON_NATIVE_LIBRARY_H_
#define YOLK_PYTHON_NATIVE_LIBRARY_H_

#include "python/native/binding.h"

namespace yolk::python {

bool DefineLibrary(PyObject* module);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_LIBRARY_H_
