#include "python/native/library.h"

#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "driver/ahead_of_time.h"
#include "driver/foreign_calls.h"
#include "driver/tuning.h"
#include "ir/control/builder.h"
#include "ir/control/inline.h"
#include "python/native/interruptible.h"
#include "python/native/ir_conversions.h"
#include "python/native/program.h"
#include "support/status_macros.h"

namespace yolk::python {

// From a sequence of pairs.
template <typename Value>
struct Converter<std::map<int, Value>> {
  static bool From(PyObject* object, std::map<int, Value>& map) {
    std::vector<std::tuple<int, Value>> pairs;
    if (!FromPython(object, pairs)) return false;
    for (auto& [key, value] : pairs) map.emplace(key, std::move(value));
    return true;
  }
};

// From a tuple of its fields.
template <>
struct Converter<driver::CDetails> {
  static bool From(PyObject* object, driver::CDetails& x) {
    auto fields = std::tuple(x.updates, x.parameter_notes, x.output_notes,
                             x.notes, x.files);
    if (!FromPython(object, fields)) return false;
    std::tie(x.updates, x.parameter_notes, x.output_notes, x.notes, x.files) =
        std::move(fields);
    return true;
  }
};

namespace {

// yolk/_native.pyi describes these functions.

auto ForeignCalls(const Program* program) {
  std::vector<std::tuple<std::string, Position>> calls;
  for (const auto& [position, name] : driver::FindForeignCalls(program->ir())) {
    calls.emplace_back(name, position);
  }
  return calls;
}

absl::StatusOr<ir::ValueId> AddConstant(absl::string_view bytes,
                                        const ir::Type& type,
                                        ir::Builder& values) {
  if (!type.shape.is_constant() || std::ssize(bytes) != type.bytes()) {
    return absl::InvalidArgumentError("the bytes are not those of the input");
  }
  YOLK_ASSIGN_OR_RETURN(ir::Tensor tensor, ir::Tensor::Allocate(type));
  std::memcpy(tensor.data(), bytes.data(), bytes.size());
  return values.Add(ir::Constant{std::move(tensor)}, {});
}

absl::StatusOr<std::unique_ptr<Program>> WithParameters(
    const Program* program,
    const std::vector<std::tuple<std::string, ir::Type>>& parameters,
    const std::map<int, int>& passed,
    const std::map<int, std::string>& constants) {
  const ir::Procedure& procedure = program->ir();
  ir::Builder values;
  ir::ProcedureBuilder control(values);
  std::vector<ir::ValueId> given, inputs;
  for (const auto& [name, type] : parameters) {
    YOLK_ASSIGN_OR_RETURN(given.emplace_back(),
                          values.AddParameter({name, type}));
  }
  for (int i = 0; i < procedure.num_parameters; ++i) {
    const auto from = passed.find(i);
    if (from != passed.end() && std::cmp_less(from->second, given.size())) {
      inputs.push_back(given[from->second]);
    } else if (constants.contains(i)) {
      YOLK_ASSIGN_OR_RETURN(
          inputs.emplace_back(),
          AddConstant(constants.at(i), procedure.variables[i].type, values));
    }
  }
  YOLK_ASSIGN_OR_RETURN(const std::vector<ir::ValueId> outputs,
                        ir::Inline(procedure, inputs, values, control));
  YOLK_ASSIGN_OR_RETURN(ir::Procedure result, control.Finish(outputs));
  return std::make_unique<Program>(std::move(result));
}

absl::Status Build(const ir::Procedure& procedure, driver::Options options,
                   const std::string& path, const driver::CDetails& details) {
  if (options.tune && procedure.AsProgram() != nullptr) {
    YOLK_ASSIGN_OR_RETURN(
        options.optimizer,
        driver::Tune(*procedure.AsProgram(), options.optimizer));
  }
  return driver::BuildLibrary(procedure, options.optimizer, path, details);
}

absl::Status BuildLibrary(const Program* program, const driver::Options* given,
                          const std::optional<std::string>& cpu,
                          const std::string& path,
                          const driver::CDetails& details) {
  driver::Options options = *given;
  if (cpu) {
    YOLK_ASSIGN_OR_RETURN(options.optimizer.target.cpu,
                          decltype(options.optimizer.target.cpu)::Named(*cpu));
    options.tune = false;  // This machine may be unable to run that code.
  }
  return Interruptibly([procedure = program->ir(), options, path, details] {
    return Build(procedure, options, path, details);
  });
}

}  // namespace

bool DefineLibrary(PyObject* module) {
  static PyMethodDef functions[] = {
      Bind<ForeignCalls>("foreign_calls"),
      Bind<WithParameters>("with_parameters"),
      Bind<BuildLibrary>("build_library"),
      {},
  };
  return PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace yolk::python
