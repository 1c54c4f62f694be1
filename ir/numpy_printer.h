// Programs as NumPy source. Internal.

#ifndef YOLK_IR_NUMPY_PRINTER_H_
#define YOLK_IR_NUMPY_PRINTER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/program.h"

namespace yolk::ir {

// It may use the modules `np` and `scipy`.
struct NumPySource {
  std::vector<std::string> lines;  // Statements, which change no input.
  // An expression for each output, to follow the lines. It gives an array that
  // shares no memory with an input or another output.
  std::vector<std::string> outputs;
};

// `inputs` has a name, or another primary such as `p["w"]`, for each parameter.
// No variable gets one of `taken_names`. Fails if NumPy lacks a function.
absl::StatusOr<NumPySource> ToNumPy(
    const Program& program, const std::vector<std::string>& inputs,
    const std::vector<std::string>& taken_names);

}  // namespace yolk::ir

#endif  // YOLK_IR_NUMPY_PRINTER_H_
