// `_native.Graph`: the values of one trace, and the programs that compute them.

#ifndef YOLK_PYTHON_NATIVE_GRAPH_H_
#define YOLK_PYTHON_NATIVE_GRAPH_H_

#include "python/native/binding.h"

namespace yolk::python {

bool DefineGraph(PyObject* module);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_GRAPH_H_
