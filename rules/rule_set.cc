#include "rules/rule_set.h"

#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "rules/builtin/builtin.h"
#include "rules/catalog.h"
#include "rules/language/matcher.h"
#include "support/check.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::rules {
namespace {

constexpr size_t kMaxRules = 10'000;

constexpr char kBuiltinText[] =
#include "rules/builtin/rules.inc"
    ;

void Add(ParsedRule rule, Catalog& catalog) {
  const auto& parsed = catalog.rules.emplace_back(
      std::make_shared<const ParsedRule>(std::move(rule)));
  for (const egraph::Rule& matcher : MakeMatchers(parsed)) {
    for (Matchers* matchers : {&catalog.all, &catalog.exact}) {
      matchers->compiled.push_back(matcher);
      matchers->rules.push_back(&parsed->rule);
      if (parsed->rule.numeric_class != NumericClass::kExact) break;
    }
  }
}

absl::StatusOr<Catalog> MakeBuiltinCatalog() {
  Catalog catalog;
  const Source text = Source::FromUtf8("<built-in rules>", kBuiltinText);
  YOLK_ASSIGN_OR_RETURN(std::vector<ParsedRule> rules, ParseRuleFile(text));
  for (const auto make :
       {ReshapeRules, BroadcastRules, ProductLayoutRules, AlgebraRules,
        ScaleRules, ExtremumRules, SliceRules, JoinRules, BlockRules,
        LookupRules, DiagonalRules, SolveRules, MatrixIdentityRules}) {
    for (Rule& rule : make()) {
      YOLK_ASSIGN_OR_RETURN(rules.emplace_back(), ParseRule(std::move(rule)));
    }
  }
  for (ParsedRule& parsed : rules) {
    parsed.rule.all_types = true;
    Add(std::move(parsed), catalog);
  }
  catalog.num_builtin = catalog.rules.size();
  return catalog;
}

// Names are checked only among users' rules, so that a new built-in rule never
// breaks a rule file.
absl::StatusOr<std::shared_ptr<Catalog>> Extend(const Catalog& base,
                                                std::vector<ParsedRule> rules) {
  auto catalog = std::make_shared<Catalog>(base);
  absl::flat_hash_set<std::string> names;
  for (size_t i = base.num_builtin; i < base.rules.size(); ++i) {
    names.insert(base.rules[i]->rule.name);
  }
  for (ParsedRule& parsed : rules) {
    if (!names.insert(parsed.rule.name).second) {
      return ErrorAt(*parsed.source, parsed.position,
                     absl::StrCat("there is already a rule named ",
                                  Quote(parsed.rule.name)));
    }
    if (names.size() > kMaxRules) {
      return ErrorAt(*parsed.source, parsed.position,
                     absl::StrCat("the limit is ", kMaxRules, " added rules"));
    }
    Add(std::move(parsed), *catalog);
  }
  return catalog;
}

}  // namespace

const Catalog& RuleSet::catalog() const {
  if (catalog_ != nullptr) return *catalog_;
  static const auto& builtin = *new absl::StatusOr(MakeBuiltinCatalog());
  YOLK_CHECK(builtin.ok());
  return *builtin;
}

absl::StatusOr<RuleSet> RuleSet::WithFile(const Source& source) const {
  YOLK_ASSIGN_OR_RETURN(std::vector<ParsedRule> rules, ParseRuleFile(source));
  YOLK_ASSIGN_OR_RETURN(auto extended, Extend(catalog(), std::move(rules)));
  if (extended->fingerprint) {
    absl::StrAppend(&*extended->fingerprint, source.text(), "\n");
  }
  return RuleSet(std::move(extended));
}

absl::StatusOr<RuleSet> RuleSet::WithRule(Rule rule) const {
  YOLK_ASSIGN_OR_RETURN(ParsedRule parsed, ParseRule(std::move(rule)));
  YOLK_ASSIGN_OR_RETURN(auto extended, Extend(catalog(), {std::move(parsed)}));
  extended->fingerprint.reset();
  return RuleSet(std::move(extended));
}

absl::StatusOr<RuleSet> RuleSet::WithPass(Pass pass) const {
  if (!pass.run) {
    return absl::InvalidArgumentError(
        absl::StrCat("pass ", Quote(pass.name), " has no function to run"));
  }
  auto extended = std::make_shared<Catalog>(catalog());
  extended->passes.push_back(std::move(pass));
  extended->fingerprint.reset();
  return RuleSet(std::move(extended));
}

std::string RuleSet::List(bool added_only) const {
  const Catalog& all = catalog();
  std::string text;
  for (size_t i = added_only ? all.num_builtin : 0; i < all.rules.size(); ++i) {
    const Rule& rule = all.rules[i]->rule;
    absl::StrAppend(&text, rule.name, " (", Name(rule.numeric_class), ")\n  ",
                    rule.pattern, "\n  => ", rule.outcome, "\n");
  }
  for (const Pass& pass : all.passes) {
    absl::StrAppend(&text, pass.name, " (", Name(pass.numeric_class),
                    ")\n  a pass over the whole program\n");
  }
  return text;
}

std::optional<std::string> RuleSet::Fingerprint() const {
  return catalog_ == nullptr ? "" : catalog_->fingerprint;
}

}  // namespace yolk::rules
