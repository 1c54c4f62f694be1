// `_native.Dispatcher`: a callable that runs a routine with no Python frame,
// which would cost as much as all the rest of a small call.

#ifndef YOLK_PYTHON_NATIVE_DISPATCHER_H_
#define YOLK_PYTHON_NATIVE_DISPATCHER_H_

#include "python/native/binding.h"

namespace yolk::python {

bool DefineDispatcher(PyObject* module);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_DISPATCHER_H_
