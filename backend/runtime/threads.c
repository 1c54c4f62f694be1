// The threads that serve the whole process. They are yolk's own because
// pthreadpool hangs, and OpenMP exits, when a thread cannot be made. A task
// that its thread has not begun in time goes back to the caller, so a busy
// machine holds no call up.

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "backend/runtime/internal.h"

enum {
  kMostWorkers = 1023,
  kWorkerStackBytes = 2 << 20,
  // A thread that waits keeps its core at first, and then offers it to others.
  // A worker goes to sleep at last, and takes tens of microseconds to wake.
  kYieldAfterNanoseconds = 50 * 1000,
  kSleepAfterNanoseconds = 4 * 1000 * 1000,
};

enum WorkerState { kIdle, kAsleep, kOffered, kWorking, kStopping };

struct Worker {
  _Alignas(64) int state;
  pthread_t thread;
};

// The calls of one YolkRunTasks.
struct Batch {
  void (*task)(void* context, size_t index);
  void* context;
  size_t tasks;
  size_t next;  // The first that no thread has as its own, and none has taken.
  unsigned float_mode;
};

// Its holder owns all below, and lends the batch to those that are working.
static pthread_mutex_t pool_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct Worker workers[kMostWorkers];
static size_t num_workers;
static size_t most_workers_wanted;
static struct Batch batch;

static int StateOf(struct Worker* worker) {
  return __atomic_load_n(&worker->state, __ATOMIC_ACQUIRE);
}

// Returns whether the state was `from`.
static int ChangeState(struct Worker* worker, int from, int to) {
  return __atomic_compare_exchange_n(&worker->state, &from, to, 0,
                                     __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

// Requires that it is idle or asleep.
static void Rouse(struct Worker* worker, int state) {
  if (__atomic_exchange_n(&worker->state, state, __ATOMIC_RELEASE) == kAsleep) {
    syscall(SYS_futex, &worker->state, FUTEX_WAKE_PRIVATE, 1);
  }
}

static int64_t Nanoseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

// Returns whether `worker` left `state` before it was time to sleep.
static int SpinWhile(struct Worker* worker, int state) {
  if (StateOf(worker) != state) return 1;
  const int64_t start = Nanoseconds();
  while (StateOf(worker) == state) {
    const int64_t waited = Nanoseconds() - start;
    if (waited > kSleepAfterNanoseconds) return 0;
    if (waited > kYieldAfterNanoseconds) sched_yield();
    __builtin_ia32_pause();
  }
  return 1;
}

// A thread starts with a task of its own, whose data its cache may still hold.
static void RunTasksFrom(size_t index) {
  do {
    batch.task(batch.context, index);
  } while (__atomic_load_n(&batch.next, __ATOMIC_RELAXED) < batch.tasks &&
           (index = __atomic_fetch_add(&batch.next, 1, __ATOMIC_RELAXED)) <
               batch.tasks);
}

static void* Work(void* argument) {
  struct Worker* self = argument;
  while (StateOf(self) != kStopping) {
    if (!SpinWhile(self, kIdle)) ChangeState(self, kIdle, kAsleep);
    while (StateOf(self) == kAsleep) {
      syscall(SYS_futex, &self->state, FUTEX_WAIT_PRIVATE, kAsleep, NULL);
    }
    if (!ChangeState(self, kOffered, kWorking)) continue;
    // It rounds, and flushes subnormals, as the caller does now.
    __builtin_ia32_ldmxcsr(batch.float_mode);
    RunTasksFrom(self - workers + 1);
    __atomic_store_n(&self->state, kIdle, __ATOMIC_RELEASE);
  }
  return NULL;
}

int YolkStartThread(pthread_t* thread, size_t stack_bytes,
                    void* (*run)(void* argument), void* argument) {
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  // The host may want to hear of a crash.
  const int kFaults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  for (int i = 0; i < 4; ++i) sigdelset(&blocked, kFaults[i]);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const int error = pthread_create(thread, &attributes, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
  return error == 0;
}

// Makes as many of them as it can. A failure is not tried again at every step.
static void WantWorkers(size_t wanted) {
  if (wanted <= most_workers_wanted) return;
  most_workers_wanted = wanted;
  for (; num_workers < wanted && num_workers < kMostWorkers; ++num_workers) {
    struct Worker* worker = &workers[num_workers];
    worker->state = kIdle;
    if (!YolkStartThread(&worker->thread, kWorkerStackBytes, Work, worker)) {
      return;
    }
  }
}

// The child of a fork has none of the threads.
static void ForgetWorkers(void) {
  pthread_mutex_init(&pool_mutex, NULL);
  num_workers = most_workers_wanted = 0;
}

__attribute__((constructor)) static void WatchForks(void) {
  pthread_atfork(NULL, NULL, ForgetWorkers);
}

__attribute__((destructor)) static void StopWorkers(void) {
  if (pthread_mutex_trylock(&pool_mutex) != 0) return;
  for (size_t i = 0; i < num_workers; ++i) Rouse(&workers[i], kStopping);
  for (size_t i = 0; i < num_workers; ++i)
    pthread_join(workers[i].thread, NULL);
  num_workers = most_workers_wanted = 0;
  pthread_mutex_unlock(&pool_mutex);
}

void YolkRunTasks(void (*task)(void* context, size_t index), void* context,
                  size_t tasks, size_t threads) {
  if (threads > tasks) threads = tasks;
  if (threads <= 1 || pthread_mutex_trylock(&pool_mutex) != 0) {
    for (size_t i = 0; i < tasks; ++i) task(context, i);
    return;
  }
  WantWorkers(threads - 1);
  const size_t helpers = threads - 1 < num_workers ? threads - 1 : num_workers;
  batch = (struct Batch){task, context, tasks, helpers + 1,
                         __builtin_ia32_stmxcsr()};
  for (size_t i = 0; i < helpers; ++i) Rouse(&workers[i], kOffered);
  RunTasksFrom(0);
  for (size_t i = 0; i < helpers; ++i) {
    if (ChangeState(&workers[i], kOffered, kIdle)) task(context, i + 1);
  }
  for (size_t i = 0; i < helpers; ++i) {
    while (!SpinWhile(&workers[i], kWorking)) {
    }
  }
  pthread_mutex_unlock(&pool_mutex);
}
