#include "optimizer/procedure.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "ir/control/walk.h"
#include "optimizer/loops/loops.h"
#include "support/cancellation.h"
#include "support/compiler_scope.h"
#include "support/status_macros.h"

namespace yolk::optimizer {
namespace {

// No regrouping of arrays this small repays its guards.
constexpr int64_t kMaxTinyElements = 64;

// Whether the value takes no more work than a tiny array does.
bool IsTiny(const ir::Program& block, ir::ValueId value) {
  const auto is_small = [&](ir::ValueId x) {
    return block.type(x).elements() <= kMaxTinyElements;
  };
  const ir::ValueIds& operands = block.nodes[value].operands;
  if (operands.empty()) return true;
  const ir::Form form = block.form(value);
  if (std::holds_alternative<ir::form::Movement>(form)) return true;
  return is_small(value) &&
         (std::holds_alternative<ir::form::IndexedRead>(form) ||
          std::ranges::all_of(operands, is_small));
}

// Blocks with equal keys can stand in for each other, and fail at the same
// places in the source.
struct BlockKey {
  explicit BlockKey(const ir::Program& block) : program(block) {
    for (const ir::Parameter& parameter : block.parameters)
      parameters.push_back(parameter.type);
    for (ir::ValueId value = 0; value < std::ssize(block.nodes); ++value) {
      const ir::Form form = block.form(value);
      if (std::holds_alternative<ir::form::Routine>(form) ||
          std::holds_alternative<ir::form::IndexedRead>(form) ||
          std::holds_alternative<ir::form::IndexedWrite>(form) ||
          std::holds_alternative<ir::form::Composite>(form)) {
        const Position& position = block.nodes[value].origin.position;
        failures.emplace_back(position.line, position.column);
      }
    }
  }

  bool operator==(const BlockKey&) const = default;
  template <typename H>
  friend H AbslHashValue(H h, const BlockKey& key) {
    return H::combine(std::move(h), key.program, key.parameters, key.failures);
  }

  ir::Program program;
  std::vector<ir::Type> parameters;
  std::vector<std::pair<int, int>> failures;
};

void Accumulate(const Stats& block, Stats& total) {
  total.nodes += block.nodes;
  total.classes += block.classes;
  if (block.proved_optimal) {
    total.proved_optimal =
        *block.proved_optimal && total.proved_optimal.value_or(true);
  }
  total.pass_seconds += block.pass_seconds;
  total.solver_seconds += block.solver_seconds;
  total.greedy_seconds += block.greedy_seconds;
  total.saturation_seconds += block.saturation_seconds;
  total.extraction_seconds += block.extraction_seconds;
  total.guard_seconds += block.guard_seconds;
  total.guards += block.guards;
  total.plans_priced += block.plans_priced;
  std::ranges::copy(block.iterations, std::back_inserter(total.iterations));
  for (const auto& [name, rule] : block.rules) {
    total.rules[name].matches += rule.matches;
    total.rules[name].changes += rule.changes;
  }
  for (const auto& [reason, count] : block.stop_reasons)
    total.stop_reasons[reason] += count;
}

class BlockOptimizer {
 public:
  BlockOptimizer(const Options& options, OptimizedProcedure& result)
      : options_(options), result_(result) {}

  absl::Status Improve(ir::Program& block) {
    YOLK_RETURN_IF_ERROR(CancellableScope::Check());
    if (!IsWorthSearching(block, options_)) {
      result_.guarded.emplace_back();
      return absl::OkStatus();
    }
    const auto [entry, is_new] = known_.try_emplace(BlockKey(block));
    Optimized& optimized = entry->second;
    if (is_new) {
      YOLK_ASSIGN_OR_RETURN(optimized, Optimize(block, options_));
      Accumulate(optimized.stats, result_.stats);
      result_.regrouped |= optimized.regrouped;
    }
    block.nodes = optimized.program.nodes;
    block.outputs = optimized.program.outputs;
    result_.guarded.push_back(optimized.guarded);
    return absl::OkStatus();
  }

 private:
  const Options& options_;
  OptimizedProcedure& result_;
  absl::flat_hash_map<BlockKey, Optimized> known_;
};

}  // namespace

bool IsWorthSearching(const ir::Program& block, const Options& options) {
  if (&options.rules.catalog() != &rules::RuleSet().catalog()) return true;
  for (ir::ValueId value = 0; value < std::ssize(block.nodes); ++value) {
    if (!IsTiny(block, value)) return true;
  }
  return false;
}

absl::StatusOr<OptimizedProcedure> Optimize(const ir::Procedure& procedure,
                                            const Options& options) {
  if (const ir::Program* program = procedure.AsProgram()) {
    YOLK_ASSIGN_OR_RETURN(Optimized optimized, Optimize(*program, options));
    return OptimizedProcedure{ir::Procedure::Of(std::move(optimized.program)),
                              std::move(optimized.stats),
                              optimized.regrouped,
                              {std::move(optimized.guarded)}};
  }
  const CompilerScope scope;
  YOLK_ASSIGN_OR_RETURN(loops::Transformed transformed,
                        loops::TransformLoops(procedure, options));
  OptimizedProcedure result = {.procedure = std::move(transformed.procedure),
                               .regrouped = transformed.regrouped};
  BlockOptimizer blocks(options, result);
  absl::Status status;
  ir::ForEachCompute(result.procedure.body, [&](ir::Compute& compute) {
    if (status.ok()) status = blocks.Improve(compute.program);
  });
  YOLK_RETURN_IF_ERROR(status);
  return result;
}

}  // namespace yolk::optimizer
