// `_native.Routine`: a whole call in the steady state, with no Python in it.

#ifndef YOLK_PYTHON_NATIVE_ROUTINE_H_
#define YOLK_PYTHON_NATIVE_ROUTINE_H_

#include "python/native/binding.h"

namespace yolk::python {

bool DefineRoutine(PyObject* module);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_ROUTINE_H_
