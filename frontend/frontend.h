// From Toy source text to an ir::Procedure. Every error is a formatted
// diagnostic, as in support/diagnostic.h.

#ifndef YOLK_FRONTEND_FRONTEND_H_
#define YOLK_FRONTEND_FRONTEND_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/control/procedure.h"
#include "ir/program.h"
#include "ir/type.h"
#include "support/position.h"
#include "support/source.h"

namespace yolk::frontend {

namespace ast {
struct File;
}  // namespace ast

// A parameter of main, as declared. What it leaves open comes from its input.
struct Parameter {
  std::string name;
  Position position;
  // `x<2,3>` and `x<f32: 2,3>`; `x<f64:>` is a scalar. For the `n` of `x<n,3>`
  // it has a symbol, whose id is its index in Module::size_names.
  std::optional<ir::Type> type;
};

// A source text whose syntax and names are in order. Immutable; copies share
// it.
class Module {
 public:
  const Source& source() const;
  // Empty if there is no main.
  const std::vector<Parameter>& parameters() const { return parameters_; }

  // The names among their extents, in order of first appearance.
  const std::vector<std::string>& size_names() const { return size_names_; }

  // Internal.
  const ast::File& file() const { return *file_; }

 private:
  friend absl::StatusOr<Module> Parse(Source source);
  explicit Module(std::shared_ptr<const ast::File> file);

  std::shared_ptr<const ast::File> file_;
  std::vector<Parameter> parameters_;
  std::vector<std::string> size_names_;
};

// Finds every error that does not depend on shapes, except a missing main.
absl::StatusOr<Module> Parse(Source source);

inline constexpr int64_t kDefaultUnroll = 1024;

struct LowerOptions {
  // The most turns of a loop that is unrolled because that may pay, or gives it
  // constant shapes. One that cannot be compiled otherwise is unrolled whatever
  // this says.
  int64_t unroll = kDefaultUnroll;
  // Whether a named extent stays a symbol even where an input type gives it a
  // number, which is then its typical value.
  bool keep_sizes = false;
  // Internal. By input: whether one of f64 takes the type of the float that it
  // meets, as a literal does.
  std::vector<bool> adaptable;
};

struct Lowered {
  ir::Procedure procedure;
  std::vector<std::string> warnings;  // Formatted diagnostics.
};

// Inlines every call into main, with broadcasts made explicit and nothing
// folded. `input_types` has one type per parameter of main, equal to the
// declared one where there is one; it may be empty if they all declare theirs.
//
// A named extent takes the number that those types have in its place. Each one
// that stays a symbol is a further i64 parameter, in the order of size_names.
absl::StatusOr<Lowered> Lower(const Module& module,
                              absl::Span<const ir::Type> input_types = {},
                              const LowerOptions& options = {});

// Parse and Lower in one step, with the warnings dropped.
absl::StatusOr<ir::Procedure> LowerTextToProcedure(
    absl::string_view text, const LowerOptions& options = {});

// The same, but an error if any loop or branch is left to run time.
absl::StatusOr<ir::Program> LowerText(absl::string_view text);

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_FRONTEND_H_
