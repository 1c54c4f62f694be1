#include "rules/check.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "ir/interpreter.h"
#include "ir/printer.h"
#include "rules/catalog.h"
#include "rules/check/instance.h"
#include "rules/conversion.h"
#include "rules/language/matcher.h"
#include "support/diagnostic.h"

namespace yolk::rules {
namespace {

using ir::Program;
using ir::Tensor;

constexpr int kWantedInstances = 200;
constexpr int kMaxDraws = 20'000;

// What two sides may differ in.
struct Leeway {
  bool special_values;  // Whether they must agree on NaN and infinities.
  bool rounding = false;
  bool sign_of_zero = false;
};

Leeway LeewayFor(NumericClass numeric_class, const Program& sides) {
  if (numeric_class == NumericClass::kRegrouping) return {false, true, true};
  Leeway leeway{.special_values = true};
  for (const ir::Node& node : sides.nodes) {
    const auto* reduce = node.As<ir::Reduce>();
    const bool sums = reduce && reduce->function == ir::Function::kAdd;
    leeway.rounding |= sums || node.As<ir::Contract>();
    leeway.sign_of_zero |= (reduce && !sums) ||
                           node.Applies(ir::Function::kMaximum) ||
                           node.Applies(ir::Function::kMinimum);
  }
  return leeway;
}

Tensor RandomTensor(const ir::Type& type, const Leeway& leeway,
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
  return std::ranges::any_of(program.nodes, is_tiny) &&
         std::ranges::any_of(program.nodes, divides);
}

std::string Elements(const Tensor& tensor) {
  std::string text;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    absl::StrAppendFormat(&text, "%s%.17g", i > 0 ? ", " : "", tensor.Get(i));
  }
  return absl::StrCat("[", text, "]");
}

// The text of a counterexample, if the two outputs of `sides` have one.
std::optional<std::string> Compare(const Program& sides, const Leeway& leeway,
                                   std::mt19937_64& random) {
  std::vector<Tensor> inputs;
  inputs.reserve(sides.parameters.size());
  for (const ir::Parameter& parameter : sides.parameters) {
    inputs.push_back(RandomTensor(parameter.type, leeway, random));
  }
  const auto outputs = ir::Interpret(sides, inputs);
  if (!outputs.ok()) return std::string(outputs.status().message());
  const Tensor& left = (*outputs)[0];
  const Tensor& right = (*outputs)[1];
  const std::optional<int64_t> index = FindDifference(left, right, leeway);
  if (!index) return std::nullopt;

  std::string text = ir::ToToy(sides);
  for (size_t i = 0; i < inputs.size(); ++i) {
    absl::StrAppend(&text, sides.parameters[i].name, " = ", Elements(inputs[i]),
                    "\n");
  }
  absl::StrAppendFormat(
      &text, "element %d is %.17g on the left and %.17g on the right", *index,
      left.Get(*index), right.Get(*index));
  return text;
}

struct Verdict {
  int instances = 0;
  std::string counterexample;  // The shortest that was found.

  void Refute(const std::string& text) {
    if (counterexample.empty() || text.size() < counterexample.size()) {
      counterexample = text;
    }
  }
};

void CheckInstance(const Rule& rule, absl::Span<const egraph::Rule> matchers,
                   const Program& instance, std::mt19937_64& random,
                   Verdict& verdict) {
  Graph graph;
  const ClassId root = Import(graph, instance)[0];
  std::vector<ClassId> results;
  for (const egraph::Rule& matcher : matchers) {
    matcher.Search(graph, root, [&](const egraph::Match& match) {
      const egraph::Yield yield = matcher.Build(graph, match);
      for (const auto& equality : yield.equalities()) {
        results.push_back(equality.built);
      }
      return true;
    });
  }
  const absl::Status& mistake = graph.analysis().mistake();
  verdict.instances += !results.empty() || !mistake.ok();
  if (!mistake.ok()) {
    verdict.Refute(absl::StrCat(ir::ToToy(instance), mistake.message()));
  }
  for (const ClassId result : results) {
    const Program sides = Export(graph, instance, {root, result});
    const Leeway leeway = LeewayFor(rule.numeric_class, sides);
    if (!leeway.special_values && MayDivideByZero(sides)) continue;
    if (const auto text = Compare(sides, leeway, random)) verdict.Refute(*text);
  }
}

Verdict CheckRule(const std::shared_ptr<const ParsedRule>& parsed) {
  const std::vector<egraph::Rule> matchers = MakeMatchers(parsed);
  std::mt19937_64 random(1);
  Verdict verdict;
  for (int draw = 0; draw < kMaxDraws && verdict.instances < kWantedInstances;
       ++draw) {
    if (const auto instance = RandomInstance(parsed->left, random)) {
      CheckInstance(parsed->rule, matchers, *instance, random, verdict);
    }
  }
  return verdict;
}

}  // namespace

CheckReport Check(const RuleSet& rules, bool added_only) {
  const Catalog& catalog = rules.catalog();
  const size_t first = added_only ? catalog.num_builtin : 0;
  CheckReport report;
  for (size_t i = first; i < catalog.rules.size(); ++i) {
    const std::string& name = catalog.rules[i]->rule.name;
    const Verdict verdict = CheckRule(catalog.rules[i]);
    if (!verdict.counterexample.empty()) {
      ++report.num_wrong;
      absl::StrAppend(
          &report.text, "WRONG     ", name, "\n    ",
          absl::StrReplaceAll(verdict.counterexample, {{"\n", "\n    "}}),
          "\n");
    } else if (verdict.instances == 0) {
      ++report.num_untested;
      absl::StrAppend(&report.text, "UNTESTED  ", name,
                      ": found no small program to which it applies\n");
    } else {
      absl::StrAppend(&report.text, "ok        ", name, " (",
                      Count(verdict.instances, "instance"), ")\n");
    }
  }
  absl::StrAppend(&report.text, Count(catalog.rules.size() - first, "rule"),
                  ": ", report.num_wrong, " wrong, ", report.num_untested,
                  " untested\n");
  return report;
}

}  // namespace yolk::rules
