#include "frontend/expression_parser.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "frontend/limits.h"
#include "frontend/literal_parser.h"
#include "ir/spelling/operators.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

using ir::spelling::FindOperator;
using ir::spelling::Precedence;

// Each Parse function leaves what it read at the end of `expressions_`.
class ExpressionParser {
 public:
  ExpressionParser(TokenCursor& cursor,
                   std::vector<ast::Expression>& expressions, int max_size)
      : cursor_(cursor), expressions_(expressions), max_size_(max_size) {}

  absl::Status ParseExpression() {
    if (nesting_ > kMaxNesting) {
      return cursor_.Error(
          cursor_.position(),
          absl::StrCat("nesting is above the limit of ", kMaxNesting,
                       " levels; give the inner parts names with 'var'"));
    }
    ++nesting_;
    absl::Status status = ParseChain();
    --nesting_;
    return status;
  }

 private:
  using Form = decltype(ast::Expression::form);
  using Operands = decltype(ast::Expression::operands);

  // An operator whose last operand is still being read.
  struct Pending {
    ast::Operator form;
    Precedence precedence;
    Position position;
    Operands operands;
  };

  ast::ExpressionId last() const { return std::ssize(expressions_) - 1; }

  absl::Status Append(Form&& form, Position position, Operands operands = {}) {
    if (std::ssize(expressions_) >= max_size_) {
      return cursor_.Error(position,
                           absl::StrCat("the source is above the limit of ",
                                        kMaxExpressions, " expressions"));
    }
    expressions_.push_back({std::move(form), position, std::move(operands)});
    return absl::OkStatus();
  }

  // expression = operand { BINARY operand }
  // operand    = { "-" | "~" } atom { suffix }
  absl::Status ParseChain() {
    std::vector<Pending> pending;
    while (true) {
      while (const auto* prefix = AtPrefix()) TakeOperator(*prefix, pending);
      YOLK_RETURN_IF_ERROR(ParseAtom());
      YOLK_RETURN_IF_ERROR(ParseSuffixes());
      const auto* next = FindOperator(cursor_.token().text, 2);
      YOLK_RETURN_IF_ERROR(FinishOperators(next, pending));
      if (next == nullptr) return absl::OkStatus();
      TakeOperator(*next, pending);
    }
  }

  // The sign next to a number is part of it, except in `-2 ** x`.
  const ir::spelling::Operator* AtPrefix() const {
    const bool signs_number = cursor_.At("-") &&
                              cursor_.Peek().kind == Token::Kind::kNumber &&
                              cursor_.Peek(2).text != "**";
    return signs_number ? nullptr : FindOperator(cursor_.token().text, 1);
  }

  void TakeOperator(const ir::spelling::Operator& op,
                    std::vector<Pending>& pending) {
    const Position position = cursor_.Take().position;
    pending.push_back({{&BuiltinOf(op), cursor_.position()},
                       op.precedence,
                       position,
                       op.arity() == 2 ? Operands{last()} : Operands{}});
  }

  // Appends the operators that take their last operand before `next` can, which
  // is null at the end of the expression. `**` groups to the right.
  absl::Status FinishOperators(const ir::spelling::Operator* next,
                               std::vector<Pending>& pending) {
    for (; !pending.empty(); pending.pop_back()) {
      Pending& op = pending.back();
      if (next != nullptr) {
        if (next->precedence > op.precedence) break;
        if (next->precedence == Precedence::kPower) break;
        if (op.precedence == Precedence::kComparison) {
          return cursor_.Error(
              cursor_.position(),
              "comparisons do not chain; write '(a < b) & (b < c)'");
        }
      }
      op.operands.push_back(last());
      YOLK_RETURN_IF_ERROR(
          Append(op.form, op.position, std::move(op.operands)));
    }
    return absl::OkStatus();
  }

  // suffix = "." NAME | subscripts
  //        | ".at" subscripts "." NAME "(" expression ")"
  absl::Status ParseSuffixes() {
    while (cursor_.At(".") || cursor_.At("[")) {
      YOLK_RETURN_IF_ERROR(cursor_.Accept(".") ? ParseMember() : ParseIndex());
    }
    return absl::OkStatus();
  }

  absl::Status ParseMember() {
    const Position position = cursor_.position();
    YOLK_ASSIGN_OR_RETURN(std::string name, cursor_.TakeName("a field name"));
    return Append(ast::Member{std::move(name)}, position, {last()});
  }

  // subscripts = "[" subscript { "," subscript } "]"
  absl::Status ParseIndex() {
    const Position position = cursor_.Take().position;
    if (cursor_.At("]")) return cursor_.Expected("an index or a slice");
    ast::Index index;
    Operands operands = {last()};
    YOLK_RETURN_IF_ERROR(cursor_.TakeList("]", [&] {
      return ParseSubscript(index.subscripts.emplace_back(), operands);
    }));
    if (cursor_.At(".") && cursor_.Peek(2).text == "(") {
      YOLK_RETURN_IF_ERROR(ParseWrite(index, operands));
    }
    return Append(std::move(index), position, std::move(operands));
  }

  // subscript = "..." | "None" | expression
  //           | [ expression ] ":" [ expression ] [ ":" [ expression ] ]
  absl::Status ParseSubscript(ast::Subscript& subscript, Operands& operands) {
    using enum ast::Subscript::Form;
    if (cursor_.Accept("...")) {
      subscript.form = kEllipsis;
      return absl::OkStatus();
    }
    if (cursor_.At("None") && EndsSubscript(cursor_.Peek())) {
      cursor_.Take();
      subscript.form = kNewAxis;
      return absl::OkStatus();
    }
    for (bool& written : subscript.has_bound) {
      written = !cursor_.At(":") &&
                (subscript.form != kRange || !EndsSubscript(cursor_.token()));
      if (written) {
        YOLK_RETURN_IF_ERROR(ParseExpression());
        operands.push_back(last());
      }
      if (&written == &subscript.has_bound.back() || !cursor_.Accept(":"))
        break;
      subscript.form = kRange;
    }
    return absl::OkStatus();
  }

  static bool EndsSubscript(const Token& token) {
    return token.text == "," || token.text == "]";
  }

  // The `.set(y)` of `x.at[i].set(y)`. Up to here, `at` could be a field.
  absl::Status ParseWrite(ast::Index& index, Operands& operands) {
    auto* at = std::get_if<ast::Member>(&expressions_[operands[0]].form);
    if (at == nullptr || at->name != "at") {
      return cursor_.Error(cursor_.position(),
                           "a changed copy is written 'x.at[i].set(value)'");
    }
    at->starts_write = true;
    cursor_.Take();
    YOLK_ASSIGN_OR_RETURN(index.method,
                          cursor_.TakeName("'set', 'add' or the like"));
    cursor_.Take();
    YOLK_RETURN_IF_ERROR(ParseExpression());
    operands.push_back(last());
    return cursor_.Expect(")");
  }

  // atom = NUMBER | TEXT | NAME | NAME "(" list ")" | "{" list "}"
  //      | "[" list "]" | "(" expression ")"
  absl::Status ParseAtom() {
    const Position position = cursor_.position();
    if (cursor_.Accept("(")) {
      YOLK_RETURN_IF_ERROR(ParseExpression());
      return cursor_.Expect(")");
    }
    if (cursor_.At(Token::Kind::kName)) {
      std::string name(cursor_.Take().text);
      if (!cursor_.Accept("(")) {
        return Append(ast::Variable{std::move(name)}, position);
      }
      return ParseOperands(ast::Call{std::move(name)}, position, ")");
    }
    if (cursor_.Accept("{")) {
      if (cursor_.At("}")) return cursor_.Expected("a value for a field");
      return ParseOperands(ast::StructLiteral{}, position, "}");
    }
    YOLK_ASSIGN_OR_RETURN(const bool is_constant, AcceptConstant());
    if (is_constant) return absl::OkStatus();
    if (!cursor_.Accept("[")) return cursor_.Expected("an expression");
    return ParseOperands(ast::List{}, position, "]");
  }

  // Reads a text or a literal, if one is next. Not inlined, so that its frame
  // is no part of each level of nesting.
  [[gnu::noinline]] absl::StatusOr<bool> AcceptConstant() {
    const Position position = cursor_.position();
    if (cursor_.At(Token::Kind::kText)) {
      const absl::string_view quoted = cursor_.Take().text;
      YOLK_RETURN_IF_ERROR(
          Append(ast::Text{std::string(quoted.substr(1, quoted.size() - 2))},
                 position));
      return true;
    }
    if (!cursor_.At(Token::Kind::kNumber) && !cursor_.At("[") &&
        !cursor_.At("-")) {
      return false;
    }
    YOLK_ASSIGN_OR_RETURN(std::optional<ast::Literal> literal,
                          ParseLiteral(cursor_));
    if (literal) YOLK_RETURN_IF_ERROR(Append(*std::move(literal), position));
    return literal.has_value();
  }

  absl::Status ParseOperands(Form&& form, Position position,
                             absl::string_view close) {
    Operands operands;
    YOLK_RETURN_IF_ERROR(cursor_.TakeList(close, [&] {
      absl::Status status = ParseExpression();
      operands.push_back(last());
      return status;
    }));
    return Append(std::move(form), position, std::move(operands));
  }

  TokenCursor& cursor_;
  std::vector<ast::Expression>& expressions_;
  const int max_size_;
  int nesting_ = 0;
};

}  // namespace

absl::Status ParseExpression(TokenCursor& cursor,
                             std::vector<ast::Expression>& expressions,
                             int max_size) {
  return ExpressionParser(cursor, expressions, max_size).ParseExpression();
}

}  // namespace yolk::frontend
