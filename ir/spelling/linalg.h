// Internal. How Toy writes the operations of ir/ops/linalg.h.

#ifndef YOLK_IR_SPELLING_LINALG_H_
#define YOLK_IR_SPELLING_LINALG_H_

#include <concepts>

#include "ir/program.h"
#include "ir/spelling/phrase.h"
#include "ir/spelling/spelling.h"

namespace yolk::ir::spelling {

template <typename T>
concept UsesMatrix = std::same_as<T, Invert> || std::same_as<T, Solve> ||
                     std::same_as<T, Determinant>;

Phrase SpellUse(const SpellingContext& context, const Invert& op,
                const Node& self);
Phrase SpellUse(const SpellingContext& context, const Solve& op,
                const Node& self);
Phrase SpellUse(const SpellingContext& context, const Determinant& op,
                const Node& self);

}  // namespace yolk::ir::spelling

#endif  // YOLK_IR_SPELLING_LINALG_H_
