// The .npy format, versions 1 to 3, apart from where its bytes are kept.

#ifndef YOLK_DRIVER_NPY_H_
#define YOLK_DRIVER_NPY_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace yolk::driver {

struct ByteStream {
  // Returns the number of bytes read: fewer than `count` only at the end.
  std::function<absl::StatusOr<int64_t>(char* buffer, int64_t count)> read;
  std::optional<int64_t> size;
};

struct Array {
  ir::Tensor tensor;
  // NumPy's name for the stored type, if that was a wider float.
  std::optional<std::string> narrowed_from;
};

// Reads the one array that fills `stream`: of any numeric type, in either byte
// order and either axis order. It is converted to `declared`'s element type,
// which unless it is a float must hold every element, and must have its
// constant extents. With none declared, floats of up to 32 bits give f32 and
// the rest f64, but integers that it might round are refused. A complex array
// needs a declared last axis of 2, which gets its real and imaginary parts.
// Errors do not name the file.
absl::StatusOr<Array> ReadNpy(const ByteStream& stream,
                              const std::optional<ir::Type>& declared);

// What a .npy file has before the bytes of a tensor of this type.
std::string NpyPreamble(const ir::Type& type);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_NPY_H_
