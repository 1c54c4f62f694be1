#include "frontend/parser.h"

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontend/expression_parser.h"
#include "frontend/limits.h"
#include "frontend/token_cursor.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

class Parser {
 public:
  explicit Parser(std::shared_ptr<const Source> source)
      : file_{std::move(source)}, cursor_(*file_.source) {}

  // file = { function | struct | extern | ";" }
  absl::StatusOr<ast::File> Parse(bool interactive) && {
    while (!cursor_.At(Token::Kind::kEnd)) {
      if (cursor_.Accept(";")) continue;
      YOLK_RETURN_IF_ERROR(ParseTopLevel(interactive));
    }
    return std::move(file_);
  }

 private:
  absl::Status ParseTopLevel(bool interactive) {
    if (cursor_.At("def")) return ParseFunction();
    if (cursor_.At("struct")) return ParseStruct();
    if (cursor_.At("extern") && (!interactive || AtTwoNames())) {
      return ParseExtern();
    }
    if (!interactive) return cursor_.Expected("'def', 'struct' or 'extern'");
    ast::Function& wrapper = file_.functions.emplace_back();
    wrapper.source = file_.source;
    wrapper.start = wrapper.position = cursor_.position();
    wrapper.is_interactive = true;
    return ParseStatement(wrapper);
  }

  bool AtTwoNames() const {
    return cursor_.At(Token::Kind::kName) &&
           cursor_.Peek().kind == Token::Kind::kName;
  }

  // Reads a definition's keyword and its name.
  absl::Status ParseHead(ast::Definition& definition) {
    definition.source = file_.source;
    definition.start = cursor_.Take().position;
    definition.position = cursor_.position();
    YOLK_ASSIGN_OR_RETURN(definition.name, cursor_.TakeName("a name"));
    return absl::OkStatus();
  }

  // function = "def" NAME parameters "{" { statement | ";" } "}"
  absl::Status ParseFunction() {
    ast::Function& function = file_.functions.emplace_back();
    YOLK_RETURN_IF_ERROR(ParseHead(function));
    YOLK_RETURN_IF_ERROR(ParseParameters(function.parameters));
    YOLK_RETURN_IF_ERROR(cursor_.Expect("{"));
    while (!cursor_.Accept("}")) {
      if (cursor_.Accept(";")) continue;
      if (cursor_.At(Token::Kind::kEnd) || cursor_.At("def")) {
        return cursor_.Expected(
            absl::StrCat("'}' to end ", Quote(function.name)));
      }
      YOLK_RETURN_IF_ERROR(ParseStatement(function));
    }
    return absl::OkStatus();
  }

  // extern = "extern" NAME parameters ";"
  absl::Status ParseExtern() {
    ast::Extern& function = file_.externs.emplace_back();
    YOLK_RETURN_IF_ERROR(ParseHead(function));
    YOLK_RETURN_IF_ERROR(ParseParameters(function.parameters));
    return cursor_.Expect(";");
  }

  // struct = "struct" NAME "{" declaration ";" { declaration ";" } "}"
  absl::Status ParseStruct() {
    ast::Struct& structure = file_.structs.emplace_back();
    YOLK_RETURN_IF_ERROR(ParseHead(structure));
    YOLK_RETURN_IF_ERROR(cursor_.Expect("{"));
    do {
      if (!AtDeclaration()) return cursor_.Expected("a field, as in 'var x;'");
      YOLK_ASSIGN_OR_RETURN(ast::Declaration field, ParseDeclaration());
      if (field.annotation) {
        return cursor_.Error(field.position, "a field cannot declare a shape");
      }
      structure.fields.push_back(std::move(field));
      YOLK_RETURN_IF_ERROR(cursor_.Expect(";"));
    } while (!cursor_.Accept("}"));
    return absl::OkStatus();
  }

  // parameters = "(" [ binding { "," binding } ] ")"
  absl::Status ParseParameters(std::vector<ast::Declaration>& parameters) {
    YOLK_RETURN_IF_ERROR(cursor_.Expect("("));
    return cursor_.TakeList(")", [&] {
      ast::Declaration& parameter = parameters.emplace_back();
      parameter.start = cursor_.position();
      if (AtTwoNames())
        parameter.struct_name = std::string(cursor_.Take().text);
      return ParseBinding(parameter, "a parameter name");
    });
  }

  bool AtDeclaration() const { return cursor_.At("var") || AtTwoNames(); }

  // declaration = "var" NAME [ annotation ] | NAME NAME
  absl::StatusOr<ast::Declaration> ParseDeclaration() {
    const Token first = cursor_.Take();
    ast::Declaration declaration{.start = first.position};
    if (first.text != "var") declaration.struct_name = std::string(first.text);
    YOLK_RETURN_IF_ERROR(ParseVariable(declaration));
    return declaration;
  }

  absl::Status ParseVariable(ast::Declaration& declaration) {
    YOLK_RETURN_IF_ERROR(ParseBinding(declaration, "a variable name"));
    // After `var`, the tutorial's `<>` says that no shape is given.
    if (declaration.annotation && !declaration.annotation->dtype &&
        declaration.annotation->shape.empty()) {
      declaration.annotation.reset();
    }
    return absl::OkStatus();
  }

  // declarations = "var" NAME [ annotation ] { "," NAME [ annotation ] }
  //              | NAME NAME
  absl::Status ParseDeclarations(std::vector<ast::Declaration>& declarations) {
    YOLK_ASSIGN_OR_RETURN(declarations.emplace_back(), ParseDeclaration());
    while (declarations[0].struct_name.empty() && cursor_.Accept(",")) {
      declarations.push_back({.start = cursor_.position()});
      YOLK_RETURN_IF_ERROR(ParseVariable(declarations.back()));
    }
    return ExpectInitializer(declarations[0]);
  }

  // Reads the declared name and, unless it is a struct's, its annotation.
  absl::Status ParseBinding(ast::Declaration& declaration,
                            absl::string_view what) {
    declaration.position = cursor_.position();
    YOLK_ASSIGN_OR_RETURN(declaration.name, cursor_.TakeName(what));
    if (declaration.struct_name.empty() && cursor_.At("<")) {
      YOLK_ASSIGN_OR_RETURN(declaration.annotation, ParseAnnotation());
    }
    return absl::OkStatus();
  }

  // annotation = "<" [ TYPE ":" ] { NUMBER [ "," ] } ">"
  absl::StatusOr<ast::Annotation> ParseAnnotation() {
    const Position start = cursor_.Take().position;
    ast::Annotation annotation;
    annotation.dtype = ir::FindDType(cursor_.token().text);
    if (annotation.dtype) {
      cursor_.Take();
      YOLK_RETURN_IF_ERROR(cursor_.Expect(":"));
    }
    while (!cursor_.AcceptClosingAngle()) {
      YOLK_ASSIGN_OR_RETURN(annotation.shape.emplace_back(), ParseExtent());
      cursor_.Accept(",");
    }
    if (absl::Status status = ir::CheckShape(annotation.shape); !status.ok()) {
      return cursor_.Error(start, status.message());
    }
    return annotation;
  }

  absl::StatusOr<int64_t> ParseExtent() {
    if (cursor_.At(Token::Kind::kName) && cursor_.Peek().text == ":") {
      return cursor_.Expected(
          "'f32' or 'f64', 'bool', or an integer type such as 'i64'");
    }
    const double number = cursor_.token().number;
    if (!cursor_.At(Token::Kind::kNumber) || number != std::floor(number)) {
      return cursor_.Expected("a whole number or '>'");
    }
    if (number > ir::kMaxElements) {
      return cursor_.Error(cursor_.position(),
                           "this extent is above the limit of 2^48 elements");
    }
    cursor_.Take();
    return static_cast<int64_t>(number);
  }

  // statement = ( declarations "=" results | "return" [ results ]
  //             | expression ) ";"
  absl::Status ParseStatement(ast::Function& function) {
    using enum ast::Statement::Form;
    ast::Statement statement{.form = kEvaluate, .position = cursor_.position()};
    statement.begin = function.expressions.size();
    if (cursor_.Accept("return")) {
      statement.form = kReturn;
      if (!cursor_.At(";")) YOLK_RETURN_IF_ERROR(ParseResults(function));
    } else if (AtDeclaration()) {
      statement.form = kDeclare;
      YOLK_RETURN_IF_ERROR(ParseDeclarations(statement.declarations));
      YOLK_RETURN_IF_ERROR(statement.declarations.size() > 1
                               ? ParseResults(function)
                               : ParseValue(function));
    } else {
      YOLK_RETURN_IF_ERROR(ParseValue(function));
      if (cursor_.At("=")) {
        return cursor_.Error(
            statement.position,
            function.expressions.back().As<ast::Index>()
                ? "there is no assignment; 'x.at[i].set(y)' is a changed copy"
                : "there is no assignment; declare a variable with 'var'");
      }
    }
    statement.end = function.expressions.size();
    function.statements.push_back(std::move(statement));
    return cursor_.Expect(";");
  }

  // `retrun x;` and `print x;` also begin with two names.
  absl::Status ExpectInitializer(const ast::Declaration& declaration) {
    const std::string& first = declaration.struct_name;
    if (first == "print" && !cursor_.At("=")) {
      return cursor_.Error(declaration.position, "expected '(' after 'print'");
    }
    const std::string hint = DidYouMean(first, {"return", "def", "extern"});
    if (hint.empty() || cursor_.At("=") || cursor_.At(Token::Kind::kEnd)) {
      return cursor_.Expect("=");
    }
    return cursor_.Error(declaration.start,
                         absl::StrCat("unknown word ", Quote(first), hint));
  }

  // results = expression { "," expression }
  absl::Status ParseResults(ast::Function& function) {
    ast::Expression results{ast::StructLiteral{}, cursor_.position()};
    do {
      YOLK_RETURN_IF_ERROR(ParseValue(function));
      results.operands.push_back(function.expressions.size() - 1);
    } while (cursor_.Accept(","));
    if (results.operands.size() > 1) {
      function.expressions.push_back(std::move(results));
    }
    return absl::OkStatus();
  }

  absl::Status ParseValue(ast::Function& function) {
    const int elsewhere = num_expressions_ - function.expressions.size();
    YOLK_RETURN_IF_ERROR(ParseExpression(cursor_, function.expressions,
                                         kMaxExpressions - elsewhere));
    num_expressions_ = elsewhere + function.expressions.size();
    return absl::OkStatus();
  }

  ast::File file_;
  TokenCursor cursor_;
  int num_expressions_ = 0;
};

}  // namespace

absl::StatusOr<ast::File> ParseFile(std::shared_ptr<const Source> source) {
  return Parser(std::move(source)).Parse(/*interactive=*/false);
}

absl::StatusOr<ast::File> ParseInteractive(
    std::shared_ptr<const Source> source) {
  return Parser(std::move(source)).Parse(/*interactive=*/true);
}

}  // namespace yolk::frontend
