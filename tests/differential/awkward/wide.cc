#include "tests/differential/awkward/wide.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>
#include <variant>

#include "ir/form.h"
#include "ir/interpreter.h"
#include "support/check.h"
#include "tests/differential/awkward/elimination.h"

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
  // Each operation is off by `roundoff` times its terms.
  Evaluator(const ir::Program& program, absl::Span<const ir::Tensor> inputs,
            bool backward, Real roundoff, Random& random)
      : program_(program),
        inputs_(inputs),
        backward_(backward),
        roundoff_(roundoff),
        random_(random) {}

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

  Real Rounded(Real x, Real terms) const {
    if (roundoff_ == 0 || !std::isfinite(x)) return x;
    return x + (random_.Chance(0.5) ? roundoff_ : -roundoff_) * std::abs(terms);
  }

  Real Rounded(Function function, Real x) const {
    const bool is_exact = function == Function::kMaximum ||
                          function == Function::kMinimum ||
                          function == Function::kNegate ||
                          function == Function::kAbs || ir::IsCast(function);
    return is_exact ? x : Rounded(x, x);
  }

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
    for (Real& element : result) {
      element = Rounded(map.function, Apply(map.function, element, *second++));
    }
    return result;
  }

  Reals Of(const form::Fold& fold, const ir::Node& node) const {
    const int64_t rank = node.type.rank();
    const auto offsets = [&](const ir::Dims& labels) {
      std::vector<int64_t> terms = Offsets(fold.extents.constants(), labels,
                                           rank, std::ssize(fold.extents));
      if (backward_) std::ranges::reverse(terms);
      return std::pair(Offsets(fold.extents.constants(), labels, 0, rank),
                       terms);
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
      Real terms = std::abs(total);
      for (size_t k = 1; k < count; ++k) {
        const Real term = multiplies ? a[in_a[k]] * b[in_b[k]] : a[in_a[k]];
        total = multiplies ? total + term : Apply(fold.function, total, term);
        terms += std::abs(term);
      }
      result[i] =
          fold.function == Function::kAdd ? Rounded(total, terms) : total;
    }
    return result;
  }

  Reals Of(const form::Scan& scan, const ir::Node& node) const {
    YOLK_CHECK(scan.axis == 0);
    Reals result = values_[node.operands[0]];
    const size_t row = result.size() / node.type.shape[0].constant();
    for (size_t i = row; i < result.size(); ++i) {
      result[i] = Rounded(scan.function,
                          Apply(scan.function, result[i - row], result[i]));
    }
    return result;
  }

  // The result of Factorize stands for the matrix itself here.
  Reals Of(const form::Routine& routine, const ir::Node& node) const {
    if (routine.kind == kYolkFactorize) return values_[node.operands[0]];
    const int64_t n = node.type.shape[0].constant();
    // Backward, the equations and the unknowns are taken from the last.
    const auto ordered = [&](Reals x) {
      if (backward_) std::ranges::reverse(x);
      return x;
    };
    const Elimination<Real> lu(ordered(values_[node.operands[0]]), n);
    const int64_t columns = node.type.elements() / n;
    Reals result(n * columns);
    Reals b(n);
    for (int64_t j = 0; j < columns; ++j) {
      for (int64_t i = 0; i < n; ++i) {
        b[i] = node.As<ir::Invert>()
                   ? i == j
                   : values_[node.operands[1]][i * columns + j];
      }
      Reals x = ordered(lu.Solve(ordered(b)));
      if (roundoff_ != 0) {
        const Reals terms = lu.Terms(x);
        for (int64_t i = 0; i < n; ++i) b[i] = Rounded(b[i], terms[i]);
        x = lu.Solve(b);
      }
      for (int64_t i = 0; i < n; ++i)
        result[i * columns + j] = Rounded(x[i], x[i]);
    }
    return result;
  }

  Reals Of(const form::Composite& composite, const ir::Node& node) const {
    const auto* determinant = node.As<ir::Determinant>();
    if (determinant == nullptr) return Of<form::Composite>(composite, node);
    // Programs use only the logarithm.
    if (determinant->part != ir::Determinant::Part::kLogAbs) return {1};
    Reals matrix = values_[node.operands[0]];
    const int64_t n = program_.type(node.operands[0]).shape.back().constant();
    const Elimination<Real> exact(matrix, n);
    for (int64_t j = 0; j < n && roundoff_ != 0; ++j) {
      Reals unit(n);
      unit[j] = 1;
      const Reals terms = exact.Terms(unit);
      for (int64_t i = 0; i < n; ++i)
        matrix[i * n + j] = Rounded(matrix[i * n + j], terms[i]);
    }
    const Elimination<Real> lu(matrix, n);
    Real total = 0;
    for (int64_t i = 0; i < n; ++i) {
      const Real term = std::log(std::abs(lu.pivot(i)));
      total += Rounded(term, term);
    }
    return {total};
  }

  // The rest only pick elements. Run on the elements' numbers, they show which.
  template <typename Form>
  Reals Of(const Form& /*form*/, const ir::Node& node) const {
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
  const Real roundoff_;
  Random& random_;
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
                               Precision precision, Random& random) {
  const bool is_f32 = dtype == ir::DType::kF32;
  const bool is_wide =
      precision != Precision::kForward && precision != Precision::kBackward;
  const double roundings = precision == Precision::kMagnified
                               ? kAllowedFactor
                               : precision == Precision::kPerturbed;
  const double roundoff = roundings * (is_f32 ? FLT_EPSILON : DBL_EPSILON) / 2;
  const auto run = [&]<typename Real>(Real /*kind*/) {
    return Evaluator<Real>(program, inputs, precision == Precision::kBackward,
                           roundoff, random)
        .Run();
  };
  if (is_wide && !is_f32) return run(WideReal{});
  return is_wide || !is_f32 ? run(double{}) : run(float{});
}

}  // namespace yolk::differential
