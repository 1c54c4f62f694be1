#include "optimizer/loops/loops.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "backend/plan/cost/cost.h"
#include "backend/plan/planner.h"
#include "ir/control/reopen.h"
#include "ir/control/walk.h"
#include "optimizer/loops/invariants.h"
#include "optimizer/loops/vectorize.h"
#include "optimizer/optimizer.h"
#include "support/cancellation.h"
#include "support/status_macros.h"

namespace yolk::loops {
namespace {

using ir::control::kNone;

// Each try takes back or narrows what the one before should not have lifted.
constexpr int kMaxTries = 8;
// A block cannot be interrupted.
constexpr double kMostSecondsPerBlock = 0.25;
// Lifting may add temporaries up to this, or up to twice the largest array.
constexpr double kSpareBytes = 64 << 20;
// For a nest whose temporaries would grow faster than its arrays do.
constexpr int64_t kNarrowStrip = 32;

int DegreeOf(ir::Extent extent) {
  size_t degree = 0;
  for (const auto& term : extent.terms()) {
    degree = std::max(degree, term.factors.size());
  }
  return degree;
}

// The most that any array or block of a procedure takes.
struct Demand {
  void Add(ir::Extent count, int64_t bytes_of_each) {
    bytes = std::max(bytes, 1.0 * count.typical() * bytes_of_each);
    degree = std::max(degree, DegreeOf(count));
  }

  double seconds = 0;
  double bytes = 0;
  int degree = 0;  // Of the bytes, as a polynomial in the sizes.
};

Demand DemandOf(const ir::Procedure& procedure,
                const optimizer::Options& options) {
  Demand demand;
  for (const auto& [name, type] : procedure.variables) {
    demand.Add(ir::NumElements(type.shape), ir::SizeOf(type.dtype));
  }
  ir::ForEachCompute(procedure.body, [&](const ir::Compute& compute) {
    const plan::Plan plan = plan::MakePlan(compute.program, options.target);
    demand.Add(plan.arena_bytes, 1);
    for (const ir::Extent room : plan.rooms) demand.Add(room, 1);
    double seconds = plan::Predict(plan).seconds;
    if (seconds > kMostSecondsPerBlock) {
      const auto best = optimizer::Optimize(compute.program, options);
      if (best.ok()) {
        seconds = plan::Predict(plan::MakePlan(best->program, options.target))
                      .seconds;
      }
    }
    demand.seconds = std::max(demand.seconds, seconds);
  });
  return demand;
}

bool IsLifted(const Fate& fate) {
  return fate.kind == Fate::kLifted || fate.kind == Fate::kInStrips;
}

// The lifted loops that are in no other one.
std::vector<Fate> Outermost(const std::vector<Fate>& fates) {
  std::vector<Fate> outermost;
  for (const Fate& fate : fates) {
    const auto parent = std::ranges::find(fates, fate.parent, &Fate::label);
    if (IsLifted(fate) && (parent == fates.end() || !IsLifted(*parent))) {
      outermost.push_back(fate);
    }
  }
  return outermost;
}

std::vector<Note> NotesOf(const std::vector<Fate>& fates) {
  std::vector<Note> notes;
  absl::flat_hash_map<ir::Label, int> depths = {{kNone, -1}};
  for (const Fate& fate : fates) {
    const int depth = depths[fate.parent] + 1;
    depths[fate.label] = depth;
    notes.push_back({fate.position, depth, fate.description});
  }
  return notes;
}

// Lifts all that it can, and then less, until what is left pays and fits.
class LiftSearch {
 public:
  LiftSearch(const ir::Procedure& procedure, const optimizer::Options& options)
      : procedure_(procedure), options_(options) {}

  absl::StatusOr<Transformed> Run() && {
    for (int i = 0; i < kMaxTries; ++i) {
      YOLK_RETURN_IF_ERROR(CancellableScope::Check());
      const auto ssa = ir::control::Reopen(procedure_);
      if (!ssa.ok()) break;
      const std::vector<Fate> fates = Vectorize(**ssa, limits_, options_);
      if (std::ranges::count(fates, Fate::kSequential, &Fate::kind) ==
          std::ssize(fates)) {
        return Transformed{procedure_, NotesOf(fates)};
      }
      const std::vector<Fate> nests = Outermost(fates);
      if (TakeBackWhatDoesNotPay(nests)) continue;
      absl::StatusOr<ir::Procedure> lifted = Close(**ssa, procedure_);
      if (!lifted.ok()) break;
      if (nests.empty() || !NarrowIfTooLarge(*lifted, nests)) {
        return Transformed{*std::move(lifted), NotesOf(fates)};
      }
    }
    return Transformed{procedure_};
  }

 private:
  bool TakeBackWhatDoesNotPay(const std::vector<Fate>& nests) {
    bool any = false;
    for (const Fate& nest : nests) {
      if (!nest.needs_parent) continue;
      limits_[nest.label] =
          nest.is_masked ? Limit{.may_mask = false} : Limit{.width = 0};
      any = true;
    }
    return any;
  }

  bool NarrowIfTooLarge(const ir::Procedure& lifted,
                        const std::vector<Fate>& nests) {
    const Demand demand = DemandOf(lifted, options_);
    if (demand.seconds <= kMostSecondsPerBlock && demand.bytes <= kSpareBytes &&
        demand.degree == 0) {
      return false;
    }
    if (!written_) written_ = DemandOf(procedure_, options_);
    const double excess = std::max(
        demand.seconds / std::max(kMostSecondsPerBlock, 2 * written_->seconds),
        demand.bytes / std::max(kSpareBytes, 2 * written_->bytes));
    if (excess <= 1 && demand.degree <= written_->degree) return false;
    // Any of them may be the cause, but one with far fewer points is not.
    const int64_t most = std::ranges::max(nests, {}, &Fate::points).points;
    for (const Fate& nest : nests) {
      if (excess > 1 && nest.points * 2 * excess < most) continue;
      int64_t& width = limits_[nest.label].width;
      width = excess > 1 ? static_cast<int64_t>(nest.turns / (2 * excess))
              : width > kNarrowStrip ? kNarrowStrip
                                     : 0;
      if (width == 1) width = 0;
    }
    return true;
  }

  const ir::Procedure& procedure_;
  const optimizer::Options& options_;
  Limits limits_;
  std::optional<Demand> written_;
};

bool HasLoop(const ir::Procedure& procedure) {
  bool found = false;
  ir::ForEachStatement(procedure.body, [&](const ir::Statement& statement) {
    found |= std::holds_alternative<ir::Loop>(statement.kind);
  });
  return found;
}

}  // namespace

absl::StatusOr<Transformed> TransformLoops(const ir::Procedure& procedure,
                                           const optimizer::Options& options) {
  if (options.strategy == optimizer::Strategy::kNone || !HasLoop(procedure)) {
    return Transformed{procedure};
  }
  YOLK_ASSIGN_OR_RETURN(Transformed transformed,
                        LiftSearch(procedure, options).Run());
  YOLK_ASSIGN_OR_RETURN(Regrouped regrouped,
                        RegroupAcrossTurns(transformed.procedure, options));
  if (regrouped.procedure)
    transformed.procedure = *std::move(regrouped.procedure);
  transformed.regrouped =
      !regrouped.regroupings.empty() && options.math == optimizer::Math::kFast;
  for (const auto& [loop, description] : regrouped.regroupings) {
    const auto note =
        std::ranges::find(transformed.notes, loop, &Note::position);
    if (note != transformed.notes.end()) note->text += "; " + description;
  }
  return transformed;
}

}  // namespace yolk::loops
