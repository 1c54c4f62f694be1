// The reference interpreter: what a program means. Plain on purpose.

#ifndef YOLK_IR_INTERPRETER_H_
#define YOLK_IR_INTERPRETER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/program.h"
#include "ir/tensor.h"

namespace yolk::ir {

// One tensor per output; they may share elements with each other and with the
// inputs. Fails if `inputs` do not fit the parameters or memory runs out, and
// with the program's own errors. Floats are folded in f64, whatever their type.
// Both functions refuse symbols: put numbers in their place with WithSizes.
absl::StatusOr<std::vector<Tensor>> Interpret(const Program& program,
                                              absl::Span<const Tensor> inputs);

// The value of one node, which is no Input, given its operands' values.
absl::StatusOr<Tensor> Evaluate(const Node& node,
                                absl::Span<const Tensor> operands);

}  // namespace yolk::ir

#endif  // YOLK_IR_INTERPRETER_H_
