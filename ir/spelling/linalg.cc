#include "ir/spelling/linalg.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace yolk::ir::spelling {
namespace {

// A call of `name` on the matrix of `self`, with the prefix that says how that
// is given. If `plain`, a factorization that nothing else uses goes unsaid.
template <typename... Arguments>
Phrase CallOnMatrix(const SpellingContext& context, const Node& self,
                    Given given, absl::string_view name, bool plain,
                    const Arguments&... rest) {
  const ValueId matrix = self.operands[0];
  const Node& operand = context.program.nodes[matrix];
  absl::string_view prefix = given == Given::kLower ? "tril_" : "triu_";
  if (given == Given::kFactors) {
    if (plain && operand.op == Op(Factorize{false}) &&
        context.may_absorb(matrix)) {
      return Call(name, context.refer(operand.operands[0]), rest...);
    }
    prefix = operand.op == Op(Factorize{true}) ? "cho_" : "lu_";
  }
  return Call(absl::StrCat(prefix, name), context.refer(matrix), rest...);
}

}  // namespace

Phrase SpellUse(const SpellingContext& context, const Invert& op,
                const Node& self) {
  return CallOnMatrix(context, self, op.given, "inv", /*plain=*/true);
}

Phrase SpellUse(const SpellingContext& context, const Solve& op,
                const Node& self) {
  const Type& matrix = context.program.type(self.operands[0]);
  const int rank = self.type.rank();
  const int batch = matrix.rank() - 2;
  const bool unit_batch =
      batch > 0 && NumElements(Shape(matrix.shape.begin(),
                                     matrix.shape.begin() + batch)) == 1;
  const bool as_numpy_has_it =
      rank == 1 ||
      (op.axis == rank - 2 && !unit_batch && (batch == 0 || batch == op.axis));
  const auto call = [&](bool plain, const auto&... rest) {
    return CallOnMatrix(context, self, op.given, "solve", plain,
                        context.refer(self.operands[1]).text, rest...);
  };
  if (!as_numpy_has_it) return call(false, int{op.transposed}, op.axis);
  return op.transposed ? call(false, 1) : call(true);
}

Phrase SpellUse(const SpellingContext& context, const Determinant& op,
                const Node& self) {
  using enum Determinant::Part;
  const Phrase call =
      CallOnMatrix(context, self, op.given,
                   op.part == kValue ? "det" : "slogdet", /*plain=*/true);
  return op.part == kValue ? call
                           : Suffix(call, op.part == kSign ? "[0]" : "[1]");
}

}  // namespace yolk::ir::spelling
