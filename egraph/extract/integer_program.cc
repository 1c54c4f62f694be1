#include "egraph/extract/integer_program.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "coin/Clp_C_Interface.h"
#include "support/check.h"
#include "support/memory.h"
#include "support/status_macros.h"

namespace yolk::egraph::internal {
namespace {

#ifdef YOLK_WHEEL
constexpr char kClpLibrary[] = "libyolk_clp.so";
constexpr bool kMayUseOpenBlas = false;
#else
constexpr char kClpLibrary[] = "libClp.so.1";
constexpr bool kMayUseOpenBlas = true;
#endif

// What Clp_status returns.
constexpr int kOptimal = 0;
constexpr int kInfeasible = 1;

// Clp's LAPACK is as a rule OpenBLAS, which maps a buffer for each of its
// threads and tries again for ever if that fails.
absl::Status CheckRoomForLapack(bool is_loaded) {
  constexpr int64_t kBufferBytes = int64_t{136} << 20;
  int threads = 0;
  if (!absl::SimpleAtoi(
          absl::NullSafeStringView(std::getenv("OPENBLAS_NUM_THREADS")),
          &threads) ||
      threads < 1) {
    threads = std::thread::hardware_concurrency();
  }
  const int64_t bytes = (is_loaded ? 1 : threads + 1) * kBufferBytes;
  if (HasAddressSpace(bytes)) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("out of memory: exact extraction needs ", FormatBytes(bytes),
                   " of address space"));
}

int ClampToInt(int64_t value) {
  return std::clamp<int64_t>(value, 0, std::numeric_limits<int>::max());
}

template <typename Function>
Function* Resolve(void* handle, const char* name) {
  void* symbol = dlsym(handle, name);
  YOLK_CHECK(symbol != nullptr);
  return reinterpret_cast<Function*>(symbol);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define YOLK_IMPORT(f) decltype(::f)* f = Resolve<decltype(::f)>(handle, #f)

struct IntegerProgram::Library {
  void* handle;
  YOLK_IMPORT(Clp_addRows);
  YOLK_IMPORT(Clp_chgColumnLower);
  YOLK_IMPORT(Clp_chgColumnUpper);
  YOLK_IMPORT(Clp_deleteModel);
  YOLK_IMPORT(Clp_dual);
  YOLK_IMPORT(Clp_getColSolution);
  YOLK_IMPORT(Clp_getReducedCost);
  YOLK_IMPORT(Clp_loadProblem);
  YOLK_IMPORT(Clp_newModel);
  YOLK_IMPORT(Clp_numberIterations);
  YOLK_IMPORT(Clp_objectiveValue);
  YOLK_IMPORT(Clp_setLogLevel);
  YOLK_IMPORT(Clp_setMaximumIterations);
  YOLK_IMPORT(Clp_setMaximumSeconds);
  YOLK_IMPORT(Clp_setPerturbation);
  YOLK_IMPORT(Clp_status);
};

#undef YOLK_IMPORT

absl::StatusOr<std::unique_ptr<IntegerProgram>> IntegerProgram::Create(
    std::vector<double> costs) {
  static std::atomic<bool> is_loaded = false;
  if (kMayUseOpenBlas) YOLK_RETURN_IF_ERROR(CheckRoomForLapack(is_loaded));
  static const auto* const kLibrary =
      new absl::StatusOr<Library>([]() -> absl::StatusOr<Library> {
        if (void* handle = dlopen(kClpLibrary, RTLD_LAZY)) {
          return Library{handle};
        }
        return absl::UnavailableError(absl::StrCat(
            "exact extraction needs Clp (Debian's coinor-libclp1): ",
            dlerror()));
      }());
  if (!kLibrary->ok()) return kLibrary->status();
  is_loaded = true;
  return std::unique_ptr<IntegerProgram>(
      new IntegerProgram(**kLibrary, std::move(costs)));
}

IntegerProgram::IntegerProgram(const Library& library,
                               std::vector<double> costs)
    : library_(library),
      costs_(std::move(costs)),
      lower_bounds_(costs_.size(), 0),
      upper_bounds_(costs_.size(), 1),
      simplex_(library.Clp_newModel()) {
  library_.Clp_setLogLevel(simplex_, 0);
  const std::vector<CoinBigIndex> starts(costs_.size() + 1);
  library_.Clp_loadProblem(simplex_, costs_.size(), 0, starts.data(), nullptr,
                           nullptr, nullptr, upper_bounds_.data(),
                           costs_.data(), nullptr, nullptr);
}

IntegerProgram::~IntegerProgram() { library_.Clp_deleteModel(simplex_); }

void IntegerProgram::SendNewRows() {
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<CoinBigIndex> starts = {0};
  std::vector<int> columns;
  std::vector<double> elements;
  for (const Row& row : std::exchange(new_rows_, {})) {
    lower.push_back(row.lower);
    upper.push_back(row.upper);
    columns.insert(columns.end(), row.plus.begin(), row.plus.end());
    elements.resize(columns.size(), 1);
    columns.insert(columns.end(), row.minus.begin(), row.minus.end());
    elements.resize(columns.size(), -1);
    starts.push_back(columns.size());
  }
  if (lower.empty()) return;
  library_.Clp_addRows(simplex_, lower.size(), lower.data(), upper.data(),
                       starts.data(), columns.data(), elements.data());
}

IntegerProgram::Solution IntegerProgram::Solve(
    double cutoff, absl::Span<const Assumption> assumed, Allowance allowance) {
  constexpr int kAlwaysPerturb = 50;  // These programs are highly degenerate.
  SendNewRows();
  std::vector<double> lower_bounds = lower_bounds_;
  std::vector<double> upper_bounds = upper_bounds_;
  for (const auto& [variable, value] : assumed) {
    lower_bounds[variable] = upper_bounds[variable] = value ? 1 : 0;
  }
  library_.Clp_chgColumnLower(simplex_, lower_bounds.data());
  library_.Clp_chgColumnUpper(simplex_, upper_bounds.data());
  library_.Clp_setPerturbation(simplex_, kAlwaysPerturb);
  library_.Clp_setMaximumIterations(simplex_, ClampToInt(allowance.iterations));
  if (std::isfinite(allowance.seconds)) {
    library_.Clp_setMaximumSeconds(simplex_, allowance.seconds);
  }
  library_.Clp_dual(simplex_, 0);

  const int status = library_.Clp_status(simplex_);
  Solution solution = {.finished = status == kOptimal || status == kInfeasible,
                       .iterations = library_.Clp_numberIterations(simplex_)};
  if (status == kInfeasible) solution.bound = cutoff;
  if (status != kOptimal) return solution;
  const double* values = library_.Clp_getColSolution(simplex_);
  solution.values.assign(values, values + costs_.size());
  solution.bound = library_.Clp_objectiveValue(simplex_);

  if (!assumed.empty()) return solution;
  const double* reduced_costs = library_.Clp_getReducedCost(simplex_);
  for (size_t i = 0; i < costs_.size(); ++i) {
    if (values[i] < 0.5 && solution.bound + reduced_costs[i] > cutoff) {
      upper_bounds_[i] = 0;
    }
  }
  return solution;
}

}  // namespace yolk::egraph::internal
