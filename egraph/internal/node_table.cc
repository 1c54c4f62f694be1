#include "egraph/internal/node_table.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "egraph/internal/arena.h"
#include "egraph/node.h"

namespace yolk::egraph::internal {
namespace {

static_assert(sizeof(Node) == 16 && sizeof(NodeTable::Slot) == 16);

// Each is an arity and then the children. Quicker than memcmp on so few.
bool SameWords(const ClassId* a, const ClassId* b) {
  if (a[0] != b[0]) return false;
  ClassId difference = 0;
  for (uint32_t i = a[0]; i > 0; --i) difference |= a[i] ^ b[i];
  return difference == 0;
}

}  // namespace

uint64_t NodeTable::Key::HashWords() const {
  uint64_t hash = 0;
  for (const ClassId child : Children(words() + 1, words()[0])) {
    hash = (std::rotl(hash, 32) ^ child) * kMultiplier;
  }
  return hash;
}

size_t NodeTable::PositionOfWords(const Key& key, uint64_t hash) const {
  for (size_t i = hash >> shift_;; i = (i + 1) & mask_) {
    const Key& there = slots_[i].key_;
    if (slots_[i].vacant() || (there.kind() == key.kind() && there.points() &&
                               SameWords(there.words(), key.words()))) {
      return i;
    }
  }
}

void NodeTable::Erase(const Node& node) {
  // Closes the gap with later nodes of the run, and so needs no tombstones.
  size_t gap = Position(node);
  for (size_t i = (gap + 1) & mask_; !slots_[i].vacant(); i = (i + 1) & mask_) {
    const size_t home = slots_[i].key_.Hash() >> shift_;
    if (((i - home) & mask_) >= ((i - gap) & mask_)) {
      slots_[gap] = slots_[i];
      gap = i;
    }
  }
  slots_[gap] = Slot();
  --size_;
}

void NodeTable::Resize(size_t capacity) {
  const BigVector<Slot> old = std::exchange(slots_, BigVector<Slot>(capacity));
  mask_ = capacity - 1;
  shift_ = 64 - std::countr_zero(capacity);
  for (const Slot& slot : old) {
    if (slot.vacant()) continue;
    size_t i = slot.key_.Hash() >> shift_;
    while (!slots_[i].vacant()) i = (i + 1) & mask_;
    slots_[i] = slot;
  }
}

}  // namespace yolk::egraph::internal
