#include <algorithm>
#include <random>

#include "absl/strings/str_cat.h"
#include "ir/axes.h"
#include "tests/backend/harness.h"

namespace yolk::backend_testing {
namespace {

using ir::Dims;
using ir::Function;
using ir::ValueId;

constexpr int64_t kMaxElements = 20000;
constexpr int64_t kMaxProductTerms = 1500000;

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  ir::Program Run() {
    Dims shape;
    for (int rank = Below(5); rank >= 0; --rank) {
      shape.push_back(Extent(kMaxElements, shape));
    }
    values_.push_back(Leaf(
        {Below(3) == 0 ? ir::DType::kF32 : ir::DType::kF64, Shuffled(shape)}));
    for (int ops = Below(10); ops >= 0; --ops) values_.push_back(Step(Pick()));
    std::vector<ValueId> outputs = {values_.back()};
    while (Below(3) == 0) outputs.push_back(values_[Below(values_.size())]);
    return builder_.Finish(outputs);
  }

 private:
  int Below(size_t limit) { return random_() % limit; }

  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  Dims Shuffled(Dims values) {
    for (size_t i = 1; i < values.size(); ++i) {
      std::swap(values[i], values[Below(i + 1)]);
    }
    return values;
  }

  // An extent that keeps the volume of `shape` within `limit`.
  int64_t Extent(int64_t limit, const Dims& shape) {
    if (Below(200) == 0) return 0;
    const int64_t extent =
        OneOf({1,  2,  2,  3,  4,  4,  5,  6,  7,  8,   9,   12,
               16, 17, 24, 31, 32, 33, 48, 64, 70, 100, 129, 600});
    const int64_t volume = std::max<int64_t>(1, ir::TypicalElements(shape));
    return std::min(extent, std::max<int64_t>(1, limit / volume));
  }

  // Mostly the latest value, which makes chains; else any, which shares.
  ValueId Pick() {
    return Below(4) != 0 ? values_.back() : values_[Below(values_.size())];
  }

  ValueId Add(ir::Op op, absl::Span<const ValueId> operands) {
    return builder_.Add(std::move(op), operands).value();
  }

  ValueId Leaf(const ir::Type& type) {
    if (type.elements() > 64 || Below(3) != 0) {
      return builder_.AddParameter({absl::StrCat("p", builder_.size()), type})
          .value();
    }
    std::vector<double> elements(type.elements());
    for (double& element : elements) element = 0.5 + Below(64) / 64.0;
    return Add(ir::Constant{ir::Tensor::Of(type, elements)}, {});
  }

  Dims SomeAxes(int rank) {
    Dims axes = Shuffled(ir::Iota(rank));
    axes.resize(Below(rank + 1));
    return ir::Sorted(axes);
  }

  // A value of `type`: an earlier one, or a leaf under some layout.
  ValueId Partner(const ir::Type& type) {
    for (const ValueId value : values_) {
      if (builder_.type(value) == type && Below(2) == 0) return value;
    }
    if (Below(3) == 0) {
      const Dims kept = SomeAxes(type.rank());
      return Add(ir::Broadcast{type.shape, kept},
                 {Leaf({type.dtype, ir::Gather(type.shape, kept)})});
    }
    if (Below(2) == 0) return Leaf(type);
    const Dims order = Shuffled(ir::Iota(type.rank()));
    return Add(ir::Transpose{ir::Inverse(order)},
               {Leaf({type.dtype, ir::Gather(type.shape, order)})});
  }

  ValueId Reshape(ValueId x, const ir::Type& type) {
    int64_t left = type.elements();
    Dims shape;
    for (int tries = Below(8); tries > 0; --tries) {
      const int factor = OneOf({1, 2, 2, 3, 4, 5, 8, 11, 16});
      if (left % factor != 0) continue;
      shape.push_back(factor);
      left /= factor;
    }
    shape.push_back(left);
    return Add(ir::Reshape{Shuffled(shape)}, {x});
  }

  ValueId Broadcast(ValueId x, const ir::Type& type) {
    const int position = Below(type.rank() + 1);
    Dims shape = type.shape.constants();
    shape.insert(shape.begin() + position, Extent(kMaxElements, shape));
    return Add(ir::Broadcast{shape, ir::Complement({position}, shape.size())},
               {x});
  }

  ValueId Reduce(ValueId x, const ir::Type& type) {
    const Dims axes = SomeAxes(type.rank());
    if (axes.empty()) return x;
    const bool sums = type.elements() == 0 || Below(3) != 0;
    return Add(
        ir::Reduce{sums ? Function::kAdd
                        : OneOf({Function::kMaximum, Function::kMinimum}),
                   axes},
        {x});
  }

  // As softmax and the normalisations do.
  ValueId Normalise(ValueId x, const ir::Type& type) {
    const Dims axes = Below(2) == 0 ? Dims{type.rank() - 1} : Dims{0};
    const ValueId sum = Add(ir::Reduce{Function::kAdd, axes}, {x});
    const ir::Broadcast back{type.shape, ir::Complement(axes, type.rank())};
    return Add(ir::Elementwise{Function::kDivide}, {x, Add(back, {sum})});
  }

  ValueId Contract(ValueId x, const ir::Type& type) {
    const int rank = type.rank();
    const Dims lhs = ir::Iota(rank);
    Dims rhs = {Below(rank)};
    Dims result;
    for (const int64_t label : ir::Complement(rhs, rank)) {
      const int role = Below(6);  // Summed, batch or free.
      if (role <= 1) rhs.push_back(label);
      if (role >= 1) result.push_back(label);
    }
    Dims extents = type.shape.constants();
    for (int count = OneOf({0, 1, 1, 1, 2}); count > 0; --count) {
      const int64_t extent = Extent(kMaxElements, ir::Gather(extents, result));
      if (extent * ir::TypicalElements(extents) > kMaxProductTerms) break;
      rhs.push_back(extents.size());
      result.push_back(extents.size());
      extents.push_back(extent);
    }
    rhs = Shuffled(rhs);
    if (Below(2) == 0) result = Shuffled(result);
    const ValueId y = Partner({type.dtype, ir::Gather(extents, rhs)});
    return Below(2) == 0 ? Add(ir::Contract::Of(lhs, rhs, result), {x, y})
                         : Add(ir::Contract::Of(rhs, lhs, result), {y, x});
  }

  ValueId Gram(ValueId x, const ir::Type& type) {
    const int axis = Below(type.rank());
    if (type.rank() < 2 || type.shape[axis].constant() > 150) return x;
    const Dims lhs = ir::Iota(type.rank());
    Dims rhs = lhs;
    rhs[axis] = type.rank();
    return Add(ir::Contract::Of(lhs, rhs, {axis, type.rank()}), {x, x});
  }

  ValueId Step(ValueId x) {
    const ir::Type type = builder_.type(x);
    const bool f32 = type.dtype == ir::DType::kF32;
    switch (Below(type.rank() == 0 ? 8 : 16)) {
      case 0:
      case 1:
      case 2:
        return Add(ir::Elementwise{OneOf({Function::kAdd, Function::kMultiply,
                                          Function::kDivide, Function::kMaximum,
                                          Function::kMinimum})},
                   {x, Partner(type)});
      case 3:
        return Add(ir::Elementwise{OneOf(
                       {Function::kAbs, Function::kSqrt, Function::kTanh,
                        f32 ? Function::kToF64 : Function::kToF32})},
                   {x});
      case 4:
        return Below(2) == 0
                   ? Add(ir::Keep{}, {x})
                   : Add(ir::Elementwise{Function::kExp},
                         {Add(ir::Elementwise{Function::kTanh}, {x})});
      case 5:
      case 6:
        return Reshape(x, type);
      case 7:
        return type.rank() < 8 ? Broadcast(x, type) : x;
      case 8:
      case 9:
        return Add(ir::Transpose{Shuffled(ir::Iota(type.rank()))}, {x});
      case 10:
      case 11:
        return Reduce(x, type);
      case 12:
        return Normalise(x, type);
      default:
        return Below(6) == 0 ? Gram(x, type) : Contract(x, type);
    }
  }

  std::mt19937 random_;
  ir::Builder builder_;
  std::vector<ValueId> values_;
};

}  // namespace

ir::Program RandomProgram(uint32_t seed) { return Generator(seed).Run(); }

}  // namespace yolk::backend_testing
