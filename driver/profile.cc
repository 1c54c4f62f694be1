#include "driver/profile.h"

#include <algorithm>
#include <iterator>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "backend/plan/cost/cost.h"
#include "backend/plan/flow/leaf.h"
#include "driver/planning.h"

namespace yolk::driver {
namespace {

namespace flow = plan::flow;

// Appends the seconds of one run of each block.
void PredictBlocks(const flow::Statements& body, const plan::Target& target,
                   std::vector<double>& seconds) {
  for (const flow::Statement& statement : body) {
    if (const auto* leaf = std::get_if<flow::Leaf>(&statement.kind)) {
      seconds.push_back(flow::Predict(*leaf, target).seconds);
    } else if (const auto* branch = std::get_if<flow::If>(&statement.kind)) {
      PredictBlocks(branch->then, target, seconds);
      PredictBlocks(branch->otherwise, target, seconds);
    } else if (const auto* block = std::get_if<flow::Block>(&statement.kind)) {
      PredictBlocks(block->body, target, seconds);
    } else if (const auto* loop = std::get_if<flow::Loop>(&statement.kind)) {
      PredictBlocks(loop->body, target, seconds);
    }
  }
}

// Each value's share of a block's `seconds`. Fusion makes elementwise work far
// cheaper than its estimate, so products and routines are served first.
std::vector<double> Shares(const ir::Program& block, double seconds,
                           const plan::Target& target) {
  constexpr double kLeastFusedShare = 0.1;
  std::vector<double> shares;
  std::vector<bool> is_heavy;
  double heavy = 0, light = 0;
  for (ir::ValueId x = 0; x < std::ssize(block.nodes); ++x) {
    const ir::Node& node = block.nodes[x];
    absl::InlinedVector<const ir::Type*, 3> types;
    for (const ir::ValueId y : node.operands) types.push_back(&block.type(y));
    shares.push_back(plan::EstimateSeconds(node.op, types, node.type, target));
    is_heavy.push_back(
        node.As<ir::Contract>() != nullptr ||
        std::holds_alternative<ir::form::Routine>(block.form(x)));
    (is_heavy.back() ? heavy : light) += shares.back();
  }
  if (heavy + light == 0) return {};
  const double fused =
      light > 0 ? std::clamp((seconds - heavy) / light, kLeastFusedShare, 1.0)
                : 1;
  for (size_t i = 0; i < shares.size(); ++i) {
    shares[i] *= (is_heavy[i] ? 1 : fused) / (heavy + fused * light);
  }
  return shares;
}

// A value that the optimizer has made has the position of one that uses it.
std::vector<Position> PositionsOf(const ir::Program& block, Position whole) {
  std::vector<Position> positions(block.nodes.size(), whole);
  for (ir::ValueId x = std::ssize(block.nodes) - 1; x >= 0; --x) {
    const ir::Node& node = block.nodes[x];
    if (node.origin.position.known()) positions[x] = node.origin.position;
    for (const ir::ValueId y : node.operands) positions[y] = positions[x];
  }
  return positions;
}

}  // namespace

Profile ProfileOf(const optimizer::OptimizedProcedure& optimized,
                  const plan::Target& target) {
  std::vector<double> seconds;
  PredictBlocks(MakePlan(optimized, target).body, target, seconds);
  Profile profile = {CountRuns(optimized.procedure)};
  for (size_t i = 0; i < seconds.size(); ++i) {
    const auto& [program, position, runs] = profile.counts.blocks[i];
    const std::vector<double> shares = Shares(*program, seconds[i], target);
    const std::vector<Position> positions = PositionsOf(*program, position);
    const double total = runs * seconds[i];
    profile.seconds += total;
    if (shares.empty()) profile.seconds_at[position] += total;
    for (size_t x = 0; x < shares.size(); ++x) {
      profile.seconds_at[positions[x]] += total * shares[x];
    }
  }
  return profile;
}

}  // namespace yolk::driver
