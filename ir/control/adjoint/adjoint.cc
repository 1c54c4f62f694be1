#include "ir/control/adjoint/adjoint.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <variant>

#include "absl/functional/function_ref.h"
#include "ir/control/adjoint/cotangents.h"
#include "ir/control/adjoint/region.h"
#include "ir/control/adjoint/replay.h"
#include "ir/control/adjoint/reversal.h"
#include "ir/control/validate.h"
#include "ir/derivative/cotangent.h"
#include "ir/failure.h"
#include "ir/numpy/derivatives.h"
#include "support/status_macros.h"

namespace yolk::ir::adjoint {
namespace {

using derivative::Cotangent;
using IsLeaf = absl::FunctionRef<bool(ValueId)>;

class BackwardPass {
 public:
  BackwardPass(const Region& region, ProcedureBuilder& control,
               derivative::Emitter& emitter,
               absl::Span<const ValueId> variables)
      : region_(region),
        control_(control),
        values_(control.recording().values),
        emitter_(emitter),
        variables_(variables) {}

  absl::StatusOr<std::vector<ValueId>> Run(ValueId y) && {
    const Type type = values_.type(y);
    Primals primals(control_);
    Cotangents cotangents(emitter_, control_, primals, type.shape);
    cotangents.Add(y, Cotangent::Identity(emitter_, type));
    PullBack(cotangents, [&](ValueId x) { return region_.IsVariable(x); });
    YOLK_RETURN_IF_ERROR(status_);
    std::vector<ValueId> jacobians;
    for (const ValueId x : variables_)
      jacobians.push_back(cotangents.TakeArray(x));
    return jacobians;
  }

 private:
  // Users have higher numbers than this, so a value's cotangent is mostly whole
  // when its turn comes. If more arrives later, it gets another.
  ValueId Rank(ValueId x) const {
    const Step* construct = region_.ConstructOf(x);
    return construct != nullptr ? region_.PhisOf(*construct).front() : x;
  }

  // Goes on until all keys are leaves.
  void PullBack(Cotangents& cotangents, IsLeaf is_leaf) {
    while (true) {
      std::vector<ValueId> keys = cotangents.keys();
      std::erase_if(keys, is_leaf);
      if (keys.empty()) return;
      const ValueId value =
          std::ranges::max(keys, {}, [&](ValueId x) { return Rank(x); });
      emitter_.position = values_.node(value).origin.position;
      control_.set_position(emitter_.position);
      if (status_.ok()) status_ = PullBack(value, cotangents, is_leaf);
      if (!status_.ok()) cotangents.Take(value);
    }
  }

  absl::Status PullBack(ValueId value, Cotangents& cotangents, IsLeaf is_leaf) {
    const Kind kind = values_.kind(value);
    if (kind == Kind::kOperation)
      return ThroughOperation(value, cotangents, is_leaf);
    if (kind != Kind::kPhi) return ThroughAccess(value, cotangents);
    const Step* construct = region_.ConstructOf(value);
    if (construct == nullptr)
      return Refuse(
          "there is no derivative through a loop that has been left behind");
    if (construct->kind == Step::kLoop)
      return ThroughLoop(*construct, cotangents);
    ThroughBlock(*construct, cotangents);
    return status_;
  }

  absl::Status Refuse(
      absl::string_view message,
      absl::StatusCode code = absl::StatusCode::kUnimplemented) const {
    return Failure(code, message, 0, emitter_.position);
  }

  absl::Status ThroughOperation(ValueId value, Cotangents& cotangents,
                                IsLeaf is_leaf) {
    Primals& primals = cotangents.primals();
    const Cotangent g = cotangents.Take(value).Gathered();
    const ValueIds operands = values_.operands(value);
    const Op op = primals.OpOf(value);
    derivative::Site at{.result = {emitter_, primals(value)}};
    for (const ValueId x : operands)
      at.operands.emplace_back(emitter_, primals(x));
    for (at.index = 0; at.index < std::ssize(operands); ++at.index) {
      const ValueId x = operands[at.index];
      if (g.is_zero() || !region_.Varies(x)) continue;
      // A leaf's cotangent becomes an array at once, with plain zeros.
      at.has_unit_slopes = is_leaf(x);
      const CotangentOr share = std::visit(
          [&](const auto& which) { return which.PullBack(g, at); }, op);
      if (!share.ok())
        return Refuse(share.status().message(), share.status().code());
      cotangents.Add(x, *share);
    }
    return absl::OkStatus();
  }

  absl::Status ThroughAccess(ValueId value, Cotangents& cotangents) {
    const ValueIds operands = values_.operands(value);
    const ValueId array = operands[0];
    const Window window =
        cotangents.Batched(cotangents.primals().WindowOf(value), array);
    const ValueId g = cotangents.TakeArray(value);
    if (values_.kind(value) == Kind::kRead) {
      if (!CheckWindow(window, cotangents.TypeOf(array), /*is_written=*/true)
               .ok())
        return Refuse(
            "there is no derivative through a moving view that repeats "
            "elements");
      cotangents.AddAt(array, window, g);
      return absl::OkStatus();
    }
    const ValueId part = control_.Read(g, window);
    if (region_.Varies(operands[1])) cotangents.Add(operands[1], part);
    if (!region_.Varies(array)) return absl::OkStatus();
    const Type type = values_.type(part);
    cotangents.Add(array, control_.Write(g, window, cotangents.Zeros(type)));
    return absl::OkStatus();
  }

  // Each path through it is pulled back by itself, as far as values that all
  // paths have. So one that the call did not take contributes nothing.
  void ThroughBlock(const Step& block, Cotangents& outer) {
    absl::flat_hash_map<ValueId, ValueId> seeds;
    for (const ValueId phi : region_.PhisOf(block)) {
      if (outer.Has(phi)) seeds[phi] = outer.TakeArray(phi);
    }
    const auto is_outside = [&](ValueId x) {
      return region_.IsOutside(x, block);
    };
    const Label label = control_.NewLabel();
    Carrier carrier(outer, control_, label, std::nullopt, is_outside);
    Primals primals = outer.primals().Fork();
    Replay(block, region_, primals, control_, [&](const Step& jump) {
      Cotangents path(outer, primals, carrier);
      for (const auto [phi, value] : jump.feeds) {
        if (seeds.contains(phi) && region_.Varies(value))
          path.Add(value, Fitted(seeds[phi], path.TypeOf(value)));
      }
      PullBack(path, is_outside);
      carrier.Arrive(path);
    });
    control_.Bind(label);
    carrier.Close();
  }

  // The sizes of a phi are other symbols than those of what feeds it.
  ValueId Fitted(ValueId array, const Type& type) {
    return control_.Conform(array, type.shape);
  }

  absl::Status ThroughLoop(const Step& loop, Cotangents& cotangents) {
    const auto pull_back_turn = [&](Cotangents& path, Carrier& carrier) {
      PullBack(path, [&](ValueId x) {
        return carrier.IsOutside(x) || region_.ConstructOf(x) == &loop;
      });
    };
    YOLK_RETURN_IF_ERROR(
        Reverse(loop, region_, control_, cotangents, pull_back_turn));
    for (const ValueId phi : region_.PhisOf(loop)) {
      if (!cotangents.Has(phi)) continue;
      const Cotangent g = cotangents.Take(phi);
      const auto feed = std::ranges::find(loop.feeds, phi, &control::Feed::phi);
      if (feed != loop.feeds.end() && region_.Varies(feed->value))
        cotangents.Add(feed->value, g);
    }
    return status_;
  }

  const Region& region_;
  ProcedureBuilder& control_;
  const control::Values& values_;
  derivative::Emitter& emitter_;
  const absl::Span<const ValueId> variables_;
  absl::Status status_;  // After an error it only closes what is open.
};

}  // namespace

absl::StatusOr<std::vector<ValueId>> Jacobians(
    numpy::ArrayBuilder& b, ProcedureBuilder& control, ValueId y,
    absl::Span<const ValueId> variables) {
  const auto is_opaque = [&](ValueId x) { return IsOpaque(b.node(x)); };
  if (std::ranges::none_of(FindVarying(control.recording(), y, variables),
                           is_opaque)) {
    return numpy::Jacobians(b, y, variables);
  }
  YOLK_ASSIGN_OR_RETURN(const std::unique_ptr<Region> region,
                        Region::Of(control.recording(), y, variables));
  derivative::Emitter emitter = {b.builder(), b.node(y).origin.position};
  return BackwardPass(*region, control, emitter, variables).Run(y);
}

bool VariesWith(const ProcedureBuilder& control, ValueId y,
                absl::Span<const ValueId> sources) {
  return FindVarying(control.recording(), y, sources).contains(y);
}

}  // namespace yolk::ir::adjoint
