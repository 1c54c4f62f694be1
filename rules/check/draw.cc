#include "rules/check/draw.h"

#include <algorithm>
#include <array>
#include <utility>
#include <variant>

#include "ir/axes.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Extent;
using ir::Function;
using ir::Shape;
using ir::Type;

constexpr int kMaxTries = 32;

// Proposes an operation of the kind that it is called with. A proposal need not
// meet the wish, only do so often.
class Proposer {
 public:
  using Proposal = std::optional<Draw>;

  Proposer(const Wish& wish, Dice& dice)
      : wish_(wish),
        dice_(dice),
        dtype_(wish.result.dtype),
        shape_(wish.result.shape),
        rank_(wish.result.rank()) {}

  Proposal operator()(const ir::Elementwise&) {
    const Function f = Given(0, dice_.AnyFunction());
    const ir::FunctionInfo& info = ir::Info(f);
    std::vector<Type> operands(
        info.arity, {info.result ? dice_.ElementType() : dtype_, shape_});
    if (f == Function::kWhere) operands[0].dtype = ir::DType::kBool;
    return Draw{ir::Elementwise{f}, std::move(operands)};
  }

  Proposal operator()(const ir::Transpose&) {
    const Dims p = Given(0, dice_.Shuffled(ir::Iota(rank_)));
    if (ir::Sorted(p) != ir::Iota(rank_)) return std::nullopt;
    return On(ir::Transpose{p}, {ir::Gather(shape_, ir::Inverse(p))});
  }

  Proposal operator()(const ir::Reshape&) {
    // The four axes of a Kronecker product.
    if (rank_ == 2 && IsSquare() && ExactQuotient(shape_[0], 2) &&
        dice_.OneIn(4)) {
      const Extent half = *ExactQuotient(shape_[0], 2);
      return On(ir::Reshape{shape_}, {Wished(0, {2, half, 2, half})});
    }
    return On(ir::Reshape{shape_}, {Wished(0, dice_.Regrouped(shape_))});
  }

  Proposal operator()(const ir::Broadcast&) {
    const Dims kept = Given(1, dice_.SomeAxes(dice_.Below(rank_ + 1), rank_));
    if (!ir::AscendsBelow(kept, rank_)) return std::nullopt;
    return On(ir::Broadcast{shape_, kept}, {ir::Gather(shape_, kept)});
  }

  Proposal operator()(const ir::Reduce&) {
    const int count = 1 + dice_.Below(2);
    const Dims axes = Given(1, dice_.SomeAxes(count, rank_ + count));
    if (!ir::AscendsBelow(axes, rank_ + axes.size())) return std::nullopt;
    Shape operand = shape_;
    for (const int64_t axis : axes) {
      operand.insert(operand.begin() + axis, dice_.AnyExtent());
    }
    return On(ir::Reduce{Given(0, dice_.FoldFunction(dtype_)), axes},
              {Wished(0, operand)});
  }

  Proposal operator()(const ir::Contract&) {
    const ir::Contract labels =
        Given(0, IsSquare() && dice_.OneIn(2) ? MatrixProduct()
                                              : dice_.Labels(rank_));
    if (labels.rank != rank_) return std::nullopt;
    Shape extents = shape_;
    while (std::ssize(extents) < labels.num_labels()) {
      extents.push_back(dice_.AnyExtent());
    }
    return On(labels, {ir::Gather(extents, labels.lhs),
                       ir::Gather(extents, labels.rhs)});
  }

  Proposal operator()(const ir::Slice&) {
    Shape whole = shape_;
    for (Extent& extent : whole) {
      if (dice_.OneIn(2))
        extent = extent * (1 + dice_.Below(2)) + dice_.Below(3);
    }
    whole = Wished(0, whole);
    if (std::ssize(whole) != rank_) return std::nullopt;
    return On(Given(0, dice_.Window(whole, shape_)), {whole});
  }

  Proposal operator()(const ir::Join&) {
    const int64_t axis = Given(0, dice_.Below(rank_ + 1));
    if (axis < 0 || axis >= rank_) return std::nullopt;
    Shape first = shape_;
    Shape second = shape_;
    first[axis] = dice_.UpTo(shape_[axis]);
    second[axis] -= first[axis];
    return On(ir::Join{axis}, {first, second});
  }

  Proposal operator()(const ir::Pad&) {
    ir::Pad pad;
    Shape inner = shape_;
    for (Extent& extent : inner) {
      for (Shape* widths : {&pad.before, &pad.after}) {
        widths->push_back(dice_.OneIn(2) ? 0 : Margin(extent));
        extent -= widths->back();
      }
    }
    pad = {Given(0, pad.before), Given(1, pad.after)};
    if (std::ssize(pad.before) != rank_ || std::ssize(pad.after) != rank_)
      return std::nullopt;
    for (int axis = 0; axis < rank_; ++axis) {
      inner[axis] = shape_[axis] - pad.before[axis] - pad.after[axis];
    }
    return On(pad, {inner, {}});
  }

  Proposal operator()(const ir::Update&) {
    Shape part = shape_;
    for (Extent& extent : part) {
      if (dice_.OneIn(2)) extent = dice_.UpTo(extent);
    }
    part = Wished(1, part);
    if (std::ssize(part) != rank_) return std::nullopt;
    const ir::Slice window = dice_.Window(shape_, part);
    return On(ir::Update{Given(0, window.start), Given(1, window.step)},
              {shape_, part});
  }

  Proposal operator()(const ir::Take&) {
    const int64_t axis = Given(0, dice_.Below(rank_ + 1));
    if (axis < 0 || axis > rank_) return std::nullopt;
    const int64_t count = Wished(1, Shape(dice_.Below(3))).size();
    if (axis + count > rank_) return std::nullopt;
    Shape table = shape_;
    const auto* first = table.begin() + axis;
    const Type indices{ir::DType::kI64, {first, first + count}};
    table.insert(table.erase(first, first + count), dice_.AnyExtent());
    return Draw{ir::Take{axis}, {{dtype_, Wished(0, table)}, indices}};
  }

  Proposal operator()(const ir::Scatter&) {
    const int64_t axis = Given(1, dice_.Below(rank_ + 1));
    if (axis < 0 || axis >= rank_) return std::nullopt;
    const Shape indices = Wished(1, Shape(dice_.Below(3), dice_.AnyExtent()));
    Shape values = shape_;
    values.insert(values.erase(values.begin() + axis), indices.begin(),
                  indices.end());
    const Function f =
        dice_.OneIn(2) ? Function::kSecond : dice_.FoldFunction(dtype_);
    return Draw{ir::Scatter{Given(0, f), axis},
                {wish_.result, {ir::DType::kI64, indices}, {dtype_, values}}};
  }

  Proposal operator()(const ir::Factorize&) {
    if (rank_ < 2) return std::nullopt;
    Shape square = shape_;
    square[rank_ - 2] = shape_.back();
    return On(ir::Factorize{Given(0, dice_.Below(2)) != 0}, {square});
  }

  Proposal operator()(const ir::Invert&) {
    if (rank_ < 2) return std::nullopt;
    const auto [given, matrix] = Matrix(rank_ - 2, shape_.back());
    return On(ir::Invert{given}, {matrix});
  }

  Proposal operator()(const ir::Solve&) {
    if (rank_ == 0) return std::nullopt;
    const int64_t axis = Given(2, dice_.Below(rank_));
    if (axis < 0 || axis >= rank_) return std::nullopt;
    const auto [given, matrix] = Matrix(dice_.Below(axis + 1), shape_[axis]);
    return On(ir::Solve{given, Given(1, dice_.Below(2)) != 0, axis},
              {matrix, shape_});
  }

  Proposal operator()(const ir::Determinant&) {
    const auto [given, matrix] = Matrix(rank_, dice_.AnyExtent());
    const auto part =
        static_cast<ir::Determinant::Part>(Given(1, dice_.Below(3)));
    return On(ir::Determinant{given, part}, {matrix});
  }

  Proposal operator()(const auto&) { return Guess(); }

 private:
  // A part of `extent`, and mostly a small one.
  Extent Margin(Extent extent) {
    if (!extent.is_constant()) return dice_.UpTo(extent);
    return std::min(dice_.Below(extent.constant() / 2 + 2), extent.constant());
  }

  bool IsSquare() const {
    return rank_ >= 2 && shape_[rank_ - 2] == shape_.back();
  }

  // Of two matrices that lie either way.
  ir::Contract MatrixProduct() {
    const auto factor = [&](int64_t own) {
      return ir::Concat(ir::Iota(rank_ - 2), dice_.Shuffled({own, rank_}));
    };
    return {factor(rank_ - 2), factor(rank_ - 1), rank_};
  }

  // A way to give a matrix, and the shape that it then has. Its batch is the
  // first so many axes of the result.
  std::pair<ir::Given, Shape> Matrix(int64_t batch, Extent order) {
    const auto given = static_cast<ir::Given>(Given(0, dice_.Below(3)));
    const Extent rows = order + (given == ir::Given::kFactors ? 1 : 0);
    return {given,
            ir::Concat(ir::Gather(shape_, ir::Iota(batch)), {rows, order})};
  }

  // Any attributes, on operands that have about the result's type.
  Proposal Guess() {
    Attributes attributes = AnatomyOf(wish_.kind).blanks;
    for (size_t i = 0; i < attributes.size(); ++i) {
      std::visit([this](auto& value) { Randomize(value); }, attributes[i]);
      attributes[i] = wish_.attributes[i].value_or(attributes[i]);
    }
    if (!Accepts(wish_.kind, attributes)) return std::nullopt;
    Draw draw{OperationOf(wish_.kind, std::move(attributes))};
    for (size_t i = 0; i < wish_.operand_shapes.size(); ++i) {
      draw.operands.push_back({dice_.OneIn(4) ? dice_.ElementType() : dtype_,
                               Wished(i, NearbyShape())});
    }
    return draw;
  }

  // What the wish says, if a T can hold that, or else `drawn`.
  template <typename T>
  T Given(int attribute, const T& drawn) const {
    const std::optional<Attribute>& given = wish_.attributes[attribute];
    if (!given) return drawn;
    if constexpr (std::is_same_v<T, Dims>) {
      const auto& list = std::get<Shape>(*given);
      return list.is_constant() ? list.constants() : drawn;
    } else if constexpr (std::is_same_v<T, int64_t>) {
      const auto number = std::get<Extent>(*given);
      return number.is_constant() ? number.constant() : drawn;
    } else {
      return std::get<T>(*given);
    }
  }
  Shape Wished(int operand, Shape drawn) const {
    return wish_.operand_shapes[operand].value_or(std::move(drawn));
  }

  // On operands of the result's element type.
  Draw On(ir::Op op, const std::vector<Shape>& shapes) const {
    Draw draw{std::move(op)};
    for (const Shape& shape : shapes) draw.operands.push_back({dtype_, shape});
    return draw;
  }

  // The result's, perhaps with an axis more or less.
  Shape NearbyShape() {
    Shape shape = shape_;
    if (dice_.OneIn(3)) {
      const Extent extent =
          rank_ > 0 && dice_.OneIn(2) ? dice_.Pick(shape_) : dice_.AnyExtent();
      shape.insert(shape.begin() + dice_.Below(rank_ + 1), extent);
    } else if (rank_ > 0 && dice_.OneIn(2)) {
      shape.erase(shape.begin() + dice_.Below(rank_));
    }
    return shape;
  }

  void Randomize(Function& f) { f = dice_.FoldFunction(dtype_); }
  void Randomize(Extent& number) { number = dice_.Below(rank_ + 4) - 1; }
  void Randomize(ir::Contract& labels) { labels = dice_.Labels(rank_); }
  void Randomize(ir::Slice& window) { window = dice_.Window(shape_, shape_); }
  void Randomize(Shape& list) {
    Dims small(rank_);
    for (int64_t& number : small) number = dice_.Below(3);
    list = dice_.Pick(std::array<Shape, 3>{
        shape_, small, dice_.SomeAxes(dice_.Below(rank_ + 1), rank_)});
  }

  const Wish& wish_;
  Dice& dice_;
  const ir::DType dtype_;
  const Shape& shape_;
  const int rank_;
};

bool Meets(const Draw& draw, const Wish& wish) {
  if (draw.operands.size() != wish.operand_shapes.size()) return false;
  std::vector<const Type*> types;
  for (const Type& type : draw.operands) {
    const std::optional<Shape>& wished = wish.operand_shapes[types.size()];
    if (!ir::CheckShape(type.shape).ok() || (wished && *wished != type.shape))
      return false;
    types.push_back(&type);
  }
  const auto agrees = [](const Attribute& drawn,
                         const std::optional<Attribute>& wished) {
    return !wished || *wished == drawn;
  };
  if (!std::ranges::equal(AttributesOf(draw.op), wish.attributes, agrees))
    return false;
  const absl::StatusOr<Type> result = ir::InferType(draw.op, types);
  return result.ok() && *result == wish.result;
}

}  // namespace

std::optional<Draw> DrawOperation(const Wish& wish, Dice& dice) {
  const ir::Op blank = OperationOf(wish.kind, AnatomyOf(wish.kind).blanks);
  for (int tries = 0; tries < kMaxTries; ++tries) {
    std::optional<Draw> draw = std::visit(Proposer(wish, dice), blank);
    if (draw && Meets(*draw, wish)) return draw;
  }
  return std::nullopt;
}

}  // namespace yolk::rules
