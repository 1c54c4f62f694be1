#include "ir/spelling/toy_file.h"

#include <cstddef>
#include <optional>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "ir/spelling/fields.h"

namespace yolk::ir::spelling {
namespace {

constexpr size_t kLongestLine = 100;

// `items` between commas, on as many lines as they need.
std::string Wrapped(absl::string_view open, absl::Span<const std::string> items,
                    absl::string_view close) {
  std::string text(open);
  size_t line_start = 0;
  for (const std::string& item : items) {
    if (text.size() > open.size()) {
      const bool fits =
          text.size() - line_start + item.size() + 4 < kLongestLine;
      text += fits ? ", " : ",\n";
      if (!fits) {
        line_start = text.size();
        text.append(open.size(), ' ');
      }
    }
    text += item;
  }
  return absl::StrCat(text, close);
}

std::string Externs(absl::Span<const Program* const> programs) {
  std::set<Function> used;
  for (const Program* program : programs) {
    for (const Node& node : program->nodes) {
      const std::optional<Function> function = FunctionOf(node.op);
      if (function && IsExtern(*function)) used.insert(*function);
    }
  }
  constexpr absl::string_view kParameters[] = {"x", "y", "z"};
  std::string text;
  for (const Function function : used) {
    const FunctionInfo& info = Info(function);
    absl::StrAppend(&text, "extern ", info.name, "(",
                    absl::StrJoin(kParameters, kParameters + info.arity, ", "),
                    ");\n");
  }
  return text.empty() ? text : text + "\n";
}

}  // namespace

std::vector<std::string> ReservedInToy() {
  return {"def", "var", "return", "struct"};
}

std::string Opening(absl::Span<const Program* const> programs,
                    absl::Span<const Parameter> parameters) {
  std::vector<std::string> items;
  for (const auto& [name, type] : parameters) {
    items.push_back(name + ToString(type));
  }
  return Externs(programs) + Wrapped("def main(", items, ") {\n");
}

std::string Ending(absl::Span<const std::string> outputs, int num_printed) {
  std::string text;
  for (const std::string& printed : outputs.first(num_printed)) {
    absl::StrAppend(&text, "  print(", printed, ");\n");
  }
  outputs.remove_prefix(num_printed);
  if (!outputs.empty()) text += Wrapped("  return ", outputs, ";\n");
  return text + "}\n";
}

}  // namespace yolk::ir::spelling
