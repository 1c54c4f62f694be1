#include "ir/ops/source.h"

namespace yolk::ir {

absl::StatusOr<Type> Input::Infer(OperandTypes) const {
  return internal::Checked(type);
}

Form Input::AsForm(OperandTypes) const {
  return form::Source{.kind = form::Source::kParameter, .parameter = index};
}

absl::StatusOr<Type> Constant::Infer(OperandTypes) const {
  return value.type();
}

Form Constant::AsForm(OperandTypes) const {
  return form::Source{.kind = form::Source::kConstant, .constant = &value};
}

absl::StatusOr<Type> Arange::Infer(OperandTypes) const {
  return internal::Checked({DType::kI64, {count}});
}

Form Arange::AsForm(OperandTypes) const {
  return form::Source{form::Source::kPositions};
}

}  // namespace yolk::ir
