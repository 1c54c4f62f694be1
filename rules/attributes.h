// An operation taken apart into its kind and its attributes, which is how the
// e-graph and rule files see it. All of this follows from the operation's
// Fields(). Internal.

#ifndef YOLK_RULES_ATTRIBUTES_H_
#define YOLK_RULES_ATTRIBUTES_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <variant>

#include "absl/container/inlined_vector.h"
#include "ir/op.h"

namespace yolk::rules {

// Which alternative of ir::Op an operation is.
using Kind = uint8_t;

inline constexpr Kind kNumKinds = std::variant_size_v<ir::Op>;

template <typename T, size_t kIndex = 0>
constexpr Kind KindOf() {
  if constexpr (std::is_same_v<T, std::variant_alternative_t<kIndex, ir::Op>>) {
    return kIndex;
  } else {
    return KindOf<T, kIndex + 1>();
  }
}

// Each field is an attribute, and a flag counts as a number. The fields of a
// product and of a slice mean little apart, so they make one attribute. Any
// list is held as a shape, and any number as an extent.
using Attribute =
    std::variant<ir::Function, ir::Shape, ir::Extent, ir::Contract, ir::Slice>;
using Attributes = absl::InlinedVector<Attribute, 3>;

struct AttributeHash {
  size_t operator()(const Attribute& attribute) const;
};

struct Anatomy {
  // Some field can be no attribute, such as a constant's tensor. The operation
  // then has none, and no pattern can name it.
  bool opaque = false;
  // A value of the right type for each attribute.
  Attributes blanks;
  // How many of them come before the operands: one if the first is a function.
  size_t num_leading = 0;
};

const Anatomy& AnatomyOf(Kind kind);

Attributes AttributesOf(const ir::Op& op);

// Whether only the fields that are extents get symbols. Both of these require a
// kind that is not opaque, and attributes of the types of its blanks.
bool Accepts(Kind kind, const Attributes& attributes);
// Requires that it accepts them.
ir::Op OperationOf(Kind kind, Attributes attributes);

}  // namespace yolk::rules

#endif  // YOLK_RULES_ATTRIBUTES_H_
