// Internal. What Toy and NumPy write alike: operators, subscripts, and the
// broadcasts, unit axes and types that may go unsaid.

#ifndef YOLK_IR_SPELLING_SPELLER_H_
#define YOLK_IR_SPELLING_SPELLER_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "ir/program.h"
#include "ir/spelling/phrase.h"
#include "ir/spelling/spelling.h"
#include "support/check.h"

namespace yolk::ir::spelling {

// The operator for `function`, or else its name in the IR.
absl::string_view SymbolOrName(Function function);

// A dialect derives from this, and adds a SpellOp for each other operation.
class Speller {
 public:
  explicit Speller(const SpellingContext& context) : context_(context) {}
  virtual ~Speller() = default;

  Phrase Spell(ValueId value) const;

 protected:
  // A Reduce, or the division that makes a mean of one.
  struct Reduction {
    absl::string_view name;
    ValueId operand;
    Dims axes;
  };

  // Calls the SpellOp of the node's operation.
  virtual Phrase SpellNode(const Node& self) const = 0;
  virtual Phrase SpellReduction(const Reduction& reduction,
                                bool keepdims) const = 0;
  virtual Phrase Reshaped(ValueId x, const Shape& to) const = 0;
  // A slice of an axis with symbols, which has `shape`, and so a constant
  // extent that a reader of the text may not be able to prove.
  virtual Phrase WithKnownShape(const Phrase& slice,
                                const Shape& shape) const = 0;
  // A number with no element type of its own.
  virtual Phrase Literal(const Tensor& number) const = 0;
  // Whether a Literal takes the type of `x`, which is no number.
  virtual bool LendsType(ValueId x) const = 0;
  // A function that has no operator.
  virtual Phrase Applied(Function function,
                         const std::vector<Phrase>& operands) const = 0;

  static Phrase SpellOp(const Input&, const Node&) { YOLK_UNREACHABLE(); }
  static Phrase SpellOp(const Reduce&, const Node&) { YOLK_UNREACHABLE(); }
  Phrase SpellOp(const Elementwise& op, const Node& self) const;
  Phrase SpellOp(const Foreign& op,
                 const Node& self) const;  // Only to be read.
  Phrase SpellOp(const Reshape& op, const Node& self) const;
  Phrase SpellOp(const Slice& op, const Node& self) const;

  const SpellingContext& context() const { return context_; }
  const Node& node(ValueId value) const {
    return context_.program.nodes[value];
  }
  const Shape& shape(ValueId value) const { return node(value).type.shape; }
  Phrase Refer(ValueId value) const { return context_.refer(value); }

  // The operation of `value` if it is a T that need not be mentioned, or null.
  template <typename T>
  const T* Absorb(ValueId value) const {
    return context_.may_absorb(value) ? node(value).As<T>() : nullptr;
  }

  // The number that fills `value`, or null.
  const Tensor* AsScalar(ValueId value) const;
  // The operand of a Broadcast, with unit axes where NumPy's rules need them.
  Phrase Aligned(const Node& broadcast) const;
  // The parts of a join, and of those nested in it, between commas.
  std::string Parts(const Join& op, const Node& self) const;
  // "[1:-1, ::2]", for the part that an Update writes to.
  std::string Window(const Update& op, const Node& self) const;
  // Values to put into an array, which gives them its type and their shape.
  std::string Written(ValueId values) const;

 private:
  // Each of the axes `dropped` has one element, and gets an integer.
  Phrase Sliced(ValueId x, const Slice& slice, const Dims& dropped = {}) const;
  std::optional<Reduction> AsReduction(ValueId value) const;
  // `value` as a reduction with `keepdims`, if `fits` accepts that shape.
  std::optional<Phrase> WithKeepDims(
      ValueId value, absl::FunctionRef<bool(const Shape&)> fits) const;
  // Leaves out the broadcasts and the casts of numbers that would be put back.
  std::vector<Phrase> ImplicitOperands(const Node& user) const;

  const SpellingContext& context_;
};

}  // namespace yolk::ir::spelling

#endif  // YOLK_IR_SPELLING_SPELLER_H_
