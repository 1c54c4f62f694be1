#include "frontend/tensor_builder.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "absl/strings/str_format.h"
#include "frontend/elements.h"
#include "frontend/limits.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/indexing.h"
#include "ir/numpy/layout.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

using ir::DType;
using ir::ToString;
using ir::ValueId;
using ir::numpy::Refuse;

// The bits of an integer or a boolean type, less any sign.
int ValueBits(DType dtype) {
  return dtype == DType::kBool ? 1 : 8 * SizeOf(dtype) - IsSigned(dtype);
}

// Whether `wide` has every value of `narrow`. Neither is a float.
bool Holds(DType wide, DType narrow) {
  return ValueBits(wide) >= ValueBits(narrow) &&
         (IsSigned(wide) || !IsSigned(narrow));
}

}  // namespace

DType PromoteIntegers(DType a, DType b) {
  std::optional<DType> narrowest;
  for (const ir::DTypeInfo& info : ir::kDTypeTable) {
    const DType next = info.dtype;
    if (IsFloat(next) || !Holds(next, a) || !Holds(next, b)) continue;
    if (!narrowest || ValueBits(next) < ValueBits(*narrowest)) narrowest = next;
  }
  return narrowest.value_or(DType::kF64);
}

ValueId TensorBuilder::Constant(const ir::Tensor& value) {
  const auto [entry, is_new] = constants_.try_emplace(value.data());
  if (is_new) entry->second = arrays_.Constant(value);
  return entry->second;
}

TensorValue TensorBuilder::Literal(const ast::Literal& literal) {
  TensorValue x{Constant(literal.value),
                literal.all_digits ? Typing::kDigits : Typing::kLiteral};
  if (literal.exact) x.exact = Constant(*literal.exact);
  return x;
}

// By a lookup, which fails if it needs an element and there is none.
ir::numpy::ValueOr TensorBuilder::StretchUnits(ValueId x,
                                               const ir::Shape& shape) {
  if (units_.empty()) return x;
  const ir::Shape own = arrays_.shape(x);
  for (size_t back = 1; back <= std::min(own.size(), shape.size()); ++back) {
    const size_t axis = own.size() - back;
    const ir::Extent wanted = shape[shape.size() - back];
    if (!units_.contains(own[axis]) || wanted == 1 || units_.contains(wanted))
      continue;
    YOLK_ASSIGN_OR_RETURN(
        const ValueId zeros,
        ir::numpy::BroadcastTo(arrays_, arrays_.Scalar(DType::kI64, 0),
                               {wanted}));
    YOLK_ASSIGN_OR_RETURN(x, ir::numpy::Take(arrays_, x, zeros, axis));
  }
  return x;
}

TensorBuilder::Survey TensorBuilder::Surveyed(const TensorValue& x) {
  if (!x.is_literal()) return {};
  if (x.varies) return {.is_whole = true};
  ValueId source = x.id;
  while (ir::IsLayout(arrays_.node(source).op) && !surveys_.contains(source)) {
    source = arrays_.node(source).operands[0];
  }
  const auto [entry, is_new] = surveys_.try_emplace(source);
  Survey& survey = entry->second;
  const auto elements = is_new ? arrays_.Known(source) : std::nullopt;
  if (elements) survey.is_known = survey.is_whole = true;
  for (int64_t i = 0; elements && i < elements->size(); ++i) {
    const double element = elements->Get(i);
    survey.is_whole &= std::isfinite(element) && element == std::floor(element);
    survey.least = std::min(survey.least, element);
    survey.greatest = std::max(survey.greatest, element);
  }
  return surveys_.try_emplace(x.id, Survey(survey)).first->second;
}

bool TensorBuilder::IsWhole(const TensorValue& x) {
  return Surveyed(x).is_whole;
}

bool TensorBuilder::Fits(const TensorValue& x, DType dtype) {
  if (x.varies) return dtype == DType::kI64;
  const Survey survey = Surveyed(x);
  if (x.exact) {
    return arrays_.dtype(*x.exact) == dtype ||
           (dtype == DType::kU64 && survey.least == 0);
  }
  const double end = std::ldexp(1, ValueBits(dtype));
  return survey.is_whole && survey.greatest < end &&
         survey.least >= (IsSigned(dtype) ? -end : 0);
}

absl::StatusOr<DType> TensorBuilder::CommonDType(
    absl::string_view name, absl::Span<const TensorValue> operands) {
  std::optional<DType> real;
  std::optional<DType> integer;
  for (const TensorValue& x : operands) {
    if (x.typing != Typing::kFixed) continue;
    const DType own = arrays_.dtype(x.id);
    if (!IsFloat(own)) {
      if (integer == DType::kF64) continue;
      integer = integer ? PromoteIntegers(*integer, own) : own;
    } else if (real && own != *real) {
      return Refuse(Quote(name), " cannot mix ", Name(*real), " and ",
                    Name(own),
                    "; convert an operand with f32(...) or f64(...)");
    } else {
      real = own;
    }
  }
  if (real || !integer) return real.value_or(DType::kF64);
  for (const TensorValue& x : operands) {
    if (x.typing == Typing::kFixed) continue;
    if (x.is_literal() && !x.varies && !Surveyed(x).is_known) {
      return Refuse(Quote(name), " mixes ", Name(*integer), " with literals ",
                    ToString(arrays_.type(x.id)),
                    " too many to work out now; convert them with i64(...) or "
                    "f64(...)");
    }
    if (!IsWhole(x)) return DType::kF64;
    // As in NumPy, `mask * 2` is i64 and `mask * 2.0` is f64.
    if (integer == DType::kBool) {
      if (x.typing != Typing::kDigits) return DType::kF64;
      integer = DType::kI64;
    }
  }
  return *integer;
}

ir::numpy::ValueOr TensorBuilder::Cast(const TensorValue& x, DType dtype) {
  ValueId source = x.id;
  if (IsInteger(dtype) && x.exact) {
    source = *x.exact;
  } else if (IsInteger(dtype) && x.varies && has_sizes() &&
             arrays_.rank(x.id) == 0) {
    source = InIntegers(arrays_, x.id).value_or(x.id);
  } else if (IsInteger(dtype) && x.typing == Typing::kDigits) {
    const Survey survey = Surveyed(x);
    if (survey.is_whole &&
        std::max(-survey.least, survey.greatest) >= kExactIntegers) {
      return Refuse(
          "literals are computed in f64, which may have rounded this one; "
          "compute it in integers, as in '",
          Name(dtype), "(2) ** 60 + 1'");
    }
  }
  if (arrays_.dtype(source) == dtype) return source;
  const auto [entry, is_new] = casts_.try_emplace({source, dtype});
  if (is_new) entry->second = ir::numpy::Cast(arrays_, source, dtype);
  return entry->second;
}

ir::numpy::ValueOr TensorBuilder::Adapt(const TensorValue& x, DType dtype) {
  if (!x.is_literal() || IsFloat(dtype) || Fits(x, dtype)) {
    return Cast(x, dtype);
  }
  if (x.varies)
    return Cast({ir::numpy::Cast(arrays_, x.id, DType::kI64)}, dtype);
  const Survey survey = Surveyed(x);
  if (!survey.is_whole) {
    return Refuse("the literal ", ToString(arrays_.type(x.id)),
                  " must hold whole numbers to be ", Name(dtype));
  }
  const bool too_low =
      survey.least < 0 && (!IsSigned(dtype) || -survey.least > survey.greatest);
  return Refuse(absl::StrFormat("the literal %.15g does not fit in %s",
                                too_low ? survey.least : survey.greatest,
                                Name(dtype)));
}

TensorValue TensorBuilder::Rearranged(TensorValue x, ValueId id) {
  if (x.is_literal() && !arrays_.shape(id).is_constant()) {
    if (x.exact) x.typing = Typing::kFloat;
    x.varies = IsWhole(x);
    return {id, x.varies ? x.typing : Typing::kFloat, {}, x.varies};
  }
  x.id = id;
  return x;
}

absl::StatusOr<TensorValue> TensorBuilder::Initialize(
    const ast::Declaration& variable, const ir::Shape& shape, TensorValue x) {
  YOLK_ASSIGN_OR_RETURN(x, TakeDType(variable, x));
  YOLK_RETURN_IF_ERROR(ir::CheckShape(shape));
  const ir::Type given = arrays_.type(x.id);
  const ir::Type wanted{given.dtype, shape};
  const bool fills = given.elements() == 1 && wanted.elements() != 1;
  if (!fills && shape.is_constant() && given.shape.is_constant() &&
      given.elements() != wanted.elements()) {
    return Refuse(Quote(variable.name), " is declared ", ToString(wanted), " (",
                  Count(wanted.elements(), "element"), "), but its value is ",
                  ToString(given), " (", Count(given.elements(), "element"),
                  ")");
  }
  const auto shaped = [&](ValueId id) -> ir::numpy::ValueOr {
    if (!fills) return ir::numpy::Reshape(arrays_, id, shape);
    YOLK_ASSIGN_OR_RETURN(id, ir::numpy::Reshape(arrays_, id, {}));
    return ir::numpy::BroadcastTo(arrays_, id, shape);
  };
  YOLK_ASSIGN_OR_RETURN(const ValueId id, shaped(x.id));
  x = Rearranged(x, id);
  if (x.exact) {
    YOLK_ASSIGN_OR_RETURN(x.exact, shaped(*x.exact));
  }
  return x;
}

absl::StatusOr<TensorValue> TensorBuilder::Pass(
    const ast::Declaration& parameter, const ir::Shape& shape, TensorValue x) {
  YOLK_ASSIGN_OR_RETURN(x, TakeDType(parameter, x));
  const ir::Type given = arrays_.type(x.id);
  const ir::Type wanted{given.dtype, shape};
  if (given == wanted) return x;
  absl::Status error =
      Refuse(Quote(parameter.name), " is declared ", ToString(wanted),
             ", but its argument is ", ToString(given));
  if (given.rank() != wanted.rank()) return error;
  YOLK_ASSIGN_OR_RETURN(const ValueId id,
                        ir::numpy::Conform(arrays_, x.id, shape, error));
  return Rearranged(x, id);
}

absl::StatusOr<TensorValue> TensorBuilder::TakeDType(
    const ast::Declaration& declaration, TensorValue x) {
  const std::optional<DType> wanted = declaration.annotation->dtype;
  if (!wanted) return x;
  const DType given = arrays_.dtype(x.id);
  const bool adapts = IsFloat(*wanted)
                          ? x.typing != Typing::kFixed || !IsFloat(given)
                          : !IsFloat(given) && Holds(*wanted, given);
  if (!adapts && !x.is_literal() && given != *wanted) {
    return Refuse(Quote(declaration.name), " is declared ", Name(*wanted),
                  ", but its value is ", Name(given), "; convert it with ",
                  Name(*wanted), "(...)");
  }
  YOLK_ASSIGN_OR_RETURN(const ValueId id, Adapt(x, *wanted));
  return TensorValue{id};
}

}  // namespace yolk::frontend
