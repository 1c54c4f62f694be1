#include "rules/check/instance.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "ir/axes.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Function;
using ir::Type;
using ir::ValueId;

constexpr int64_t kMaxElements = 1 << 12;

// Works from the result down: each operation draws attributes that suit the
// type asked of it, which gives the types to ask of its operands. Wherever a
// literal or a repeated variable does not fit, the whole draw fails.
class Generator {
 public:
  Generator(const LeftSide& left, std::mt19937_64& random)
      : left_(left),
        random_(random),
        attributes_(left.variables.size()),
        tensors_(left.variables.size()),
        style_(Below(4)) {}

  std::optional<ir::Program> Generate() && {
    Type type{Below(3) == 0 ? ir::DType::kF32 : ir::DType::kF64};
    for (int rank = Below(5); rank > 0; --rank) type.shape.push_back(Extent());
    const Pattern& root = left_.root;
    if (root.code == Code::kReshape || root.code == Code::kBroadcast) {
      type.shape = Attribute(root.children[1], type.shape);
    }
    const std::optional<ValueId> output = Tensor(root, type);
    if (!output) return std::nullopt;
    return builder_.Finish({*output});
  }

 private:
  // The standard distributions differ between libraries.
  int Below(int bound) { return random_() % bound; }

  int64_t Extent() {
    constexpr std::array<std::array<int, 6>, 4> kExtents = {
        {{2, 2, 2, 2, 2, 2},
         {2, 2, 3, 3, 4, 6},
         {1, 1, 2, 3, 4, 9},
         {0, 1, 2, 2, 3, 4}}};
    return kExtents[style_][Below(6)];
  }

  Dims Shuffled(Dims values) {
    for (int i = values.size() - 1; i > 0; --i) {
      std::swap(values[i], values[Below(i + 1)]);
    }
    return values;
  }

  // `count` of the axes below `rank`, ascending.
  Dims SomeAxes(int count, int rank) {
    Dims axes = Shuffled(ir::Iota(rank));
    axes.resize(count);
    return ir::Sorted(axes);
  }

  // Another shape with as many elements.
  Dims Regrouped(const Dims& shape) {
    Dims factors;
    for (int64_t extent : shape) {
      for (int64_t prime = 2; prime < extent;) {
        if (extent % prime == 0) {
          factors.push_back(prime);
          extent /= prime;
        } else {
          ++prime;
        }
      }
      factors.push_back(extent);
    }
    Dims regrouped;
    for (const int64_t factor : Below(4) == 0 ? Shuffled(factors) : factors) {
      if (regrouped.empty() || Below(3) != 0) regrouped.push_back(1);
      regrouped.back() *= factor;
    }
    return regrouped;
  }

  ir::Contract RandomLabels(int rank) {
    Dims lhs;
    Dims rhs;
    const int num_labels = rank + 1 + (Below(3) == 0);
    for (int label = 0; label < num_labels; ++label) {
      const int side = label < rank ? Below(3) : 2;
      if (side != 1) lhs.push_back(label);
      if (side != 0) rhs.push_back(label);
    }
    return ir::Contract::Of(Shuffled(lhs), Shuffled(rhs), ir::Iota(rank));
  }

  Operator RandomFunction(int arity) {
    const int num_builtin = static_cast<int>(Function::kFirstExtern);
    while (true) {
      const auto function = static_cast<Function>(
          Below(Below(8) == 0 ? ir::FunctionTable().size() : num_builtin));
      if (ir::Info(function).arity == arity) return {function};
    }
  }

  // The value that `pattern` already has, or else `drawn`.
  template <typename T>
  T Attribute(const Pattern& pattern, const T& drawn) {
    if (pattern.literal) return std::get<T>(*pattern.literal);
    std::optional<Value>& value = attributes_[*pattern.variable];
    if (!value) value = drawn;
    return std::get<T>(*value);
  }

  std::optional<ValueId> Tensor(const Pattern& pattern, const Type& type) {
    if (!ir::CheckShape(type.shape).ok() || type.elements() > kMaxElements) {
      return std::nullopt;
    }
    std::optional<ValueId> value;
    if (pattern.literal) {
      value = Uniform(type, std::get<double>(*pattern.literal));
    } else if (pattern.variable) {
      std::optional<ValueId>& bound = tensors_[*pattern.variable];
      if (!bound) bound = Leaf(left_.variables[*pattern.variable].name, type);
      value = bound;
    } else {
      value = Operation(pattern, type);
    }
    if (!value || builder_.type(*value) != type) return std::nullopt;
    return value;
  }

  ValueId Uniform(const Type& type, double value) {
    const std::vector<double> values(type.elements(), value);
    return builder_.Emit(ir::Constant{ir::Tensor::Of(type, values)}, {});
  }

  ValueId Leaf(const std::string& variable, const Type& type) {
    constexpr std::array kNumbers = {0.0,  -0.0, 1.0,  -1.0, 2.0,
                                     0.25, 3.0,  49.0, 0.1,  0x1p-130};
    const int kind = Below(6);
    if (kind == 0) return Uniform(type, kNumbers[Below(kNumbers.size())]);
    const int rank = type.rank();
    const Dims kept = SomeAxes(kind == 1 ? Below(rank + 1) : rank, rank);
    const ValueId input = *builder_.AddParameter(
        {variable.substr(1), {type.dtype, ir::Gather(type.shape, kept)}});
    if (std::ssize(kept) == rank) return input;
    return builder_.Emit(ir::Broadcast{type.shape, kept}, {input});
  }

  // An operation, and the shape of each of its operands.
  struct Draw {
    ir::Op op;
    std::vector<Dims> shapes;
  };

  std::optional<ValueId> Operation(const Pattern& pattern, const Type& type) {
    const std::optional<Draw> draw = DrawOperation(pattern, type.shape);
    if (!draw) return std::nullopt;
    const auto* map = std::get_if<ir::Elementwise>(&draw->op);
    ir::DType dtype = type.dtype;
    if (map != nullptr && map->function == Function::kToF32) {
      dtype = ir::DType::kF64;
    } else if (map != nullptr && map->function == Function::kToF64) {
      dtype = ir::DType::kF32;
    }
    const bool after_function = pattern.code <= Code::kReduce;
    ir::ValueIds operands;
    for (const Dims& shape : draw->shapes) {
      const std::optional<ValueId> operand = Tensor(
          pattern.children[after_function + operands.size()], {dtype, shape});
      if (!operand) return std::nullopt;
      operands.push_back(*operand);
    }
    const absl::StatusOr<ValueId> value = builder_.Add(draw->op, operands);
    return value.ok() ? std::optional(*value) : std::nullopt;
  }

  std::optional<Draw> DrawOperation(const Pattern& pattern, const Dims& shape) {
    const std::vector<Pattern>& children = pattern.children;
    const int rank = shape.size();
    switch (pattern.code) {
      case Code::kTranspose: {
        const Dims p = Attribute(children[1], Shuffled(ir::Iota(rank)));
        if (ir::Sorted(p) != ir::Iota(rank)) return std::nullopt;
        return Draw{ir::Transpose{p}, {ir::Gather(shape, ir::Inverse(p))}};
      }
      case Code::kReshape:
        return Draw{ir::Reshape{Attribute(children[1], shape)},
                    {OperandShape(children[0], Regrouped(shape))}};
      case Code::kBroadcast: {
        const Dims kept =
            Attribute(children[2], SomeAxes(Below(rank + 1), rank));
        if (!ir::Difference(kept, ir::Iota(rank)).empty()) return std::nullopt;
        return Draw{ir::Broadcast{Attribute(children[1], shape), kept},
                    {ir::Gather(shape, kept)}};
      }
      case Code::kReduce:
        return DrawReduction(children, shape);
      case Code::kContract: {
        const ir::Contract labels = Attribute(children[2], RandomLabels(rank));
        if (labels.rank != rank) return std::nullopt;
        Dims extents = shape;
        while (std::ssize(extents) < labels.num_labels()) {
          extents.push_back(Extent());
        }
        return Draw{
            labels,
            {ir::Gather(extents, labels.lhs), ir::Gather(extents, labels.rhs)}};
      }
      case Code::kKeep:
        return Draw{ir::Keep{}, {shape}};
      default: {
        const int arity = children.size() - 1;
        const Operator f = Attribute(children[0], RandomFunction(arity));
        return Draw{ir::Elementwise{f.function}, std::vector(arity, shape)};
      }
    }
  }

  // The shape that `pattern` insists on, or else `drawn`.
  Dims OperandShape(const Pattern& pattern, const Dims& drawn) {
    const bool names_shape =
        pattern.code == Code::kReshape || pattern.code == Code::kBroadcast;
    return names_shape ? Attribute(pattern.children[1], drawn) : drawn;
  }

  std::optional<Draw> DrawReduction(const std::vector<Pattern>& children,
                                    const Dims& shape) {
    constexpr std::array kFolds = {Function::kAdd, Function::kMaximum,
                                   Function::kMinimum};
    const Operator f = Attribute(children[0], Operator{kFolds[Below(3)]});
    if (std::ranges::find(kFolds, f.function) == kFolds.end()) {
      return std::nullopt;
    }
    const int count = 1 + Below(2);
    const Dims axes =
        Attribute(children[2], SomeAxes(count, shape.size() + count));
    Dims operand = shape;
    for (const int64_t axis : axes) {
      if (axis > std::ssize(operand)) return std::nullopt;
      operand.insert(operand.begin() + axis, Extent());
    }
    return Draw{ir::Reduce{f.function, axes},
                {OperandShape(children[1], operand)}};
  }

  const LeftSide& left_;
  std::mt19937_64& random_;
  ir::Builder builder_;
  std::vector<std::optional<Value>> attributes_;  // These two by variable.
  std::vector<std::optional<ValueId>> tensors_;
  const int style_;  // Which extents to draw from.
};

}  // namespace

std::optional<ir::Program> RandomInstance(const LeftSide& left,
                                          std::mt19937_64& random) {
  return Generator(left, random).Generate();
}

}  // namespace yolk::rules
