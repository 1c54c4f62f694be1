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

Dims AxesAboveOne(const Dims& shape) {
  Dims axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  return axes;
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
    const Dims from = AxesAboveOne(Shape(0));
    const Dims to = AxesAboveOne(op.shape);
    Window cut = WholeWindow(Shape(0));
    for (size_t i = 0, j = 0; i < from.size();) {
      const int64_t old_axis = from[i++];
      const int64_t new_axis = to[j++];
      // The elements in one step along each.
      int64_t old_row = 1;
      int64_t new_row = 1;
      while (old_row * Shape(0)[old_axis] != new_row * op.shape[new_axis]) {
        if (old_row * Shape(0)[old_axis] < new_row * op.shape[new_axis]) {
          old_row *= Shape(0)[from[i++]];
        } else if (Spans(to[j], op.shape[to[j]])) {
          new_row *= op.shape[to[j++]];
        } else {
          return std::nullopt;
        }
      }
      CopyAxis(window_, new_axis, cut, old_axis);
      if (old_row == new_row) continue;
      if (cut.step[old_axis] != 1) return std::nullopt;
      for (int64_t* rows : {&cut.start[old_axis], &cut.shape[old_axis]}) {
        if (*rows * new_row % old_row != 0) return std::nullopt;
        *rows = *rows * new_row / old_row;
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
    Window second = WholeWindow(Shape(1));
    second.start[op.axis] = Shape(0)[op.axis];
    return Narrowed{op,
                    {Clip(window_, WholeWindow(Shape(0))).inside,
                     Clip(window_, second).inside}};
  }

  Result operator()(const ir::Pad& op) const {
    const auto [inside, before, after] =
        Clip(window_, {op.before, Dims(rank_, 1), Shape(0)});
    return Narrowed{ir::Pad{before, after}, {inside, {}}};
  }

  Result operator()(const ir::Take& op) const {
    Dims of_indices = ir::Iota(Shape(1).size());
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
    const int64_t offset =
        op.offset + window_.start[rank_ - 2] - window_.start[rank_ - 1];
    if (window_.step[rank_ - 2] != 1 || window_.step[rank_ - 1] != 1 ||
        std::abs(offset) > ir::kMaxElements) {
      return std::nullopt;
    }
    return Narrowed{ir::Triangle{op.upper, offset}, {window_}};
  }

  Result operator()(const auto&) const { return std::nullopt; }

 private:
  const Dims& Shape(int operand) const { return operands_[operand]->shape; }

  bool Spans(int64_t axis, int64_t extent) const {
    return window_.shape[axis] == extent && window_.step[axis] == 1;
  }

  // A label below the rank is that axis of the result. Other axes stay whole.
  Window OnLabels(int operand, const Dims& labels) const {
    Window cut = WholeWindow(Shape(operand));
    for (size_t axis = 0; axis < labels.size(); ++axis) {
      if (labels[axis] < rank_) CopyAxis(window_, labels[axis], cut, axis);
    }
    return cut;
  }

  Result Folding(ir::Op op, const Dims& axes) const {
    const Dims order = ir::Concat(ir::Complement(axes, Shape(0).size()), axes);
    return Narrowed{std::move(op), {OnLabels(0, ir::Inverse(order))}};
  }

  const ir::OperandTypes operands_;
  const Window window_;
  const int64_t rank_;
};

}  // namespace

std::optional<Narrowed> Narrow(const ir::Op& op, ir::OperandTypes operands,
                               const Window& window) {
  if (ir::Contains(window.shape, 0)) return std::nullopt;
  return std::visit(Narrower(operands, window), op);
}

}  // namespace yolk::rules
