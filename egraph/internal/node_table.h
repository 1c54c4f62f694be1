#ifndef YOLK_EGRAPH_INTERNAL_NODE_TABLE_H_
#define YOLK_EGRAPH_INTERNAL_NODE_TABLE_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "egraph/internal/arena.h"
#include "egraph/node.h"

namespace yolk::egraph::internal {

// The hash-cons: a map from node to class, with linear probing. A slot holds
// both in 16 bytes, so a look-up touches one cache line, which a caller with
// many to do can prefetch.
class NodeTable {
 public:
  // A node as the table holds it. Three children are packed into the key if
  // their ids are small. Otherwise it points at them, as the node does.
  class Key {
   public:
    Key() = default;
    explicit Key(const Node& node)
        : head_(uint64_t{node.op_.bits()} << 32 | uint64_t{node.form_} << 30),
          body_(node.spilled()
                    ? Pack(node.spill_)
                    : uint64_t{node.pair_[1]} << 32 | node.pair_[0]) {}

    uint64_t Hash() const {
      const uint64_t children = points() ? HashWords() : body_;
      const uint64_t x = ((kind() * kMultiplier) ^ children) * kMultiplier;
      return (x ^ x >> 32) * kMultiplier;
    }

   private:
    friend class NodeTable;

    static constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
    static constexpr int kPackedBits = 21;

    // `words` are the arity and then the children. A pointer is even.
    static uint64_t Pack(const ClassId* words) {
      if (words[0] != 3 || (words[1] | words[2] | words[3]) >> kPackedBits != 0)
        return std::bit_cast<uint64_t>(words);
      const uint64_t pair = uint64_t{words[1]} << kPackedBits | words[2];
      return (pair << kPackedBits | words[3]) << 1 | 1;
    }

    uint64_t kind() const { return head_ >> 30; }
    bool points() const {
      return (kind() & 3) == Node::kSpilled && (body_ & 1) == 0;
    }
    const ClassId* words() const {
      return std::bit_cast<const ClassId*>(body_);
    }
    uint64_t HashWords() const;

    uint64_t head_;  // The operator, the form, and 30 bits for a Slot.
    uint64_t body_;
  };

  // Zero if vacant, and otherwise a key with its class plus one.
  class Slot {
   public:
    bool vacant() const { return (key_.head_ & kClassMask) == 0; }
    ClassId eclass() const { return (key_.head_ & kClassMask) - 1; }
    void set_eclass(ClassId id) {
      key_.head_ = (key_.head_ & ~kClassMask) | (id + 1);
    }

   private:
    friend class NodeTable;

    static constexpr uint64_t kClassMask = (1 << 30) - 1;

    Key key_;
  };

  NodeTable() { Resize(kFirstCapacity); }

  void Prefetch(uint64_t hash) const {
    // A run of slots may go on in the next cache line.
    __builtin_prefetch(&slots_[hash >> shift_]);
    __builtin_prefetch(&slots_[((hash >> shift_) + 2) & mask_]);
  }
  void Prefetch(const Node& node) const { Prefetch(Key(node).Hash()); }

  // The slot that holds `key`, or else the vacant one where it belongs. Valid
  // until the next Fill or Erase.
  Slot& Probe(const Key& key, uint64_t hash) {
    return slots_[Position(key, hash)];
  }
  Slot& Probe(const Node& node) { return slots_[Position(node)]; }
  const Slot& Probe(const Node& node) const { return slots_[Position(node)]; }

  // Requires that `slot` is what Probe gave for `node`, and vacant.
  void Fill(Slot& slot, const Node& node, ClassId id) {
    slot.key_ = Key(node);
    slot.set_eclass(id);
    if (++size_ > mask_ / 2) Resize(2 * (mask_ + 1));
  }
  // Requires that `node` is present.
  void Erase(const Node& node);

  size_t size() const { return size_; }

 private:
  static constexpr size_t kFirstCapacity = 64;

  size_t Position(const Key& key, uint64_t hash) const {
    if (key.points()) return PositionOfWords(key, hash);
    const auto is_other = [&](const Slot& slot) {
      const uint64_t difference =
          (slot.key_.kind() ^ key.kind()) | (slot.key_.body_ ^ key.body_);
      return std::min(difference, slot.key_.head_) != 0;
    };
    // The first step is hard to predict, so it is taken without a branch.
    size_t i = hash >> shift_;
    i = (i + is_other(slots_[i])) & mask_;
    while (is_other(slots_[i])) i = (i + 1) & mask_;
    return i;
  }
  size_t Position(const Node& node) const {
    const Key key(node);
    return Position(key, key.Hash());
  }
  size_t PositionOfWords(const Key& key, uint64_t hash) const;
  void Resize(size_t capacity);

  BigVector<Slot> slots_;
  size_t mask_ = 0;  // The capacity, a power of two, less one.
  int shift_ = 0;    // Leaves the top bits of a hash, as an index.
  size_t size_ = 0;
};

}  // namespace yolk::egraph::internal

#endif  // YOLK_EGRAPH_INTERNAL_NODE_TABLE_H_
