#include "ir/ops/indexed.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

using internal::Refuse;

absl::Status CheckIndexType(const Type& indices) {
  if (indices.dtype == DType::kI64) return absl::OkStatus();
  return Refuse("indices must be i64, not ", Name(indices.dtype));
}

}  // namespace

absl::StatusOr<Type> Take::Infer(OperandTypes operands) const {
  Type result = *operands[0];
  const Type& indices = *operands[1];
  YOLK_RETURN_IF_ERROR(internal::CheckAxis(axis, result));
  YOLK_RETURN_IF_ERROR(CheckIndexType(indices));
  result.shape.insert(result.shape.erase(result.shape.begin() + axis),
                      indices.shape.begin(), indices.shape.end());
  return internal::Checked(std::move(result));
}

Form Take::AsForm(OperandTypes) const {
  return form::IndexedRead{static_cast<int>(axis)};
}

absl::StatusOr<Type> Scatter::Infer(OperandTypes operands) const {
  const Type& x = *operands[0];
  YOLK_ASSIGN_OR_RETURN(const Type wanted, Take{axis}.Infer(operands));
  if (*operands[2] != wanted) {
    return Refuse("scattering into ", ToString(x), " at ",
                  ToString(*operands[1]), " takes values of type ",
                  ToString(wanted), ", not ", ToString(*operands[2]));
  }
  const FunctionInfo& info = Info(function);
  if (info.arity != 2 || !info.Takes(x.dtype) || info.result) {
    return Refuse("'", info.name, "' cannot combine two elements of ",
                  Name(x.dtype), " into a third");
  }
  return x;
}

Form Scatter::AsForm(OperandTypes) const {
  return form::IndexedWrite{function, static_cast<int>(axis)};
}

absl::StatusOr<Type> WrapIndices::Infer(OperandTypes operands) const {
  YOLK_RETURN_IF_ERROR(CheckShape(shape));
  YOLK_RETURN_IF_ERROR(internal::CheckAxis(axis, {.shape = shape}));
  YOLK_RETURN_IF_ERROR(CheckIndexType(*operands[0]));
  return *operands[0];
}

Form WrapIndices::AsForm(OperandTypes operands) const {
  const int64_t count = operands[0]->elements();
  const int64_t bound = shape[axis];
  return form::Routine{
      .kind = form::Routine::kWrapIndices,
      .arguments = {count, bound},
      .operations = 2.0 * count,
      .failure_code = absl::StatusCode::kOutOfRange,
      .failure_message =
          absl::StrCat("index $0 is out of range for axis ", axis,
                       " of an array of shape ", ToString(shape)),
      .evaluate = [=](absl::Span<const Tensor> indices,
                      Tensor& result) -> std::optional<int64_t> {
        for (int64_t i = 0; i < count; ++i) {
          const int64_t index = indices[0].GetInteger(i);
          if (index < -bound || index >= bound) return index;
          result.SetInteger(i, index < 0 ? index + bound : index);
        }
        return std::nullopt;
      }};
}

}  // namespace yolk::ir
