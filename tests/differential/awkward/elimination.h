#ifndef YOLK_TESTS_DIFFERENTIAL_AWKWARD_ELIMINATION_H_
#define YOLK_TESTS_DIFFERENTIAL_AWKWARD_ELIMINATION_H_

#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace yolk::differential {

// Gaussian elimination with partial pivoting, in any precision.
template <typename Real>
class Elimination {
 public:
  using Reals = std::vector<Real>;

  // `matrix` lies by rows.
  Elimination(Reals matrix, int64_t n)
      : n_(n), lu_(std::move(matrix)), rows_(n) {
    std::iota(rows_.begin(), rows_.end(), 0);
    for (int64_t k = 0; k < n; ++k) {
      for (int64_t i = k + 1; i < n; ++i) {
        if (std::abs(Row(i)[k]) > std::abs(Row(k)[k]))
          std::swap(rows_[i], rows_[k]);
      }
      const Real* above = Row(k);
      for (int64_t i = k + 1; i < n; ++i) {
        Real* row = &lu_[rows_[i] * n];
        const Real multiple = row[k] /= above[k];
        for (int64_t j = k + 1; j < n; ++j) row[j] -= multiple * above[j];
      }
    }
  }

  Real pivot(int64_t i) const { return Row(i)[i]; }

  Reals Solve(const Reals& b) const {
    Reals x(n_);
    for (int64_t i = 0; i < n_; ++i) {
      Real rest = b[rows_[i]];
      for (int64_t j = 0; j < i; ++j) rest -= Row(i)[j] * x[j];
      x[i] = rest;
    }
    for (int64_t i = n_ - 1; i >= 0; --i) {
      Real rest = x[i];
      for (int64_t j = i + 1; j < n_; ++j) rest -= Row(i)[j] * x[j];
      x[i] = rest / pivot(i);
    }
    return x;
  }

  // |L| |U| |x|, by row of the matrix: the size of the terms that are rounded
  // in each equation of a solve that gives `x`.
  Reals Terms(const Reals& x) const {
    Reals upper(n_);
    Reals terms(n_);
    for (int64_t i = 0; i < n_; ++i) {
      for (int64_t j = i; j < n_; ++j) upper[i] += std::abs(Row(i)[j] * x[j]);
      Real& sum = terms[rows_[i]] = upper[i];
      for (int64_t j = 0; j < i; ++j) sum += std::abs(Row(i)[j]) * upper[j];
    }
    return terms;
  }

 private:
  const Real* Row(int64_t i) const { return &lu_[rows_[i] * n_]; }

  const int64_t n_;
  Reals lu_;
  std::vector<int64_t> rows_;  // Of the matrix, in the order of the pivots.
};

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_AWKWARD_ELIMINATION_H_
