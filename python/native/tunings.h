// One program, compiled for several typical values of its sizes.

#ifndef YOLK_PYTHON_NATIVE_TUNINGS_H_
#define YOLK_PYTHON_NATIVE_TUNINGS_H_

#include <chrono>
#include <deque>
#include <optional>
#include <utility>

#include "driver/executable.h"
#include "ir/type.h"
#include "python/native/binding.h"
#include "python/native/formula.h"

namespace yolk::python {

// Each tuning is right at all sizes. This chooses one for a call, and counts
// the time of calls that are far from its typical values. yolk/_call/tunings.py
// decides when to add another. Use it only with the GIL.
class Tunings {
 public:
  struct Choice {
    const driver::Executable* executable;
    bool is_far;
  };

  Tunings(const driver::Executable& first, PyObject* review);

  const driver::Signature& signature() const {
    return tunings_.front().executable.signature();
  }

  // For a call with these buffers. Nullopt if `review` has raised.
  std::optional<Choice> Choose(const void* const* inputs);
  void CountFarCall(std::chrono::duration<double> time) {
    far_seconds_ += time.count();
  }

  // yolk/_native.pyi describes these.
  void Add(const driver::Executable* executable, const Formula& work);
  void SetFirstWork(const Formula& work) { tunings_.front().work = work; }
  void ReviewAt(double far_seconds) { next_review_ = far_seconds; }

  int Traverse(visitproc visit, void* arg) const {
    Py_VISIT(review_.get());
    return 0;
  }

 private:
  struct Tuning {
    driver::Executable executable;
    Formula work;
  };

  Choice Best(const ir::Dims& sizes) const;

  std::deque<Tuning> tunings_;  // Calls use them while more are added.
  Owned review_;
  double far_seconds_ = 0;
  double next_review_ = 0;
};

bool DefineTunings(PyObject* module);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_TUNINGS_H_
