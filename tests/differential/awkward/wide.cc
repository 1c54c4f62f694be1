#include "tests/differential/awkward/wide.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>
#include <variant>

#include "ir/form.h"
#include "ir/interpreter.h"
#include "support/check.h"

namespace yolk::differential {
namespace {

using ir::Function;
namespace form = ir::form;

template <typename Real>
Real Apply(Function function, Real a, Real b) {
  switch (function) {
    case Function::kAdd:
      return a + b;
    case Function::kSubtract:
      return a - b;
    case Function::kMultiply:
      return a * b;
    case Function::kDivide:
      return a / b;
    case Function::kMaximum:
      return a > b || std::isnan(a) ? a : b;
    case Function::kMinimum:
      return a < b || std::isnan(a) ? a : b;
    case Function::kNegate:
      return -a;
    case Function::kAbs:
      return std::abs(a);
    case Function::kSqrt:
      return std::sqrt(a);
    case Function::kExp:
      return std::exp(a);
    case Function::kLog:
      return std::log(a);
    case Function::kTanh:
      return std::tanh(a);
    default:
      YOLK_CHECK(ir::IsCast(function));
      return a;
  }
}

// The offset in an operand that has `labels`, for each row-major position among
// the labels from `first` up to `last`.
std::vector<int64_t> Offsets(const ir::Dims& extents, const ir::Dims& labels,
                             int64_t first, int64_t last) {
  ir::Dims strides(extents.size());
  for (int64_t i = std::ssize(labels) - 1, stride = 1; i >= 0; --i) {
    strides[labels[i]] = stride;
    stride *= extents[labels[i]];
  }
  std::vector<int64_t> offsets = {0};
  for (int64_t label = first; label < last; ++label) {
    for (const int64_t outer : std::exchange(offsets, {})) {
      for (int64_t i = 0; i < extents[label]; ++i) {
        offsets.push_back(outer + i * strides[label]);
      }
    }
  }
  return offsets;
}

template <typename Real>
class Evaluator {
 public:
  Evaluator(const ir::Program& program, absl::Span<const ir::Tensor> inputs,
            bool backward)
      : program_(program), inputs_(inputs), backward_(backward) {}

  std::vector<Wide> Run() && {
    for (const ir::Node& node : program_.nodes) {
      values_.push_back(
          std::visit([&](const auto& form) { return Of(form, node); },
                     program_.form(values_.size())));
    }
    std::vector<Wide> outputs;
    outputs.reserve(program_.outputs.size());
    for (const ir::ValueId output : program_.outputs) {
      outputs.emplace_back(values_[output].begin(), values_[output].end());
    }
    return outputs;
  }

 private:
  using Reals = std::vector<Real>;

  static Reals Convert(const ir::Tensor& tensor) {
    Reals reals(tensor.size());
    int64_t index = 0;
    for (Real& real : reals) real = tensor.Get(index++);
    return reals;
  }

  Reals Of(const form::Source& source, const ir::Node& node) const {
    return Convert(source.kind == form::Source::kParameter
                       ? inputs_[source.parameter]
                       : ir::Evaluate(node, {}).value());
  }

  Reals Of(const form::Map& map, const ir::Node& node) const {
    Reals result = values_[node.operands.front()];
    const Real* second = values_[node.operands.back()].data();
    for (Real& element : result)
      element = Apply(map.function, element, *second++);
    return result;
  }

  Reals Of(const form::Fold& fold, const ir::Node& node) const {
    const int64_t rank = node.type.rank();
    const auto offsets = [&](const ir::Dims& labels) {
      std::vector<int64_t> terms =
          Offsets(fold.extents, labels, rank, std::ssize(fold.extents));
      if (backward_) std::ranges::reverse(terms);
      return std::pair(Offsets(fold.extents, labels, 0, rank), terms);
    };
    const auto [a_starts, a_terms] = offsets(fold.labels.front());
    const auto [b_starts, b_terms] = offsets(fold.labels.back());
    const Real* a_elements = values_[node.operands.front()].data();
    const Real* b_elements = values_[node.operands.back()].data();
    const int64_t* in_a = a_terms.data();
    const int64_t* in_b = b_terms.data();
    const size_t count = a_terms.size();
    const bool multiplies = node.operands.size() == 2;
    Reals result(node.type.elements());
    for (size_t i = 0; i < result.size(); ++i) {
      const Real* a = a_elements + a_starts[i];
      const Real* b = b_elements + b_starts[i];
      Real total = multiplies ? a[*in_a] * b[*in_b] : a[*in_a];
      for (size_t k = 1; k < count; ++k) {
        total = multiplies ? total + a[in_a[k]] * b[in_b[k]]
                           : Apply(fold.function, total, a[in_a[k]]);
      }
      result[i] = total;
    }
    return result;
  }

  Reals Of(const form::Scan& scan, const ir::Node& node) const {
    YOLK_CHECK(scan.axis == 0);
    Reals result = values_[node.operands[0]];
    const size_t row = result.size() / node.type.shape[0];
    for (size_t i = row; i < result.size(); ++i) {
      result[i] = Apply(scan.function, result[i - row], result[i]);
    }
    return result;
  }

  // The rest only pick elements. Run on the elements' numbers, they show which.
  Reals Of(const auto& /*form*/, const ir::Node& node) const {
    Reals pool = {0};
    std::vector<ir::Tensor> operands;
    for (const ir::ValueId operand : node.operands) {
      const ir::Type& type = program_.type(operand);
      const Reals& elements = values_[operand];
      std::vector<double> numbers(elements.begin(), elements.end());
      if (ir::IsFloat(type.dtype))
        std::iota(numbers.begin(), numbers.end(), pool.size());
      pool.insert(pool.end(), elements.begin(), elements.end());
      operands.push_back(ir::Tensor::Of(type, numbers));
    }
    Reals result = Convert(ir::Evaluate(node, operands).value());
    if (!ir::IsFloat(node.type.dtype)) return result;
    for (Real& element : result) element = pool[static_cast<size_t>(element)];
    return result;
  }

  const ir::Program& program_;
  const absl::Span<const ir::Tensor> inputs_;
  const bool backward_;
  std::vector<Reals> values_;
};

}  // namespace

Wide Widened(const ir::Tensor& tensor) {
  Wide wide(tensor.size());
  for (size_t i = 0; i < wide.size(); ++i) wide[i] = tensor.Get(i);
  return wide;
}

std::vector<Wide> EvaluateWide(const ir::Program& program, ir::DType dtype,
                               absl::Span<const ir::Tensor> inputs,
                               Precision precision) {
  const bool is_true = precision == Precision::kTrue;
  const bool is_f32 = dtype == ir::DType::kF32;
  const bool backward = precision == Precision::kBackward;
  if (is_true && !is_f32)
    return Evaluator<WideReal>(program, inputs, backward).Run();
  return is_true || !is_f32 ? Evaluator<double>(program, inputs, backward).Run()
                            : Evaluator<float>(program, inputs, backward).Run();
}

}  // namespace yolk::differential
