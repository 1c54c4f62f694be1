// Procedures as NumPy. A result, and a variable that is written in part, *owns*
// its memory: no other variable is a view of it. All others may share theirs.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "ir/control/text/clauses.h"
#include "ir/control/text/language.h"
#include "ir/control/text/outline.h"
#include "ir/control/text/page.h"
#include "ir/control/text/printer.h"
#include "ir/control/text/usage.h"
#include "ir/spelling/numpy_lines.h"
#include "ir/spelling/spelling.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace text {
namespace {

using spelling::Phrase;

constexpr Syntax kPythonSyntax = {.indent = "    ",
                                  .open = ":",
                                  .nothing = "pass",
                                  .else_if = "elif",
                                  .forever = "True",
                                  .arange = "np.arange"};

// Python's keywords, and the other names that the lines use.
constexpr absl::string_view kReservedInPython =
    "False None True and as assert async await break class continue def del "
    "elif else except finally for from global if import in is lambda nonlocal "
    "not or pass raise return try while with yield "
    "np scipy arange abs bool int len range IndexError ValueError";

// Index arithmetic with no larger constant is taken not to wrap around.
constexpr double kLargestPlainConstant = 1 << 20;

bool IsSmallNumber(const Node& node) {
  return spelling::IsNumber(node) &&
         std::abs(node.As<Constant>()->value.Get(0)) <= kLargestPlainConstant;
}

bool IsIndexArithmetic(const Node& node) {
  using enum Function;
  constexpr Function kFunctions[] = {kAdd,       kSubtract, kMultiply, kLess,
                                     kLessEqual, kEqual,    kNotEqual};
  return node.type.rank() == 0 &&
         std::ranges::any_of(kFunctions, [&](Function function) {
           return node.Applies(function);
         });
}

class NumPy final : public Language {
 public:
  NumPy(const Procedure& procedure, absl::Span<const Usage> usage)
      : procedure_(procedure), usage_(usage) {}

  const Syntax& syntax() const override { return kPythonSyntax; }

  Computation Spell(const Program& program, absl::Span<const Operand> inputs,
                    absl::Span<const Operand> outputs,
                    spelling::Names& names) const override {
    const bool casts_counters = NeedsNumPyCounters(program, inputs, outputs);
    std::vector<std::string> texts;
    for (const auto& [variable, is_whole, text] : inputs) {
      const bool casts = variable < procedure_.num_parameters ||
                         (usage_[variable].is_counter && casts_counters);
      texts.push_back(casts ? spelling::AsNumPyValue(text, type(variable))
                            : text);
    }
    spelling::NumPyLines spelled =
        spelling::SpellNumPyLines(program, texts, names);

    Computation computation = {.lines = std::move(spelled.lines),
                               .aliases = std::move(spelled.views)};
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto& [phrase, owner] = spelled.outputs[i];
      const auto* input = program.nodes[owner].As<Input>();
      const bool may_change = input != nullptr &&
                              Owns(inputs[input->index].variable) &&
                              program.type(owner).rank() > 0;
      const bool is_free =
          owner == program.outputs[i] &&
          std::ranges::count(spelled.outputs, owner,
                             &spelling::NumPyLines::Output::owner) == 1 &&
          (input == nullptr ||
           IsGivenUp(inputs[input->index], inputs, outputs));
      const bool must_own = outputs[i].is_whole && Owns(outputs[i].variable);
      const Phrase kept = !is_free && (may_change || must_own)
                              ? spelling::Copied(phrase)
                              : phrase;
      computation.outputs.push_back(
          {outputs[i].is_whole ? kept : phrase, kept});
      if (must_own && spelling::IsName(kept.text))
        computation.aliases.push_back(kept.text);
    }
    return computation;
  }

  std::string Zeros(const Type& type) const override {
    const std::string name = spelling::NumPyName(type.dtype);
    if (type.rank() == 0) return name + "(0)";
    return absl::StrCat("np.zeros([", spelling::Listed(type.shape), "], ", name,
                        ")");
  }

  std::string Boolean(bool value) const override {
    return value ? "True" : "False";
  }

  std::string Not(const Phrase& condition) const override {
    return "not " + condition.text;
  }

  std::string Wrapped(const Phrase& index, Extent extent) const override {
    return absl::StrCat("range(", ToString(extent), ")[", index.text, "]");
  }

  std::string WithKnownShape(const std::string& slice,
                             const Shape&) const override {
    return slice;
  }

  std::string Flattened(const std::string& array, const Type&) const override {
    return array + ".flat";
  }

  std::string WriteFlat(const std::string& array, const Type&,
                        const std::string& subscript,
                        const std::string& values) const override {
    return absl::StrCat(array, ".flat", subscript, " = ", values);
  }

  std::string Raise(const Fail& failure) const override {
    const bool is_index = failure.code == absl::StatusCode::kOutOfRange;
    return absl::StrCat("raise ", is_index ? "IndexError" : "ValueError", "(\"",
                        absl::Utf8SafeCEscape(failure.message), "\")");
  }

 private:
  const Type& type(VariableId x) const { return procedure_.variables[x].type; }

  bool Owns(VariableId x) const {
    return type(x).rank() > 0 &&
           (usage_[x].is_result || usage_[x].is_written_in_part);
  }

  // Whether its variable gets other memory, as in a swap, and so has no more
  // use for what it owns.
  bool IsGivenUp(const Operand& input, absl::Span<const Operand> inputs,
                 absl::Span<const Operand> outputs) const {
    const VariableId x = input.variable;
    return input.is_whole && Owns(x) &&
           std::ranges::count(inputs, x, &Operand::variable) == 1 &&
           std::ranges::count(outputs, x, &Operand::variable) == 1 &&
           std::ranges::all_of(outputs, &Operand::is_whole);
  }

  // A counter is a Python integer. It may stay one if it only meets a NumPy
  // value, or goes through simple arithmetic into an index, a bound or a test.
  bool NeedsNumPyCounters(const Program& program,
                          absl::Span<const Operand> inputs,
                          absl::Span<const Operand> outputs) const {
    std::vector<bool> is_python;
    for (const Node& node : program.nodes) {
      const auto* input = node.As<Input>();
      is_python.push_back(input &&
                          usage_[inputs[input->index].variable].is_counter);
      const auto is_counted = [&](ValueId x) -> bool { return is_python[x]; };
      if (std::ranges::none_of(node.operands, is_counted)) continue;
      if (!IsIndexArithmetic(node)) return true;
      const auto is_plain = [&](ValueId x) {
        return is_python[x] || IsSmallNumber(program.nodes[x]);
      };
      const auto is_safe_with_numpy = [&](ValueId x) {
        return is_python[x] ? program.nodes[x].As<Input>() != nullptr
                            : !spelling::IsNumber(program.nodes[x]);
      };
      is_python.back() = std::ranges::all_of(node.operands, is_plain);
      if (!is_python.back() &&
          !std::ranges::all_of(node.operands, is_safe_with_numpy)) {
        return true;
      }
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (is_python[program.outputs[i]] && outputs[i].is_whole &&
          !usage_[outputs[i].variable].is_only_for_control()) {
        return true;
      }
    }
    return false;
  }

  const Procedure& procedure_;
  const absl::Span<const Usage> usage_;
};

}  // namespace
}  // namespace text

absl::StatusOr<NumPySource> ToNumPy(
    const Procedure& procedure, const std::vector<std::string>& inputs,
    const std::vector<std::string>& taken_names) {
  if (const Program* program = procedure.AsProgram()) {
    return ToNumPy(*program, inputs, taken_names);
  }
  if (std::ssize(inputs) != procedure.num_parameters) {
    return absl::InvalidArgumentError("each parameter needs one name");
  }
  const text::Outline outline =
      text::MakeOutline(procedure, /*loops_have_else=*/true);
  const text::Survey survey = text::TakeSurvey(procedure, outline);
  for (const Program* program : survey.programs) {
    YOLK_RETURN_IF_ERROR(spelling::CheckNumPyFunctions(*program));
  }
  std::vector<std::string> taken = absl::StrSplit(text::kReservedInPython, ' ');
  taken.insert(taken.end(), taken_names.begin(), taken_names.end());
  taken.insert(taken.end(), inputs.begin(), inputs.end());
  spelling::Names names(taken);

  const text::NumPy numpy(procedure, survey.usage);
  text::Page page(numpy, outline.variables, survey, inputs, names);
  text::WriteOutline(outline, page);
  NumPySource source = {.lines = page.TakeLines()};
  for (const VariableId result : procedure.results) {
    const std::string& name = page.Name(result);
    source.outputs.push_back(
        page.type(result).rank() > 0 ? name : spelling::Copied({name}).text);
  }
  return source;
}

}  // namespace yolk::ir
