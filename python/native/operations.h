// The functions of ir/numpy/ that Python may call, by name.

#ifndef YOLK_PYTHON_NATIVE_OPERATIONS_H_
#define YOLK_PYTHON_NATIVE_OPERATIONS_H_

#include "absl/strings/string_view.h"
#include "ir/numpy/array_builder.h"
#include "python/native/binding.h"

namespace yolk::python {

// Raises ValueError if the builder refuses. The values among the arguments must
// be the builder's.
Owned AddOperation(ir::numpy::ArrayBuilder& builder, absl::string_view name,
                   Arguments arguments);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_OPERATIONS_H_
