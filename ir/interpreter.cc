#include "ir/interpreter.h"

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "ir/axes.h"
#include "ir/failure.h"
#include "ir/sizes.h"
#include "ir/view.h"
#include "support/check.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

using Operands = absl::Span<const Tensor>;
using Offsets = std::array<int64_t, 2>;

// An index space over two strided operands.
struct Space {
  Dims extents;
  std::array<Dims, 2> strides;

  Space Along(const Dims& axes) const {
    return {Gather(extents, axes),
            {Gather(strides[0], axes), Gather(strides[1], axes)}};
  }

  // Calls `visit` with the operands' offsets at each point, in row-major order.
  template <typename Visit>
  void ForEach(Offsets offsets, Visit visit) const {
    Dims index(extents.size(), 0);
    for (int64_t left = NumElements(extents).constant(); left > 0; --left) {
      visit(offsets);
      for (int axis = extents.size() - 1; axis >= 0; --axis) {
        const bool wraps = ++index[axis] == extents[axis];
        const int64_t step = wraps ? 1 - extents[axis] : 1;
        offsets[0] += step * strides[0][axis];
        offsets[1] += step * strides[1][axis];
        if (!wraps) break;
        index[axis] = 0;
      }
    }
  }
};

// Calls `visit` with each element's row-major position, and its place in
// `view`.
template <typename Visit>
void ForEachPlace(const View& view, Visit visit) {
  int64_t position = 0;
  const Dims strides = view.strides.constants();
  Space{view.shape.constants(), {strides, strides}}.ForEach(
      {view.offset.constant(), 0},
      [&](Offsets at) { visit(position++, at[0]); });
}

// A shape as three extents: before an axis, along it and after it.
struct AroundAxis {
  AroundAxis(const Shape& shape, int axis)
      : outer(NumElements({shape.begin(), shape.begin() + axis}).constant()),
        extent(shape[axis].constant()),
        inner(NumElements({shape.begin() + axis + 1, shape.end()}).constant()) {
  }

  int64_t outer, extent, inner;
};

// Floats are computed as doubles and all else as 64-bit integers. These two
// give both the same interface.
struct AsFloats {
  using Number = double;
  static Number Get(const Tensor& x, int64_t i) { return x.Get(i); }
  static void Set(Tensor& x, int64_t i, Number value) { x.Set(i, value); }
  static Number Apply(const FunctionInfo& f, const Number* arguments, DType) {
    return f.evaluate(arguments);
  }
  static Number Multiply(Number a, Number b) { return a * b; }
};

struct AsIntegers {
  using Number = int64_t;
  static Number Get(const Tensor& x, int64_t i) { return x.GetInteger(i); }
  static void Set(Tensor& x, int64_t i, Number value) {
    x.SetInteger(i, value);
  }
  static Number Apply(const FunctionInfo& f, const Number* arguments,
                      DType dtype) {
    return f.evaluate_integers(arguments, dtype);
  }
  static Number Multiply(uint64_t a, uint64_t b) { return a * b; }
};

// Computes one node, whichever form it has.
class Evaluator {
 public:
  using Result = absl::StatusOr<Tensor>;

  Evaluator(const Node& node, Operands operands)
      : node_(node), operands_(operands) {}

  Result operator()(const form::Source& source) const {
    if (source.kind == form::Source::kConstant) return *source.constant;
    if (source.kind == form::Source::kSize)
      return Tensor::OfIntegers(node_.type, {source.size.constant()});
    YOLK_CHECK(source.kind == form::Source::kPositions);
    return Filled([](Tensor& result) {
      for (int64_t i = 0, size = result.size(); i < size; ++i)
        result.SetInteger(i, i);
    });
  }

  Result operator()(const form::Map& map) const {
    if (IsCast(map.function)) return Copied(operands_[0]);
    const FunctionInfo& info = Info(map.function);
    return Computed([&]<typename As>(As, Tensor& result) {
      std::vector<typename As::Number> arguments(operands_.size());
      for (int64_t i = 0, size = result.size(); i < size; ++i) {
        for (size_t k = 0; k < operands_.size(); ++k)
          arguments[k] = As::Get(operands_[k], i);
        As::Set(result, i, As::Apply(info, arguments.data(), dtype()));
      }
    });
  }

  Result operator()(const form::Movement& movement) const {
    const Tensor& x = operands_[0];
    if (movement.view.IsDense() && x.size() == node_.type.elements()) {
      return x.Reshaped(node_.type.shape);
    }
    return Filled([&](Tensor& result) {
      ForEachPlace(movement.view, [&](int64_t i, int64_t place) {
        result.SetFrom(i, x, place);
      });
    });
  }

  Result operator()(const form::Fold& fold) const {
    Space space{fold.extents.constants()};
    space.strides.fill(Dims(fold.extents.size(), 0));
    for (size_t side = 0; side < operands_.size(); ++side) {
      const View dense = View::Dense(operands_[side].type().shape);
      space.strides[side] =
          dense.Broadcast(fold.extents, fold.labels[side]).strides.constants();
    }
    const Dims kept = Iota(node_.type.rank());
    const Space terms = space.Along(Complement(kept, fold.extents.size()));
    const Tensor identity = Identity(fold.function, dtype());
    const FunctionInfo& info = Info(fold.function);
    return Computed([&]<typename As>(As, Tensor& result) {
      int64_t next = 0;
      space.Along(kept).ForEach({0, 0}, [&](Offsets base) {
        typename As::Number pair[2] = {As::Get(identity, 0)};
        terms.ForEach(base, [&](Offsets at) {
          pair[1] = As::Get(operands_[0], at[0]);
          if (operands_.size() == 2)
            pair[1] = As::Multiply(pair[1], As::Get(operands_[1], at[1]));
          pair[0] = As::Apply(info, pair, dtype());
        });
        As::Set(result, next++, pair[0]);
      });
    });
  }

  Result operator()(const form::Scan& scan) const {
    YOLK_ASSIGN_OR_RETURN(Tensor result, Copied(operands_[0]));
    const AroundAxis around(node_.type.shape, scan.axis);
    for (int64_t i = 0, size = result.size(); i < size; ++i) {
      if (i / around.inner % around.extent == 0) continue;
      result.SetFrom(i, result, i - around.inner);
      CombineInto(result, i, scan.function, operands_[0], i);
    }
    return result;
  }

  Result operator()(const form::Pieces& pieces) const {
    return Filled([&](Tensor& result) {
      const int rank = node_.type.rank();
      Shape start(rank, 0);
      for (const Tensor& piece : operands_) {
        const Shape& shape = piece.type().shape;
        Write(piece,
              View::Dense(node_.type.shape).Sliced(start, Dims(rank, 1), shape),
              result);
        start[pieces.axis] += shape[pieces.axis];
      }
    });
  }

  Result operator()(const form::Overwrite& overwrite) const {
    YOLK_ASSIGN_OR_RETURN(Tensor result, Copied(operands_[0]));
    Write(operands_[1], overwrite.window, result);
    return result;
  }

  Result operator()(const form::IndexedRead& read) const {
    YOLK_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(node_.type));
    YOLK_RETURN_IF_ERROR(
        ForEachIndexed(read.axis, [&](int64_t i, int64_t place) {
          result.SetFrom(i, operands_[0], place);
        }));
    return result;
  }

  Result operator()(const form::IndexedWrite& write) const {
    YOLK_ASSIGN_OR_RETURN(Tensor result, Copied(operands_[0]));
    YOLK_RETURN_IF_ERROR(
        ForEachIndexed(write.axis, [&](int64_t i, int64_t place) {
          CombineInto(result, place, write.function, operands_[2], i);
        }));
    return result;
  }

  Result operator()(const form::Routine& routine) const {
    YOLK_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(node_.type));
    if (const std::optional<int64_t> number =
            routine.evaluate(operands_, result)) {
      return Failure(routine.failure_code, routine.failure_message, *number,
                     node_.origin.position);
    }
    return result;
  }

  Result operator()(const form::Composite& composite) const {
    Builder builder;
    ValueIds parameters;
    for (const Tensor& operand : operands_) {
      parameters.push_back(*builder.AddParameter({.type = operand.type()}));
    }
    Program program = builder.Finish({composite.expand(builder, parameters)});
    for (Node& part : program.nodes) part.origin = node_.origin;
    YOLK_ASSIGN_OR_RETURN(const std::vector<Tensor> results,
                          Interpret(program, operands_));
    return results[0];
  }

 private:
  // The type that is computed with, which a comparison's result does not have.
  DType dtype() const { return operands_.back().type().dtype; }

  template <typename Fill>
  Result Filled(Fill fill) const {
    YOLK_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(node_.type));
    fill(result);
    return result;
  }

  template <typename Compute>
  Result Computed(Compute compute) const {
    return Filled([&](Tensor& result) {
      IsFloat(dtype()) ? compute(AsFloats(), result)
                       : compute(AsIntegers(), result);
    });
  }

  Result Copied(const Tensor& x) const {
    return Filled(
        [&](Tensor& result) { Write(x, View::Dense({x.size()}), result); });
  }

  static void Write(const Tensor& x, const View& window, Tensor& result) {
    ForEachPlace(
        window, [&](int64_t i, int64_t place) { result.SetFrom(place, x, i); });
  }

  // result[place] = function(result[place], x[i]).
  void CombineInto(Tensor& result, int64_t place, Function function,
                   const Tensor& x, int64_t i) const {
    const auto combine = [&]<typename As>(As) {
      const typename As::Number pair[] = {As::Get(result, place),
                                          As::Get(x, i)};
      As::Set(result, place, As::Apply(Info(function), pair, dtype()));
    };
    IsFloat(dtype()) ? combine(AsFloats()) : combine(AsIntegers());
  }

  // Checks the indices. Then calls `visit` with each row-major position in
  // their Take, and the position in the first operand that it comes from.
  template <typename Visit>
  absl::Status ForEachIndexed(int axis, Visit visit) const {
    const Shape& shape = operands_[0].type().shape;
    const Node check{
        WrapIndices{shape, axis}, {}, operands_[1].type(), node_.origin};
    YOLK_ASSIGN_OR_RETURN(const Tensor indices,
                          Evaluate(check, operands_.subspan(1, 1)));
    const AroundAxis around(shape, axis);
    int64_t next = 0;
    for (int64_t outer = 0;
         around.inner > 0 && indices.size() > 0 && outer < around.outer;
         ++outer) {
      for (int64_t j = 0, count = indices.size(); j < count; ++j) {
        const int64_t row = outer * around.extent + indices.GetInteger(j);
        for (int64_t i = 0; i < around.inner; ++i)
          visit(next++, row * around.inner + i);
      }
    }
    return absl::OkStatus();
  }

  const Node& node_;
  const Operands operands_;
};

absl::Status CheckNoSymbols(const Symbols& symbols) {
  if (symbols.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the size '", ToString(Extent(*symbols.begin())), "' has no value"));
}

absl::Status CheckInputs(const Program& program, Operands inputs) {
  YOLK_RETURN_IF_ERROR(CheckNoSymbols(SymbolsOf(program)));
  if (inputs.size() != program.parameters.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the program takes ", program.parameters.size(),
                     " inputs, not ", inputs.size()));
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Parameter& parameter = program.parameters[i];
    if (inputs[i].type() != parameter.type) {
      return absl::InvalidArgumentError(absl::StrCat(
          "input '", parameter.name, "' is ", ToString(inputs[i].type()),
          ", not ", ToString(parameter.type)));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Tensor> Evaluate(const Node& node, Operands operands) {
  Symbols symbols = SymbolsOf(node.op);
  CollectSymbols(node.type.shape, symbols);
  YOLK_RETURN_IF_ERROR(CheckNoSymbols(symbols));
  absl::InlinedVector<const Type*, 3> types;
  for (const Tensor& operand : operands) types.push_back(&operand.type());
  return std::visit(Evaluator(node, operands), FormOf(node.op, types));
}

absl::StatusOr<std::vector<Tensor>> Interpret(const Program& program,
                                              absl::Span<const Tensor> inputs) {
  YOLK_RETURN_IF_ERROR(CheckInputs(program, inputs));
  std::vector<int> uses_left(program.nodes.size());
  for (const Node& node : program.nodes) {
    for (const ValueId operand : node.operands) ++uses_left[operand];
  }
  for (const ValueId output : program.outputs) ++uses_left[output];

  std::vector<std::optional<Tensor>> values;
  const auto use = [&](absl::Span<const ValueId> ids) {
    std::vector<Tensor> used;
    for (const ValueId id : ids) {
      used.push_back(*values[id]);
      if (--uses_left[id] == 0) values[id].reset();
    }
    return used;
  };
  for (const Node& node : program.nodes) {
    const auto* input = node.As<Input>();
    YOLK_ASSIGN_OR_RETURN(
        Tensor value,
        input ? inputs[input->index] : Evaluate(node, use(node.operands)));
    values.emplace_back(std::move(value));
  }
  return use(program.outputs);
}

}  // namespace yolk::ir
