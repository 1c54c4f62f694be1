#include "tests/differential/awkward/wide.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <variant>

#include "ir/form.h"
#include "ir/interpreter.h"
#include "support/check.h"

namespace yolk::differential {
namespace {

using ir::Function;
namespace form = ir::form;

long double Apply(Function function, long double a, long double b) {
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

class Evaluator {
 public:
  Evaluator(const ir::Program& program, absl::Span<const ir::Tensor> inputs,
            Rounding rounding)
      : program_(program), inputs_(inputs), rounding_(rounding) {}

  std::vector<Wide> Run() && {
    for (const ir::Node& node : program_.nodes) {
      dtype_ = node.type.dtype;
      values_.push_back(
          std::visit([&](const auto& form) { return Of(form, node); },
                     program_.form(values_.size())));
    }
    std::vector<Wide> outputs;
    outputs.reserve(program_.outputs.size());
    for (const ir::ValueId output : program_.outputs) {
      outputs.push_back(values_[output]);
    }
    return outputs;
  }

 private:
  long double Round(long double x) const {
    if (rounding_ == Rounding::kNone) return x;
    return dtype_ == ir::DType::kF32 ? static_cast<float>(x)
                                     : static_cast<double>(x);
  }

  Wide Of(const form::Source& source, const ir::Node& node) const {
    return Widened(source.kind == form::Source::kParameter
                       ? inputs_[source.parameter]
                       : ir::Evaluate(node, {}).value());
  }

  Wide Of(const form::Map& map, const ir::Node& node) const {
    Wide result = values_[node.operands.front()];
    const Wide& second = values_[node.operands.back()];
    for (size_t i = 0; i < result.size(); ++i) {
      result[i] = Round(Apply(map.function, result[i], second[i]));
    }
    return result;
  }

  Wide Of(const form::Fold& fold, const ir::Node& node) const {
    const int64_t rank = node.type.rank();
    const auto offsets = [&](const ir::Dims& labels) {
      std::vector<int64_t> terms =
          Offsets(fold.extents, labels, rank, std::ssize(fold.extents));
      if (rounding_ == Rounding::kBackward) std::ranges::reverse(terms);
      return std::pair(Offsets(fold.extents, labels, 0, rank), terms);
    };
    const auto [a_starts, a_terms] = offsets(fold.labels.front());
    const auto [b_starts, b_terms] = offsets(fold.labels.back());
    const bool multiplies = node.operands.size() == 2;
    Wide result(node.type.elements());
    for (size_t i = 0; i < result.size(); ++i) {
      const long double* a = &values_[node.operands.front()][a_starts[i]];
      const long double* b = &values_[node.operands.back()][b_starts[i]];
      long double total = multiplies ? 0 : a[a_terms[0]];
      // Arithmetic on what is not finite is very slow in long double.
      for (size_t k = multiplies ? 0 : 1; k < a_terms.size(); ++k) {
        if (std::isnan(total)) break;
        total = Round(multiplies ? total + Round(a[a_terms[k]] * b[b_terms[k]])
                                 : Apply(fold.function, total, a[a_terms[k]]));
      }
      result[i] = total;
    }
    return result;
  }

  Wide Of(const form::Scan& scan, const ir::Node& node) const {
    YOLK_CHECK(scan.axis == 0);
    Wide result = values_[node.operands[0]];
    const size_t row = result.size() / node.type.shape[0];
    for (size_t i = row; i < result.size(); ++i) {
      result[i] = Round(Apply(scan.function, result[i - row], result[i]));
    }
    return result;
  }

  // The rest only pick elements. Run on the elements' numbers, they show which.
  Wide Of(const auto& /*form*/, const ir::Node& node) const {
    Wide pool = {0};
    std::vector<ir::Tensor> operands;
    for (const ir::ValueId operand : node.operands) {
      const ir::Type& type = program_.type(operand);
      std::vector<double> numbers;
      for (const long double element : values_[operand]) {
        numbers.push_back(ir::IsFloat(type.dtype) ? pool.size() : element);
        pool.push_back(element);
      }
      operands.push_back(ir::Tensor::Of(type, numbers));
    }
    Wide result = Widened(ir::Evaluate(node, operands).value());
    if (!ir::IsFloat(node.type.dtype)) return result;
    for (long double& element : result)
      element = pool[static_cast<double>(element)];
    return result;
  }

  const ir::Program& program_;
  const absl::Span<const ir::Tensor> inputs_;
  const Rounding rounding_;
  ir::DType dtype_ = ir::DType::kF64;  // Of the value in hand.
  std::vector<Wide> values_;
};

}  // namespace

Wide Widened(const ir::Tensor& tensor) {
  Wide wide(tensor.size());
  for (size_t i = 0; i < wide.size(); ++i) wide[i] = tensor.Get(i);
  return wide;
}

std::vector<Wide> EvaluateWide(const ir::Program& program,
                               absl::Span<const ir::Tensor> inputs,
                               Rounding rounding) {
  return Evaluator(program, inputs, rounding).Run();
}

}  // namespace yolk::differential
