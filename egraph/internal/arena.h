// Memory for a graph. A large one is read all over, so with pages of the usual
// size most reads would miss the TLB, and a third of the time would go into
// faulting them in. Large blocks therefore ask for huge pages.

#ifndef YOLK_EGRAPH_INTERNAL_ARENA_H_
#define YOLK_EGRAPH_INTERNAL_ARENA_H_

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <vector>

namespace yolk::egraph::internal {

// Aligned to a cache line, and released by std::free.
void* AllocateBlock(size_t bytes);

template <typename T>
struct BlockAllocator {
  using value_type = T;

  BlockAllocator() = default;
  template <typename U>
  explicit BlockAllocator(const BlockAllocator<U>& /*other*/) {}

  static T* allocate(size_t count) {
    return static_cast<T*>(AllocateBlock(count * sizeof(T)));
  }
  static void deallocate(T* block, size_t /*count*/) { std::free(block); }
  bool operator==(const BlockAllocator&) const = default;
};

// A vector that grows with the graph.
template <typename T>
using BigVector = std::vector<T, BlockAllocator<T>>;

// Hands out memory that never moves and lasts as long as the arena. Everything
// in one arena must have the same alignment.
class Arena {
 public:
  template <typename T>
  T* Allocate(size_t count) {
    const size_t bytes = count * sizeof(T);
    if (bytes > room_) AddBlock(bytes);
    void* memory = next_;
    next_ += bytes;
    room_ -= bytes;
    return static_cast<T*>(memory);
  }

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };

  void AddBlock(size_t least_bytes);

  std::vector<std::unique_ptr<void, Free>> blocks_;
  std::byte* next_ = nullptr;
  size_t room_ = 0;
};

}  // namespace yolk::egraph::internal

#endif  // YOLK_EGRAPH_INTERNAL_ARENA_H_
