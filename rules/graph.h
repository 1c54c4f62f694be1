// Tensor programs in an e-graph. Internal.

#ifndef YOLK_RULES_GRAPH_H_
#define YOLK_RULES_GRAPH_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "egraph/egraph.h"
#include "egraph/language.h"
#include "ir/program.h"
#include "rules/attributes.h"

namespace yolk::rules {

using egraph::ClassId;

// An operation's node has its Kind for a code. Its attributes are leaves below
// it, so that a pattern can bind them like any operand. Its children are its
// function if it has one, its operands, and then its other attributes.
inline egraph::Op OperationNode(Kind kind, int arity) {
  return egraph::Op(kind, arity);
}

// The code of an attribute. A function is its own payload, so that a pattern
// can name it without a graph.
enum class Leaf : uint8_t { kFunction = kNumKinds, kInterned };

inline egraph::Op FunctionLeaf(ir::Function function) {
  return egraph::Op(Leaf::kFunction, static_cast<uint32_t>(function));
}

// What payloads stand for.
struct Language {
  egraph::Interner<ir::Op> opaque_operations;
  egraph::Interner<Attribute, AttributeHash> attributes;
};

// What is proved about a class.
struct Facts {
  egraph::Op leaf;  // Of an attribute, which has no other facts.

  ir::Type type;
  const ir::Tensor* constant = nullptr;
  std::optional<double> uniform;  // The value of every element.
  // It is made of products, broadcasts and diagonal matrices, or has such an
  // addend or piece. A product with it may then be had for less than it takes
  // to form it.
  bool structured = false;
  uint8_t structure = 0;  // Of a matrix: see rules/structure.h.

  Position position;  // Of the code that it was written as, or derived from.
  const std::string* name = nullptr;
};

class Analysis;
using Graph = egraph::EGraph<Language, Analysis>;

class Analysis {
 public:
  using Data = Facts;

  Facts Make(const Graph& graph, const egraph::Node& node) const;
  static bool Join(Facts& into, const Facts& from);

  // Classes made from now on get this position and name.
  void SetOrigin(Position position, const std::string* name = nullptr) {
    position_ = position;
    name_ = name;
  }

  // The first result of a rule that was kept out for having the wrong type.
  const absl::Status& mistake() const { return mistake_; }
  void NoteMistake(const absl::Status& mistake) { mistake_.Update(mistake); }

 private:
  Position position_;
  const std::string* name_ = nullptr;
  absl::Status mistake_;
};

// The class of `op` on `operands`, or InferType's error.
absl::StatusOr<ClassId> Add(Graph& graph, const ir::Op& op,
                            egraph::Children operands);
// That class if it is there already.
std::optional<ClassId> Lookup(Graph& graph, const ir::Op& op,
                              egraph::Children operands);

struct Encoded {
  egraph::Op op;
  absl::InlinedVector<ClassId, 5> children;
};

// The node for `op` on `operands`. Adds its attributes, but not the node.
Encoded Encode(Graph& graph, const ir::Op& op, egraph::Children operands);

// The children of a node that are tensors.
egraph::Children Operands(egraph::Op op, egraph::Children children);
inline egraph::Children Operands(const egraph::Node& node) {
  return Operands(node.op(), node.children());
}

inline bool IsAttribute(egraph::Op op) { return op.code() >= kNumKinds; }

// The operation of a node that is no attribute. `children` are classes.
ir::Op Decode(const Graph& graph, egraph::Op op, egraph::Children children);
inline ir::Op Decode(const Graph& graph, const egraph::Node& node) {
  return Decode(graph, node.op(), node.children());
}

ir::Origin OriginOf(const Graph& graph, ClassId id);

// Requires the class of a leaf.
Attribute AttributeAt(const Graph& graph, ClassId id);

}  // namespace yolk::rules

#endif  // YOLK_RULES_GRAPH_H_
