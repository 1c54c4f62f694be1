#include "tests/derivative/finite_differences.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"
#include "ir/axes.h"
#include "ir/derivative/derivative.h"
#include "ir/derivative/value.h"
#include "ir/interpreter.h"
#include "support/status_macros.h"

namespace yolk::differential {
namespace {

using ir::DType;
using ir::Tensor;
using ir::ValueId;
using ir::derivative::Value;
using Tensors = std::vector<Tensor>;

constexpr double kStep = 0x1p-14;
// Bounds the elements of a Jacobian's intermediates, which the interpreter has
// to store.
constexpr int64_t kLargestJacobian = 40'000;

// Between 0.5 and 1.5 in size, so that no element goes untested.
Tensor RandomWeights(const ir::Type& type, Random& random) {
  Tensor weights = Tensor::Allocate(type).value();
  for (int64_t i = 0; i < weights.size(); ++i) {
    weights.Set(i, (0.5 + random.Fraction()) * (random.Chance(0.5) ? 1 : -1));
  }
  return weights;
}

// A program in a builder, with a variable for each float parameter.
class Replay {
 public:
  explicit Replay(const ir::Program& program) : builder(program.parameters) {
    std::vector<ValueId> inputs;
    for (const ir::Parameter& parameter : program.parameters) {
      const int index = static_cast<int>(inputs.size());
      inputs.push_back(builder.Emit(ir::Input{index, parameter.type}, {}));
      if (!IsFloat(parameter.type.dtype)) continue;
      inputs.back() = builder.AddVariable(inputs.back());
      variables.push_back(inputs.back());
    }
    std::vector<ValueId> values;
    for (const ir::Node& node : program.nodes) {
      ir::ValueIds operands = node.operands;
      for (ValueId& operand : operands) operand = values[operand];
      const auto* input = node.As<ir::Input>();
      values.push_back(input ? inputs[input->index]
                             : builder.Emit(node.op, operands));
    }
    for (const ValueId output : program.outputs) {
      outputs.push_back(values[output]);
    }
  }

  Value Constant(const Tensor& tensor) {
    return {emitter, builder.Emit(ir::Constant{tensor}, {})};
  }

  // Sums over the last axes of `x`, which are those of `weights`.
  Value Weigh(ValueId id, const Tensor& weights) {
    const Value x(emitter, id);
    const ir::Dims axes =
        ir::Complement(ir::Iota(x.rank() - weights.type().rank()), x.rank());
    const Value product = x * Spread(Constant(weights), x.shape(), axes);
    return Cast(Reduced(ir::Function::kAdd, product, axes), DType::kF64);
  }

  ir::Builder builder;
  ir::derivative::Emitter emitter{builder, {}};
  std::vector<ValueId> variables;
  std::vector<ValueId> outputs;
};

// What finite differences say of one element's slope.
struct Slope {
  double value;
  double error;

  bool is_sharp() const { return error <= 1e-4 * (std::abs(value) + 0.1); }
};

// From the values at -2, -1, 0, 1 and 2 steps. The differences of third and
// fourth order are tiny unless the function is rough there.
Slope Estimate(const double (&f)[5], double scale) {
  const double near = (f[3] - f[1]) / (2 * kStep);
  const double far = (f[4] - f[0]) / (4 * kStep);
  const double kink = (f[0] - 4 * f[1] + 6 * f[2] - 4 * f[3] + f[4]) / kStep;
  return {(4 * near - far) / 3, 4 * (std::abs(near - far) + std::abs(kink)) +
                                    1e-7 * std::abs(near) + 1e-9 * scale};
}

// Results are known no better than the largest value on the way to them.
absl::StatusOr<double> LargestValue(ir::Program program,
                                    const Tensors& inputs) {
  program.outputs.clear();
  for (ValueId value = 0; value < std::ssize(program.nodes); ++value) {
    if (IsFloat(program.type(value).dtype)) program.outputs.push_back(value);
  }
  YOLK_ASSIGN_OR_RETURN(const Tensors values, ir::Interpret(program, inputs));
  double largest = 1;
  for (const Tensor& x : values) {
    for (int64_t i = 0; i < x.size(); ++i) {
      if (std::isfinite(x.Get(i)))
        largest = std::max(largest, std::abs(x.Get(i)));
    }
  }
  return largest;
}

// By output, the slope of each element along `directions`.
absl::StatusOr<std::vector<std::vector<Slope>>> Slopes(
    const ir::Program& program, const Tensors& inputs,
    const Tensors& directions) {
  std::vector<Tensors> results;
  for (int steps = -2; steps <= 2; ++steps) {
    Tensors moved = inputs;
    auto direction = directions.begin();
    for (Tensor& x : moved) {
      if (!IsFloat(x.type().dtype)) continue;
      Tensor sum = Tensor::Allocate(x.type()).value();
      for (int64_t i = 0; i < x.size(); ++i) {
        sum.Set(i, x.Get(i) + steps * kStep * direction->Get(i));
      }
      x = sum;
      ++direction;
    }
    YOLK_ASSIGN_OR_RETURN(results.emplace_back(),
                          ir::Interpret(program, moved));
  }
  YOLK_ASSIGN_OR_RETURN(const double scale, LargestValue(program, inputs));
  std::vector<std::vector<Slope>> slopes(program.outputs.size());
  for (size_t output = 0; output < slopes.size(); ++output) {
    for (int64_t i = 0; i < results[0][output].size(); ++i) {
      double f[5];
      for (int k = 0; k < 5; ++k) f[k] = results[k][output].Get(i);
      slopes[output].push_back(Estimate(f, scale));
    }
  }
  return slopes;
}

absl::Status CompareElements(absl::string_view what, const Tensor& derivative,
                             const std::vector<Slope>& slopes,
                             Agreement& agreement) {
  for (int64_t i = 0; i < derivative.size(); ++i) {
    const auto [value, error] = slopes[i];
    if (!std::isfinite(value) || !slopes[i].is_sharp()) {
      ++agreement.rough;
    } else if (!std::isfinite(derivative.Get(i))) {
      ++agreement.singular;
    } else if (std::abs(derivative.Get(i) - value) <= error) {
      ++agreement.compared;
      agreement.nonzero += std::abs(value) > error;
    } else {
      return absl::InternalError(absl::StrFormat(
          "%s gives %.12g for element %d, and finite differences %.12g +- %.2g",
          what, derivative.Get(i), i, value, error));
    }
  }
  return absl::OkStatus();
}

// The slope of `y` along `directions`, in each way to get it: backwards for its
// sum under `weights`, forwards, and from Jacobians if they are small.
absl::StatusOr<ir::Program> Predictions(const ir::Program& program, int output,
                                        const Tensor& weights,
                                        const Tensors& directions) {
  Replay r(program);
  const ValueId y = r.outputs[output];
  int64_t largest = 0;
  for (ValueId x = 0; x < r.builder.size(); ++x) {
    largest = std::max(largest, r.builder.type(x).elements());
  }
  std::vector<ValueId> jacobians;
  if (largest * weights.size() <= kLargestJacobian) {
    YOLK_ASSIGN_OR_RETURN(jacobians,
                          ir::derivative::Jacobians(r.builder, y, r.variables));
  }
  Value backwards = Fill(r.emitter, {DType::kF64, {}}, 0);
  Value forwards = Fill(r.emitter, weights.type(), 0);
  Value whole = forwards;
  for (size_t i = 0; i < r.variables.size(); ++i) {
    YOLK_ASSIGN_OR_RETURN(
        const ValueId pulled,
        ir::derivative::VectorJacobianProduct(r.builder, y, r.variables[i],
                                              r.Constant(weights).id()));
    YOLK_ASSIGN_OR_RETURN(
        const ValueId pushed,
        ir::derivative::JacobianVectorProduct(r.builder, y, r.variables[i],
                                              r.Constant(directions[i]).id()));
    backwards = backwards + r.Weigh(pulled, directions[i]);
    forwards = forwards + Value(r.emitter, pushed);
    if (!jacobians.empty())
      whole = whole + r.Weigh(jacobians[i], directions[i]);
  }
  std::vector<ValueId> outputs = {backwards.id(), forwards.id()};
  if (!jacobians.empty()) outputs.push_back(whole.id());
  return r.builder.Finish(outputs);
}

}  // namespace

ir::Program Widened(const ir::Program& program) {
  const auto widen = [](ir::Type& type) {
    if (type.dtype == DType::kF32) type.dtype = DType::kF64;
  };
  ir::Program wide = program;
  for (ir::Parameter& parameter : wide.parameters) widen(parameter.type);
  for (ir::Node& node : wide.nodes) {
    widen(node.type);
    if (node.Applies(ir::Function::kToF32)) {
      node.op = ir::Elementwise{ir::Function::kToF64};
    } else if (auto* input = std::get_if<ir::Input>(&node.op)) {
      input->type = node.type;
    } else if (auto* constant = std::get_if<ir::Constant>(&node.op)) {
      Tensor copy = Tensor::Allocate(node.type).value();
      for (int64_t i = 0; i < copy.size(); ++i)
        copy.SetFrom(i, constant->value, i);
      constant->value = copy;
    }
  }
  return wide;
}

absl::StatusOr<ir::Program> GradientOf(const ir::Program& program,
                                       Random& random) {
  Replay r(program);
  Value sum = Fill(r.emitter, {DType::kF64, {}}, 0);
  for (const ValueId y : r.outputs) {
    const ir::Type type = r.builder.type(y);
    if (IsFloat(type.dtype))
      sum = sum + r.Weigh(y, RandomWeights(type, random));
  }
  YOLK_ASSIGN_OR_RETURN(
      const std::vector<ValueId> gradients,
      ir::derivative::Jacobians(r.builder, sum.id(), r.variables));
  return r.builder.Finish(gradients);
}

absl::StatusOr<Agreement> Compare(const ir::Program& program,
                                  const Tensors& inputs, Random& random) {
  Tensors directions;
  for (const Tensor& x : inputs) {
    if (!IsFloat(x.type().dtype)) continue;
    directions.push_back(RandomWeights(x.type(), random));
  }
  YOLK_ASSIGN_OR_RETURN(const auto slopes, Slopes(program, inputs, directions));
  Agreement agreement;
  for (int output = 0; output < std::ssize(slopes); ++output) {
    const ir::Type& type = program.type(program.outputs[output]);
    if (!IsFloat(type.dtype)) continue;
    const Tensor weights = RandomWeights(type, random);
    Slope weighted = {0, 0};
    for (int64_t i = 0; i < weights.size(); ++i) {
      weighted.value += weights.Get(i) * slopes[output][i].value;
      weighted.error += std::abs(weights.Get(i)) * slopes[output][i].error;
    }
    YOLK_ASSIGN_OR_RETURN(const ir::Program predictions,
                          Predictions(program, output, weights, directions));
    YOLK_ASSIGN_OR_RETURN(const Tensors got,
                          ir::Interpret(predictions, inputs));
    constexpr absl::string_view kWays[] = {"the backward pass",
                                           "the forward pass", "the Jacobian"};
    for (size_t way = 0; way < got.size(); ++way) {
      YOLK_RETURN_IF_ERROR(CompareElements(
          absl::StrFormat("for result %d, %s", output, kWays[way]), got[way],
          way == 0 ? std::vector{weighted} : slopes[output], agreement));
    }
  }
  return agreement;
}

}  // namespace yolk::differential
