// The tables that tell the runtime how to run steps, and the kernels and
// constants that they refer to.

#ifndef YOLK_BACKEND_CODEGEN_TABLES_H_
#define YOLK_BACKEND_CODEGEN_TABLES_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "backend/codegen/builder.h"
#include "backend/plan/plan.h"
#include "backend/runtime/program.h"
#include "ir/tensor.h"
#include "support/position.h"

namespace yolk::codegen {

// What some steps need that only a call knows. Each thing is passed to them as
// a further input, and these return its number.
class LateInputs {
 public:
  virtual ~LateInputs() = default;

  virtual int64_t AddRoom(int64_t room) = 0;
  virtual int64_t AddSize(const plan::Step& step, ir::Extent size) = 0;
  // They are consecutive, and it returns the first.
  virtual int64_t AddSizes(const ir::Shape& sizes) = 0;
};

// The plans that it is given must outlive it.
class Tables {
 public:
  Tables(LLVMModuleRef module, const plan::Target& target)
      : target_(target),
        module_(module),
        context_(LLVMGetModuleContext(module)) {}

  // Takes some steps of `plan`, and returns the number of the first. `late` may
  // be null if the plan has no symbols.
  int64_t AddSteps(const plan::Plan& plan, absl::Span<const plan::Step> steps,
                   LateInputs* late = nullptr);
  // A YolkKernel. Equal kernels share one.
  Value FunctionOf(const plan::Kernel& kernel);
  // Returns its offset in YolkProgram::constants.
  int64_t AddConstant(const ir::Tensor& constant);
  // Returns its number in YolkProgram::failure_sites.
  int64_t AddFailureSite(absl::StatusCode code, absl::string_view message,
                         Position position);
  // A constant array of its own, whose contents LLVM can see.
  Value AddGlobal(const std::string& name, absl::string_view bytes);

  // Adds the YolkProgram `symbol`. `procedure` may be null.
  void Finish(const std::string& symbol, int64_t arena_bytes, Value procedure);

 private:
  // The step whose rows are being added.
  struct Source {
    const plan::Plan& plan;
    const plan::Step& step;
    LateInputs* late;
  };

  void AddStep(const Source& source);
  // What a sized field of its rows holds.
  int64_t Sized(const Source& source, ir::Extent value);
  void AddCall(const Source& source, const plan::Kernel& kernel);
  void AddOperand(const Source& source, const plan::Access& access);
  int64_t AddLibraryCall(const plan::Kernel& kernel);
  int64_t AddRoutineCall(const Source& source, const plan::RoutineCall& call);
  int64_t AddMessage(absl::string_view message);
  // These return a place in YolkProgram::kernels.
  int64_t AddFunction(const plan::Kernel& kernel);
  int64_t AddFunction(const plan::RoutineCall& call);
  int64_t AddFunction(const std::vector<int64_t>& key,
                      absl::FunctionRef<void(Builder&)> emit);
  Value Global(const std::string& name, Value contents);

  const plan::Target& target_;
  LLVMModuleRef module_;
  LLVMContextRef context_;

  int threads_ = 1;
  std::vector<YolkStep> steps_;
  std::vector<YolkCall> calls_;
  std::vector<YolkOperand> operands_;
  std::vector<YolkLibraryCall> library_calls_;
  std::vector<YolkRoutineCall> routine_calls_;
  std::vector<YolkFailureSite> failure_sites_;
  std::string constants_;
  absl::flat_hash_map<const void*, int64_t> constant_offsets_;
  Values functions_;
  absl::flat_hash_map<std::vector<int64_t>, int64_t> function_numbers_;
};

// The bytes of a table's rows.
template <typename Row>
absl::string_view BytesOf(const std::vector<Row>& rows) {
  return {reinterpret_cast<const char*>(rows.data()),
          rows.size() * sizeof(Row)};
}

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_TABLES_H_
