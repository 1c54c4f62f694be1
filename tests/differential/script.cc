#include "tests/differential/script.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"

namespace yolk::differential {
namespace {

// The parameters of main, and the lines that give them their shapes.
class Preamble {
 public:
  // An annotation holds only numbers and names. Any other extent gets a name of
  // its own, and a reshape then says what it equals.
  void Add(const ir::Parameter& parameter) {
    ir::Type declared = parameter.type;
    for (ir::Extent& extent : declared.shape) {
      if (extent.is_constant() || extent.AsSymbol()) continue;
      const std::string unused = absl::StrCat("k", aliases_.size());
      const auto alias = aliases_.emplace(Text(extent), unused).first;
      extent = ir::Extent(ir::Symbol{.name = alias->second});
    }
    parameters.push_back(parameter.name + Annotation(declared));
    if (declared == parameter.type) return;
    absl::SubstituteAndAppend(&lines, "  $0 = reshape($0, [$1]);\n",
                              parameter.name, Commas(parameter.type.shape));
  }

  std::vector<std::string> parameters;
  std::string lines;

 private:
  std::map<std::string, std::string> aliases_;
};

void AddWords(std::string text, std::set<std::string>& words) {
  std::ranges::replace_if(
      text, [](char c) { return !absl::ascii_isalnum(c) && c != '_'; }, ' ');
  for (const absl::string_view word : absl::StrSplit(text, ' '))
    words.emplace(word);
}

}  // namespace

std::vector<ir::Parameter> Script::Parameters() const {
  std::vector<ir::Parameter> parameters;
  for (const auto& [name, type, definition] : variables) {
    if (definition.empty()) parameters.push_back({name, type});
  }
  // Only a parameter can declare a size.
  for (const ir::Symbol& symbol : symbols) {
    parameters.push_back(
        {"of_" + symbol.name, {ir::DType::kBool, {ir::Extent(symbol)}}});
  }
  return parameters;
}

Script Script::Pruned() const {
  std::set<std::string> mentioned(results.begin(), results.end());
  mentioned.insert(printed);
  for (const Variable& last : std::views::reverse(variables)) {
    if (mentioned.contains(last.name)) AddWords(last.definition, mentioned);
  }
  Script pruned = *this;
  std::erase_if(pruned.variables, [&](const Variable& variable) {
    return !mentioned.contains(variable.name);
  });
  return pruned;
}

std::string ToString(const Script& script) {
  Preamble preamble;
  for (const ir::Parameter& parameter : script.Parameters())
    preamble.Add(parameter);
  std::string body = preamble.lines;
  for (const auto& [name, type, definition] : script.variables) {
    if (!definition.empty())
      absl::StrAppend(&body, "  var ", name, definition, ";\n");
  }
  if (!script.printed.empty())
    absl::StrAppend(&body, "  print(", script.printed, ");\n");
  return absl::StrCat(absl::StrJoin(script.externs, ""), "def main(",
                      absl::StrJoin(preamble.parameters, ", "), ") {\n", body,
                      "  return ", absl::StrJoin(script.results, ", "),
                      ";\n}\n");
}

std::string Text(ir::Extent extent) {
  const std::string text = ir::ToString(extent);
  return extent.is_constant() || extent.AsSymbol() ? text : "(" + text + ")";
}

std::string Commas(const ir::Shape& shape) {
  return absl::StrJoin(shape, ",", [](std::string* text, ir::Extent extent) {
    *text += ir::ToString(extent);
  });
}

std::string Annotation(const ir::Type& type) {
  return absl::StrCat("<", Name(type.dtype), ": ", Commas(type.shape), ">");
}

}  // namespace yolk::differential
