// What a call in the steady state is made of. yolk/_call/steps.py makes these.

#ifndef YOLK_PYTHON_NATIVE_INSTRUCTIONS_H_
#define YOLK_PYTHON_NATIVE_INSTRUCTIONS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "absl/strings/string_view.h"
#include "python/native/binding.h"
#include "python/native/formula.h"

namespace yolk::python {

// What the earlier instructions of one call have yielded.
struct Frame {
  PyObject** objects;
  bool fell_back = false;  // Whether compiled code has failed a guard.
};

class Operands {
 public:
  Operands(Frame& frame, const std::vector<int>& places)
      : frame_(frame), places_(places) {}

  size_t size() const { return places_.size(); }
  PyObject* operator[](size_t i) const { return frame_.objects[places_[i]]; }
  Frame& frame() const { return frame_; }

  // Its variables are operands, which must be integers of 64 bits.
  int64_t Evaluate(const Formula& formula) const {
    return formula.Evaluate(
        [&](int i) -> int64_t { return PyLong_AsLongLong((*this)[i]); });
  }

 private:
  Frame& frame_;
  const std::vector<int>& places_;
};

// Yields a new reference, or null with an exception set. A test yields `Failed`
// if it does not hold.
using Instruction = std::function<PyObject*(Operands)>;

// `_native.MISSING`, which stands for an item or an attribute that is absent.
PyObject* Missing();
// A test's verdict, which no other instruction yields.
PyObject* Failed();

// It borrows from `detail`. Empty, with an exception set, if that does not fit.
Instruction MakeInstruction(absl::string_view opcode, PyObject* detail);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_INSTRUCTIONS_H_
