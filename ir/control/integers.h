// What is sure of the i64 scalars of a procedure that is being built. Internal.

#ifndef YOLK_IR_CONTROL_INTEGERS_H_
#define YOLK_IR_CONTROL_INTEGERS_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "ir/control/builder.h"
#include "ir/extent.h"
#include "ir/program.h"

namespace yolk::ir {

// It sees through sums and products, and knows the ranges of loop counters. So
// in `for i in range(n): for j in range(i)`, it takes `min(j, n)` for `j`.
class Integers {
 public:
  // `values` is the builder of `control`. Both must outlive it.
  Integers(Builder& values, ProcedureBuilder& control);
  ~Integers();

  // Like ProcedureBuilder::AddSize, but equal expressions give equal extents
  // however they are written, and `n - k` is one more than `n - k - 1`.
  // `typical` is a guess, for values that the loops' ranges say nothing of.
  Extent ExtentOf(ValueId value, int64_t typical, int64_t least);

  // Of a boolean scalar, if it is sure.
  std::optional<bool> TruthOf(ValueId condition);

 private:
  class Analysis;

  std::unique_ptr<Analysis> analysis_;
};

}  // namespace yolk::ir

#endif  // YOLK_IR_CONTROL_INTEGERS_H_
