#include "frontend/frontend.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/str_cat.h"
#include "frontend/ast.h"
#include "frontend/inliner.h"
#include "frontend/parser.h"
#include "frontend/resolver.h"
#include "support/compiler_scope.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

absl::Status MissingMain(const ast::File& file) {
  for (const ast::Function& function : file.functions) {
    if (DidYouMean(function.name, {"main"}).empty()) continue;
    return ErrorAt(*file.source, function.position,
                   absl::StrCat("there is no function 'main' to run; is ",
                                Quote(function.name), " meant to be it?"));
  }
  return ErrorAt(*file.source, {1, 1}, "there is no function 'main' to run");
}

absl::StatusOr<std::vector<InputTensor>> TypeInputs(
    const Module& module, absl::Span<const ir::Type> types) {
  const std::vector<Parameter>& parameters = module.parameters();
  if (!types.empty() && types.size() != parameters.size()) {
    return ErrorAt(
        module.source(), module.file().FindFunction("main")->position,
        absl::StrCat("'main' takes ", Count(parameters.size(), "input"),
                     ", not ", types.size()));
  }
  std::vector<InputTensor> inputs;
  for (const Parameter& parameter : parameters) {
    const auto error = [&](const auto&... pieces) {
      return ErrorAt(module.source(), parameter.position,
                     absl::StrCat(Quote(parameter.name), pieces...));
    };
    if (types.empty() && !parameter.type) {
      return error(" needs a shape: declare one, as in 'x<2,3>', or give ",
                   "an input to take it from");
    }
    const ir::Type& type =
        types.empty() ? *parameter.type : types[inputs.size()];
    if (parameter.type && type != *parameter.type) {
      return error(" is declared ", ir::ToString(*parameter.type),
                   ", but its input is ", ir::ToString(type));
    }
    inputs.push_back({{parameter.name, type}});
  }
  return inputs;
}

void WarnOfUncallableFunctions(const ast::File& file,
                               std::vector<std::string>& warnings) {
  for (const ast::Function& function : file.functions) {
    const Builtin* builtin = FindBuiltin(function.name);
    if (builtin == nullptr || builtin->can_be_hidden()) continue;
    warnings.push_back(FormatDiagnostic(
        *function.source, function.position, Severity::kWarning,
        absl::StrCat("this function is never called: ", Quote(function.name),
                     " always means the builtin")));
  }
}

}  // namespace

Module::Module(std::shared_ptr<const ast::File> file) : file_(std::move(file)) {
  const ast::Function* main = file_->FindFunction("main");
  if (main == nullptr) return;
  for (const ast::Declaration& declared : main->parameters) {
    parameters_.push_back({declared.name, declared.position});
    if (const auto& annotation = declared.annotation) {
      parameters_.back().type = {annotation->dtype.value_or(ir::DType::kF64),
                                 annotation->shape};
    }
  }
}

const Source& Module::source() const { return *file_->source; }

absl::StatusOr<Module> Parse(Source source) {
  const CompilerScope scope;
  YOLK_ASSIGN_OR_RETURN(
      ast::File file,
      ParseFile(std::make_shared<const Source>(std::move(source))));
  YOLK_RETURN_IF_ERROR(Resolve(file));
  if (const ast::Function* main = file.FindFunction("main")) {
    for (const ast::Declaration& parameter : main->parameters) {
      if (parameter.kind.is_tensor()) continue;
      return ErrorAt(
          *file.source, parameter.start,
          "the inputs of 'main' are tensors; pass each field singly");
    }
  }
  return Module(std::make_shared<const ast::File>(std::move(file)));
}

absl::StatusOr<Lowered> Lower(const Module& module,
                              absl::Span<const ir::Type> input_types,
                              const LowerOptions& options) {
  const CompilerScope scope;
  const ast::File& file = module.file();
  const ast::Function* main = file.FindFunction("main");
  if (main == nullptr) return MissingMain(file);
  YOLK_ASSIGN_OR_RETURN(std::vector<InputTensor> inputs,
                        TypeInputs(module, input_types));
  const std::vector<bool>& adaptable = options.adaptable;
  for (size_t i = 0; i < std::min(inputs.size(), adaptable.size()); ++i) {
    if (adaptable[i] && inputs[i].parameter.type.dtype == ir::DType::kF64) {
      inputs[i].adaptability.typing = Typing::kFloat;
    }
  }
  YOLK_ASSIGN_OR_RETURN(Inlined inlined,
                        Inline(file, *main, inputs, options.unroll));
  WarnOfUncallableFunctions(file, inlined.lowered.warnings);
  return std::move(inlined.lowered);
}

absl::StatusOr<ir::Procedure> LowerTextToProcedure(
    absl::string_view text, const LowerOptions& options) {
  YOLK_ASSIGN_OR_RETURN(Source source, Source::Decode("<text>", text));
  YOLK_ASSIGN_OR_RETURN(const Module module, Parse(std::move(source)));
  YOLK_ASSIGN_OR_RETURN(Lowered lowered, Lower(module, {}, options));
  return std::move(lowered.procedure);
}

absl::StatusOr<ir::Program> LowerText(absl::string_view text) {
  YOLK_ASSIGN_OR_RETURN(const ir::Procedure procedure,
                        LowerTextToProcedure(text));
  if (const ir::Program* program = procedure.AsProgram()) return *program;
  return absl::InvalidArgumentError(
      "this program has control flow, so it is no ir::Program; use "
      "LowerTextToProcedure");
}

}  // namespace yolk::frontend
