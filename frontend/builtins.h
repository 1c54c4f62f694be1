// The operators and functions that every program has.

#ifndef YOLK_FRONTEND_BUILTINS_H_
#define YOLK_FRONTEND_BUILTINS_H_

#include <cstdint>
#include <limits>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/function.h"
#include "ir/program.h"
#include "ir/spelling/operators.h"

namespace yolk::frontend {

class Arguments;

struct Builtin {
  // What its first argument is. The others are tensors.
  enum class First : uint8_t { kTensor, kTensors, kText, kFunction };

  static constexpr int kAnyNumber = std::numeric_limits<int>::max();

  absl::string_view name;
  int min_arguments;
  int max_arguments;  // Not counting `keepdims`.
  // Adds its operations to the program. Null for `print` and `grad`, which
  // the inliner does itself.
  absl::StatusOr<ir::ValueId> (*lower)(Arguments&);
  // What it applies to elements, or folds them with.
  std::optional<ir::Function> function;
  bool takes_keepdims = false;
  First first = First::kTensor;
  // Its result's type, if that is no operand's.
  std::optional<ir::DType> result;

  bool is_print() const { return name == "print"; }
  bool is_grad() const { return first == First::kFunction; }
  // Whether a user's function of the same name is called instead.
  bool can_be_hidden() const { return !is_print() && name != "transpose"; }
  // Whether `x.at[i].NAME(y)` may use it.
  bool can_combine() const { return function && min_arguments == 2 && !result; }
};

absl::Span<const Builtin> Builtins();

// Null if there is none of that name.
const Builtin* FindBuiltin(absl::string_view name);

const Builtin& BuiltinOf(const ir::spelling::Operator& op);

// What `extern` declares.
Builtin BuiltinOfLibm(ir::Function function);

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_BUILTINS_H_
