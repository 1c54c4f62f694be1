#include "rules/check/instance.h"

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "ir/axes.h"
#include "rules/check/dice.h"
#include "rules/check/draw.h"
#include "rules/check/matrices.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Extent;
using ir::Shape;
using ir::Type;
using ir::ValueId;

constexpr int64_t kMaxElements = 1 << 12;

// Works from the result down: each operation draws attributes that suit the
// type asked of it, which gives the types to ask of its operands. Wherever a
// literal or a repeated variable does not fit, the whole draw fails.
class Generator {
 public:
  Generator(const LeftSide& left, bool with_symbols, std::mt19937_64& random)
      : left_(left),
        dice_(random, with_symbols),
        attributes_(left.variables.size()),
        tensors_(left.variables.size()) {}

  std::optional<ir::Program> Generate() && {
    Type type{dice_.ElementType()};
    for (int rank = dice_.Below(5); rank > 0; --rank)
      type.shape.push_back(dice_.AnyExtent());
    ir::ValueIds outputs;
    for (size_t i = 0; i <= left_.others.size(); ++i) {
      const Pattern& side = i == 0 ? left_.root : left_.others[i - 1];
      // Sides that share variables mostly have shapes that are nearly alike.
      for (Extent& extent : type.shape) {
        if (i > 0 && dice_.Below(3) == 0) extent = dice_.AnyExtent();
      }
      type.shape = KnownShape(side).value_or(type.shape);
      const std::optional<ValueId> output = Tensor(side, type);
      if (!output) return std::nullopt;
      outputs.push_back(*output);
    }
    outputs.insert(outputs.end(), outputs_.begin(), outputs_.end());
    return builder_.Finish(outputs);
  }

 private:
  std::optional<Attribute> KnownAttribute(const Pattern& pattern) const {
    return pattern.literal ? ToAttribute(*pattern.literal)
                           : attributes_[*pattern.variable];
  }

  // The shape that `pattern` insists on, given what is bound so far.
  std::optional<Shape> KnownShape(const Pattern& pattern) const {
    if (pattern.variable && tensors_[*pattern.variable]) {
      return builder_.type(*tensors_[*pattern.variable]).shape;
    }
    if (!pattern.Is<ir::Reshape>() && !pattern.Is<ir::Broadcast>())
      return std::nullopt;
    const std::optional<Attribute> shape = KnownAttribute(pattern.children[1]);
    return shape ? std::optional(std::get<Shape>(*shape)) : std::nullopt;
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
    if (!type.shape.is_constant()) {
      return builder_.Emit(ir::Broadcast{type.shape, {}},
                           {Uniform({type.dtype}, value)});
    }
    const std::vector<double> values(type.elements(), value);
    return builder_.Emit(ir::Constant{ir::Tensor::Of(type, values)}, {});
  }

  ValueId Leaf(const std::string& variable, const Type& type) {
    constexpr std::array kNumbers = {0.0,  -0.0, 1.0,  -1.0, 2.0,
                                     0.25, 3.0,  49.0, 0.1,  0x1p-130};
    const int kind = dice_.Below(6);
    if (kind == 0) return Uniform(type, dice_.Pick(kNumbers));
    const int rank = type.rank();
    const Dims kept =
        dice_.SomeAxes(kind == 1 ? dice_.Below(rank + 1) : rank, rank);
    const ValueId input = *builder_.AddParameter(
        {variable.substr(1), {type.dtype, ir::Gather(type.shape, kept)}});
    if (std::ssize(kept) == rank)
      return MaybeStructured(builder_, input, dice_, outputs_);
    return builder_.Emit(ir::Broadcast{type.shape, kept}, {input});
  }

  std::optional<ValueId> Operation(const Pattern& pattern, const Type& type) {
    Wish wish{*pattern.kind, type};
    std::vector<std::optional<int>> variables;  // By attribute.
    for (const Pattern& child : pattern.children) {
      if (child.sort == Sort::kTensor) {
        wish.operand_shapes.push_back(KnownShape(child));
      } else {
        wish.attributes.push_back(KnownAttribute(child));
        variables.push_back(child.variable);
      }
    }
    const std::optional<Draw> draw = DrawOperation(wish, dice_);
    if (!draw) return std::nullopt;
    const Attributes drawn = AttributesOf(draw->op);
    for (size_t i = 0; i < drawn.size(); ++i) {
      if (variables[i]) attributes_[*variables[i]] = drawn[i];
    }

    ir::ValueIds operands;
    for (const Pattern& child : pattern.operands()) {
      const std::optional<ValueId> operand =
          Tensor(child, draw->operands[operands.size()]);
      if (!operand) return std::nullopt;
      operands.push_back(*operand);
    }
    return builder_.Emit(draw->op, operands);
  }

  const LeftSide& left_;
  Dice dice_;
  ir::Builder builder_;
  std::vector<ValueId> outputs_;
  std::vector<std::optional<Attribute>> attributes_;  // These two by variable.
  std::vector<std::optional<ValueId>> tensors_;
};

}  // namespace

std::optional<ir::Program> RandomInstance(const LeftSide& left,
                                          bool with_symbols,
                                          std::mt19937_64& random) {
  return Generator(left, with_symbols, random).Generate();
}

}  // namespace yolk::rules
