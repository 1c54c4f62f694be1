// Internal. What the subscripts of an einsum say of its operands.

#ifndef YOLK_IR_NUMPY_EINSUM_LABELS_H_
#define YOLK_IR_NUMPY_EINSUM_LABELS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/type.h"

namespace yolk::ir::numpy {

// A label for each axis. They are numbered from 0 with no gaps.
struct EinsumLabels {
  std::vector<Dims> operands;
  Dims result;
  // By label. An operand's own extent is 1, or must agree with this.
  Shape extents;
};

absl::StatusOr<EinsumLabels> ParseEinsum(absl::string_view subscripts,
                                         absl::Span<const Type> operands);

}  // namespace yolk::ir::numpy

#endif  // YOLK_IR_NUMPY_EINSUM_LABELS_H_
