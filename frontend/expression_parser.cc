#include "frontend/expression_parser.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontend/limits.h"
#include "frontend/literal_parser.h"
#include "ir/spelling/operators.h"
#include "support/check.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

using ir::spelling::FindOperator;
using ir::spelling::Precedence;

// Keeps the open brackets on a stack of its own, since a host's thread may have
// little of the real one. What it has just read is the last of `expressions_`.
class ExpressionParser {
 public:
  ExpressionParser(TokenCursor& cursor,
                   std::vector<ast::Expression>& expressions, int max_size)
      : cursor_(cursor), expressions_(expressions), max_size_(max_size) {}

  // expression = operand { BINARY operand }
  // operand    = { "-" | "~" } atom { suffix }
  absl::Status Parse() && {
    brackets_.push_back({Bracket::kOutermost});
    for (Next next = Next::kOperand; !brackets_.empty();) {
      YOLK_ASSIGN_OR_RETURN(
          next, next == Next::kOperand ? ParseOperand() : ParseAfterOperand());
    }
    return absl::OkStatus();
  }

 private:
  using Form = decltype(ast::Expression::form);
  using Operands = decltype(ast::Expression::operands);

  // What must be read next.
  enum class Next : uint8_t { kOperand, kAfterOperand };
  using NextOr = absl::StatusOr<Next>;

  // An operator whose last operand is still being read.
  struct Pending {
    ast::Operator form;
    Precedence precedence;
    Position position;
    Operands operands;
  };

  // Something whose closing bracket is still to come.
  struct Bracket {
    enum Kind : uint8_t { kOutermost, kGroup, kList, kSubscripts, kWrite };

    Kind kind;
    absl::string_view close;
    Form form = ast::List{};
    Position position;
    Operands operands;
    int colons = 0;  // In the last subscript, so far.
    std::vector<Pending> pending;
  };

  Bracket& bracket() { return brackets_.back(); }
  ast::Index& index() { return std::get<ast::Index>(bracket().form); }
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

  absl::Status Open(Bracket inner) {
    if (brackets_.size() > kMaxNesting) {
      return cursor_.Error(
          cursor_.position(),
          absl::StrCat("nesting is above the limit of ", kMaxNesting,
                       " levels; give the inner parts names with 'var'"));
    }
    brackets_.push_back(std::move(inner));
    return absl::OkStatus();
  }

  // Appends what the innermost bracket stands for.
  NextOr Close() {
    Bracket closed = std::move(bracket());
    brackets_.pop_back();
    YOLK_RETURN_IF_ERROR(Append(std::move(closed.form), closed.position,
                                std::move(closed.operands)));
    return Next::kAfterOperand;
  }

  // atom = NUMBER | TEXT | NAME | NAME "(" list ")" | "{" list "}"
  //      | "[" list "]" | "(" expression ")"
  NextOr ParseOperand() {
    while (const auto* prefix = AtPrefix()) TakeOperator(*prefix);
    const Position position = cursor_.position();
    if (cursor_.Accept("(")) {
      YOLK_RETURN_IF_ERROR(Open({Bracket::kGroup}));
      return Next::kOperand;
    }
    if (cursor_.At(Token::Kind::kName)) {
      std::string name(cursor_.Take().text);
      if (cursor_.Accept("(")) {
        return OpenList(ast::Call{std::move(name)}, position, ")");
      }
      YOLK_RETURN_IF_ERROR(Append(ast::Variable{std::move(name)}, position));
      return Next::kAfterOperand;
    }
    if (cursor_.Accept("{")) {
      if (cursor_.At("}")) return cursor_.Expected("a value for a field");
      return OpenList(ast::StructLiteral{}, position, "}");
    }
    YOLK_ASSIGN_OR_RETURN(const bool is_constant, AcceptConstant());
    if (is_constant) return Next::kAfterOperand;
    if (!cursor_.Accept("[")) return cursor_.Expected("an expression");
    return OpenList(ast::List{}, position, "]");
  }

  // Reads a text or a literal, if one is next.
  absl::StatusOr<bool> AcceptConstant() {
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
    if (!literal) return false;
    YOLK_RETURN_IF_ERROR(Append(*std::move(literal), position));
    return true;
  }

  // suffix = "." NAME | subscripts
  //        | ".at" subscripts "." NAME "(" expression ")"
  NextOr ParseAfterOperand() {
    while (cursor_.Accept(".")) YOLK_RETURN_IF_ERROR(ParseMember());
    if (cursor_.At("[")) return OpenSubscripts();
    const auto* next = FindOperator(cursor_.token().text, 2);
    YOLK_RETURN_IF_ERROR(FinishOperators(next));
    if (next == nullptr) return EndExpression();
    if (next->precedence != Precedence::kComparison &&
        cursor_.Peek().text == "=") {
      return cursor_.Error(
          cursor_.position(),
          absl::StrCat("there is no '", next->symbol, "='; write 'x = x ",
                       next->symbol, " y'"));
    }
    TakeOperator(*next);
    return Next::kOperand;
  }

  absl::Status ParseMember() {
    const Position position = cursor_.position();
    YOLK_ASSIGN_OR_RETURN(std::string name, cursor_.TakeName("a field name"));
    return Append(ast::Member{std::move(name)}, position, {last()});
  }

  // The sign next to a number is part of it, except in `-2 ** x`.
  const ir::spelling::Operator* AtPrefix() const {
    const bool signs_number = cursor_.At("-") &&
                              cursor_.Peek().kind == Token::Kind::kNumber &&
                              cursor_.Peek(2).text != "**";
    return signs_number ? nullptr : FindOperator(cursor_.token().text, 1);
  }

  void TakeOperator(const ir::spelling::Operator& op) {
    const Position position = cursor_.Take().position;
    bracket().pending.push_back(
        {{&BuiltinOf(op), cursor_.position()},
         op.precedence,
         position,
         op.arity() == 2 ? Operands{last()} : Operands{}});
  }

  // Appends the operators that take their last operand before `next` can, which
  // is null at the end of the expression. `**` groups to the right.
  absl::Status FinishOperators(const ir::spelling::Operator* next) {
    std::vector<Pending>& pending = bracket().pending;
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

  // Gives the expression that has just ended to the innermost bracket.
  NextOr EndExpression() {
    bracket().operands.push_back(last());
    switch (bracket().kind) {
      case Bracket::kGroup:
        YOLK_RETURN_IF_ERROR(cursor_.Expect(")"));
        [[fallthrough]];
      case Bracket::kOutermost:
        brackets_.pop_back();
        return Next::kAfterOperand;
      case Bracket::kList:
        YOLK_RETURN_IF_ERROR(cursor_.EndItem(bracket().close));
        return ContinueList();
      case Bracket::kSubscripts:
        index().subscripts.back().has_bound[bracket().colons] = true;
        if (AcceptColons()) return Next::kOperand;
        YOLK_RETURN_IF_ERROR(cursor_.EndItem("]"));
        return ContinueSubscripts();
      case Bracket::kWrite:
        YOLK_RETURN_IF_ERROR(cursor_.Expect(")"));
        return Close();
    }
    YOLK_UNREACHABLE();
  }

  NextOr OpenList(Form&& form, Position position, absl::string_view close) {
    YOLK_RETURN_IF_ERROR(
        Open({Bracket::kList, close, std::move(form), position}));
    return ContinueList();
  }

  NextOr ContinueList() {
    return cursor_.Accept(bracket().close) ? Close() : Next::kOperand;
  }

  // subscripts = "[" subscript { "," subscript } "]"
  NextOr OpenSubscripts() {
    const Position position = cursor_.Take().position;
    if (cursor_.At("]")) return cursor_.Expected("an index or a slice");
    YOLK_RETURN_IF_ERROR(
        Open({Bracket::kSubscripts, "]", ast::Index{}, position, {last()}}));
    return ContinueSubscripts();
  }

  // Reads subscripts up to their next expression, or their end.
  NextOr ContinueSubscripts() {
    while (!cursor_.Accept("]")) {
      if (StartSubscript()) return Next::kOperand;
      YOLK_RETURN_IF_ERROR(cursor_.EndItem("]"));
    }
    return cursor_.At(".") && cursor_.Peek(2).text == "(" ? OpenWrite()
                                                          : Close();
  }

  // subscript = "..." | "None" | expression
  //           | [ expression ] ":" [ expression ] [ ":" [ expression ] ]
  // Returns whether an expression is next, as does AcceptColons.
  bool StartSubscript() {
    using enum ast::Subscript::Form;
    ast::Subscript& subscript = index().subscripts.emplace_back();
    bracket().colons = 0;
    if (cursor_.At("...") ||
        (cursor_.At("None") && EndsSubscript(cursor_.Peek()))) {
      subscript.form = cursor_.Take().text == "None" ? kNewAxis : kEllipsis;
      return false;
    }
    return !cursor_.At(":") || AcceptColons();
  }

  bool AcceptColons() {
    while (bracket().colons < 2 && cursor_.Accept(":")) {
      ++bracket().colons;
      index().subscripts.back().form = ast::Subscript::Form::kRange;
      if (!cursor_.At(":") && !EndsSubscript(cursor_.token())) return true;
    }
    return false;
  }

  static bool EndsSubscript(const Token& token) {
    return token.text == "," || token.text == "]";
  }

  // The `.set(` of `x.at[i].set(y)`. Up to here, `at` could be a field.
  NextOr OpenWrite() {
    auto* at =
        std::get_if<ast::Member>(&expressions_[bracket().operands[0]].form);
    if (at == nullptr || at->name != "at") {
      return cursor_.Error(cursor_.position(),
                           "a changed copy is written 'x.at[i].set(value)'");
    }
    at->starts_write = true;
    cursor_.Take();
    YOLK_ASSIGN_OR_RETURN(index().method,
                          cursor_.TakeName("'set', 'add' or the like"));
    cursor_.Take();
    bracket().kind = Bracket::kWrite;
    return Next::kOperand;
  }

  TokenCursor& cursor_;
  std::vector<ast::Expression>& expressions_;
  const int max_size_;
  std::vector<Bracket> brackets_;
};

}  // namespace

absl::Status ParseExpression(TokenCursor& cursor,
                             std::vector<ast::Expression>& expressions,
                             int max_size) {
  return ExpressionParser(cursor, expressions, max_size).Parse();
}

}  // namespace yolk::frontend
