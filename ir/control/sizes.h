// The symbols of a procedure.

#ifndef YOLK_IR_CONTROL_SIZES_H_
#define YOLK_IR_CONTROL_SIZES_H_

#include <map>

#include "absl/functional/function_ref.h"
#include "ir/control/procedure.h"
#include "ir/extent.h"
#include "ir/sizes.h"
#include "ir/type.h"

namespace yolk::ir {

// As in ir/sizes.h. A Compute's are those that it mentions, bound or not.
void CollectSymbols(const Window& window, Symbols& symbols);
void CollectSymbols(const Compute& compute, Symbols& symbols);
void CollectSymbols(const Procedure& procedure, Symbols& symbols);

// With `map(extent)` in the place of each extent, stride and offset.
Window MapExtents(Window window, ExtentMap map);

// With `replace(symbol)` in the place of each symbol.
Extent Substitute(Extent extent,
                  absl::FunctionRef<Extent(const Symbol&)> replace);

// Whether a variable of this type takes the size of what is assigned to it.
inline bool IsFlexible(const Type& type) { return !type.shape.is_constant(); }

// With each symbol that `renamed` has in its new form. No two may become one,
// and no `least` may change.
Procedure WithSymbols(Procedure procedure,
                      const std::map<Symbol, Symbol>& renamed);

}  // namespace yolk::ir

#endif  // YOLK_IR_CONTROL_SIZES_H_
