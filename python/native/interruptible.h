// Lets Ctrl-C stop a compilation.

#ifndef YOLK_PYTHON_NATIVE_INTERRUPTIBLE_H_
#define YOLK_PYTHON_NATIVE_INTERRUPTIBLE_H_

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <system_error>
#include <thread>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "python/native/binding.h"
#include "support/cancellation.h"
#include "support/compiler_scope.h"

namespace yolk::python {

// Runs `work`, which gives a StatusOr, on a thread of its own, while this one
// heeds signals. If a handler raises, this returns at once, with that exception
// set. The work then stops as soon as it can, which in LLVM is at its end, so
// it must own all that it uses.
template <typename Work, typename Result = std::invoke_result_t<Work>>
Result Interruptibly(Work work) {
  constexpr std::chrono::milliseconds kPatience(50);
  const auto cancelled = std::make_shared<std::atomic<bool>>(false);
  auto task = std::make_shared<std::packaged_task<Result()>>(
      [cancelled, work = std::move(work)] {
        const CancellableScope cancellable(*cancelled);
        return work();
      });
  std::future<Result> result = task->get_future();
  try {
    std::thread([task]() mutable {
      // It also covers freeing a result that nobody waits for.
      const CompilerScope scope;
      (*std::exchange(task, nullptr))();
    }).detach();
  } catch (const std::system_error&) {
    const WithoutGil without_gil;
    const CompilerScope scope;
    (*task)();
  }
  const auto is_ready = [&] {
    const WithoutGil without_gil;
    return result.wait_for(kPatience) == std::future_status::ready;
  };
  while (!is_ready()) {
    if (PyErr_CheckSignals() == 0) continue;
    *cancelled = true;
    return absl::CancelledError();
  }
  return result.get();
}

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_INTERRUPTIBLE_H_
