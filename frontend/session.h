// What an interactive user has defined so far.

#ifndef YOLK_FRONTEND_SESSION_H_
#define YOLK_FRONTEND_SESSION_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "frontend/ast.h"
#include "frontend/frontend.h"
#include "frontend/inliner.h"
#include "ir/tensor.h"
#include "support/source.h"

namespace yolk::frontend {

// A later definition or variable replaces an earlier one of its name, and frees
// it. Functions see each other's latest definitions, but no variables.
class Session {
 public:
  // `unroll` is as in LowerOptions.
  explicit Session(int64_t unroll = kDefaultUnroll) : unroll_(unroll) {}

  // One statement as a program, whose inputs are the variables that it uses.
  struct LoweredStatement {
    Lowered lowered;
    std::vector<ir::Tensor> inputs;
    bool declares = false;  // The results go to variables, not to the user.
  };

  // Gives the outputs of a statement's program.
  using Evaluator = absl::FunctionRef<absl::StatusOr<std::vector<ir::Tensor>>(
      const LoweredStatement&)>;

  // Takes in the definitions and statements of `source`, in order, up to the
  // first that fails; that one changes nothing. If the text stops too soon,
  // nothing is done and the error is OutOfRange.
  absl::Status Execute(Source source, Evaluator evaluate);

  // Whether the last statement of `source` is an `if` with no final `else`.
  static bool MayTakeElse(Source source);

  // The program for `source`, which must be one statement. Changes nothing.
  absl::StatusOr<LoweredStatement> Prepare(Source source) const;

 private:
  struct Variable {
    ast::Kind kind;
    std::vector<ir::Tensor> tensors;  // A struct's, depth first.
    std::vector<Adaptability> adaptabilities;
  };

  struct Prepared {
    LoweredStatement statement;
    std::vector<ast::Declaration> declarations;  // Of the variables it sets.
    std::vector<Adaptability> results;
  };

  // Moves what stands before `end` in `input` into the session, all or nothing.
  absl::Status Define(ast::File& input, Position end);
  absl::StatusOr<Prepared> Prepare(ast::Function statement) const;
  // Shares out the results of a statement among the variables that it sets.
  void Store(const Prepared& prepared, absl::Span<const ir::Tensor> results);

  int64_t unroll_;
  ast::File definitions_;
  absl::flat_hash_map<std::string, Variable> variables_;
};

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_SESSION_H_
