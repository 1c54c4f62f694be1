#include "cli/print_tensor.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "ir/spelling/constants.h"
#include "ir/view.h"
#include "support/status_macros.h"

namespace yolk::cli {
namespace {

constexpr int64_t kLargestWholeResult = 1000;
// Six decimals show fewer than three digits of anything smaller.
constexpr double kLeastFixed = 1e-4;
constexpr size_t kBufferBytes = 1 << 16;

class TensorPrinter {
 public:
  TensorPrinter(Console& console, const ir::Tensor& tensor, bool abridge,
                Notation notation)
      : console_(console),
        tensor_(tensor),
        shape_(tensor.shape()),
        strides_(ir::View::Dense(shape_).strides.constants()),
        abridge_(abridge),
        notation_(notation) {}

  absl::Status Print(bool end_line) && {
    YOLK_RETURN_IF_ERROR(PrintPart(0, 0));
    if (end_line && rank() < 2) buffer_ += '\n';
    return console_.Print(buffer_);
  }

 private:
  int rank() const { return tensor_.type().rank(); }

  // How many steps of `axis` are shown: 72 elements at most, at any rank.
  int64_t Shown(int axis) const {
    if (!abridge_) return shape_[axis];
    if (axis >= rank() - 2) return 6;
    return axis == rank() - 3 ? 2 : 1;
  }

  absl::Status PrintPart(int axis, int64_t offset) {
    if (buffer_.size() >= kBufferBytes) {
      YOLK_RETURN_IF_ERROR(console_.Print(buffer_));
      buffer_.clear();
    }
    if (axis == rank()) {
      AppendElement(offset);
      return absl::OkStatus();
    }
    const bool is_last = axis == rank() - 1;
    const int64_t extent = shape_[axis];
    const int64_t skipped = extent - Shown(axis);
    for (int64_t i = 0; i < extent; ++i) {
      if (skipped > 0 && i == (Shown(axis) + 1) / 2) {
        buffer_ += is_last ? "... " : "...\n";
        i += skipped - 1;
        continue;
      }
      YOLK_RETURN_IF_ERROR(PrintPart(axis + 1, offset + i * strides_[axis]));
      if (!is_last) buffer_ += '\n';
    }
    return absl::OkStatus();
  }

  void AppendElement(int64_t offset) {
    if (!IsFloat(tensor_.type().dtype)) {
      absl::StrAppend(&buffer_, ir::spelling::IntegerText(tensor_, offset),
                      " ");
      return;
    }
    const double value = tensor_.Get(offset);
    const bool is_small = notation_ == Notation::kExponentIfSmall &&
                          value != 0 && std::abs(value) < kLeastFixed;
    char text[320];  // The largest double has 309 digits.
    // The sign of a NaN is left open, and would differ between optimizers.
    const auto end = std::to_chars(
        text, std::end(text), std::isnan(value) ? NAN : value,
        is_small ? std::chars_format::scientific : std::chars_format::fixed, 6);
    buffer_.append(text, end.ptr).push_back(' ');
  }

  Console& console_;
  const ir::Tensor& tensor_;
  const ir::Dims shape_;
  const ir::Dims strides_;
  const bool abridge_;
  const Notation notation_;
  std::string buffer_;
};

// An empty tensor can still have many rows.
bool IsLarge(const ir::Type& type) {
  int64_t steps = 1;
  for (const int64_t extent : type.shape.constants())
    steps *= std::max<int64_t>(extent, 1);
  return steps > kLargestWholeResult;
}

}  // namespace

absl::Status PrintInFull(Console& console, absl::Span<const ir::Tensor> tensors,
                         bool end_lines) {
  for (const ir::Tensor& tensor : tensors) {
    YOLK_RETURN_IF_ERROR(
        TensorPrinter(console, tensor, /*abridge=*/false, Notation::kFixed)
            .Print(end_lines));
  }
  return absl::OkStatus();
}

absl::Status PrintResults(Console& console,
                          absl::Span<const ir::Tensor> results,
                          Notation notation) {
  for (size_t i = 0; i < results.size(); ++i) {
    const ir::Type& type = results[i].type();
    const bool abridge = IsLarge(type);
    if (abridge || (results.size() > 1 && console.output_is_terminal())) {
      YOLK_RETURN_IF_ERROR(
          console.Print(absl::StrCat("# out", i, ir::ToString(type), "\n")));
    }
    YOLK_RETURN_IF_ERROR(TensorPrinter(console, results[i], abridge, notation)
                             .Print(/*end_line=*/true));
  }
  return absl::OkStatus();
}

}  // namespace yolk::cli
