#include "frontend/builtins.h"

#include <utility>
#include <vector>

#include "frontend/arguments.h"
#include "frontend/limits.h"
#include "frontend/linalg_builtins.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/indexing.h"
#include "ir/numpy/joins.h"
#include "ir/numpy/layout.h"
#include "ir/numpy/matrices.h"
#include "ir/numpy/products.h"
#include "ir/numpy/reductions.h"
#include "ir/numpy/shapes.h"
#include "support/check.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

namespace numpy = ir::numpy;
using enum ir::Function;
using ir::Dims;
using ir::DType;
using numpy::ValueOr;

// Elementwise functions, by the type in which their operands meet.

absl::StatusOr<ir::ValueIds> Broadcastable(Arguments& a,
                                           ir::ValueIds operands) {
  operands = a.Stretched(std::move(operands));
  YOLK_RETURN_IF_ERROR(numpy::CommonShape(a.b, a.name, operands).status());
  return operands;
}

ValueOr Map(Arguments& a, ir::Function function, const ir::ValueIds& operands) {
  YOLK_ASSIGN_OR_RETURN(const ir::ValueIds x, Broadcastable(a, operands));
  return numpy::Map(a.b, function, x);
}

// Promoted, for arithmetic that has no meaning on booleans alone.
ir::ValueIds Numbers(Arguments& a) {
  ir::ValueIds x = a.Promoted();
  if (a.b.dtype(x[0]) == DType::kBool) {
    a.Fail(numpy::Refuse(Quote(a.name),
                         " does not take booleans; use '~' or '^', or convert "
                         "them with i64(...)"));
  }
  return x;
}

ValueOr OnAny(Arguments& a) { return Map(a, *a.function, a.Promoted()); }
ValueOr OnNumbers(Arguments& a) { return Map(a, *a.function, Numbers(a)); }
ValueOr OnFloats(Arguments& a) { return Map(a, *a.function, a.Floats()); }
ValueOr OnBits(Arguments& a) { return Map(a, *a.function, a.Bits()); }
ValueOr Compare(Arguments& a) { return Map(a, *a.function, a.Comparable()); }

ValueOr CompareSwapped(Arguments& a) {
  YOLK_ASSIGN_OR_RETURN(const ir::ValueIds x, Broadcastable(a, a.Comparable()));
  return numpy::Map(a.b, *a.function, {x[1], x[0]});
}

ValueOr Power(Arguments& a) {
  YOLK_ASSIGN_OR_RETURN(const ir::ValueIds x, Broadcastable(a, Numbers(a)));
  return numpy::Power(a.b, x[0], x[1]);
}

ValueOr Where(Arguments& a) {
  const ir::ValueId condition = a.Converted(0, DType::kBool);
  const ir::ValueIds x = a.Promoted(1, 3);
  return Map(a, kWhere, {condition, x[0], x[1]});
}

ValueOr Cast(Arguments& a) {
  const ir::ValueId x = a.Converted(0, *Info(*a.function).result);
  a.set_typing(Typing::kFixed);
  return x;
}

// Reductions.

ValueOr Reduce(Arguments& a, ir::ValueId x) {
  return numpy::Reduce(a.b, *a.function, x, a.List(1), a.keepdims);
}

ValueOr Total(Arguments& a) { return Reduce(a, a.Widened(0)); }
ValueOr Extremum(Arguments& a) {
  return Reduce(a, a.NotEmpty(a.Tensor(0), a.List(1)));
}
ValueOr Truth(Arguments& a) { return Reduce(a, a.Converted(0, DType::kBool)); }

ValueOr Mean(Arguments& a) {
  ir::ValueId x = a.Tensor(0);
  if (!IsFloat(a.b.dtype(x))) x = a.Converted(0, DType::kF64);
  return numpy::Mean(a.b, x, a.List(1), a.keepdims);
}

ValueOr ArgReduce(Arguments& a) {
  return numpy::ArgReduce(a.b, *a.function, a.NotEmpty(a.Tensor(0), a.List(1)),
                          a.Integer(1), a.keepdims);
}

template <ir::Function kFunction, auto kOperand>
ValueOr Running(Arguments& a) {
  return numpy::AlongAxis<ir::Scan>(a.b, kFunction, (a.*kOperand)(0),
                                    a.Integer(1));
}

// Products.

ValueOr Matmul(Arguments& a) {
  const ir::ValueIds x = a.Promoted();
  return numpy::Matmul(a.b, x[0], x[1]);
}

ValueOr Einsum(Arguments& a) {
  return numpy::Einsum(a.b, a.text, a.Promoted());
}

// Layouts.

ValueOr Transpose(Arguments& a) {
  return numpy::Transpose(a.b, a.Tensor(0), a.List(1));
}

ValueOr Reshape(Arguments& a) {
  return numpy::Reshape(a.b, a.Tensor(0), a.Lengths(1).value_or(ir::Shape{}));
}

ValueOr Broadcast(Arguments& a) {
  const ir::Shape shape = a.Lengths(1).value_or(ir::Shape{});
  return numpy::BroadcastTo(a.b, a.Stretched(a.Tensor(0), shape), shape);
}

// With run-time sizes it is a lookup, so that the call tests each position.
ValueOr LookUpStrided(Arguments& a) {
  const ir::Shape shape = a.Lengths(1).value_or(ir::Shape{});
  const ir::ValueIds strides = a.Integers(2);
  const ir::ValueIds offset =
      a.size() > 3 ? a.Integers(3) : ir::ValueIds{a.b.Scalar(DType::kI64, 0)};
  if (strides.size() != shape.size() || offset.size() != 1) {
    return numpy::Refuse(
        "'restride' needs a stride for each axis, and one offset");
  }
  ValueOr positions = offset[0];
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    ir::Shape column(shape.size(), 1);
    column[axis] = shape[axis];
    YOLK_ASSIGN_OR_RETURN(ir::ValueId steps,
                          a.b.Add(ir::Arange{shape[axis]}, {}));
    YOLK_ASSIGN_OR_RETURN(steps, numpy::Reshape(a.b, steps, column));
    YOLK_ASSIGN_OR_RETURN(steps,
                          numpy::Map(a.b, kMultiply, {steps, strides[axis]}));
    positions = numpy::Map(a.b, kAdd, {*positions, steps});
    YOLK_RETURN_IF_ERROR(positions.status());
  }
  return numpy::Take(a.b, a.Tensor(0), *positions, std::nullopt);
}

ValueOr Restride(Arguments& a) {
  if (!a.b.shape(a[0].id).is_constant() || a.IsRunTimeInteger(1) ||
      a.IsRunTimeInteger(2) || a.IsRunTimeInteger(3)) {
    return LookUpStrided(a);
  }
  return a.b.Add(
      ir::Restride{a.List(1).value_or(Dims{}), a.List(2).value_or(Dims{}),
                   a.Integer(3).value_or(0)},
      {a.Tensor(0)});
}

ValueOr Keep(Arguments& a) { return a.b.Add(ir::Keep{}, {a.Tensor(0)}); }

ValueOr Shape(Arguments& a) {
  const ir::Shape shape = a.b.shape(a[0].id);
  if (shape.is_constant()) {
    return a.b.Constant(ir::Tensor::OfIntegers(
        {DType::kF64, {std::ssize(shape)}}, shape.constants()));
  }
  a.set_varies();
  ir::ValueIds extents;
  for (const ir::Extent extent : shape) {
    extents.push_back(
        numpy::Cast(a.b, numpy::ValueOf(a.b, extent), DType::kF64));
  }
  return numpy::Stack(a.b, extents, 0);
}

ValueOr Length(Arguments& a) {
  if (a.b.rank(a[0].id) == 0) return numpy::Refuse("a scalar has no length");
  return numpy::ValueOf(a.b, a.b.shape(a[0].id)[0]);
}

// Lookups.

ValueOr Take(Arguments& a) {
  return numpy::Take(a.b, a.Tensor(0), a.Indices(1), a.Integer(2));
}

ValueOr ScatterAdd(Arguments& a) {
  const auto [x, values] = a.ArrayAndValues(0, 2);
  return numpy::ApplyAt(a.b, kAdd, x, {numpy::IndexArray{a.Indices(1)}},
                        values);
}

ValueOr WrapIndices(Arguments& a) {
  return a.b.Add(ir::WrapIndices{a.Lengths(1).value_or(ir::Shape{}),
                                 a.Integer(2).value_or(0)},
                 {numpy::Cast(a.b, a.Indices(0), DType::kI64)});
}

// Of a vector, the positions; otherwise a row of them for each axis.
ValueOr Nonzero(Arguments& a) {
  const ir::ValueId mask = a.Mask(0);
  const std::optional<ir::Extent> count = a.Length(1);
  YOLK_RETURN_IF_ERROR(a.status());
  if (count) return a.b.Add(ir::Nonzero{*count}, {mask});
  YOLK_ASSIGN_OR_RETURN(const std::vector<ir::ValueId> rows,
                        numpy::Nonzero(a.b, mask));
  return rows.size() == 1 ? rows[0] : numpy::Stack(a.b, rows, 0);
}

// Transforms.

// The axis is the last unless it is given, and the length of the result follows
// from a constant one of the operand.
template <ir::Fourier::Kind kKind>
ValueOr Transform(Arguments& a) {
  using enum ir::Fourier::Kind;
  const ir::ValueId x = a.Floats(1)[0];
  ir::Shape shape = a.b.type(x).shape;
  if (kKind != kFromReal && !shape.empty()) shape.erase(shape.begin());
  int64_t axis = a.Integer(1).value_or(-1);
  if (axis < 0) axis += std::ssize(shape);
  ir::Extent length = 0 <= axis && axis < std::ssize(shape) ? shape[axis] : 0;
  if (kKind == kToReal) length = 2 * (length - 1);
  if (kKind == kFromReal && length.is_constant()) {
    length = length.constant() / 2 + 1;
  } else if (kKind == kFromReal && a.size() < 3) {
    YOLK_ASSIGN_OR_RETURN(length, numpy::Quotient(a.b, length + 2, 2));
  }
  return a.b.Add(ir::Fourier{kKind, axis, a.Length(2).value_or(length)}, {x});
}

// Joins.

template <auto kJoin>
ValueOr Join(Arguments& a) {
  return kJoin(a.b, a.Promoted(0, a.num_packed()),
               a.Integer(a.num_packed()).value_or(0));
}

// The widths broadcast to a pair for each axis.
ValueOr Pad(Arguments& a) {
  const auto [x, value] =
      a.size() > 2 ? a.ArrayAndValues(0, 2)
                   : std::pair(a.Tensor(0), a.b.Scalar(a.b.dtype(a[0].id), 0));
  const std::optional<ir::Shape> widths = a.Widths(1);
  if (!widths) return x;
  const ir::Shape given = a.b.shape(a[1].id);
  const ir::Shape pairs = {a.b.rank(x), 2};
  if (ir::BroadcastShapes(given, pairs) != pairs) {
    return numpy::Refuse("'pad' needs a pair of widths for each axis of ",
                         ToString(a.b.type(x)), ", not widths of shape ",
                         ir::ToString(given));
  }
  const int64_t columns = given.empty() ? 1 : given.back().constant();
  ir::Shape before;
  ir::Shape after;
  for (size_t i = 0; i < widths->size(); i += columns) {
    before.push_back((*widths)[i]);
    after.push_back((*widths)[i + columns - 1]);
  }
  return numpy::Pad(a.b, x, before, after, value);
}

// Made arrays, diagonals and triangles.

ValueOr RunTimeArange(Arguments& a) {
  const ir::ValueId zero = a.b.Scalar(DType::kI64, 0);
  const auto integer = [&](int i) {
    const std::optional<numpy::Range::Bound> bound = a.Bound(i);
    if (!bound) return zero;
    const auto* scalar = std::get_if<numpy::IndexArray>(&*bound);
    return scalar ? scalar->value
                  : numpy::ValueOf(a.b, std::get<ir::Extent>(*bound));
  };
  const ir::ValueId start = a.size() == 1 ? zero : integer(0);
  const ir::ValueId stop = integer(a.size() == 1 ? 0 : 1);
  const int64_t step = a.Integer(2).value_or(1);
  YOLK_RETURN_IF_ERROR(a.status());
  const auto apply = [&](ir::Function function, ir::ValueId x, ir::ValueId y) {
    return a.b.Emit(ir::Elementwise{function}, {x, y});
  };
  const ir::ValueId distance =
      step < 0 ? apply(kSubtract, start, stop) : apply(kSubtract, stop, start);
  YOLK_ASSIGN_OR_RETURN(
      const ir::Extent reach,
      numpy::Define(a.b, apply(kMaximum, distance, zero), kUsualLength));
  YOLK_ASSIGN_OR_RETURN(
      const ir::ValueId steps,
      numpy::Arange(a.b, ir::Extent(0), step < 0 ? -reach : reach, step));
  return start == zero ? steps : numpy::Map(a.b, kAdd, {start, steps});
}

ValueOr Arange(Arguments& a) {
  if (a.IsRunTimeInteger(0) || a.IsRunTimeInteger(1)) return RunTimeArange(a);
  const int64_t first = a.Integer(0).value_or(0);
  if (a.size() == 1) return numpy::Arange(a.b, 0, first, 1);
  return numpy::Arange(a.b, first, a.Integer(1).value_or(0),
                       a.Integer(2).value_or(1));
}

ValueOr Zeros(Arguments& a) {
  a.set_typing(Typing::kFloat);
  return numpy::BroadcastTo(a.b, a.b.Scalar(DType::kF64, 0),
                            a.Lengths(0).value_or(ir::Shape{}));
}

ValueOr Eye(Arguments& a) {
  a.set_typing(Typing::kFloat);
  const ir::Extent rows = a.Length(0).value_or(0);
  return numpy::Eye(a.b, DType::kF64, rows, a.Length(1).value_or(rows),
                    a.Integer(2).value_or(0));
}

template <auto kFunction>
ValueOr AtOffset(Arguments& a) {
  return kFunction(a.b, a.Tensor(0), a.Integer(1).value_or(0));
}

template <auto kFunction, auto kOperand>
ValueOr OfDiagonal(Arguments& a) {
  return kFunction(a.b, (a.*kOperand)(0), a.Integer(1).value_or(0),
                   a.Integer(2).value_or(0), a.Integer(3).value_or(1));
}

ValueOr DiagEmbed(Arguments& a) { return a.b.Add(ir::Diag{}, {a.Tensor(0)}); }

Builtin Elementwise(absl::string_view name, ValueOr (*lower)(Arguments&),
                    ir::Function function) {
  const ir::FunctionInfo& info = Info(function);
  return {.name = name,
          .min_arguments = info.arity,
          .max_arguments = info.arity,
          .lower = lower,
          .function = function,
          .result = info.result};
}

Builtin Reduction(absl::string_view name, ValueOr (*lower)(Arguments&),
                  ir::Function function, std::optional<DType> result = {}) {
  Builtin builtin = {name, 1, 2, lower, function, /*takes_keepdims=*/true};
  builtin.result = result;
  return builtin;
}

Builtin Taking(Builtin::First first, Builtin builtin) {
  builtin.first = first;
  return builtin;
}

Builtin Giving(DType result, Builtin builtin) {
  builtin.result = result;
  return builtin;
}

std::vector<Builtin> MakeTable() {
  using enum Builtin::First;
  std::vector<Builtin> table = {
      Elementwise("+", OnAny, kAdd),
      Elementwise("-", OnNumbers, kSubtract),
      Elementwise("-", OnNumbers, kNegate),
      Elementwise("*", OnAny, kMultiply),
      Elementwise("/", OnFloats, kDivide),
      Elementwise("//", OnNumbers, kFloorDivide),
      Elementwise("%", OnNumbers, kModulo),
      Elementwise("**", Power, kIntegerPower),
      Elementwise("<", Compare, kLess),
      Elementwise("<=", Compare, kLessEqual),
      Elementwise(">", CompareSwapped, kLess),
      Elementwise(">=", CompareSwapped, kLessEqual),
      Elementwise("==", Compare, kEqual),
      Elementwise("!=", Compare, kNotEqual),
      Elementwise("&", OnBits, kAnd),
      Elementwise("|", OnBits, kOr),
      Elementwise("^", OnBits, kXor),
      Elementwise("~", OnBits, kNot),
      Elementwise("<<", OnBits, kShiftLeft),
      Elementwise(">>", OnBits, kShiftRight),
      Elementwise("where", Where, kWhere),
      Elementwise("maximum", OnAny, kMaximum),
      Elementwise("minimum", OnAny, kMinimum),
      Elementwise("abs", OnAny, kAbs),
      Elementwise("sqrt", OnFloats, kSqrt),
      Elementwise("exp", OnFloats, kExp),
      Elementwise("log", OnFloats, kLog),
      Elementwise("tanh", OnFloats, kTanh),
      Elementwise("sin", OnFloats, kSin),
      Elementwise("cos", OnFloats, kCos),
      Elementwise("integer_power", OnBits, kIntegerPower),
      Elementwise("second", OnAny, kSecond),

      Reduction("sum", Total, kAdd),
      Reduction("prod", Total, kMultiply),
      Reduction("mean", Mean, kAdd),
      Reduction("max", Extremum, kMaximum),
      Reduction("min", Extremum, kMinimum),
      Reduction("any", Truth, kOr, DType::kBool),
      Reduction("all", Truth, kAnd, DType::kBool),
      Reduction("argmax", ArgReduce, kMaximum, DType::kI64),
      Reduction("argmin", ArgReduce, kMinimum, DType::kI64),
      {"cumsum", 1, 2, Running<kAdd, &Arguments::Widened>},
      {"cumprod", 1, 2, Running<kMultiply, &Arguments::Widened>},
      {"cummax", 1, 2, Running<kMaximum, &Arguments::Tensor>},
      {"cummin", 1, 2, Running<kMinimum, &Arguments::Tensor>},

      {"@", 2, 2, Matmul},
      {"matmul", 2, 2, Matmul},
      Taking(kText, {"einsum", 2, Builtin::kAnyNumber, Einsum}),

      {"transpose", 1, 2, Transpose},
      {"reshape", 2, 2, Reshape},
      {"broadcast", 2, 2, Broadcast},
      {"restride", 3, 4, Restride},
      {"keep", 1, 1, Keep},
      Giving(DType::kF64, {"shape", 1, 1, Shape}),
      Giving(DType::kI64, {"len", 1, 1, Length}),

      Giving(DType::kI64, {"nonzero", 1, 2, Nonzero}),
      {"take", 2, 3, Take},
      {"scatter_add", 3, 3, ScatterAdd},
      {"wrap_indices", 3, 3, WrapIndices},

      {"dft", 1, 3, Transform<ir::Fourier::Kind::kForward>},
      {"idft", 1, 3, Transform<ir::Fourier::Kind::kBackward>},
      {"rdft", 1, 3, Transform<ir::Fourier::Kind::kFromReal>},
      {"irdft", 1, 3, Transform<ir::Fourier::Kind::kToReal>},

      Taking(kTensors, {"concat", 1, 2, Join<numpy::Concatenate>}),
      Taking(kTensors, {"stack", 1, 2, Join<numpy::Stack>}),
      {"pad", 2, 3, Pad},

      Giving(DType::kI64, {"arange", 1, 3, Arange}),
      Giving(DType::kF64, {"zeros", 1, 1, Zeros}),
      {"eye", 1, 3, Eye},
      {"diag", 1, 2, AtOffset<numpy::Diag>},
      {"diag_embed", 1, 1, DiagEmbed},
      {"tril", 1, 2, AtOffset<numpy::Tril>},
      {"triu", 1, 2, AtOffset<numpy::Triu>},
      {"diagonal", 1, 4, OfDiagonal<numpy::Diagonal, &Arguments::Tensor>},
      {"trace", 1, 4, OfDiagonal<numpy::Trace, &Arguments::Widened>},

      Taking(kFunction, {"grad", 2, Builtin::kAnyNumber, nullptr}),
      {"print", 1, 1, nullptr},
  };
  for (const ir::DTypeInfo& info : ir::kDTypeTable) {
    table.push_back(Elementwise(info.name, Cast, ir::CastTo(info.dtype)));
  }
  AddLinalgBuiltins(table);
  return table;
}

}  // namespace

absl::Span<const Builtin> Builtins() {
  static const auto* const kTable = new std::vector<Builtin>(MakeTable());
  return *kTable;
}

const Builtin* FindBuiltin(absl::string_view name) {
  for (const Builtin& builtin : Builtins()) {
    if (builtin.name == name) return &builtin;
  }
  return nullptr;
}

const Builtin& BuiltinOf(const ir::spelling::Operator& op) {
  for (const Builtin& builtin : Builtins()) {
    if (builtin.name == op.symbol && builtin.min_arguments == op.arity()) {
      return builtin;
    }
  }
  YOLK_UNREACHABLE();
}

Builtin BuiltinOfLibm(ir::Function function) {
  return Elementwise(Info(function).name, OnFloats, function);
}

}  // namespace yolk::frontend
