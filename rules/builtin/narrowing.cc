#include "rules/builtin/narrowing.h"

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>
#include <variant>

#include "ir/axes.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Extent;
using ir::Shape;

Dims AxesAboveOne(const Shape& shape) {
  Dims axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) axes.push_back(axis);
  }
  return axes;
}

// Of two unequal counts of the leading elements of one array, whether `a` is
// the one to extend by further axes.
bool IsBehind(Extent a, Extent b) {
  return ExactQuotient(b, a) || (!ExactQuotient(a, b) && Precedes(a, b));
}

class Narrower {
 public:
  using Result = std::optional<Narrowed>;

  Narrower(ir::OperandTypes operands, const Window& window)
      : operands_(operands),
        window_(window.Normalized()),
        rank_(window.shape.size()) {}

  Result operator()(const ir::Elementwise& op) const {
    return Narrowed{op, std::vector(operands_.size(), window_)};
  }

  Result operator()(const ir::Transpose& op) const {
    return Narrowed{op, {AxesOf(window_, ir::Inverse(op.permutation))}};
  }

  Result operator()(const ir::Broadcast& op) const {
    return Narrowed{ir::Broadcast{window_.shape, op.kept},
                    {AxesOf(window_, op.kept)}};
  }

  // Goes through the groups of axes that the reshape turns into each other. The
  // window may cut only the first axis of a group.
  Result operator()(const ir::Reshape& op) const {
    const Dims from = AxesAboveOne(ShapeOf(0));
    const Dims to = AxesAboveOne(op.shape);
    // With symbols, a window may have no element of an axis of one.
    for (const int64_t axis : ir::Complement(to, op.shape.size())) {
      if (window_.shape[axis] != 1) return std::nullopt;
    }
    Window cut = WholeWindow(ShapeOf(0));
    for (size_t i = 0, j = 0; i < from.size();) {
      const int64_t old_axis = from[i++];
      const int64_t new_axis = to[j++];
      // The elements in one step along each.
      Extent old_row = 1;
      Extent new_row = 1;
      while (old_row * ShapeOf(0)[old_axis] != new_row * op.shape[new_axis]) {
        if (IsBehind(old_row * ShapeOf(0)[old_axis],
                     new_row * op.shape[new_axis])) {
          old_row *= ShapeOf(0)[from[i++]];
        } else if (Spans(to[j], op.shape[to[j]])) {
          new_row *= op.shape[to[j++]];
        } else {
          return std::nullopt;
        }
      }
      CopyAxis(window_, new_axis, cut, old_axis);
      if (old_row == new_row) continue;
      if (cut.step[old_axis] != 1) return std::nullopt;
      for (Extent* rows : {&cut.start[old_axis], &cut.shape[old_axis]}) {
        const std::optional<Extent> whole =
            ExactQuotient(*rows * new_row, old_row);
        if (!whole) return std::nullopt;
        *rows = *whole;
      }
      // Rows that are empty in a call say nothing of how many there are.
      if (!SurelyAtMost(0, cut.start[old_axis]) ||
          !SurelyAtMost(cut.start[old_axis] + cut.shape[old_axis],
                        ShapeOf(0)[old_axis])) {
        return std::nullopt;
      }
    }
    return Narrowed{ir::Reshape{window_.shape}, {cut}};
  }

  Result operator()(const ir::Diagonal& op) const {
    Dims axes = ir::Iota(rank_);
    axes.insert(axes.begin() + op.second, op.first);
    return Narrowed{op, {AxesOf(window_, axes)}};
  }

  Result operator()(const ir::Reduce& op) const { return Folding(op, op.axes); }
  Result operator()(const ir::ArgReduce& op) const {
    return Folding(op, {op.axis});
  }

  Result operator()(const ir::Contract& op) const {
    return Narrowed{op, {OnLabels(0, op.lhs), OnLabels(1, op.rhs)}};
  }

  // Each element depends on all before it, and on none after it.
  Result operator()(const ir::Scan& op) const {
    if (window_.start[op.axis] != 0 || window_.step[op.axis] != 1)
      return std::nullopt;
    return Narrowed{op, {window_}};
  }

  Result operator()(const ir::Join& op) const {
    if (window_.step[op.axis] < 0) return std::nullopt;
    Window second = WholeWindow(ShapeOf(1));
    second.start[op.axis] = ShapeOf(0)[op.axis];
    const auto in_first = Clip(window_, WholeWindow(ShapeOf(0)));
    const auto in_second = Clip(window_, second);
    if (!in_first || !in_second) return std::nullopt;
    return Narrowed{op, {in_first->inside, in_second->inside}};
  }

  Result operator()(const ir::Pad& op) const {
    const auto clipped = Clip(window_, {op.before, Dims(rank_, 1), ShapeOf(0)});
    if (!clipped) return std::nullopt;
    const auto& [inside, before, after] = *clipped;
    return Narrowed{ir::Pad{before, after}, {inside, {}}};
  }

  Result operator()(const ir::Take& op) const {
    Dims of_indices = ir::Iota(ShapeOf(1).size());
    for (int64_t& axis : of_indices) axis += op.axis;
    Dims of_table = ir::Complement(of_indices, rank_);
    of_table.insert(of_table.begin() + op.axis, rank_);
    return Narrowed{op, {OnLabels(0, of_table), OnLabels(1, of_indices)}};
  }

  Result operator()(const ir::Diag& op) const {
    if (AxesOf(window_, {rank_ - 2}) != AxesOf(window_, {rank_ - 1}))
      return std::nullopt;
    return Narrowed{op, {AxesOf(window_, ir::Iota(rank_ - 1))}};
  }

  Result operator()(const ir::Triangle& op) const {
    const Extent offset =
        op.offset + window_.start[rank_ - 2] - window_.start[rank_ - 1];
    if (window_.step[rank_ - 2] != 1 || window_.step[rank_ - 1] != 1 ||
        !offset.is_constant() ||
        std::abs(offset.constant()) > ir::kMaxElements) {
      return std::nullopt;
    }
    return Narrowed{ir::Triangle{op.upper, offset.constant()}, {window_}};
  }

  Result operator()(const auto&) const { return std::nullopt; }

 private:
  const Shape& ShapeOf(int operand) const { return operands_[operand]->shape; }

  bool Spans(int64_t axis, Extent extent) const {
    return window_.shape[axis] == extent && window_.step[axis] == 1;
  }

  // A label below the rank is that axis of the result. Other axes stay whole.
  Window OnLabels(int operand, const Dims& labels) const {
    Window cut = WholeWindow(ShapeOf(operand));
    for (size_t axis = 0; axis < labels.size(); ++axis) {
      if (labels[axis] < rank_) CopyAxis(window_, labels[axis], cut, axis);
    }
    return cut;
  }

  Result Folding(ir::Op op, const Dims& axes) const {
    const Dims order =
        ir::Concat(ir::Complement(axes, ShapeOf(0).size()), axes);
    return Narrowed{std::move(op), {OnLabels(0, ir::Inverse(order))}};
  }

  const ir::OperandTypes operands_;
  const Window window_;
  const int64_t rank_;
};

}  // namespace

std::optional<Narrowed> Narrow(const ir::Op& op, ir::OperandTypes operands,
                               const Window& window) {
  if (ir::IsEmpty(window.shape)) return std::nullopt;
  return std::visit(Narrower(operands, window), op);
}

}  // namespace yolk::rules
