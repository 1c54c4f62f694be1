#include "python/native/foreign/routines.h"

#include <cfenv>
#include <cstring>

#include "absl/container/fixed_array.h"
#include "python/native/ir_conversions.h"

namespace yolk::python {
namespace {

// How every ufunc's object begins.
struct Ufunc {
  using Loop = void(char** arguments, const int64_t* dimensions,
                    const int64_t* steps, void* data);

  PyObject head;
  int num_inputs, num_outputs, num_arguments, identity;
  Loop* const* loops;
  void* const* data;
};

bool CallBack(PyObject* function, void* const* buffers) {
  PlanReader plan(buffers);
  const int64_t count = plan.Next();
  const Owned views(PyTuple_New(count));
  if (views == nullptr) return false;
  for (int64_t i = 0; i < count; ++i) {
    static char nothing;
    char* data =
        buffers[i] == nullptr ? &nothing : static_cast<char*>(buffers[i]);
    PyObject* view = PyMemoryView_FromMemory(data, plan.Next(),
                                             i == 0 ? PyBUF_WRITE : PyBUF_READ);
    if (view == nullptr) return false;
    PyTuple_SetItem(views.get(), i, view);
  }
  return Owned(PyObject_Call(function, views.get(), nullptr)).get() == Py_True;
}

}  // namespace

int64_t RegisterCallback(const std::string& name, PyObject* function) {
  return ir::RegisterForeign(
      name, [function = Py_NewRef(function)](void* const* buffers) {
        const WithGil lock;
        return CallBack(function, buffers);
      });
}

int64_t RegisterLoop(const std::string& name, PyObject* ufunc, int index) {
  const auto* known = reinterpret_cast<const Ufunc*>(Py_NewRef(ufunc));
  Ufunc::Loop* loop = known->loops[index];
  void* data = known->data == nullptr ? nullptr : known->data[index];
  return ir::RegisterForeign(name, [=](void* const* buffers) {
    PlanReader plan(buffers);
    const bool may_fail = plan.Next() != 0;
    if (const int64_t bytes = plan.Next())
      std::memcpy(buffers[0], buffers[2], bytes);
    absl::FixedArray<char*, 8> arguments(plan.Next());
    for (char*& argument : arguments) {
      argument = static_cast<char*>(buffers[plan.Next()]);
      argument += plan.Next();
    }
    const int64_t* dimensions = plan.Next(plan.Next());
    if (may_fail) std::feclearexcept(FE_INVALID);
    loop(arguments.data(), dimensions, plan.Next(0), data);
    return !may_fail || std::fetestexcept(FE_INVALID) == 0;
  });
}

bool DefineForeignRoutines(PyObject* module) {
  static PyMethodDef functions[] = {
      Bind<RegisterCallback>("register_callback"),
      Bind<RegisterLoop>("register_loop"),
      Bind<RegisterSort>("register_sort"),
      Bind<RegisterSearch>("register_search"),
      Bind<RegisterDraw>("register_draw"),
      Bind<RegisterSparseProduct>("register_sparse_product"),
      {},
  };
  return PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace yolk::python
