// The symbols in operations and programs, and their replacement by numbers.

#ifndef YOLK_IR_SIZES_H_
#define YOLK_IR_SIZES_H_

#include <set>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "ir/extent.h"
#include "ir/op.h"
#include "ir/program.h"
#include "ir/type.h"
#include "ir/view.h"

namespace yolk::ir {

using Symbols = std::set<Symbol>;

// Each adds the symbols that its first argument mentions. Those of an operation
// are in its attributes. A program's include those of unused parameters.
void CollectSymbols(Extent extent, Symbols& symbols);
void CollectSymbols(const Shape& shape, Symbols& symbols);
void CollectSymbols(const View& view, Symbols& symbols);
void CollectSymbols(const Op& op, Symbols& symbols);
void CollectSymbols(const Program& program, Symbols& symbols);

Symbols SymbolsOf(const auto& mentioner) {
  Symbols symbols;
  CollectSymbols(mentioner, symbols);
  return symbols;
}

using ExtentMap = absl::FunctionRef<Extent(Extent)>;

// With `map` applied to each extent in its attributes, constant ones included.
Op MapExtents(const Op& op, ExtentMap map);
// Fails if an operation then makes no sense.
absl::StatusOr<Program> MapExtents(const Program& program, ExtentMap map);

// Each has numbers in the place of the symbols that `sizes` has.
Shape WithSizes(Shape shape, const Sizes& sizes);
Type WithSizes(Type type, const Sizes& sizes);
View WithSizes(View view, const Sizes& sizes);
Op WithSizes(const Op& op, const Sizes& sizes);
// Fails if an operation makes no sense at these sizes.
absl::StatusOr<Program> WithSizes(const Program& program, const Sizes& sizes);

}  // namespace yolk::ir

#endif  // YOLK_IR_SIZES_H_
