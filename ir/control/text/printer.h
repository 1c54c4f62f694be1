// Procedures as Toy text and as NumPy source, to be read and to be run again.
// A procedure that is one program prints as that program does.

#ifndef YOLK_IR_CONTROL_TEXT_PRINTER_H_
#define YOLK_IR_CONTROL_TEXT_PRINTER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/control/procedure.h"
#include "ir/numpy_printer.h"
#include "ir/printer.h"

namespace yolk::ir {

// A whole file, which computes the same results from the same parameters.
std::string ToToy(const Procedure& procedure, PrintOptions options = {});

// As for a program. The lines within a loop or a branch are indented, and a
// Fail raises. Internal.
absl::StatusOr<NumPySource> ToNumPy(
    const Procedure& procedure, const std::vector<std::string>& inputs,
    const std::vector<std::string>& taken_names);

}  // namespace yolk::ir

#endif  // YOLK_IR_CONTROL_TEXT_PRINTER_H_
