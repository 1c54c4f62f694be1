#include "rules/language/spelling.h"

#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "support/diagnostic.h"

namespace yolk::rules {
namespace {

using ir::Function;

constexpr absl::string_view kAnyFunction = "?";
constexpr int kMaxFunctionArity = 3;

// `values` are the children of the operation's node, and the matched tensor.
Term Construct(Kind kind, absl::Span<const Value> values) {
  Attributes attributes;
  absl::InlinedVector<Term, 3> operands;
  for (const Value& value : values.first(values.size() - 1)) {
    if (const auto* operand = std::get_if<Term>(&value)) {
      operands.push_back(*operand);
    } else {
      attributes.push_back(ToAttribute(value));
    }
  }
  if (kind == KindOf<ir::Elementwise>()) {
    return Map(std::get<Operator>(values[0]), operands);
  }
  if (!Accepts(kind, attributes)) return Term::Refusal(kDependsOnSizes);
  const ir::Op op = OperationOf(kind, std::move(attributes));
  return operands.empty() ? internal::Source(std::get<Term>(values.back()), op)
                          : Apply(op, operands);
}

Spelling Spell(absl::string_view name, Kind kind, int arity,
               std::optional<Value> first = {},
               std::optional<Value> last = {}) {
  const Anatomy& anatomy = AnatomyOf(kind);
  Callable constructor;
  std::vector<Sort>& children = constructor.parameters;
  for (const Attribute& blank : anatomy.blanks) {
    children.push_back(SortOf(ToValue(blank)));
  }
  children.insert(children.begin() + anatomy.num_leading, arity, Sort::kTensor);
  constructor.call = [kind](absl::Span<const Value> values) {
    return Construct(kind, values);
  };
  const bool named_by_function = first || name == kAnyFunction;
  return {
      name,
      kind,
      {children.begin() + named_by_function, children.end() - last.has_value()},
      std::move(first),
      std::move(last),
      std::move(constructor)};
}

// The operations whose name tells an attribute, or that hide one.
void AddNamedByAttribute(std::vector<Spelling>& spellings) {
  const auto add = [&](const ir::Op& op, Value first) {
    spellings.push_back(
        Spell(ir::Name(op), op.index(), ir::Arity(op), std::move(first)));
  };
  for (int arity = 1; arity <= kMaxFunctionArity; ++arity) {
    spellings.push_back(Spell(kAnyFunction, KindOf<ir::Elementwise>(), arity));
  }
  for (const ir::FunctionInfo& info : ir::FunctionTable()) {
    const Function f = *ir::FindFunction(info.name);
    add(ir::Elementwise{f}, Operator{f});
    if (ir::CanFold(f, ir::DType::kF64) || ir::CanFold(f, ir::DType::kBool)) {
      add(ir::Reduce{f}, Operator{f});
    }
  }
  spellings.push_back(Spell("reduce", KindOf<ir::Reduce>(), 1));
  for (const Function f : {Function::kMaximum, Function::kMinimum}) {
    add(ir::ArgReduce{f}, Operator{f});
  }
  spellings.push_back(Spell("arg-reduce", KindOf<ir::ArgReduce>(), 1));
  spellings.push_back(Spell("triangle", KindOf<ir::Triangle>(), 1));
  // `size` is a function of rule files.
  spellings.push_back(Spell("extent", KindOf<ir::Size>(), 0));
  // No rule may see through a pinned value.
  spellings.push_back(Spell("keep", KindOf<ir::Keep>(), 1, {}, 0.0));
}

std::vector<Spelling> MakeSpellings() {
  std::vector<Spelling> spellings;
  AddNamedByAttribute(spellings);
  for (Kind kind = 0; kind < kNumKinds; ++kind) {
    if (AnatomyOf(kind).opaque || kind == KindOf<ir::Foreign>() ||
        std::ranges::count(spellings, kind, &Spelling::kind) > 0) {
      continue;
    }
    const ir::Op blank = OperationOf(kind, AnatomyOf(kind).blanks);
    spellings.push_back(Spell(ir::Name(blank), kind, ir::Arity(blank)));
  }
  // Shorthand for matrices.
  spellings.push_back(
      Spell("transpose", KindOf<ir::Transpose>(), 1, {}, ir::Shape{1, 0}));
  spellings.push_back(Spell("@", KindOf<ir::Contract>(), 2, {},
                            ir::Contract{{0, 2}, {2, 1}, 2}));
  return spellings;
}

absl::Span<const Spelling> Spellings() {
  static const auto& spellings = *new std::vector(MakeSpellings());
  return spellings;
}

}  // namespace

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

}  // namespace yolk::rules
