// Element types and shapes.

#ifndef YOLK_IR_TYPE_H_
#define YOLK_IR_TYPE_H_

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "ir/extent.h"

namespace yolk::ir {

// One number per axis: axis numbers, labels, steps or constant extents.
using Dims = absl::InlinedVector<int64_t, 6>;

// One Extent per axis: extents, strides or starts.
class Shape : public absl::InlinedVector<Extent, 6> {
 public:
  using InlinedVector::InlinedVector;
  template <std::same_as<Dims> Constants>
  Shape(const Constants& constants)  // NOLINT(google-explicit-constructor)
      : InlinedVector(constants.begin(), constants.end()) {}

  bool is_constant() const {
    return std::ranges::all_of(*this, &Extent::is_constant);
  }
  // Requires is_constant().
  Dims constants() const;

  friend bool operator==(const Shape& a, const Shape& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }
  template <typename H>
  friend H AbslHashValue(H h, const Shape& shape) {
    return H::combine(std::move(h), static_cast<const InlinedVector&>(shape));
  }
};

inline constexpr int kMaxRank = 32;
// Bounds the product of a shape's nonzero extents, so that no stride or byte
// count overflows.
inline constexpr int64_t kMaxElements = int64_t{1} << 48;

enum class DType : uint8_t {
  kF32,
  kF64,
  kBool,  // One byte, which is 0 or 1.
  kI8,
  kI16,
  kI32,
  kI64,
  kU8,
  kU16,
  kU32,
  kU64,
};

struct DTypeInfo {
  enum Kind : uint8_t { kFloat, kBoolean, kSigned, kUnsigned };

  DType dtype;
  absl::string_view name;  // As Toy spells it.
  Kind kind;
  int bytes;
};

// Indexed by DType.
inline constexpr DTypeInfo kDTypeTable[] = {
    {DType::kF32, "f32", DTypeInfo::kFloat, 4},
    {DType::kF64, "f64", DTypeInfo::kFloat, 8},
    {DType::kBool, "bool", DTypeInfo::kBoolean, 1},
    {DType::kI8, "i8", DTypeInfo::kSigned, 1},
    {DType::kI16, "i16", DTypeInfo::kSigned, 2},
    {DType::kI32, "i32", DTypeInfo::kSigned, 4},
    {DType::kI64, "i64", DTypeInfo::kSigned, 8},
    {DType::kU8, "u8", DTypeInfo::kUnsigned, 1},
    {DType::kU16, "u16", DTypeInfo::kUnsigned, 2},
    {DType::kU32, "u32", DTypeInfo::kUnsigned, 4},
    {DType::kU64, "u64", DTypeInfo::kUnsigned, 8},
};

inline const DTypeInfo& Info(DType dtype) {
  return kDTypeTable[static_cast<int>(dtype)];
}
inline absl::string_view Name(DType dtype) { return Info(dtype).name; }
inline int SizeOf(DType dtype) { return Info(dtype).bytes; }
inline bool IsFloat(DType dtype) {
  return Info(dtype).kind == DTypeInfo::kFloat;
}
inline bool IsSigned(DType dtype) {
  return Info(dtype).kind == DTypeInfo::kSigned;
}
// A boolean is not one.
inline bool IsInteger(DType dtype) {
  return !IsFloat(dtype) && dtype != DType::kBool;
}

std::optional<DType> FindDType(absl::string_view name);

// Refuses a negative extent and a shape past the limits above. Of an extent
// with symbols, whoever binds those makes sure that it is not negative.
absl::Status CheckShape(const Shape& shape);
// Requires a shape that CheckShape accepts.
Extent NumElements(const Shape& shape);

// Whether it has no elements in every call, and whether in some it may have
// none.
bool IsEmpty(const Shape& shape);
bool MayBeEmpty(const Shape& shape);

// What to plan for: the constant, or else a typical value of 2 or more.
inline int64_t TypicalLength(Extent extent) {
  return extent.is_constant() ? extent.constant()
                              : std::max<int64_t>(extent.typical(), 2);
}
Dims TypicalLengths(const Shape& shape);
int64_t TypicalElements(const Shape& shape);

struct Type {
  DType dtype = DType::kF64;
  Shape shape;

  int rank() const { return static_cast<int>(shape.size()); }
  // With symbols these are typical values, which serve only for prices. There
  // are then 0 or 1 elements only if that is so in every call.
  int64_t elements() const { return TypicalElements(shape); }
  int64_t bytes() const { return elements() * SizeOf(dtype); }

  bool operator==(const Type&) const = default;
  template <typename H>
  friend H AbslHashValue(H h, const Type& type) {
    return H::combine(std::move(h), type.dtype, type.shape);
  }
};

// As in source text: "<2,3>", "<f32: 2,3>", "<>".
std::string ToString(const Type& type);
// "[2,3]".
std::string ToString(const Shape& shape);

}  // namespace yolk::ir

#endif  // YOLK_IR_TYPE_H_
