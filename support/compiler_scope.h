#ifndef YOLK_SUPPORT_COMPILER_SCOPE_H_
#define YOLK_SUPPORT_COMPILER_SCOPE_H_

#include <cfenv>

namespace yolk {

// Shields the compiler from the process that it is a guest in. Internal. While
// one of these lives:
//
// - This thread has the default floating-point mode. A host may flush
//   subnormals or round upward, and what is folded now is cached for others.
// - A `fork` on another thread waits, so that its child inherits none of the
//   locks of LLVM or of the cache.
//
// They nest. Do not wait inside one for a thread that may be about to fork.
class CompilerScope {
 public:
  CompilerScope();
  CompilerScope(const CompilerScope&) = delete;
  CompilerScope& operator=(const CompilerScope&) = delete;
  ~CompilerScope();

  // Waits for the scopes that other threads are in, and makes `exit` keep them
  // out of new ones before it destroys LLVM's objects. Call it before `exit`.
  static void PrepareForExit();

 private:
  std::fenv_t hosts_mode_;
};

}  // namespace yolk

#endif  // YOLK_SUPPORT_COMPILER_SCOPE_H_
