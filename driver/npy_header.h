// The text at the start of a .npy file, which is a Python dictionary:
//
//   {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }

#ifndef YOLK_DRIVER_NPY_HEADER_H_
#define YOLK_DRIVER_NPY_HEADER_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/type.h"

namespace yolk::driver {

struct NpyHeader {
  std::string descr;  // Byte order, kind and size, as in "<f8".
  bool fortran_order = false;
  ir::Dims shape;  // Within the limits of ir::CheckShape.
};

absl::StatusOr<NpyHeader> ParseNpyHeader(absl::string_view text);

// The dictionary alone, with no padding.
std::string FormatNpyHeader(const ir::Type& type);

// NumPy's `dtype.kind`.
char KindLetter(ir::DType dtype);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_NPY_HEADER_H_
