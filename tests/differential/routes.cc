#include "tests/differential/routes.h"

#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "frontend/frontend.h"
#include "ir/control/text/printer.h"
#include "optimizer/procedure.h"
#include "support/status_macros.h"
#include "tests/differential/built_library.h"
#include "tests/differential/calls.h"

namespace yolk::differential {
namespace {

class LibraryRunner : public driver::Runner {
 public:
  explicit LibraryRunner(BuiltLibrary library) : library_(std::move(library)) {}

  absl::Status Call(const void* const* inputs,
                    void* const* outputs) const override {
    return library_(inputs, outputs);
  }

 private:
  BuiltLibrary library_;
};

}  // namespace

absl::StatusOr<ir::Procedure> PrintAndRead(const ir::Procedure& procedure,
                                           const driver::Options& options) {
  return frontend::LowerTextToProcedure(ir::ToToy(procedure),
                                        options.lowering());
}

absl::StatusOr<driver::Executable> CompileBy(Route route,
                                             ir::Procedure procedure,
                                             const driver::Options& options) {
  if (route != Route::kJit) {
    YOLK_ASSIGN_OR_RETURN(optimizer::OptimizedProcedure optimized,
                          optimizer::Optimize(procedure, options.optimizer));
    procedure = std::move(optimized.procedure);
  }
  if (route == Route::kBuilt) {
    YOLK_ASSIGN_OR_RETURN(
        BuiltLibrary library,
        BuiltLibrary::Of(procedure, options.optimizer.target));
    return driver::Executable(
        driver::Signature::Of(procedure),
        std::make_shared<LibraryRunner>(std::move(library)));
  }
  if (route == Route::kPrinted) {
    YOLK_ASSIGN_OR_RETURN(procedure, PrintAndRead(procedure, options));
  }
  YOLK_ASSIGN_OR_RETURN(driver::Compiled compiled,
                        driver::Compile(procedure, options));
  return std::move(compiled.executable);
}

absl::StatusOr<std::vector<ir::Tensor>> CallGuarded(
    const driver::Executable& executable,
    absl::Span<const ir::Tensor> arguments, bool guard_the_ends) {
  const auto call = [&](const void* const* inputs, void* const* outputs) {
    return executable.Call(inputs, outputs);
  };
  return CallGuarded(call, executable.signature(), arguments, guard_the_ends);
}

std::string Describe(Route route, const driver::Options& options) {
  constexpr const char* kRoutes[] = {"JIT", "printed and read again", "built"};
  constexpr const char* kModes[] = {"strict", "checked", "fast"};
  return absl::StrCat(
      "# ", kRoutes[static_cast<int>(route)], " --unroll=", options.unroll,
      options.symbolic ? " --symbolic" : "",
      " --optimizer=", Name(options.optimizer.strategy),
      " --math=", kModes[static_cast<int>(options.optimizer.math)], "\n# ",
      ToString(options.optimizer.target), "\n");
}

}  // namespace yolk::differential
