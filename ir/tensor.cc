#include "ir/tensor.h"

#include <cmath>
#include <limits>
#include <type_traits>

#include "absl/strings/str_cat.h"
#include "support/check.h"
#include "support/memory.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

// Calls `visit` with a reference to one element, of its type in C++.
template <typename AnyTensor, typename Visitor>
auto VisitElement(AnyTensor& tensor, int64_t index, Visitor visit) {
  const auto as = [&]<typename T>(T /*example*/) {
    using Element = std::conditional_t<std::is_const_v<AnyTensor>, const T, T>;
    return visit(static_cast<Element*>(tensor.data())[index]);
  };
  switch (tensor.type().dtype) {
    case DType::kF32:
      return as(float{});
    case DType::kF64:
      return as(double{});
    case DType::kBool:
      if constexpr (std::is_const_v<AnyTensor>) {
        // Any byte but zero is true.
        return visit(
            uint8_t{static_cast<const uint8_t*>(tensor.data())[index] != 0});
      }
      [[fallthrough]];
    case DType::kU8:
      return as(uint8_t{});
    case DType::kU16:
      return as(uint16_t{});
    case DType::kU32:
      return as(uint32_t{});
    case DType::kU64:
      return as(uint64_t{});
    case DType::kI8:
      return as(int8_t{});
    case DType::kI16:
      return as(int16_t{});
    case DType::kI32:
      return as(int32_t{});
    case DType::kI64:
      return as(int64_t{});
  }
  YOLK_UNREACHABLE();
}

// Toward zero. What does not fit gives the least value, as it does on x86.
template <typename Integer>
Integer Truncate(double value) {
  constexpr Integer kLeast = std::numeric_limits<Integer>::min();
  return std::abs(value) < -double{kLeast} ? static_cast<Integer>(value)
                                           : kLeast;
}

template <typename To, typename From>
To Convert(From value) {
  if constexpr (std::is_floating_point_v<To> || std::is_integral_v<From>) {
    return static_cast<To>(value);
  } else if constexpr (sizeof(To) < 4 || std::is_same_v<To, int32_t>) {
    return static_cast<To>(Truncate<int32_t>(value));
  } else {
    // The upper half of u64's range has the bits of the negative numbers.
    const bool wraps = std::is_same_v<To, uint64_t> && value >= 0x1p63;
    return static_cast<To>(Truncate<int64_t>(wraps ? value - 0x1p64 : value));
  }
}

template <typename From>
void Assign(Tensor& tensor, int64_t index, From value) {
  if (tensor.type().dtype == DType::kBool) value = value != 0;
  VisitElement(tensor, index,
               [&]<typename To>(To& element) { element = Convert<To>(value); });
}

}  // namespace

absl::StatusOr<Tensor> Tensor::Allocate(Type type) {
  YOLK_RETURN_IF_ERROR(CheckShape(type.shape));
  if (!type.shape.is_constant()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the size of ", ToString(type), " is not known"));
  }
  Buffer elements = AllocateBuffer(type.bytes());
  if (elements == nullptr) {
    return absl::ResourceExhaustedError(
        absl::StrCat("out of memory for a tensor of type ", ToString(type),
                     " (", type.bytes(), " bytes)"));
  }
  return Tensor(std::move(type), std::move(elements));
}

Tensor Tensor::Of(Type type, absl::Span<const double> values) {
  absl::StatusOr<Tensor> tensor = Allocate(std::move(type));
  YOLK_CHECK(tensor.ok() && tensor->size() == std::ssize(values));
  for (size_t i = 0; i < values.size(); ++i) tensor->Set(i, values[i]);
  return *std::move(tensor);
}

Tensor Tensor::OfIntegers(Type type, absl::Span<const int64_t> values) {
  absl::StatusOr<Tensor> tensor = Allocate(std::move(type));
  YOLK_CHECK(tensor.ok() && tensor->size() == std::ssize(values));
  for (size_t i = 0; i < values.size(); ++i) tensor->SetInteger(i, values[i]);
  return *std::move(tensor);
}

double Tensor::Get(int64_t index) const {
  return VisitElement(*this, index, [](auto x) -> double { return x; });
}

void Tensor::Set(int64_t index, double value) { Assign(*this, index, value); }

int64_t Tensor::GetInteger(int64_t index) const {
  return VisitElement(*this, index, [](auto x) { return Convert<int64_t>(x); });
}

void Tensor::SetInteger(int64_t index, int64_t value) {
  Assign(*this, index, value);
}

void Tensor::SetFrom(int64_t index, const Tensor& source, int64_t from) {
  VisitElement(source, from, [&](auto x) { Assign(*this, index, x); });
}

std::optional<double> Tensor::Uniform() const {
  const absl::string_view all = bytes();
  const size_t width = SizeOf(type_.dtype);
  if (all.empty() || all.substr(width) != all.substr(0, all.size() - width)) {
    return std::nullopt;
  }
  const double value = Get(0);
  if (!IsFloat(type_.dtype) && std::abs(value) >= 0x1p53) return std::nullopt;
  return value;
}

}  // namespace yolk::ir
