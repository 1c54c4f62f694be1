#include "ir/ops/linalg.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ir/axes.h"
#include "ir/derivative/cotangent.h"
#include "ir/ops/expansion.h"
#include "ir/ops/matrix_routines.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

using derivative::Apply;
using derivative::Cotangent;
using derivative::Site;
using derivative::Value;
using internal::Refuse;

// LAPACK's sizes have 32 bits.
constexpr int64_t kMaxVectors = std::numeric_limits<int32_t>::max();

Shape BatchOf(const Type& matrix) {
  return {matrix.shape.begin(), matrix.shape.end() - 2};
}

// The type of the matrix that `operand` stands for.
absl::StatusOr<Type> MatrixType(absl::string_view name, Type operand,
                                Given given) {
  if (given > Given::kUpper) return Refuse("no matrix is given in that way");
  if (!IsFloat(operand.dtype)) {
    return Refuse("'", name, "' needs floats, not ", Name(operand.dtype));
  }
  const bool factors = given == Given::kFactors;
  const int rows = operand.rank() - 2;
  if (rows < 0 || operand.shape[rows] != operand.shape.back() + factors) {
    return Refuse("'", name, "' needs ",
                  factors ? "the factors of a matrix" : "a square matrix",
                  ", not ", ToString(operand));
  }
  operand.shape[rows] = operand.shape.back();
  return operand;
}

MatrixProblem ProblemOf(const Type& matrix, Given given) {
  return {.element_bytes = SizeOf(matrix.dtype),
          .batch = NumElements(BatchOf(matrix)),
          .order = matrix.shape.back(),
          .given = given};
}

// With no `complaint`, it never fails.
form::Routine RoutineOf(YolkRoutine kind, const MatrixProblem& problem,
                        absl::string_view complaint) {
  const char* which =
      problem.batch == 1 ? "the matrix" : "matrix $0 of the batch";
  return {.kind = kind,
          .arguments = problem.Arguments(),
          .operations = problem.Operations(kind),
          .failure_code = absl::StatusCode::kFailedPrecondition,
          .failure_message =
              complaint.empty() ? "" : absl::StrCat(which, " is ", complaint),
          .evaluate = [=](absl::Span<const Tensor> operands, Tensor& result) {
            return EvaluateMatrixRoutine(kind, problem, operands, result);
          }};
}

// Writes out a determinant from the diagonal of a triangle, and from the swaps.
class DeterminantWriter {
 public:
  DeterminantWriter(Builder& builder, ValueId operand, Given given)
      : builder_(builder),
        operand_(operand),
        given_(given),
        type_(builder.type(operand)),
        axis_(type_.rank() - 2),
        pivots_(builder, Concat(BatchOf(type_), {type_.shape.back()})),
        diagonal_(builder.Emit(Diagonal{axis_, axis_ + 1},
                               {Rows(0, type_.shape.back())})) {}

  ValueId Sign() {
    using enum Function;
    const ValueId zero = pivots_.Fill(type_.dtype, 0);
    const ValueId size = pivots_.Map(kAbs, {diagonal_});
    const ValueId unsigned_pivot = pivots_.Map(
        kWhere,
        {pivots_.Map(kLess, {zero, size}), pivots_.Fill(type_.dtype, 1), size});
    ValueId flips = pivots_.Map(kLess, {diagonal_, zero});
    if (given_ == Given::kFactors) flips = pivots_.Map(kXor, {flips, Swaps()});
    const ValueId signs = pivots_.Map(
        kWhere,
        {flips, pivots_.Map(kNegate, {unsigned_pivot}), unsigned_pivot});
    // Adding zero leaves no negative one.
    internal::Expansion result(builder_, BatchOf(type_));
    return result.Map(kAdd, {builder_.Emit(Reduce{kMultiply, {axis_}}, {signs}),
                             result.Fill(type_.dtype, 0)});
  }

  // In f64, since the exponential magnifies its error.
  ValueId LogAbs() {
    using enum Function;
    const ValueId logs =
        pivots_.Map(kLog, {pivots_.Map(kAbs, {Cast(diagonal_, DType::kF64)})});
    return builder_.Emit(Reduce{kAdd, {axis_}}, {logs});
  }

  ValueId Cast(ValueId x, DType dtype) {
    if (builder_.type(x).dtype == dtype) return x;
    return builder_.Emit(Elementwise{CastTo(dtype)}, {x});
  }

 private:
  ValueId Rows(Extent first, Extent count) {
    Slice rows{Shape(type_.rank(), 0), Dims(type_.rank(), 1), type_.shape};
    rows.start[axis_] = first;
    rows.shape[axis_] = count;
    return builder_.Emit(rows, {operand_});
  }

  // Whether each row was swapped with another.
  ValueId Swaps() {
    const ValueId partners = builder_.Emit(
        Reshape{builder_.type(diagonal_).shape}, {Rows(type_.shape.back(), 1)});
    return pivots_.Map(Function::kNotEqual,
                       {partners, Cast(pivots_.Positions(axis_), type_.dtype)});
  }

  Builder& builder_;
  const ValueId operand_;
  const Given given_;
  const Type type_;
  const int axis_;
  internal::Expansion pivots_;
  const ValueId diagonal_;
};

// In derivatives, the result of Factorize stands for the matrix itself. Its
// cotangent is the matrix's, with a row of zeros below.
Slice MatrixWithin(const Shape& factors) {
  const int64_t rows = std::ssize(factors) - 2;
  return derivative::Part(factors, rows, 0, factors.back());
}

// The cotangent of the first operand, from that of the matrix that it stands
// for.
Cotangent OfGiven(const Cotangent& g, Given given, const Site& at) {
  const Shape shape = at.operand().shape();
  if (given == Given::kFactors) return g.Embedded(MatrixWithin(shape), shape);
  return *Triangle{given == Given::kUpper, 0}.PullBack(g, at);
}

// The permutation that swaps the last two axes.
Dims Mirror(int rank) { return Concat(Iota(rank - 2), {rank - 1, rank - 2}); }

// One triangle of `g`, with half of its diagonal.
Cotangent Halved(const Cotangent& g, bool upper, Value like) {
  const Shape shape = like.shape();
  const int rank = like.rank();
  const Type line{like.dtype(), {shape.back()}};
  const Type square{like.dtype(), {shape.back(), shape.back()}};
  const Value weights =
      Apply(Triangle{upper, 0}, {Fill(like.emitter(), square, 1)}) -
      Apply(Diag{}, {Fill(like.emitter(), line, 0.5)});
  return g * Spread(weights, shape, {rank - 2, rank - 1});
}

// From the cotangent of a symmetric matrix, that of the triangle that it was
// made of.
Cotangent OfTriangle(const Cotangent& g, bool upper, Value like) {
  return Halved(g + g.Transposed(Mirror(like.rank())), upper, like);
}

// Mᵀ g, or g Mᵀ if not `on_left`.
Cotangent TimesTransposed(const Cotangent& g, Value m, bool on_left) {
  const int row = m.rank() - 2;
  const int column = m.rank() - 1;
  const int inner = m.rank();
  const auto labels = [&](int a, int b) { return Concat(Iota(row), {a, b}); };
  return on_left ? g.Contracted(labels(inner, column), m, labels(inner, row),
                                Iota(inner))
                 : g.Contracted(labels(row, inner), m, labels(column, inner),
                                Iota(inner));
}

// `solve` of `matrix` and `g`.
Cotangent Solved(const Cotangent& g, const Solve& solve, Value matrix) {
  const int batch = matrix.rank() - 2;
  const Dims front = Concat(Iota(batch), {solve.axis});
  const Dims order = Concat(front, Complement(front, g.type().rank()));
  const auto map = [&](Value x, int first) {
    // The matrices' batch must come before the cotangent's own.
    Dims moved = Iota(x.rank());
    std::rotate(moved.begin(), moved.begin() + first,
                moved.begin() + first + batch);
    const Value solution =
        Apply(Solve{solve.given, solve.transposed, first + batch},
              {matrix, Transposed(x, moved)});
    return Transposed(solution, Inverse(moved));
  };
  return g.Transposed(order).Mapped(batch + 1, map).Transposed(Inverse(order));
}

// What to add to each pivot of `operand` to take it clear of zero. That is
// nothing, unless the pivot has lost half of its digits. It has no slope.
Value PivotShifts(Value operand, Given given) {
  using enum Function;
  const int row = operand.rank() - 2;
  const double share = operand.dtype() == DType::kF32 ? 0x1p-12 : 0x1p-26;
  const Value sizes = Map(kAbs, Sliced(operand, MatrixWithin(operand.shape())));
  const Value pivots = Apply(Diagonal{row, row + 1}, {sizes});
  const Value zero = FillLike(pivots, 0);
  const Value products = sizes * Transposed(sizes, Mirror(row + 2));
  const Value terms =
      given == Given::kFactors
          ? Reduced(kAdd, Apply(Triangle{false, -1}, {products}), {row + 1})
          : zero;
  // A zero that no terms led to takes its scale from the other pivots.
  const Value largest =
      Spread(Reduced(kMaximum, pivots, {row}), pivots.shape(), Iota(row));
  const Value scale =
      Where(Less(zero, terms), terms,
            Where(Less(zero, largest), largest, FillLike(pivots, 1)));
  const Value power_of_two =
      Cast(Map("exp2", Map("logb", Cast(scale, DType::kF64))), operand.dtype());
  return Where(Map(kLessEqual, pivots, (share / 4) * terms),
               share * power_of_two, zero);
}

// det(M) M⁻ᵀ, in a form that holds for a singular M too. Cofactors are linear
// in each pivot, so they are the mean of those with a doubtful pivot moved up
// and moved down.
Value Cofactors(Value operand, Given given) {
  const Slice matrix = MatrixWithin(operand.shape());
  const Value shifts = Embedded(Apply(Diag{}, {PivotShifts(operand, given)}),
                                matrix, operand.shape());
  const auto half_of = [&](Value moved) {
    const Value value =
        Apply(Determinant{given, Determinant::Part::kValue}, {moved});
    return Spread(0.5 * value, matrix.shape, Iota(value.rank())) *
           Apply(Invert{given}, {moved});
  };
  const Value above = half_of(operand + shifts);
  return Transposed(above + half_of(operand - shifts), Mirror(operand.rank()));
}

}  // namespace

absl::StatusOr<Type> Factorize::Infer(OperandTypes operands) const {
  YOLK_ASSIGN_OR_RETURN(Type result,
                        MatrixType(name(), *operands[0], Given::kUpper));
  result.shape[result.rank() - 2] += 1;
  return internal::Checked(std::move(result));
}

Form Factorize::AsForm(OperandTypes operands) const {
  MatrixProblem problem = ProblemOf(*operands[0], Given::kUpper);
  problem.symmetric = symmetric;
  return RoutineOf(kYolkFactorize, problem, "");
}

CotangentOr Factorize::PullBack(const Cotangent& g, const Site& at) const {
  const Cotangent whole = g.Sliced(MatrixWithin(g.type().shape));
  return symmetric ? OfTriangle(whole, /*upper=*/true, at.operand()) : whole;
}

absl::StatusOr<Type> Cholesky::Infer(OperandTypes operands) const {
  return MatrixType(name(), *operands[0], Given::kLower);
}

Form Cholesky::AsForm(OperandTypes operands) const {
  return RoutineOf(kYolkCholesky, ProblemOf(*operands[0], Given::kLower),
                   "not positive definite");
}

// L⁻¹ dL is the lower triangle of L⁻¹ dA L⁻ᵀ, with half of its diagonal.
CotangentOr Cholesky::PullBack(const Cotangent& g, const Site& at) const {
  const Value factor = at.result;
  Cotangent s = Halved(TimesTransposed(g, factor, /*on_left=*/true),
                       /*upper=*/false, factor);
  for (const int axis : {factor.rank() - 2, factor.rank() - 1}) {
    s = Solved(s, {Given::kLower, /*transposed=*/true, axis}, factor);
  }
  return OfTriangle(s, /*upper=*/false, factor);
}

absl::StatusOr<Type> Invert::Infer(OperandTypes operands) const {
  return MatrixType(name(), *operands[0], given);
}

Form Invert::AsForm(OperandTypes operands) const {
  MatrixProblem problem = ProblemOf(*operands[0], given);
  // Each row of the inverse is the transposed solve of a row of the identity.
  problem.transposed = true;
  problem.outer = problem.order;
  return RoutineOf(kYolkInvert, problem, "singular");
}

CotangentOr Invert::PullBack(const Cotangent& g, const Site& at) const {
  const Cotangent left = TimesTransposed(g, at.result, /*on_left=*/true);
  return OfGiven(-TimesTransposed(left, at.result, /*on_left=*/false), given,
                 at);
}

absl::StatusOr<Type> Solve::Infer(OperandTypes operands) const {
  YOLK_ASSIGN_OR_RETURN(const Type matrix,
                        MatrixType(name(), *operands[0], given));
  const Type& b = *operands[1];
  YOLK_RETURN_IF_ERROR(internal::CheckSameDType(name(), matrix, b));
  YOLK_RETURN_IF_ERROR(internal::CheckAxis(axis, b));
  const Shape batch = BatchOf(matrix);
  if (axis < std::ssize(batch) || b.shape[axis] != matrix.shape.back() ||
      Gather(b.shape, Iota(batch.size())) != batch) {
    return Refuse("cannot solve with ", ToString(matrix), " along axis ", axis,
                  " of ", ToString(b));
  }
  Shape sides = b.shape;
  sides[axis] = 1;
  sides.erase(sides.begin(), sides.begin() + std::ssize(batch));
  if (!IsEmpty(b.shape) && SurelyLess(kMaxVectors, NumElements(sides))) {
    return Refuse("a solve is limited to 2^31 - 1 right-hand sides");
  }
  return b;
}

Form Solve::AsForm(OperandTypes operands) const {
  const Shape& shape = operands[1]->shape;
  MatrixProblem problem = ProblemOf(*operands[0], given);
  problem.transposed = transposed;
  problem.outer = NumElements(
      Shape(shape.begin() + operands[0]->rank() - 2, shape.begin() + axis));
  problem.inner = NumElements(Shape(shape.begin() + axis + 1, shape.end()));
  return RoutineOf(kYolkSolve, problem, "singular");
}

CotangentOr Solve::PullBack(const Cotangent& g, const Site& at) const {
  const Value matrix = at.operands[0];
  Cotangent of_sides = Solved(g, {given, !transposed, axis}, matrix);
  if (at.index == 1) return of_sides;
  const Dims own = Iota(at.result.rank());
  Dims of_solution = own;
  of_solution[axis] = at.result.rank();
  Dims of_matrix = {axis, of_solution[axis]};
  if (transposed) std::swap(of_matrix[0], of_matrix[1]);
  return OfGiven(
      -of_sides.Contracted(own, at.result, of_solution,
                           Concat(Iota(matrix.rank() - 2), of_matrix)),
      given, at);
}

absl::StatusOr<Type> Determinant::Infer(OperandTypes operands) const {
  if (part > Part::kLogAbs) return Refuse("a determinant has no such part");
  YOLK_ASSIGN_OR_RETURN(const Type matrix,
                        MatrixType(name(), *operands[0], given));
  return Type{matrix.dtype, BatchOf(matrix)};
}

// As in NumPy, the value comes from the logarithm, so that no partial product
// overflows.
Form Determinant::AsForm(OperandTypes) const {
  return form::Composite{[*this](Builder& builder,
                                 absl::Span<const ValueId> x) {
    const DType dtype = builder.type(x[0]).dtype;
    DeterminantWriter writer(builder, x[0], given);
    if (part == Part::kSign) return writer.Sign();
    if (part == Part::kLogAbs) return writer.Cast(writer.LogAbs(), dtype);
    const ValueId size = writer.Cast(
        builder.Emit(Elementwise{Function::kExp}, {writer.LogAbs()}), dtype);
    return builder.Emit(Elementwise{Function::kMultiply},
                        {writer.Sign(), size});
  }};
}

CotangentOr Determinant::PullBack(const Cotangent& g, const Site& at) const {
  const Value operand = at.operand();
  if (part == Part::kSign || operand.shape().back() == 0) return Zero(g, at);
  const Value slopes =
      part == Part::kValue
          ? Cofactors(operand, given)
          : Transposed(Apply(Invert{given}, {operand}), Mirror(operand.rank()));
  return OfGiven(g.Spread(slopes.shape(), Iota(at.result.rank())) * slopes,
                 given, at);
}

}  // namespace yolk::ir
