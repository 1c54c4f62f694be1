#include "frontend/statement_parser.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontend/declaration_parser.h"
#include "frontend/expression_parser.h"
#include "frontend/limits.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

using enum ast::Statement::Form;

bool IsWord(const Token& token) {
  return token.kind == Token::Kind::kName ||
         token.kind == Token::Kind::kKeyword ||
         token.kind == Token::Kind::kNumber;
}

// Whether the `if` or `while` at `cursor` is no mere name, as it is in `if(x);`
// and in `while = 1;`. Only in its statement do two operands stand side by
// side, the block counting as one.
bool StartsCondition(TokenCursor cursor) {
  if (AtTwoNames(cursor) && cursor.Peek(2).text == "=") cursor.Take();
  while (!cursor.At(";") && !cursor.At(Token::Kind::kEnd)) {
    const Token last = cursor.Take();
    const bool ends_operand = IsWord(last) || last.text == ")" ||
                              last.text == "]" || last.text == "}";
    if (ends_operand && (IsWord(cursor.token()) || cursor.At("{"))) return true;
  }
  return false;
}

// Keeps the open blocks on a stack of its own, as ExpressionParser does.
class StatementParser {
 public:
  StatementParser(TokenCursor& cursor, ast::Function& function,
                  int& expressions_left)
      : cursor_(cursor),
        function_(function),
        expressions_(function.expressions),
        expressions_left_(expressions_left) {}

  // block = "{" { statement | ";" } "}"
  absl::Status ParseBody() {
    YOLK_RETURN_IF_ERROR(cursor_.Expect("{"));
    while (!cursor_.At("}")) {
      if (cursor_.Accept(";")) continue;
      if (IsCutShort()) {
        return cursor_.Expected(
            absl::StrCat("'}' to end ", Quote(function_.name)));
      }
      YOLK_RETURN_IF_ERROR(ParseWhole());
    }
    if (is_reachable_) function_.reachable_end = cursor_.position();
    cursor_.Take();
    return absl::OkStatus();
  }

  absl::Status ParseWhole() {
    YOLK_RETURN_IF_ERROR(ParseStart());
    while (!blocks_.empty()) {
      if (cursor_.Accept(";")) continue;
      if (IsCutShort()) {
        return cursor_.Expected(absl::StrCat("'}' to end the block of line ",
                                             opener().position.line));
      }
      YOLK_RETURN_IF_ERROR(cursor_.At("}") ? CloseBlock() : ParseStart());
    }
    return absl::OkStatus();
  }

 private:
  struct Block {
    int opener;  // An index into the statements.
    bool is_loop;
    bool can_be_passed;  // Control can get to what follows the whole statement.
  };

  bool IsCutShort() const {
    return cursor_.At(Token::Kind::kEnd) || cursor_.At("def");
  }

  ast::Statement& opener() {
    return function_.statements[blocks_.back().opener];
  }

  Block* InnermostLoop() {
    const auto found = std::find_if(blocks_.rbegin(), blocks_.rend(),
                                    [](const Block& b) { return b.is_loop; });
    return found != blocks_.rend() ? &*found : nullptr;
  }

  // Appends a statement, to which the expressions read from now on belong.
  ast::Statement& Add(ast::Statement::Form form, Position position) {
    const ast::ExpressionId next = expressions_.size();
    return function_.statements.emplace_back(
        ast::Statement{.form = form,
                       .position = position,
                       .begin = next,
                       .end = next,
                       .is_reachable = is_reachable_});
  }

  // Reads a simple statement, or another up to the brace that opens its block.
  absl::Status ParseStart() {
    const Position position = cursor_.position();
    if (cursor_.At("if") && StartsCondition(cursor_)) {
      return ParseArm(kIf, position, /*can_be_passed=*/false);
    }
    if (cursor_.At("while") && StartsCondition(cursor_)) return ParseWhile();
    if (cursor_.At("for") && AtTwoNames(cursor_) &&
        cursor_.Peek(2).text != "=") {
      return ParseFor();
    }
    if (AtElse()) {
      return cursor_.Error(
          position,
          absl::StrCat("'else' must follow the '}' of an 'if'",
                       function_.is_interactive ? ", on its line" : ""));
    }
    YOLK_RETURN_IF_ERROR(ParseSimple(position));
    return cursor_.Expect(";");
  }

  // simple = declarations results | results "=" results | "return" [ results ]
  //        | "break" | "continue" | "fail" "(" TEXT ")" | expression
  absl::Status ParseSimple(Position position) {
    if (cursor_.At("return")) return ParseReturn();
    if (cursor_.At("fail") && cursor_.Peek().text == "(" &&
        cursor_.Peek(2).kind == Token::Kind::kText) {
      return ParseFail();
    }
    if ((cursor_.At("break") || cursor_.At("continue")) &&
        cursor_.Peek().text == ";" && InnermostLoop() != nullptr) {
      const bool breaks = cursor_.Take().text == "break";
      InnermostLoop()->can_be_passed |= breaks && is_reachable_;
      Add(breaks ? kBreak : kContinue, position);
      is_reachable_ = false;
      return absl::OkStatus();
    }
    if (AtDeclaration(cursor_)) {
      auto& declarations = Add(kDeclare, position).declarations;
      YOLK_ASSIGN_OR_RETURN(declarations, ParseDeclarations(cursor_));
      return declarations.size() > 1 ? ParseResults() : ParseValue();
    }
    const TokenCursor start = cursor_;
    Add(kEvaluate, position);
    YOLK_RETURN_IF_ERROR(ParseValue());
    return cursor_.At("=") || cursor_.At(",") ? ParseAssignment(start)
                                              : absl::OkStatus();
  }

  absl::Status ParseReturn() {
    if (function_.is_interactive && !blocks_.empty()) {
      return cursor_.Error(cursor_.position(),
                           "this 'return' is not inside a function");
    }
    Add(kReturn, cursor_.Take().position);
    is_reachable_ = false;
    return cursor_.At(";") ? absl::OkStatus() : ParseResults();
  }

  absl::Status ParseFail() {
    ast::Statement& statement = Add(kFail, cursor_.Take().position);
    cursor_.Take();
    const absl::string_view quoted = cursor_.Take().text;
    statement.message = std::string(quoted.substr(1, quoted.size() - 2));
    // A failure's message has a number in that place.
    if (statement.message.find("$0") != std::string::npos) {
      return cursor_.Error(statement.position, "a message cannot contain '$0'");
    }
    is_reachable_ = false;
    return cursor_.Expect(")");
  }

  // The first target has been read from `targets` on, as if it were a
  // statement. The targets are evaluated after the value, so they are read
  // again after it.
  absl::Status ParseAssignment(TokenCursor targets) {
    int count = 1;
    for (; cursor_.Accept(","); ++count) YOLK_RETURN_IF_ERROR(ParseValue());
    YOLK_RETURN_IF_ERROR(cursor_.Expect("="));
    ast::Statement& assignment = function_.statements.back();
    assignment.form = kAssign;
    expressions_left_ += assignment.end - assignment.begin;
    expressions_.resize(assignment.begin, {ast::List{}});
    YOLK_RETURN_IF_ERROR(count > 1 ? ParseResults() : ParseValue());

    std::swap(cursor_, targets);
    for (int i = 0; i < count; ++i, cursor_.Take()) {
      ast::Statement& store = Add(kStore, cursor_.position());
      store.target = i;
      store.num_targets = count;
      YOLK_RETURN_IF_ERROR(ParseValue());
      YOLK_RETURN_IF_ERROR(MarkTarget(store));
    }
    cursor_ = targets;
    return absl::OkStatus();
  }

  // target = NAME { "." NAME | subscripts }
  absl::Status MarkTarget(const ast::Statement& store) {
    for (ast::Expression* part = &expressions_.back();;
         part = &expressions_[part->operands[0]]) {
      part->is_target = true;
      if (part->As<ast::Variable>()) return absl::OkStatus();
      const auto* index = part->As<ast::Index>();
      if (index != nullptr ? !index->method.empty()
                           : !part->As<ast::Member>()) {
        return cursor_.Error(
            store.position,
            "only a variable, its fields and its subscripts can be assigned");
      }
    }
  }

  bool AtElse() const {
    return cursor_.At("else") &&
           (cursor_.Peek().text == "{" || cursor_.Peek().text == "if");
  }

  // if = "if" expression block [ "else" ( if | block ) ]
  absl::Status ParseArm(ast::Statement::Form form, Position position,
                        bool can_be_passed) {
    const int opener = function_.statements.size();
    Add(form, position);
    if (form != kElse) {
      cursor_.Take();
      YOLK_RETURN_IF_ERROR(ParseValue());
    }
    return OpenBlock({opener, /*is_loop=*/false, can_be_passed});
  }

  // while = "while" expression block
  absl::Status ParseWhile() {
    const int opener = function_.statements.size();
    const Position position = cursor_.Take().position;
    Add(kWhile, position);
    Add(kTest, position);
    YOLK_RETURN_IF_ERROR(ParseValue());
    const auto* literal = expressions_.back().As<ast::Literal>();
    const bool always = literal != nullptr && literal->value.size() == 1 &&
                        literal->value.Get(0) != 0;
    return OpenBlock({opener, /*is_loop=*/true, is_reachable_ && !always});
  }

  // for = "for" NAME "in" "range" "(" list ")" block
  absl::Status ParseFor() {
    const int opener = function_.statements.size();
    ast::Statement& loop = Add(kFor, cursor_.Take().position);
    const Token counter = cursor_.Take();
    loop.declarations.push_back(
        {counter.position, counter.position, std::string(counter.text)});
    YOLK_RETURN_IF_ERROR(cursor_.Expect("in"));
    const Position range = cursor_.position();
    YOLK_RETURN_IF_ERROR(cursor_.Expect("range"));
    YOLK_RETURN_IF_ERROR(cursor_.Expect("("));
    YOLK_RETURN_IF_ERROR(cursor_.TakeList(")", [&] {
      absl::Status status = ParseValue();
      loop.bounds.push_back(loop.value());
      return status;
    }));
    if (loop.bounds.empty() || loop.bounds.size() > 3) {
      return cursor_.Error(range,
                           absl::StrCat("'range' takes 1 to 3 arguments, not ",
                                        loop.bounds.size()));
    }
    return OpenBlock({opener, /*is_loop=*/true, is_reachable_});
  }

  absl::Status OpenBlock(Block block) {
    if (blocks_.size() == kMaxNesting) {
      return cursor_.Error(cursor_.position(),
                           absl::StrCat("nesting is above the limit of ",
                                        kMaxNesting, " blocks"));
    }
    blocks_.push_back(block);
    return cursor_.Expect("{");
  }

  absl::Status CloseBlock() {
    const Block block = blocks_.back();
    const bool passes =
        block.can_be_passed || (!block.is_loop && is_reachable_);
    const bool may_be_skipped = !block.is_loop && opener().form != kElse;
    is_reachable_ = opener().is_reachable;
    opener().block_end = function_.statements.size();
    blocks_.pop_back();
    Add(kEnd, cursor_.Take().position);
    if (may_be_skipped && cursor_.At("else") &&
        cursor_.Peek().kind == Token::Kind::kEnd) {
      cursor_.Take();
      return cursor_.Expected("'{' or 'if'");
    }
    if (may_be_skipped && AtElse()) {
      const Position position = cursor_.Take().position;
      return ParseArm(cursor_.At("if") ? kElseIf : kElse, position, passes);
    }
    is_reachable_ = passes || (may_be_skipped && is_reachable_);
    return absl::OkStatus();
  }

  // results = expression { "," expression }
  absl::Status ParseResults() {
    ast::Expression results{ast::StructLiteral{}, cursor_.position()};
    do {
      YOLK_RETURN_IF_ERROR(ParseValue());
      results.operands.push_back(expressions_.size() - 1);
    } while (cursor_.Accept(","));
    if (results.operands.size() > 1) {
      expressions_.push_back(std::move(results));
      ++function_.statements.back().end;
    }
    return absl::OkStatus();
  }

  // Reads an expression of the last statement.
  absl::Status ParseValue() {
    const int most = expressions_.size() + expressions_left_;
    YOLK_RETURN_IF_ERROR(ParseExpression(cursor_, expressions_, most));
    expressions_left_ = most - std::ssize(expressions_);
    function_.statements.back().end = expressions_.size();
    return absl::OkStatus();
  }

  TokenCursor& cursor_;
  ast::Function& function_;
  std::vector<ast::Expression>& expressions_;
  int& expressions_left_;
  std::vector<Block> blocks_;
  bool is_reachable_ = true;  // The next statement is.
};

}  // namespace

absl::Status ParseBody(TokenCursor& cursor, ast::Function& function,
                       int& expressions_left) {
  return StatementParser(cursor, function, expressions_left).ParseBody();
}

absl::Status ParseStatement(TokenCursor& cursor, ast::Function& function,
                            int& expressions_left) {
  return StatementParser(cursor, function, expressions_left).ParseWhole();
}

}  // namespace yolk::frontend
