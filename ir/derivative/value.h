// Internal. The notation in which derivatives are written: values of a program
// under construction, with operators. Operands must fit, or the process aborts.

#ifndef YOLK_IR_DERIVATIVE_VALUE_H_
#define YOLK_IR_DERIVATIVE_VALUE_H_

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/program.h"
#include "support/position.h"

namespace yolk::ir::derivative {

// Where new nodes go, and the place in the source that they are put down to.
struct Emitter {
  Builder& builder;
  Position position;
};

class Value {
 public:
  // `emitter` must outlive this.
  Value(Emitter& emitter, ValueId id) : emitter_(&emitter), id_(id) {}

  Emitter& emitter() const { return *emitter_; }
  ValueId id() const { return id_; }
  // The reference lasts until a node is added, so the others give copies.
  const Node& node() const { return emitter_->builder.node(id_); }
  Value operand(int index) const { return {*emitter_, node().operands[index]}; }
  Type type() const { return node().type; }
  Shape shape() const { return node().type.shape; }
  DType dtype() const { return node().type.dtype; }
  int rank() const { return node().type.rank(); }

  // The number in every element, if it is a constant that was only repeated.
  std::optional<double> Uniform() const;

  // Whether they are one node. For their elements, see Equal.
  bool operator==(const Value&) const = default;

 private:
  Emitter* emitter_;
  ValueId id_;
};

// Requires an operand.
Value Apply(const Op& op, absl::Span<const Value> operands);

Value Fill(Emitter& emitter, const Type& type, double number);
Value FillLike(Value x, double number);
// As an i64 scalar.
Value ValueOf(Emitter& emitter, Extent extent);
// Each element's row-major position, in i64.
Value Enumerate(Emitter& emitter, const Shape& shape);

template <typename... Values>
Value Map(Function function, Values... operands) {
  return Apply(Elementwise{function}, {operands...});
}
// Requires a function of that name.
template <typename... Values>
Value Map(absl::string_view name, Values... operands) {
  return Map(FindFunction(name).value_or(Function::kFirstExtern), operands...);
}

// Booleans add by `or`.
Function Addition(DType dtype);

Value operator-(Value x);
Value operator+(Value x, Value y);
Value operator-(Value x, Value y);
Value operator*(Value x, Value y);
Value operator/(Value x, Value y);
inline Value operator+(Value x, double y) { return x + FillLike(x, y); }
inline Value operator-(Value x, double y) { return x - FillLike(x, y); }
inline Value operator-(double x, Value y) { return FillLike(y, x) - y; }
inline Value operator*(double x, Value y) { return FillLike(y, x) * y; }
inline Value operator/(double x, Value y) { return FillLike(y, x) / y; }

inline Value Less(Value x, Value y) { return Map(Function::kLess, x, y); }
inline Value Equal(Value x, Value y) { return Map(Function::kEqual, x, y); }
inline Value Equal(Value x, double y) { return Equal(x, FillLike(x, y)); }
inline Value Where(Value condition, Value x, Value y) {
  return Map(Function::kWhere, condition, x, y);
}

// The rest leave out an operation that would change nothing.

Value Cast(Value x, DType dtype);
Value Transposed(Value x, const Dims& permutation);
Value Reshaped(Value x, const Shape& shape);
Value Spread(Value x, const Shape& shape, const Dims& kept);
Value Reduced(Function function, Value x, const Dims& axes);
Value Sliced(Value x, const Slice& slice);
// Zeros of `shape`, with `x` as their `slice`.
Value Embedded(Value x, const Slice& slice, const Shape& shape);
Value Flipped(Value x, int64_t axis);

// All of an array of `shape`.
Slice Everything(const Shape& shape);
// The same, but for `count` elements from `start` along `axis`.
Slice Part(const Shape& shape, int64_t axis, Extent start, Extent count);
// Whether `box`, whose steps are 1, starts and ends within `shape` in every
// call, even one that leaves it empty.
bool SurelyHasMargins(const Slice& box, const Shape& shape);

}  // namespace yolk::ir::derivative

#endif  // YOLK_IR_DERIVATIVE_VALUE_H_
