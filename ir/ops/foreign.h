// Calls of pure routines that the host process provides, such as the loops of
// NumPy's own library. No text can name one: only a front end that has
// registered a routine knows its number.

#ifndef YOLK_IR_OPS_FOREIGN_H_
#define YOLK_IR_OPS_FOREIGN_H_

#include <cstdint>
#include <functional>
#include <string>

#include "ir/ops/operation.h"

namespace yolk::ir {

// Its result is a vector that depends on its operands alone. To a derivative
// that is a constant. The call fails if the routine does, or is not registered.
struct Foreign {
  int64_t routine;
  int64_t num_operands;
  DType dtype;
  Extent length;
  int64_t cycles;  // A rough cost.

  absl::string_view name() const { return "foreign"; }
  int arity() const { return static_cast<int>(num_operands); }
  YOLK_OPERATION(Foreign, routine, num_operands, dtype, length, cycles);
};

// Is given the result and then the operands, all row-major, and must find their
// sizes in one of the operands. Returns whether it succeeded. Any thread may
// call it.
using ForeignRoutine = std::function<bool(void* const* buffers)>;

// Returns the routine's number, which follows from `name` and so is the same in
// every process. The first routine of a name stays for good.
int64_t RegisterForeign(const std::string& name, ForeignRoutine routine);

// Empty if there is no such routine.
std::string NameOfForeign(int64_t routine);

// Returns 1 if there is such a routine and it succeeds, or else 0.
int64_t CallForeign(int64_t routine, void* const* buffers);

}  // namespace yolk::ir

#endif  // YOLK_IR_OPS_FOREIGN_H_
