// Internal. Constants as literals that read back bit for bit.

#ifndef YOLK_IR_SPELLING_CONSTANTS_H_
#define YOLK_IR_SPELLING_CONSTANTS_H_

#include <cstdint>
#include <string>

#include "ir/spelling/phrase.h"
#include "ir/tensor.h"

namespace yolk::ir::spelling {

// One element of a tensor of integers or booleans, in decimal.
std::string IntegerText(const Tensor& tensor, int64_t index);

// As a Toy value of literals alone, which has no element type of its own. An
// abridged one shows only its first elements.
Phrase Untyped(const Tensor& tensor, bool abridge);

// `untyped` under the cast that gives it `dtype`, if it needs one.
Phrase Typed(const Phrase& untyped, DType dtype);

// As a Python number, or as nested lists of them. Requires an element.
Phrase InPython(const Tensor& tensor);

}  // namespace yolk::ir::spelling

#endif  // YOLK_IR_SPELLING_CONSTANTS_H_
