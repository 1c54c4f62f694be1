// Internal. What Toy and NumPy write differently in a procedure.

#ifndef YOLK_IR_CONTROL_TEXT_LANGUAGE_H_
#define YOLK_IR_CONTROL_TEXT_LANGUAGE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/control/procedure.h"
#include "ir/program.h"
#include "ir/spelling/phrase.h"
#include "ir/spelling/statements.h"

namespace yolk::ir::text {

struct Syntax {
  absl::string_view indent;
  absl::string_view open;     // After the head of a loop or a branch.
  absl::string_view close;    // After its body, on a line of its own.
  absl::string_view nothing;  // What an empty body must say.
  absl::string_view end;      // Of a simple statement.
  absl::string_view declare;
  absl::string_view else_if;
  absl::string_view forever;  // A condition.
  absl::string_view arange;
};

// An input or an output of a Compute.
struct Operand {
  VariableId variable;
  bool is_whole;
  std::string text;  // Of an input.
};

// A Compute, but for its assignments.
struct Computation {
  struct Value {
    spelling::Phrase phrase;
    // The same, in a form that no write to a part of an array changes.
    spelling::Phrase snapshot;
  };

  std::vector<std::string> lines;  // As in "t1 = a + b".
  std::vector<Value> outputs;
  // The lines' variables that such a write may change.
  std::vector<std::string> aliases;
};

class Language {
 public:
  virtual ~Language() = default;

  virtual const Syntax& syntax() const = 0;

  virtual Computation Spell(const Program& program,
                            absl::Span<const Operand> inputs,
                            absl::Span<const Operand> outputs,
                            spelling::Names& names) const = 0;

  // The type has no symbols.
  virtual std::string Zeros(const Type& type) const = 0;
  virtual std::string Boolean(bool value) const = 0;
  virtual std::string Not(const spelling::Phrase& condition) const = 0;
  // `index`, checked and counted from the front.
  virtual std::string Wrapped(const spelling::Phrase& index,
                              Extent extent) const = 0;
  // A slice of an axis with symbols, as one that is known to have `shape`.
  virtual std::string WithKnownShape(const std::string& slice,
                                     const Shape& shape) const = 0;
  // The array's elements in row-major order, to be subscripted.
  virtual std::string Flattened(const std::string& array,
                                const Type& type) const = 0;

  // These two are statements.
  virtual std::string WriteFlat(const std::string& array, const Type& type,
                                const std::string& subscript,
                                const std::string& values) const = 0;
  virtual std::string Raise(const Fail& failure) const = 0;
};

}  // namespace yolk::ir::text

#endif  // YOLK_IR_CONTROL_TEXT_LANGUAGE_H_
