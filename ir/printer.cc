#include "ir/printer.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ir/spelling/spelling.h"
#include "ir/spelling/statements.h"
#include "ir/spelling/toy_file.h"

namespace yolk::ir {
namespace {

using spelling::HasName;
using spelling::IsNumber;
using spelling::Phrase;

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
    std::string text = spelling::Opening({&program_}, parameters_);
    for (const std::string& line : statements_.lines()) {
      absl::StrAppend(&text, "  var ", line, ";\n");
    }
    std::vector<std::string> outputs;
    outputs.reserve(program_.outputs.size());
    for (const ValueId output : program_.outputs) {
      outputs.push_back(statements_.phrase(output).text);
    }
    return text + spelling::Ending(outputs, program_.num_printed);
  }

 private:
  void DefineValues() {
    // The user's names go first, so that no temporary takes one.
    for (const auto& [name, type] : program_.parameters) {
      parameters_.push_back({names_.Claim(name), type});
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
        statements_.DefineAs(value, parameters_[input->index].name);
      } else if (statements_.IsMentioned(value)) {
        statements_.Define(value, std::move(names[value]));
      }
    }
  }

  const Program& program_;
  spelling::Names names_{spelling::ReservedInToy()};
  spelling::Statements statements_;
  std::vector<Parameter> parameters_;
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
