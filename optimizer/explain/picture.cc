#include "optimizer/picture.h"

#include "absl/strings/str_cat.h"
#include "egraph/serialize.h"
#include "ir/axes.h"
#include "optimizer/pipeline.h"
#include "optimizer/search/alternatives.h"
#include "optimizer/search/extraction.h"
#include "optimizer/search/saturation.h"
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

// The class's type says all there is to say about a reshape.
std::string Label(const ir::Op& op, const ir::Program& program) {
  const auto with = [&](const ir::Dims& list) {
    return absl::StrCat(ir::Name(op), " ", ir::ToString(list));
  };
  return std::visit(
      Overloaded{
          [&](const ir::Input& in) {
            return program.parameters[in.index].name;
          },
          [](const ir::Constant& constant) {
            const std::optional<double> value = constant.value.Uniform();
            return value ? absl::StrCat(*value) : "constant";
          },
          [&](const ir::Transpose& t) { return with(t.permutation); },
          [&](const ir::Broadcast& b) { return with(b.kept); },
          [&](const ir::Reduce& r) { return with(r.axes); },
          [](const ir::Contract& c) {
            return absl::StrCat("@ ", Letters(c.lhs), ",", Letters(c.rhs), "->",
                                Letters(ir::Iota(c.rank)));
          },
          [&](const auto&) { return std::string(ir::Name(op)); },
      },
      op);
}

}  // namespace

absl::StatusOr<std::string> DrawEGraph(const ir::Program& program,
                                       const Options& options,
                                       PictureFormat format) {
  Search search{options};
  const bool saturates = options.strategy == Strategy::kEGraph;
  YOLK_ASSIGN_OR_RETURN(Candidate start, saturates
                                             ? RunPasses(program, search)
                                             : RunPipeline(program, search));
  if (saturates) {
    YOLK_ASSIGN_OR_RETURN(start, Prepare(start, search));
  }
  ProgramGraph forms(start.program, search);
  if (saturates) YOLK_RETURN_IF_ERROR(Saturate(forms, search).status());
  const Alternatives alternatives(forms, options.target);
  YOLK_ASSIGN_OR_RETURN(const Selection selection,
                        Extract(alternatives, {&start.program}, search));

  const egraph::FlatGraph& flat = alternatives.flat();
  egraph::Labels labels;
  for (int node = 0; node < flat.num_nodes(); ++node) {
    labels.nodes.push_back(
        Label(rules::Decode(forms.graph, alternatives.node(node)), program));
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
