// Internal. The spelling of single operations in each dialect, for a printer
// to put together.

#ifndef YOLK_IR_SPELLING_SPELLING_H_
#define YOLK_IR_SPELLING_SPELLING_H_

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "ir/program.h"
#include "ir/spelling/phrase.h"

namespace yolk::ir::spelling {

struct SpellingContext {
  const Program& program;
  // The phrase for a value that the spelling refers to.
  absl::FunctionRef<Phrase(ValueId)> refer;
  // Whether a value may go unmentioned, as a broadcast does that NumPy's rules
  // imply. Its operands are then referred to in its place.
  absl::FunctionRef<bool(ValueId)> may_absorb;
  bool abridge_constants = false;
};

// Each requires that `value` is no Input.
using Dialect = Phrase (*)(const SpellingContext& context, ValueId value);

Phrase SpellToy(const SpellingContext& context, ValueId value);

// A write becomes a statement that changes its first operand. Factors that are
// square are their matrix itself. Requires functions that have
// a NumPyName.
Phrase SpellNumPy(const SpellingContext& context, ValueId value);

// As in "np.arctan2" and "scipy.special.erf". Nullopt if neither library has
// it.
std::optional<std::string> NumPyName(Function function);
// As in "np.float32".
std::string NumPyName(DType dtype);

}  // namespace yolk::ir::spelling

#endif  // YOLK_IR_SPELLING_SPELLING_H_
