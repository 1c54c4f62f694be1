#include "rules/check/verdict.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <random>
#include <type_traits>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "ir/interpreter.h"
#include "ir/printer.h"
#include "ir/sizes.h"
#include "rules/check/matrices.h"
#include "rules/check/sizes.h"
#include "support/diagnostic.h"

namespace yolk::rules {
namespace {

using ir::Program;
using ir::Tensor;

// What two sides may differ in.
struct Leeway {
  bool special_values;  // Whether they must agree on NaN and infinities.
  bool rounding = false;
  bool sign_of_zero = false;
};

Leeway LeewayFor(NumericClass numeric_class, const Program& sides) {
  if (numeric_class == NumericClass::kRegrouping) return {false, true, true};
  Leeway leeway{.special_values = true};
  const auto picks = [](ir::Function f) {
    return f == ir::Function::kMaximum || f == ir::Function::kMinimum;
  };
  for (ir::ValueId value = 0; value < std::ssize(sides.nodes); ++value) {
    const ir::Form form = sides.form(value);
    if (const auto* fold = std::get_if<ir::form::Fold>(&form)) {
      (picks(fold->function) ? leeway.sign_of_zero : leeway.rounding) = true;
    } else if (const auto* map = std::get_if<ir::form::Map>(&form)) {
      leeway.sign_of_zero |= picks(map->function);
    }
  }
  return leeway;
}

// The shortest axis that `program` looks into, if it has a lookup.
std::optional<int64_t> IndexBound(const Program& program) {
  std::optional<int64_t> bound;
  for (ir::ValueId value = 0; value < std::ssize(program.nodes); ++value) {
    std::visit(
        [&]<typename Form>(const Form& form) {
          if constexpr (std::is_same_v<Form, ir::form::IndexedRead> ||
                        std::is_same_v<Form, ir::form::IndexedWrite>) {
            const int64_t extent =
                program.type(program.nodes[value].operands[0])
                    .shape[form.axis]
                    .constant();
            bound = std::min(extent, bound.value_or(extent));
          }
        },
        program.form(value));
  }
  return bound;
}

// Small numbers, which tie, among some that overflow. With a `bound`, indices
// that are in range.
Tensor RandomIntegers(const ir::Type& type, std::optional<int64_t> bound,
                      std::mt19937_64& random) {
  const bool are_indices = bound > 0 && type.dtype == ir::DType::kI64;
  const int64_t small = are_indices ? *bound : 3;
  std::vector<int64_t> values(type.elements());
  for (int64_t& value : values) {
    value = static_cast<int64_t>(random() % (2 * small)) - small;
    if (type.dtype == ir::DType::kBool) {
      value &= 1;
    } else if (!are_indices && random() % 4 == 0) {
      const uint64_t top_bit = uint64_t{1} << (8 * ir::SizeOf(type.dtype) - 1);
      value = static_cast<int64_t>(random() % 2 == 0 ? random() : top_bit);
    }
  }
  return Tensor::OfIntegers(type, values);
}

Tensor RandomFloats(const ir::Type& type, const Leeway& leeway,
                    std::mt19937_64& random) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  // The last four overflow or not, depending on the order of a sum.
  constexpr std::array kSpecial = {0.0,        -0.0,        kInfinity,
                                   -kInfinity, double{NAN}, 3e38,
                                   1e308,      1e-40,       1e-310};
  const size_t num_special = kSpecial.size() - (leeway.rounding ? 4 : 0);
  const int one_in = leeway.special_values ? 1 << random() % 6 : 0;
  std::vector<double> values(type.elements());
  for (double& value : values) {
    value = (0.5 + 1.5 * std::ldexp(random() >> 11, -53)) *
            (random() % 2 == 0 ? 1 : -1);
    if (one_in > 0 && random() % one_in == 0) {
      value = kSpecial[random() % num_special];
    }
  }
  return Tensor::Of(type, values);
}

// The first element at which the two differ by more than `leeway`.
std::optional<int64_t> FindDifference(const Tensor& left, const Tensor& right,
                                      const Leeway& leeway) {
  if (!ir::IsFloat(left.type().dtype)) {
    for (int64_t i = 0; i < left.size(); ++i) {
      if (left.GetInteger(i) != right.GetInteger(i)) return i;
    }
    return std::nullopt;
  }
  double scale = 1;
  for (int64_t i = 0; i < left.size(); ++i) {
    if (std::isfinite(left.Get(i)))
      scale = std::max(scale, std::abs(left.Get(i)));
  }
  const double tolerance =
      scale * (left.type().dtype == ir::DType::kF32 ? 1e-3 : 1e-9);
  for (int64_t i = 0; i < left.size(); ++i) {
    const double a = left.Get(i);
    const double b = right.Get(i);
    bool agree = std::isnan(a) && std::isnan(b);
    if (a == b) {
      agree = leeway.sign_of_zero || std::signbit(a) == std::signbit(b);
    } else if (leeway.rounding) {
      agree |= std::abs(a - b) <= tolerance;
    }
    if (!agree) return i;
  }
  return std::nullopt;
}

// Regrouping promises nothing where values are not finite.
bool MayDivideByZero(const Program& program) {
  const auto is_tiny = [](const ir::Node& node) {
    const auto* constant = node.As<ir::Constant>();
    return constant && std::abs(constant->value.Uniform().value_or(1)) < 1e-9;
  };
  const auto divides = [](const ir::Node& node) {
    return node.Applies(ir::Function::kDivide);
  };
  return DividesByStructure(program) ||
         (std::ranges::any_of(program.nodes, is_tiny) &&
          std::ranges::any_of(program.nodes, divides));
}

std::string Element(const Tensor& tensor, int64_t index) {
  const ir::DType dtype = tensor.type().dtype;
  if (ir::IsFloat(dtype)) return absl::StrFormat("%.17g", tensor.Get(index));
  const int64_t value = tensor.GetInteger(index);
  return ir::IsSigned(dtype) ? absl::StrCat(value)
                             : absl::StrCat(static_cast<uint64_t>(value));
}

std::string Elements(const Tensor& tensor) {
  std::string text;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    absl::StrAppend(&text, i > 0 ? ", " : "", Element(tensor, i));
  }
  return absl::StrCat("[", text, "]");
}

std::vector<Tensor> RandomInputs(const Program& sides, const Leeway& leeway,
                                 std::mt19937_64& random) {
  const std::optional<int64_t> bound = IndexBound(sides);
  std::vector<Tensor> inputs;
  inputs.reserve(sides.parameters.size());
  for (const auto& [name, type] : sides.parameters) {
    inputs.push_back(ir::IsFloat(type.dtype)
                         ? RandomFloats(type, leeway, random)
                         : RandomIntegers(type, bound, random));
  }
  return inputs;
}

// The text of a counterexample, if the two outputs of `sides` are one.
std::optional<std::string> Compare(const Program& sides,
                                   absl::Span<const Tensor> inputs,
                                   const Leeway& leeway) {
  const auto outputs = ir::Interpret(sides, inputs);
  std::string outcome;
  if (outputs.ok()) {
    const Tensor& left = (*outputs)[0];
    const Tensor& right = (*outputs)[1];
    const std::optional<int64_t> index = FindDifference(left, right, leeway);
    if (!index) return std::nullopt;
    outcome = absl::StrCat("element ", *index, " is ", Element(left, *index),
                           " on the left and ", Element(right, *index),
                           " on the right");
  } else {
    outcome =
        absl::StrCat("the right side fails: ", outputs.status().message());
  }

  std::string text = ir::ToToy(sides);
  for (size_t i = 0; i < inputs.size(); ++i) {
    absl::StrAppend(&text, sides.parameters[i].name, " = ", Elements(inputs[i]),
                    "\n");
  }
  return text + outcome;
}

bool TestAtSizes(const Program& instance, const Program& sides,
                 const ir::Symbols& symbols, std::mt19937_64& random,
                 Verdict& verdict) {
  bool tested = false;
  for (const ir::Sizes& sizes : TrialSizes(symbols, random)) {
    const absl::StatusOr<Program> sized = ir::WithSizes(instance, sizes);
    if (!sized.ok() || PicksFromNothing(instance, sizes)) continue;
    Verdict one = {verdict.name, verdict.numeric_class};
    const absl::StatusOr<Program> sized_sides = ir::WithSizes(sides, sizes);
    if (PicksFromNothing(sides, sizes)) {
      tested = true;
      one.Refute("the right side looks for an extreme among no elements");
    } else if (sized_sides.ok()) {
      tested |= one.Test(*sized, *sized_sides, random);
    } else {
      tested = true;
      one.Refute(absl::StrCat("the right side fails: ",
                              sized_sides.status().message()));
    }
    if (one.counterexample.empty()) continue;
    verdict.Refute(absl::StrCat(ir::ToToy(sides), "with ", Describe(sizes),
                                ":\n", one.counterexample));
  }
  return tested;
}

}  // namespace

bool Verdict::Test(const Program& instance, const Program& sides,
                   std::mt19937_64& random) {
  if (const ir::Symbols symbols = ir::SymbolsOf(instance); !symbols.empty())
    return TestAtSizes(instance, sides, symbols, random, *this);
  const Leeway leeway = LeewayFor(numeric_class, sides);
  if (!leeway.special_values && MayDivideByZero(sides)) return false;
  const std::vector<Tensor> inputs = RandomInputs(sides, leeway, random);
  // A rule may leave out a lookup that fails, if its rows are not used.
  if (!ir::Interpret(instance, inputs).ok()) return false;
  if (!leeway.special_values && !IsWellConditioned(sides, inputs)) return false;
  if (const auto text = Compare(sides, inputs, leeway)) Refute(*text);
  return true;
}

void Verdict::Refute(const std::string& text) {
  if (counterexample.empty() || text.size() < counterexample.size()) {
    counterexample = text;
  }
}

void Verdict::Count(const Program& instance) {
  ++(ir::SymbolsOf(instance).empty() ? instances : instances_with_symbols);
}

CheckReport Summarize(absl::Span<const Verdict> verdicts) {
  CheckReport report;
  for (const Verdict& verdict : verdicts) {
    if (!verdict.counterexample.empty()) {
      ++report.num_wrong;
      absl::StrAppend(
          &report.text, "WRONG     ", verdict.name, "\n    ",
          absl::StrReplaceAll(verdict.counterexample, {{"\n", "\n    "}}),
          "\n");
    } else if (verdict.instances == 0) {
      ++report.num_untested;
      absl::StrAppend(&report.text, "UNTESTED  ", verdict.name,
                      ": found no small program to which it applies\n");
    } else {
      absl::StrAppend(&report.text, "ok        ", verdict.name, " (",
                      Count(verdict.instances, "instance"), ", and ",
                      verdict.instances_with_symbols,
                      " with run-time sizes)\n");
    }
  }
  absl::StrAppend(&report.text, Count(verdicts.size(), "rule"), ": ",
                  report.num_wrong, " wrong, ", report.num_untested,
                  " untested\n");
  return report;
}

}  // namespace yolk::rules
