#include <algorithm>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "frontend/ast.h"
#include "frontend/dump.h"
#include "frontend/index_pattern.h"
#include "frontend/parser.h"
#include "ir/spelling/phrase.h"
#include "support/check.h"
#include "support/overloaded.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

// Deeper lines are indented no further, or the dump of a long sum would grow
// with its square.
constexpr int kDeepestIndent = 100;

std::string Indent(int depth) {
  return std::string(2 * std::min(depth, kDeepestIndent), ' ');
}

// The part of `tensor` that has extents `shape` and starts at element `next`.
void AppendElements(const ir::Tensor& tensor, absl::Span<const int64_t> shape,
                    int64_t& next, std::string& text) {
  if (shape.empty()) {
    absl::StrAppendFormat(&text, "%e", tensor.Get(next++));
    return;
  }
  absl::StrAppend(&text, "<", absl::StrJoin(shape, ", "), ">[ ");
  for (int64_t i = 0; i < shape[0]; ++i) {
    if (i > 0) text += ", ";
    AppendElements(tensor, shape.subspan(1), next, text);
  }
  text += "]";
}

void AppendName(std::string* text, const ast::Declaration& declaration) {
  *text += declaration.name;
}

class AstDumper {
 public:
  explicit AstDumper(const ast::File& file) : file_(file) {}

  std::string Dump() const {
    std::map<Position, std::string> definitions;
    for (const auto& x : file_.structs) definitions[x.start] = Dump(x);
    for (const auto& x : file_.externs) definitions[x.start] = Dump(x);
    for (const auto& x : file_.functions) definitions[x.start] = Dump(x);
    std::string text = "  Module:\n";
    for (const auto& [position, definition] : definitions) text += definition;
    return text;
  }

 private:
  // The text of an expression that goes before its operands, and after them.
  struct Around {
    std::string before;
    std::string after;
  };

  // Ends a line.
  std::string At(Position position) const {
    return absl::StrCat(" @", file_.source->name(), ":", position.line, ":",
                        position.column, "\n");
  }

  std::string Dump(const ast::Declaration& declaration, int depth = 4) const {
    std::string type = declaration.struct_name;
    if (const auto& annotation = declaration.annotation) {
      if (annotation->dtype)
        type = absl::StrCat(Name(*annotation->dtype), ": ");
      type += ir::spelling::Listed(annotation->shape);
    }
    return absl::StrCat(Indent(depth), "VarDecl ", declaration.name, "<", type,
                        ">", At(declaration.start));
  }

  std::string Dump(const ast::Struct& structure) const {
    std::string text =
        absl::StrCat("    Struct: ", structure.name, At(structure.start),
                     "      Variables: [\n");
    for (const ast::Declaration& field : structure.fields) text += Dump(field);
    return text + "      ]\n";
  }

  std::string Prototype(const ast::Definition& function,
                        const std::vector<ast::Declaration>& parameters) const {
    return absl::StrCat("      Proto '", function.name, "'", At(function.start),
                        "      Params: [",
                        absl::StrJoin(parameters, ", ", AppendName), "]\n");
  }

  std::string Dump(const ast::Extern& function) const {
    return "    Extern\n" + Prototype(function, function.parameters);
  }

  std::string Dump(const ast::Function& function) const {
    std::string text = absl::StrCat("    Function \n",
                                    Prototype(function, function.parameters),
                                    "      Block {\n");
    int depth = 4;
    for (const ast::Statement& statement : function.statements) {
      text += Dump(function, statement, depth);
    }
    return text + "      } // Block\n";
  }

  // `depth` is that of the statement, and becomes that of the next.
  std::string Dump(const ast::Function& function,
                   const ast::Statement& statement, int& depth) const {
    using enum ast::Statement::Form;
    const auto line = [&](absl::string_view head) {
      return absl::StrCat(Indent(depth), head, At(statement.position));
    };
    const auto value = [&] {
      return Dump(function, statement.value(), depth + 1);
    };
    const auto open = [&](const std::string& head) {
      depth += 2;
      return head + Indent(depth - 1) + "Block {\n";
    };
    std::string text;
    switch (statement.form) {
      case kDeclare:
        for (const auto& x : statement.declarations) text += Dump(x, depth);
        return text + value();
      case kEvaluate:
        return Dump(function, statement.value(), depth);
      case kAssign:
        return line("Assign") + value();
      case kStore:
        return line("To") + value();
      case kReturn:
        return Indent(depth) + "Return\n" +
               (statement.has_value() ? value()
                                      : Indent(depth + 1) + "(void)\n");
      case kBreak:
        return line("Break");
      case kContinue:
        return line("Continue");
      case kFail:
        return line(absl::StrCat("Fail \"", statement.message, "\""));
      case kIf:
        return open(line("If") + value());
      case kElseIf:
        return open(line("ElseIf") + value());
      case kElse:
        return open(line("Else"));
      case kFor:
        text = line("For " + statement.declarations[0].name);
        for (const ast::ExpressionId bound : statement.bounds) {
          text += Dump(function, bound, depth + 1);
        }
        return open(text);
      case kWhile:
        return line("While");
      case kTest:
        return open(value());
      case kEnd:
        depth -= 2;
        return Indent(depth + 1) + "} // Block\n";
    }
    YOLK_UNREACHABLE();
  }

  std::string Dump(const ast::Function& function, ast::ExpressionId root,
                   int root_depth) const {
    struct Open {
      absl::Span<const ast::ExpressionId> operands_left;
      std::string after;
    };
    std::string text;
    std::vector<Open> path = {{absl::MakeSpan(&root, 1), ""}};
    while (!path.empty()) {
      if (path.back().operands_left.empty()) {
        text += path.back().after;
        path.pop_back();
        continue;
      }
      const ast::Expression& next =
          function.expressions[path.back().operands_left.front()];
      path.back().operands_left.remove_prefix(1);
      const int depth = root_depth + path.size() - 1;
      Around around = Describe(next, depth);
      absl::StrAppend(&text, Indent(depth), around.before);
      path.push_back({next.operands, std::move(around.after)});
    }
    return text;
  }

  Around Describe(const ast::Expression& expression, int depth) const {
    const std::string at = At(expression.position);
    return std::visit(
        Overloaded{
            [&](const ast::Literal& literal) -> Around {
              const ir::Dims shape = literal.value.shape();
              std::string text = shape.empty() ? "" : "Literal: ";
              int64_t next = 0;
              AppendElements(literal.value, shape, next, text);
              return {text + at};
            },
            [&](const ast::List&) -> Around {
              return {"List [" + at, Indent(depth) + "]\n"};
            },
            [&](const ast::Text& text) -> Around {
              return {absl::StrCat("Text: \"", text.value, "\"", at)};
            },
            [&](const ast::Index& index) -> Around {
              return {absl::StrCat("Index '", Pattern(index), "' [", at),
                      Indent(depth) + "]\n"};
            },
            [&](const ast::FunctionName& function) -> Around {
              return {absl::StrCat("function: ", function.name, at)};
            },
            [&](const ast::Variable& variable) -> Around {
              return {"var: " + variable.name + at};
            },
            [&](const ast::KeepDims&) -> Around { return {"keepdims" + at}; },
            [&](const ast::Operator& op) -> Around {
              if (expression.operands.size() == 1) {
                return {absl::StrCat("UnaryOp: ", op.builtin->name, at)};
              }
              return {absl::StrCat("BinOp: ", op.builtin->name,
                                   At(op.last_operand_start))};
            },
            [&](const ast::Call& call) -> Around {
              const std::string head =
                  call.name == "print" ? "Print" : "Call '" + call.name + "'";
              return {head + " [" + at, Indent(depth) + "]\n"};
            },
            [&](const ast::Member& member) -> Around {
              return {"BinOp: ." + at,
                      Indent(depth + 1) + "var: " + member.name + at};
            },
            [&](const ast::StructLiteral&) -> Around {
              return {"Struct Literal: ", Indent(depth) + at};
            },
        },
        expression.form);
  }

  const ast::File& file_;
};

}  // namespace

absl::StatusOr<std::string> DumpAst(Source source) {
  YOLK_ASSIGN_OR_RETURN(
      const ast::File file,
      ParseFile(std::make_shared<const Source>(std::move(source))));
  return AstDumper(file).Dump();
}

}  // namespace yolk::frontend
