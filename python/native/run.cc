#include "python/native/run.h"

#include <chrono>
#include <cstdint>
#include <optional>

#include "absl/container/fixed_array.h"
#include "absl/status/status.h"
#include "driver/buffers.h"
#include "driver/executable.h"
#include "ir/type.h"
#include "python/native/ndarray.h"
#include "python/native/signal_watch.h"
#include "python/native/tunings.h"

namespace yolk::python {
namespace {

union Number {
  double real;
  int64_t integer;
};

struct Late {
  PyObject* dtype;
  int64_t element_bytes;
  driver::LateOutput output;
};

absl::Status Call(const driver::Executable& executable, void* const* inputs,
                  void* const* outputs, Frame& frame) {
  // It keeps the GIL, which a busy thread would take 5 ms to give back.
  if (executable.IsBrief()) return executable.Call(inputs, outputs);
  const int64_t fallbacks = executable.fallbacks();
  absl::Status status;
  {
    const SignalWatch watch;
    status = executable.Call(inputs, outputs);
  }
  if (executable.fallbacks() != fallbacks) frame.fell_back = true;
  return status;
}

absl::Status Call(Tunings& tunings, void* const* inputs, void* const* outputs,
                  Frame& frame) {
  const std::optional<Tunings::Choice> choice = tunings.Choose(inputs);
  if (!choice) return absl::CancelledError();  // An exception is set.
  if (!choice->is_far) return Call(*choice->executable, inputs, outputs, frame);
  const auto start = std::chrono::steady_clock::now();
  absl::Status status = Call(*choice->executable, inputs, outputs, frame);
  tunings.CountFarCall(std::chrono::steady_clock::now() - start);
  return status;
}

Owned ArraysOf(std::vector<Late>& late) {
  std::vector<Owned> arrays;
  for (auto& [dtype, element_bytes, output] : late) {
    const ir::Dims shape = output.shape();
    arrays.push_back(AdoptArray(dtype, shape, element_bytes, output.Release()));
    if (arrays.back() == nullptr) return nullptr;
  }
  return ToPython(arrays);
}

}  // namespace

PyObject* Run(Operands x, PyObject* code, const std::vector<Formula>& offsets) {
  Tunings* tunings = Class<Tunings>::Get(code);
  const driver::Executable* executable = nullptr;
  if (tunings == nullptr && !FromPython(code, executable)) return nullptr;
  const driver::Signature& signature =
      tunings != nullptr ? tunings->signature() : executable->signature();

  absl::FixedArray<void*, 64> inputs(offsets.size());
  absl::FixedArray<Number, 64> numbers(offsets.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (const Ndarray* array = Ndarray::Of(x[i])) {
      inputs[i] = array->data + x.Evaluate(offsets[i]);
      continue;
    }
    const bool is_size = signature.parameters[i].type.dtype == ir::DType::kI64;
    if (!(is_size ? FromPython(x[i], numbers[i].integer)
                  : FromPython(x[i], numbers[i].real))) {
      return nullptr;
    }
    inputs[i] = &numbers[i];
  }

  absl::FixedArray<void*, 64> outputs(signature.outputs.size());
  std::vector<Late> late;
  for (size_t i = 0; i < outputs.size(); ++i) {
    PyObject* operand = x[inputs.size() + i];
    if (const Ndarray* array = Ndarray::Of(operand)) {
      outputs[i] = array->data;
      continue;
    }
    const ir::Type& type = signature.outputs[i];
    late.push_back({operand, ir::SizeOf(type.dtype), driver::LateOutput(type)});
    outputs[i] = late.back().output.buffer();
  }

  const absl::Status status =
      tunings != nullptr
          ? Call(*tunings, inputs.data(), outputs.data(), x.frame())
          : Call(*executable, inputs.data(), outputs.data(), x.frame());
  return (status.ok() && !late.empty() ? ArraysOf(late) : ToPython(status))
      .release();
}

}  // namespace yolk::python
