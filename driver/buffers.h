// The memory of calls, in the form that Executable::Call takes. Internal.

#ifndef YOLK_DRIVER_BUFFERS_H_
#define YOLK_DRIVER_BUFFERS_H_

#include <cstdint>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "driver/signature.h"
#include "ir/tensor.h"
#include "ir/type.h"
#include "support/memory.h"

namespace yolk::driver {

// The buffer of a late output: see Signature.
class LateOutput {
 public:
  // What a call does to give a result, and to give nothing.
  static void Fill(void* buffer, const ir::Dims& shape, Buffer elements);
  static void Clear(void* buffer, int rank);

  explicit LateOutput(const ir::Type& type)
      : dtype_(type.dtype), words_(type.rank() + 1) {}
  LateOutput(LateOutput&&) = default;
  ~LateOutput() { Release(); }

  void* buffer() { return words_.data(); }

  // The next three give what the last call left, and require that it succeeded.
  ir::Dims shape() const { return {words_.begin(), words_.end() - 1}; }
  absl::StatusOr<ir::Tensor> ToTensor() const;
  // Do this before the next call.
  Buffer Release();

 private:
  void* elements() const;

  ir::DType dtype_;
  std::vector<int64_t> words_;  // Empty once it is moved from.
};

// The buffers for any number of calls on the same inputs.
class Buffers {
 public:
  // `inputs` are those of Signature::WithHidden. Outputs that would not fit in
  // memory are refused before any is allocated.
  static absl::StatusOr<Buffers> For(const Signature& signature,
                                     absl::Span<const ir::Tensor> inputs);

  const void* const* inputs() const { return input_addresses_.data(); }
  // For one call. It frees the late outputs of the one before.
  void* const* NextOutputs();

  // Requires that the last call succeeded.
  absl::StatusOr<std::vector<ir::Tensor>> Results() &&;

 private:
  Buffers() = default;

  std::vector<ir::Tensor> inputs_;
  std::vector<std::variant<ir::Tensor, LateOutput>> outputs_;
  bool has_late_outputs_ = false;
  std::vector<const void*> input_addresses_;
  std::vector<void*> output_addresses_;
};

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_BUFFERS_H_
