#include "driver/ahead_of_time.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "backend/codegen/codegen.h"
#include "backend/plan/planner.h"
#include "backend/runtime/embedded.h"
#include "driver/c_compiler.h"
#include "driver/c_interface.h"
#include "driver/executable.h"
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

std::vector<std::string> LinkFlags(bool shared) {
  if (!shared) return {"-r", "-nostdlib"};
  // Its threads outlive a dlclose, so its code must too.
  return {"-shared", "-Wl,-z,defs", "-Wl,-z,nodelete",
          std::string(runtime::kLinkFlags)};
}

}  // namespace

absl::Status BuildLibrary(const ir::Program& program,
                          const optimizer::Options& options,
                          const std::string& path) {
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

  YOLK_ASSIGN_OR_RETURN(const optimizer::Optimized optimized,
                        optimizer::Optimize(program, options));
  // Unique, so that several built objects can be linked together.
  const std::string symbol = absl::StrCat("yolk_program_", function);
  YOLK_ASSIGN_OR_RETURN(
      const std::string object,
      codegen::EmitObject(plan::MakePlan(optimized.program, options.target),
                          symbol));
  const Signature signature = Signature::Of(program);
  YOLK_ASSIGN_OR_RETURN(
      const std::string code,
      CompileAndLink(runtime::StandaloneSource() + CRunner(symbol) +
                         CDefinition(function, signature, options.file_name),
                     object, LinkFlags(shared)));

  YOLK_ASSIGN_OR_RETURN(OutputFile library,
                        OutputFile::Create(path, shared ? 0777 : 0666));
  YOLK_ASSIGN_OR_RETURN(OutputFile header, OutputFile::Create(base + ".h"));
  YOLK_RETURN_IF_ERROR(library.Write(code));
  YOLK_RETURN_IF_ERROR(
      header.Write(CHeader(function, signature, options.target.cpu.name)));
  const DeferredInterrupts both_or_neither;
  YOLK_RETURN_IF_ERROR(std::move(library).Commit());
  return std::move(header).Commit();
}

}  // namespace yolk::driver
