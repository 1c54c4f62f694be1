// Internal. Toy's operators, for the parser and the printer to agree on.

#ifndef YOLK_IR_SPELLING_OPERATORS_H_
#define YOLK_IR_SPELLING_OPERATORS_H_

#include <cstdint>

#include "absl/strings/string_view.h"

namespace yolk::ir::spelling {

// Python's, from loosest to tightest.
enum class Precedence : uint8_t {
  kComparison,
  kOr,
  kXor,
  kAnd,
  kShift,
  kSum,
  kProduct,
  kPrefix,
  kPower,
  kAtom,
};

struct Operator {
  absl::string_view symbol;
  absl::string_view word;  // Where a name must stand for it.
  Precedence precedence;

  int arity() const { return precedence == Precedence::kPrefix ? 1 : 2; }
};

inline constexpr Operator kOperators[] = {
    {"<", "lt", Precedence::kComparison},
    {"<=", "le", Precedence::kComparison},
    {">", "gt", Precedence::kComparison},
    {">=", "ge", Precedence::kComparison},
    {"==", "eq", Precedence::kComparison},
    {"!=", "ne", Precedence::kComparison},
    {"|", "or", Precedence::kOr},
    {"^", "xor", Precedence::kXor},
    {"&", "and", Precedence::kAnd},
    {"<<", "shl", Precedence::kShift},
    {">>", "shr", Precedence::kShift},
    {"+", "add", Precedence::kSum},
    {"-", "sub", Precedence::kSum},
    {"*", "mul", Precedence::kProduct},
    {"/", "div", Precedence::kProduct},
    {"//", "floordiv", Precedence::kProduct},
    {"%", "mod", Precedence::kProduct},
    {"@", "matmul", Precedence::kProduct},
    {"-", "neg", Precedence::kPrefix},
    {"~", "not", Precedence::kPrefix},
    {"**", "power", Precedence::kPower},
};

// Null if there is none.
inline const Operator* FindOperator(absl::string_view symbol, int arity) {
  for (const Operator& op : kOperators) {
    if (op.symbol == symbol && op.arity() == arity) return &op;
  }
  return nullptr;
}

}  // namespace yolk::ir::spelling

#endif  // YOLK_IR_SPELLING_OPERATORS_H_
