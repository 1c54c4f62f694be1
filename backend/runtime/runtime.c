#include "backend/runtime/runtime.h"

#include <stdio.h>
#include <string.h>

#include "backend/runtime/internal.h"
#include "backend/runtime/verdict.h"

enum { kStackArenaBytes = 8 << 10 };

// One call of a program, and the step that it has come to.
struct Frame {
  const struct YolkProgram* program;
  const void* const* inputs;
  void* const* outputs;
  char* arena;
  struct YolkFailure* failure;
  YolkForeign call_foreign;
  int outcome;
  const struct YolkStep* step;
  const struct YolkCall* calls;  // The step's own, as are the operands.
  const struct YolkOperand* operands;
  int64_t threads;
};

// The value of a sized field.
static inline int64_t ValueOfField(const struct Frame* frame, int64_t field) {
  return field >= kYolkLeastNumber
             ? field
             : (intptr_t)frame->inputs[field - kYolkFirstSize];
}

// `message`, with the next of `sizes` in the place of each "$n".
static const char* WithSizes(const char* message, const void* const* sizes) {
  static _Thread_local char text[1024];
  const char* mark = strstr(message, "$n");
  if (mark == NULL) return message;
  size_t length = 0;
  for (; mark != NULL; mark = strstr(message = mark + 2, "$n")) {
    length += snprintf(text + length, sizeof text - length, "%.*s%ld",
                       (int)(mark - message), message, (intptr_t)*sizes++);
    if (length >= sizeof text) return text;
  }
  snprintf(text + length, sizeof text - length, "%s", message);
  return text;
}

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

// A transform that shares its step can only run out of memory.
static void CallOnStrip(struct Frame* frame, struct YolkRoutineCall call,
                        void* const* operands, int64_t extent) {
  int64_t unused = 0;
  call.lines = extent;
  if (YolkCallRoutine(&call, NULL, NULL, operands, &unused) != kYolkOk)
    __atomic_store_n(&frame->outcome, kYolkNoResources, __ATOMIC_RELAXED);
}

// Any other routine has a step to itself, so no other thread is running.
static void CallRoutine(struct Frame* frame, const struct YolkRoutineCall* call,
                        void* const* operands) {
  struct YolkRoutineCall sized;
  if (frame->step->has_sizes) {
    sized = *call;
    for (int i = 0; i < kYolkMaxRoutineArguments; ++i)
      sized.arguments[i] = ValueOfField(frame, call->arguments[i]);
    if (sized.tasks > frame->threads) sized.tasks = frame->threads;
    call = &sized;
  }
  int64_t number = 0;
  const YolkKernel kernel =
      call->kernel < 0 ? NULL : frame->program->kernels[call->kernel];
  frame->outcome =
      YolkCallRoutine(call, kernel, frame->call_foreign, operands, &number);
  if (frame->outcome == kYolkOk || frame->failure == NULL) return;
  if (frame->outcome == kYolkNoResources) {
    if (call->routine != kYolkFourier) frame->failure->message = YolkLoadBlas();
    return;
  }
  *frame->failure =
      (struct YolkFailure){call->code, call->line, call->column, number,
                           WithSizes(frame->program->constants + call->message,
                                     frame->inputs + call->first_failure_size)};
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
  const struct YolkCall* call = frame->calls;
  for (const struct YolkCall* end = call + frame->step->num_calls; call != end;
       operands += call->num_operands, ++call) {
    const int64_t origin = strip * call->strip_extent;
    int64_t extent = call->all_strips_extent - origin;
    if (extent > call->strip_extent) extent = call->strip_extent;
    if (extent < 0) extent = 0;
    if (call->kind == kYolkKernel) {
      program->kernels[call->callee](operands, extent, origin, first);
    } else if (call->kind == kYolkLibraryCall) {
      CallLibrary(frame, program->library_calls[call->callee], operands,
                  extent);
    } else if (call->strip_extent != 0) {
      CallOnStrip(frame, program->routine_calls[call->callee], operands,
                  extent);
    } else {
      CallRoutine(frame, &program->routine_calls[call->callee], operands);
    }
  }
}

static void RunTask(void* context, size_t task) {
  struct Frame* frame = context;
  const struct YolkStep* step = frame->step;
  const struct YolkOperand* table = frame->operands;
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

static inline void RunStep(struct Frame* frame) {
  if (frame->step->tasks == 1) {
    RunTask(frame, 0);
  } else {
    YolkRunTasks(RunTask, frame, frame->step->tasks, frame->threads);
  }
}

// Runs copies of the step's rows that have this call's sizes in them. Returns a
// YolkOutcome.
static int RunSizedStep(struct Frame frame) {
  struct YolkStep step = *frame.step;
  struct YolkCall calls[step.num_calls];
  struct YolkOperand operands[step.num_operands];
  if (step.strips == 0) {
    const int64_t units = ValueOfField(&frame, step.units);
    const int64_t each = ValueOfField(&frame, step.units_per_strip);
    step.strips =
        units <= step.tasks * each ? step.tasks : (units + each - 1) / each;
  }
  for (int64_t i = 0; i < step.num_calls; ++i) {
    calls[i] = frame.calls[i];
    calls[i].strip_extent = ValueOfField(&frame, calls[i].strip_extent);
    calls[i].all_strips_extent =
        ValueOfField(&frame, calls[i].all_strips_extent);
  }
  for (int64_t i = 0; i < step.num_operands; ++i) {
    const struct YolkOperand* row = &frame.operands[i];
    operands[i] = (struct YolkOperand){row->space, row->number,
                                       ValueOfField(&frame, row->offset),
                                       ValueOfField(&frame, row->strip_stride),
                                       ValueOfField(&frame, row->task_stride)};
  }
  if (step.points_per_thread != 0) {
    const int64_t repaid =
        ValueOfField(&frame, step.points) / step.points_per_thread;
    if (repaid < frame.threads) frame.threads = repaid > 1 ? repaid : 1;
  }
  frame.step = &step;
  frame.calls = calls;
  frame.operands = operands;
  RunStep(&frame);
  return frame.outcome;
}

static int RunSteps(struct Frame frame, int64_t first, int64_t count) {
  const struct YolkProgram* program = frame.program;
  frame.threads = program->threads;
  for (int64_t i = first; i < first + count && frame.outcome == kYolkOk; ++i) {
    frame.step = &program->steps[i];
    frame.calls = &program->calls[frame.step->first_call];
    frame.operands = &program->operands[frame.step->first_operand];
    if (frame.step->has_sizes) {
      frame.outcome = RunSizedStep(frame);
    } else {
      RunStep(&frame);
    }
  }
  return frame.outcome;
}

// One call of a procedure.
struct Hosting {
  struct YolkHost host;  // It comes first, so that its address is this one's.
  const struct Frame* frame;
  int64_t (*memory_limit)(void);
  struct YolkHeap* heap;  // Null until an array grows.
};

static char* GrowSlot(struct YolkHost* host, int64_t slot, int64_t bytes,
                      const char* old, int64_t kept) {
  struct Hosting* hosting = (struct Hosting*)host;
  if (hosting->heap == NULL)
    hosting->heap = YolkTakeHeap(hosting->memory_limit);
  if (hosting->heap == NULL) return NULL;
  size_t capacity = bytes;
  char* data = YolkGrow(hosting->heap, slot, &capacity, old, kept);
  host->capacity = (int64_t)capacity;
  return data;
}

static char* ReleaseSlot(struct YolkHost* host, int64_t slot, int64_t bytes,
                         const char* data) {
  return YolkRelease(((struct Hosting*)host)->heap, slot, bytes, data);
}

static int64_t RunStepsOfBlock(struct YolkHost* host, int64_t first,
                               int64_t count, const void* const* inputs,
                               void* const* outputs, char* arena) {
  const struct Frame* call = ((const struct Hosting*)host)->frame;
  return RunSteps((struct Frame){call->program, inputs, outputs, arena,
                                 .failure = call->failure,
                                 .call_foreign = call->call_foreign},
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
  // A message that is given no sizes may be the user's, and have "$n" in it.
  const void* failure_sizes[kYolkMaxFailureSizes];
  failure_sizes[0] = &failure_sizes;
  struct Hosting hosting = {
      {frame->inputs, frame->outputs, frame->arena, program->constants,
       RunStepsOfBlock, VerdictHolds,
       supervisor.is_interrupted ? supervisor.is_interrupted : NeverInterrupted,
       .site = -1, .failure_sizes = failure_sizes, .grow = GrowSlot,
       .release = ReleaseSlot, .call_foreign = supervisor.call_foreign},
      frame,
      supervisor.memory_limit};
  const struct YolkHost* host = &hosting.host;
  const int outcome = (int)program->procedure(&hosting.host);
  if (hosting.heap != NULL) YolkReturnHeap(hosting.heap);
  if (host->fell_back && supervisor.fallback_count != NULL)
    __atomic_fetch_add(supervisor.fallback_count, 1, __ATOMIC_RELAXED);
  if (host->site >= 0 && frame->failure != NULL) {
    const struct YolkFailureSite* site = &program->failure_sites[host->site];
    const char* message = program->constants + site->message;
    if (failure_sizes[0] != &failure_sizes)
      message = WithSizes(message, failure_sizes);
    *frame->failure = (struct YolkFailure){site->code, site->line, site->column,
                                           host->number, message};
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
  struct Frame frame = {program, inputs, outputs, .failure = failure,
                        .call_foreign = supervisor.call_foreign};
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
