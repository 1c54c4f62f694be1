#include "driver/buffers.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <iterator>
#include <utility>

#include "ir/sizes.h"
#include "support/status_macros.h"

namespace yolk::driver {
namespace {

void SetPointer(void* buffer, int rank, void* elements) {
  std::memcpy(static_cast<int64_t*>(buffer) + rank,
              static_cast<const void*>(&elements), sizeof elements);
}

}  // namespace

void LateOutput::Fill(void* buffer, const ir::Dims& shape, Buffer elements) {
  std::ranges::copy(shape, static_cast<int64_t*>(buffer));
  SetPointer(buffer, shape.size(), elements.release());
}

void LateOutput::Clear(void* buffer, int rank) {
  SetPointer(buffer, rank, nullptr);
}

void* LateOutput::elements() const {
  return std::bit_cast<void*>(words_.back());
}

absl::StatusOr<ir::Tensor> LateOutput::ToTensor() const {
  YOLK_ASSIGN_OR_RETURN(ir::Tensor tensor,
                        ir::Tensor::Allocate({dtype_, shape()}));
  std::copy_n(static_cast<const char*>(elements()), tensor.type().bytes(),
              static_cast<char*>(tensor.data()));
  return tensor;
}

Buffer LateOutput::Release() {
  if (words_.empty()) return nullptr;
  Buffer released(elements());
  words_.back() = 0;
  return released;
}

absl::StatusOr<Buffers> Buffers::For(const Signature& signature,
                                     absl::Span<const ir::Tensor> inputs) {
  Buffers buffers;
  YOLK_ASSIGN_OR_RETURN(buffers.inputs_, signature.WithHidden(inputs));
  for (const ir::Tensor& input : buffers.inputs_)
    buffers.input_addresses_.push_back(input.data());
  YOLK_ASSIGN_OR_RETURN(const ir::Sizes sizes,
                        signature.SizesOf(buffers.inputs()));

  std::vector<ir::Type> types;
  double bytes = 0;
  for (const ir::Type& output : signature.outputs) {
    const ir::Type& type = types.emplace_back(ir::WithSizes(output, sizes));
    if (type.shape.is_constant()) bytes += type.bytes();
  }
  // Without sizes, compiling has checked this.
  if (!sizes.empty())
    YOLK_RETURN_IF_ERROR(CheckMemory("the program's output", bytes));

  for (int i = 0; i < std::ssize(types); ++i) {
    if (signature.IsLate(i)) {
      LateOutput late(types[i]);
      buffers.output_addresses_.push_back(late.buffer());
      buffers.outputs_.emplace_back(std::move(late));
      buffers.has_late_outputs_ = true;
    } else {
      YOLK_ASSIGN_OR_RETURN(ir::Tensor output, ir::Tensor::Allocate(types[i]));
      buffers.output_addresses_.push_back(output.data());
      buffers.outputs_.emplace_back(std::move(output));
    }
  }
  return buffers;
}

void* const* Buffers::NextOutputs() {
  if (has_late_outputs_) {
    for (auto& output : outputs_) {
      if (auto* late = std::get_if<LateOutput>(&output)) late->Release();
    }
  }
  return output_addresses_.data();
}

absl::StatusOr<std::vector<ir::Tensor>> Buffers::Results() && {
  std::vector<ir::Tensor> results;
  for (auto& output : outputs_) {
    if (auto* late = std::get_if<LateOutput>(&output)) {
      YOLK_ASSIGN_OR_RETURN(ir::Tensor result, late->ToTensor());
      late->Release();
      results.push_back(std::move(result));
    } else {
      results.push_back(std::get<ir::Tensor>(std::move(output)));
    }
  }
  return results;
}

}  // namespace yolk::driver
