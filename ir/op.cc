#include "ir/op.h"

#include <iterator>
#include <variant>

namespace yolk::ir {

absl::string_view Name(const Op& op) {
  return std::visit([](const auto& which) { return which.name(); }, op);
}

int Arity(const Op& op) {
  return std::visit([](const auto& which) { return which.arity(); }, op);
}

bool IsLayout(const Op& op) {
  return std::holds_alternative<Transpose>(op) ||
         std::holds_alternative<Reshape>(op) ||
         std::holds_alternative<Broadcast>(op);
}

absl::StatusOr<Type> InferType(const Op& op, OperandTypes operands) {
  if (std::ssize(operands) != Arity(op)) {
    return internal::Refuse("'", Name(op), "' takes ", Arity(op),
                            " operands, not ", operands.size());
  }
  return std::visit([&](const auto& which) { return which.Infer(operands); },
                    op);
}

Form FormOf(const Op& op, OperandTypes operands) {
  return std::visit([&](const auto& which) { return which.AsForm(operands); },
                    op);
}

}  // namespace yolk::ir
