#include "python/native/dispatcher.h"

#include "python/native/routine.h"

namespace yolk::python {
namespace {

// yolk/_native.pyi describes it. Unlike a `Class`, Python can derive from it.
struct Dispatcher {
  PyObject head;
  PyObject* arguments;  // Those of `__init__`.
};

PyObject*& ArgumentsOf(PyObject* self) {
  return reinterpret_cast<Dispatcher*>(self)->arguments;
}

int Initialize(PyObject* self, PyObject* arguments, PyObject* /*kwargs*/) {
  PyObject* part = nullptr;
  if (!PyArg_ParseTuple(arguments, "O!O!O", &PyList_Type, &part, &PyTuple_Type,
                        &part, &part)) {
    return -1;
  }
  Py_XDECREF(std::exchange(ArgumentsOf(self), Py_NewRef(arguments)));
  return 0;
}

bool IsOfAny(PyObject* object, PyObject* classes) {
  const auto* kind = reinterpret_cast<PyObject*>(Py_TYPE(object));
  for (Py_ssize_t i = Py_SIZE(classes); i-- > 0;) {
    if (PyTuple_GetItem(classes, i) == kind) return true;
  }
  return false;
}

PyObject* Call(PyObject* self, PyObject* args, PyObject* kwargs) {
  static PyObject* const no_keywords = PyDict_New();
  const Owned held = Share(ArgumentsOf(self));
  if (held == nullptr) {
    Mistyped("an initialized object");
    return nullptr;
  }
  if (kwargs == nullptr) kwargs = no_keywords;
  Owned result = Dispatch(PyTuple_GetItem(held.get(), 0), args, kwargs);
  if (!result || !IsOfAny(result.get(), PyTuple_GetItem(held.get(), 1))) {
    return result.release();
  }
  return PyObject_CallFunctionObjArgs(PyTuple_GetItem(held.get(), 2),
                                      result.get(), args, kwargs, nullptr);
}

int Traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(ArgumentsOf(self));
  return 0;
}

void Free(PyObject* self) {
  const Owned type(reinterpret_cast<PyObject*>(Py_TYPE(self)));
  PyObject_GC_UnTrack(self);
  Py_XDECREF(ArgumentsOf(self));
  PyObject_GC_Del(self);
}

}  // namespace

bool DefineDispatcher(PyObject* module) {
  PyType_Slot slots[] = {
      {Py_tp_init, reinterpret_cast<void*>(Initialize)},
      {Py_tp_call, reinterpret_cast<void*>(Call)},
      {Py_tp_traverse, reinterpret_cast<void*>(Traverse)},
      {Py_tp_dealloc, reinterpret_cast<void*>(Free)},
      {},
  };
  PyType_Spec spec = {"yolk._native.Dispatcher", sizeof(Dispatcher), 0,
                      Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots};
  const Owned type(PyType_FromSpec(&spec));
  return type && PyModule_AddObjectRef(module, "Dispatcher", type.get()) == 0;
}

}  // namespace yolk::python
