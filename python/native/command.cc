#include "python/native/command.h"

#include "cli/command_line.h"

namespace yolk::python {

bool DefineCommand(PyObject* module) {
  static PyMethodDef functions[] = {
      Bind<cli::RunCommandLine>("run_command_line"),
      {},
  };
  return PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace yolk::python
