#include "ir/ops/matrix_routines.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace yolk::ir {
namespace {

// Works on one member of the batch. A method returns whether it succeeded.
template <typename T>
class Textbook {
 public:
  Textbook(const MatrixProblem& problem, const T* matrix, T* result)
      : problem_(problem),
        n_(problem.order.constant()),
        a_(matrix),
        result_(result) {}

  bool Factorize() {
    const auto lu = [&](int64_t i, int64_t j) -> T& {
      return result_[j * n_ + i];
    };
    for (int64_t i = 0; i < n_; ++i) {
      for (int64_t j = 0; j < n_; ++j) {
        lu(i, j) =
            problem_.symmetric && j < i ? a_[j * n_ + i] : a_[i * n_ + j];
      }
    }
    for (int64_t k = 0; k < n_; ++k) {
      int64_t pivot = k;
      for (int64_t i = k + 1; i < n_; ++i) {
        if (std::abs(lu(i, k)) > std::abs(lu(pivot, k))) pivot = i;
      }
      result_[n_ * n_ + k] = pivot;
      for (int64_t j = 0; j < n_; ++j) std::swap(lu(k, j), lu(pivot, j));
      if (lu(k, k) != 0) {
        for (int64_t i = k + 1; i < n_; ++i) lu(i, k) /= lu(k, k);
      }
      for (int64_t j = k + 1; j < n_; ++j) {
        for (int64_t i = k + 1; i < n_; ++i) lu(i, j) -= lu(i, k) * lu(k, j);
      }
    }
    return true;
  }

  bool Cholesky() {
    std::fill_n(result_, n_ * n_, 0);
    for (int64_t i = 0; i < n_; ++i) {
      T* row = result_ + i * n_;
      for (int64_t j = 0; j <= i; ++j) {
        const T* other = result_ + j * n_;
        T rest = a_[i * n_ + j];
        for (int64_t k = 0; k < j; ++k) rest -= row[k] * other[k];
        if (j == i && rest <= 0) return false;
        row[j] = j == i ? std::sqrt(rest) : rest / other[j];
      }
    }
    return true;
  }

  // With no `sides`, they are the rows of the identity.
  bool Solve(const T* sides) {
    if (IsSingular()) return false;
    const int64_t inner = problem_.inner.constant();
    std::vector<T> x(n_);
    for (int64_t side = 0; side < problem_.outer.constant() * inner; ++side) {
      const int64_t start = side / inner * n_ * inner + side % inner;
      for (int64_t i = 0; i < n_; ++i) {
        x[i] = sides != nullptr ? sides[start + i * inner] : i == side;
      }
      SolveOne(x);
      for (int64_t i = 0; i < n_; ++i) result_[start + i * inner] = x[i];
    }
    return true;
  }

 private:
  // Pivoting passes over a NaN, and may take a zero in its place.
  bool IsSingular() const {
    bool has_zero = false, has_nan = false;
    for (int64_t i = 0; i < n_; ++i) {
      has_zero |= At(i, i) == 0;
      has_nan |= std::isnan(At(i, i));
    }
    if (has_nan && problem_.given == Given::kFactors) return false;
    return has_zero;
  }

  // Of the triangles, transposed if the problem is.
  T At(int64_t i, int64_t j) const {
    const bool by_columns = problem_.given == Given::kFactors;
    return by_columns != problem_.transposed ? a_[j * n_ + i] : a_[i * n_ + j];
  }

  void SolveOne(std::vector<T>& x) const {
    if (problem_.given != Given::kFactors) {
      const bool lower = problem_.given == Given::kLower;
      return Substitute(x, lower != problem_.transposed, /*unit=*/false);
    }
    const bool transposed = problem_.transposed;
    for (int64_t i = 0; i < n_ && !transposed; ++i) Swap(x, i);
    Substitute(x, /*lower=*/true, /*unit=*/!transposed);
    Substitute(x, /*lower=*/false, /*unit=*/transposed);
    for (int64_t i = n_ - 1; i >= 0 && transposed; --i) Swap(x, i);
  }

  // The factors may come from anywhere, so only a later row counts.
  void Swap(std::vector<T>& x, int64_t i) const {
    const T partner = a_[n_ * n_ + i];
    if (partner > i && partner < n_ && partner == std::trunc(partner)) {
      std::swap(x[i], x[static_cast<int64_t>(partner)]);
    }
  }

  void Substitute(std::vector<T>& x, bool lower, bool unit) const {
    const auto nth = [&](int64_t k) { return lower ? k : n_ - 1 - k; };
    for (int64_t step = 0; step < n_; ++step) {
      const int64_t i = nth(step);
      for (int64_t k = 0; k < step; ++k) x[i] -= At(i, nth(k)) * x[nth(k)];
      if (!unit) x[i] /= At(i, i);
    }
  }

  const MatrixProblem& problem_;
  const int64_t n_;
  const T* const a_;
  T* const result_;
};

template <typename T>
std::optional<int64_t> Evaluate(YolkRoutine kind, const MatrixProblem& problem,
                                absl::Span<const Tensor> operands,
                                Tensor& result) {
  const int64_t size = problem.ResultElements(kind).constant();
  const int64_t batch = problem.batch.constant();
  for (int64_t member = 0; member < batch && size > 0; ++member) {
    const auto operand = [&](size_t i, int64_t elements) -> const T* {
      if (i >= operands.size()) return nullptr;
      return static_cast<const T*>(operands[i].data()) + member * elements;
    };
    const bool factors = kind == kYolkFactorize || kind == kYolkCholesky;
    Textbook<T> textbook(problem,
                         operand(0, problem.OperandElements().constant()),
                         static_cast<T*>(result.data()) + member * size);
    const bool suits = !factors ? textbook.Solve(operand(1, size))
                       : kind == kYolkCholesky ? textbook.Cholesky()
                                               : textbook.Factorize();
    if (!suits) return member;
  }
  return std::nullopt;
}

}  // namespace

std::optional<MatrixProblem> MatrixProblem::Of(const form::Routine& routine) {
  if (routine.kind != kYolkFactorize && routine.kind != kYolkCholesky &&
      routine.kind != kYolkSolve && routine.kind != kYolkInvert) {
    return std::nullopt;
  }
  const Shape& a = routine.arguments;
  return MatrixProblem{
      a[0].constant(), a[1],      a[2], static_cast<Given>(a[3].constant()),
      a[4] != 0,       a[5] != 0, a[6], a[7]};
}

Shape MatrixProblem::Arguments() const {
  return {element_bytes, batch,      order, static_cast<int64_t>(given),
          symmetric,     transposed, outer, inner};
}

double MatrixProblem::Operations(YolkRoutine kind) const {
  const auto typical = [](Extent n) {
    return static_cast<double>(TypicalLength(n));
  };
  const double squares = typical(batch) * typical(order) * typical(order);
  const double cubes = squares * typical(order) / 3;
  const bool factors = given == Given::kFactors;
  if (kind == kYolkSolve)
    return (factors ? 2 : 1) * squares * typical(outer) * typical(inner);
  if (kind == kYolkInvert) return (factors ? 4 : 1) * cubes;
  return (kind == kYolkCholesky || symmetric ? 1 : 2) * cubes;
}

Extent MatrixProblem::ResultElements(YolkRoutine kind) const {
  if (kind == kYolkSolve) return outer * order * inner;
  return (order + (kind == kYolkFactorize)) * order;
}

std::optional<int64_t> EvaluateMatrixRoutine(YolkRoutine kind,
                                             const MatrixProblem& problem,
                                             absl::Span<const Tensor> operands,
                                             Tensor& result) {
  return result.type().dtype == DType::kF32
             ? Evaluate<float>(kind, problem, operands, result)
             : Evaluate<double>(kind, problem, operands, result);
}

}  // namespace yolk::ir
