#include "python/native/routine.h"

#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/fixed_array.h"
#include "absl/strings/string_view.h"
#include "python/native/instructions.h"

namespace yolk::python {
namespace {

// Clears any exception, unless it is such as KeyboardInterrupt.
bool ClearOrdinaryError() {
  if (PyErr_Occurred() != nullptr && !PyErr_ExceptionMatches(PyExc_Exception)) {
    return false;
  }
  PyErr_Clear();
  return true;
}

Owned Evaluate(absl::string_view opcode, std::vector<PyObject*> objects,
               PyObject* detail) {
  const Instruction instruction = MakeInstruction(opcode, detail);
  std::vector<int> places(objects.size());
  std::iota(places.begin(), places.end(), 0);
  Frame frame{objects.data()};
  return Owned(instruction ? instruction({frame, places}) : nullptr);
}

// yolk/_native.pyi describes the methods.
class Routine {
 public:
  static Owned New(PyObject* listing, int num_guards, int num_work,
                   PyObject* recover, PyObject* label) {
    std::vector<std::tuple<absl::string_view, std::vector<int>, PyObject*>>
        rows;
    if (!FromPython(listing, rows)) return nullptr;
    auto routine = std::make_unique<Routine>();
    routine->listing_ = Share(listing);
    routine->recover_ = Share(recover);
    routine->label_ = Share(label);
    routine->end_of_guards_ = kFirstStep + num_guards;
    routine->end_of_work_ = routine->end_of_guards_ + num_work;
    std::vector<Step>& steps = routine->steps_;
    steps.resize(kFirstStep);
    for (auto& [opcode, operands, detail] : rows) {
      steps.push_back({MakeInstruction(opcode, detail), std::move(operands)});
      if (!steps.back().instruction) return nullptr;
    }
    routine->PlanReleases();
    return ToPython(std::move(routine));
  }

  static Owned Dispatch(PyObject* routines, PyObject* args, PyObject* kwargs) {
    for (Py_ssize_t i = 0; i < PyList_Size(routines); ++i) {
      const Owned held = Share(PyList_GetItem(routines, i));
      Routine* routine = nullptr;
      if (!FromPython(held.get(), routine)) return nullptr;
      Call call(*routine, args, kwargs);
      if (call.RunUntil(routine->end_of_guards_)) {
        if (i > 0) MoveToFront(routines, i);
        return routine->Finish(call, args, kwargs);
      }
      if (!ClearOrdinaryError()) return nullptr;
    }
    return PyErr_Occurred() == nullptr ? Share(Missing()) : nullptr;
  }

  std::optional<int> FailedGuard(PyObject* args, PyObject* kwargs) const {
    Call call(*this, args, kwargs);
    if (call.RunUntil(end_of_guards_)) return std::nullopt;
    PyErr_Clear();
    return call.next() - kFirstStep;
  }

  int64_t Fallbacks() const { return fallbacks_; }

  Owned Label() const { return Share(label_.get()); }

  int Traverse(visitproc visit, void* arg) const {
    Py_VISIT(listing_.get());
    Py_VISIT(recover_.get());
    Py_VISIT(label_.get());
    return 0;
  }

 private:
  // Before it come the arguments and the keyword arguments.
  static constexpr int kFirstStep = 2;

  struct Step {
    Instruction instruction;
    std::vector<int> operands;
    std::vector<int> releases;  // What nothing needs after this step.
  };

  class Call {
   public:
    Call(const Routine& routine, PyObject* args, PyObject* kwargs)
        : steps_(routine.steps_), objects_(steps_.size()) {
      objects_[0] = args;
      objects_[1] = kwargs;
    }
    Call(const Call&) = delete;
    ~Call() {
      for (int i = kFirstStep; i < next_; ++i) Py_XDECREF(objects_[i]);
    }

    // False if a step raises, or a test fails.
    bool RunUntil(int end) {
      for (PyObject* const failed = Failed(); next_ < end; ++next_) {
        const Step& step = steps_[next_];
        PyObject* object = step.instruction({frame_, step.operands});
        if (object == nullptr || object == failed) {
          Py_XDECREF(object);
          return false;
        }
        objects_[next_] = object;
        for (const int done : step.releases) Py_CLEAR(objects_[done]);
      }
      return true;
    }

    int next() const { return next_; }
    bool fell_back() const { return frame_.fell_back; }
    Owned last() const { return Share(objects_[next_ - 1]); }

   private:
    const std::vector<Step>& steps_;
    absl::FixedArray<PyObject*, 256> objects_;
    Frame frame_{objects_.data()};
    int next_ = kFirstStep;
  };

  static void MoveToFront(PyObject* list, Py_ssize_t index) {
    // A guard may have let another thread change the list.
    for (; index > 0 && index < PyList_Size(list); --index) {
      Owned later = Share(PyList_GetItem(list, index));
      PyList_SetItem(list, index, Py_NewRef(PyList_GetItem(list, index - 1)));
      PyList_SetItem(list, index - 1, later.release());
    }
  }

  // So that a long call holds only the arrays that it still needs.
  void PlanReleases() {
    std::vector<bool> is_needed(steps_.size());
    for (int i = std::ssize(steps_) - 1; i >= end_of_guards_; --i) {
      for (const int operand : steps_[i].operands) {
        if (operand < end_of_guards_ || is_needed[operand]) continue;
        is_needed[operand] = true;
        steps_[i].releases.push_back(operand);
      }
    }
  }

  Owned Finish(Call& call, PyObject* args, PyObject* kwargs) {
    if (!call.RunUntil(end_of_work_)) {
      if (recover_.get() == Py_None || !ClearOrdinaryError()) return nullptr;
      return Owned(PyObject_Call(recover_.get(), args, kwargs));
    }
    fallbacks_ += call.fell_back() ? 1 : 0;
    return call.RunUntil(std::ssize(steps_)) ? call.last() : nullptr;
  }

  Owned listing_;  // The instructions borrow from it.
  Owned recover_;
  Owned label_;
  std::vector<Step> steps_;
  int end_of_guards_ = 0;
  int end_of_work_ = 0;
  int64_t fallbacks_ = 0;
};

}  // namespace

Owned Dispatch(PyObject* routines, PyObject* args, PyObject* kwargs) {
  return Routine::Dispatch(routines, args, kwargs);
}

bool DefineRoutine(PyObject* module) {
  static PyMethodDef methods[] = {
      Bind<&Routine::FailedGuard>("failed_guard"),
      Bind<&Routine::Fallbacks>("fallbacks"),
      Bind<&Routine::Label>("label"),
      {},
  };
  static PyMethodDef functions[] = {
      Bind<Routine::New>("new_routine"),
      Bind<Dispatch>("dispatch"),
      Bind<Evaluate>("evaluate"),
      {},
  };
  return Class<Routine>::Define(module, "yolk._native.Routine", methods) &&
         PyModule_AddFunctions(module, functions) == 0 &&
         PyModule_AddObjectRef(module, "MISSING", Missing()) == 0;
}

}  // namespace yolk::python
