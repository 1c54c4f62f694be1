#include "rules/language/functions.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ir/axes.h"
#include "rules/builtin/refinement.h"
#include "rules/builtin/windows.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Extent;
using ir::Shape;

Term Mistake(const Shape& list, absl::string_view problem) {
  return Term(
      absl::InvalidArgumentError(absl::StrCat(ir::ToString(list), problem)));
}

Fallible<Shape> Gather(const Shape& values, const Dims& indices) {
  for (const int64_t index : indices) {
    if (index < 0 || index >= std::ssize(values)) {
      return Mistake(values, absl::StrCat(" has no element ", index));
    }
  }
  return ir::Gather(values, indices);
}

Fallible<Dims> Inverse(const Dims& permutation) {
  if (ir::Sorted(permutation) != ir::Iota(permutation.size())) {
    return Mistake(permutation, " is not a permutation");
  }
  return ir::Inverse(permutation);
}

Fallible<Extent> Element(const Shape& list, int64_t index) {
  const Fallible<Shape> one = Gather(list, {index});
  if (const auto* mistake = std::get_if<Term>(&one)) return *mistake;
  return list[index];
}

Fallible<Window> WindowAxes(const Window& window, const Dims& axes) {
  const Fallible<Shape> shape = Gather(window.shape, axes);
  if (const auto* mistake = std::get_if<Term>(&shape)) return *mistake;
  return AxesOf(window, axes);
}

Fallible<Window> ComposeWindows(const Window& inner, const Window& outer) {
  const ir::Type type{.shape = inner.shape};
  const absl::Status fits = outer.Infer({&type}).status();
  if (!fits.ok()) return Term(fits);
  return Compose(inner, outer);
}

bool IsNarrow(const Window& window, const Term& x) {
  double elements = 1;
  for (const Extent extent : window.shape)
    elements *= ir::TypicalLength(extent);
  return 2 * elements <= x.type().elements();
}

// With symbols, a condition is answered only if it holds in all calls or in
// none, so that its negation is sound too.
Fallible<bool> Decided(bool always, bool never) {
  if (always || never) return always;
  return Term::Refusal(kDependsOnSizes);
}

// `on_extents` decides it if one has symbols.
Fallible<bool> Compared(const Number& a, const Number& b, auto on_doubles,
                        auto on_extents) {
  const auto* x = std::get_if<double>(&a);
  const auto* y = std::get_if<double>(&b);
  if (x != nullptr && y != nullptr) return on_doubles(*x, *y);
  for (const double* number : {x, y}) {
    if (number != nullptr && static_cast<double>(Whole(*number)) != *number)
      return Term::Refusal(kDependsOnSizes);
  }
  return on_extents(x != nullptr ? Whole(*x) : std::get<Extent>(a),
                    y != nullptr ? Whole(*y) : std::get<Extent>(b));
}

Fallible<bool> AreEqual(const Number& a, const Number& b) {
  return Compared(a, b, std::equal_to(), [](Extent x, Extent y) {
    return Decided(x == y, SurelyDiffer(x, y));
  });
}

Fallible<bool> IsLess(const Number& a, const Number& b) {
  return Compared(a, b, std::less(), [](Extent x, Extent y) {
    return Decided(SurelyLess(x, y), SurelyAtMost(y, x));
  });
}

Fallible<bool> AreSame(const Shape& a, const Shape& b) {
  const auto may_agree = [](Extent x, Extent y) { return !SurelyDiffer(x, y); };
  return Decided(a == b, !std::ranges::equal(a, b, may_agree));
}

double Typical(const Number& number) {
  const auto* extent = std::get_if<Extent>(&number);
  return extent != nullptr ? ir::TypicalLength(*extent)
                           : std::get<double>(number);
}

template <typename Float>
bool IsPowerOfTwoWithReciprocal(Float value) {
  int exponent;
  return std::abs(std::frexp(value, &exponent)) == 0.5 &&
         std::isfinite(Float{1} / value);
}

bool HasExactReciprocal(const Term& c) {
  if (!c.uniform() || !ir::IsFloat(c.type().dtype)) return false;
  return c.type().dtype == ir::DType::kF32
             ? IsPowerOfTwoWithReciprocal<float>(*c.uniform())
             : IsPowerOfTwoWithReciprocal<double>(*c.uniform());
}

Term Reciprocal(const Term& c) {
  if (!c.uniform()) return Term::Refusal("'reciprocal' needs a known number");
  return Fill(c, 1 / *c.uniform());
}

Term ReshapedConstant(const Term& x, const Dims& shape) {
  const ir::Tensor* constant = x.facts().constant;
  if (constant == nullptr) return Term::Refusal("it is not a constant");
  Term reshaped = Reshape(x, shape);
  if (!reshaped.ok()) return reshaped;
  return internal::Source(x, ir::Constant{constant->Reshaped(shape)});
}

// The first or the last `count` positions of `x` along `axis`.
template <bool kFromEnd>
Term Part(const Term& x, int64_t axis, Extent count) {
  if (axis < 0 || axis >= x.rank() || SurelyLess(count, 0) ||
      SurelyLess(x.shape()[axis], count)) {
    return Mistake(x.shape(), absl::StrCat(" has no ", ir::ToString(count),
                                           " positions along axis ", axis));
  }
  if (!SurelyAtMost(0, count) || !SurelyAtMost(count, x.shape()[axis]))
    return Term::Refusal(kDependsOnSizes);
  const Extent start = kFromEnd ? x.shape()[axis] - count : 0;
  return Apply(Band(x.shape(), axis, start, count), {x});
}

std::vector<NamedFunction> MakeFunctions() {
  return {
      // Lists.
      {"shape", [](const Term& x) { return x.shape(); }},
      {"axes", [](const Term& x) { return ir::Iota(x.rank()); }},
      {"gather", Gather},
      {"drop",
       [](const Shape& list, const Dims& indices) {
         return ir::Gather(list,
                           ir::Difference(ir::Iota(list.size()), indices));
       }},
      {"union", [](const Dims& a,
                   const Dims& b) { return ir::Sorted(ir::Union(a, b)); }},
      {"inverse", Inverse},
      {"sorted", [](const Dims& list) { return ir::Sorted(list); }},
      {"argsort", ir::ArgSort},
      // Windows.
      {"compose", ComposeWindows},
      {"window-axes", WindowAxes},
      {"window-shape", [](const Window& window) { return window.shape; }},
      // Numbers.
      {"element", Element},
      {"rank", [](const Term& x) -> double { return x.rank(); }},
      {"size", [](const Term& x) { return ir::NumElements(x.shape()); }},
      {"typical", Typical},
      // Tensors.
      {"front", Part<false>},
      {"back", Part<true>},
      {"reciprocal", Reciprocal},
      {"reshaped-constant", ReshapedConstant},
      // Conditions.
      {"not", [](bool holds) { return !holds; }},
      {"=", AreEqual},
      {"<", IsLess},
      {"same", AreSame},
      {"is-sorted", ir::IsSorted},
      {"splits", Splits},
      {"is-narrow", IsNarrow},
      {"same-element-type",
       [](const Term& x, const Term& y) {
         return x.type().dtype == y.type().dtype;
       }},
      {"is-float", [](const Term& x) { return ir::IsFloat(x.type().dtype); }},
      {"is-f32",
       [](const Term& x) { return x.type().dtype == ir::DType::kF32; }},
      {"is-uniform", [](const Term& x) { return x.uniform().has_value(); }},
      {"is-zero", [](const Term& x) { return x.uniform() == 0; }},
      {"is-structured", [](const Term& x) { return x.facts().structured; }},
      {"is-additive",
       [](Operator f) {
         return f.function == ir::Function::kAdd ||
                f.function == ir::Function::kSubtract;
       }},
      {"has-exact-reciprocal", HasExactReciprocal},
  };
}

}  // namespace

absl::Span<const NamedFunction> Functions() {
  static const auto& functions = *new std::vector(MakeFunctions());
  return functions;
}

}  // namespace yolk::rules
