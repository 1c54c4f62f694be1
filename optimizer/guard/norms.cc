#include "optimizer/guard/norms.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <variant>

#include "ir/axes.h"
#include "ir/form.h"
#include "support/check.h"

namespace yolk::guard {
namespace {

using ir::Function;
using ir::ValueId;

// Of a large value, one element in this many is sampled. A product with a
// vector, which only reads its matrix, then takes some 3% longer.
constexpr int64_t kSampledShare = 48;
// A sample has at least two rows, and takes every row of a shorter axis.
constexpr int64_t kLeastSampledExtent = 8;
// How many operations are done again on a sample, to spare storing the whole.
constexpr int kMaxResampledDepth = 3;

bool IsMeasurable(const ir::Type& type) {
  return ir::IsFloat(type.dtype) && type.elements() > 0;
}

double SizeOfConstant(const ir::Tensor& tensor, Norm::Kind kind) {
  const int64_t count = tensor.size();
  double largest = 0;
  double smallest = INFINITY;
  for (int64_t i = 0; i < count; ++i) {
    const double size = std::abs(tensor.Get(i));
    if (std::isnan(size)) return size;
    largest = std::max(largest, size);
    smallest = std::min(smallest, size);
  }
  if (kind == Norm::kSmallest) return smallest;
  if (kind == Norm::kLargest || largest == 0 || std::isinf(largest))
    return largest;
  double squares = 0;
  for (int64_t i = 0; i < count; ++i) {
    const double share = tensor.Get(i) / largest;
    squares += share * share;
  }
  return largest * std::sqrt(squares / count);
}

// Whether a kernel can compute `value` from the inputs as it goes.
bool IsCheapFromInputs(const ir::Builder& builder, ValueId value, int depth) {
  const ir::Node& node = builder.node(value);
  if (node.operands.empty() || node.As<ir::Broadcast>()) return true;
  return depth > 0 && (node.As<ir::Elementwise>() || node.As<ir::Keep>()) &&
         std::ranges::all_of(node.operands, [&](ValueId operand) {
           return IsCheapFromInputs(builder, operand, depth - 1);
         });
}

ValueId EmitCount(ir::Builder& builder, ir::Extent count,
                  Norm::Kind kind = Norm::kCount) {
  const auto map = [&](Function function, const ir::ValueIds& operands) {
    return builder.Emit(ir::Elementwise{function}, operands);
  };
  const ValueId number =
      map(Function::kToF64, {builder.Emit(ir::Size{count}, {})});
  if (kind == Norm::kCount) return number;
  const ValueId one =
      builder.Emit(ir::Constant{ir::Tensor::Scalar(ir::DType::kF64, 1)}, {});
  return map(Function::kSqrt,
             {map(Function::kAdd, {one, map(Function::kLog, {number})})});
}

// So many places, evenly spread along an axis of `extent`. They repeat if it is
// shorter than that, and are out of range if it is empty.
ValueId EmitPlaces(ir::Builder& builder, ir::Extent count, ir::Extent extent) {
  const auto map = [&](Function function, const ir::ValueIds& operands) {
    return builder.Emit(ir::Elementwise{function}, operands);
  };
  const auto spread = [&](ValueId scalar) {
    return builder.Emit(ir::Broadcast{{count}, {}}, {scalar});
  };
  const auto filled = [&](double number) {
    return spread(builder.Emit(
        ir::Constant{ir::Tensor::Scalar(ir::DType::kF64, number)}, {}));
  };
  const ValueId turns =
      map(Function::kToF64, {builder.Emit(ir::Arange{count}, {})});
  const ValueId shares = map(
      Function::kDivide,
      {map(Function::kAdd, {turns, filled(0.5)}), filled(count.constant())});

  return map(
      ir::CastTo(ir::DType::kI64),
      {map(Function::kMultiply, {shares, spread(EmitCount(builder, extent))})});
}

// No step suits all lengths of an axis with symbols, so its part of the sample
// is looked up.
ValueId EmitPart(ir::Builder& builder, ValueId value, ir::Slice sample) {
  const ir::Shape shape = builder.type(value).shape;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    const ir::Extent count = sample.shape[axis];
    if (shape[axis].is_constant() || count == shape[axis]) continue;
    value = builder.Emit(ir::Take{axis},
                         {value, EmitPlaces(builder, count, shape[axis])});
    sample.start[axis] = 0;
    sample.step[axis] = 1;
  }
  if (sample.shape == builder.type(value).shape) return value;
  return builder.Emit(sample, {value});
}

ValueId EmitSample(ir::Builder& builder, ValueId value,
                   const ir::Slice& sample) {
  if (sample.shape == builder.type(value).shape) return value;
  ir::Node node = builder.node(value);
  if (node.operands.empty() || node.As<ir::Broadcast>() ||
      !IsCheapFromInputs(builder, value, kMaxResampledDepth)) {
    return EmitPart(builder, value, sample);
  }
  for (ValueId& operand : node.operands) {
    operand = EmitSample(builder, operand, sample);
  }
  return builder.Emit(node.op, node.operands);
}

// For kRms, the sum of the squares in f64. An element whose square
// underflows counts as a little too large, so that the sum is zero only if all
// are.
ValueId EmitNorm(ir::Builder& builder, ValueId value, Norm::Kind kind) {
  const ir::Type type = builder.type(value);
  const auto map = [&](Function function, const ir::ValueIds& operands) {
    return builder.Emit(ir::Elementwise{function}, operands);
  };
  const auto fold = [&](Function function, ValueId x) {
    if (type.rank() == 0) return x;
    return builder.Emit(ir::Reduce{function, ir::Iota(type.rank())}, {x});
  };
  if (kind != Norm::kRms) {
    return fold(
        kind == Norm::kLargest ? Function::kMaximum : Function::kMinimum,
        map(Function::kAbs, {value}));
  }

  if (type.dtype == ir::DType::kF32) {
    const ValueId wide = map(Function::kToF64, {value});
    return fold(Function::kAdd, map(Function::kMultiply, {wide, wide}));
  }
  const auto filled = [&](double number) {
    const ir::Constant scalar{ir::Tensor::Scalar(type.dtype, number)};
    return builder.Emit(ir::Broadcast{type.shape, {}},
                        {builder.Emit(scalar, {})});
  };
  const ValueId zero = filled(0);
  const ValueId least = filled(LeastNormal(type.dtype));
  const ValueId floor = map(
      Function::kWhere, {map(Function::kEqual, {value, zero}), zero, least});
  return fold(
      Function::kAdd,
      map(Function::kAdd, {map(Function::kMultiply, {value, value}), floor}));
}

}  // namespace

double LeastNormal(ir::DType dtype) {
  return dtype == ir::DType::kF32 ? std::numeric_limits<float>::min()
                                  : std::numeric_limits<double>::min();
}

double Epsilon(ir::DType dtype) {
  return dtype == ir::DType::kF32 ? std::numeric_limits<float>::epsilon()
                                  : std::numeric_limits<double>::epsilon();
}

double PeakFactor(int64_t count) { return std::sqrt(1 + std::log(count)); }

Norms::Norms(const ir::Program& program, int64_t whole_elements,
             FormulaBuilder& formula)
    : program_(program),
      values_(program.parameters),
      whole_elements_(whole_elements),
      formula_(formula) {
  for (const ir::Node& node : program.nodes) {
    AddSizes(values_.Emit(node.op, node.operands, node.origin));
  }
  YOLK_CHECK(values_.size() == std::ssize(program.nodes));
}

ValueId Norms::Emit(ir::Op op, absl::Span<const ValueId> operands) {
  const ValueId value = values_.Emit(std::move(op), operands);
  if (value == std::ssize(sizes_)) AddSizes(value);
  return value;
}

ValueId Norms::Filled(ValueId like, double number) {
  const auto [dtype, shape] = ir::Type(type(like));
  const ValueId scalar =
      Emit(ir::Constant{ir::Tensor::Scalar(dtype, number)}, {});
  return shape.empty() ? scalar : Emit(ir::Broadcast{shape, {}}, {scalar});
}

ValueId Norms::FilledWithCount(ValueId like, ir::Extent count) {
  if (count.is_constant()) return Filled(like, count.constant());
  const auto [dtype, shape] = ir::Type(type(like));
  const ValueId scalar = Map(ir::CastTo(dtype), {Emit(ir::Size{count}, {})});
  return shape.empty() ? scalar : Emit(ir::Broadcast{shape, {}}, {scalar});
}

Quantity Norms::ReadingOfCount(ir::Extent count, Norm::Kind kind) {
  const ValueId number = std::ranges::find(counts_, count) - counts_.begin();
  if (number == std::ssize(counts_)) counts_.push_back(count);
  return Reading({number, kind});
}

Quantity Norms::Count(ir::Extent count) {
  if (count.is_constant()) return formula_.Constant(count.constant());
  return ReadingOfCount(count, Norm::kCount);
}

Quantity Norms::Growth(const ir::Shape& shape) {
  Quantity growth = formula_.Constant(1);
  for (const ir::Extent extent : shape) {
    if (extent.is_constant()) continue;
    growth = formula_.Product(
        growth,
        formula_.Scaled(Count(extent), 1.0 / ir::TypicalLength(extent)));
  }
  return growth;
}

Quantity Norms::GrowthOfPeak(const ir::Shape& shape) {
  if (shape.is_constant()) return formula_.Constant(1);
  return formula_.Scaled(
      ReadingOfCount(ir::NumElements(shape), Norm::kPeakFactor),
      1 / PeakFactor(ir::TypicalElements(shape)));
}

std::vector<ir::Extent> Norms::ExtentsBehind(
    absl::Span<const ValueId> values) const {
  std::vector<ir::Extent> extents;
  const auto note = [&](ir::Extent extent) {
    if (!extent.is_constant() && !SurelyLess(0, extent) &&
        std::ranges::count(extents, extent) == 0) {
      extents.push_back(extent);
    }
  };
  std::vector<bool> reached(values_.size());
  for (const ValueId value : values) reached[value] = true;
  for (ValueId value = values_.size() - 1; value >= 0; --value) {
    if (!reached[value]) continue;
    const ir::Node& node = values_.node(value);
    std::ranges::for_each(node.type.shape, note);
    if (const auto* size = node.As<ir::Size>()) note(size->extent);
    for (const ValueId operand : node.operands) reached[operand] = true;
  }
  return extents;
}

void Norms::AddSizes(ValueId value) {
  const ir::Node& node = values_.node(value);
  if (!IsMeasurable(node.type)) {
    sizes_.push_back({.base = value});
  } else if (ir::IsLayout(node.op) || node.As<ir::Keep>() ||
             node.Applies(Function::kNegate)) {
    sizes_.push_back(sizes_[node.operands[0]]);
  } else {
    sizes_.push_back({.base = value});
    Derive(value);
  }
}

void Norms::Derive(ValueId value) {
  const ir::Node& node = values_.node(value);
  const bool divides = node.Applies(Function::kDivide);
  if (divides || node.Applies(Function::kMultiply)) {
    const Sizes& a = sizes_[node.operands[0]];
    const Sizes& b = sizes_[node.operands[1]];
    const int64_t count_a = DistinctElements(a.base);
    const int64_t count_b = DistinctElements(b.base);
    const bool is_outer = node.type.elements() / count_a >= count_b;
    if (divides ? count_b == 1 : is_outer) {
      const auto combine = [&](Quantity x, Quantity y) {
        return divides ? formula_.Ratio(x, y) : formula_.Product(x, y);
      };
      sizes_[value] = {value, combine(a.largest, b.largest),
                       combine(a.rms, b.rms), a.cost + b.cost};
      return;
    }
  }
  sizes_[value] = {value, Measured(value, Norm::kLargest),
                   Measured(value, Norm::kRms),
                   node.As<ir::Constant>() ? 0 : node.type.elements()};
}

Quantity Norms::Measured(ValueId value, Norm::Kind kind) {
  value = Base(value);
  if (const auto* constant = values_.node(value).As<ir::Constant>()) {
    return formula_.Constant(SizeOfConstant(constant->value, kind));
  }
  if (type(value).elements() == 1) kind = Norm::kLargest;
  const Quantity reading = Reading({value, kind});
  if (kind != Norm::kRms) return reading;
  const ir::Shape sample = SampleOf(value).shape;
  return formula_.Root(formula_.Ratio(
      formula_.Scaled(reading, 1.0 / ir::TypicalElements(sample)),
      Growth(sample)));
}

bool Norms::IsSampled(ValueId value) const {
  return DistinctElements(value) > whole_elements_;
}

Quantity Norms::Reading(Norm norm) {
  const bool is_wide = norm.kind == Norm::kRms || norm.is_of_count();
  return formula_.Read(norm.value * Norm::kNumKinds + norm.kind,
                       is_wide ? ir::DType::kF64 : type(norm.value).dtype);
}

Norm Norms::OfReading(int32_t reading) {
  return {reading / Norm::kNumKinds,
          static_cast<Norm::Kind>(reading % Norm::kNumKinds)};
}

// Whole rows, evenly spread: they lie together in memory, and show every
// column.
ir::Slice Norms::SampleOf(ValueId value) const {
  const ir::Shape& whole = type(value).shape;
  const ir::Dims shape = ir::TypicalLengths(whole);
  ir::Slice sample{ir::Shape(shape.size(), 0), ir::Dims(shape.size(), 1),
                   whole};
  const int64_t wanted =
      std::max(whole_elements_, ir::TypicalElements(whole) / kSampledShare);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t excess = ir::TypicalElements(sample.shape) / wanted;
    if (excess < 2) break;
    if (shape[axis] < kLeastSampledExtent) continue;
    // An odd step does not keep in time with data that alternates.
    const int64_t step = std::min(excess, shape[axis] / 2 - 1) | 1;
    sample.step[axis] = step;
    sample.start[axis] = step / 2;
    sample.shape[axis] = (shape[axis] - 1 - step / 2) / step + 1;
    if (step >= excess / 4) break;
  }
  return sample;
}

// A value is measured after its last use. It is then in the cache, and need not
// be kept any longer than it was. But a use that may overwrite it must wait.
ir::Program Norms::Attach(absl::Span<const Norm> norms) const {
  const ValueId size = values_.size();
  std::vector<ValueId> places(size);
  for (ValueId value = 0; value < size; ++value) {
    const ir::Form form = values_.form(value);
    const bool overwrites =
        std::holds_alternative<ir::form::Overwrite>(form) ||
        std::holds_alternative<ir::form::IndexedWrite>(form);
    places[value] = value;
    for (const ValueId operand : values_.node(value).operands) {
      places[Base(operand)] = overwrites ? value - 1 : value;
    }
  }
  std::vector<std::vector<int>> due(size);
  for (int i = 0; i < std::ssize(norms); ++i) {
    if (!norms[i].is_of_count()) due[places[norms[i].value]].push_back(i);
  }

  ir::Builder builder(program_.parameters);
  std::vector<ValueId> copies;
  std::vector<ValueId> readings(norms.size());
  for (ValueId place = 0; place < size; ++place) {
    const ir::Node& node = values_.node(place);
    ir::ValueIds operands = node.operands;
    for (ValueId& operand : operands) operand = copies[operand];
    copies.push_back(builder.Emit(node.op, operands, node.origin));
    for (const int i : due[place]) {
      const auto [value, kind] = norms[i];
      const ValueId watched =
          kind == Norm::kRms
              ? EmitSample(builder, copies[value], SampleOf(value))
              : copies[value];
      readings[i] = EmitNorm(builder, watched, kind);
    }
  }
  for (size_t i = 0; i < norms.size(); ++i) {
    if (norms[i].is_of_count())
      readings[i] = EmitCount(builder, counts_[norms[i].value], norms[i].kind);
  }
  std::vector<ValueId> outputs = program_.outputs;
  for (ValueId& output : outputs) output = copies[output];
  outputs.insert(outputs.end(), readings.begin(), readings.end());
  return builder.Finish(outputs, program_.num_printed);
}

}  // namespace yolk::guard
