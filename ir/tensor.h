#ifndef YOLK_IR_TENSOR_H_
#define YOLK_IR_TENSOR_H_

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/type.h"

namespace yolk::ir {

// A row-major array, aligned to a cache line. Copies share their elements, so
// write only to a tensor that has not been handed on.
class Tensor {
 public:
  // Uninitialized. Fails if the type has symbols, or there is not that much
  // memory.
  static absl::StatusOr<Tensor> Allocate(Type type);
  // Rounds `values` to the element type. Requires one value per element.
  static Tensor Of(Type type, absl::Span<const double> values);
  static Tensor Scalar(DType dtype, double value) {
    return Of({dtype, {}}, {value});
  }

  // Converts as SetInteger does. Requires one value per element.
  static Tensor OfIntegers(Type type, absl::Span<const int64_t> values);

  const Type& type() const { return type_; }
  Dims shape() const { return type_.shape.constants(); }
  int64_t size() const { return type_.elements(); }

  // Never null, even with no elements.
  void* data() { return elements_.get(); }
  const void* data() const { return elements_.get(); }
  absl::string_view bytes() const {
    return {static_cast<const char*>(data()),
            static_cast<size_t>(type_.bytes())};
  }

  // Rounds an integer that no double holds.
  double Get(int64_t index) const;
  // Converts `value` as a cast does: see Function::kToF32.
  void Set(int64_t index, double value);

  // Requires a type that is no float. A u64 comes as its bits.
  int64_t GetInteger(int64_t index) const;
  // Wraps `value` around to an integer type, and converts it to any other.
  void SetInteger(int64_t index, int64_t value);

  // Converts element `from` of `source`, as a cast does.
  void SetFrom(int64_t index, const Tensor& source, int64_t from);

  // The value that all elements have, bit for bit, if there is one and a double
  // holds it exactly.
  std::optional<double> Uniform() const;

  // The same elements under a shape of as many.
  Tensor Reshaped(Shape shape) const {
    return {{type_.dtype, std::move(shape)}, elements_};
  }

  // By type and bits: the two zeros differ, and a NaN equals itself.
  bool operator==(const Tensor& other) const {
    return type_ == other.type_ &&
           (elements_ == other.elements_ || bytes() == other.bytes());
  }
  template <typename H>
  friend H AbslHashValue(H h, const Tensor& tensor) {
    return H::combine(std::move(h), tensor.type_, tensor.bytes());
  }

 private:
  Tensor(Type type, std::shared_ptr<void> elements)
      : type_(std::move(type)), elements_(std::move(elements)) {}

  Type type_;
  std::shared_ptr<void> elements_;
};

}  // namespace yolk::ir

#endif  // YOLK_IR_TENSOR_H_
