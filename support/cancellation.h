// Stopping a compilation from another thread. Internal.

#ifndef YOLK_SUPPORT_CANCELLATION_H_
#define YOLK_SUPPORT_CANCELLATION_H_

#include <atomic>
#include <utility>

#include "absl/status/status.h"

namespace yolk {

// While one of these lives, setting `flag` cancels what this thread compiles.
class CancellableScope {
 public:
  explicit CancellableScope(const std::atomic<bool>& flag)
      : outer_(std::exchange(flag_, &flag)) {}
  CancellableScope(const CancellableScope&) = delete;
  CancellableScope& operator=(const CancellableScope&) = delete;
  ~CancellableScope() { flag_ = outer_; }

  // Long work calls this between its pieces, and returns any error.
  static absl::Status Check() {
    return flag_ != nullptr && *flag_
               ? absl::CancelledError("the compilation was cancelled")
               : absl::OkStatus();
  }

 private:
  static inline thread_local const std::atomic<bool>* flag_ = nullptr;
  const std::atomic<bool>* const outer_;
};

}  // namespace yolk

#endif  // YOLK_SUPPORT_CANCELLATION_H_
