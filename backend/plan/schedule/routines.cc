#include "backend/plan/schedule/routines.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "ir/ops/matrix_routines.h"

namespace yolk::plan {
namespace {

using ir::MatrixProblem;
using ir::TypicalLength;

// Generated code keeps a vector for each element of a matrix and of its result,
// and is not blocked for the caches.
constexpr int64_t kMaxGeneratedOrder = 32;
constexpr int64_t kMaxGeneratedElements = 33 * 32;

// Each task has at least this many times the work that starting it takes.
constexpr double kMinTaskLength = 5;
// What each further task adds, as a share of the first.
constexpr double kScaling = 0.85;

// The constants below were fitted to OpenBLAS 0.3.34 and to the generated code
// on Zen 4, for orders from 4 to 800.
RoutineSchedule Generated(YolkRoutine kind, const MatrixProblem& p,
                          const Cpu& cpu) {
  constexpr double kCyclesPerMovedVector = 3;
  constexpr double kCyclesPerOperation = 0.8;
  constexpr double kCyclesPerPivot = 20;
  constexpr double kSlowdownOfRowSwaps = 1.5;
  const int64_t batch = TypicalLength(p.batch), order = p.order.constant();
  const int lanes = std::min<int64_t>(std::bit_ceil<uint64_t>(batch),
                                      cpu.vector_bytes / p.element_bytes);
  const int64_t vectors =
      (p.OperandElements() + p.ResultElements(kind)).constant();
  const double swapping =
      p.given == ir::Given::kFactors ? kSlowdownOfRowSwaps : 1;
  MatrixProblem one = p;
  one.batch = 1;
  one.symmetric = false;
  return {.lanes = lanes,
          .scratch_bytes = RoundUp((vectors + order) * lanes * p.element_bytes,
                                   kCacheLineBytes),
          .cycles = CeilDiv(batch, lanes) *
                    (kCyclesPerMovedVector * vectors + kCyclesPerPivot * order +
                     kCyclesPerOperation * swapping * one.Operations(kind))};
}

double LapackCycles(YolkRoutine kind, const MatrixProblem& p, const Cpu& cpu) {
  constexpr double kCyclesPerCall = 1000;
  constexpr double kShareOfPeak = 0.85;
  // Cycles for each element of a matrix that is factored,
  constexpr double kCholeskyCycles = 7.5;
  constexpr double kSymmetricLuCycles = 5;
  constexpr double kLuCycles = 12;
  // of a triangle that is solved with,
  constexpr double kTriangleCycles = 0.15;
  // and of right-hand sides that are the columns or the rows of a matrix.
  constexpr double kColumnCycles = 3;
  constexpr double kRowCycles = 10;
  const double n = TypicalLength(p.order), batch = TypicalLength(p.batch);
  const double peak =
      2 * cpu.multiply_adds_per_cycle * cpu.vector_bytes / p.element_bytes;
  const double products = p.Operations(kind) / (kShareOfPeak * peak);
  // The rest grows as the elements do: copies, pivoting, and diagonal blocks.
  if (kind == kYolkFactorize || kind == kYolkCholesky) {
    const double per_element = kind == kYolkCholesky ? kCholeskyCycles
                               : p.symmetric         ? kSymmetricLuCycles
                                                     : kLuCycles;
    return products + batch * (kCyclesPerCall + per_element * n * n);
  }
  const double triangles = p.given == ir::Given::kFactors ? 2 : 1;
  const double calls = p.inner != 1 ? TypicalLength(p.outer) : 1;
  const double sides = TypicalLength(p.outer * p.inner);
  const double per_element = p.inner != 1 ? kColumnCycles : kRowCycles;
  const double per_triangle =
      calls * (kCyclesPerCall + kTriangleCycles * n * n) +
      per_element * n * sides;
  return products + batch * triangles * per_triangle;
}

// How many tasks can work at once.
int64_t Parallelism(YolkRoutine kind, const MatrixProblem& p, bool generated) {
  constexpr int64_t kMatricesPerTask = 128;
  constexpr int64_t kColumnsPerTask = 192;
  constexpr int64_t kSidesPerTask = 16;
  const int64_t batch = TypicalLength(p.batch);
  if (generated) return CeilDiv(batch, kMatricesPerTask);
  const int64_t each = kind == kYolkSolve
                           ? TypicalLength(p.outer * p.inner) / kSidesPerTask
                           : TypicalLength(p.order) / kColumnsPerTask;
  return batch * std::max<int64_t>(1, each);
}

// `alone`, on as many threads as pay, but at most `parallelism`.
RoutineSchedule Shared(RoutineSchedule alone, int64_t parallelism,
                       const Target& target) {
  const double dispatch = target.cpu.dispatch_cycles;
  alone.tasks =
      std::clamp<double>(alone.cycles / (kMinTaskLength * dispatch), 1,
                         std::min<int64_t>(target.threads, parallelism));
  if (alone.tasks > 1) {
    alone.cycles = dispatch + alone.cycles / (1 + kScaling * (alone.tasks - 1));
  }
  return alone;
}

}  // namespace

RoutineSchedule ScheduleRoutine(const ir::form::Routine& routine,
                                const Target& target) {
  if (routine.kind == kYolkFourier) {
    // It works in f64, on about one vector in each cycle.
    const double lanes = target.cpu.vector_bytes / 8.0;
    return Shared({.cycles = routine.operations / lanes}, target.threads,
                  target);
  }
  const std::optional<MatrixProblem> p = MatrixProblem::Of(routine);
  if (!p || p->batch == 0) return {.cycles = routine.operations};
  const YolkRoutine kind = routine.kind;
  RoutineSchedule best{.cycles = LapackCycles(kind, *p, target.cpu)};
  if (Shape{p->order, p->outer, p->inner}.is_constant() &&
      SurelyAtMost(p->order, kMaxGeneratedOrder) &&
      SurelyAtMost(p->ResultElements(kind), kMaxGeneratedElements)) {
    const RoutineSchedule generated = Generated(kind, *p, target.cpu);
    if (generated.cycles < best.cycles) best = generated;
  }
  return Shared(best, Parallelism(kind, *p, best.lanes > 0), target);
}

}  // namespace yolk::plan
