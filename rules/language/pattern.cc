#include "rules/language/pattern.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::rules {
namespace {

using ir::Function;
using Kind = Syntax::Kind;

constexpr absl::string_view kAnyFunction = "?";

std::vector<Spelling> MakeSpellings() {
  using enum Sort;
  const auto reduction = [](absl::string_view name, Function function) {
    return Spelling{name, Code::kReduce, {kTensor, kList}, Operator{function}};
  };
  std::vector<Spelling> spellings = {
      {"transpose", Code::kTranspose, {kTensor, kList}},
      {"transpose", Code::kTranspose, {kTensor}, {}, ir::Dims{1, 0}},
      {"reshape", Code::kReshape, {kTensor, kList}},
      {"broadcast", Code::kBroadcast, {kTensor, kList, kList}},
      {"contract", Code::kContract, {kTensor, kTensor, kLabels}},
      {"@",
       Code::kContract,
       {kTensor, kTensor},
       {},
       ir::Contract{{0, 2}, {2, 1}, 2}},
      {"reduce", Code::kReduce, {kFunction, kTensor, kList}},
      reduction("sum", Function::kAdd),
      reduction("max", Function::kMaximum),
      reduction("min", Function::kMinimum),
      {"keep", Code::kKeep, {kTensor}},
  };
  const auto elementwise = [&](absl::string_view name, int arity) -> Spelling& {
    const auto code = static_cast<int>(Code::kUnary) + arity - 1;
    return spellings.emplace_back(
        Spelling{name, static_cast<Code>(code), std::vector(arity, kTensor)});
  };
  for (int arity = 1; arity <= 3; ++arity) elementwise(kAnyFunction, arity);
  for (const ir::FunctionInfo& info : ir::FunctionTable()) {
    elementwise(info.name, info.arity).first =
        Operator{*ir::FindFunction(info.name)};
  }
  return spellings;
}

class PatternParser {
 public:
  explicit PatternParser(const Source& source) : source_(source) {}

  absl::StatusOr<LeftSide> Parse(const Syntax& syntax) && {
    if (syntax.kind != Kind::kForm) {
      return ErrorAt(source_, syntax.position,
                     "a rule's left side must be an operation");
    }
    YOLK_ASSIGN_OR_RETURN(side_.root, Parse(syntax, Sort::kTensor));
    return std::move(side_);
  }

 private:
  absl::StatusOr<Pattern> Parse(const Syntax& syntax, Sort sort) {
    if (syntax.kind == Kind::kVariable) {
      if (!side_.IndexOf(syntax.text)) {
        side_.variables.push_back({syntax.text, sort});
      }
      const int index = *side_.IndexOf(syntax.text);
      YOLK_RETURN_IF_ERROR(
          ExpectSort(source_, syntax, side_.variables[index].sort, sort));
      return Pattern{.variable = index};
    }
    if (syntax.kind == Kind::kForm) {
      YOLK_RETURN_IF_ERROR(ExpectSort(source_, syntax, Sort::kTensor, sort));
      return ParseOperation(syntax);
    }
    std::optional<Value> literal = ParseLiteral(syntax);
    if (!literal) {
      return ErrorAt(
          source_, syntax.position,
          absl::StrCat("expected ", Name(sort), ", not ", Quote(syntax.text),
                       "; a variable starts with '?'"));
    }
    YOLK_RETURN_IF_ERROR(
        ExpectSort(source_, syntax, static_cast<Sort>(literal->index()), sort));
    return Pattern{.literal = std::move(literal)};
  }

  absl::StatusOr<Pattern> ParseOperation(const Syntax& form) {
    const Syntax& head = form.items[0];
    const size_t count = form.items.size() - 1;
    const Spelling* spelling = FindSpelling(head.text, count);
    if (spelling == nullptr) {
      return ErrorAt(source_, head.position, DescribeUnknown(head.text, count));
    }
    Pattern operation{.code = spelling->code};
    std::vector<Pattern>& children = operation.children;
    if (head.kind == Kind::kVariable) {
      YOLK_ASSIGN_OR_RETURN(children.emplace_back(),
                            Parse(head, Sort::kFunction));
    }
    if (spelling->first) children.push_back({.literal = spelling->first});
    for (size_t i = 0; i < count; ++i) {
      YOLK_ASSIGN_OR_RETURN(children.emplace_back(),
                            Parse(form.items[i + 1], spelling->arguments[i]));
    }
    if (spelling->last) children.push_back({.literal = spelling->last});
    return operation;
  }

  const Source& source_;
  LeftSide side_;
};

}  // namespace

absl::string_view Name(Sort sort) {
  constexpr absl::string_view kNames[] = {"a tensor", "a function",
                                          "a list",   "product labels",
                                          "a number", "a condition"};
  return kNames[static_cast<int>(sort)];
}

std::optional<int> LeftSide::IndexOf(absl::string_view name) const {
  for (size_t i = 0; i < variables.size(); ++i) {
    if (variables[i].name == name) return i;
  }
  return std::nullopt;
}

absl::StatusOr<LeftSide> ParseLeftSide(const Source& source,
                                       const Syntax& syntax) {
  return PatternParser(source).Parse(syntax);
}

absl::Span<const Spelling> Spellings() {
  static const auto& spellings = *new std::vector(MakeSpellings());
  return spellings;
}

const Spelling* FindSpelling(absl::string_view name, size_t num_arguments) {
  if (absl::StartsWith(name, kAnyFunction)) name = kAnyFunction;
  for (const Spelling& spelling : Spellings()) {
    if (spelling.name == name && spelling.arguments.size() == num_arguments) {
      return &spelling;
    }
  }
  return nullptr;
}

std::string DescribeUnknown(absl::string_view name, size_t num_arguments,
                            std::vector<absl::string_view> other_names) {
  if (absl::StartsWith(name, kAnyFunction)) {
    return absl::StrCat("no function takes ", Count(num_arguments, "argument"));
  }
  for (const Spelling& spelling : Spellings()) {
    if (spelling.name == name) {
      return absl::StrCat(Quote(name), " takes ",
                          Count(spelling.arguments.size(), "argument"),
                          ", not ", num_arguments);
    }
    other_names.push_back(spelling.name);
  }
  return absl::StrCat("unknown operation ", Quote(name),
                      DidYouMean(name, other_names));
}

std::optional<Value> ParseLiteral(const Syntax& syntax) {
  if (syntax.kind == Kind::kNumber) return syntax.number;
  if (syntax.kind == Kind::kList) return syntax.list;
  if (const auto function = ir::FindFunction(syntax.text)) {
    return Operator{*function};
  }
  return std::nullopt;
}

absl::Status ExpectSort(const Source& source, const Syntax& syntax, Sort sort,
                        Sort expected) {
  const bool fills = syntax.kind == Kind::kNumber && expected == Sort::kTensor;
  if (sort == expected || fills) return absl::OkStatus();
  return ErrorAt(source, syntax.position,
                 absl::StrCat("expected ", Name(expected), ", but ",
                              Quote(syntax.text), " is ", Name(sort)));
}

}  // namespace yolk::rules
