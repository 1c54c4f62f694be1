// The arguments of one use of a builtin, converted as the builtin asks.

#ifndef YOLK_FRONTEND_ARGUMENTS_H_
#define YOLK_FRONTEND_ARGUMENTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "frontend/tensor_builder.h"
#include "ir/numpy/array_builder.h"
#include "ir/numpy/indexing.h"
#include "ir/program.h"

namespace yolk::frontend {

// An argument that does not convert gives a harmless stand-in, and Finish then
// gives its error. So a builtin is written as one expression.
class Arguments {
 public:
  // The first `num_packed` of `values` were written as one argument, in braces.
  Arguments(TensorBuilder& tensors, absl::string_view name,
            absl::Span<const TensorValue> values, int num_packed = 1)
      : b(tensors.arrays()),
        name(name),
        tensors_(tensors),
        values_(values),
        num_packed_(num_packed) {}

  int size() const { return static_cast<int>(values_.size()); }
  int num_packed() const { return num_packed_; }

  // Operands. The result's type is as settled as those that were asked for.

  ir::ValueId Tensor(int i);
  ir::ValueId Converted(int i, ir::DType dtype);  // As by a cast.
  // With booleans and integers as 64 bits, which is how NumPy sums them.
  ir::ValueId Widened(int i);
  // The values from `begin` to before `end`, in their common type.
  ir::ValueIds Promoted(int begin, int end);
  ir::ValueIds Promoted() { return Promoted(0, size()); }
  // All the values, in a common type that is a float; that is no float; or that
  // is wide enough for the literals among them.
  ir::ValueIds Floats() { return Floats(size()); }
  ir::ValueIds Bits();
  ir::ValueIds Comparable();
  ir::ValueIds Floats(int count);  // Only the first so many.
  // An array and the values to put into it. An array of integers or booleans
  // keeps its type unless it meets a float.
  std::pair<ir::ValueId, ir::ValueId> ArrayAndValues(int array, int values);
  // As integers, if they are whole literals.
  ir::ValueId Indices(int i);
  // As booleans, whose true ones are to be counted.
  ir::ValueId Mask(int i);

  // Readies `operands` to be broadcast together. See
  // TensorBuilder::StretchUnits.
  ir::ValueIds Stretched(ir::ValueIds operands);
  ir::ValueId Stretched(ir::ValueId x, const ir::Shape& shape);

  // Attributes, which must be known when compiling. They are nullopt if `i` is
  // past the last argument.

  std::optional<int64_t> Integer(int i);
  std::optional<ir::Dims> List(int i);  // One number stands for a list of one.
  // An Integer that may be huge, and is then clamped.
  std::optional<int64_t> Step(int i);

  // Sizes. Each is as an attribute if it is known, and is otherwise left to the
  // call, which fails if a length is negative.

  std::optional<ir::Extent> Length(int i);
  std::optional<ir::Shape> Lengths(int i);  // As List.
  std::optional<ir::Shape> Widths(int i);   // The elements of a matrix.
  // Of any sign. One that is huge is clamped.
  std::optional<ir::numpy::Range::Bound> Bound(int i);
  // The elements of a list as i64 scalars, of any sign.
  ir::ValueIds Integers(int i);

  // Whether it is whole numbers that only the call knows.
  bool IsRunTimeInteger(int i);

  const TensorValue& operator[](int i) const { return values_[i]; }

  // Sets how settled the result's type is, should it be f64.
  void set_typing(Typing typing) { typing_ = typing; }
  // What errors call the arguments, in the place of "the second argument".
  void set_role(absl::string_view role) { role_ = role; }

  // `x`, for a reduction that needs elements along `axes`. If it has none, a
  // call that may avoid this place fails only when it comes here.
  ir::ValueId NotEmpty(ir::ValueId x, const std::optional<ir::Dims>& axes);

  // For a result that is whole numbers which only the call knows.
  void set_varies() { varies_ = true; }

  const absl::Status& status() const { return status_; }
  void Fail(const absl::Status& status) { status_.Update(status); }
  absl::StatusOr<TensorValue> Finish(const ir::numpy::ValueOr& result) const;

  ir::numpy::ArrayBuilder& b;
  const absl::string_view name;
  std::optional<ir::Function> function;  // The builtin's.
  absl::string_view text;                // For a builtin that takes one.
  bool keepdims = false;
  bool is_conditional = false;  // Whether a call may never come here.

 private:
  ir::DType CommonDType(absl::Span<const TensorValue> operands);
  ir::ValueId Adapted(const TensorValue& x, ir::DType dtype);
  ir::ValueIds Adapted(absl::Span<const TensorValue> operands, ir::DType dtype);
  void NoteOperand(const TensorValue& x);
  bool AreWhole() const;
  std::optional<ir::Tensor> WholeNumbers(int i, int max_rank,
                                         absl::string_view wanted,
                                         bool clamp = false);
  std::optional<ir::Shape> Extents(int i, int max_rank,
                                   absl::string_view wanted);
  std::string Describe(int i) const;

  TensorBuilder& tensors_;
  absl::Span<const TensorValue> values_;
  int num_packed_;
  absl::string_view role_;
  Typing typing_ = Typing::kDigits;
  bool varies_ = false;  // Some operand does.
  absl::Status status_;
};

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_ARGUMENTS_H_
