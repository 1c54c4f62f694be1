// The few forms that all operations take. Evaluation, fusion, cost and code
// generation are written per form, and know no operation by name. Internal.

#ifndef YOLK_IR_FORM_H_
#define YOLK_IR_FORM_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ir/function.h"
#include "ir/routine_kind.h"
#include "ir/tensor.h"
#include "ir/type.h"
#include "ir/view.h"

namespace yolk::ir {

class Builder;

// An index into Program::nodes.
using ValueId = int32_t;

namespace form {

// A value with no operands.
struct Source {
  enum Kind : uint8_t {
    kParameter,
    kConstant,
    kPositions,  // Each element is its own row-major position.
    kSize,
  };

  Kind kind;
  int parameter = 0;
  const Tensor* constant = nullptr;  // It belongs to the operation.
  Extent size;
};

// Applies a function to the operands' elements at each position.
struct Map {
  Function function;
};

// Picks elements of the one operand.
struct Movement {
  View view;  // Of the operand's row-major elements.
};

// Combines elements of one operand, or products of elements of two. Each axis
// of an operand has a label. Label i below the result's rank is axis i of the
// result, and the other labels are folded away, in any order.
struct Fold {
  Function function;
  Shape extents;                        // By label.
  absl::InlinedVector<Dims, 2> labels;  // By operand.
};

// Keeps each partial result of a fold, which goes along one axis in order.
struct Scan {
  Function function;
  int axis;
};

// Lays two operands end to end along an axis.
struct Pieces {
  int axis;
};

// The first operand, with the second written over a part of it.
struct Overwrite {
  View window;  // Of the first operand's row-major elements. It repeats none.
};

// Elements of the first operand, at the places along `axis` that the second
// gives. A negative index counts from the end, and one out of range fails.
struct IndexedRead {
  int axis;
};

// The first operand, with the third combined into the elements that an
// IndexedRead would give, in row-major order.
struct IndexedWrite {
  Function function;
  int axis;
};

// A call to the runtime, on whole row-major arrays. It may fail.
struct Routine {
  YolkRoutine kind;
  Shape arguments;
  double operations;  // Scalar ones, for the cost model.
  // What its failure says, with "$0" for the number that it reports, and "$n"
  // for each of `failure_sizes` in turn.
  absl::StatusCode failure_code;
  std::string failure_message;
  Shape failure_sizes;
  // The plain meaning, if it has no symbols. Returns the number to report if it
  // fails.
  std::function<std::optional<int64_t>(absl::Span<const Tensor>,
                                       Tensor& result)>
      evaluate;
};

// Means what a few other operations do, and exists so that rules can know it.
struct Composite {
  // Adds those operations, which are no composites, and returns the result.
  std::function<ValueId(Builder&, absl::Span<const ValueId> operands)> expand;
};

}  // namespace form

using Form =
    std::variant<form::Source, form::Map, form::Movement, form::Fold,
                 form::Scan, form::Pieces, form::Overwrite, form::IndexedRead,
                 form::IndexedWrite, form::Routine, form::Composite>;

}  // namespace yolk::ir

#endif  // YOLK_IR_FORM_H_
