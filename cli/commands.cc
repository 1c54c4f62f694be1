#include "cli/commands.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backend/codegen/codegen.h"
#include "backend/plan/flow/printer.h"
#include "backend/plan/planner.h"
#include "backend/plan/printer.h"
#include "cli/invocation.h"
#include "cli/print_tensor.h"
#include "cli/repl.h"
#include "driver/ahead_of_time.h"
#include "driver/array_file.h"
#include "driver/inputs.h"
#include "driver/planning.h"
#include "driver/solver_check.h"
#include "frontend/dump.h"
#include "frontend/frontend.h"
#include "ir/control/text/printer.h"
#include "ir/printer.h"
#include "optimizer/explain/picture.h"
#include "optimizer/guard/guards.h"
#include "optimizer/optimizer.h"
#include "rules/check.h"
#include "rules/check/verdict.h"
#include "support/check.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/status_macros.h"

namespace yolk::cli {
namespace {

absl::StatusOr<frontend::Module> ParseFile(const Invocation& invocation) {
  YOLK_ASSIGN_OR_RETURN(Source source, ReadSource(invocation.arguments().file));
  return frontend::Parse(std::move(source));
}

absl::StatusOr<driver::Inputs> BindInputs(const Invocation& invocation,
                                          const frontend::Module& module,
                                          bool random) {
  YOLK_ASSIGN_OR_RETURN(
      driver::Inputs inputs,
      driver::BindInputs(module, invocation.arguments().inputs, random));
  invocation.console().Warn(inputs.warnings);
  return inputs;
}

// For the commands that run nothing, and use inputs only for their types.
absl::StatusOr<ir::Procedure> Lower(const Invocation& invocation,
                                    const frontend::Module& module) {
  std::vector<ir::Type> types;
  if (!invocation.arguments().inputs.empty()) {
    YOLK_ASSIGN_OR_RETURN(const driver::Inputs inputs,
                          BindInputs(invocation, module, /*random=*/true));
    types = inputs.types();
  }
  frontend::LowerOptions options = invocation.options().lowering();
  options.keep_sizes |= invocation.arguments().command == Command::kBuild;
  YOLK_ASSIGN_OR_RETURN(frontend::Lowered lowered,
                        frontend::Lower(module, types, options));
  // toyc's dumps share standard error with warnings, and must stay readable by
  // other tools.
  if (invocation.arguments().command != Command::kToyc) {
    invocation.console().Warn(lowered.warnings);
  }
  return std::move(lowered.procedure);
}

absl::StatusOr<ir::Procedure> LowerFile(const Invocation& invocation) {
  YOLK_ASSIGN_OR_RETURN(const frontend::Module module, ParseFile(invocation));
  return Lower(invocation, module);
}

absl::Status Run(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  Console& console = invocation.console();
  YOLK_ASSIGN_OR_RETURN(const frontend::Module module, ParseFile(invocation));
  YOLK_ASSIGN_OR_RETURN(
      const driver::Inputs inputs,
      BindInputs(invocation, module, arguments.random_inputs));
  YOLK_ASSIGN_OR_RETURN(const driver::Executable executable,
                        invocation.Compile([&](const driver::Options& options) {
                          return driver::Compile(module, options,
                                                 inputs.types());
                        }));
  const int num_printed = executable.signature().num_printed;
  const int num_results = executable.signature().outputs.size() - num_printed;
  if (!arguments.output.empty()) {
    YOLK_RETURN_IF_ERROR(
        driver::CheckResultsPath(arguments.output, num_results));
    if (num_results == 0) {
      console.Warn({absl::StrCat("'main' returns nothing, so ",
                                 arguments.output, " gets no arrays")});
    }
  }

  YOLK_ASSIGN_OR_RETURN(const std::vector<ir::Tensor> outputs,
                        invocation.Run(executable, inputs.tensors));
  YOLK_RETURN_IF_ERROR(
      PrintInFull(console, absl::MakeSpan(outputs).first(num_printed),
                  /*end_lines=*/arguments.command != Command::kToyc));
  const auto results = absl::MakeSpan(outputs).last(num_results);
  return arguments.output.empty()
             ? PrintResults(console, results)
             : driver::WriteResults(arguments.output, results);
}

std::string Notice(absl::string_view comment, bool regrouped) {
  if (!regrouped) return "";
  return absl::StrCat(comment, " ", optimizer::kUnguardedNotice, "\n");
}

absl::StatusOr<std::string> EmitWithControl(const Invocation& invocation,
                                            const Source& source,
                                            const ir::Procedure& procedure) {
  const Emit emit = invocation.arguments().emit;
  if (emit == Emit::kMlir || emit == Emit::kDot || emit == Emit::kJson) {
    const auto control =
        std::ranges::find_if(procedure.body, [](const ir::Statement& x) {
          return !std::holds_alternative<ir::Compute>(x.kind);
        });
    return ErrorAt(
        source,
        control != procedure.body.end() ? control->position : Position{},
        absl::StrCat(emit == Emit::kMlir ? "MLIR's Toy dialect has no"
                                         : "one e-graph holds no",
                     " loops, branches, run-time sizes or slices that move; "
                     "'yolk opt' and 'yolk explain' show this program"));
  }
  YOLK_ASSIGN_OR_RETURN(const optimizer::OptimizedProcedure optimized,
                        invocation.Optimize(procedure));
  if (emit == Emit::kToy) {
    return Notice("#", optimized.regrouped) + ir::ToToy(optimized.procedure);
  }
  const Progress progress(invocation.console(), "compiling");
  const plan::flow::Procedure plan =
      driver::MakePlan(optimized, invocation.options().optimizer.target);
  if (emit == Emit::kPlan) return plan::flow::ToString(plan);
  return emit == Emit::kLlvm ? codegen::EmitLlvm(plan)
                             : codegen::EmitAssembly(plan);
}

absl::StatusOr<std::string> EmitOptimized(
    const Invocation& invocation, const Source& source,
    const optimizer::Optimized& optimized) {
  const Emit emit = invocation.arguments().emit;
  if (emit == Emit::kToy)
    return Notice("#", optimized.regrouped) + ir::ToToy(optimized.program);
  if (emit == Emit::kMlir) {
    return Notice("//", optimized.regrouped) +
           frontend::DumpMlir(optimized.program, source,
                              invocation.arguments().locations);
  }
  const Progress progress(invocation.console(), "compiling");
  const optimizer::Options& options = invocation.options().optimizer;
  const auto& guarded = optimized.guarded;
  const plan::Plan plan = plan::MakePlan(
      guarded ? guarded->program : optimized.program, options.target);
  if (emit == Emit::kPlan) {
    return plan::ToString(plan) +
           (guarded ? "\n" + guard::Describe(*guarded, options.file_name) : "");
  }
  return emit == Emit::kLlvm ? codegen::EmitLlvm(plan)
                             : codegen::EmitAssembly(plan);
}

// The text that --emit asks for.
absl::StatusOr<std::string> EmitText(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const optimizer::Options& options = invocation.options().optimizer;
  YOLK_ASSIGN_OR_RETURN(Source source, ReadSource(arguments.file));
  if (arguments.emit == Emit::kAst) return frontend::DumpAst(std::move(source));

  YOLK_ASSIGN_OR_RETURN(const frontend::Module module,
                        frontend::Parse(std::move(source)));
  if (arguments.command == Command::kToyc && arguments.emit == Emit::kMlir &&
      options.strategy == optimizer::Strategy::kNone) {
    return frontend::DumpMlir(module, arguments.locations);
  }

  YOLK_ASSIGN_OR_RETURN(const ir::Procedure procedure,
                        Lower(invocation, module));
  if (procedure.AsProgram() == nullptr) {
    return EmitWithControl(invocation, module.source(), procedure);
  }
  const ir::Program& program = *procedure.AsProgram();
  if (arguments.emit == Emit::kDot || arguments.emit == Emit::kJson) {
    YOLK_RETURN_IF_ERROR(invocation.ReportStatsOf(procedure));
    const Progress progress(invocation.console(), "optimizing");
    return optimizer::DrawEGraph(program, options,
                                 arguments.emit == Emit::kDot
                                     ? optimizer::PictureFormat::kGraphviz
                                     : optimizer::PictureFormat::kJson);
  }

  YOLK_ASSIGN_OR_RETURN(const Invocation tuned, invocation.TunedFor(procedure));
  YOLK_ASSIGN_OR_RETURN(const optimizer::Optimized optimized,
                        tuned.Optimize(program));
  return EmitOptimized(tuned, module.source(), optimized);
}

absl::Status Opt(const Invocation& invocation) {
  YOLK_ASSIGN_OR_RETURN(const std::string text, EmitText(invocation));
  const std::string& path = invocation.arguments().output;
  return path.empty() ? invocation.console().Print(text)
                      : WriteFile(path, text);
}

absl::Status Toyc(const Invocation& invocation) {
  if (invocation.arguments().emit == Emit::kJit) return Run(invocation);
  YOLK_ASSIGN_OR_RETURN(const std::string text, EmitText(invocation));
  return invocation.console().Log(text);
}

absl::Status Explain(const Invocation& invocation) {
  YOLK_ASSIGN_OR_RETURN(const ir::Procedure procedure, LowerFile(invocation));
  YOLK_ASSIGN_OR_RETURN(const Invocation tuned, invocation.TunedFor(procedure));
  YOLK_ASSIGN_OR_RETURN(const std::string text, tuned.Explain(procedure));
  return invocation.console().Print(text);
}

absl::Status Bench(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  YOLK_ASSIGN_OR_RETURN(const frontend::Module module, ParseFile(invocation));
  YOLK_ASSIGN_OR_RETURN(
      const driver::Inputs inputs,
      BindInputs(invocation, module,
                 arguments.random_inputs || arguments.inputs.empty()));
  // From the text again, since parsing is part of the time to compile.
  return invocation.Bench(
      [&](const driver::Options& options) {
        return driver::Compile(module.source(), options, inputs.types());
      },
      inputs.tensors);
}

absl::Status Build(const Invocation& invocation) {
  YOLK_ASSIGN_OR_RETURN(const ir::Procedure procedure, LowerFile(invocation));
  YOLK_ASSIGN_OR_RETURN(const Invocation tuned, invocation.TunedFor(procedure));
  YOLK_RETURN_IF_ERROR(tuned.ReportStatsOf(procedure));
  const Progress progress(invocation.console(), "building");
  return driver::BuildLibrary(procedure, tuned.options().optimizer,
                              invocation.arguments().output);
}

absl::Status Rules(const Invocation& invocation) {
  const rules::RuleSet& rules = invocation.options().optimizer.rules;
  const bool added_only = !invocation.arguments().file.empty();
  Console& console = invocation.console();
  if (!invocation.arguments().check) {
    return console.Print((added_only ? "" : driver::ListSolvers()) +
                         rules.List(added_only));
  }

  const Progress progress(console, "checking");
  std::vector<rules::Verdict> verdicts;
  if (!added_only) verdicts = driver::CheckSolvers();
  std::ranges::move(rules::CheckEach(rules, added_only),
                    std::back_inserter(verdicts));
  const rules::CheckReport report = rules::Summarize(verdicts);
  YOLK_RETURN_IF_ERROR(console.Print(report.text));
  return report.ok() ? absl::OkStatus()
                     : absl::CancelledError("reported already");
}

}  // namespace

absl::Status Execute(const Arguments& arguments, Console& console) {
  YOLK_ASSIGN_OR_RETURN(const Invocation invocation,
                        Invocation::Start(arguments, console));
  switch (arguments.command) {
    case Command::kHelp:
      return console.Print(arguments.help);
    case Command::kRun:
      return Run(invocation);
    case Command::kOpt:
      return Opt(invocation);
    case Command::kExplain:
      return Explain(invocation);
    case Command::kBench:
      return Bench(invocation);
    case Command::kBuild:
      return Build(invocation);
    case Command::kRules:
      return Rules(invocation);
    case Command::kRepl:
      return RunRepl(invocation);
    case Command::kToyc:
      return Toyc(invocation);
  }
  YOLK_UNREACHABLE();
}

}  // namespace yolk::cli
