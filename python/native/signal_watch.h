// Lets Ctrl-C stop a call.

#ifndef YOLK_PYTHON_NATIVE_SIGNAL_WATCH_H_
#define YOLK_PYTHON_NATIVE_SIGNAL_WATCH_H_

#include <chrono>
#include <optional>

#include "python/native/binding.h"
#include "support/interruptible_scope.h"

namespace yolk::python {

// Lets other threads run while it lives. A call's loops take the GIL back now
// and then to run signal handlers. If one raises, the call fails, with that
// exception set.
class SignalWatch {
 public:
  // Whether a handler has raised.
  bool operator()() const {
    const Clock::time_point now = Clock::now();
    if (!due_) due_ = now + kPatience;
    if (now < *due_) return false;
    without_gil_.reset();
    const bool raised = PyErr_CheckSignals() != 0;
    without_gil_.emplace();
    due_ = Clock::now() + kPatience;
    return raised;
  }

 private:
  using Clock = std::chrono::steady_clock;
  // Taking the GIL from a busy thread means waiting 5 ms.
  static constexpr std::chrono::milliseconds kPatience{200};

  mutable std::optional<WithoutGil> without_gil_{std::in_place};
  mutable std::optional<Clock::time_point> due_;
  const InterruptibleScope scope_{*this};
};

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_SIGNAL_WATCH_H_
