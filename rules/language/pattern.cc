#include "rules/language/pattern.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "rules/language/spelling.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::rules {
namespace {

Pattern Fixed(const Value& attribute) {
  return {.sort = SortOf(attribute), .literal = attribute};
}

// Whether that argument holds indices or a condition.
bool Selects(const Spelling& spelling, size_t argument) {
  if (spelling.kind == KindOf<ir::Take>()) return argument == 1;
  if (spelling.kind == KindOf<ir::Scatter>()) return argument == 2;
  return spelling.name == ir::Info(ir::Function::kWhere).name && argument == 0;
}

class PatternParser {
 public:
  explicit PatternParser(const Source& source) : source_(source) {}

  absl::StatusOr<LeftSide> Parse(const Syntax& syntax,
                                 absl::Span<const Syntax* const> others) && {
    YOLK_ASSIGN_OR_RETURN(side_.root, ParseSide(syntax));
    for (const Syntax* other : others) {
      YOLK_ASSIGN_OR_RETURN(side_.others.emplace_back(), ParseSide(*other));
    }
    return std::move(side_);
  }

 private:
  absl::StatusOr<Pattern> ParseSide(const Syntax& syntax) {
    if (syntax.kind != Syntax::Kind::kForm) {
      return ErrorAt(source_, syntax.position,
                     "a rule's left side must be an operation");
    }
    return Parse(syntax, Sort::kTensor, /*selects=*/false);
  }

  absl::StatusOr<Pattern> Parse(const Syntax& syntax, Sort sort, bool selects) {
    if (syntax.kind == Syntax::Kind::kVariable) {
      if (!side_.IndexOf(syntax.text)) {
        side_.variables.push_back({syntax.text, sort});
      }
      const int index = *side_.IndexOf(syntax.text);
      YOLK_RETURN_IF_ERROR(
          ExpectSort(source_, syntax, side_.variables[index].sort, sort));
      side_.variables[index].selects |= selects;
      return Pattern{.sort = sort, .variable = index};
    }
    if (syntax.kind == Syntax::Kind::kForm) {
      YOLK_RETURN_IF_ERROR(ExpectSort(source_, syntax, Sort::kTensor, sort));
      return ParseOperation(syntax, selects);
    }
    std::optional<Value> literal = ParseLiteral(syntax);
    if (!literal) {
      return ErrorAt(
          source_, syntax.position,
          absl::StrCat("expected ", Name(sort), ", not ", Quote(syntax.text),
                       "; a variable starts with '?'"));
    }
    YOLK_RETURN_IF_ERROR(ExpectSort(source_, syntax, SortOf(*literal), sort));
    return Pattern{.sort = sort, .literal = std::move(literal)};
  }

  absl::StatusOr<Pattern> ParseOperation(const Syntax& form, bool selects) {
    const Syntax& head = form.items[0];
    const size_t count = form.items.size() - 1;
    const Spelling* spelling = FindSpelling(head.text, count);
    if (spelling == nullptr) {
      return ErrorAt(source_, head.position, DescribeUnknown(head.text, count));
    }
    Pattern operation{.kind = spelling->kind};
    std::vector<Pattern>& children = operation.children;
    if (head.kind == Syntax::Kind::kVariable) {
      YOLK_ASSIGN_OR_RETURN(children.emplace_back(),
                            Parse(head, Sort::kFunction, selects));
    }
    if (spelling->first) children.push_back(Fixed(*spelling->first));
    for (size_t i = 0; i < count; ++i) {
      YOLK_ASSIGN_OR_RETURN(children.emplace_back(),
                            Parse(form.items[i + 1], spelling->arguments[i],
                                  selects || Selects(*spelling, i)));
    }
    if (spelling->last) children.push_back(Fixed(*spelling->last));
    return operation;
  }

  const Source& source_;
  LeftSide side_;
};

}  // namespace

absl::Span<const Pattern> Pattern::operands() const {
  const Anatomy& anatomy = AnatomyOf(*kind);
  return absl::MakeSpan(children).subspan(
      anatomy.num_leading, children.size() - anatomy.blanks.size());
}

std::optional<int> LeftSide::IndexOf(absl::string_view name) const {
  for (size_t i = 0; i < variables.size(); ++i) {
    if (variables[i].name == name) return i;
  }
  return std::nullopt;
}

absl::StatusOr<LeftSide> ParseLeftSide(const Source& source,
                                       const Syntax& syntax,
                                       absl::Span<const Syntax* const> others) {
  return PatternParser(source).Parse(syntax, others);
}

std::optional<Value> ParseLiteral(const Syntax& syntax) {
  if (syntax.kind == Syntax::Kind::kNumber) return syntax.number;
  if (syntax.kind == Syntax::Kind::kList) return syntax.list;
  if (const auto function = ir::FindFunction(syntax.text)) {
    return Operator{*function};
  }
  return std::nullopt;
}

absl::Status ExpectSort(const Source& source, const Syntax& syntax, Sort sort,
                        Sort expected) {
  const bool fills =
      syntax.kind == Syntax::Kind::kNumber && expected == Sort::kTensor;
  if (sort == expected || fills) return absl::OkStatus();
  return ErrorAt(source, syntax.position,
                 absl::StrCat("expected ", Name(expected), ", but ",
                              Quote(syntax.text), " is ", Name(sort)));
}

}  // namespace yolk::rules
