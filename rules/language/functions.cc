#include "rules/language/functions.h"

#include <cmath>
#include <cstdint>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ir/axes.h"
#include "rules/builtin/refinement.h"
#include "rules/builtin/windows.h"

namespace yolk::rules {
namespace {

using ir::Dims;

Term Mistake(const Dims& list, absl::string_view problem) {
  return Term(
      absl::InvalidArgumentError(absl::StrCat(ir::ToString(list), problem)));
}

Fallible<Dims> Gather(const Dims& values, const Dims& indices) {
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

Fallible<double> Element(const Dims& list, int64_t index) {
  const Fallible<Dims> one = Gather(list, {index});
  if (const auto* mistake = std::get_if<Term>(&one)) return *mistake;
  return static_cast<double>(list[index]);
}

Fallible<Window> WindowAxes(const Window& window, const Dims& axes) {
  const Fallible<Dims> shape = Gather(window.shape, axes);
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
  for (const int64_t extent : window.shape) elements *= extent;
  return 2 * elements <= x.type().elements();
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
Term Part(const Term& x, int64_t axis, int64_t count) {
  if (axis < 0 || axis >= x.rank() || count < 0 || count > x.shape()[axis]) {
    return Mistake(x.shape(), absl::StrCat(" has no ", count,
                                           " positions along axis ", axis));
  }
  const int64_t start = kFromEnd ? x.shape()[axis] - count : 0;
  return Apply(Band(x.shape(), axis, start, count), {x});
}

std::vector<NamedFunction> MakeFunctions() {
  return {
      // Lists.
      {"shape", [](const Term& x) { return x.shape(); }},
      {"axes", [](const Term& x) { return ir::Iota(x.rank()); }},
      {"gather", Gather},
      {"drop",
       [](const Dims& list, const Dims& indices) {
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
      {"size", [](const Term& x) -> double { return x.type().elements(); }},
      // Tensors.
      {"front", Part<false>},
      {"back", Part<true>},
      {"reciprocal", Reciprocal},
      {"reshaped-constant", ReshapedConstant},
      // Conditions.
      {"not", [](bool holds) { return !holds; }},
      {"=", [](double a, double b) { return a == b; }},
      {"<", [](double a, double b) { return a < b; }},
      {"same", [](const Dims& a, const Dims& b) { return a == b; }},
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
