#include "rules/language/parsed_rule.h"

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "rules/language/expression.h"
#include "rules/language/syntax.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::rules {
namespace {

// The parts of (rule NAME :class CLASS LEFT RIGHT :and LEFT RIGHT :when
// CONDITION ...).
struct Parts {
  Rule rule;
  std::optional<NumericClass> numeric_class;
  std::vector<const Syntax*> sides;  // Left, right, left and so on.
  size_t num_sides = 2;              // That it is to have.
  std::vector<const Syntax*> conditions;
};

// `value` follows the keyword, or is null. Returns whether it belongs to it.
absl::StatusOr<bool> ReadOption(const Source& source, const Syntax& keyword,
                                const Syntax* value, Parts& parts) {
  constexpr std::pair<absl::string_view, bool Rule::*> kFlags[] = {
      {":normalizes", &Rule::normalizes},
      {":ordered", &Rule::ordered},
      {":all-types", &Rule::all_types}};
  for (const auto& [name, flag] : kFlags) {
    if (keyword.text != name) continue;
    parts.rule.*flag = true;
    return false;
  }
  if (keyword.text == ":and") {
    if (parts.sides.size() != parts.num_sides) {
      return ErrorAt(source, keyword.position,
                     "':and' must follow a left and a right side");
    }
    parts.num_sides += 2;
    return false;
  }
  if (keyword.text != ":class" && keyword.text != ":when") {
    return ErrorAt(
        source, keyword.position,
        absl::StrCat(
            "unknown option ", Quote(keyword.text),
            DidYouMean(keyword.text, {":class", ":when", ":and", ":normalizes",
                                      ":ordered", ":all-types"})));
  }
  if (value == nullptr) {
    return ErrorAt(source, keyword.position,
                   absl::StrCat(Quote(keyword.text), " needs a value"));
  }
  if (keyword.text == ":when") {
    parts.conditions.push_back(value);
    return true;
  }
  for (const auto option : {NumericClass::kExact, NumericClass::kRegrouping}) {
    if (value->text != Name(option)) continue;
    parts.numeric_class = option;
    return true;
  }
  return ErrorAt(source, value->position,
                 "a rule's class is 'exact' or 'regrouping'");
}

absl::StatusOr<Parts> Split(const Source& source, const Syntax& form) {
  const std::vector<Syntax>& items = form.items;
  if (items.size() < 2 || items[0].text != "rule" ||
      items[1].kind != Syntax::Kind::kWord) {
    return ErrorAt(source, form.position,
                   "expected (rule NAME :class CLASS LEFT RIGHT)");
  }
  Parts parts{.rule = {.name = items[1].text}};
  for (size_t i = 2; i < items.size(); ++i) {
    if (items[i].kind == Syntax::Kind::kKeyword) {
      const Syntax* next = i + 1 < items.size() ? &items[i + 1] : nullptr;
      YOLK_ASSIGN_OR_RETURN(const bool took_next,
                            ReadOption(source, items[i], next, parts));
      i += took_next;
    } else if (parts.sides.size() == parts.num_sides) {
      return ErrorAt(source, items[i].position,
                     "a rule has two sides; a condition follows ':when'");
    } else {
      parts.sides.push_back(&items[i]);
    }
  }
  if (parts.sides.size() < parts.num_sides) {
    return ErrorAt(source, items[1].position,
                   "this rule needs a left and a right side");
  }
  if (parts.rule.normalizes && parts.num_sides > 2) {
    return ErrorAt(source, items[1].position,
                   "a rule with ':and' cannot normalize");
  }
  if (!parts.numeric_class) {
    return ErrorAt(source, items[1].position,
                   "this rule needs ':class exact' or ':class regrouping'");
  }
  return parts;
}

struct Condition {
  Expression test;
  std::string refusal;
};

Value Rewrite(const std::vector<Condition>& conditions, const Expression& right,
              absl::Span<const Value> bindings) {
  for (const Condition& condition : conditions) {
    Value holds = condition.test.Evaluate(bindings);
    if (!std::holds_alternative<bool>(holds)) return holds;
    if (!std::get<bool>(holds)) return Term::Refusal(condition.refusal);
  }
  return right.Evaluate(bindings);
}

absl::StatusOr<ParsedRule> ParseForm(
    const std::shared_ptr<const Source>& source, const Syntax& form) {
  YOLK_ASSIGN_OR_RETURN(Parts parts, Split(*source, form));
  std::vector<const Syntax*> lefts;
  for (size_t i = 2; i < parts.sides.size(); i += 2) {
    lefts.push_back(parts.sides[i]);
  }
  YOLK_ASSIGN_OR_RETURN(LeftSide left,
                        ParseLeftSide(*source, *parts.sides[0], lefts));
  YOLK_ASSIGN_OR_RETURN(
      Expression right,
      Expression::Parse(*source, left, *parts.sides[1], Sort::kTensor));

  Rule& rule = parts.rule;
  rule.numeric_class = *parts.numeric_class;
  rule.pattern = parts.sides[0]->text;
  rule.outcome = parts.sides[1]->text;
  std::vector<Callable> others;
  for (size_t i = 3; i < parts.sides.size(); i += 2) {
    YOLK_ASSIGN_OR_RETURN(
        Expression other,
        Expression::Parse(*source, left, *parts.sides[i], Sort::kTensor));
    others.emplace_back().call =
        std::bind_front(&Expression::Evaluate, std::move(other));
    absl::StrAppend(&rule.outcome, " :and ", parts.sides[i - 1]->text, " => ",
                    parts.sides[i]->text);
  }
  std::vector<Condition> conditions;
  for (const Syntax* syntax : parts.conditions) {
    YOLK_ASSIGN_OR_RETURN(
        Expression test,
        Expression::Parse(*source, left, *syntax, Sort::kTruth));
    conditions.push_back({std::move(test), syntax->text + " is false"});
    absl::StrAppend(&rule.outcome, " :when ", syntax->text);
  }
  rule.rewrite.call = [conditions = std::move(conditions),
                       right =
                           std::move(right)](absl::Span<const Value> bindings) {
    return Rewrite(conditions, right, bindings);
  };
  return ParsedRule{std::move(rule), std::move(left), source,
                    form.items[1].position, std::move(others)};
}

absl::Status CheckSignature(const Source& source, const Rule& rule,
                            const LeftSide& left) {
  const std::vector<Sort>& parameters = rule.rewrite.parameters;
  std::string wanted;
  bool fits = rule.rewrite.call && rule.rewrite.result == Sort::kTensor &&
              parameters.size() == left.variables.size();
  for (size_t i = 0; i < left.variables.size(); ++i) {
    const auto& [name, sort, selects] = left.variables[i];
    fits = fits && parameters[i] == sort;
    absl::StrAppend(&wanted, i > 0 ? ", " : "", Name(sort), " for ", name);
  }
  if (fits) return absl::OkStatus();
  return ErrorAt(
      source, {1, 1},
      absl::StrCat("the rule's function must return a Term and take ", wanted));
}

}  // namespace

absl::string_view Name(NumericClass numeric_class) {
  return numeric_class == NumericClass::kExact ? "exact" : "regrouping";
}

absl::StatusOr<ParsedRule> ParseRule(Rule rule) {
  Source source =
      Source::FromUtf8(absl::StrCat("<rule ", rule.name, ">"), rule.pattern);
  YOLK_ASSIGN_OR_RETURN(const std::vector<Syntax> syntax, ReadSyntax(source));
  if (syntax.size() != 1)
    return ErrorAt(source, {1, 1}, "expected one pattern");
  YOLK_ASSIGN_OR_RETURN(LeftSide left, ParseLeftSide(source, syntax[0]));
  YOLK_RETURN_IF_ERROR(CheckSignature(source, rule, left));
  return ParsedRule{std::move(rule),
                    std::move(left),
                    std::make_shared<const Source>(std::move(source)),
                    {1, 1}};
}

absl::StatusOr<std::vector<ParsedRule>> ParseRuleFile(const Source& source) {
  YOLK_ASSIGN_OR_RETURN(const std::vector<Syntax> forms, ReadSyntax(source));
  const auto shared = std::make_shared<const Source>(source);
  std::vector<ParsedRule> rules;
  for (const Syntax& form : forms) {
    YOLK_ASSIGN_OR_RETURN(rules.emplace_back(), ParseForm(shared, form));
  }
  return rules;
}

}  // namespace yolk::rules
