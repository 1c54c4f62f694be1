// Links an object into this process with ORC.

#include <llvm-c/LLJIT.h>
#include <llvm-c/Orc.h>

#include <utility>

#include "backend/codegen/codegen.h"
#include "backend/codegen/llvm_support.h"
#include "backend/runtime/runtime.h"
#include "ir/failure.h"
#include "ir/ops/foreign.h"
#include "support/compiler_scope.h"
#include "support/interruptible_scope.h"
#include "support/memory.h"
#include "support/status_macros.h"

namespace yolk::codegen {
namespace {

void DisposeJit(LLVMOrcLLJITRef jit) {
  const CompilerScope scope;
  TakeError(LLVMOrcDisposeLLJIT(jit)).IgnoreError();
}

using Jit = Owned<LLVMOrcLLJITRef, DisposeJit>;

int64_t IsInterrupted() { return InterruptibleScope::ShouldStop(); }

class JitObject final : public LoadedObject {
 public:
  JitObject(Jit jit, const YolkProgram* program)
      : jit_(std::move(jit)), program_(*program) {}
  // The arenas may have grown for this program's sake alone.
  ~JitObject() override { YolkFreeArenas(); }

  absl::Status Call(const void* const* inputs, void* const* outputs,
                    int64_t* fallback_count) const override {
    YolkFailure failure = {};
    const int outcome = YolkCallProgram(
        &program_, inputs, outputs, &failure,
        {IsInterrupted, fallback_count, MemoryLimit, ir::CallForeign});
    if (outcome == kYolkOk) return absl::OkStatus();
    if (outcome == kYolkInterrupted) return InterruptibleScope::Interrupted();
    if (outcome == kYolkFailed) {
      return ir::Failure(
          static_cast<absl::StatusCode>(failure.code), failure.message,
          failure.number,
          {static_cast<int>(failure.line), static_cast<int>(failure.column)});
    }
    if (failure.message != nullptr) {
      return absl::ResourceExhaustedError(failure.message);
    }
    return absl::ResourceExhaustedError(
        absl::StrCat("out of memory: a call needs ", program_.arena_bytes,
                     " bytes of temporaries"));
  }

 private:
  Jit jit_;
  const YolkProgram& program_;  // It lies in the object.
};

// Lets the object call libm's vector functions, beside what the process has.
absl::Status AddVectorMath([[maybe_unused]] LLVMOrcLLJITRef jit) {
#ifdef __x86_64__
  LLVMOrcDefinitionGeneratorRef generator = nullptr;
  YOLK_RETURN_IF_ERROR(
      TakeError(LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(
          &generator, "libmvec.so.1", LLVMOrcLLJITGetGlobalPrefix(jit),
          /*Filter=*/nullptr, /*FilterCtx=*/nullptr)));
  LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(jit), generator);
#endif
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<LoadedObject>> LoadedObject::Load(
    absl::string_view object) {
  InitializeLlvm();
  LLVMOrcLLJITRef handle = nullptr;
  YOLK_RETURN_IF_ERROR(TakeError(LLVMOrcCreateLLJIT(&handle, nullptr)));
  Jit jit(handle);
  YOLK_RETURN_IF_ERROR(AddVectorMath(handle));
  YOLK_RETURN_IF_ERROR(TakeError(
      LLVMOrcLLJITAddObjectFile(handle, LLVMOrcLLJITGetMainJITDylib(handle),
                                LLVMCreateMemoryBufferWithMemoryRangeCopy(
                                    object.data(), object.size(), "yolk"))));
  LLVMOrcExecutorAddress address = 0;
  YOLK_RETURN_IF_ERROR(TakeError(LLVMOrcLLJITLookup(
      handle, &address, std::string(kDefaultSymbol).c_str())));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): ORC gives addresses as integers.
  const auto* program = reinterpret_cast<const YolkProgram*>(address);
  if (const char* problem = YolkLoadLibrary(program->library)) {
    return absl::FailedPreconditionError(problem);
  }
  return std::make_unique<JitObject>(std::move(jit), program);
}

}  // namespace yolk::codegen
