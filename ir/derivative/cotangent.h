// Internal. What an operation's derivative is written with.
//
// The cotangent of a value x is the derivative of some result y with respect to
// x. An operation's PullBack turns the cotangent of its result into that of an
// operand, with the linear functions below.
//
// If y is no scalar, a cotangent has the axes of y, its batch, before those of
// x. The functions hide them: every axis and shape here is one of x. So one
// rule serves gradients, Jacobians and Hessians.

#ifndef YOLK_IR_DERIVATIVE_COTANGENT_H_
#define YOLK_IR_DERIVATIVE_COTANGENT_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/derivative/monomial.h"
#include "ir/derivative/value.h"
#include "ir/op.h"
#include "ir/type.h"

namespace yolk::ir::derivative {

// A sum of terms. No node is added for it until one is needed.
class Cotangent {
 public:
  // Zero, for a value of `type`.
  Cotangent(Emitter& emitter, Shape batch, Type type);
  // Of y with respect to itself.
  static Cotangent Identity(Emitter& emitter, const Type& type);
  // The array `x`, whose first axes are the batch.
  static Cotangent Of(Value x, int batch_rank);

  // Zero, with the same batch.
  Cotangent ZeroFor(const Type& type) const {
    return {*emitter_, batch_, type};
  }

  const Shape& batch() const { return batch_; }
  const Type& type() const { return type_; }
  bool is_zero() const { return terms_.empty(); }
  // The array, with the batch first.
  Value Evaluate() const;
  // The same, on as few terms as is worth while before it is used.
  Cotangent Gathered() const;

  Cotangent& operator+=(const Cotangent& other);
  friend Cotangent operator+(Cotangent a, const Cotangent& b) { return a += b; }

  // Elementwise.
  Cotangent operator*(double number) const;
  Cotangent operator-() const { return *this * -1; }
  Cotangent operator*(Value factor) const;
  Cotangent operator/(Value divisor) const;
  // Zero where `test` is not as `wanted`. Those zeros stay exact, whatever NaN
  // or infinity they are multiplied by later.
  Cotangent Where(Value test, bool wanted = true) const;
  Cotangent Cast(DType dtype) const;

  // As the operations of ir/op.h do.
  Cotangent Transposed(const Dims& permutation) const;
  Cotangent Reshaped(const Shape& shape) const;
  Cotangent Spread(const Shape& shape, const Dims& kept) const;
  Cotangent Summed(const Dims& axes) const;
  Cotangent Sliced(const Slice& slice) const;
  Cotangent Diagonal(int64_t first, int64_t second) const;
  Cotangent Taken(Value indices, int64_t axis) const;
  // The einsum of this, which has the labels `own`, and `other`. The labels are
  // 0, 1, ..., and every one of the `result` is on an operand.
  Cotangent Contracted(const Dims& own, Value other, const Dims& labels,
                       const Dims& result) const;

  // These undo Sliced, Diagonal and Taken: they add this to those elements of
  // zeros of `shape`.
  Cotangent Embedded(const Slice& slice, const Shape& shape) const;
  Cotangent OnDiagonal(int64_t first, int64_t second) const;
  Cotangent Scattered(Value indices, int64_t axis, const Shape& shape) const;

  // Undoes sliding windows: adds each element at the sum of its positions along
  // the two axes. `axis` grows to hold those, and `other` goes.
  Cotangent Overlapped(int64_t axis, int64_t other) const;

  // With zeros as its `slice`.
  Cotangent Cleared(const Slice& slice) const;
  // The same, but the zeros are exact, as those of Where.
  Cotangent Outside(const Slice& slice) const;
  // Notes that this is zero already where `test` is false, to the same end.
  Cotangent Within(Value test) const;
  // The running sums from the far end of `axis`.
  Cotangent SummedBackwards(int64_t axis) const;
  // Any other linear function of the first `count` axes that keeps their shape.
  Cotangent Mapped(int count, AxisMap map) const;

 private:
  int batch_rank() const { return static_cast<int>(batch_.size()); }

  // A cotangent of `shape`, made of what `change` leaves of each term. It
  // returns false for a term that vanishes.
  Cotangent Changed(const Shape& shape,
                    absl::FunctionRef<bool(Monomial&)> change) const;
  // Changed, by a function of the places of x's axes.
  Cotangent Placed(
      const Shape& shape,
      absl::FunctionRef<void(Monomial&, std::vector<Place>&)> change) const;
  // With those axes, in that order, and summed over the others.
  Cotangent Picked(const Dims& axes) const;
  // Changed, by MapAxes with a function that moves elements.
  Cotangent Moved(int64_t first, int count, const Shape& shape,
                  AxisMap map) const;
  Factor Read(Value x, const Monomial& term) const;
  void Add(const Monomial& term);

  Emitter* emitter_;
  Shape batch_;
  Type type_;
  std::vector<Monomial> terms_;
};

// The use of an operation that PullBack is asked about.
struct Site {
  std::vector<Value> operands;
  Value result;
  int index;  // Of the operand whose cotangent is wanted.
  // Whether that operand only picks and adds elements of the variables. If not,
  // its cotangent may yet be multiplied by an infinite slope, and a zero in it
  // stays zero only as a condition: see Cotangent::Where.
  bool has_unit_slopes = false;

  Value operand() const { return operands[index]; }
  // Of two.
  Value other() const { return operands[1 - index]; }
};

// For an operand that the result does not vary with.
inline Cotangent Zero(const Cotangent& g, const Site& at) {
  return g.ZeroFor(at.operand().type());
}

}  // namespace yolk::ir::derivative

#endif  // YOLK_IR_DERIVATIVE_COTANGENT_H_
