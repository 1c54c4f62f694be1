#include "backend/runtime/runtime.h"

#include "backend/runtime/internal.h"
#include "backend/runtime/verdict.h"

enum { kStackArenaBytes = 8 << 10 };

// One call of a program, and the step that it has come to.
struct Frame {
  const struct YolkProgram* program;
  const void* const* inputs;
  void* const* outputs;
  char* arena;
  const struct YolkStep* step;
  struct YolkFailure* failure;
  int outcome;
};

static uintptr_t BaseOf(const struct Frame* frame,
                        const struct YolkOperand* operand) {
  switch (operand->space) {
    case kYolkInput:
      return (uintptr_t)frame->inputs[operand->number];
    case kYolkOutput:
      return (uintptr_t)frame->outputs[operand->number];
    case kYolkConstant:
      return (uintptr_t)frame->program->constants;
    case kYolkArena:
      return (uintptr_t)frame->arena;
    default:
      return 0;  // A kernel computes a position from its address.
  }
}

// A routine has a step to itself, so no other thread is running.
static void CallRoutine(struct Frame* frame, const struct YolkRoutineCall* call,
                        void* const* operands) {
  int64_t number = 0;
  const YolkKernel kernel =
      call->kernel < 0 ? NULL : frame->program->kernels[call->kernel];
  frame->outcome = YolkCallRoutine(call, kernel, operands, &number);
  if (frame->outcome == kYolkOk || frame->failure == NULL) return;
  if (frame->outcome == kYolkNoResources) {
    frame->failure->message = YolkLoadBlas();
    return;
  }
  *frame->failure =
      (struct YolkFailure){call->code, call->line, call->column, number,
                           frame->program->constants + call->message};
}

static void CallLibrary(struct Frame* frame, struct YolkLibraryCall call,
                        void* const* operands, int64_t extent) {
  if (call.m == 0) call.m = extent;
  const int failed = frame->program->library == kYolkBlas
                         ? YolkCallBlas(&call, operands)
                         : YolkCallDnnl(&call, operands);
  if (failed)
    __atomic_store_n(&frame->outcome, kYolkNoResources, __ATOMIC_RELAXED);
}

// `operands` has those of all the step's calls, one call after another.
static inline void RunStrip(struct Frame* frame, void* const* operands,
                            int64_t strip, int first) {
  const struct YolkProgram* program = frame->program;
  const struct YolkStep* step = frame->step;
  const int is_short = strip + 1 == step->strips;
  const struct YolkCall* call = &program->calls[step->first_call];
  for (const struct YolkCall* end = call + step->num_calls; call != end;
       operands += call->num_operands, ++call) {
    const int64_t extent =
        is_short ? call->short_strip_extent : call->strip_extent;
    if (call->kind == kYolkKernel) {
      program->kernels[call->callee](operands, extent,
                                     strip * call->strip_extent, first);
    } else if (call->kind == kYolkLibraryCall) {
      CallLibrary(frame, program->library_calls[call->callee], operands,
                  extent);
    } else {
      CallRoutine(frame, &program->routine_calls[call->callee], operands);
    }
  }
}

static void RunTask(void* context, size_t task) {
  struct Frame* frame = context;
  const struct YolkStep* step = frame->step;
  const struct YolkOperand* table =
      &frame->program->operands[step->first_operand];
  const int64_t count = step->num_operands;
  // A strip may take only some hundred cycles, so it merely moves addresses.
  void* operands[count];
  for (int64_t i = 0; i < count; ++i) {
    operands[i] = (void*)(BaseOf(frame, &table[i]) + table[i].offset +
                          (int64_t)task * table[i].task_stride);
  }
  const int64_t begin = step->strips * (int64_t)task / step->tasks;
  const int64_t end = step->strips * (int64_t)(task + 1) / step->tasks;
  for (int64_t turn = begin, last = 0; turn < end; ++turn) {
    const int64_t strip = !step->from_both_ends ? turn
                          : turn % 2 == 0       ? turn / 2
                                                : step->strips - 1 - turn / 2;
    for (int64_t i = 0; strip != last && i < count; ++i) {
      operands[i] = (void*)((uintptr_t)operands[i] +
                            (strip - last) * table[i].strip_stride);
    }
    last = strip;
    RunStrip(frame, operands, strip, turn == begin);
  }
#ifdef __x86_64__
  if (step->streams) __builtin_ia32_sfence();
#endif
}

static int RunSteps(struct Frame frame, int64_t first, int64_t count) {
  const struct YolkProgram* program = frame.program;
  for (int64_t i = first; i < first + count && frame.outcome == kYolkOk; ++i) {
    frame.step = &program->steps[i];
    if (frame.step->tasks == 1) {
      RunTask(&frame, 0);
    } else {
      YolkRunTasks(RunTask, &frame, frame.step->tasks, program->threads);
    }
  }
  return frame.outcome;
}

// One call of a procedure.
struct Hosting {
  struct YolkHost host;  // It comes first, so that its address is this one's.
  const struct Frame* frame;
};

static int64_t RunStepsOfBlock(struct YolkHost* host, int64_t first,
                               int64_t count, const void* const* inputs,
                               void* const* outputs, char* arena) {
  const struct Frame* call = ((const struct Hosting*)host)->frame;
  return RunSteps((struct Frame){call->program, inputs, outputs, arena,
                                 .failure = call->failure},
                  first, count);
}

static int64_t VerdictHolds(const struct YolkTerm* terms, int64_t count,
                            const void* readings) {
  return YolkHolds(terms, count, readings);
}

static int64_t NeverInterrupted(void) { return 0; }

static int RunProcedure(const struct Frame* frame,
                        struct YolkSupervisor supervisor) {
  const struct YolkProgram* program = frame->program;
  struct Hosting hosting = {
      {frame->inputs, frame->outputs, frame->arena, program->constants,
       RunStepsOfBlock, VerdictHolds,
       supervisor.is_interrupted ? supervisor.is_interrupted : NeverInterrupted,
       .site = -1},
      frame};
  const struct YolkHost* host = &hosting.host;
  const int outcome = (int)program->procedure(&hosting.host);
  if (host->fell_back && supervisor.fallback_count != NULL)
    __atomic_fetch_add(supervisor.fallback_count, 1, __ATOMIC_RELAXED);
  if (host->site >= 0 && frame->failure != NULL) {
    const struct YolkFailureSite* site = &program->failure_sites[host->site];
    *frame->failure =
        (struct YolkFailure){site->code, site->line, site->column, host->number,
                             program->constants + site->message};
  }
  return outcome;
}

static int RunFrame(const struct Frame* frame,
                    struct YolkSupervisor supervisor) {
  return frame->program->procedure != NULL
             ? RunProcedure(frame, supervisor)
             : RunSteps(*frame, 0, frame->program->num_steps);
}

const char* YolkLoadLibrary(int64_t library) {
  if (library == kYolkNoLibrary) return NULL;
  return library == kYolkBlas ? YolkLoadBlas() : YolkLoadDnnl();
}

int YolkCallProgram(const struct YolkProgram* program,
                    const void* const* inputs, void* const* outputs,
                    struct YolkFailure* failure,
                    struct YolkSupervisor supervisor) {
  struct Frame frame = {program, inputs, outputs, .failure = failure};
  if (YolkLoadLibrary(program->library) != NULL) return kYolkNoResources;
  if (program->arena_bytes <= kStackArenaBytes) {
    _Alignas(64) char arena[kStackArenaBytes];
    frame.arena = arena;
    return RunFrame(&frame, supervisor);
  }
  frame.arena = YolkTakeArena(program->arena_bytes);
  if (frame.arena == NULL) return kYolkNoResources;
  const int outcome = RunFrame(&frame, supervisor);
  YolkReturnArena(frame.arena);
  return outcome;
}
