// A tensor program: a DAG of operations, and the builder that makes one.

#ifndef YOLK_IR_PROGRAM_H_
#define YOLK_IR_PROGRAM_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/op.h"
#include "ir/type.h"
#include "support/position.h"

namespace yolk::ir {

using ValueIds = absl::InlinedVector<ValueId, 3>;

// Where a value came from. It is no part of the value's meaning.
struct Origin {
  Position position;
  std::string name;  // The user's variable that holds it, if any.
};

struct Node {
  Op op;
  ValueIds operands;
  Type type;
  Origin origin;

  // The operation if it is a T, or null.
  template <typename T>
  const T* As() const {
    return std::get_if<T>(&op);
  }
  // Whether this is that elementwise function.
  bool Applies(Function function) const {
    const auto* map = As<Elementwise>();
    return map != nullptr && map->function == function;
  }

  bool operator==(const Node& other) const {
    return op == other.op && operands == other.operands;
  }
  template <typename H>
  friend H AbslHashValue(H h, const Node& node) {
    return H::combine(std::move(h), node.op, node.operands);
  }
};

struct Parameter {
  std::string name;
  Type type;
};

struct Program {
  // All of main's parameters, used or not. Input::index points here.
  std::vector<Parameter> parameters;
  // Operands come before their users, no two nodes are equal, and an output
  // depends on every one.
  std::vector<Node> nodes;
  // The arguments of `print` in order, then main's results. Each gets a buffer
  // of its own, even if it repeats another, an input or a constant.
  std::vector<ValueId> outputs;
  int num_printed = 0;

  const Type& type(ValueId value) const { return nodes[value].type; }
  Form form(ValueId value) const;  // Internal.

  // By what is computed: names and positions do not count.
  bool operator==(const Program& other) const {
    return nodes == other.nodes && outputs == other.outputs;
  }
  template <typename H>
  friend H AbslHashValue(H h, const Program& program) {
    return H::combine(std::move(h), program.nodes, program.outputs);
  }
};

// Builds a Program, checking types and sharing equal nodes.
class Builder {
 public:
  Builder() = default;
  explicit Builder(std::vector<Parameter> parameters)
      : parameters_(std::move(parameters)) {}

  // Appends a parameter and returns its value.
  absl::StatusOr<ValueId> AddParameter(Parameter parameter,
                                       Position position = {});

  // Returns the value of `op` on `operands`, or InferType's error. An equal
  // node is reused, and takes whichever parts of `origin` it lacked.
  absl::StatusOr<ValueId> Add(Op op, absl::Span<const ValueId> operands,
                              const Origin& origin = {});

  // Add, for operands that are known to fit.
  ValueId Emit(Op op, absl::Span<const ValueId> operands,
               const Origin& origin = {});

  // A value that equals `x` but shares nothing with it, so that a derivative
  // can tell their uses apart. Finish puts `x` in its place. Internal.
  ValueId AddVariable(ValueId x);
  bool IsVariable(ValueId value) const;

  // Names `value` unless it has a name.
  void SetName(ValueId value, absl::string_view name);

  // References last until the next Add.
  const Node& node(ValueId value) const { return nodes_[value]; }
  const Type& type(ValueId value) const { return nodes_[value].type; }
  Form form(ValueId value) const;  // Internal.
  int size() const { return static_cast<int>(nodes_.size()); }

  // The program made of the nodes that `outputs` depend on, in the order they
  // were added. Value ids are renumbered.
  Program Finish(absl::Span<const ValueId> outputs, int num_printed = 0) const;

 private:
  std::vector<Parameter> parameters_;
  std::vector<Node> nodes_;
  absl::flat_hash_map<std::pair<Op, ValueIds>, ValueId> known_;
  std::vector<ValueId> variables_;  // Ascending.
};

// Rebuilds `program` in order. `replace` is given each value and the new values
// of its operands, and returns its new value, of the same type.
Program Transform(
    const Program& program,
    absl::FunctionRef<ValueId(Builder&, ValueId, const ValueIds&)> replace);

// How many operands and outputs each value is.
std::vector<int> CountUses(const Program& program);

}  // namespace yolk::ir

#endif  // YOLK_IR_PROGRAM_H_
