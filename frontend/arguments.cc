#include "frontend/arguments.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontend/elements.h"
#include "frontend/limits.h"
#include "ir/axes.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/layout.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::frontend {

using ir::DType;
using ir::ValueId;
using ir::ValueIds;
using ir::numpy::Refuse;

namespace {

// Whether the builtin, or the method of `x.at[i]`, gives whole numbers for
// whole numbers. A plain subscript has no name.
bool KeepsWholeNumbers(absl::string_view name) {
  constexpr absl::string_view kNames[] = {
      "+",           "-",         "*",       "//",     "%",      "abs",
      "maximum",     "minimum",   "where",   "sum",    "prod",   "max",
      "min",         "cumsum",    "cumprod", "cummax", "cummin", "transpose",
      "reshape",     "broadcast", "concat",  "stack",  "pad",    "take",
      "scatter_add", "[...]",     "var",     "",       "set",    "add",
      "mul"};
  return std::ranges::find(kNames, name) != std::end(kNames);
}

}  // namespace

void Arguments::NoteOperand(const TensorValue& x) {
  varies_ |= x.varies;
  typing_ =
      std::max(typing_, IsFloat(b.dtype(x.id)) ? x.typing : Typing::kFloat);
}

DType Arguments::CommonDType(absl::Span<const TensorValue> operands) {
  const absl::StatusOr<DType> dtype = tensors_.CommonDType(name, operands);
  Fail(dtype.status());
  return dtype.value_or(DType::kF64);
}

ValueId Arguments::Adapted(const TensorValue& x, DType dtype) {
  NoteOperand(x);
  const ir::numpy::ValueOr adapted = tensors_.Adapt(x, dtype);
  Fail(adapted.status());
  return adapted.ok() ? *adapted : ir::numpy::Cast(b, x.id, dtype);
}

ValueIds Arguments::Adapted(absl::Span<const TensorValue> operands,
                            DType dtype) {
  ValueIds adapted;
  for (const TensorValue& x : operands) adapted.push_back(Adapted(x, dtype));
  return adapted;
}

ValueId Arguments::Tensor(int i) {
  NoteOperand(values_[i]);
  return values_[i].id;
}

ValueId Arguments::Converted(int i, DType dtype) {
  const ir::numpy::ValueOr cast = tensors_.Cast(values_[i], dtype);
  Fail(cast.status());
  varies_ |= values_[i].varies;
  typing_ = std::max(
      typing_, values_[i].is_literal() ? values_[i].typing : Typing::kFloat);
  return cast.value_or(values_[i].id);
}

ValueId Arguments::Widened(int i) {
  const DType own = b.dtype(values_[i].id);
  if (IsFloat(own)) return Tensor(i);
  const bool is_unsigned = Info(own).kind == ir::DTypeInfo::kUnsigned;
  return Adapted(values_[i], is_unsigned ? DType::kU64 : DType::kI64);
}

ValueIds Arguments::Promoted(int begin, int end) {
  const auto operands = values_.subspan(begin, end - begin);
  return Adapted(operands, CommonDType(operands));
}

ValueIds Arguments::Floats(int count) {
  std::vector<TensorValue> floats;
  for (const TensorValue& x : values_.first(count)) {
    if (IsFloat(b.dtype(x.id))) floats.push_back(x);
  }
  return Adapted(values_.first(count), CommonDType(floats));
}

bool Arguments::AreWhole() const {
  return std::ranges::all_of(
      values_, [&](const TensorValue& x) { return tensors_.IsWhole(x); });
}

ValueIds Arguments::Bits() {
  const DType dtype = AreWhole() ? DType::kI64 : CommonDType(values_);
  if (IsFloat(dtype)) {
    Fail(
        Refuse(Quote(name), " takes booleans and integers, not ", Name(dtype)));
  }
  return Adapted(values_, dtype);
}

ValueIds Arguments::Comparable() {
  DType dtype = CommonDType(values_);
  for (const TensorValue& x : values_) {
    if (IsFloat(dtype) || !x.is_literal() || tensors_.Fits(x, dtype)) continue;
    dtype = tensors_.Fits(x, DType::kI64) ? PromoteIntegers(dtype, DType::kI64)
                                          : DType::kF64;
  }
  return Adapted(values_, dtype);
}

std::pair<ValueId, ValueId> Arguments::ArrayAndValues(int array, int values) {
  const TensorValue& x = values_[array];
  const TensorValue& y = values_[values];
  const bool stays = !IsFloat(b.dtype(x.id)) &&
                     (!IsFloat(b.dtype(y.id)) || tensors_.IsWhole(y));
  const DType dtype = stays ? b.dtype(x.id) : CommonDType({x, y});
  return {Adapted(x, dtype), Adapted(y, dtype)};
}

ValueId Arguments::Indices(int i) {
  const TensorValue& x = values_[i];
  if (tensors_.IsWhole(x)) return Adapted(x, DType::kI64);
  if (x.is_literal()) {
    Fail(Refuse("the indices of ", ToString(b.type(values_[0].id)),
                " must be whole numbers; convert them with i64(...)"));
  } else if (IsFloat(b.dtype(x.id))) {
    Fail(Refuse("indices must be integers, not ", Name(b.dtype(x.id)),
                "; declare them as in 'ids<i64: 9>', or convert them with "
                "i64(...)"));
  }
  return Tensor(i);
}

ValueId Arguments::Mask(int i) {
  const ValueId mask = Converted(i, DType::kBool);
  if (!b.Known(mask)) Fail(tensors_.UseSizes());
  return mask;
}

ValueId Arguments::Stretched(ValueId x, const ir::Shape& shape) {
  const ir::numpy::ValueOr stretched = tensors_.StretchUnits(x, shape);
  Fail(stretched.status());
  return stretched.value_or(x);
}

ValueIds Arguments::Stretched(ValueIds operands) {
  if (!tensors_.has_sizes()) return operands;
  for (ValueId& x : operands) {
    for (const ValueId other : operands) x = Stretched(x, b.shape(other));
  }
  return operands;
}

std::string Arguments::Describe(int i) const {
  if (!role_.empty()) return std::string(role_);
  constexpr absl::string_view kOrdinals[] = {"first", "second", "third",
                                             "fourth"};
  return absl::StrCat("the ", kOrdinals[std::max(i - num_packed_ + 1, 0)],
                      " argument of ", Quote(name));
}

std::optional<ir::Tensor> Arguments::WholeNumbers(int i, int max_rank,
                                                  absl::string_view wanted,
                                                  bool clamp) {
  if (i >= size()) return std::nullopt;
  const auto refuse = [&](const auto&... pieces) {
    Fail(Refuse(Describe(i), pieces...));
    return std::nullopt;
  };
  const ir::Type type = b.type(values_[i].id);
  const std::optional<ir::Tensor> known =
      type.rank() <= max_rank ? b.Known(values_[i].id) : std::nullopt;
  if (!known) {
    const bool is_extremum = name == "max" || name == "min";
    Fail(NotKnownError(absl::StrCat(
        Describe(i), " must be ", wanted,
        is_extremum
            ? absl::StrCat("; to compare two tensors, use '", name, "imum'")
            : "")));
    return std::nullopt;
  }
  if (known->size() > std::max(max_rank, 1) * ir::kMaxRank) {
    return refuse(" is longer than the limit on rank, ", ir::kMaxRank);
  }
  constexpr auto kLargest = static_cast<double>(ir::kMaxElements);
  std::vector<double> numbers;
  for (int64_t k = 0; k < known->size(); ++k) {
    const double number = known->Get(k);
    if (number != std::floor(number)) {
      return refuse(" must hold whole numbers, not ", number);
    }
    if (!clamp && std::abs(number) > kLargest) {
      return refuse(" is above the limit of 2^48 elements");
    }
    numbers.push_back(std::clamp(number, -kLargest, kLargest));
  }
  return ir::Tensor::Of({DType::kI64, type.shape}, numbers);
}

std::optional<int64_t> Arguments::Integer(int i) {
  const auto number = WholeNumbers(i, 0, "a literal number such as 1");
  return number ? std::optional(number->GetInteger(0)) : std::nullopt;
}

std::optional<int64_t> Arguments::Step(int i) {
  const auto number =
      WholeNumbers(i, 0, "a literal number such as 1", /*clamp=*/true);
  return number ? std::optional(number->GetInteger(0)) : std::nullopt;
}

std::optional<ir::Dims> Arguments::List(int i) {
  const auto numbers = WholeNumbers(i, 1, "a literal list such as [1,0]");
  if (!numbers) return std::nullopt;
  const auto* first = static_cast<const int64_t*>(numbers->data());
  return ir::Dims(first, first + numbers->size());
}

bool Arguments::IsRunTimeInteger(int i) {
  if (i >= size()) return false;
  const TensorValue& x = values_[i];
  return (x.varies || IsInteger(b.dtype(x.id))) && !b.Known(x.id);
}

ValueIds Arguments::Integers(int i) {
  ValueIds integers;
  const ir::Type type = b.type(values_[i].id);
  if (!IsRunTimeInteger(i) || !type.shape.is_constant() ||
      type.elements() > 2 * ir::kMaxRank) {
    for (const int64_t number : List(i).value_or(ir::Dims{})) {
      integers.push_back(b.Scalar(DType::kI64, number));
    }
    return integers;
  }
  Fail(tensors_.UseSizes());
  for (int64_t k = 0; status_.ok() && k < type.elements(); ++k) {
    TensorValue element = values_[i];
    element.id = ElementOf(b, element.id, k);
    const ir::numpy::ValueOr integer = tensors_.Cast(element, DType::kI64);
    Fail(integer.status());
    if (integer.ok()) integers.push_back(*integer);
  }
  return integers;
}

std::optional<ir::Shape> Arguments::Extents(int i, int max_rank,
                                            absl::string_view wanted) {
  ir::Shape extents;
  if (!IsRunTimeInteger(i) || b.rank(values_[i].id) > max_rank) {
    const auto numbers = WholeNumbers(i, max_rank, wanted);
    if (!numbers) return std::nullopt;
    const auto* first = static_cast<const int64_t*>(numbers->data());
    return ir::Shape(first, first + numbers->size());
  }
  for (const ValueId x : Integers(i)) {
    // A known one may be the -1 of a reshape.
    if (const std::optional<ir::Tensor> known = b.Known(x)) {
      extents.push_back(known->GetInteger(0));
      continue;
    }
    const ir::numpy::ExtentOr length = ir::numpy::AsLength(b, x, kUsualLength);
    Fail(length.status());
    extents.push_back(length.value_or(0));
  }
  return status_.ok() ? std::optional(extents) : std::nullopt;
}

std::optional<ir::Extent> Arguments::Length(int i) {
  const auto length = Extents(i, 0, "a whole number such as 1 or n // 2");
  return length ? std::optional(length->front()) : std::nullopt;
}

std::optional<ir::Shape> Arguments::Lengths(int i) {
  return Extents(i, 1, "a list of whole numbers such as [n // 2,3]");
}

std::optional<ir::Shape> Arguments::Widths(int i) {
  return Extents(i, 2, "whole numbers such as [[1,1],[0,n]]");
}

std::optional<ir::numpy::Range::Bound> Arguments::Bound(int i) {
  if (IsRunTimeInteger(i) && b.rank(values_[i].id) == 0) {
    const ValueIds bound = Integers(i);
    if (bound.empty()) return std::nullopt;
    return ir::numpy::IndexArray{bound[0]};
  }
  const auto number =
      WholeNumbers(i, 0, "a whole number such as 1 or n // 2", /*clamp=*/true);
  if (!number) return std::nullopt;
  return ir::Extent(number->GetInteger(0));
}

ir::ValueId Arguments::NotEmpty(ir::ValueId x,
                                const std::optional<ir::Dims>& axes) {
  const ir::Type type = b.type(x);
  const auto reduced =
      ir::numpy::NormalizeAxes(axes.value_or(ir::Iota(type.rank())), type);
  if (!is_conditional || !reduced.ok() ||
      !ir::IsEmpty(Gather(type.shape, *reduced))) {
    return x;
  }
  Fail(tensors_.UseSizes());
  if (!tensors_.has_sizes()) return x;
  b.sizes()->Require(
      b.Scalar(ir::DType::kBool, 0), absl::StatusCode::kInvalidArgument,
      absl::StrCat("'", name, "' has no value over an empty axis of ",
                   ToString(type)));
  ir::Shape shape = type.shape;
  for (const int64_t axis : *reduced) shape[axis] = 1;
  return b.Emit(ir::Broadcast{shape, {}}, {b.Scalar(type.dtype, 0)});
}

absl::StatusOr<TensorValue> Arguments::Finish(
    const ir::numpy::ValueOr& result) const {
  YOLK_RETURN_IF_ERROR(status_);
  YOLK_RETURN_IF_ERROR(result.status());
  TensorValue x{*result,
                b.dtype(*result) == DType::kF64 ? typing_ : Typing::kFixed};
  if (!x.is_literal() || (!varies_ && b.shape(x.id).is_constant())) return x;
  if (tensors_.has_sizes() && b.rank(x.id) == 0) {
    // Of `shape(x)`, some extents may be known.
    x.id = ElementOf(b, x.id, 0);
    if (b.Known(x.id)) return x;
  }
  const auto is_whole = [&](const TensorValue& y) {
    return !y.is_literal() || tensors_.IsWhole(y);
  };
  x.varies = name == "shape" || (KeepsWholeNumbers(name) &&
                                 std::ranges::all_of(values_, is_whole));
  if (!x.varies) x.typing = Typing::kFloat;
  return x;
}

}  // namespace yolk::frontend
