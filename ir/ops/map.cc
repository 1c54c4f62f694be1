#include "ir/ops/map.h"

namespace yolk::ir {

absl::StatusOr<Type> Elementwise::Infer(OperandTypes operands) const {
  using internal::Refuse;
  const Type& x = *operands.back();
  if (function == Function::kWhere) {
    if (*operands[0] != Type{DType::kBool, x.shape}) {
      return Refuse("'where' needs booleans of shape ", ToString(x.shape),
                    ", not ", ToString(*operands[0]));
    }
    operands.remove_prefix(1);
  }
  for (const Type* other : operands) {
    if (*other != x) {
      return Refuse("'", name(), "' needs operands of one type, not ",
                    ToString(*other), " and ", ToString(x));
    }
  }
  if (!Info(function).Takes(x.dtype)) {
    return Refuse("'", name(), "' does not take ", Name(x.dtype));
  }
  return Type{Info(function).result.value_or(x.dtype), x.shape};
}

Form Elementwise::AsForm(OperandTypes) const { return form::Map{function}; }

}  // namespace yolk::ir
