#include "optimizer/loops/cells.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "optimizer/loops/boxes.h"
#include "optimizer/loops/dependence.h"
#include "support/status_macros.h"

namespace yolk::loops {
namespace {

// Each pair of an array's cells takes a proof.
constexpr size_t kMaxCells = 64;

// A read or a write of a part of the value's first operand.
struct Access {
  Window window;  // With no unit axis.
  ValueId written = kNone;
};

Window Squeezed(Window window) {
  ir::View& view = window.view;
  for (int axis = std::ssize(view.shape) - 1; axis >= 0; --axis) {
    if (view.shape[axis] != 1) continue;
    view.shape.erase(view.shape.begin() + axis);
    view.strides.erase(view.strides.begin() + axis);
  }
  return window;
}

std::optional<Access> AccessOf(const Values& values, ValueId x) {
  const Kind kind = values.kind(x);
  const ValueIds& operands = values.operands(x);
  if (kind == Kind::kRead) return Access{Squeezed(values.window(x))};
  if (kind == Kind::kWrite) {
    return Access{Squeezed(values.window(x)), operands[1]};
  }
  if (kind != Kind::kOperation) return std::nullopt;
  const ir::Form form = values.builder().form(x);
  if (const auto* write = std::get_if<ir::form::Overwrite>(&form)) {
    return Access{Squeezed({write->window}), operands[1]};
  }
  const auto* read = std::get_if<ir::form::Movement>(&form);
  if (read == nullptr ||
      values.type(x).elements() >= values.type(operands[0]).elements()) {
    return std::nullopt;
  }
  return Access{Squeezed({read->view})};
}

struct Cell {
  Window window;
  bool is_written = false;
  bool moves = false;
};

// A *version* of the array is its phi, a write to a version, or a choice
// between two.
class ArraySplitter {
 public:
  ArraySplitter(Emitter& emit, Indices& indices, ValueId counter, int64_t step,
                Turn& turn, Carried array)
      : emit_(emit),
        values_(emit.values()),
        indices_(indices),
        counter_(counter),
        step_(step),
        turn_(turn),
        array_(array),
        varying_(values_, counter) {}

  absl::Status Run() && {
    if (!FindCells()) return absl::OkStatus();
    MarkVarying();
    for (Cell& cell : cells_) {
      cell.moves = varying_.Of(emit_.Read(array_.first, cell.window)) != 0;
    }
    // A window may be inside rows, or else inside the array as one long row.
    const Shape shape = emit_.shape(array_.phi);
    Overlap overlap = OverlapIn(shape);
    if (overlap != kNever) {
      overlap = std::min(overlap, OverlapIn({ir::NumElements(shape)}));
    }
    // Additions to cells that overlap commute if each is made in one go.
    if (overlap == kWithItself || (overlap != kNever && read_ != written_)) {
      return Obstacle("a turn may use elements that another one writes");
    }
    return Replace(/*may_overlap=*/overlap != kNever);
  }

 private:
  enum Overlap : uint8_t { kNever, kWithOthers, kWithItself };

  bool IsVersion(ValueId x) const { return contents_.contains(x); }

  // Returns false unless the turn uses the array by its cells alone.
  bool FindCells() {
    contents_[array_.phi];
    absl::flat_hash_set<ValueId> seen;
    bool is_used_whole = false;
    int version_roots = 0;
    turn_.ForEachRoot([&](ValueId root) {
      VisitNeedsFirst(
          values_, root,
          [&](ValueId x) { return x < counter_ || seen.contains(x); },
          [&](ValueId x) {
            seen.insert(x);
            is_used_whole |= !Note(x);
          });
      version_roots += IsVersion(root);
    });
    return !is_used_whole && version_roots == 1 && IsVersion(array_.next) &&
           std::ranges::any_of(cells_, &Cell::is_written);
  }

  bool Note(ValueId x) {
    const ValueIds operands = values_.operands(x);
    const int versions = std::ranges::count_if(
        operands, [&](ValueId operand) { return IsVersion(operand); });
    if (versions == 0) return true;
    uses_.push_back(x);
    if (values_.node(x).Applies(Function::kWhere)) {
      contents_[x];
      return versions == 2 && !IsVersion(operands[0]) &&
             emit_.type(WithoutBroadcast(values_, operands[0])).rank() == 0;
    }
    const std::optional<Access> access = AccessOf(values_, x);
    if (!access || versions > 1 || !IsVersion(operands[0])) return false;
    const size_t cell = CellOf(access->window);
    if (cell == kMaxCells) return false;
    if (cell == cells_.size()) cells_.push_back({access->window});
    (access->written == kNone ? read_ : written_).emplace(operands[0], cell);
    if (access->written == kNone) return true;
    cells_[cell].is_written = true;
    contents_[x];
    return true;
  }

  size_t CellOf(const Window& window) const {
    return std::ranges::find_if(cells_,
                                [&](const Cell& cell) {
                                  return ir::control::AreSame(cell.window,
                                                              window);
                                }) -
           cells_.begin();
  }

  void MarkVarying() {
    varying_.Mark(counter_);
    for (const Carried& carried : turn_.carried) varying_.Mark(carried.phi);
    for (const InnerLoop& loop : turn_.loops) {
      if (loop.head.counter != kNone) varying_.Mark(loop.head.counter);
      for (const Carried& carried : loop.carried) varying_.Mark(carried.phi);
    }
  }

  // Nullopt unless the counter is all that moves it.
  std::optional<Box> SteadyBox(const Window& window, const Shape& shape) {
    std::optional<Box> box = BoxOf(window, shape, indices_);
    const auto is_steady = [&](const Side& side) {
      return std::ranges::none_of(
          std::array{side.start.Without(counter_),
                     Affine{side.start.coefficient(counter_)},
                     Affine{side.length}},
          [&](const Affine& x) { return varying_.Of(Evaluate(emit_, x)); });
    };
    return box && std::ranges::all_of(*box, is_steady) ? box : std::nullopt;
  }

  Overlap OverlapIn(const Shape& shape) {
    std::vector<std::optional<Box>> boxes;
    boxes.reserve(cells_.size());
    for (const Cell& cell : cells_) {
      boxes.push_back(SteadyBox(cell.window, shape));
    }
    const auto are_apart = [&](size_t i, size_t j) {
      return boxes[i] && boxes[j] &&
             (i == j || AreApartInOneTurn(*boxes[i], *boxes[j], indices_)) &&
             AreApartInOtherTurns(*boxes[i], *boxes[j], counter_, step_,
                                  indices_);
    };
    Overlap overlap = kNever;
    for (size_t i = 0; i < cells_.size(); ++i) {
      if (!cells_[i].is_written) continue;
      if (cells_[i].moves && !are_apart(i, i)) return kWithItself;
      for (size_t j = 0; j < cells_.size(); ++j) {
        if (i != j && !are_apart(i, j)) overlap = kWithOthers;
      }
    }
    return overlap;
  }

  absl::Status Replace(bool may_overlap) {
    std::erase_if(turn_.carried,
                  [&](const Carried& x) { return x.phi == array_.phi; });
    const auto is_carried = [&](const Cell& cell) {
      return may_overlap || (cell.is_written && !cell.moves);
    };
    std::vector<ValueId> firsts, starts;
    for (const Cell& cell : cells_) {
      firsts.push_back(emit_.Read(array_.first, cell.window));
      starts.push_back(is_carried(cell)
                           ? emit_.Phi(values_.label(counter_),
                                       emit_.type(firsts.back()),
                                       values_.node(array_.phi).origin.name)
                           : firsts.back());
    }
    contents_[array_.phi] = starts;
    Substitution replaced(emit_.ssa(), counter_);
    for (const ValueId use : uses_) Follow(use, replaced);
    turn_.ForEachRoot([&](ValueId& root) { root = replaced(root); });
    if (replaced.has_missed_size()) {
      return Obstacle("an array that it writes holds a size");
    }
    const std::vector<ValueId>& ends = contents_[array_.next];
    for (size_t i = 0; i < cells_.size(); ++i) {
      if (!cells_[i].is_written) continue;
      Store store = {Store::kEachTurn, array_, cells_[i].window, ends[i]};
      if (is_carried(cells_[i])) {
        store.how = may_overlap ? Store::kAdding : Store::kAtTheEnd;
        store.elements = starts[i];
        turn_.carried.push_back({starts[i], firsts[i], ends[i]});
      }
      turn_.stores.push_back(std::move(store));
    }
    return absl::OkStatus();
  }

  // Finds what a version has in each cell, or what a read gives.
  void Follow(ValueId use, Substitution& replaced) {
    const ValueIds operands = values_.operands(use);
    const std::optional<Access> access = AccessOf(values_, use);
    if (!access) {
      const ValueId test = replaced(WithoutBroadcast(values_, operands[0]));
      for (size_t i = 0; i < cells_.size(); ++i) {
        contents_[use].push_back(emit_.Choose(test, contents_[operands[1]][i],
                                              contents_[operands[2]][i]));
      }
      return;
    }
    std::vector<ValueId> contents = contents_[operands[0]];
    ValueId& content = contents[CellOf(access->window)];
    if (access->written == kNone) {
      return replaced.Bind(use, emit_.Reshaped(content, emit_.shape(use)));
    }
    content =
        emit_.Reshaped(replaced(access->written), access->window.view.shape);
    contents_[use] = std::move(contents);
  }

  Emitter& emit_;
  const Values& values_;
  Indices& indices_;
  const ValueId counter_;
  const int64_t step_;
  Turn& turn_;
  const Carried array_;
  Dependence varying_;
  std::vector<Cell> cells_;
  std::vector<ValueId> uses_;  // Of versions. Each follows its operands.
  // These are by version and cell.
  absl::flat_hash_set<std::pair<ValueId, size_t>> read_, written_;
  absl::flat_hash_map<ValueId, std::vector<ValueId>> contents_;
};

}  // namespace

absl::Status SplitIntoCells(Emitter& emit, Indices& indices, ValueId counter,
                            int64_t step, Turn& turn) {
  for (const Carried& before : std::vector(turn.carried)) {
    if (emit.type(before.phi).rank() == 0) continue;
    const Carried now =
        *std::ranges::find(turn.carried, before.phi, &Carried::phi);
    YOLK_RETURN_IF_ERROR(
        ArraySplitter(emit, indices, counter, step, turn, now).Run());
  }
  return absl::OkStatus();
}

}  // namespace yolk::loops
