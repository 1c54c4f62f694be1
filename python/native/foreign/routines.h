// The routines of ir::Foreign. Each finds its sizes in its first operand, a
// vector of i64 that is called its plan, and runs without the GIL.

#ifndef YOLK_PYTHON_NATIVE_FOREIGN_ROUTINES_H_
#define YOLK_PYTHON_NATIVE_FOREIGN_ROUTINES_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "ir/ops/foreign.h"
#include "ir/type.h"
#include "python/native/binding.h"

namespace yolk::python {

// Hands out the numbers of a plan in order.
class PlanReader {
 public:
  explicit PlanReader(void* const* buffers)
      : next_(static_cast<const int64_t*>(buffers[1])) {}

  int64_t Next() { return *next_++; }
  const int64_t* Next(int64_t count) { return (next_ += count) - count; }

 private:
  const int64_t* next_;
};

// Each of these returns the number of a routine, which is called `name`.

// Calls `function` with a memoryview of the result and of each operand, the
// plan included. It fails unless that returns True. The plan starts with the
// number of those buffers and the bytes of each.
int64_t RegisterCallback(const std::string& name, PyObject* function);

// Runs the C loop at `index` in the `types` of a ufunc. The plan is:
// - whether the loop reports a failure as an invalid operation;
// - how many bytes of the next operand are first copied to the result;
// - the number of the loop's arguments, and for each its buffer and offset;
// - the number of its dimensions, and those;
// - its steps.
int64_t RegisterLoop(const std::string& name, PyObject* ufunc, int index);

// Gives a part of each row in sorted order, or the places of those elements.
// The plan is the number of rows, their length, the start and the length of the
// part, whether places are wanted, and whether the sort is stable.
int64_t RegisterSort(const std::string& name, PyObject* dtype, ir::DType type);

// Counts the entries of a sorted table that come before each key. The operands
// after the plan are those two, in f64. The plan is their lengths, and whether
// an entry comes before a key that equals it.
int64_t RegisterSearch(const std::string& name);

// Draws numbers by the function of NumPy's library at `address`. The operands
// after the plan are a generator's state and any parameters, and the result is
// the next state followed by the numbers. All are f64. The plan is the engine,
// the count of numbers, and each parameter's stride.
absl::StatusOr<int64_t> RegisterDraw(const std::string& name,
                                     absl::string_view signature,
                                     int64_t address);

// Multiplies a compressed matrix by a dense one. The operands after the plan
// are SciPy's `indptr`, `indices` and `data`, and the dense matrix. The plan is
// the number of compressed lines, their length, the number of stored elements,
// whether the lines are rows, and the number of dense columns.
int64_t RegisterSparseProduct(const std::string& name, ir::DType index,
                              ir::DType element);

bool DefineForeignRoutines(PyObject* module);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_FOREIGN_ROUTINES_H_
