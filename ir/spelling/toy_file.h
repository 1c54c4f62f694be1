// Internal. The parts of a Toy file that stand around its statements.

#ifndef YOLK_IR_SPELLING_TOY_FILE_H_
#define YOLK_IR_SPELLING_TOY_FILE_H_

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "ir/program.h"

namespace yolk::ir::spelling {

std::vector<std::string> ReservedInToy();

// The declarations that the programs need, and then the line that opens main.
std::string Opening(absl::Span<const Program* const> programs,
                    absl::Span<const Parameter> parameters);

// Prints the first `num_printed` outputs, returns the others and closes main.
std::string Ending(absl::Span<const std::string> outputs, int num_printed);

}  // namespace yolk::ir::spelling

#endif  // YOLK_IR_SPELLING_TOY_FILE_H_
