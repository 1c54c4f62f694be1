// The symbols in operations and programs, and their replacement by numbers.

#ifndef YOLK_IR_SIZES_H_
#define YOLK_IR_SIZES_H_

#include <set>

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

// Each has numbers in the place of the symbols that `sizes` has.
Shape WithSizes(Shape shape, const Sizes& sizes);
Type WithSizes(Type type, const Sizes& sizes);
View WithSizes(View view, const Sizes& sizes);
Op WithSizes(const Op& op, const Sizes& sizes);
// Fails if an operation makes no sense at these sizes.
absl::StatusOr<Program> WithSizes(const Program& program, const Sizes& sizes);

}  // namespace yolk::ir

#endif  // YOLK_IR_SIZES_H_
