#include "python/native/program.h"

#include <algorithm>
#include <map>
#include <optional>
#include <variant>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "driver/option_table.h"
#include "driver/summary.h"
#include "frontend/frontend.h"
#include "ir/control/serialize.h"
#include "ir/control/sizes.h"
#include "ir/control/text/printer.h"
#include "ir/control/walk.h"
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
        bool keep_sizes, const driver::Options* options) const {
    const WithoutGil without_gil;
    frontend::LowerOptions lowering = options->lowering();
    lowering.adaptable = adaptable;
    lowering.keep_sizes = keep_sizes;
    YOLK_ASSIGN_OR_RETURN(frontend::Lowered lowered,
                          frontend::Lower(module_, types, lowering));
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

// How many multiplications take as long as reading or writing an element.
constexpr int kWorkPerElement = 8;

// That of its contractions, whose order is what sizes most often change.
ir::Extent WorkOf(const ir::Program& program) {
  ir::Extent work = 0;
  for (const ir::Node& node : program.nodes) {
    const auto* contract = std::get_if<ir::Contract>(&node.op);
    if (contract == nullptr) continue;
    const ir::Shape& lhs = program.type(node.operands[0]).shape;
    const ir::Shape& rhs = program.type(node.operands[1]).shape;
    work += ir::NumElements(contract->Extents(lhs, rhs));
    for (const ir::Shape& shape : {lhs, rhs, node.type.shape}) {
      work += kWorkPerElement * ir::NumElements(shape);
    }
  }
  return work;
}

absl::StatusOr<Program::Summary> SummaryOf(const ir::Procedure& procedure,
                                           const optimizer::Options& options) {
  YOLK_ASSIGN_OR_RETURN(const optimizer::Explanation explanation,
                        optimizer::ExplainInFull(procedure, options));
  const auto [profile, written_seconds, savings] =
      driver::Summarize(explanation, procedure, options.target);
  Program::Summary summary;
  auto& [text, seconds, times, loops, rewrites] = summary;
  text = explanation.text;
  seconds = written_seconds;
  times.assign(profile.seconds_at.begin(), profile.seconds_at.end());
  const auto& turns = profile.counts.assumed_turns;
  loops.assign(turns.begin(), turns.end());
  for (const optimizer::Saving& x : savings) {
    rewrites.emplace_back(x.name, x.position, x.seconds, x.before, x.after);
  }
  return summary;
}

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

absl::StatusOr<Program::Summary> Program::Summarize(
    const driver::Options* options, const std::string& file_name) const {
  optimizer::Options named = options->optimizer;
  named.file_name = file_name;
  return Interruptibly(
      [procedure = procedure_, named] { return SummaryOf(procedure, named); });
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

std::vector<std::tuple<ir::Extent, int>> Program::Sizes() const {
  std::vector<std::tuple<ir::Extent, int>> sizes;
  for (const auto& [symbol, input] : driver::Signature::Of(procedure_).sizes) {
    sizes.emplace_back(ir::Extent(symbol), input);
  }
  return sizes;
}

std::vector<std::optional<ir::Shape>> Program::OutputShapes() const {
  const auto signature = driver::Signature::Of(procedure_);
  std::vector<std::optional<ir::Shape>> shapes(signature.outputs.size());
  for (int i = 0; i < std::ssize(shapes); ++i) {
    if (!signature.IsLate(i)) shapes[i] = signature.outputs[i].shape;
  }
  return shapes;
}

absl::StatusOr<std::unique_ptr<Program>> Program::TunedFor(
    const std::vector<int64_t>& typical_sizes) const {
  const auto signature = driver::Signature::Of(procedure_);
  if (typical_sizes.size() != signature.sizes.size()) {
    return absl::InvalidArgumentError("expected a value for each size");
  }
  std::map<ir::Symbol, ir::Symbol> renamed;
  for (size_t i = 0; i < typical_sizes.size(); ++i) {
    const ir::Symbol& symbol = signature.sizes[i].symbol;
    (renamed[symbol] = symbol).typical = typical_sizes[i];
  }
  return std::make_unique<Program>(ir::WithSymbols(procedure_, renamed));
}

std::vector<Formula::Term> Program::Work() const {
  const auto given = driver::Signature::Of(procedure_).sizes;
  std::vector<Formula::Term> terms;
  ir::ForEachCompute(procedure_.body, [&](const ir::Compute& compute) {
    for (auto [factors, coefficient] : WorkOf(compute.program).terms()) {
      std::vector<int> variables;
      for (const ir::Symbol& factor : factors) {
        const auto bound =
            std::ranges::find(compute.sizes, factor, &ir::SizeBinding::symbol);
        const auto size = std::ranges::find(given, bound->variable,
                                            &ir::SizeBinding::variable);
        if (size == given.end()) {
          coefficient *= factor.typical;
        } else {
          variables.push_back(static_cast<int>(size - given.begin()));
        }
      }
      terms.emplace_back(coefficient, std::move(variables));
    }
  });
  return terms;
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
      Bind<&Program::Summarize>("summarize"),
      Bind<&Program::Toy>("toy"),
      Bind<&Program::NumPy>("numpy"),
      Bind<&Program::Key>("key"),
      Bind<&Program::NumInputs>("num_inputs"),
      Bind<&Program::Sizes>("sizes"),
      Bind<&Program::OutputShapes>("output_shapes"),
      Bind<&Program::TunedFor>("tuned_for"),
      Bind<&Program::Work>("work"),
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
