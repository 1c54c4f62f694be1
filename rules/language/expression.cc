#include "rules/language/expression.h"

#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "rules/language/functions.h"
#include "rules/language/spelling.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::rules {
namespace {

absl::Status UnboundVariable(const Source& source, const LeftSide& left,
                             const Syntax& syntax) {
  std::vector<absl::string_view> names;
  names.reserve(left.variables.size());
  for (const Variable& variable : left.variables) {
    names.emplace_back(variable.name);
  }
  return ErrorAt(
      source, syntax.position,
      absl::StrCat(Quote(syntax.text), " is not a variable of the left side",
                   DidYouMean(syntax.text, names)));
}

absl::StatusOr<const Callable*> FindFunction(const Source& source,
                                             const Syntax& name, size_t count) {
  std::vector<absl::string_view> names;
  for (const NamedFunction& function : Functions()) {
    names.push_back(function.name);
    if (function.name != name.text) continue;
    const size_t wanted = function.callable.parameters.size();
    if (wanted == count) return &function.callable;
    return ErrorAt(source, name.position,
                   absl::StrCat(Quote(name.text), " takes ",
                                Count(wanted, "argument"), ", not ", count));
  }
  return ErrorAt(source, name.position,
                 DescribeUnknown(name.text, count, std::move(names)));
}

}  // namespace

Expression Expression::Literal(Value value) {
  Expression literal;
  literal.sort_ = SortOf(value);
  literal.literal_ = std::move(value);
  return literal;
}

absl::StatusOr<Expression> Expression::Parse(const Source& source,
                                             const LeftSide& left,
                                             const Syntax& syntax, Sort sort) {
  Expression expression;
  if (syntax.kind == Syntax::Kind::kForm) {
    YOLK_ASSIGN_OR_RETURN(expression, ParseCall(source, left, syntax));
  } else if (std::optional<Value> literal = ParseLiteral(syntax)) {
    expression = Literal(*std::move(literal));
  } else if (const std::optional<int> index = left.IndexOf(syntax.text)) {
    expression.variable_ = index;
    expression.sort_ = left.variables[*index].sort;
  } else {
    return UnboundVariable(source, left, syntax);
  }
  YOLK_RETURN_IF_ERROR(ExpectSort(source, syntax, expression.sort_, sort));
  expression.sort_ = sort;
  return expression;
}

absl::StatusOr<Expression> Expression::ParseCall(const Source& source,
                                                 const LeftSide& left,
                                                 const Syntax& form) {
  const Syntax& head = form.items[0];
  const size_t count = form.items.size() - 1;
  const Spelling* spelling = FindSpelling(head.text, count);
  Expression call;
  if (spelling != nullptr) {
    call.function_ = &spelling->constructor;
  } else {
    YOLK_ASSIGN_OR_RETURN(call.function_, FindFunction(source, head, count));
  }
  call.sort_ = call.function_->result;

  std::vector<Expression>& arguments = call.arguments_;
  if (spelling != nullptr && spelling->first) {
    arguments.push_back(Literal(*spelling->first));
  }
  for (size_t i = head.kind == Syntax::Kind::kVariable ? 0 : 1; i <= count;
       ++i) {
    const Sort sort = call.function_->parameters[arguments.size()];
    YOLK_ASSIGN_OR_RETURN(arguments.emplace_back(),
                          Parse(source, left, form.items[i], sort));
  }
  if (spelling != nullptr && spelling->last) {
    arguments.push_back(Literal(*spelling->last));
  }
  return call;
}

Value Expression::Evaluate(absl::Span<const Value> bindings) const {
  if (variable_) return bindings[*variable_];
  if (!literal_) return Call(bindings);
  if (sort_ != Sort::kTensor) return *literal_;
  return Fill(std::get<Term>(bindings.back()), std::get<double>(*literal_));
}

Value Expression::Call(absl::Span<const Value> bindings) const {
  absl::InlinedVector<Value, 6> values;
  Term like = std::get<Term>(bindings.back());
  for (const Expression& argument : arguments_) {
    values.push_back(argument.literal_ ? *argument.literal_
                                       : argument.Evaluate(bindings));
    if (const Term* term = std::get_if<Term>(&values.back())) {
      if (!term->ok()) return *term;
      // The condition of a `where` says nothing of its branches' type.
      const bool is_condition = values.size() == 2 && arguments_.size() == 4 &&
                                term->type().dtype == ir::DType::kBool;
      if (!is_condition) like = *term;
    }
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (!arguments_[i].literal_ || arguments_[i].sort_ != Sort::kTensor)
      continue;
    values[i] = Fill(like, std::get<double>(values[i]));
    if (!std::get<Term>(values[i]).ok()) return values[i];
  }
  values.push_back(bindings.back());
  return function_->call(values);
}

}  // namespace yolk::rules
