#include "optimizer/loops/halves.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace yolk::loops {
namespace {

using ir::Function;
using ir::ValueId;

// A product with a smaller matrix is quicker than any guard.
constexpr int64_t kLeastMatrixElements = 1024;

bool IsLargeProduct(const ir::Program& block, const ir::Node& node) {
  return (node.As<ir::Contract>() || node.As<ir::Solve>()) &&
         std::ranges::any_of(node.operands, [&](ValueId x) {
           return block.type(x).elements() >= kLeastMatrixElements;
         });
}

enum class Role : uint8_t {
  kApart,  // It needs no large product, so either half may compute it.
  kHead,
  kTail,
};

std::vector<Role> FindRoles(const ir::Program& block) {
  const int size = std::ssize(block.nodes);
  std::vector<bool> feeds_product(size);
  for (ValueId value = size - 1; value >= 0; --value) {
    const ir::Node& node = block.nodes[value];
    if (!feeds_product[value] && !IsLargeProduct(block, node)) continue;
    feeds_product[value] = true;
    for (const ValueId x : node.operands) feeds_product[x] = true;
  }
  std::vector<Role> roles;
  for (const ir::Node& node : block.nodes) {
    Role role = IsLargeProduct(block, node) ? Role::kHead : Role::kApart;
    for (const ValueId x : node.operands) role = std::max(role, roles[x]);
    const auto* map = node.As<ir::Elementwise>();
    const bool ends_algebra = map != nullptr &&
                              map->function > Function::kDivide &&
                              map->function != Function::kNegate;
    if (role == Role::kHead && ends_algebra && !feeds_product[roles.size()])
      role = Role::kTail;
    roles.push_back(role);
  }
  return roles;
}

}  // namespace

bool HasLargeProduct(const ir::Program& block) {
  return std::ranges::any_of(block.nodes, [&](const ir::Node& node) {
    return IsLargeProduct(block, node);
  });
}

Halves Halve(const ir::Program& block) {
  const std::vector<Role> roles = FindRoles(block);
  ir::Builder head(block.parameters), tail(block.parameters);
  std::vector<ValueId> in_head(roles.size()), handed;
  std::vector<std::optional<ValueId>> in_tail(roles.size());
  const auto for_tail = [&](ValueId x) {
    if (!in_tail[x]) {
      handed.push_back(in_head[x]);
      in_tail[x] =
          *tail.AddParameter({block.nodes[x].origin.name, block.type(x)});
    }
    return *in_tail[x];
  };
  for (ValueId value = 0; value < std::ssize(roles); ++value) {
    const auto& [op, operands, type, origin] = block.nodes[value];
    ir::ValueIds copies = operands;
    if (roles[value] != Role::kTail) {
      std::ranges::transform(operands, copies.begin(),
                             [&](ValueId x) { return in_head[x]; });
      in_head[value] = head.Emit(op, copies, origin);
    }
    if (roles[value] != Role::kHead) {
      std::ranges::transform(operands, copies.begin(), for_tail);
      in_tail[value] = tail.Emit(op, copies, origin);
    }
  }
  std::vector<ValueId> outputs = block.outputs;
  for (ValueId& output : outputs) output = for_tail(output);
  return {head.Finish(handed), tail.Finish(outputs)};
}

}  // namespace yolk::loops
