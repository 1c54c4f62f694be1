#include "ir/ops/source.h"

#include "ir/derivative/cotangent.h"

namespace yolk::ir {

using derivative::Cotangent;
using derivative::Site;

absl::StatusOr<Type> Input::Infer(OperandTypes) const {
  return internal::Checked(type);
}

Form Input::AsForm(OperandTypes) const {
  return form::Source{.kind = form::Source::kParameter, .parameter = index};
}

CotangentOr Input::PullBack(const Cotangent& g, const Site& at) const {
  return Zero(g, at);
}

absl::StatusOr<Type> Constant::Infer(OperandTypes) const {
  return value.type();
}

Form Constant::AsForm(OperandTypes) const {
  return form::Source{.kind = form::Source::kConstant, .constant = &value};
}

CotangentOr Constant::PullBack(const Cotangent& g, const Site& at) const {
  return Zero(g, at);
}

absl::StatusOr<Type> Arange::Infer(OperandTypes) const {
  return internal::Checked({DType::kI64, {count}});
}

Form Arange::AsForm(OperandTypes) const {
  return form::Source{form::Source::kPositions};
}

CotangentOr Arange::PullBack(const Cotangent& g, const Site& at) const {
  return Zero(g, at);
}

absl::StatusOr<Type> Size::Infer(OperandTypes) const {
  return Type{DType::kI64, {}};
}

Form Size::AsForm(OperandTypes) const {
  return form::Source{.kind = form::Source::kSize, .size = extent};
}

CotangentOr Size::PullBack(const Cotangent& g, const Site& at) const {
  return Zero(g, at);
}

}  // namespace yolk::ir
