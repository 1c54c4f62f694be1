#include "backend/codegen/codegen.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <variant>

#include "backend/codegen/llvm_support.h"
#include "backend/codegen/procedure_emitter.h"
#include "backend/codegen/tables.h"
#include "support/status_macros.h"

namespace yolk::codegen {
namespace {

// Kernels arrive tiled, unrolled and vectorised, and only need tidying.
constexpr char kPasses[] = "function(mem2reg,early-cse,dce)";

// A procedure's own function has scalar loops as they were written. This is the
// part of LLVM's -O2 that matters to them. None of it regroups floats.
constexpr char kProcedurePasses[] =
    // Variables become registers, and flags fold away.
    "sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,sccp,"
    "jump-threading,correlated-propagation,simplifycfg,"
    // Checks that a loop's bounds decide go, and short loops unroll.
    "loop-mssa(loop-rotate,licm,simple-loop-unswitch),constraint-elimination,"
    "simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop(loop-idiom,indvars,loop-deletion,loop-unroll-full),sroa,gvn,"
    "correlated-propagation,adce,memcpyopt,dse,loop-mssa(licm),irce,"
    "simplifycfg,instcombine<no-verify-fixpoint>,"
    // The loops that are left are vectorised or partly unrolled.
    "drop-unnecessary-assumes,loop(loop-rotate),loop-vectorize,loop-load-elim,"
    "instcombine<no-verify-fixpoint>,"
    "simplifycfg<hoist-common-insts;sink-common-insts>,loop-unroll<O2>,"
    "instcombine<no-verify-fixpoint>,loop-mssa(licm),div-rem-pairs,simplifycfg";

// Those take over a second beyond either limit, and their time grows faster
// than the function. A larger one is only tidied.
constexpr int kMaxOptimizedLoops = 48;
constexpr unsigned kMaxOptimizedBlocks = 8000;
constexpr char kQuickPasses[] =
    "simplifycfg,sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
    "drop-unnecessary-assumes,simplifycfg";

// With no loop, the function for any sizes does little but evaluate those and
// call the runtime.
constexpr char kStraightPasses[] = "sroa,early-cse,simplifycfg";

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

int CountLoops(const plan::flow::Statements& statements) {
  int loops = 0;
  for (const auto& [kind, position] : statements) {
    if (const auto* loop = std::get_if<plan::flow::Loop>(&kind)) {
      loops += 1 + CountLoops(loop->body);
    } else if (const auto* block = std::get_if<plan::flow::Block>(&kind)) {
      loops += CountLoops(block->body);
    } else if (const auto* branch = std::get_if<plan::flow::If>(&kind)) {
      loops += CountLoops(branch->then) + CountLoops(branch->otherwise);
    }
  }
  return loops;
}

// A function that needs more than kPasses, if any.
struct Unoptimized {
  Value function = nullptr;
  const char* passes = nullptr;
};

Unoptimized FillModule(const plan::Plan& plan, const std::string& symbol,
                       LLVMModuleRef module) {
  Tables tables(module, plan.target);
  tables.AddSteps(plan, plan.steps);
  tables.Finish(symbol, plan.arena_bytes, /*procedure=*/nullptr);
  return {};
}

Unoptimized FillModule(const plan::flow::Procedure& plan,
                       const std::string& symbol, LLVMModuleRef module) {
  Tables tables(module, plan.target);
  const auto [entry, body] = EmitProcedure(plan, tables, module);
  tables.Finish(symbol, plan.arena_bytes, entry);
  const int loops = CountLoops(plan.body);
  if (loops == 0 && !plan.sizes.empty()) return {body, kStraightPasses};
  const bool is_huge = loops > kMaxOptimizedLoops ||
                       LLVMCountBasicBlocks(body) > kMaxOptimizedBlocks;
  return {body, is_huge ? kQuickPasses : kProcedurePasses};
}

absl::StatusOr<Unit> BuildUnit(const auto& plan, absl::string_view symbol) {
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
  const auto [procedure, passes] =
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
  if (procedure != nullptr) {
    YOLK_RETURN_IF_ERROR(TakeError(
        LLVMRunPassesOnFunction(procedure, passes, machine, options.get())));
  }
  YOLK_RETURN_IF_ERROR(
      TakeError(LLVMRunPasses(module, kPasses, machine, options.get())));
  return unit;
}

absl::StatusOr<std::string> EmitFile(const auto& plan, absl::string_view symbol,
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

absl::StatusOr<std::string> EmitText(const auto& plan) {
  YOLK_ASSIGN_OR_RETURN(const Unit unit, BuildUnit(plan, kDefaultSymbol));
  return TakeMessage(LLVMPrintModuleToString(unit.module.get()));
}

}  // namespace

absl::StatusOr<std::string> EmitLlvm(const plan::Plan& plan) {
  return EmitText(plan);
}

absl::StatusOr<std::string> EmitLlvm(const plan::flow::Procedure& plan) {
  return EmitText(plan);
}

absl::StatusOr<std::string> EmitAssembly(const plan::Plan& plan) {
  return EmitFile(plan, kDefaultSymbol, LLVMAssemblyFile);
}

absl::StatusOr<std::string> EmitAssembly(const plan::flow::Procedure& plan) {
  return EmitFile(plan, kDefaultSymbol, LLVMAssemblyFile);
}

absl::StatusOr<std::string> EmitObject(const plan::Plan& plan,
                                       absl::string_view symbol) {
  return EmitFile(plan, symbol, LLVMObjectFile);
}

absl::StatusOr<std::string> EmitObject(const plan::flow::Procedure& plan,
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
