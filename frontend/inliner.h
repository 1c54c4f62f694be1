// Runs a resolved function on symbolic inputs, and so flattens it, its calls
// and its structs into one ir::Procedure.

#ifndef YOLK_FRONTEND_INLINER_H_
#define YOLK_FRONTEND_INLINER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "frontend/ast.h"
#include "frontend/frontend.h"
#include "frontend/tensor_builder.h"
#include "ir/program.h"

namespace yolk::frontend {

// What a TensorValue knows beyond its type, in a form that outlives a program.
struct Adaptability {
  Typing typing = Typing::kFixed;
  std::optional<ir::Tensor> exact;
};

struct InputTensor {
  ir::Parameter parameter;
  Adaptability adaptability;
  // The elements, if the program is for them alone and may use them as it would
  // a literal: as an extent, an axis or a bound.
  std::optional<ir::Tensor> value;
};

struct Inputs {
  // One for each tensor in the parameters, a struct's counted depth first. A
  // symbol in a type stands for the size that has its id as an index.
  std::vector<InputTensor> tensors;
  // For each of the function's sizes, a number or a symbol.
  ir::Shape sizes;
};

struct Inlined {
  Lowered lowered;
  std::vector<Adaptability> results;
};

// A struct that `entry` returns is spread over the results, depth first.
// `unroll` is as in LowerOptions.
//
// If unrolling short loops makes every shape constant, it does that. Otherwise
// it leaves sizes to run time, and unrolls no loop for their sake.
absl::StatusOr<Inlined> Inline(const ast::File& file,
                               const ast::Function& entry, const Inputs& inputs,
                               int64_t unroll);

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_INLINER_H_
