#include "ir/type.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace yolk::ir {
namespace {

std::string Joined(const Shape& shape) {
  return absl::StrJoin(shape, ",", [](std::string* text, Extent extent) {
    *text += ToString(extent);
  });
}

}  // namespace

std::optional<DType> FindDType(absl::string_view name) {
  for (const DTypeInfo& info : kDTypeTable) {
    if (info.name == name) return info.dtype;
  }
  return std::nullopt;
}

Dims Shape::constants() const {
  Dims numbers(size());
  std::ranges::transform(*this, numbers.begin(), &Extent::constant);
  return numbers;
}

absl::Status CheckShape(const Shape& shape) {
  // A stride is a product of extents, and has about the product of their terms.
  constexpr size_t kMaxTerms = 256;
  if (shape.size() > kMaxRank) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "rank ", shape.size(), " is above the limit of ", kMaxRank));
  }
  int64_t elements = 1;
  size_t terms = 1;
  for (const Extent extent : shape) {
    if (SurelyLess(extent, 0)) {
      return absl::InvalidArgumentError(
          absl::StrCat("shape ", ToString(shape), " has a negative extent"));
    }
    if (!extent.is_constant()) {
      terms *= extent.terms().size();
      if (terms <= kMaxTerms) continue;
      return absl::ResourceExhaustedError(absl::StrCat(
          "shape ", ToString(shape), " has too many sums of run-time sizes"));
    }
    if (extent.constant() > kMaxElements / elements) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "shape ", ToString(shape), " is above the limit of 2^48 elements"));
    }
    elements *= std::max<int64_t>(extent.constant(), 1);
  }
  return absl::OkStatus();
}

Extent NumElements(const Shape& shape) {
  Extent elements = 1;
  for (const Extent extent : shape) elements *= extent;
  return elements;
}

bool IsEmpty(const Shape& shape) {
  return std::ranges::any_of(shape, [](Extent n) { return n == 0; });
}

bool MayBeEmpty(const Shape& shape) {
  return !std::ranges::all_of(shape, [](Extent n) { return SurelyLess(0, n); });
}

Dims TypicalLengths(const Shape& shape) {
  Dims lengths(shape.size());
  std::ranges::transform(shape, lengths.begin(), TypicalLength);
  return lengths;
}

int64_t TypicalElements(const Shape& shape) {
  int64_t elements = 1;
  for (const Extent extent : shape) {
    if (__builtin_mul_overflow(elements, TypicalLength(extent), &elements))
      elements = kMaxElements;
  }
  return std::min(elements, kMaxElements);
}

std::string ToString(const Type& type) {
  const std::string prefix =
      type.dtype == DType::kF64
          ? ""
          : absl::StrCat(Name(type.dtype), type.shape.empty() ? ":" : ": ");
  return absl::StrCat("<", prefix, Joined(type.shape), ">");
}

std::string ToString(const Shape& shape) {
  return absl::StrCat("[", Joined(shape), "]");
}

}  // namespace yolk::ir
