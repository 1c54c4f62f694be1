#include "ir/printer.h"

#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/spelling/fields.h"
#include "ir/spelling/spelling.h"
#include "ir/spelling/statements.h"

namespace yolk::ir {
namespace {

using spelling::IsNumber;
using spelling::Phrase;

constexpr size_t kLongestLine = 100;

// Numbers are always written out: a name given to one 2 is no name for all.
bool HasName(const Node& node) {
  return !node.origin.name.empty() && !IsNumber(node);
}

std::vector<bool> NamedValues(const Program& program) {
  std::vector<bool> named;
  named.reserve(program.nodes.size());
  for (const Node& node : program.nodes) named.push_back(HasName(node));
  return named;
}

class FilePrinter {
 public:
  FilePrinter(const Program& program, PrintOptions options)
      : program_(program),
        statements_(program, spelling::SpellToy, names_, NamedValues(program),
                    options.abridge_constants) {}

  std::string Print() && {
    DefineValues();
    return absl::StrCat(Externs(), Head(), Body(), "}\n");
  }

 private:
  void DefineValues() {
    // The user's names go first, so that no temporary takes one.
    for (const Parameter& parameter : program_.parameters) {
      parameter_names_.push_back(names_.Claim(parameter.name));
    }
    std::vector<std::string> names;
    names.reserve(program_.nodes.size());
    for (const Node& node : program_.nodes) {
      names.push_back(HasName(node) && !node.As<Input>()
                          ? names_.Claim(node.origin.name)
                          : "");
    }
    for (ValueId value = 0; value < std::ssize(names); ++value) {
      if (const auto* input = program_.nodes[value].As<Input>()) {
        statements_.DefineAs(value, parameter_names_[input->index]);
      } else if (statements_.IsMentioned(value)) {
        statements_.Define(value, std::move(names[value]));
      }
    }
  }

  std::string Body() const {
    std::string body;
    for (const std::string& line : statements_.lines()) {
      absl::StrAppend(&body, "  var ", line, ";\n");
    }
    std::vector<absl::string_view> results;
    for (int i = 0; i < std::ssize(program_.outputs); ++i) {
      const std::string& text = statements_.phrase(program_.outputs[i]).text;
      if (i < program_.num_printed) {
        absl::StrAppend(&body, "  print(", text, ");\n");
      } else {
        results.emplace_back(text);
      }
    }
    return results.empty() ? body : body + Wrapped("  return ", results, ";\n");
  }

  // `items` between commas, on as many lines as they need.
  template <typename Items>
  static std::string Wrapped(absl::string_view open, const Items& items,
                             absl::string_view close) {
    std::string text(open);
    size_t line_start = 0;
    for (const auto& item : items) {
      if (text.size() > open.size()) {
        const bool fits =
            text.size() - line_start + item.size() + 4 < kLongestLine;
        text += fits ? ", " : ",\n";
        if (!fits) {
          line_start = text.size();
          text.append(open.size(), ' ');
        }
      }
      absl::StrAppend(&text, item);
    }
    return absl::StrCat(text, close);
  }

  std::string Head() const {
    std::vector<std::string> parameters = parameter_names_;
    for (size_t i = 0; i < parameters.size(); ++i) {
      parameters[i] += ToString(program_.parameters[i].type);
    }
    return Wrapped("def main(", parameters, ") {\n");
  }

  std::string Externs() const {
    std::set<Function> used;
    for (const Node& node : program_.nodes) {
      const std::optional<Function> function = spelling::FunctionOf(node.op);
      if (function && IsExtern(*function)) used.insert(*function);
    }
    constexpr absl::string_view kParameters[] = {"x", "y", "z"};
    std::string text;
    for (const Function function : used) {
      const FunctionInfo& info = Info(function);
      absl::StrAppend(
          &text, "extern ", info.name, "(",
          absl::StrJoin(kParameters, kParameters + info.arity, ", "), ");\n");
    }
    return text.empty() ? text : text + "\n";
  }

  const Program& program_;
  spelling::Names names_{{"def", "var", "return", "struct"}};
  spelling::Statements statements_;
  std::vector<std::string> parameter_names_;
};

// `value`, with what lies more than `depth` levels below it left out.
Phrase SpellToDepth(const Program& program, ValueId value, int depth) {
  const Node& node = program.nodes[value];
  if (const auto* input = node.As<Input>()) {
    return {input->index < std::ssize(program.parameters)
                ? program.parameters[input->index].name
                : node.origin.name};
  }
  const auto refer = [&](ValueId x) -> Phrase {
    const Node& operand = program.nodes[x];
    if (HasName(operand)) return {operand.origin.name};
    if (depth == 0 && !operand.As<Input>() && !IsNumber(operand))
      return {"..."};
    return SpellToDepth(program, x, depth - 1);
  };
  const auto may_absorb = [&](ValueId x) { return !HasName(program.nodes[x]); };
  return spelling::SpellToy(
      {program, refer, may_absorb, /*abridge_constants=*/true}, value);
}

}  // namespace

std::string ToToy(const Program& program, PrintOptions options) {
  return FilePrinter(program, options).Print();
}

std::string ToToyExpression(const Program& program, ValueId value,
                            int max_length) {
  std::string text = SpellToDepth(program, value, 0).text;
  for (int depth = 1; depth < max_length; ++depth) {
    if (text.find("...") == std::string::npos) break;
    std::string deeper = SpellToDepth(program, value, depth).text;
    if (std::ssize(deeper) > max_length) break;
    text = std::move(deeper);
  }
  return text;
}

}  // namespace yolk::ir
