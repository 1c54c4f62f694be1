#include "rules/graph.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "absl/container/inlined_vector.h"
#include "rules/structure.h"
#include "support/check.h"
#include "support/status_macros.h"

namespace yolk::rules {
namespace {

using egraph::Children;
using ir::Function;

using Types = absl::InlinedVector<const ir::Type*, 3>;

Types TypesOf(const Graph& graph, Children operands) {
  Types types;
  for (const ClassId operand : operands) {
    types.push_back(&graph.data(operand).type);
  }
  return types;
}

// Whether rules may take each element of the result for one of the operand's.
bool OnlyMoves(const Graph& graph, const ir::Op& op, Children operands) {
  return !std::holds_alternative<ir::Keep>(op) &&
         std::holds_alternative<ir::form::Movement>(
             ir::FormOf(op, TypesOf(graph, operands)));
}

bool IsStructured(const Graph& graph, const ir::Op& op, Children operands) {
  if (std::holds_alternative<ir::Contract>(op) ||
      std::holds_alternative<ir::Broadcast>(op) ||
      std::holds_alternative<ir::Diag>(op)) {
    return true;
  }
  const auto structured = [&](ClassId id) { return graph.data(id).structured; };
  if (ir::IsLayout(op) || std::holds_alternative<ir::Slice>(op) ||
      std::holds_alternative<ir::Join>(op)) {
    return std::ranges::any_of(operands, structured);
  }
  const auto* map = std::get_if<ir::Elementwise>(&op);
  if (map == nullptr) return false;
  switch (map->function) {
    case Function::kAdd:
    case Function::kSubtract:
    case Function::kNegate:
      return std::ranges::any_of(operands, structured);
    case Function::kMultiply:
    case Function::kDivide:
      return std::ranges::all_of(operands, structured);
    default:
      return false;
  }
}

// Gives `into` the value of `from` if it has none. Returns whether it did.
template <typename T>
bool Adopt(T& into, const T& from) {
  if (into || !from) return false;
  into = from;
  return true;
}

ClassId AddLeaf(Graph& graph, const Attribute& attribute) {
  const auto* function = std::get_if<Function>(&attribute);
  return graph.Add(
      function != nullptr
          ? FunctionLeaf(*function)
          : egraph::Op(Leaf::kInterned,
                       graph.language().attributes.Intern(attribute)));
}

}  // namespace

Facts Analysis::Make(const Graph& graph, const egraph::Node& node) const {
  if (IsAttribute(node.op())) return {.leaf = node.op()};
  const ir::Op op = Decode(graph, node);
  const Children operands = Operands(node);
  absl::StatusOr<ir::Type> type = ir::InferType(op, TypesOf(graph, operands));
  YOLK_CHECK(type.ok());

  Facts facts{.type = *std::move(type),
              .structured = IsStructured(graph, op, operands),
              .position = position_,
              .name = name_};
  if (operands.size() == 1 && graph.data(operands[0]).uniform &&
      OnlyMoves(graph, op, operands)) {
    facts.uniform = graph.data(operands[0]).uniform;
  } else if (std::holds_alternative<ir::Constant>(op)) {
    const ir::Op& interned =
        graph.language().opaque_operations[node.op().payload()];
    facts.constant = &std::get<ir::Constant>(interned).value;
    facts.uniform = facts.constant->Uniform();
  }
  facts.structure = StructureOf(graph, op, operands, facts);
  return facts;
}

bool Analysis::Join(Facts& into, const Facts& from) {
  YOLK_CHECK(into.type == from.type);
  // No rule reads the origin, so it does not count as a change.
  const bool named = Adopt(into.name, from.name);
  if (from.position.known() && (named || !into.position.known())) {
    into.position = from.position;
  }
  bool changed = Adopt(into.constant, from.constant);
  changed |= Adopt(into.uniform, from.uniform);
  changed |= Adopt(into.structured, from.structured);
  changed |= (from.structure & ~into.structure) != 0;
  into.structure |= from.structure;
  return changed;
}

absl::StatusOr<ClassId> Add(Graph& graph, const ir::Op& op, Children operands) {
  const Encoded node = Encode(graph, op, operands);
  if (const auto known = graph.Lookup(node.op, node.children)) return *known;
  YOLK_RETURN_IF_ERROR(ir::InferType(op, TypesOf(graph, operands)).status());
  return graph.Add(node.op, node.children);
}

std::optional<ClassId> Lookup(Graph& graph, const ir::Op& op,
                              Children operands) {
  const Encoded node = Encode(graph, op, operands);
  return graph.Lookup(node.op, node.children);
}

Encoded Encode(Graph& graph, const ir::Op& op, Children operands) {
  const Kind kind = op.index();
  const Anatomy& anatomy = AnatomyOf(kind);
  Encoded node{
      anatomy.opaque
          ? egraph::Op(kind, graph.language().opaque_operations.Intern(op))
          : OperationNode(kind, operands.size())};
  for (const Attribute& attribute : AttributesOf(op)) {
    node.children.push_back(AddLeaf(graph, attribute));
  }
  node.children.insert(node.children.begin() + anatomy.num_leading,
                       operands.begin(), operands.end());
  return node;
}

Children Operands(egraph::Op op, Children children) {
  if (IsAttribute(op)) return {};
  const Anatomy& anatomy = AnatomyOf(op.code<Kind>());
  return children.subspan(anatomy.num_leading,
                          children.size() - anatomy.blanks.size());
}

ir::Op Decode(const Graph& graph, egraph::Op op, Children children) {
  const Anatomy& anatomy = AnatomyOf(op.code<Kind>());
  if (anatomy.opaque) return graph.language().opaque_operations[op.payload()];
  const size_t arity = children.size() - anatomy.blanks.size();
  Attributes attributes;
  for (size_t i = 0; i < anatomy.blanks.size(); ++i) {
    attributes.push_back(
        AttributeAt(graph, children[i < anatomy.num_leading ? i : i + arity]));
  }
  return OperationOf(op.code<Kind>(), std::move(attributes));
}

ir::Origin OriginOf(const Graph& graph, ClassId id) {
  const Facts& facts = graph.data(id);
  return {facts.position, facts.name == nullptr ? "" : *facts.name};
}

Attribute AttributeAt(const Graph& graph, ClassId id) {
  const egraph::Op leaf = graph.data(id).leaf;
  if (leaf.code<Leaf>() == Leaf::kFunction) {
    return static_cast<Function>(leaf.payload());
  }
  return graph.language().attributes[leaf.payload()];
}

}  // namespace yolk::rules
