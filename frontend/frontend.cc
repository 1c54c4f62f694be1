#include "frontend/frontend.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/str_cat.h"
#include "frontend/ast.h"
#include "frontend/inliner.h"
#include "frontend/parser.h"
#include "frontend/resolver.h"
#include "ir/sizes.h"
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

// Adds to `sizes` what `given` says of the symbols of `declared`. Returns
// whether the two types then agree.
bool Match(const ir::Type& declared, const ir::Type& given, ir::Sizes& sizes) {
  if (declared.dtype != given.dtype || declared.rank() != given.rank()) {
    return false;
  }
  for (int axis = 0; axis < given.rank(); ++axis) {
    const ir::Extent extent = given.shape[axis];
    if (extent == declared.shape[axis]) continue;
    const std::optional<ir::Symbol> name = declared.shape[axis].AsSymbol();
    if (!name || !extent.is_constant() ||
        sizes.try_emplace(*name, extent.constant()).first->second != extent) {
      return false;
    }
  }
  return true;
}

absl::StatusOr<Inputs> TypeInputs(const Module& module,
                                  absl::Span<const ir::Type> types,
                                  bool keep_sizes) {
  const std::vector<Parameter>& parameters = module.parameters();
  if (!types.empty() && types.size() != parameters.size()) {
    return ErrorAt(
        module.source(), module.file().FindFunction("main")->position,
        absl::StrCat("'main' takes ", Count(parameters.size(), "input"),
                     ", not ", types.size()));
  }
  Inputs inputs;
  ir::Sizes numbers;
  for (const Parameter& parameter : parameters) {
    const auto error = [&](const auto&... pieces) {
      return ErrorAt(module.source(), parameter.position,
                     absl::StrCat(Quote(parameter.name), pieces...));
    };
    if (types.empty() && !parameter.type) {
      return error(" needs a shape: declare one, as in 'x<2,3>', or give ",
                   "an input to take it from");
    }
    const ir::Type& given =
        types.empty() ? *parameter.type : types[inputs.tensors.size()];
    if (!parameter.type && !given.shape.is_constant()) {
      return error(" must declare the names of its extents");
    }
    if (parameter.type && !Match(*parameter.type, given, numbers)) {
      std::string known;
      for (const ir::Symbol& name : ir::SymbolsOf(parameter.type->shape)) {
        if (!numbers.contains(name)) continue;
        absl::StrAppend(&known, known.empty() ? " with " : " and ", name.name,
                        " = ", numbers[name]);
      }
      return error(" is declared ", ir::ToString(*parameter.type), known,
                   ", but its input is ", ir::ToString(given));
    }
    inputs.tensors.push_back(
        {{parameter.name, parameter.type.value_or(given)}});
  }
  ir::Symbols names;
  for (const InputTensor& input : inputs.tensors) {
    ir::CollectSymbols(input.parameter.type.shape, names);
  }
  for (ir::Symbol name : names) {
    const auto number = numbers.find(name);
    const bool is_given = number != numbers.end();
    if (is_given) name.typical = number->second;
    inputs.sizes.push_back(is_given && !keep_sizes ? ir::Extent(name.typical)
                                                   : ir::Extent(name));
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
  for (const ast::Declaration& size : main->sizes) {
    size_names_.push_back(size.name);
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
  YOLK_ASSIGN_OR_RETURN(Inputs inputs,
                        TypeInputs(module, input_types, options.keep_sizes));
  std::vector<InputTensor>& tensors = inputs.tensors;
  const std::vector<bool>& adaptable = options.adaptable;
  for (size_t i = 0; i < std::min(tensors.size(), adaptable.size()); ++i) {
    if (adaptable[i] && tensors[i].parameter.type.dtype == ir::DType::kF64) {
      tensors[i].adaptability.typing = Typing::kFloat;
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
      "this program has control flow or run-time sizes, so it is no "
      "ir::Program; use "
      "LowerTextToProcedure");
}

}  // namespace yolk::frontend
