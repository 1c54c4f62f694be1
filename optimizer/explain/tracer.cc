#include "optimizer/explain/tracer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ir/printer.h"

namespace yolk::optimizer {

using rules::ClassId;

std::string Where(const Options& options, Position position) {
  if (!position.known()) return options.file_name;
  return absl::StrCat(options.file_name, ":", position.line, ":",
                      position.column);
}

Tracer::Tracer(const Options& options, const rules::Graph& graph,
               const ir::Program& program)
    : options_(options), graph_(graph) {
  if (!options.trace) return;
  first_forms_.parameters = program.parameters;
  CatchUp();
}

void Tracer::Refused(absl::string_view rule, ClassId root,
                     absl::string_view reason) {
  if (!Follow(rule) || reason.empty()) return;
  Write(rule, root, absl::StrCat(": not applied, since ", reason));
}

void Tracer::Rewrote(absl::string_view rule, ClassId root, ClassId result,
                     absl::string_view remark) {
  if (!Follow(rule)) return;
  // A transpose that a product has absorbed is still printed as a transpose.
  std::string shown = Show(result);
  if (result != root && shown == Show(root)) shown = "a form that prints alike";
  Write(rule, root, absl::StrCat(" => ", shown, " (", remark, ")"));
}

bool Tracer::Follow(absl::string_view rule) {
  if (!options_.trace) return false;
  for (ClassId id = values_.size(); id < graph_.id_limit(); ++id) {
    values_.push_back(first_forms_.nodes.size());
    const egraph::Node& node = graph_.Nodes(id)[0];
    if (rules::IsAttribute(node.op())) continue;
    ir::ValueIds operands;
    for (const ClassId operand : rules::Operands(node)) {
      operands.push_back(values_[operand]);
    }
    first_forms_.nodes.push_back({rules::Decode(graph_, node), operands,
                                  graph_.data(id).type,
                                  rules::OriginOf(graph_, id)});
  }
  const std::vector<std::string>& traced = options_.traced_rules;
  return traced.empty() || std::ranges::find(traced, rule) != traced.end();
}

std::string Tracer::Show(ClassId id) const {
  return ir::ToToyExpression(first_forms_, values_[id], /*max_length=*/60);
}

void Tracer::Write(absl::string_view rule, ClassId root,
                   absl::string_view outcome) {
  std::string line = absl::StrCat(Where(options_, graph_.data(root).position),
                                  ": ", Name(options_.strategy), ": ", rule,
                                  ": ", Show(root), outcome);
  // A rule is tried with its operands in each order, often to the same end.
  if (line != last_line_) options_.trace(line);
  last_line_ = std::move(line);
}

}  // namespace yolk::optimizer
