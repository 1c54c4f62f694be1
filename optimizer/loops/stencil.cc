#include "optimizer/loops/stencil.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "optimizer/loops/dependence.h"

namespace yolk::loops {
namespace {

constexpr int64_t kMaxPeriod = 6;
constexpr size_t kMaxAssignments = 16;

// The slice that picks `view` from an array of `shape`, if there is one.
std::optional<ir::Slice> SliceOf(const ir::View& view, const Shape& shape) {
  if (view.shape.size() != shape.size() || ir::IsEmpty(shape))
    return std::nullopt;
  const Shape strides = ir::View::Dense(shape).strides;
  ir::Slice slice = {.shape = view.shape};
  Extent offset = view.offset;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [start, rest] = ir::Divide(offset, strides[axis]);
    const std::optional<Extent> step =
        view.shape[axis] == 1
            ? 1
            : ir::ExactQuotient(view.strides[axis], strides[axis]);
    if (!step || !step->is_constant() || step->constant() < 1 ||
        !SurelyAtMost(0, start) ||
        !SurelyLess(start + (view.shape[axis] - 1) * *step, shape[axis])) {
      return std::nullopt;
    }
    slice.start.push_back(start);
    slice.step.push_back(step->constant());
    offset = rest;
  }
  return slice;
}

// The part of its first operand that `x` reads or writes, if that is a slice.
std::optional<ir::Slice> SliceOf(const Values& values, ValueId x) {
  const ir::Node& node = values.node(x);
  if (const auto* slice = node.As<ir::Slice>()) return *slice;
  if (const auto* update = node.As<ir::Update>()) {
    return ir::Slice{update->start, update->step,
                     values.type(node.operands[1]).shape};
  }
  const Kind kind = values.kind(x);
  if ((kind != Kind::kRead && kind != Kind::kWrite) ||
      !values.window(x).shifts.empty()) {
    return std::nullopt;
  }
  return SliceOf(values.window(x).view,
                 values.type(values.operands(x)[0]).shape);
}

// Follows the turns, and knows which buffer holds each version of an array.
class StencilReader {
 public:
  StencilReader(Emitter& emit, const Step& loop)
      : emit_(emit),
        values_(emit.values()),
        loop_(loop),
        varying_(values_, loop.counter) {}

  std::optional<Stencil> Run() && {
    if (!FindArrays()) return std::nullopt;
    std::vector<int> homes(arrays_.size());
    std::iota(homes.begin(), homes.end(), 0);
    std::vector<int> buffers = homes;
    for (; stencil_.period <= kMaxPeriod; ++stencil_.period) {
      if (!FollowTurn(buffers)) break;
      if (buffers == homes) return std::move(stencil_);
    }
    return std::nullopt;
  }

 private:
  bool FindArrays() {
    if (loop_.body.size() != 1 || loop_.body[0].label != loop_.label ||
        loop_.body[0].kind != Step::kJump) {
      return false;
    }
    std::vector<Carried> phis = PhisOf(emit_, loop_);
    if (phis.size() != loop_.body[0].feeds.size()) return false;
    varying_.Mark(loop_.counter);
    for (const Carried& carried : phis) varying_.Mark(carried.phi);
    absl::flat_hash_set<ValueId> seen;
    for (size_t i = 0; i < phis.size(); ++i) {
      phis[i].next = loop_.body[0].feeds[i].value;
      const bool is_flag =
          emit_.type(phis[i].phi).rank() == 0 && !Varies(phis[i].next);
      (is_flag ? stencil_.flags : arrays_).push_back(phis[i]);
      for (ValueId x = phis[i].next; IsUpdate(x) && seen.insert(x).second;
           x = values_.operands(x)[0]) {
        updates_.push_back(x);
      }
    }
    std::ranges::sort(updates_);
    stencil_.buffers = arrays_;
    return !updates_.empty();
  }

  bool Varies(ValueId x) { return varying_.Of(x) != 0; }
  bool IsUpdate(ValueId x) {
    return values_.operands(x).size() == 2 && SliceOf(values_, x) && Varies(x);
  }

  // `buffers` has that of each array, before the turn and after it.
  bool FollowTurn(std::vector<int>& buffers) {
    holders_.clear();
    assigned_.clear();
    for (size_t i = 0; i < arrays_.size(); ++i) {
      holders_[arrays_[i].phi] = buffers[i];
    }
    if (!std::ranges::all_of(updates_, [&](ValueId x) { return Follow(x); }))
      return false;
    for (size_t i = 0; i < arrays_.size(); ++i) {
      const auto holder = holders_.extract(arrays_[i].next);
      if (holder.empty()) return false;
      buffers[i] = holder.mapped();
    }
    return stencil_.assignments.size() <= kMaxAssignments;
  }

  bool Follow(ValueId update) {
    const ValueId array = values_.operands(update)[0];
    const ValueId elements = values_.operands(update)[1];
    const ir::Slice rows = *SliceOf(values_, update);
    if (!holders_.contains(array) || rows.step.empty() || rows.step[0] != 1)
      return false;
    Assignment assignment = {{holders_[array], rows}};
    if (!Collect(elements, assignment)) return false;
    Piece& target = assignment.target;
    bool reads_other_rows = false;
    for (const auto& [value, piece] : assignment.pieces) {
      const Extent lead = piece.slice.start[0] - rows.start[0];
      if (!lead.is_constant() || piece.slice.step[0] != 1) return false;
      stencil_.reach = std::max(stencil_.reach, std::abs(lead.constant()));
      reads_other_rows |= piece.buffer == target.buffer && lead != 0;
    }
    if (reads_other_rows && !MoveToTwin(update, target)) return false;
    holders_.erase(array);
    holders_[update] = target.buffer;
    assigned_[elements] = {update, target.slice};
    stencil_.assignments.push_back(std::move(assignment));
    return true;
  }

  // The two differ only where the one assignment to them writes.
  bool MoveToTwin(ValueId update, Piece& target) {
    const auto own = std::ranges::find(arrays_, update, &Carried::next);
    if (own == arrays_.end() || values_.operands(update)[0] != own->phi)
      return false;
    const int home = own - arrays_.begin();
    const auto [twin, is_new] = twins_.emplace(home, stencil_.buffers.size());
    if (is_new) stencil_.buffers.push_back({kNone, own->first, kNone});
    target.buffer = target.buffer == home ? twin->second : home;
    return true;
  }

  // Unless that version has been overwritten.
  std::optional<Piece> PieceOf(ValueId x) const {
    const ir::Node& node = values_.node(x);
    const int rank = node.type.rank();
    std::pair<ValueId, ir::Slice> part = {
        x, {Shape(rank, 0), ir::Dims(rank, 1), node.type.shape}};
    const std::optional<ir::Slice> slice = SliceOf(values_, x);
    if (slice && values_.operands(x).size() == 1) {
      part = {values_.operands(x)[0], *slice};
    } else if (const auto found = assigned_.find(x); found != assigned_.end()) {
      part = found->second;
    }
    const auto holder = holders_.find(part.first);
    if (holder == holders_.end()) return std::nullopt;
    return Piece{holder->second, part.second};
  }

  bool Collect(ValueId elements, Assignment& assignment) {
    absl::flat_hash_set<ValueId> seen;
    bool is_elementwise = true;
    const auto add = [&](ValueId x) {
      if (seen.insert(x).second) assignment.values.push_back(x);
    };
    const auto is_done = [&](ValueId x) {
      if (seen.contains(x)) return true;
      const std::optional<Piece> piece = PieceOf(x);
      if (piece) assignment.pieces.emplace(x, *piece);
      const bool is_leaf = piece || !Varies(x);
      if (is_leaf && emit_.type(x).rank() > 0) add(x);
      return is_leaf;
    };
    VisitNeedsFirst(values_, elements, is_done, [&](ValueId x) {
      is_elementwise &= values_.node(x).As<ir::Elementwise>() != nullptr;
      add(x);
    });
    return is_elementwise;
  }

  Emitter& emit_;
  const Values& values_;
  const Step& loop_;
  Dependence varying_;
  Stencil stencil_;
  std::vector<Carried> arrays_;
  std::vector<ValueId> updates_;  // Of one turn, in order.
  absl::flat_hash_map<ValueId, int>
      holders_;  // By version that is in a buffer.
  // By what the turn has assigned: the version that has it, and where.
  absl::flat_hash_map<ValueId, std::pair<ValueId, ir::Slice>> assigned_;
  absl::flat_hash_map<int, int> twins_;
};

}  // namespace

std::optional<Stencil> AsStencil(Emitter& emit, const Step& loop) {
  return StencilReader(emit, loop).Run();
}

}  // namespace yolk::loops
