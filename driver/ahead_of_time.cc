#include "driver/ahead_of_time.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

#include <set>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backend/codegen/codegen.h"
#include "backend/plan/planner.h"
#include "backend/runtime/embedded.h"
#include "driver/c_compiler.h"
#include "driver/c_interface.h"
#include "driver/c_runner.h"
#include "driver/executable.h"
#include "driver/foreign_calls.h"
#include "driver/planning.h"
#include "ir/control/walk.h"
#include "optimizer/guard/guards.h"
#include "optimizer/procedure.h"
#include "support/cancellation.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/interrupts.h"
#include "support/status_macros.h"

namespace yolk::driver {
namespace {

// Such a function would replace the C library's throughout the user's program.
bool IsInCLibrary(const std::string& function) {
  void* libm_and_libc = dlopen(LIBM_SO, RTLD_LAZY);
  if (libm_and_libc == nullptr) return false;
  const bool found = dlsym(libm_and_libc, function.c_str()) != nullptr;
  dlclose(libm_and_libc);
  return found;
}

absl::Status RefuseForeignCalls(const ir::Procedure& procedure) {
  std::set<std::string> names;
  for (const ForeignCall& call : FindForeignCalls(procedure)) {
    names.insert(Quote(call.name));
  }
  if (names.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("a built library cannot call routines of this process: ",
                   absl::StrJoin(names, ", ")));
}

bool HasFourier(const ir::Procedure& procedure) {
  bool found = false;
  ir::ForEachCompute(procedure.body, [&](const ir::Compute& compute) {
    for (const ir::Node& node : compute.program.nodes) {
      found |= node.As<ir::Fourier>() != nullptr;
    }
  });
  return found;
}

std::vector<std::string> LinkFlags(bool shared) {
  if (!shared) return {"-r", "-nostdlib"};
  // Its threads outlive a dlclose, so its code must too.
  return {"-shared", "-Wl,-z,defs", "-Wl,-z,nodelete",
          std::string(runtime::kLinkFlags)};
}

struct Kernels {
  std::vector<std::string> objects;
  std::string runner;  // In C.
};

// Unique, so that several built objects can be linked together.
std::string SymbolOf(absl::string_view function) {
  return absl::StrCat("yolk_program_", function);
}

absl::StatusOr<Kernels> MakeKernels(const ir::Program& program,
                                    const optimizer::Options& options,
                                    absl::string_view function) {
  YOLK_ASSIGN_OR_RETURN(const optimizer::Optimized optimized,
                        optimizer::Optimize(program, options));
  const std::string symbol = SymbolOf(function);
  if (const auto& guarded = optimized.guarded) {
    const std::string fallback_symbol =
        absl::StrCat("yolk_fallback_of_", function);
    YOLK_ASSIGN_OR_RETURN(
        std::string first,
        codegen::EmitObject(plan::MakePlan(guarded->program, options.target),
                            symbol));
    YOLK_ASSIGN_OR_RETURN(
        std::string second,
        codegen::EmitObject(plan::MakePlan(guarded->fallback, options.target),
                            fallback_symbol));
    return Kernels{{std::move(first), std::move(second)},
                   CheckedCRunner(symbol, optimized.program.outputs.size(),
                                  guarded->verdict, fallback_symbol)};
  }
  YOLK_ASSIGN_OR_RETURN(
      std::string object,
      codegen::EmitObject(plan::MakePlan(optimized.program, options.target),
                          symbol));
  return Kernels{{std::move(object)}, CRunner(symbol)};
}

absl::StatusOr<Kernels> MakeKernels(const ir::Procedure& procedure,
                                    const optimizer::Options& options,
                                    absl::string_view function) {
  if (const ir::Program* program = procedure.AsProgram())
    return MakeKernels(*program, options, function);
  YOLK_ASSIGN_OR_RETURN(const optimizer::OptimizedProcedure optimized,
                        optimizer::Optimize(procedure, options));
  const std::string symbol = SymbolOf(function);
  YOLK_ASSIGN_OR_RETURN(
      std::string object,
      codegen::EmitObject(MakePlan(optimized, options.target), symbol));
  return Kernels{{std::move(object)}, CRunner(symbol)};
}

}  // namespace

absl::Status BuildLibrary(const ir::Program& program,
                          const optimizer::Options& options,
                          const std::string& path) {
  return BuildLibrary(ir::Procedure::Of(program), options, path);
}

absl::Status BuildLibrary(const ir::Procedure& procedure,
                          const optimizer::Options& options,
                          const std::string& path, const CDetails& details) {
  const bool shared = absl::EndsWith(path, ".so");
  const std::string base = path.substr(0, path.rfind('.'));
  const std::string name = base.substr(base.rfind('/') + 1);
  if (name.empty() || !(shared || absl::EndsWith(path, ".o"))) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": the output must be called NAME.so or NAME.o"));
  }
  const std::string function = CIdentifier(name);
  if (IsInCLibrary(function)) {
    return absl::InvalidArgumentError(absl::StrCat(
        path, ": the function is named after the file, but the C library has ",
        Quote(function), " already; choose another name"));
  }
  YOLK_RETURN_IF_ERROR(RefuseForeignCalls(procedure));

  YOLK_ASSIGN_OR_RETURN(const Kernels kernels,
                        MakeKernels(procedure, options, function));
  const Signature signature = Signature::Of(procedure);
  YOLK_ASSIGN_OR_RETURN(
      const std::string code,
      CompileAndLink(
          runtime::StandaloneSource(HasFourier(procedure)) + kernels.runner +
              CDefinition(function, signature, options.file_name, details),
          kernels.objects, LinkFlags(shared)));

  YOLK_ASSIGN_OR_RETURN(OutputFile library,
                        OutputFile::Create(path, shared ? 0777 : 0666));
  YOLK_ASSIGN_OR_RETURN(OutputFile header, OutputFile::Create(base + ".h"));
  YOLK_RETURN_IF_ERROR(library.Write(code));
  YOLK_RETURN_IF_ERROR(header.Write(
      CHeader(function, signature, options.target.cpu.name, details)));
  YOLK_RETURN_IF_ERROR(CancellableScope::Check());
  const DeferredInterrupts both_or_neither;
  YOLK_RETURN_IF_ERROR(std::move(library).Commit());
  return std::move(header).Commit();
}

}  // namespace yolk::driver
