// Functions of single elements.

#ifndef YOLK_IR_OPS_MAP_H_
#define YOLK_IR_OPS_MAP_H_

#include "absl/strings/string_view.h"
#include "ir/function.h"
#include "ir/ops/operation.h"

namespace yolk::ir {

// All operands have one shape and, but for the condition of kWhere, one element
// type.
struct Elementwise {
  Function function;

  absl::string_view name() const { return Info(function).name; }
  int arity() const { return Info(function).arity; }
  YOLK_OPERATION(Elementwise, function);
};

}  // namespace yolk::ir

#endif  // YOLK_IR_OPS_MAP_H_
