#ifndef YOLK_TESTS_FRONTEND_RESULTS_H_
#define YOLK_TESTS_FRONTEND_RESULTS_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "frontend/frontend.h"
#include "ir/control/interpreter.h"
#include "ir/program.h"

namespace yolk {

inline ir::Tensor CountingUp(const ir::Type& type) {
  ir::Tensor tensor = *ir::Tensor::Allocate(type);
  for (int64_t k = 0; k < tensor.size(); ++k) tensor.Set(k, k + 1);
  return tensor;
}

// The outputs as "<2> 1 2; <> 3". Each input counts up from 1.
inline std::string Results(const ir::Procedure& procedure,
                           std::vector<ir::Tensor> inputs = {}) {
  for (int i = inputs.size(); i < procedure.num_parameters; ++i) {
    inputs.push_back(CountingUp(procedure.variables[i].type));
  }
  const absl::StatusOr<std::vector<ir::Tensor>> outputs =
      ir::Interpret(procedure, inputs);
  if (!outputs.ok()) return std::string(outputs.status().message());
  std::string text;
  for (const ir::Tensor& output : *outputs) {
    absl::StrAppend(&text, text.empty() ? "" : "; ", ToString(output.type()));
    for (int64_t k = 0; k < output.size(); ++k) {
      absl::StrAppend(&text, " ", output.Get(k));
    }
  }
  return text;
}

inline std::string Results(const ir::Program& program,
                           std::vector<ir::Tensor> inputs = {}) {
  return Results(ir::Procedure::Of(program), std::move(inputs));
}

// The outputs of `source`, or its diagnostic.
inline std::string Outcome(absl::string_view source,
                           const frontend::LowerOptions& options = {}) {
  const absl::StatusOr<ir::Procedure> procedure =
      frontend::LowerTextToProcedure(source, options);
  return procedure.ok() ? Results(*procedure)
                        : std::string(procedure.status().message());
}

inline std::string Repeat(absl::string_view text, int count) {
  std::string repeated;
  for (int i = 0; i < count; ++i) absl::StrAppend(&repeated, text);
  return repeated;
}

}  // namespace yolk

#endif  // YOLK_TESTS_FRONTEND_RESULTS_H_
