#include "python/native/program.h"

#include <optional>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "driver/option_table.h"
#include "frontend/frontend.h"
#include "ir/control/serialize.h"
#include "ir/control/text/printer.h"
#include "optimizer/explain/explain.h"
#include "optimizer/optimizer.h"
#include "optimizer/procedure.h"
#include "python/native/interruptible.h"
#include "python/native/ir_conversions.h"
#include "support/compiler_scope.h"
#include "support/source.h"
#include "support/status_macros.h"

namespace yolk::python {
namespace {

absl::StatusOr<std::unique_ptr<driver::Options>> ParseOptions(
    const std::vector<std::string>& words) {
  YOLK_ASSIGN_OR_RETURN(driver::Options options, driver::ParseOptions(words));
  return std::make_unique<driver::Options>(std::move(options));
}

PyObject* Unroll(PyObject* options, PyObject* const*, Py_ssize_t) {
  return PyLong_FromLong(Class<driver::Options>::Get(options)->unroll);
}

auto ListOptions() {
  std::vector<std::tuple<absl::string_view, absl::string_view, bool>> rows;
  for (const driver::OptionInfo& option : driver::OptionTable()) {
    rows.emplace_back(option.name, option.values, option.is_switch());
  }
  return rows;
}

class Module {
 public:
  explicit Module(frontend::Module module) : module_(std::move(module)) {}

  static absl::StatusOr<std::unique_ptr<Module>> Parse(const std::string& name,
                                                       absl::string_view text) {
    const WithoutGil without_gil;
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
  Lower(absl::Span<const ir::Type> types, const std::vector<bool>& adaptable,
        const driver::Options* options) const {
    const WithoutGil without_gil;
    YOLK_ASSIGN_OR_RETURN(
        frontend::Lowered lowered,
        frontend::Lower(module_, types, {options->unroll, adaptable}));
    const int num_printed = lowered.procedure.num_printed;
    return std::tuple(std::make_unique<Program>(std::move(lowered.procedure)),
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
  const auto compile = [procedure = procedure_, options = *options] {
    return driver::Compile(procedure, options);
  };
  YOLK_ASSIGN_OR_RETURN(driver::Compiled compiled, Interruptibly(compile));
  return std::tuple(
      std::make_unique<driver::Executable>(std::move(compiled.executable)),
      std::move(compiled.report.warnings));
}

absl::StatusOr<std::tuple<std::unique_ptr<Program>, std::string>>
Program::Optimize(const driver::Options* options) const {
  const auto optimize = [procedure = procedure_, options = options->optimizer] {
    return optimizer::Optimize(procedure, options);
  };
  YOLK_ASSIGN_OR_RETURN(optimizer::OptimizedProcedure optimized,
                        Interruptibly(optimize));
  const std::string notice(optimized.regrouped ? optimizer::kUnguardedNotice
                                               : "");
  return std::tuple(std::make_unique<Program>(std::move(optimized.procedure)),
                    notice);
}

absl::StatusOr<std::string> Program::Explain(
    const driver::Options* options, const std::string& file_name) const {
  optimizer::Options named = options->optimizer;
  named.file_name = file_name;
  return Interruptibly([procedure = procedure_, named] {
    return optimizer::Explain(procedure, named);
  });
}

std::string Program::Toy() const { return ir::ToToy(procedure_); }

absl::StatusOr<std::tuple<Program::Texts, Program::Texts>> Program::NumPy(
    const Texts& inputs, const Texts& taken_names) const {
  YOLK_ASSIGN_OR_RETURN(ir::NumPySource source,
                        ir::ToNumPy(procedure_, inputs, taken_names));
  return std::tuple(std::move(source.lines), std::move(source.outputs));
}

Owned Program::Key() const {
  const std::string bytes = ir::Serialize(procedure_);
  return Owned(PyBytes_FromStringAndSize(bytes.data(), std::ssize(bytes)));
}

bool DefinePrograms(PyObject* module) {
  static PyMethodDef of_options[] = {
      Raw("unroll", Unroll),
      {},
  };
  static PyMethodDef of_module[] = {
      Bind<&Module::Parameters>("parameters"),
      Bind<&Module::Lower>("lower"),
      Bind<&Module::Locate>("locate"),
      {},
  };
  static PyMethodDef of_program[] = {
      Bind<&Program::Compile>("compile"),
      Bind<&Program::Optimize>("optimize"),
      Bind<&Program::Explain>("explain"),
      Bind<&Program::Toy>("toy"),
      Bind<&Program::NumPy>("numpy"),
      Bind<&Program::Key>("key"),
      {},
  };
  static PyMethodDef of_executable[] = {
      Bind<&driver::Executable::MayOverwrite>("may_overwrite"),
      {},
  };
  static PyMethodDef functions[] = {
      Bind<ListOptions>("list_options"),
      Bind<ParseOptions>("parse_options"),
      Bind<Module::Parse>("parse"),
      {},
  };
  // A daemon thread, or work that Ctrl-C left, may be compiling at the end.
  Py_AtExit(CompilerScope::PrepareForExit);
  return Class<driver::Options>::Define(module, "yolk._native.Options",
                                        of_options) &&
         Class<Module>::Define(module, "yolk._native.Module", of_module) &&
         Class<Program>::Define(module, "yolk._native.Program", of_program) &&
         Class<driver::Executable>::Define(module, "yolk._native.Executable",
                                           of_executable) &&
         PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace yolk::python
