// Procedures as Toy, whose arrays are values: no variable is another's alias.

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "ir/control/text/clauses.h"
#include "ir/control/text/language.h"
#include "ir/control/text/outline.h"
#include "ir/control/text/page.h"
#include "ir/control/text/printer.h"
#include "ir/control/text/usage.h"
#include "ir/spelling/constants.h"
#include "ir/spelling/spelling.h"
#include "ir/spelling/statements.h"
#include "ir/spelling/toy_file.h"

namespace yolk::ir {
namespace text {
namespace {

using spelling::Call;
using spelling::Phrase;

constexpr Syntax kToySyntax = {.indent = "  ",
                               .open = " {",
                               .close = "}",
                               .end = ";",
                               .declare = "var ",
                               .else_if = "else if",
                               .forever = "1",
                               .arange = "arange"};

class Toy final : public Language {
 public:
  explicit Toy(PrintOptions options) : options_(options) {}

  const Syntax& syntax() const override { return kToySyntax; }

  Computation Spell(const Program& program, absl::Span<const Operand> inputs,
                    absl::Span<const Operand>,
                    spelling::Names& names) const override {
    // An output has the name of the variable that it is assigned to.
    std::vector<bool> named;
    named.reserve(program.nodes.size());
    for (const Node& x : program.nodes) named.push_back(spelling::HasName(x));
    for (const ValueId output : program.outputs) named[output] = false;

    spelling::Statements statements(program, spelling::SpellToy, names, named,
                                    options_.abridge_constants);
    for (ValueId value = 0; value < std::ssize(program.nodes); ++value) {
      const Node& node = program.nodes[value];
      if (const auto* input = node.As<Input>()) {
        statements.DefineAs(value, inputs[input->index].text);
      } else if (statements.IsMentioned(value)) {
        statements.Define(value,
                          named[value] ? names.Claim(node.origin.name) : "");
      }
    }
    Computation computation;
    for (const std::string& line : statements.lines()) {
      computation.lines.push_back("var " + line);
    }
    for (const ValueId output : program.outputs) {
      const Phrase& phrase = statements.phrase(output);
      computation.outputs.push_back({phrase, phrase});
    }
    return computation;
  }

  std::string Zeros(const Type& type) const override {
    const Phrase zero = spelling::Typed({"0"}, type.dtype);
    return type.rank() == 0
               ? zero.text
               : Call("broadcast", zero, ToString(type.shape)).text;
  }

  std::string Boolean(bool value) const override {
    return value ? "bool(1)" : "bool(0)";
  }

  std::string Not(const Phrase& condition) const override {
    return spelling::Prefix("~", condition).text;
  }

  std::string Wrapped(const Phrase& index, Extent extent) const override {
    return Call("wrap_indices", index, ToString(Shape{extent}), 0).text;
  }

  std::string WithKnownShape(const std::string& slice,
                             const Shape& shape) const override {
    return Call("reshape", {slice}, ToString(shape)).text;
  }

  std::string Flattened(const std::string& array,
                        const Type& type) const override {
    return type.rank() == 1 ? array : Call("reshape", {array}, "[-1]").text;
  }

  std::string WriteFlat(const std::string& array, const Type& type,
                        const std::string& subscript,
                        const std::string& values) const override {
    const std::string shape = type.shape.is_constant()
                                  ? ToString(type.shape)
                                  : Call("shape", {array}).text;
    return absl::StrCat(array, " = reshape(", Flattened(array, type), ".at",
                        subscript, ".set(", values, "), ", shape, ")");
  }

  std::string Raise(const Fail& failure) const override {
    // A text has no escapes.
    return absl::StrCat(
        "fail(\"",
        absl::StrReplaceAll(failure.message,
                            {{"\"", "'"}, {"\n", " "}, {"\r", " "}}),
        "\")");
  }

 private:
  const PrintOptions options_;
};

// The parameters as main declares them, given the name of each. One that holds
// an extent of another is only named there.
std::vector<Parameter> Declared(const Procedure& procedure,
                                absl::Span<const std::string> inputs,
                                spelling::Names& names) {
  std::vector<Parameter> parameters;
  absl::flat_hash_set<std::string> implied;
  for (size_t i = 0; i < inputs.size(); ++i) {
    parameters.push_back({inputs[i], procedure.variables[i].type});
    for (Extent& extent : parameters.back().type.shape) {
      if (extent.is_constant()) continue;
      const auto size = std::ranges::find(procedure.sizes, extent.AsSymbol(),
                                          &SizeBinding::symbol);
      const std::string name = size != procedure.sizes.end()
                                   ? inputs[size->variable]
                                   : names.Claim("n");
      implied.insert(name);
      extent = Extent(Symbol{.name = name});
    }
  }
  std::erase_if(parameters,
                [&](const Parameter& x) { return implied.contains(x.name); });
  return parameters;
}

}  // namespace
}  // namespace text

std::string ToToy(const Procedure& procedure, PrintOptions options) {
  if (const Program* program = procedure.AsProgram()) {
    return ToToy(*program, options);
  }
  const text::Outline outline =
      text::MakeOutline(procedure, /*loops_have_else=*/false);
  const text::Survey survey = text::TakeSurvey(procedure, outline);
  // These are not reserved, but would mislead as names.
  std::vector<std::string> taken = spelling::ReservedInToy();
  taken.insert(taken.end(), {"if", "else", "for", "in", "while", "break",
                             "continue", "None", "arange"});
  spelling::Names names(taken);
  std::vector<std::string> inputs;
  inputs.reserve(procedure.num_parameters);
  for (VariableId x = 0; x < procedure.num_parameters; ++x) {
    inputs.push_back(names.Claim(procedure.variables[x].name));
  }
  const std::vector<Parameter> parameters =
      text::Declared(procedure, inputs, names);

  const text::Toy toy(options);
  text::Page page(toy, outline.variables, survey, std::move(inputs), names);
  text::WriteOutline(outline, page);
  std::string file = spelling::Opening(survey.programs, parameters);
  for (const std::string& line : page.TakeLines()) {
    absl::StrAppend(&file, "  ", line, "\n");
  }
  std::vector<std::string> results;
  results.reserve(procedure.results.size());
  for (const VariableId x : procedure.results) results.push_back(page.Name(x));
  return file + spelling::Ending(results, procedure.num_printed);
}

}  // namespace yolk::ir
