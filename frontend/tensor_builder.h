// Toy's element types: what a literal adapts to, and what a mix of types gives.
// The rules for shapes are NumPy's, in ir/numpy/.

#ifndef YOLK_FRONTEND_TENSOR_BUILDER_H_
#define YOLK_FRONTEND_TENSOR_BUILDER_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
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
  // A literal whose numbers depend on the path that a call takes, as `n` does
  // after `n = n + 1` in a loop. They are whole; a kFloat stands for others.
  bool varies = false;

  bool is_literal() const { return typing <= Typing::kLiteral; }

  bool operator==(const TensorValue&) const = default;
  template <typename H>
  friend H AbslHashValue(H h, const TensorValue& x) {
    return H::combine(std::move(h), x.id, x.typing, x.exact, x.varies);
  }
};

// An error is a bare message about shapes or types, for the caller to place.
class TensorBuilder {
 public:
  explicit TensorBuilder(ir::Builder& builder) : arrays_(builder) {}

  ir::numpy::ArrayBuilder& arrays() { return arrays_; }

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

  // The value of `var NAME<...> = x`: reshaped, or filled with one element.
  absl::StatusOr<TensorValue> Initialize(const ast::Declaration& variable,
                                         TensorValue x);
  // The value of a parameter `NAME<...>` given `x`, which must have that shape.
  absl::StatusOr<TensorValue> Pass(const ast::Declaration& parameter,
                                   TensorValue x);

 private:
  // What is known of a literal's elements.
  struct Survey {
    bool is_known = false;  // A large computation is not done while compiling.
    bool is_whole = false;
    double least = 0;
    double greatest = 0;
  };

  Survey Surveyed(const TensorValue& x);
  ir::ValueId Constant(const ir::Tensor& value);
  absl::StatusOr<TensorValue> TakeDType(const ast::Declaration& declaration,
                                        TensorValue x);

  ir::numpy::ArrayBuilder arrays_;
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
