#include "tests/backend/harness.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <random>

#include "absl/strings/str_cat.h"
#include "backend/codegen/codegen.h"
#include "backend/plan/flow/planner.h"
#include "backend/plan/flow/printer.h"
#include "backend/plan/planner.h"
#include "backend/plan/printer.h"
#include "ir/control/interpreter.h"
#include "ir/control/walk.h"
#include "ir/sizes.h"
#include "support/memory.h"
#include "support/status_macros.h"
#include "tests/backend/guarded_buffer.h"

namespace yolk::backend_testing {
namespace {

// An output whose type still has symbols is late: see driver::Signature.
int64_t BytesOfBuffer(const ir::Type& type) {
  return type.shape.is_constant() ? type.bytes()
                                  : (type.rank() + 1) * sizeof(int64_t);
}

absl::StatusOr<ir::Tensor> TakeOutput(ir::Type type, void* buffer) {
  Buffer late;
  if (!type.shape.is_constant()) {
    std::copy_n(static_cast<int64_t*>(buffer), type.rank(), type.shape.begin());
    late.reset(buffer = static_cast<void**>(buffer)[type.rank()]);
  }
  YOLK_ASSIGN_OR_RETURN(ir::Tensor result, ir::Tensor::Allocate(type));
  std::memcpy(result.data(), buffer, type.bytes());
  return result;
}

absl::StatusOr<std::vector<ir::Tensor>> CallGuarded(
    const codegen::LoadedObject& code, absl::Span<const ir::Tensor> inputs,
    absl::Span<const ir::Type> outputs, bool at_end) {
  std::deque<GuardedBuffer> buffers;
  std::vector<const void*> sources;
  for (const ir::Tensor& input : inputs) {
    void* data = buffers.emplace_back(input.type().bytes(), at_end).data();
    sources.push_back(std::memcpy(data, input.data(), input.type().bytes()));
  }
  std::vector<void*> destinations;
  destinations.reserve(outputs.size());
  for (const ir::Type& type : outputs) {
    destinations.push_back(
        buffers.emplace_back(BytesOfBuffer(type), at_end).data());
  }
  YOLK_RETURN_IF_ERROR(code.Call(sources.data(), destinations.data()));
  std::vector<ir::Tensor> results;
  for (size_t i = 0; i < destinations.size(); ++i) {
    YOLK_ASSIGN_OR_RETURN(ir::Tensor result,
                          TakeOutput(outputs[i], destinations[i]));
    results.push_back(std::move(result));
  }
  return results;
}

std::vector<ir::Tensor> InputsFor(const ir::Procedure& procedure,
                                  const ir::Sizes& sizes = {}) {
  std::mt19937 random(1);
  std::vector<ir::Tensor> inputs;
  for (const ir::Variable& parameter :
       absl::MakeSpan(procedure.variables).first(procedure.num_parameters)) {
    ir::Tensor input =
        ir::Tensor::Allocate(ir::WithSizes(parameter.type, sizes)).value();
    for (int64_t i = 0, size = input.size(); i < size; ++i) {
      if (ir::IsFloat(parameter.type.dtype)) {
        input.Set(i, 0.5 + 0x1p-32 * random());
      } else {
        input.SetInteger(i, parameter.type.dtype == ir::DType::kBool
                                ? random() % 2
                                : random() % 14 - int64_t{7});
      }
    }
    inputs.push_back(std::move(input));
  }
  for (const auto& [symbol, variable] : procedure.sizes) {
    if (variable < procedure.num_parameters)
      inputs[variable].SetInteger(0, sizes.at(symbol));
  }
  return inputs;
}

absl::StatusOr<std::string> Compile(const ir::Procedure& procedure,
                                    const plan::Target& target) {
  const ir::Program* program = procedure.AsProgram();
  return program ? codegen::EmitObject(plan::MakePlan(*program, target))
                 : codegen::EmitObject(plan::flow::MakePlan(procedure, target));
}

std::string Describe(const ir::Procedure& procedure,
                     const plan::Target& target) {
  const ir::Program* program = procedure.AsProgram();
  return program ? ToString(plan::MakePlan(*program, target))
                 : ToString(plan::flow::MakePlan(procedure, target));
}

absl::StatusOr<std::vector<ir::Tensor>> CallTwice(
    const codegen::LoadedObject& code, const ir::Procedure& procedure,
    absl::Span<const ir::Tensor> inputs, const ir::Sizes& sizes) {
  std::vector<ir::Type> outputs;
  outputs.reserve(procedure.results.size());
  for (const ir::VariableId result : procedure.results)
    outputs.push_back(ir::WithSizes(procedure.variables[result].type, sizes));
  YOLK_ASSIGN_OR_RETURN(auto first, CallGuarded(code, inputs, outputs, false));
  YOLK_ASSIGN_OR_RETURN(const auto second,
                        CallGuarded(code, inputs, outputs, true));
  if (first != second) return absl::InternalError("two calls differ");
  return first;
}

// Empty if there is none beyond rounding.
std::string FindDifference(const ir::Procedure& procedure,
                           absl::Span<const ir::Tensor> got,
                           absl::Span<const ir::Tensor> want) {
  bool has_f32 = false;
  ir::ForEachCompute(procedure.body, [&](const ir::Compute& compute) {
    for (const ir::Node& node : compute.program.nodes)
      has_f32 |= node.type.dtype == ir::DType::kF32;
  });
  const double tolerance = has_f32 ? 1e-4 : 1e-11;
  for (size_t output = 0; output < want.size(); ++output) {
    if (got[output].type() != want[output].type()) {
      return absl::StrCat("out", output, " is ", ToString(got[output].type()),
                          ", not ", ToString(want[output].type()));
    }
    for (int64_t i = 0, size = want[output].size(); i < size; ++i) {
      const double x = got[output].Get(i);
      const double y = want[output].Get(i);
      const bool agree =
          ir::IsFloat(want[output].type().dtype)
              ? x == y || std::abs(x - y) <= tolerance * (std::abs(y) + 0.1) ||
                    (std::isnan(x) && std::isnan(y))
              : got[output].GetInteger(i) == want[output].GetInteger(i);
      if (agree) continue;
      return absl::StrCat("out", output, "[", i, "] is ", x, ", not ", y);
    }
  }
  return "";
}

}  // namespace

std::vector<plan::Cpu> RunnableCpus() {
  std::vector<plan::Cpu> cpus = {plan::Cpu::Host()};
#ifdef __x86_64__
  if (cpus[0].vector_bytes == 32) {
    plan::Cpu wide = plan::Cpu::Named("x86-64-v4").value();
    wide.name = cpus[0].name;
    wide.splits_vectors = true;
    cpus.push_back(wide);
  }
  for (const char* name : {"x86-64-v3", "x86-64"}) {
    const plan::Cpu cpu = plan::Cpu::Named(name).value();
    if (cpu.vector_bytes < cpus[0].vector_bytes) cpus.push_back(cpu);
  }
#endif
  return cpus;
}

plan::Cpu Shrunk(plan::Cpu cpu) {
  cpu.l1_bytes = 1 << 10;
  cpu.l2_bytes = 4 << 10;
  cpu.l3_bytes = 32 << 10;
  cpu.dispatch_cycles = 10;
  return cpu;
}

std::vector<ir::Tensor> SignedInputs(const ir::Program& program) {
  std::vector<ir::Tensor> inputs = RandomInputs(program);
  for (ir::Tensor& x : inputs) {
    for (int64_t i = 0; i < x.size(); ++i) x.Set(i, 2 * (x.Get(i) - 1));
  }
  return inputs;
}

std::vector<ir::Tensor> RandomInputs(const ir::Program& program) {
  return InputsFor(ir::Procedure::Of(program));
}

absl::StatusOr<std::vector<ir::Tensor>> RunCompiled(
    const ir::Program& program, const plan::Target& target,
    absl::Span<const ir::Tensor> inputs) {
  return RunCompiled(ir::Procedure::Of(program), target, inputs);
}

absl::Status CompareWithInterpreter(const ir::Program& program,
                                    const plan::Target& target) {
  return CompareWithInterpreter(ir::Procedure::Of(program), target);
}

absl::StatusOr<std::vector<ir::Tensor>> RunCompiled(
    const ir::Procedure& procedure, const plan::Target& target,
    absl::Span<const ir::Tensor> inputs) {
  YOLK_ASSIGN_OR_RETURN(const std::string object, Compile(procedure, target));
  YOLK_ASSIGN_OR_RETURN(const auto code, codegen::LoadedObject::Load(object));
  ir::Sizes sizes;
  for (const auto& [symbol, variable] : procedure.sizes) {
    if (variable < procedure.num_parameters)
      sizes[symbol] = inputs[variable].GetInteger(0);
  }
  return CallTwice(*code, procedure, inputs, sizes);
}

absl::Status CompareWithInterpreter(const ir::Procedure& procedure,
                                    const plan::Target& target) {
  return CompareAtSizes(procedure, target, {ir::Sizes()});
}

absl::Status CompareAtSizes(const ir::Procedure& procedure,
                            const plan::Target& target,
                            absl::Span<const ir::Sizes> calls) {
  YOLK_ASSIGN_OR_RETURN(const std::string object, Compile(procedure, target));
  YOLK_ASSIGN_OR_RETURN(const auto code, codegen::LoadedObject::Load(object));
  for (const ir::Sizes& sizes : calls) {
    const std::vector<ir::Tensor> inputs = InputsFor(procedure, sizes);
    YOLK_ASSIGN_OR_RETURN(const auto want, ir::Interpret(procedure, inputs));
    YOLK_ASSIGN_OR_RETURN(const auto got,
                          CallTwice(*code, procedure, inputs, sizes));
    std::string difference = FindDifference(procedure, got, want);
    if (difference.empty()) continue;
    for (const auto& [symbol, size] : sizes)
      absl::StrAppend(&difference, "; ", symbol.name, " = ", size);
    return absl::InternalError(
        absl::StrCat(difference, "\n", Describe(procedure, target)));
  }
  return absl::OkStatus();
}

}  // namespace yolk::backend_testing
