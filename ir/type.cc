#include "ir/type.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace yolk::ir {

std::optional<DType> FindDType(absl::string_view name) {
  for (const DTypeInfo& info : kDTypeTable) {
    if (info.name == name) return info.dtype;
  }
  return std::nullopt;
}

absl::Status CheckShape(const Dims& shape) {
  if (shape.size() > kMaxRank) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "rank ", shape.size(), " is above the limit of ", kMaxRank));
  }
  int64_t elements = 1;
  for (const int64_t extent : shape) {
    if (extent < 0) {
      return absl::InvalidArgumentError(
          absl::StrCat("shape ", ToString(shape), " has a negative extent"));
    }
    if (extent > kMaxElements / elements) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "shape ", ToString(shape), " is above the limit of 2^48 elements"));
    }
    elements *= std::max<int64_t>(extent, 1);
  }
  return absl::OkStatus();
}

int64_t NumElements(const Dims& shape) {
  int64_t elements = 1;
  for (const int64_t extent : shape) elements *= extent;
  return elements;
}

std::string ToString(const Type& type) {
  const std::string prefix =
      type.dtype == DType::kF64
          ? ""
          : absl::StrCat(Name(type.dtype), type.shape.empty() ? ":" : ": ");
  return absl::StrCat("<", prefix, absl::StrJoin(type.shape, ","), ">");
}

std::string ToString(const Dims& dims) {
  return absl::StrCat("[", absl::StrJoin(dims, ","), "]");
}

}  // namespace yolk::ir
