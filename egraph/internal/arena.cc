#include "egraph/internal/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace yolk::egraph::internal {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = size_t{2} << 20;

// Clearing a whole huge page is quicker than faulting in this much.
constexpr size_t kLeastHugeBlock = kHugePage / 4;

}  // namespace

void* AllocateBlock(size_t bytes) {
  const bool huge = bytes >= kLeastHugeBlock;
  const size_t unit = huge ? kHugePage : kCacheLine;
  bytes = (bytes + unit - 1) / unit * unit;
  void* block = std::aligned_alloc(unit, bytes);
  if (block == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (huge) madvise(block, bytes, MADV_HUGEPAGE);
#endif
  return block;
}

void Arena::AddBlock(size_t least_bytes) {
  // From 2 KiB, by fours, to a huge page.
  const size_t usual = size_t{2048} << 2 * std::min<size_t>(blocks_.size(), 5);
  const size_t bytes = std::max(least_bytes, usual);
  blocks_.push_back(std::unique_ptr<void, Free>(AllocateBlock(bytes)));
  next_ = static_cast<std::byte*>(blocks_.back().get());
  room_ = bytes;
}

}  // namespace yolk::egraph::internal
