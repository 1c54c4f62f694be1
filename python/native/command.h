// The `yolk` command, for the package's console script.

#ifndef YOLK_PYTHON_NATIVE_COMMAND_H_
#define YOLK_PYTHON_NATIVE_COMMAND_H_

#include "python/native/binding.h"

namespace yolk::python {

bool DefineCommand(PyObject* module);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_COMMAND_H_
