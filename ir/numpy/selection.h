// Internal. Which elements subscripts select: NumPy's rules, apart from what is
// then done with those elements.

#ifndef YOLK_IR_NUMPY_SELECTION_H_
#define YOLK_IR_NUMPY_SELECTION_H_

#include <optional>

#include "absl/status/statusor.h"
#include "ir/numpy/array_builder.h"
#include "ir/numpy/indexing.h"
#include "ir/op.h"

namespace yolk::ir::numpy {

// All the index arrays, as one index into one axis.
struct Lookup {
  // The slice, reshaped to `split`, transposed by `gathering` and reshaped to
  // `merged`, has the indexed axes as its one axis `axis`.
  Shape split;
  Dims gathering;
  Shape merged;
  int axis;
  ValueId indices;  // In i64.
  // What is found has the shape `found`, and is then transposed by `placing`.
  Shape found;
  Dims placing;
};

// A slice, then perhaps a lookup, then a reshape that adds or drops unit axes.
// The slice is in range in every call: where that cannot be proved, its start
// and its length are new symbols, whose values are clamped. An integer that may
// be out of range is looked up.
struct Selection {
  Slice slice;
  std::optional<Lookup> lookup;
  Shape shape;
};

absl::StatusOr<Selection> Select(ArrayBuilder& b, const Type& type,
                                 Subscripts subscripts);

}  // namespace yolk::ir::numpy

#endif  // YOLK_IR_NUMPY_SELECTION_H_
