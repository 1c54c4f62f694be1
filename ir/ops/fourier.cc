#include "ir/ops/fourier.h"

#include <cmath>
#include <complex>
#include <numbers>
#include <optional>
#include <vector>

#include "ir/axes.h"
#include "ir/derivative/cotangent.h"
#include "ir/op.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

using derivative::Apply;
using derivative::Cotangent;
using derivative::Site;
using derivative::Value;
using internal::Refuse;
using Kind = Fourier::Kind;

bool TakesComplex(Kind kind) { return kind != Kind::kFromReal; }
bool GivesComplex(Kind kind) { return kind != Kind::kToReal; }

// Whether lines of `given` elements have results of `length`.
bool LengthsAgree(Kind kind, int64_t given, int64_t length) {
  if (kind == Kind::kFromReal) return given > 0 && length == given / 2 + 1;
  if (kind == Kind::kToReal) return length > 0 && given == length / 2 + 1;
  return given == length;
}

// By the definition, in a wider type. Requires lengths that agree.
void Transform(Kind kind, const Tensor& x, int64_t given, int64_t length,
               int64_t inner, Tensor& y) {
  using Wide = long double;  // NOLINT(google-runtime-float)
  using Complex = std::complex<Wide>;
  const int64_t n = kind == Kind::kFromReal ? given : length;
  const int sign = kind == Kind::kBackward || kind == Kind::kToReal ? 1 : -1;
  std::vector<Complex> roots(n);
  for (int64_t j = 0; j < n; ++j) {
    roots[j] = std::polar<Wide>(1, sign * 2 * std::numbers::pi_v<Wide> * j / n);
  }
  const int64_t x_part = x.size() / (1 + TakesComplex(kind));
  const int64_t y_part = y.size() / (1 + GivesComplex(kind));
  for (int64_t at = 0; at < y_part; ++at) {
    const int64_t k = at / inner % length;
    const int64_t first = at / inner / length * given * inner + at % inner;
    Complex sum = 0;
    for (int64_t j = 0; j < given; ++j) {
      const int64_t place = first + j * inner;
      const bool is_mirrored = kind == Kind::kToReal && 2 * j % n != 0;
      const bool has_imaginary =
          kind == Kind::kToReal ? is_mirrored : TakesComplex(kind);
      const Complex term(x.Get(place),
                         has_imaginary ? x.Get(x_part + place) : 0);
      sum += static_cast<Wide>(is_mirrored ? 2 : 1) * term * roots[j * k % n];
    }
    y.Set(at, static_cast<double>(sum.real()));
    if (GivesComplex(kind)) y.Set(y_part + at, static_cast<double>(sum.imag()));
  }
}

// For each element of `half`, the first half of the spectrum of `n` reals: how
// often it stands in the whole spectrum.
Value Multiplicities(Value half, int64_t axis, Extent n) {
  const Value k = Enumerate(half.emitter(), {half.shape()[axis]});
  const Value count = Spread(ValueOf(half.emitter(), n), k.shape(), {});
  const Value is_alone = Map(Function::kOr, Equal(k, 0), Equal(k + k, count));
  const Type line{half.dtype(), k.shape()};
  return Spread(Where(is_alone, Fill(half.emitter(), line, 1),
                      Fill(half.emitter(), line, 2)),
                half.shape(), {axis});
}

}  // namespace

absl::string_view Fourier::name() const {
  switch (kind) {
    case Kind::kBackward:
      return "idft";
    case Kind::kFromReal:
      return "rdft";
    case Kind::kToReal:
      return "irdft";
    default:
      return "dft";
  }
}

absl::StatusOr<Type> Fourier::Infer(OperandTypes operands) const {
  if (kind > Kind::kToReal) return Refuse("there is no such transform");
  Type type = *operands[0];
  if (!IsFloat(type.dtype)) {
    return Refuse("'", name(), "' needs floats, not ", Name(type.dtype));
  }
  if (TakesComplex(kind)) {
    if (type.rank() < 2 || type.shape[0] != 2) {
      return Refuse("'", name(),
                    "' needs real and imaginary parts along a first axis of "
                    "two, not ",
                    ToString(type));
    }
    type.shape.erase(type.shape.begin());
  }
  YOLK_RETURN_IF_ERROR(internal::CheckAxis(axis, type));
  const Extent given = std::exchange(type.shape[axis], length);
  if (given.is_constant() && length.is_constant() &&
      !LengthsAgree(kind, given.constant(), length.constant())) {
    return Refuse("'", name(), "' cannot make ", ToString(length),
                  " elements of ", ToString(given));
  }
  if (GivesComplex(kind)) type.shape.insert(type.shape.begin(), 2);
  return internal::Checked(std::move(type));
}

Form Fourier::AsForm(OperandTypes operands) const {
  const Shape& shape = operands[0]->shape;
  const auto first = shape.begin() + TakesComplex(kind);
  const Extent outer = NumElements(Shape(first, first + axis));
  const Extent given = first[axis];
  const Extent inner = NumElements(Shape(first + axis + 1, shape.end()));
  const bool is_sure = TakesComplex(kind) && GivesComplex(kind)
                           ? given == length
                           : given.is_constant() && length.is_constant();
  return form::Routine{
      .kind = kYolkFourier,
      .arguments = {SizeOf(operands[0]->dtype), static_cast<int64_t>(kind),
                    outer, given, length, inner},
      .operations =
          2.5 * operands[0]->elements() * std::log2(1.0 + TypicalLength(given)),
      .failure_code = absl::StatusCode::kInvalidArgument,
      .failure_message =
          is_sure ? ""
                  : absl::StrCat("'", name(),
                                 "' cannot make that length of $0 elements"),
      .evaluate = [=, kind = kind, length = length](
                      absl::Span<const Tensor> x,
                      Tensor& y) -> std::optional<int64_t> {
        if (!LengthsAgree(kind, given.constant(), length.constant())) {
          return given.constant();
        }
        Transform(kind, x[0], given.constant(), length.constant(),
                  inner.constant(), y);
        return std::nullopt;
      }};
}

// The adjoint of a transform is the one in the other direction.
CotangentOr Fourier::PullBack(const Cotangent& g, const Site& at) const {
  constexpr Kind kAdjoints[] = {Kind::kBackward, Kind::kForward, Kind::kToReal,
                                Kind::kFromReal};
  const int batch = std::ssize(g.batch());
  const Extent given = at.operand().shape()[axis + TakesComplex(kind)];
  // The parts go before the cotangent's batch.
  const auto parts_first = [&](Value x) {
    return Concat({batch}, Complement({batch}, x.rank()));
  };
  Value x = g.Evaluate();
  if (GivesComplex(kind)) x = Transposed(x, parts_first(x));
  if (kind == Kind::kFromReal)
    x = x / Multiplicities(x, 1 + batch + axis, given);
  x = Apply(Fourier{kAdjoints[static_cast<int>(kind)], batch + axis, given},
            {x});
  if (kind == Kind::kToReal)
    x = x * Multiplicities(x, 1 + batch + axis, length);
  if (TakesComplex(kind)) x = Transposed(x, Inverse(parts_first(x)));
  return Cotangent::Of(x, batch);
}

}  // namespace yolk::ir
