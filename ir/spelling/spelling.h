// Internal. Toy's spelling of single operations, for the printer to put
// together.

#ifndef YOLK_IR_SPELLING_SPELLING_H_
#define YOLK_IR_SPELLING_SPELLING_H_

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

// Requires that `value` is no Input.
Phrase Spell(const SpellingContext& context, ValueId value);

}  // namespace yolk::ir::spelling

#endif  // YOLK_IR_SPELLING_SPELLING_H_
