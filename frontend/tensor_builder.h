// Toy's element types: what a literal adapts to, and what a mix of types gives.
// The rules for shapes are NumPy's, in ir/numpy/.

#ifndef YOLK_FRONTEND_TENSOR_BUILDER_H_
#define YOLK_FRONTEND_TENSOR_BUILDER_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "frontend/ast.h"
#include "ir/numpy/array_builder.h"
#include "ir/program.h"

namespace yolk::frontend {

// How settled a value's element type is, from least to most. Until it is fixed
// it is f64. A result is as settled as the most settled of its operands.
enum class Typing : uint8_t {
  kDigits,   // A kLiteral whose numbers have no point and no exponent.
  kLiteral,  // Made of literals alone: takes a float's type, or an integer's.
  kFloat,    // Made without a float of any fixed type: takes a float's type.
  kFixed,
};

struct TensorValue {
  ir::ValueId id = 0;
  Typing typing = Typing::kFixed;
  // A constant with the same integers, where f64 may have rounded a literal.
  std::optional<ir::ValueId> exact;
  // A literal whose numbers depend on a call's sizes, or on the path that it
  // takes, as `n` does after `n = n + 1` in a loop. They are whole; a kFloat
  // stands for others.
  bool varies = false;

  bool is_literal() const { return typing <= Typing::kLiteral; }

  bool operator==(const TensorValue&) const = default;
  template <typename H>
  friend H AbslHashValue(H h, const TensorValue& x) {
    return H::combine(std::move(h), x.id, x.typing, x.exact, x.varies);
  }
};

// The error for a value that must be known when compiling, and is not. It may
// be once the loops around it are unrolled.
inline absl::Status NotKnownError(absl::string_view message) {
  return absl::FailedPreconditionError(message);
}
inline bool IsNotKnown(const absl::Status& status) {
  return absl::IsFailedPrecondition(status);
}
// The one for an extent, in a program that is to have no run-time sizes.
inline absl::Status LacksSizesError() {
  return NotKnownError("only the call knows this size");
}

// An error is a bare message about shapes or types, for the caller to place.
class TensorBuilder {
 public:
  explicit TensorBuilder(ir::Builder& builder) : arrays_(builder) {}

  ir::numpy::ArrayBuilder& arrays() { return arrays_; }

  // Whether an extent may be left to run time, and whether one was wanted that
  // could not be.
  bool has_sizes() const { return arrays_.sizes() != nullptr; }
  bool lacked_sizes() const { return lacked_sizes_; }
  // To be asked before any is.
  absl::Status UseSizes() {
    lacked_sizes_ |= !has_sizes();
    return has_sizes() ? absl::OkStatus() : LacksSizesError();
  }

  // Notes a run-time extent that is 1 unless the axis that it was cut from is
  // too short, as that of `x[:1]` is.
  void NoteUnit(ir::Extent extent) { units_.insert(extent); }
  // `x` with such extents stretched to those of `shape`, as broadcasting would
  // stretch a 1.
  ir::numpy::ValueOr StretchUnits(ir::ValueId x, const ir::Shape& shape);

  TensorValue Literal(const ast::Literal& literal);

  // The type in which `operands` meet. An error calls their user `name`.
  absl::StatusOr<ir::DType> CommonDType(absl::string_view name,
                                        absl::Span<const TensorValue> operands);
  // Whether `x` is a literal of whole numbers.
  bool IsWhole(const TensorValue& x);
  // Whether `x` is a literal that the integer or boolean type holds exactly.
  // One that varies fits only i64.
  bool Fits(const TensorValue& x, ir::DType dtype);

  // As `i32(x)` does.
  ir::numpy::ValueOr Cast(const TensorValue& x, ir::DType dtype);
  // As Cast, but a literal must keep its value unless it becomes a float. One
  // that varies is converted as an i64 would be.
  ir::numpy::ValueOr Adapt(const TensorValue& x, ir::DType dtype);

  // In these two, `shape` is what the declared one stands for.
  //
  // The value of `var NAME<...> = x`: reshaped, or filled with one element.
  absl::StatusOr<TensorValue> Initialize(const ast::Declaration& variable,
                                         const ir::Shape& shape, TensorValue x);
  // The value of a parameter `NAME<...>` given `x`, which must have that shape.
  absl::StatusOr<TensorValue> Pass(const ast::Declaration& parameter,
                                   const ir::Shape& shape, TensorValue x);

 private:
  // What is known of a literal's elements.
  struct Survey {
    bool is_known = false;  // A large computation is not done while compiling.
    bool is_whole = false;
    double least = 0;
    double greatest = 0;
  };

  // `x` as the value `id`, which has its elements in another shape.
  TensorValue Rearranged(TensorValue x, ir::ValueId id);
  Survey Surveyed(const TensorValue& x);
  ir::ValueId Constant(const ir::Tensor& value);
  absl::StatusOr<TensorValue> TakeDType(const ast::Declaration& declaration,
                                        TensorValue x);

  ir::numpy::ArrayBuilder arrays_;
  bool lacked_sizes_ = false;
  absl::flat_hash_set<ir::Extent> units_;
  // So that a large literal is hashed, read and rounded once, however often it
  // is inlined.
  absl::flat_hash_map<const void*, ir::ValueId> constants_;
  absl::flat_hash_map<ir::ValueId, Survey> surveys_;
  absl::flat_hash_map<std::pair<ir::ValueId, ir::DType>, ir::ValueId> casts_;
};

// The type in which integers or booleans of these types meet, as in NumPy.
ir::DType PromoteIntegers(ir::DType a, ir::DType b);

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_TENSOR_BUILDER_H_
