#ifndef YOLK_EGRAPH_NODE_H_
#define YOLK_EGRAPH_NODE_H_

#include <compare>
#include <cstdint>
#include <utility>

#include "absl/types/span.h"
#include "support/check.h"

namespace yolk::egraph {

namespace internal {
class NodeTable;
}  // namespace internal

// Names an e-class. Ids count up from zero and stay valid for the graph's life.
// After a merge several ids name one class: compare them through Graph::Find.
using ClassId = uint32_t;
using Children = absl::Span<const ClassId>;

// What a node does: a small code and a payload, usually an Interner's index.
// Only the language gives them meaning. The graph just compares them.
class Op {
 public:
  static constexpr uint32_t kMaxPayload = (1 << 24) - 1;

  constexpr Op() = default;
  // `code` is an integer or an enumerator below 256.
  template <typename Code>
  constexpr explicit Op(Code code, uint32_t payload = 0)
      : bits_(static_cast<uint32_t>(code) << 24 | payload) {
    YOLK_CHECK(static_cast<uint32_t>(code) < 256 && payload <= kMaxPayload);
  }

  template <typename Code = int>
  constexpr Code code() const {
    return static_cast<Code>(bits_ >> 24);
  }
  constexpr uint32_t payload() const { return bits_ & kMaxPayload; }
  constexpr uint32_t bits() const { return bits_; }

  auto operator<=>(const Op&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, Op op) {
    return H::combine(std::move(hash), op.bits_);
  }

 private:
  uint32_t bits_ = 0;
};

// An operator applied to classes, in 16 bytes. Only a Graph makes nodes. One
// with over two children points into that graph, and so do its copies.
class Node {
 public:
  Op op() const { return op_; }
  uint32_t arity() const { return spilled() ? spill_[0] : form_; }
  ClassId child(int index) const { return children()[index]; }
  Children children() const {
    return spilled() ? Children(spill_ + 1, spill_[0]) : Children(pair_, form_);
  }
  // The Graph::epoch in which the node got its present class and children.
  uint32_t epoch() const { return note_; }

 private:
  friend class Graph;
  friend class internal::NodeTable;

  static constexpr uint32_t kSpilled = 3;

  bool spilled() const { return form_ == kSpilled; }
  absl::Span<ClassId> mutable_children() {
    return {spilled() ? spill_ + 1 : pair_, arity()};
  }

  Op op_;
  uint32_t form_ : 2 = 0;   // The arity, or kSpilled.
  uint32_t note_ : 30 = 0;  // The epoch. Outside a class, the class.
  union {
    ClassId pair_[2] = {0, 0};  // Zero where there is no child.
    ClassId* spill_;            // The arity, then the children.
  };
};

}  // namespace yolk::egraph

#endif  // YOLK_EGRAPH_NODE_H_
