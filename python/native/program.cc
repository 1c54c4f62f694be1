#include "python/native/program.h"

#include <pthread.h>

#include <atomic>
#include <optional>
#include <variant>

#include "absl/strings/string_view.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "capi/options.h"
#include "frontend/frontend.h"
#include "ir/printer.h"
#include "optimizer/explain.h"
#include "optimizer/optimizer.h"
#include "python/native/ir_conversions.h"
#include "support/source.h"
#include "support/status_macros.h"

namespace yolk::python {
namespace {

std::atomic<int> compilers_at_work = 0;

// Lets other threads run while it lives, but holds back a fork, whose child
// would inherit the compiler's locks. No work starts meanwhile, for the thread
// that forks has the GIL.
class CompilerAtWork {
 public:
  CompilerAtWork() {
    ++compilers_at_work;
    without_gil_.emplace();
  }
  CompilerAtWork(const CompilerAtWork&) = delete;
  ~CompilerAtWork() { --compilers_at_work; }

  static void WaitForAll() {
    while (compilers_at_work > 0) absl::SleepFor(absl::Milliseconds(1));
  }

 private:
  std::optional<WithoutGil> without_gil_;
};

absl::StatusOr<std::unique_ptr<driver::Options>> ParseOptions(
    const std::vector<std::string>& words) {
  std::vector<const char*> list;
  list.reserve(words.size() + 1);
  for (const std::string& word : words) list.push_back(word.c_str());
  list.push_back(nullptr);
  YOLK_ASSIGN_OR_RETURN(driver::Options options,
                        capi::ParseOptions(list.data()));
  return std::make_unique<driver::Options>(std::move(options));
}

class Module {
 public:
  explicit Module(frontend::Module module) : module_(std::move(module)) {}

  static absl::StatusOr<std::unique_ptr<Module>> Parse(const std::string& name,
                                                       absl::string_view text) {
    const CompilerAtWork at_work;
    YOLK_ASSIGN_OR_RETURN(Source source, Source::Decode(name, text));
    YOLK_ASSIGN_OR_RETURN(frontend::Module module,
                          frontend::Parse(std::move(source)));
    return std::make_unique<Module>(std::move(module));
  }

  auto Parameters() const {
    std::vector<std::tuple<std::string, std::optional<ir::Type>>> parameters;
    for (const frontend::Parameter& parameter : module_.parameters()) {
      parameters.emplace_back(parameter.name, parameter.type);
    }
    return parameters;
  }

  absl::StatusOr<std::tuple<std::unique_ptr<Program>, int, Program::Warnings>>
  Lower(absl::Span<const ir::Type> types,
        const std::vector<bool>& adaptable) const {
    const CompilerAtWork at_work;
    YOLK_ASSIGN_OR_RETURN(frontend::Lowered lowered,
                          frontend::Lower(module_, types, adaptable));
    const int num_printed = lowered.program.num_printed;
    return std::tuple(std::make_unique<Program>(std::move(lowered.program)),
                      num_printed, std::move(lowered.warnings));
  }

  std::unique_ptr<driver::Executable> Locate(
      const driver::Executable* executable) const {
    return std::make_unique<driver::Executable>(
        driver::Located(*executable, module_.source()));
  }

 private:
  frontend::Module module_;
};

}  // namespace

absl::StatusOr<
    std::tuple<std::unique_ptr<driver::Executable>, Program::Warnings>>
Program::Compile(const driver::Options* options) const {
  const CompilerAtWork at_work;
  YOLK_ASSIGN_OR_RETURN(driver::Compiled compiled,
                        driver::Compile(program_, *options));
  return std::tuple(
      std::make_unique<driver::Executable>(std::move(compiled.executable)),
      std::move(compiled.report.warnings));
}

absl::StatusOr<std::tuple<std::unique_ptr<Program>, std::string>>
Program::Optimize(const driver::Options* options) const {
  const CompilerAtWork at_work;
  YOLK_ASSIGN_OR_RETURN(optimizer::Optimized optimized,
                        optimizer::Optimize(program_, options->optimizer));
  const std::string notice(optimized.regrouped ? optimizer::kUnguardedNotice
                                               : "");
  return std::tuple(std::make_unique<Program>(std::move(optimized.program)),
                    notice);
}

absl::StatusOr<std::string> Program::Explain(
    const driver::Options* options, const std::string& file_name) const {
  const CompilerAtWork at_work;
  optimizer::Options named = options->optimizer;
  named.file_name = file_name;
  return optimizer::Explain(program_, named);
}

std::string Program::Toy() const { return ir::ToToy(program_); }

Owned Program::Nodes() const {
  std::vector<Owned> nodes;
  for (const ir::Node& node : program_.nodes) {
    Owned fields = std::visit(
        [](const auto& op) { return ToPython(op.Fields()); }, node.op);
    if (fields == nullptr) return nullptr;
    nodes.push_back(
        ToPython(std::tuple(ir::Name(node.op), std::move(fields), node.operands,
                            node.type, node.origin.name)));
    if (nodes.back() == nullptr) return nullptr;
  }
  return ToPython(std::tuple(std::move(nodes), program_.outputs));
}

bool DefinePrograms(PyObject* module) {
  static PyMethodDef none[] = {{}};
  static PyMethodDef of_module[] = {
      Bind<&Module::Parameters>("parameters"),
      Bind<&Module::Lower>("lower"),
      Bind<&Module::Locate>("locate"),
      {},
  };
  static PyMethodDef of_program[] = {
      Bind<&Program::Compile>("compile"), Bind<&Program::Optimize>("optimize"),
      Bind<&Program::Explain>("explain"), Bind<&Program::Toy>("toy"),
      Bind<&Program::Nodes>("nodes"),     {},
  };
  static PyMethodDef functions[] = {
      Bind<ParseOptions>("parse_options"),
      Bind<Module::Parse>("parse"),
      {},
  };
  pthread_atfork(CompilerAtWork::WaitForAll, nullptr, nullptr);
  return Class<driver::Options>::Define(module, "yolk._native.Options", none) &&
         Class<Module>::Define(module, "yolk._native.Module", of_module) &&
         Class<Program>::Define(module, "yolk._native.Program", of_program) &&
         Class<driver::Executable>::Define(module, "yolk._native.Executable",
                                           none) &&
         PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace yolk::python
