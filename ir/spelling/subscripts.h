// Internal. Slices as what stands between the brackets of `x[...]`.

#ifndef YOLK_IR_SPELLING_SUBSCRIPTS_H_
#define YOLK_IR_SPELLING_SUBSCRIPTS_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "ir/op.h"
#include "ir/type.h"

namespace yolk::ir::spelling {

// "[1:-1, ::2]", for an array of shape `whole`. Each of the axes `dropped`, of
// which the slice has one element, gets an integer.
std::string Subscripts(const Slice& slice, const Shape& whole,
                       const Dims& dropped = {});

// "[:, indices]".
std::string Subscripts(int64_t axis, absl::string_view indices);

}  // namespace yolk::ir::spelling

#endif  // YOLK_IR_SPELLING_SUBSCRIPTS_H_
