// Stopping a call whose loops run on and on.

#ifndef YOLK_SUPPORT_INTERRUPTIBLE_SCOPE_H_
#define YOLK_SUPPORT_INTERRUPTIBLE_SCOPE_H_

#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace yolk {

// While one of these lives, the loops of any call that this thread makes ask
// `should_stop` on this thread, many times a second. If it says so, the call
// fails with kCancelled, and its results are unspecified.
class InterruptibleScope {
 public:
  // `should_stop` must outlive the scope.
  explicit InterruptibleScope(absl::FunctionRef<bool()> should_stop)
      : should_stop_(should_stop), outer_(std::exchange(current_, this)) {}
  InterruptibleScope(const InterruptibleScope&) = delete;
  InterruptibleScope& operator=(const InterruptibleScope&) = delete;
  ~InterruptibleScope() { current_ = outer_; }

  // Internal.
  static bool ShouldStop() {
    return current_ != nullptr && current_->should_stop_();
  }
  static absl::Status Interrupted() {
    return absl::CancelledError("the call was interrupted");
  }

 private:
  static inline thread_local const InterruptibleScope* current_ = nullptr;
  const absl::FunctionRef<bool()> should_stop_;
  const InterruptibleScope* const outer_;
};

}  // namespace yolk

#endif  // YOLK_SUPPORT_INTERRUPTIBLE_SCOPE_H_
