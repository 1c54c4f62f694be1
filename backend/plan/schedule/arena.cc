#include "backend/plan/schedule/arena.h"

#include <algorithm>
#include <vector>

#include "backend/plan/schedule/in_place.h"

namespace yolk::plan {
namespace {

// First-fit allocation of offsets.
class Allocator {
 public:
  int64_t size() const { return size_; }

  int64_t Allocate(int64_t bytes) {
    const size_t searched = std::min(holes_.size(), kMaxHolesSearched);
    for (auto hole = holes_.begin(); hole != holes_.begin() + searched;
         ++hole) {
      if (hole->end - hole->begin < bytes) continue;
      const int64_t offset = hole->begin;
      hole->begin += bytes;
      if (hole->begin == hole->end) holes_.erase(hole);
      return offset;
    }
    int64_t offset = size_;
    if (!holes_.empty() && holes_.back().end == size_ &&
        size_ - holes_.back().begin <= bytes) {
      offset = holes_.back().begin;
      holes_.pop_back();
    }
    size_ = std::min(offset + bytes, kMaxBytes);
    return offset;
  }

  void Free(int64_t offset, int64_t bytes) {
    Hole freed{offset, offset + bytes};
    auto next = std::partition_point(
        holes_.begin(), holes_.end(),
        [&](const Hole& hole) { return hole.begin < offset; });
    if (next != holes_.end() && next->begin == freed.end) {
      freed.end = next->end;
      next = holes_.erase(next);
    }
    if (next != holes_.begin() && (next - 1)->end == offset) {
      (next - 1)->end = freed.end;
    } else {
      holes_.insert(next, freed);
    }
  }

 private:
  static constexpr size_t kMaxHolesSearched = 64;
  // No machine has this much, so stopping here only prevents overflow.
  static constexpr int64_t kMaxBytes = int64_t{1} << 60;

  struct Hole {
    int64_t begin, end;
  };

  std::vector<Hole> holes_;  // Ascending.
  int64_t size_ = 0;
};

// Places for temporaries whose size has symbols. One that is free serves any
// other that is sure to fit.
class Rooms {
 public:
  int64_t Allocate(Extent bytes) {
    const auto fitting = std::ranges::find_if(
        free_, [&](int64_t room) { return SurelyAtMost(bytes, sizes_[room]); });
    if (fitting == free_.end()) {
      sizes_.push_back(bytes);
      return std::ssize(sizes_) - 1;
    }
    const int64_t room = *fitting;
    free_.erase(fitting);
    return room;
  }
  void Free(int64_t room) { free_.push_back(room); }

  std::vector<Extent> sizes() && { return std::move(sizes_); }

 private:
  std::vector<Extent> sizes_;
  std::vector<int64_t> free_;
};

struct Life {
  const Kernel* last_user = nullptr;
  bool holds_memory = false;
};

// A temporary that `kernel` is the last to read, and can overwrite as it goes.
BufferId FindReusable(const Plan& plan, const Step& step, const Kernel& kernel,
                      const std::vector<Life>& lives) {
  const Buffer& result = plan.buffers[kernel.store().buffer];
  // Otherwise a neighbour may need the old values for a later strip.
  if (step.kernels.size() > 1 && !result.per_strip) return kNone;
  for (const Access& load : kernel.accesses) {
    const Buffer& buffer = plan.buffers[load.buffer];
    const Life& life = lives[load.buffer];
    if (life.holds_memory && life.last_user == &kernel &&
        buffer.dtype == result.dtype && buffer.elements == result.elements &&
        buffer.per_strip == result.per_strip &&
        MayStoreOver(kernel, load.buffer)) {
      return load.buffer;
    }
  }
  return kNone;
}

template <typename Visitor>
void ForEachBuffer(const Kernel& kernel, Visitor visit) {
  for (const Access& access : kernel.accesses) visit(access.buffer);
  if (kernel.scratch != kNone) visit(kernel.scratch);
}

}  // namespace

void LayOutArena(Plan& plan) {
  std::vector<Life> lives(plan.buffers.size());
  for (const Step& step : plan.steps) {
    for (const Kernel& kernel : step.kernels) {
      ForEachBuffer(kernel,
                    [&](BufferId id) { lives[id].last_user = &kernel; });
    }
  }

  Allocator allocator;
  Rooms rooms;
  const auto padded = [&](BufferId id) {
    return RoundUp(plan.buffers[id].bytes(), kCacheLineBytes);
  };
  const auto place = [&](BufferId id, BufferId over) {
    Buffer& buffer = plan.buffers[id];
    if (buffer.space != kYolkArena || lives[id].holds_memory) return;
    lives[id].holds_memory = true;
    if (over == kNone) {
      buffer.place =
          buffer.elements.is_constant()
              ? allocator.Allocate(padded(id))
              : rooms.Allocate(buffer.elements * ir::SizeOf(buffer.dtype));
    } else {
      buffer.place = plan.buffers[over].place;
      lives[over].holds_memory = false;
    }
  };
  for (const Step& step : plan.steps) {
    for (const Kernel& kernel : step.kernels) {
      for (const Access& store : kernel.stores())
        place(store.buffer, FindReusable(plan, step, kernel, lives));
      if (kernel.scratch != kNone) place(kernel.scratch, kNone);
    }
    for (const Kernel& kernel : step.kernels) {
      ForEachBuffer(kernel, [&](BufferId id) {
        if (!lives[id].holds_memory || lives[id].last_user != &kernel) return;
        lives[id].holds_memory = false;
        if (plan.buffers[id].elements.is_constant()) {
          allocator.Free(plan.buffers[id].place, padded(id));
        } else {
          rooms.Free(plan.buffers[id].place);
        }
      });
    }
  }
  plan.arena_bytes = allocator.size();
  plan.rooms = std::move(rooms).sizes();
}

}  // namespace yolk::plan
