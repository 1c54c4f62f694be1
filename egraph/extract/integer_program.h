// Internal: all that the exact extractor asks of Clp, the simplex solver.

#ifndef YOLK_EGRAPH_EXTRACT_INTEGER_PROGRAM_H_
#define YOLK_EGRAPH_EXTRACT_INTEGER_PROGRAM_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace yolk::egraph::internal {

// Minimizes a linear cost over variables that lie between 0 and 1.
class IntegerProgram {
 public:
  // lower <= the sum of `plus` - the sum of `minus` <= upper
  struct Row {
    std::vector<int> plus;
    std::vector<int> minus;
    double lower = -kNoBound;
    double upper = kNoBound;
  };
  struct Assumption {
    int variable;
    bool value;
  };
  struct Allowance {
    int64_t iterations;
    double seconds;
  };
  struct Solution {
    bool finished = false;  // If so and there are no values, none exist.
    std::vector<double> values;
    double bound = 0;  // No solution costs less.
    int64_t iterations = 0;
  };
  static constexpr double kNoBound = 1e30;

  // Loads Clp on first use, as linking it would slow every start of a program
  // by several milliseconds. Fails if it is not installed, or has no room.
  static absl::StatusOr<std::unique_ptr<IntegerProgram>> Create(
      std::vector<double> costs);
  IntegerProgram(const IntegerProgram&) = delete;
  IntegerProgram& operator=(const IntegerProgram&) = delete;
  ~IntegerProgram();

  // Holds a variable at 1.
  void Require(int variable) { lower_bounds_[variable] = 1; }
  void AddRow(Row row) { new_rows_.push_back(std::move(row)); }

  // Goes on from the last solution. If nothing is `assumed`, fixes at 0 for
  // good the variables that no whole solution under `cutoff` can use.
  Solution Solve(double cutoff, absl::Span<const Assumption> assumed,
                 Allowance allowance);

 private:
  struct Library;

  IntegerProgram(const Library& library, std::vector<double> costs);
  void SendNewRows();

  const Library& library_;
  std::vector<double> costs_;
  std::vector<double> lower_bounds_;
  std::vector<double> upper_bounds_;
  std::vector<Row> new_rows_;
  void* simplex_;
};

}  // namespace yolk::egraph::internal

#endif  // YOLK_EGRAPH_EXTRACT_INTEGER_PROGRAM_H_
