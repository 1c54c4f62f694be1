// ir::Fourier: chooses a method, and shares the lines among tasks.

#include "backend/runtime/fourier.h"

#include <string.h>

// Up to this length, one line in one lane is as quick as a matrix.
enum { kShortLine = 16 };

struct SharedJob {
  const struct FourierJob* job;
  int64_t tasks, vector_bytes;
  struct Elements* scratch;
  int64_t room;  // Of each task, in the scratch.
};

static void RunFourierTask(void* context, size_t task) {
  const struct SharedJob* shared = context;
  const int64_t i = (int64_t)task;
  const int64_t groups = shared->job->sets * GroupsOf(shared->job->lines);
  YolkTransformGroups(shared->job, groups * i / shared->tasks,
                      groups * (i + 1) / shared->tasks,
                      shared->scratch + i * shared->room, shared->vector_bytes);
}

static void RunFourierJob(struct SharedJob shared) {
  if (shared.tasks == 1) return RunFourierTask(&shared, 0);
  YolkRunTasks(RunFourierTask, &shared, shared.tasks, shared.tasks);
}

static int64_t RoomFor(const struct FourierPlan* plan) {
  // A matrix has no longer rows.
  return YolkFourierScratchBytes(plan->columns.n) /
         (int64_t)sizeof(struct Elements);
}

static struct Elements* TakeElements(int64_t count) {
  return (struct Elements*)YolkTakeArena(count * sizeof(struct Elements));
}

static bool TransformAcross(struct FourierJob job, int64_t tasks,
                            int64_t vector_bytes) {
  const int64_t room = RoomFor(job.plan);
  struct Elements* scratch = TakeElements(tasks * room);
  if (scratch == NULL) return false;
  RunFourierJob((struct SharedJob){&job, tasks, vector_bytes, scratch, room});
  YolkReturnArena((char*)scratch);
  return true;
}

// The columns of `line`, seen as a row-major matrix of that shape.
static struct Lines AsColumns(struct Lines line, int64_t rows,
                              int64_t columns) {
  line.length = rows;
  line.line_step = line.step;
  line.step *= columns;
  return line;
}

// All of `from` is read before `to` is written.
bool YolkTransformLine(const struct FourierPlan* plan, struct Lines from,
                       struct Lines to, int64_t tasks, int64_t vector_bytes) {
  const int64_t rows = plan->columns.n, columns = plan->rows.n;
  const int64_t room = RoomFor(plan);
  struct Elements* scratch =
      TakeElements(tasks * room + GroupsOf(rows) * GroupsOf(columns) * kLanes);
  if (scratch == NULL) return false;
  // The rows' results are the columns of the transposed matrix.
  struct FourierJob job = {plan,
                           kYolkForward,
                           AsColumns(from, rows, columns),
                           AsColumns(to, columns, rows),
                           .sets = 1,
                           .lines = columns,
                           .matrix = scratch + tasks * room};
  const struct SharedJob shared = {&job, tasks, vector_bytes, scratch, room};
  RunFourierJob(shared);
  job.is_at_rows = true;
  job.lines = rows;
  RunFourierJob(shared);
  YolkReturnArena((char*)scratch);
  return true;
}

static struct Lines Swapped(struct Lines lines) {
  char* first = lines.parts[0];
  lines.parts[0] = lines.parts[1];
  lines.parts[1] = first;
  return lines;
}

// Between lines of either type. A part that `from` lacks is zero.
static void CopyLine(struct Lines to, struct Lines from, int64_t length) {
#define YOLK_COPY(To, From)                                          \
  for (int64_t j = 0; j < length; ++j) {                             \
    ((To*)target)[j * to.step] = (To)((From*)source)[j * from.step]; \
  }
  for (int part = 0; part < 2 && to.parts[part] != NULL; ++part) {
    void *target = to.parts[part], *source = from.parts[part];
    if (source == NULL) {
      memset(target, 0, length * sizeof(double));
    } else if (to.element_bytes != sizeof(double)) {
      YOLK_COPY(float, double)
    } else if (from.element_bytes != sizeof(double)) {
      YOLK_COPY(double, float)
    } else {
      YOLK_COPY(double, double)
    }
  }
#undef YOLK_COPY
}

static void MultiplyLine(double* restrict re, double* restrict im,
                         const struct Root* factors, int64_t length) {
  for (int64_t j = 0; j < length; ++j) {
    const double real = re[j] * factors[j].re - im[j] * factors[j].im;
    im[j] = re[j] * factors[j].im + im[j] * factors[j].re;
    re[j] = real;
  }
}

// In place. `line` is dense f64, with room for the plan's convolution.
static bool TransformDense(const struct FourierPlan* plan, struct Lines line,
                           int64_t tasks, int64_t vector_bytes) {
  if (plan->method == kByMatrix) {
    return YolkTransformLine(plan, line, line, tasks, vector_bytes);
  }
  const int64_t n = plan->n, m = plan->convolution->n;
  double *re = (double*)line.parts[0], *im = (double*)line.parts[1];
  MultiplyLine(re, im, plan->factors, n);
  memset(re + n, 0, (m - n) * sizeof *re);
  memset(im + n, 0, (m - n) * sizeof *im);
  if (!YolkTransformLine(plan->convolution, line, line, tasks, vector_bytes))
    return false;
  MultiplyLine(re, im, plan->factors + n, m);
  if (!YolkTransformLine(plan->convolution, Swapped(line), Swapped(line), tasks,
                         vector_bytes))
    return false;
  MultiplyLine(re, im, plan->factors, n);
  return true;
}

// One line by itself. Any but a smooth complex one goes through a dense copy.
static bool TransformAlone(const struct FourierJob* job, struct Lines from,
                           struct Lines to, int64_t tasks,
                           int64_t vector_bytes) {
  const struct FourierPlan* plan = job->plan;
  if (plan->method == kByMatrix && job->kind == kYolkForward) {
    return YolkTransformLine(plan, from, to, tasks, vector_bytes);
  }
  const int64_t n = plan->n;
  const int64_t room = plan->method == kByChirp ? plan->convolution->n : n;
  double* re = (double*)YolkTakeArena(2 * room * sizeof(double));
  if (re == NULL) return false;
  double* im = re + room;
  const struct Lines dense = {
      {(char*)re, (char*)im}, sizeof(double), n, .step = 1};
  bool is_done;
  if (plan->method == kByMatrix && job->kind == kYolkFromReal) {
    is_done = YolkTransformLine(plan, from, dense, tasks, vector_bytes);
  } else {
    CopyLine(dense, from, from.length);
    if (job->kind == kYolkToReal) {
      im[0] = 0;
      if (n % 2 == 0) im[n / 2] = 0;
      for (int64_t k = 1; 2 * k < n; ++k) {
        re[n - k] = re[k];
        im[n - k] = im[k];
        im[k] = -im[k];
      }
    }
    is_done = TransformDense(plan, dense, tasks, vector_bytes);
  }
  if (job->kind == kYolkFromReal) {
    im[0] = 0;
    if (n % 2 == 0) im[n / 2] = 0;
  }
  if (is_done) CopyLine(to, dense, to.length);
  YolkReturnArena((char*)re);
  return is_done;
}

static struct Lines LineAt(struct Lines lines, int64_t set, int64_t line) {
  const int64_t start = set * lines.set_step + line * lines.line_step;
  for (int part = 0; part < 2 && lines.parts[part] != NULL; ++part) {
    lines.parts[part] += start * lines.element_bytes;
  }
  return lines;
}

// Of an array of shape [outer, length, inner], in sets that go along `inner`
// unless `outer` fills more lanes.
static struct Lines LinesOf(char* data, bool is_complex, int64_t bytes,
                            int64_t outer, int64_t length, int64_t inner) {
  const bool goes_along_inner = inner >= kLanes || inner >= outer;
  return (struct Lines){
      {data, is_complex ? data + outer * length * inner * bytes : NULL},
      bytes,
      length,
      .step = inner,
      .line_step = goes_along_inner ? 1 : length * inner,
      .set_step = goes_along_inner ? length * inner : 1};
}

static enum FourierMethod MethodFor(int64_t n, int64_t lines, bool is_real) {
  if (!YolkIsSmooth(n)) return kByChirp;
  if (n > kShortLine && (lines < kLanes / 2 || n > kYolkLongestLineInLane))
    return kByMatrix;
  return is_real && n % 2 == 0 ? kAcrossRealLines : kAcrossLines;
}

int YolkCallFourier(const struct YolkRoutineCall* call, void* const* operands,
                    int64_t* number) {
  const int64_t* a = call->arguments;
  const int64_t bytes = a[0], outer = a[2], given = a[3], length = a[4],
                inner = a[5];
  const bool from_real = a[1] == kYolkFromReal, to_real = a[1] == kYolkToReal;
  const bool is_real = from_real || to_real;
  const int64_t n = from_real ? given : length,
                other = from_real ? length : given;
  *number = given;
  if (is_real ? n == 0 || other != n / 2 + 1 : other != n) return kYolkFailed;
  if (outer * n * inner == 0) return kYolkOk;

  const int64_t lines = inner >= kLanes || inner >= outer ? inner : outer;
  struct FourierPlan* plan =
      YolkTakeFourierPlan(n, MethodFor(n, lines, is_real));
  if (plan == NULL) return kYolkNoResources;
  struct FourierJob job = {
      plan,
      is_real ? (enum YolkFourier)a[1] : kYolkForward,
      LinesOf(operands[1], !from_real, bytes, outer, given, inner),
      LinesOf(operands[0], !to_real, bytes, outer, length, inner),
      outer * inner / lines,
      lines};
  void* const* next = operands;
  if (call->lines != 0) {
    job.lines = call->lines;
    for (int i = 0; i < 2 - to_real; ++i) job.to.parts[i] = *next++;
    for (int i = 0; i < 2 - from_real; ++i) job.from.parts[i] = *next++;
  }
  if (a[1] == kYolkBackward) {
    job.from = Swapped(job.from);
    job.to = Swapped(job.to);
  }
  bool is_done = true;
  const bool is_across =
      plan->method == kAcrossLines || plan->method == kAcrossRealLines;
  if (is_across && call->lines != 0) {
    YolkTransformGroups(&job, 0, GroupsOf(job.lines), *next,
                        call->vector_bytes);
  } else if (is_across) {
    is_done = TransformAcross(job, call->tasks, call->vector_bytes);
  } else {
    // Threads share a line only if it is long.
    const int64_t tasks = n > kYolkLongestLineInLane ? call->tasks : 1;
    for (int64_t i = 0; i < job.sets * job.lines && is_done; ++i) {
      is_done = TransformAlone(&job, LineAt(job.from, i / lines, i % lines),
                               LineAt(job.to, i / lines, i % lines), tasks,
                               call->vector_bytes);
    }
  }
  YolkReturnFourierPlan(plan);
  return is_done ? kYolkOk : kYolkNoResources;
}
