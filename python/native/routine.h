// `_native.Routine`: a whole call in the steady state, with no Python in it.

#ifndef YOLK_PYTHON_NATIVE_ROUTINE_H_
#define YOLK_PYTHON_NATIVE_ROUTINE_H_

#include "python/native/binding.h"

namespace yolk::python {

// Runs the first of `routines`, a list, that applies, and moves it to the
// front. Yields `Missing` if none does.
Owned Dispatch(PyObject* routines, PyObject* args, PyObject* kwargs);

bool DefineRoutine(PyObject* module);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_ROUTINE_H_
