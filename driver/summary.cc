#include "driver/summary.h"

#include <set>
#include <utility>
#include <variant>

#include "ir/control/walk.h"

namespace yolk::driver {
namespace {

// The positions of all that one outermost loop computes.
std::set<Position> PositionsIn(const ir::Procedure& procedure, Position nest) {
  std::set<Position> positions = {nest};
  const auto add = [&](const ir::Statement& statement) {
    positions.insert(statement.position);
    if (const auto* compute = std::get_if<ir::Compute>(&statement.kind)) {
      for (const ir::Node& node : compute->program.nodes) {
        if (!node.operands.empty()) positions.insert(node.origin.position);
      }
    }
  };
  ir::ForEachStatement(procedure.body, [&](const ir::Statement& statement) {
    const auto* loop = std::get_if<ir::Loop>(&statement.kind);
    if (loop != nullptr && statement.position == nest)
      ir::ForEachStatement(loop->body, add);
  });
  return positions;
}

double SecondsAt(const Profile& profile, const std::set<Position>& positions) {
  double seconds = 0;
  for (const auto& [position, own] : profile.seconds_at) {
    if (positions.contains(position)) seconds += own;
  }
  return seconds;
}

}  // namespace

Summary Summarize(const optimizer::Explanation& explanation,
                  const ir::Procedure& written, const plan::Target& target) {
  const optimizer::OptimizedProcedure as_written = {written};
  const Profile before = ProfileOf(as_written, target);
  Summary summary = {ProfileOf(explanation.optimized, target), before.seconds};
  for (size_t block = 0; block < explanation.savings.size(); ++block) {
    for (optimizer::Saving saving : explanation.savings[block]) {
      saving.seconds *= summary.profile.counts.blocks[block].runs;
      summary.savings.push_back(std::move(saving));
    }
  }
  if (explanation.changed_nests.empty()) return summary;
  // A loop may be gone, but its operations keep their positions.
  const optimizer::OptimizedProcedure transformed = {explanation.transformed};
  const Profile between = ProfileOf(transformed, target);
  for (const auto& [nest, loop, text] : explanation.changed_nests) {
    const std::set<Position> positions = PositionsIn(written, nest);
    summary.savings.push_back({.name = text,
                               .position = loop,
                               .seconds = SecondsAt(before, positions) -
                                          SecondsAt(between, positions)});
  }
  return summary;
}

}  // namespace yolk::driver
