// Any subscripts, on operands of any shapes, give an error or a product, which
// agrees with a plain loop over all the labels.

#include <fuzzer/FuzzedDataProvider.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ir/numpy/array_builder.h"
#include "ir/numpy/einsum_labels.h"
#include "ir/numpy/products.h"
#include "ir/program.h"
#include "ir/tensor.h"
#include "support/check.h"

namespace yolk::ir::numpy {
namespace {

constexpr int kMaxOperands = 14;  // Past ten, the order is found another way.
constexpr int64_t kMaxSteps = 256;

// Where an array with `labels` on its axes has the element for `indices`.
int64_t Offset(const Dims& shape, const Dims& labels, const Dims& indices) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    offset = offset * shape[axis] + indices[labels[axis]] % shape[axis];
  }
  return offset;
}

void CheckValues(const EinsumLabels& labels,
                 const std::vector<Tensor>& operands, const Tensor& result) {
  std::vector<double> want(result.size());
  for (int64_t step = 0; step < NumElements(labels.extents).constant();
       ++step) {
    Dims indices;
    int64_t rest = step;
    for (const int64_t extent : labels.extents.constants()) {
      indices.push_back(rest % extent);
      rest /= extent;
    }
    double term = 1;
    for (size_t i = 0; i < operands.size(); ++i) {
      term *= operands[i].Get(
          Offset(operands[i].shape(), labels.operands[i], indices));
    }
    want[Offset(result.shape(), labels.result, indices)] += term;
  }
  for (int64_t i = 0; i < result.size(); ++i) {
    YOLK_CHECK(result.Get(i) == want[i]);
  }
}

void Fuzz(FuzzedDataProvider& bytes) {
  Builder builder;
  ArrayBuilder b(builder);
  std::vector<Type> types(bytes.ConsumeIntegralInRange(1, kMaxOperands));
  std::vector<Tensor> operands;
  std::vector<ValueId> values;
  for (Type& type : types) {
    type.shape.resize(bytes.ConsumeIntegralInRange(0, 4));
    for (Extent& extent : type.shape) {
      extent = bytes.ConsumeIntegralInRange(0, 3);
    }
    Tensor& operand = operands.emplace_back(*Tensor::Allocate(type));
    // Small whole numbers, so that every order gives the same bits.
    for (int64_t i = 0; i < operand.size(); ++i) {
      operand.Set(i, (i + values.size()) % 5 + 1);
    }
    values.push_back(b.Constant(operand));
  }
  const std::string subscripts = bytes.ConsumeRemainingBytesAsString();
  const ValueOr product = Einsum(b, subscripts, values);
  if (!product.ok()) return;
  const EinsumLabels labels = ParseEinsum(subscripts, types).value();
  double steps = 1;
  for (const int64_t extent : labels.extents.constants())
    steps *= extent + (extent == 0);
  if (steps <= kMaxSteps)
    CheckValues(labels, operands, b.Known(*product).value());
}

}  // namespace
}  // namespace yolk::ir::numpy

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider bytes(data, size);
  yolk::ir::numpy::Fuzz(bytes);
  return 0;
}
