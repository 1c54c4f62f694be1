// The instruction that calls compiled code.

#ifndef YOLK_PYTHON_NATIVE_RUN_H_
#define YOLK_PYTHON_NATIVE_RUN_H_

#include <vector>

#include "python/native/binding.h"
#include "python/native/formula.h"
#include "python/native/instructions.h"

namespace yolk::python {

// `code` is an Executable or Tunings. The operands are the inputs, the outputs,
// and the variables of `offsets`. An input is a number, or an array whose
// buffer starts so many bytes from its first element. For a late output the
// operand is its dtype. If there are any, the instruction yields a tuple of
// them.
PyObject* Run(Operands x, PyObject* code, const std::vector<Formula>& offsets);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_RUN_H_
