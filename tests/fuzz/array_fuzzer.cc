// .npy and .npz files.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "driver/npy.h"
#include "driver/npz.h"
#include "support/check.h"

namespace yolk::driver {
namespace {

absl::StatusOr<Array> ReadBytes(absl::string_view bytes,
                                const std::optional<ir::Type>& declared = {}) {
  const auto read = [&](char* buffer, int64_t count) {
    count = std::min<int64_t>(count, bytes.size());
    std::copy_n(bytes.data(), count, buffer);
    bytes.remove_prefix(count);
    return count;
  };
  return ReadNpy({read, bytes.size()}, declared);
}

// Whatever was read can be written and read again.
void CheckRoundTrip(const absl::StatusOr<Array>& array) {
  if (!array.ok()) return;
  const ir::Tensor& tensor = array->tensor;
  const std::string written =
      NpyPreamble(tensor.type()) + std::string(tensor.bytes());
  YOLK_CHECK(ReadBytes(written).value().tensor == tensor);
}

void Fuzz(const std::string& bytes) {
  CheckRoundTrip(ReadBytes(bytes));
  // The shape of the seeds, whose elements are then converted or taken apart.
  CheckRoundTrip(ReadBytes(bytes, ir::Type{ir::DType::kI32, {2, 3, 2}}));
  CheckRoundTrip(ReadBytes(bytes, ir::Type{ir::DType::kF32, {2, 3, 2, 2}}));
  const absl::StatusOr<NpzReader> archive = NpzReader::FromBytes("f", bytes);
  for (int i = 0; archive.ok() && i < std::ssize(archive->names()); ++i) {
    CheckRoundTrip(archive->Read(i, std::nullopt));
  }
}

}  // namespace
}  // namespace yolk::driver

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  yolk::driver::Fuzz(std::string(data, data + size));
  return 0;
}
