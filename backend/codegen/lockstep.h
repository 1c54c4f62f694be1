// Arithmetic on several vectors at once, written as formulas. Their
// instructions alternate, since the processor cannot look far enough ahead to
// overlap long chains by itself.

#ifndef YOLK_BACKEND_CODEGEN_LOCKSTEP_H_
#define YOLK_BACKEND_CODEGEN_LOCKSTEP_H_

#include <concepts>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

#include "absl/types/span.h"
#include "backend/codegen/builder.h"

namespace yolk::codegen {

// One vector of floats, or of conditions, for each chain.
class Lockstep {
 public:
  Lockstep(Builder& builder, Values vectors)
      : builder_(&builder), vectors_(std::move(vectors)) {}

  Builder& builder() const { return *builder_; }
  const Values& vectors() const { return vectors_; }
  ir::DType dtype() const { return Builder::DTypeOf(vectors_[0]); }
  bool is_f32() const { return dtype() == ir::DType::kF32; }

  // Calls `operation` of the builder for each chain. An operand is a Lockstep,
  // or a number, which takes the type of these floats.
  Lockstep Map(auto operation, const auto&... operands) const {
    Values results(vectors_.size());
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = std::invoke(operation, *builder_, Pick(operands, i)...);
    }
    return {*builder_, std::move(results)};
  }

 private:
  static Value Pick(const Lockstep& x, size_t i) { return x.vectors_[i]; }
  Value Pick(double number, size_t i) const {
    return builder_->SplatLike(number, vectors_[i]);
  }

  Builder* builder_;
  Values vectors_;
};

namespace lockstep {

template <typename... Operands>
concept AnyVectors = (std::same_as<Operands, Lockstep> || ...);

// The first operand that is no number.
const Lockstep& Like(const auto& first, const auto&... rest) {
  if constexpr (AnyVectors<std::decay_t<decltype(first)>>) {
    return first;  // NOLINT(bugprone-return-const-ref-from-parameter)
  } else {
    return Like(rest...);
  }
}

Lockstep Map(auto operation, const auto&... operands) {
  return Like(operands...).Map(operation, operands...);
}

Lockstep Compare(LLVMRealPredicate predicate, const auto& x, const auto& y) {
  return Map(
      [=](Builder& b, Value p, Value q) { return b.Compare(predicate, p, q); },
      x, y);
}

Lockstep Intrinsic(const char* name, const auto&... operands) {
  return Map([=](Builder& b, auto... x) { return b.Intrinsic(name, {x...}); },
             operands...);
}

#define YOLK_OPERATOR(symbol, function, which)       \
  template <typename X, typename Y>                  \
    requires AnyVectors<X, Y>                        \
  Lockstep operator symbol(const X& x, const Y& y) { \
    return function(which, x, y);                    \
  }
YOLK_OPERATOR(+, Map, &Builder::FAdd)
YOLK_OPERATOR(-, Map, &Builder::FSubtract)
YOLK_OPERATOR(*, Map, &Builder::FMultiply)
YOLK_OPERATOR(/, Map, &Builder::FDivide)
YOLK_OPERATOR(&, Map, &Builder::And)
YOLK_OPERATOR(|, Map, &Builder::Or)
YOLK_OPERATOR(<, Compare, LLVMRealOLT)
YOLK_OPERATOR(<=, Compare, LLVMRealOLE)
#undef YOLK_OPERATOR

inline Lockstep operator-(const Lockstep& x) {
  return Map(&Builder::FNegate, x);
}
Lockstep Equal(const Lockstep& x, const auto& y) {
  return Compare(LLVMRealOEQ, x, y);
}
Lockstep Unequal(const Lockstep& x, const auto& y) {
  return Compare(LLVMRealUNE, x, y);
}
inline Lockstep Not(const Lockstep& x) { return Map(&Builder::Not, x); }
inline Lockstep Abs(const Lockstep& x) { return Map(&Builder::Abs, x); }
inline Lockstep Trunc(const Lockstep& x) { return Intrinsic("llvm.trunc", x); }
inline Lockstep RoundEven(const Lockstep& x) {
  return Intrinsic("llvm.roundeven", x);
}
Lockstep CopySign(const auto& size, const auto& sign) {
  return Map(&Builder::CopySign, size, sign);
}
// x * y + z, with one rounding where the CPU can.
Lockstep Fma(const auto& x, const auto& y, const auto& z) {
  return Map(&Builder::MultiplyAdd, x, y, z);
}
Lockstep Where(const Lockstep& condition, const auto& x, const auto& y) {
  return Like(x, y).Map(&Builder::Select, condition, x, y);
}
// These two keep a NaN.
inline Lockstep AtMost(double limit, const Lockstep& x) {
  return Map(&Builder::Lesser, limit, x);
}
inline Lockstep AtLeast(double limit, const Lockstep& x) {
  return Map(&Builder::Greater, limit, x);
}
inline Lockstep Constant(double number, const Lockstep& like) {
  return like.Map([](Builder&, Value x) { return x; }, number);
}

// Whether it holds in some lane of some chain, for Builder::If.
inline Value Any(const Lockstep& condition) {
  Builder& b = condition.builder();
  Value any = nullptr;
  for (Value chain : condition.vectors()) any = any ? b.Or(any, chain) : chain;
  return b.Not(b.All(b.Not(any)));
}

// Calls `emit` with the builder and each chain's vectors of `arguments`.
Lockstep ForEachChain(absl::Span<const Lockstep> arguments, auto emit) {
  Builder& b = arguments[0].builder();
  Values results(arguments[0].vectors().size());
  for (size_t i = 0; i < results.size(); ++i) {
    Values vectors;
    for (const Lockstep& x : arguments) vectors.push_back(x.vectors()[i]);
    results[i] = emit(b, std::move(vectors));
  }
  return {b, std::move(results)};
}

// Of degree one or more, with the lowest coefficient first.
inline Lockstep Polynomial(absl::Span<const double> coefficients,
                           const Lockstep& x) {
  auto c = coefficients.rbegin();
  Lockstep sum = Fma(c[0], x, c[1]);
  for (c += 2; c != coefficients.rend(); ++c) sum = Fma(sum, x, *c);
  return sum;
}

// Numbers with twice the digits: `low` is what rounding to `high` left out.
template <typename T>
struct Wide {
  T high, low;
};

template <typename T>
Wide<Lockstep> Times(const Lockstep& x, const Wide<T>& y) {
  const Lockstep high = x * y.high;
  return {high, Fma(x, y.low, Fma(x, y.high, -high))};
}

template <typename T>
Wide<Lockstep> Times(const Wide<Lockstep>& x, const Wide<T>& y) {
  const auto [high, low] = Times(x.high, y);
  return {high, Fma(x.low, y.high, low)};
}

// Requires that `large` is zero or the larger.
inline Wide<Lockstep> Plus(const Wide<Lockstep>& large,
                           const Wide<Lockstep>& small) {
  const Lockstep high = large.high + small.high;
  return {high, (large.high - high + small.high) + (large.low + small.low)};
}

}  // namespace lockstep

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_LOCKSTEP_H_
