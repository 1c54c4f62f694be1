// yolk._native, which yolk/_native.pyi describes.

#include "python/native/binding.h"
#include "python/native/command.h"
#include "python/native/dispatcher.h"
#include "python/native/extents.h"
#include "python/native/foreign/routines.h"
#include "python/native/graph.h"
#include "python/native/library.h"
#include "python/native/ndarray.h"
#include "python/native/program.h"
#include "python/native/routine.h"
#include "python/native/tunings.h"
#include "support/version.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): Python looks for this name.
PyMODINIT_FUNC PyInit__native() {
  namespace python = yolk::python;
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "yolk._native",
                                   nullptr, -1};
  python::Owned module(PyModule_Create(&definition));
  if (module == nullptr || !python::ImportNumpy()) return nullptr;
  python::error_class = PyErr_NewExceptionWithDoc(
      "yolk.Error", "A mistake in a program or an option, or a limit reached.",
      nullptr, nullptr);
  const bool is_whole =
      PyModule_AddObjectRef(module.get(), "Error", python::error_class) == 0 &&
      PyModule_AddStringConstant(module.get(), "VERSION", yolk::kVersion) ==
          0 &&
      python::DefineExtents(module.get()) &&
      python::DefineForeignRoutines(module.get()) &&
      python::DefineTunings(module.get()) &&
      python::DefinePrograms(module.get()) &&
      python::DefineLibrary(module.get()) &&
      python::DefineDispatcher(module.get()) &&
      python::DefineCommand(module.get()) &&
      python::DefineGraph(module.get()) && python::DefineRoutine(module.get());
  return is_whole ? module.release() : nullptr;
}
