#include "driver/checked.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/container/fixed_array.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "backend/runtime/verdict.h"
#include "ir/failure.h"
#include "support/status_macros.h"

namespace yolk::driver {
namespace {

// A call with no more outputs and readings than this allocates nothing.
constexpr size_t kInlineOutputs = 512;

// It overwrites no input, since the fallback needs them all.
class CheckedRunner : public Runner {
 public:
  CheckedRunner(Executable regrouped, guard::Formula verdict,
                FallbackCompiler compile)
      : regrouped_(std::move(regrouped)),
        verdict_(std::move(verdict)),
        compile_(std::move(compile)) {}
  ~CheckedRunner() override { delete fallback_.load(); }

  absl::Status Call(const void* const* inputs,
                    void* const* outputs) const override {
    absl::FixedArray<YolkReading, kInlineOutputs> readings(
        verdict_.num_readings);
    absl::FixedArray<void*, kInlineOutputs> all(
        regrouped_.signature().outputs.size());
    void** next =
        std::copy_n(outputs, all.size() - readings.size(), all.data());
    for (YolkReading& reading : readings) *next++ = &reading;

    absl::Status status = regrouped_.Call(inputs, all.data());
    // Regrouping may solve with a singular matrix that was never written.
    const bool stands =
        status.ok() ? verdict_.Holds(readings) : !ir::PositionOfFailure(status);
    if (stands) return status;
    fallbacks_.fetch_add(1, std::memory_order_relaxed);
    const absl::StatusOr<const Executable*> fallback = Fallback();
    status =
        fallback.ok() ? (*fallback)->Call(inputs, outputs) : fallback.status();
    if (!absl::IsResourceExhausted(status)) return status;
    return absl::ResourceExhaustedError(absl::StrCat(
        "these inputs fail a guard, so the program must run as written, but ",
        status.message()));
  }

  int64_t fallbacks() const override {
    return fallbacks_.load(std::memory_order_relaxed);
  }

 private:
  // Threads that race both compile. A lock could stay held across a fork.
  absl::StatusOr<const Executable*> Fallback() const {
    const Executable* known = fallback_.load();
    if (known != nullptr) return known;
    YOLK_ASSIGN_OR_RETURN(Executable compiled, compile_());
    auto made = std::make_unique<const Executable>(std::move(compiled));
    return fallback_.compare_exchange_strong(known, made.get()) ? made.release()
                                                                : known;
  }

  const Executable regrouped_;
  const guard::Formula verdict_;
  const FallbackCompiler compile_;
  mutable std::atomic<const Executable*> fallback_ = nullptr;  // Owned.
  mutable std::atomic<int64_t> fallbacks_ = 0;
};

}  // namespace

Executable Checked(Executable regrouped, guard::Formula verdict,
                   FallbackCompiler fallback) {
  Signature signature = regrouped.signature();
  signature.outputs.resize(signature.outputs.size() - verdict.num_readings);
  return {std::move(signature),
          std::make_shared<CheckedRunner>(
              std::move(regrouped), std::move(verdict), std::move(fallback))};
}

}  // namespace yolk::driver
