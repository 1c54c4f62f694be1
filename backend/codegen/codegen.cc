#include "backend/codegen/codegen.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include "backend/codegen/llvm_support.h"
#include "backend/codegen/module.h"
#include "support/status_macros.h"

namespace yolk::codegen {
namespace {

// Kernels arrive tiled, unrolled and vectorised, and only need tidying.
constexpr char kPasses[] = "function(mem2reg,early-cse,dce)";

using Machine = Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine>;

// As LLVM names them. In a virtual machine, each query takes dozens of traps.
struct Host {
  static const Host& Get() {
    static const Host* const kHost = new Host;
    return *kHost;
  }

  std::string model = TakeMessage(LLVMGetHostCPUName());
  std::string features = TakeMessage(LLVMGetHostCPUFeatures());
};

absl::StatusOr<Machine> MakeMachine(const plan::Cpu& cpu) {
  InitializeLlvm();
  const std::string triple = TakeMessage(LLVMGetDefaultTargetTriple());
  LLVMTargetRef target = nullptr;
  char* error = nullptr;
  if (LLVMGetTargetFromTriple(triple.c_str(), &target, &error)) {
    return absl::InternalError(absl::StrCat("LLVM: ", TakeMessage(error)));
  }
  const bool host = cpu.name == plan::Cpu::Host().name;
  return Machine(LLVMCreateTargetMachine(
      target, triple.c_str(), (host ? Host::Get().model : cpu.name).c_str(),
      host ? Host::Get().features.c_str() : "", LLVMCodeGenLevelLess,
      LLVMRelocPIC, LLVMCodeModelSmall));
}

// An optimized module, and what it belongs to.
struct Unit {
  Machine machine;
  Owned<LLVMContextRef, LLVMContextDispose> context;
  Owned<LLVMModuleRef, LLVMDisposeModule> module;
};

absl::StatusOr<Unit> BuildUnit(const plan::Plan& plan,
                               absl::string_view symbol) {
  Unit unit;
  YOLK_ASSIGN_OR_RETURN(unit.machine, MakeMachine(plan.target.cpu));
  unit.context.reset(LLVMContextCreate());
  unit.module.reset(
      LLVMModuleCreateWithNameInContext("yolk", unit.context.get()));
  LLVMModuleRef module = unit.module.get();
  LLVMTargetMachineRef machine = unit.machine.get();
  LLVMSetTarget(module,
                TakeMessage(LLVMGetTargetMachineTriple(machine)).c_str());
  const Owned<LLVMTargetDataRef, LLVMDisposeTargetData> layout(
      LLVMCreateTargetDataLayout(machine));
  LLVMSetModuleDataLayout(module, layout.get());
  FillModule(plan, std::string(symbol), module);

  char* message = nullptr;
  const bool broken =
      LLVMVerifyModule(module, LLVMReturnStatusAction, &message);
  const std::string problems = TakeMessage(message);
  if (broken) {
    return absl::InternalError(absl::StrCat("invalid LLVM IR: ", problems));
  }
  const Owned<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> options(
      LLVMCreatePassBuilderOptions());
  YOLK_RETURN_IF_ERROR(
      TakeError(LLVMRunPasses(module, kPasses, machine, options.get())));
  return unit;
}

absl::StatusOr<std::string> EmitFile(const plan::Plan& plan,
                                     absl::string_view symbol,
                                     LLVMCodeGenFileType type) {
  YOLK_ASSIGN_OR_RETURN(const Unit unit, BuildUnit(plan, symbol));
  char* error = nullptr;
  LLVMMemoryBufferRef buffer = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(unit.machine.get(), unit.module.get(),
                                          type, &error, &buffer)) {
    return absl::InternalError(absl::StrCat("LLVM: ", TakeMessage(error)));
  }
  const Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> owned(buffer);
  return std::string(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
}

}  // namespace

absl::StatusOr<std::string> EmitLlvm(const plan::Plan& plan) {
  YOLK_ASSIGN_OR_RETURN(const Unit unit, BuildUnit(plan, kDefaultSymbol));
  return TakeMessage(LLVMPrintModuleToString(unit.module.get()));
}

absl::StatusOr<std::string> EmitAssembly(const plan::Plan& plan) {
  return EmitFile(plan, kDefaultSymbol, LLVMAssemblyFile);
}

absl::StatusOr<std::string> EmitObject(const plan::Plan& plan,
                                       absl::string_view symbol) {
  return EmitFile(plan, symbol, LLVMObjectFile);
}

std::string Fingerprint() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  return absl::StrCat("LLVM ", major, ".", minor, ".", patch, " ",
                      Host::Get().model, " ", Host::Get().features);
}

}  // namespace yolk::codegen
