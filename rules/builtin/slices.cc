// Slices move toward the inputs, so that only what is used is computed.

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "rules/builtin/builtin.h"
#include "rules/builtin/narrowing.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Shape;

Term SliceFirst(const ir::Op& op, std::vector<Term> operands,
                const Window& window) {
  std::vector<const ir::Type*> types;
  types.reserve(operands.size());
  for (const Term& operand : operands) types.push_back(&operand.type());
  const std::optional<Narrowed> narrowed = Narrow(op, types, window);
  if (!narrowed)
    return Term::Refusal("no slice of the operands gives just that window");
  for (size_t i = 0; i < operands.size(); ++i) {
    operands[i] = Apply(narrowed->windows[i], {operands[i]});
  }
  return Apply(narrowed->op, operands);
}

Rule SliceBefore(absl::string_view noun, absl::string_view pattern,
                 Callable rewrite) {
  return {
      .name = absl::StrCat("slice-before-", noun),
      .numeric_class = NumericClass::kExact,
      .pattern = absl::StrCat("(slice ", pattern, " ?window)"),
      .outcome = "the same operation, on just the slices that ?window needs",
      .ordered = true,
      .rewrite = std::move(rewrite)};
}

}  // namespace

std::vector<Rule> SliceRules() {
  return {
      SliceBefore("reshape", "(reshape ?x ?shape)",
                  [](const Term& x, const Shape& shape, const Window& w) {
                    return SliceFirst(ir::Reshape{shape}, {x}, w);
                  }),
      SliceBefore(
          "reduction", "(reduce ?f ?x ?axes)",
          [](Operator f, const Term& x, const Dims& axes, const Window& w) {
            return SliceFirst(ir::Reduce{f.function, axes}, {x}, w);
          }),
      SliceBefore(
          "product", "(contract ?x ?y ?labels)",
          [](const Term& x, const Term& y, const ir::Contract& labels,
             const Window& w) { return SliceFirst(labels, {x, y}, w); }),
      SliceBefore("arg-reduction", "(arg-reduce ?f ?x ?axis)",
                  [](Operator f, const Term& x, int64_t axis, const Window& w) {
                    return SliceFirst(ir::ArgReduce{f.function, axis}, {x}, w);
                  }),
      SliceBefore("scan", "(scan ?f ?x ?axis)",
                  [](Operator f, const Term& x, int64_t axis, const Window& w) {
                    return SliceFirst(ir::Scan{f.function, axis}, {x}, w);
                  }),
      SliceBefore(
          "join", "(join ?x ?y ?axis)",
          [](const Term& x, const Term& y, int64_t axis, const Window& w) {
            return SliceFirst(ir::Join{axis}, {x, y}, w);
          }),
      SliceBefore("pad", "(pad ?x ?value ?before ?after)",
                  [](const Term& x, const Term& value, const Shape& before,
                     const Shape& after, const Window& w) {
                    return SliceFirst(ir::Pad{before, after}, {x, value}, w);
                  }),
      SliceBefore(
          "lookup", "(take ?x ?ids ?axis)",
          [](const Term& x, const Term& ids, int64_t axis, const Window& w) {
            return SliceFirst(ir::Take{axis}, {x, ids}, w);
          }),
      SliceBefore(
          "diagonal", "(diagonal ?x ?first ?second)",
          [](const Term& x, int64_t first, int64_t second, const Window& w) {
            return SliceFirst(ir::Diagonal{first, second}, {x}, w);
          }),
      SliceBefore("diag", "(diag ?x)",
                  [](const Term& x, const Window& w) {
                    return SliceFirst(ir::Diag{}, {x}, w);
                  }),
      SliceBefore(
          "triangle", "(triangle ?x ?upper ?offset)",
          [](const Term& x, int64_t upper, int64_t offset, const Window& w) {
            return SliceFirst(ir::Triangle{upper != 0, offset}, {x}, w);
          }),
  };
}

}  // namespace yolk::rules
