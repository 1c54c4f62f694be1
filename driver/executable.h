// A compiled program.

#ifndef YOLK_DRIVER_EXECUTABLE_H_
#define YOLK_DRIVER_EXECUTABLE_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "driver/signature.h"  // IWYU pragma: export
#include "ir/tensor.h"

namespace yolk::driver {

// Internal: one way of running a program, under the contract of Call below.
class Runner {
 public:
  virtual ~Runner() = default;
  virtual absl::Status Call(const void* const* inputs,
                            void* const* outputs) const = 0;
  virtual int64_t fallbacks() const { return 0; }
  virtual bool IsBrief() const { return false; }
  // Requires an output and an input of the same element type and count.
  virtual bool MayOverwrite(int /*output*/, int /*input*/) const {
    return false;
  }
};

// Copies share the code, which is freed with the last of them. Any number of
// threads may call one Executable at once.
class Executable {
 public:
  Executable(Signature signature, std::shared_ptr<const Runner> runner)
      : signature_(std::move(signature)), runner_(std::move(runner)) {}

  const Signature& signature() const { return signature_; }

  // Takes one row-major buffer per parameter and per output, each aligned for
  // its element type. An output overlaps no other buffer, but see MayOverwrite.
  // The sizes among the inputs must be ones that Signature::SizesOf accepts.
  // Fails with the program's own errors, such as an index out of range, if an
  // InterruptibleScope stops it, or if memory for temporaries runs out.
  // Compiled code keeps that memory, so beside its late outputs a call
  // allocates only when its sizes are larger, or more calls are under way, than
  // before.
  absl::Status Call(const void* const* inputs, void* const* outputs) const {
    return runner_->Call(inputs, outputs);
  }

  // Whether Call may be given one buffer as both `output` and `input`, if that
  // overlaps no other input. Any such pairs may be used together, each with an
  // output and an input of its own. A call that fails leaves that buffer as it
  // was. False for numbers out of range.
  bool MayOverwrite(int output, int input) const;

  // Whether every call should be over within microseconds.
  bool IsBrief() const { return runner_->IsBrief(); }

  // Takes a tensor for each parameter that is not hidden. Checks their types,
  // reads the sizes from their shapes, allocates the outputs and calls.
  absl::StatusOr<std::vector<ir::Tensor>> Run(
      absl::Span<const ir::Tensor> inputs) const;

  // How many calls of this and its copies have failed a guard, and so computed
  // the program, or a block of it, as written.
  int64_t fallbacks() const { return runner_->fallbacks(); }

 private:
  Signature signature_;
  std::shared_ptr<const Runner> runner_;
};

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_EXECUTABLE_H_
