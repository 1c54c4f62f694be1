#include "optimizer/explain/picture.h"

#include "absl/strings/str_cat.h"
#include "egraph/serialize.h"
#include "ir/axes.h"
#include "optimizer/pipeline.h"
#include "optimizer/search/alternatives.h"
#include "optimizer/search/extraction.h"
#include "optimizer/search/saturation.h"
#include "rules/attributes.h"
#include "rules/language/spelling.h"
#include "support/overloaded.h"
#include "support/status_macros.h"

namespace yolk::optimizer {
namespace {

// As einsum writes labels.
std::string Letters(const ir::Dims& labels) {
  std::string letters;
  for (const int64_t label : labels) {
    absl::StrAppend(&letters, std::string(1, 'i' + label % 18),
                    std::string(label / 18, '\''));
  }
  return letters;
}

// With a space before it. Empty if the class's type says as much.
std::string Describe(const rules::Attribute& attribute, const ir::Type& type) {
  return std::visit(
      Overloaded{
          [](ir::Function f) { return absl::StrCat(" ", ir::Info(f).name); },
          [&](const ir::Shape& list) {
            return list == type.shape ? "" : " " + ir::ToString(list);
          },
          [](ir::Extent number) { return " " + ir::ToString(number); },
          [](const ir::Contract& c) {
            return absl::StrCat(" ", Letters(c.lhs), ",", Letters(c.rhs), "->",
                                Letters(ir::Iota(c.rank)));
          },
          [](const ir::Slice& window) {
            return absl::StrCat(" ", ir::ToString(window.start), " by ",
                                ir::ToString(window.step));
          },
      },
      attribute);
}

std::string Label(const ir::Op& op, const ir::Type& type,
                  const ir::Program& program) {
  if (const auto* input = std::get_if<ir::Input>(&op)) {
    return program.parameters[input->index].name;
  }
  if (const auto* constant = std::get_if<ir::Constant>(&op)) {
    const std::optional<double> value = constant->value.Uniform();
    return value ? absl::StrCat(*value) : "constant";
  }
  if (const auto* size = std::get_if<ir::Size>(&op))
    return ir::ToString(size->extent);
  std::string label(std::holds_alternative<ir::Contract>(op) ? "@"
                                                             : ir::Name(op));
  const rules::Attributes attributes = rules::AttributesOf(op);
  // A name such as "sum" or "triu" stands for the first attribute.
  const bool names_first =
      rules::FindSpelling(ir::Name(op), ir::Arity(op) + attributes.size()) ==
      nullptr;
  for (size_t i = names_first ? 1 : 0; i < attributes.size(); ++i) {
    label += Describe(attributes[i], type);
  }
  return label;
}

}  // namespace

absl::StatusOr<std::string> DrawEGraph(const ir::Program& program,
                                       const Options& options,
                                       PictureFormat format) {
  Search search{options};
  const bool saturates = options.strategy == Strategy::kEGraph;
  Candidate start;
  if (saturates) {
    YOLK_ASSIGN_OR_RETURN(start, RunPasses(program, search));
    YOLK_ASSIGN_OR_RETURN(start, Prepare(start, search));
  } else {
    YOLK_ASSIGN_OR_RETURN(const Outcome outcome, RunPipeline(program, search));
    start = outcome.best;
  }
  search.StartFrom(start.program);
  ProgramGraph forms(
      start.program, search,
      saturates ? ProgramGraph::Seeds::kDescents : ProgramGraph::Seeds::kNone);
  if (saturates) YOLK_RETURN_IF_ERROR(Saturate(forms, search).status());
  const Alternatives alternatives(forms, search);
  YOLK_ASSIGN_OR_RETURN(const Extracted selection,
                        Extract(alternatives, search));

  const egraph::FlatGraph& flat = alternatives.flat();
  egraph::Labels labels;
  for (int node = 0; node < flat.num_nodes(); ++node) {
    labels.nodes.push_back(Label(alternatives.op(node),
                                 alternatives.facts(flat.class_of(node)).type,
                                 program));
  }
  for (int eclass = 0; eclass < flat.num_classes(); ++eclass) {
    const rules::Facts& facts = alternatives.facts(eclass);
    labels.classes.push_back(
        absl::StrCat(facts.name ? *facts.name : "", ir::ToString(facts.type)));
  }
  return format == PictureFormat::kGraphviz
             ? ToDot(flat, labels, selection.choices)
             : ToJson(flat, labels, selection.choices);
}

}  // namespace yolk::optimizer
