// Internal. Basic and advanced indexing, to read and to write.
//
// An index out of range is an error from these functions if it is known, and
// otherwise from the call of the program.

#ifndef YOLK_IR_NUMPY_INDEXING_H_
#define YOLK_IR_NUMPY_INDEXING_H_

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "absl/types/span.h"
#include "ir/function.h"
#include "ir/numpy/array_builder.h"

namespace yolk::ir::numpy {

// Integers of any type and rank, or a mask.
struct IndexArray {
  ValueId value;
};
// `start:stop:step`. The bounds are clamped, as Python's are.
struct Range {
  // An array here is an integer scalar.
  using Bound = std::variant<Extent, IndexArray>;

  std::optional<Bound> start;
  std::optional<Bound> stop;
  std::optional<int64_t> step;
};
struct NewAxis {};
struct Ellipsis {};

// What stands between two commas in `x[...]`.
using Subscript = std::variant<Extent, Range, NewAxis, Ellipsis, IndexArray>;
using Subscripts = absl::Span<const Subscript>;

// `x[subscripts]`.
ValueOr Index(ArrayBuilder& b, ValueId x, Subscripts subscripts);

// What `x` holds after `x[subscripts] = values`. The values have the element
// type of `x`, and are broadcast. Of two writes to an element, the later stays.
ValueOr Assign(ArrayBuilder& b, ValueId x, Subscripts subscripts,
               ValueId values);

// What `x` holds after `ufunc.at(x, subscripts, values)`, for a `function` of
// two operands. An element that is named twice has it applied twice.
ValueOr ApplyAt(ArrayBuilder& b, Function function, ValueId x,
                Subscripts subscripts, ValueId values);

// With no `axis`, from `x` flattened.
ValueOr Take(ArrayBuilder& b, ValueId x, ValueId indices,
             std::optional<int64_t> axis);

// For each axis of `x`, the positions in i64 of the elements that are not zero.
absl::StatusOr<std::vector<ValueId>> Nonzero(ArrayBuilder& b, ValueId x);

}  // namespace yolk::ir::numpy

#endif  // YOLK_IR_NUMPY_INDEXING_H_
