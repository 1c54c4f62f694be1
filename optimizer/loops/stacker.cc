#include "optimizer/loops/stacker.h"

#include <algorithm>
#include <optional>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ir/axes.h"
#include "ir/batch.h"
#include "support/status_macros.h"

namespace yolk::loops {

// Stacks the operations that do better, or only work, with an operand that all
// turns share.
class Stacker::Operation {
 public:
  Operation(Stacker& stacker, ir::Node node)
      : stacker_(stacker),
        emit_(stacker.emit_),
        count_(stacker.span_.count),
        node_(std::move(node)) {}

  absl::StatusOr<ValueId> Run() { return std::visit(*this, node_.op); }

  absl::StatusOr<ValueId> operator()(const ir::Contract& op) {
    const ir::Dims turn = {op.num_labels()};
    const auto labels = [&](int i, const ir::Dims& own) {
      return Varies(i) ? ir::Concat(turn, own) : own;
    };
    return Add(ir::Contract::Of(labels(0, op.lhs), labels(1, op.rhs),
                                ir::Concat(turn, ir::Iota(op.rank))),
               {Operand(0), Operand(1)});
  }

  absl::StatusOr<ValueId> operator()(const ir::Solve& op) {
    if (Varies(0) || emit_.type(node_.operands[0]).rank() > 2) return Alike();
    return Add(ir::Solve{op.given, op.transposed, op.axis + 1},
               {Operand(0), Operand(1)});
  }

  absl::StatusOr<ValueId> operator()(const ir::Pad&) {
    return Varies(1) ? Unknown() : Alike(/*num_stacked=*/1);
  }

  absl::StatusOr<ValueId> operator()(const ir::Take& op) {
    if (!Varies(1)) return Add(ir::Take{op.axis + 1}, {Operand(0), Operand(1)});
    if (Varies(0)) return Unknown();
    YOLK_ASSIGN_OR_RETURN(const ValueId taken,
                          Add(op, {Operand(0), Operand(1)}));
    if (op.axis == 0) return taken;
    const ir::Dims others = ir::Complement({op.axis}, node_.type.rank() + 1);
    return Add(ir::Transpose{ir::Concat({op.axis}, others)}, {taken});
  }

  absl::StatusOr<ValueId> operator()(const auto&) { return Alike(); }

 private:
  bool Varies(int i) { return stacker_.Varies(node_.operands[i]); }
  ValueId Operand(int i) {
    return Varies(i) ? stacker_.stacks_.at(node_.operands[i])
                     : node_.operands[i];
  }

  absl::StatusOr<ValueId> Add(ir::Op op, const ValueIds& operands) {
    YOLK_ASSIGN_OR_RETURN(const ValueId value,
                          emit_.Add(std::move(op), operands, node_.origin));
    return stacker_.Required(value);
  }

  absl::StatusOr<ValueId> Alike(size_t num_stacked = 3) {
    ValueIds operands = node_.operands;
    const std::optional<ir::Op> op =
        ir::Batched(node_.op, emit_.shape(operands[0]), count_);
    if (!op) return Unknown();
    for (size_t i = 0; i < std::min(operands.size(), num_stacked); ++i) {
      YOLK_ASSIGN_OR_RETURN(operands[i], stacker_.Stack(operands[i]));
    }
    return Add(*op, operands);
  }

  absl::Status Unknown() const {
    return Obstacle(absl::StrCat("its '", ir::Name(node_.op),
                                 "' cannot serve several turns at once"));
  }

  Stacker& stacker_;
  Emitter& emit_;
  const Extent count_;
  const ir::Node node_;
};

Stacker::Stacker(Emitter& emit, Indices& indices, ValueId counter, Span span)
    : emit_(emit),
      indices_(indices),
      counter_(counter),
      span_(std::move(span)),
      varying_(emit.values(), counter) {
  Bind(counter, CounterAt(emit.Emit(ir::Arange{span_.count}, {})));
}

void Stacker::Bind(ValueId value, ValueId stack) {
  varying_.Mark(value);
  stacks_[value] = stack;
}

ValueId Stacker::CounterAt(ValueId turns) {
  if (span_.step != 1) {
    turns = emit_.Map(Function::kMultiply, {turns, emit_.Integer(span_.step)});
  }
  if (span_.first.AsExtent() == Extent(0)) return turns;
  return emit_.Map(Function::kAdd, {turns, Evaluate(emit_, span_.first)});
}

ValueId Stacker::Required(ValueId value) {
  for (const ValueId check : emit_.ssa().checks(value)) {
    requirements_.push_back(emit_.NewStep(Step::kRequire, {check}));
  }
  return value;
}

absl::StatusOr<ValueId> Stacker::Stack(ValueId value) {
  if (!Varies(value)) {
    const Shape shape = ir::Concat(Shape{span_.count}, emit_.shape(value));
    return emit_.Add(ir::Broadcast{shape, ir::Complement({0}, shape.size())},
                     {value}, emit_.values().node(value).origin);
  }
  absl::Status status;
  VisitNeedsFirst(
      emit_.values(), value,
      [&](ValueId x) {
        return !status.ok() || !Varies(x) || stacks_.contains(x);
      },
      [&](ValueId x) {
        const absl::StatusOr<ValueId> stack = StackOne(x);
        if (status = stack.status(); !status.ok()) return;
        stacks_[x] = *stack;
        points_ = std::max(points_, emit_.type(*stack).elements());
      });
  YOLK_RETURN_IF_ERROR(status);
  return stacks_.at(value);
}

absl::StatusOr<ValueId> Stacker::StackOne(ValueId value) {
  const Values& values = emit_.values();
  for (const ir::Symbol& symbol : values.symbols(value)) {
    if (Varies(values.definition(symbol))) {
      return Obstacle("the size of an array changes from turn to turn");
    }
  }
  const Kind kind = values.kind(value);
  if (kind == Kind::kOperation) {
    return Operation(*this, values.node(value)).Run();
  }
  const ValueIds operands = values.operands(value);
  const bool is_private = kind == Kind::kWrite || Varies(operands[0]);
  const Extent row = is_private ? ir::NumElements(emit_.shape(operands[0])) : 0;
  YOLK_ASSIGN_OR_RETURN(const Window window, Stack(values.window(value), row));
  if (!is_private) return Required(emit_.Read(operands[0], window));
  YOLK_ASSIGN_OR_RETURN(const ValueId array, Stack(operands[0]));
  if (kind == Kind::kRead) return Required(emit_.Read(array, window));
  YOLK_ASSIGN_OR_RETURN(const ValueId elements, Stack(operands[1]));
  return Required(emit_.Write(array, window, elements));
}

absl::StatusOr<Window> Stacker::Stack(Window window, Extent row) {
  ir::View& view = window.view;
  for (ir::Shift shift : std::exchange(window.shifts, {})) {
    if (!Varies(shift.index)) {
      window.shifts.push_back(shift);
      continue;
    }
    const Affine written = indices_.Of(shift.index);
    const Extent pace = written.coefficient(counter_) * span_.step;
    const bool rises = SurelyAtMost(0, pace);
    if (Varies(Evaluate(emit_, written.Without(counter_))) ||
        Varies(emit_.Integer(pace)) || !(rises || SurelyAtMost(pace, 0))) {
      return Obstacle("an index does not move by even steps");
    }
    const std::optional<Affine> index = indices_.FromFront(shift);
    if (!index) return Obstacle("an index may be negative");
    const Extent reach = (rises ? pace : -pace) * (span_.count - 1);
    const Affine lowest =
        index->Without(counter_) +
        (rises ? span_.first : span_.last()) * index->coefficient(counter_);
    row += pace * shift.stride;
    if (!rises) view.offset += reach * shift.stride;
    walks_array_ |= pace != 0;
    if (lowest.AsExtent() && indices_.IsSurelyInRange(shift)) {
      view.offset += lowest.constant * shift.stride;
      continue;
    }
    // With no turn, its extent is one more than it was.
    const bool fits_if_empty = pace == 1 &&
                               indices_.IsSurelyAtMost({}, lowest) &&
                               indices_.IsSurelyAtMost(lowest, {shift.extent});
    if (!(SurelyLess(0, span_.count) || fits_if_empty) ||
        SurelyAtMost(shift.extent, reach)) {
      return Obstacle("an index may be out of range");
    }
    shift.index = Evaluate(emit_, lowest);
    shift.extent -= reach;
    shift.wraps = false;
    window.shifts.push_back(shift);
  }
  view.shape.insert(view.shape.begin(), span_.count);
  view.strides.insert(view.strides.begin(), row);
  if (!ir::CheckShape(view.shape).ok()) {
    return Obstacle("an array for all its turns would be too large");
  }
  return window;
}

}  // namespace yolk::loops
