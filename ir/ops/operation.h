// What it takes to be an operation. Each file beside this one defines a family
// of them, and ir/op.h lists them all. Of an operation, only its fields are
// public.

#ifndef YOLK_IR_OPS_OPERATION_H_
#define YOLK_IR_OPS_OPERATION_H_

#include <concepts>
#include <tuple>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/form.h"
#include "ir/type.h"

namespace yolk::ir {

namespace derivative {
class Cotangent;
struct Site;
}  // namespace derivative

using OperandTypes = absl::Span<const Type* const>;
using CotangentOr = absl::StatusOr<derivative::Cotangent>;

template <typename T>
concept Operation = requires(const T& op, OperandTypes operands) {
  // Its attributes, as a tuple of references in the order of their declaration.
  // Equality, hashing, its serial form and its e-node follow from them.
  op.Fields();
  // As rule files spell it.
  { op.name() } -> std::same_as<absl::string_view>;
  { op.arity() } -> std::same_as<int>;
  // The result's type, given as many operands as it takes. It must refuse any
  // attributes that make no sense, for they may come from anywhere. Of bounds
  // with symbols it refuses only what is sure to be out of range.
  { op.Infer(operands) } -> std::same_as<absl::StatusOr<Type>>;
  // What it computes, given operands that Infer accepts.
  { op.AsForm(operands) } -> std::same_as<Form>;
  // Its derivative: what one operand gets of the result's cotangent. It is
  // asked only if both are floats. See ir/derivative/cotangent.h.
  static_cast<CotangentOr (T::*)(const derivative::Cotangent&,
                                 const derivative::Site&) const>(&T::PullBack);
};

// Declares an operation's attributes, and the rest of the concept but its name.
#define YOLK_OPERATION(Name, ...)                               \
  auto Fields() const { return std::tie(__VA_ARGS__); }         \
  bool operator==(const Name&) const = default;                 \
  template <typename H>                                         \
  H Hash(H h) const {                                           \
    return H::combine(std::move(h) __VA_OPT__(, ) __VA_ARGS__); \
  }                                                             \
  absl::StatusOr<Type> Infer(OperandTypes operands) const;      \
  Form AsForm(OperandTypes operands) const;                     \
  CotangentOr PullBack(const derivative::Cotangent& g,          \
                       const derivative::Site& at) const

namespace internal {

template <typename... Pieces>
absl::Status Refuse(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

inline absl::Status CheckAxis(int64_t axis, const Type& type) {
  if (axis >= 0 && axis < type.rank()) return absl::OkStatus();
  return Refuse("axis ", axis, " is out of range for ", ToString(type));
}

inline absl::Status CheckSameDType(absl::string_view name, const Type& a,
                                   const Type& b) {
  if (a.dtype == b.dtype) return absl::OkStatus();
  return Refuse("'", name, "' cannot mix ", Name(a.dtype), " and ",
                Name(b.dtype));
}

// The type, if its shape is within the limits.
inline absl::StatusOr<Type> Checked(Type type) {
  if (absl::Status status = CheckShape(type.shape); !status.ok()) return status;
  return type;
}

}  // namespace internal

}  // namespace yolk::ir

#endif  // YOLK_IR_OPS_OPERATION_H_
