// The routines of ir/ops/linalg.h, over a whole batch.

#include <math.h>
#include <string.h>

#include "backend/runtime/lapack.h"

enum {
  // Generated code takes this many matrices at a time: a multiple of any lanes.
  kMatricesPerChunk = 128,
  // The rows of an inverse that are found together.
  kInverseRows = 128,
};

// See ir::Given and ir::MatrixProblem.
enum { kGivenFactors, kGivenLower, kGivenUpper };
struct MatrixProblem {
  int64_t element_bytes, batch, order, given, symmetric, transposed;
  int64_t outer, inner;
};

// A call, as items that any task may take.
struct MatrixJob {
  struct MatrixProblem problem;
  const struct YolkRoutineCall* call;
  YolkKernel kernel;
  void* const* operands;
  int64_t tasks_per_matrix;  // Of a factorization.
  int64_t piece;             // The right-hand sides in one item of a solve.
  int64_t pieces;            // In one matrix of right-hand sides.
  int64_t culprit;           // The first member that has failed so far.
  bool lacks_lapack;
};

static void Blame(struct MatrixJob* job, int64_t member) {
  int64_t known = __atomic_load_n(&job->culprit, __ATOMIC_RELAXED);
  while (member < known &&
         !__atomic_compare_exchange_n(&job->culprit, &known, member, true,
                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

// Member `index` of an operand of squares. Factors lie by columns, and have one
// more of them.
static struct Matrix SquareOf(const struct MatrixJob* job, int operand,
                              int64_t index) {
  const struct MatrixProblem* p = &job->problem;
  const bool factors = operand == 0 ? job->call->routine == kYolkFactorize
                                    : p->given == kGivenFactors;
  const int64_t n = p->order;
  char* data = job->operands[operand];
  return (struct Matrix){data + index * (n + factors) * n * p->element_bytes,
                         n,
                         n,
                         n,
                         !factors,
                         (int)p->element_bytes};
}

// Matrix `index` of an operand of right-hand sides, which are its columns.
static struct Matrix SidesOf(const struct MatrixJob* job, int operand,
                             int64_t index) {
  const struct MatrixProblem* p = &job->problem;
  const bool by_rows = p->inner > 1;
  const int64_t n = p->order, count = by_rows ? p->inner : p->outer;
  char* data = job->operands[operand];
  return (struct Matrix){data + index * n * count * p->element_bytes,
                         n,
                         count,
                         by_rows ? count : n,
                         by_rows,
                         (int)p->element_bytes};
}

// How many of those each member has.
static int64_t SidesPerMember(const struct MatrixProblem* p) {
  return p->inner > 1 ? p->outer : 1;
}

// Blames the first of these members that has a zero on its diagonal. Factors
// with a NaN there are spared, since pivoting may take a zero in place of one.
static void CheckDiagonals(struct MatrixJob* job, int64_t begin, int64_t end) {
  for (int64_t member = begin; member < end; ++member) {
    const struct Matrix m = SquareOf(job, 1, member);
    const bool factors = job->problem.given == kGivenFactors;
    bool has_zero = false, has_nan = false;
    for (int64_t i = 0; i < m.rows; ++i) {
      has_zero |= Get(m, i, i) == 0;
      has_nan |= isnan(Get(m, i, i));
    }
    if (has_zero && !(factors && has_nan)) {
      Blame(job, member);
      return;
    }
  }
}

static void FactorMember(void* context, size_t index) {
  const int64_t member = (int64_t)index;
  struct MatrixJob* job = context;
  const struct Matrix result = SquareOf(job, 0, member);
  const struct Matrix a = SquareOf(job, 1, member);
  if (job->call->routine == kYolkFactorize) {
    YolkFactorize(result, a, job->problem.symmetric, job->tasks_per_matrix);
  } else if (!YolkCholesky(result, a, job->tasks_per_matrix)) {
    Blame(job, member);
  }
}

// Generated code leaves to LAPACK each matrix in which a pivot nearly cancels.
// It marks one with -1: as its first swap, or first in its Cholesky factor.
static void FactorMarked(struct MatrixJob* job, int64_t begin, int64_t end) {
  const int64_t column =
      job->call->routine == kYolkFactorize ? job->problem.order : 0;
  for (int64_t member = begin; member < end; ++member) {
    if (Get(SquareOf(job, 0, member), 0, column) != -1) continue;
    if (YolkLoadLapack()) {
      FactorMember(job, member);
    } else {
      __atomic_store_n(&job->lacks_lapack, true, __ATOMIC_RELAXED);
    }
  }
}

static void RunGenerated(struct MatrixJob* job, int64_t chunk, int64_t task) {
  const int64_t routine = job->call->routine;
  const int64_t begin = chunk * kMatricesPerChunk;
  const int64_t end = Least(begin + kMatricesPerChunk, job->problem.batch);
  const bool solves = routine == kYolkSolve;
  const int64_t sides = begin * SidesPerMember(&job->problem);
  char* scratch = job->operands[solves ? 3 : 2];
  void* const operands[] = {
      (solves ? SidesOf(job, 0, sides) : SquareOf(job, 0, begin)).data,
      SquareOf(job, 1, begin).data, solves ? SidesOf(job, 2, sides).data : NULL,
      scratch + task * job->call->scratch_bytes};
  job->kernel(operands, end - begin, 0, 0);
  if (solves || routine == kYolkInvert) {
    CheckDiagonals(job, begin, end);
  } else {
    FactorMarked(job, begin, end);
  }
}

static int64_t CountChunks(const struct MatrixJob* job) {
  return (job->problem.batch + kMatricesPerChunk - 1) / kMatricesPerChunk;
}

static void RunChunks(void* context, size_t index) {
  struct MatrixJob* job = context;
  const int64_t task = (int64_t)index, tasks = job->call->tasks;
  const int64_t end = CountChunks(job) * (task + 1) / tasks;
  for (int64_t chunk = CountChunks(job) * task / tasks; chunk < end; ++chunk)
    RunGenerated(job, chunk, task);
}

// Makes the swaps of `factors` in the rows of `x`, or undoes them. The factors
// may come from anywhere, so only a later row counts.
static void SwapRows(struct Matrix factors, bool undo, struct Matrix x) {
  enum { kColumnsTogether = 8 };
  const int64_t n = x.rows, width = x.by_rows ? x.columns : kColumnsTogether;
  for (int64_t left = 0; left < x.columns; left += width) {
    for (int64_t step = 0; step < n; ++step) {
      const int64_t row = undo ? n - 1 - step : step;
      const double partner = Get(factors, row, n);
      if (!(partner > (double)row && partner < (double)n)) continue;
      const int64_t other = (int64_t)partner;
      if ((double)other != partner) continue;
      for (int64_t j = left; j < Least(left + width, x.columns); ++j) {
        const double held = Get(x, row, j);
        Set(x, row, j, Get(x, other, j));
        Set(x, other, j, held);
      }
    }
  }
}

// Solves in place. Only the rows of `x` from `begin` to before `end` are not
// zero, which spares the first triangle some work.
static void SolveInPlace(const struct MatrixProblem* p, struct Matrix given,
                         struct Matrix x, int64_t begin, int64_t end) {
  const bool factors = p->given == kGivenFactors, transposed = p->transposed;
  const struct Matrix m = transposed ? Transposed(given) : given;
  const bool lower = factors || (p->given == kGivenLower) != transposed;
  const int64_t top = lower ? begin : 0, rows = (lower ? x.rows : end) - top;
  if (factors && !transposed) SwapRows(given, /*undo=*/false, x);
  YolkSubstitute(Block(m, top, top, rows, rows), lower,
                 /*unit=*/factors && !transposed, Rows(x, top, top + rows));
  if (factors) YolkSubstitute(m, /*lower=*/false, /*unit=*/transposed, x);
  if (factors && transposed) SwapRows(given, /*undo=*/true, x);
}

static void SolvePiece(void* context, size_t index) {
  const int64_t item = (int64_t)index;
  struct MatrixJob* job = context;
  const struct MatrixProblem* p = &job->problem;
  const int64_t n = p->order, sides = item / job->pieces;
  const int64_t left = item % job->pieces * job->piece;
  const struct Matrix whole = SidesOf(job, 0, sides);
  const int64_t count = Least(job->piece, whole.columns - left);
  const struct Matrix x = Block(whole, 0, left, n, count);
  const struct Matrix given = SquareOf(job, 1, sides / SidesPerMember(p));
  YolkEnterBlas();
  if (job->call->routine == kYolkSolve) {
    YolkCopyMatrix(x, Block(SidesOf(job, 2, sides), 0, left, n, count));
    SolveInPlace(p, given, x, 0, n);
  } else {
    memset(x.data, 0, n * count * x.element_bytes);
    for (int64_t i = 0; i < count; ++i) Set(x, left + i, i, 1);
    SolveInPlace(p, given, x, left, left + count);
  }
  YolkLeaveBlas();
}

static void SolveAll(struct MatrixJob* job, int64_t tasks) {
  const int64_t matrices = job->problem.batch * SidesPerMember(&job->problem);
  const int64_t count = SidesOf(job, 0, 0).columns;
  const int64_t shares = (tasks + matrices - 1) / matrices;
  job->piece = job->call->routine == kYolkInvert
                   ? kInverseRows
                   : (count + shares - 1) / shares;
  job->pieces = (count + job->piece - 1) / job->piece;
  YolkRunTasks(SolvePiece, job, matrices * job->pieces, tasks);
}

int YolkCallMatrixRoutine(const struct YolkRoutineCall* call, YolkKernel kernel,
                          void* const* operands, int64_t* number) {
  struct MatrixJob job = {.call = call,
                          .kernel = kernel,
                          .operands = operands,
                          .tasks_per_matrix = 1};
  memcpy(&job.problem, call->arguments, sizeof job.problem);
  const int64_t batch = job.problem.batch, tasks = call->tasks;
  if (batch == 0 || job.problem.order == 0 || job.problem.outer == 0 ||
      job.problem.inner == 0) {
    return kYolkOk;
  }
  job.culprit = batch;
  if (kernel != NULL) {
    YolkRunTasks(RunChunks, &job, tasks, tasks);
    if (job.lacks_lapack) return kYolkNoResources;
  } else if (!YolkLoadLapack()) {
    return kYolkNoResources;
  } else if (call->routine == kYolkSolve || call->routine == kYolkInvert) {
    CheckDiagonals(&job, 0, batch);
    if (job.culprit == batch) SolveAll(&job, tasks);
  } else {
    job.tasks_per_matrix = batch < tasks ? tasks : 1;
    YolkRunTasks(FactorMember, &job, batch, batch < tasks ? 1 : tasks);
  }
  *number = job.culprit;
  return job.culprit < batch ? kYolkFailed : kYolkOk;
}
