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
#include "ir/control/procedure.h"
#include "ir/program.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace yolk::driver {

// Sizes that only a call knows:
//
// - A symbol in a parameter's type has the value of a further parameter, an i64
//   scalar. So has one in an output's type, if the inputs decide it.
// - Any other output is *late*. Its buffer is an int64_t for each axis, which
//   gets its extent, and then a pointer, which gets memory from malloc that the
//   caller frees. A call that fails leaves the pointer null.
struct Signature {
  static Signature Of(const ir::Program& program);
  static Signature Of(const ir::Procedure& procedure);

  // Of all the inputs and outputs. It may be beyond any integer.
  double BufferBytes() const;

  bool IsLate(int output) const;

  std::vector<ir::Parameter> parameters;
  // The arguments of `print` in order, then main's results.
  std::vector<ir::Type> outputs;
  int num_printed = 0;
  std::vector<ir::SizeBinding> sizes;  // Those that parameters give.
};

// The buffers of some tensors, as Executable::Call takes them.
struct Addresses {
  Addresses(absl::Span<const ir::Tensor> input_tensors,
            std::vector<ir::Tensor>& output_tensors);

  std::vector<const void*> inputs;
  std::vector<void*> outputs;
};

// Internal: one way of running a program, under the contract of Call below.
class Runner {
 public:
  virtual ~Runner() = default;
  virtual absl::Status Call(const void* const* inputs,
                            void* const* outputs) const = 0;
  virtual int64_t fallbacks() const { return 0; }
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
  // Fails with the program's own errors, such as an index out of range, if an
  // InterruptibleScope stops it, or if memory for temporaries runs out.
  // Compiled code keeps that memory, so a call allocates only when more are
  // under way at once than ever before.
  absl::Status Call(const void* const* inputs, void* const* outputs) const {
    return runner_->Call(inputs, outputs);
  }

  // Whether Call may be given one buffer as both `output` and `input`, if that
  // overlaps no other input. Any such pairs may be used together, each with an
  // output and an input of its own. A call that fails leaves that buffer as it
  // was. False for numbers out of range.
  bool MayOverwrite(int output, int input) const;

  // Checks the types of `inputs`, allocates the outputs and calls.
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
