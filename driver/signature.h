// What a compiled program takes and gives.

#ifndef YOLK_DRIVER_SIGNATURE_H_
#define YOLK_DRIVER_SIGNATURE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/control/procedure.h"
#include "ir/extent.h"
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

  // Of all the inputs and outputs, with each symbol at its typical value, and
  // at its least. They may be beyond any integer.
  double BufferBytes() const;
  double LeastBufferBytes() const;

  bool IsLate(int output) const;
  // The symbol that has the value of a parameter, or null.
  const ir::Symbol* SizeIn(int parameter) const;
  // Whether a parameter is a size that is an extent of another, as `n` is in
  // `X<n, 64>`.
  bool IsHidden(int parameter) const;

  // One tensor for each parameter, from one for each that is not hidden. Fails
  // unless their types fit.
  absl::StatusOr<std::vector<ir::Tensor>> WithHidden(
      absl::Span<const ir::Tensor> inputs) const;

  // The sizes of a call, from its buffer for each parameter. Fails if one is
  // below its least value, or gives a buffer a shape that cannot be.
  absl::StatusOr<ir::Sizes> SizesOf(const void* const* inputs) const;

  std::vector<ir::Parameter> parameters;
  // The arguments of `print` in order, then main's results.
  std::vector<ir::Type> outputs;
  int num_printed = 0;
  std::vector<ir::SizeBinding> sizes;  // Those that parameters give.
};

// Internal. Gives each extent of `declared` that is a symbol, and has no value
// yet, that of `actual`. It does nothing if their ranks differ.
void LearnSizes(const ir::Shape& declared, const ir::Dims& actual,
                ir::Sizes& sizes);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_SIGNATURE_H_
