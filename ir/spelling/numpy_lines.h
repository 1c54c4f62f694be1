// Internal. A whole program as NumPy statements, and what shares memory there.

#ifndef YOLK_IR_SPELLING_NUMPY_LINES_H_
#define YOLK_IR_SPELLING_NUMPY_LINES_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ir/program.h"
#include "ir/spelling/phrase.h"
#include "ir/spelling/statements.h"

namespace yolk::ir::spelling {

struct NumPyLines {
  struct Output {
    Phrase phrase;
    ValueId owner;  // Of its memory: itself, unless it is a view.
  };

  std::vector<std::string> lines;  // They change no input.
  std::vector<Output> outputs;
  std::vector<std::string> views;  // The lines' variables that hold one.
};

// Fails if NumPy lacks a function that `program` uses.
absl::Status CheckNumPyFunctions(const Program& program);

// `inputs` has a primary for each parameter. Requires CheckNumPyFunctions.
NumPyLines SpellNumPyLines(Program program,
                           absl::Span<const std::string> inputs, Names& names);

// `input` under the cast that it needs if it may be a Python number, which
// raises where NumPy's gives an infinity, and does not wrap around.
std::string AsNumPyValue(const std::string& input, const Type& type);

// An array that shares no memory with `x`.
inline Phrase Copied(const Phrase& x) { return Call("np.array", x); }

}  // namespace yolk::ir::spelling

#endif  // YOLK_IR_SPELLING_NUMPY_LINES_H_
