#include "support/compiler_scope.h"

#include <pthread.h>

#include <cfenv>
#include <cstdlib>

namespace yolk {
namespace {

// Scopes read it and a fork writes it. A fork that waits keeps new scopes out,
// which std::shared_mutex would not.
constexpr pthread_rwlock_t kUnlocked =
    PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t fork_lock = kUnlocked;

thread_local int depth = 0;

// A user's rule or sink may fork from inside a scope, and cannot wait for it.
void ExcludeOthers() {
  if (depth == 0) pthread_rwlock_wrlock(&fork_lock);
}

void AdmitOthers() {
  if (depth == 0) pthread_rwlock_unlock(&fork_lock);
}

// The child releases its own hold, and then forgets the threads that it lacks.
void ForgetOthers() {
  pthread_rwlock_unlock(&fork_lock);
  fork_lock = kUnlocked;
  if (depth > 0) pthread_rwlock_rdlock(&fork_lock);
}

[[gnu::constructor]] void WatchForks() {
  pthread_atfork(ExcludeOthers, AdmitOthers, ForgetOthers);
}

}  // namespace

CompilerScope::CompilerScope() {
  if (depth++ == 0) pthread_rwlock_rdlock(&fork_lock);
  std::fegetenv(&hosts_mode_);
  std::fesetenv(FE_DFL_ENV);
}

CompilerScope::~CompilerScope() {
  std::fesetenv(&hosts_mode_);
  if (--depth == 0) pthread_rwlock_unlock(&fork_lock);
}

void CompilerScope::PrepareForExit() {
  // LLVM registers a destructor when it first uses an object, and the last to
  // be registered runs first. So ours comes after the work that is under way.
  ExcludeOthers();
  std::atexit([] {
    ExcludeOthers();
    ++depth;
  });
  AdmitOthers();
}

}  // namespace yolk
