// Tensors as text: each element and a space, and a newline after each step of
// every axis but the last. A float is written as `%f`, an integer in decimal,
// and a boolean as 0 or 1.

#ifndef YOLK_CLI_PRINT_TENSOR_H_
#define YOLK_CLI_PRINT_TENSOR_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "cli/console.h"
#include "ir/tensor.h"

namespace yolk::cli {

enum class Notation : uint8_t {
  kFixed,
  kExponentIfSmall,  // `%e` where `%f` would show little but zeros.
};

// As `print` does: in full. With `end_lines`, a value of rank 0 or 1 is
// followed by a newline too.
absl::Status PrintInFull(Console& console, absl::Span<const ir::Tensor> tensors,
                         bool end_lines = true);

// Shows only the edges of a large tensor, under a line with its name and type.
// On a terminal each of several results gets such a line.
absl::Status PrintResults(Console& console,
                          absl::Span<const ir::Tensor> results,
                          Notation notation = Notation::kFixed);

}  // namespace yolk::cli

#endif  // YOLK_CLI_PRINT_TENSOR_H_
