#include "backend/plan/schedule/grouping.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "backend/plan/schedule/product_schedule.h"

namespace yolk::plan {
namespace {

// How many of the latest groups a kernel may join.
constexpr int kWindow = 4;
constexpr size_t kMaxGroupSize = 48;

// The axis with the largest stride, if that is positive.
int OutermostAxis(const Access& access) {
  const Dims strides = TypicalStrides(access.strides);
  const auto largest = std::ranges::max_element(strides);
  return *largest <= 0 ? kNone : largest - strides.begin();
}

// The greatest of constants. With symbols it may be less.
Extent CommonDivisor(Extent a, Extent b) {
  if (a.is_constant() && b.is_constant())
    return std::gcd(a.constant(), b.constant());
  return IsMultiple(a, b) ? b : IsMultiple(b, a) ? a : 1;
}

// Whether `test` holds for an access of `later` and one of a kernel in `group`,
// where they have one buffer and one of them is a store.
template <typename Test>
bool AnyDependence(const Group& group, const Kernel& later, Test test) {
  for (const Kernel& earlier : group.kernels) {
    for (const Access& first : earlier.accesses) {
      for (const Access& second : later.accesses) {
        if (first.buffer == second.buffer &&
            (earlier.IsStore(first) || later.IsStore(second)) &&
            test(earlier, first, second)) {
          return true;
        }
      }
    }
  }
  return false;
}

class Grouper {
 public:
  explicit Grouper(const Plan& plan) : plan_(plan), cpu_(plan.target.cpu) {}

  std::vector<Group> groups() && { return std::move(groups_); }

  void Add(Kernel kernel) {
    // The kernel can move back past any group that it is independent of.
    const int last = std::ssize(groups_) - 1;
    int position = last;
    for (; position >= 0 && position > last - kWindow; --position) {
      if (TryToJoin(groups_[position], kernel)) return;
      if (AnyDependence(groups_[position], kernel,
                        [](auto&...) { return true; }))
        break;
    }

    Group group;
    const int axis = OutermostAxis(kernel.accesses[kernel.LargestAccess()]);
    if (axis != kNone && IsLarge(LargestBuffer(kernel)) &&
        RunsWellInStrips(kernel, axis)) {
      kernel.strip_axis = axis;
      group.units = kernel.extents[axis];
    }
    group.kernels.push_back(std::move(kernel));
    // If it can, it goes before the last group, so that a kernel which needs
    // both can still join that one.
    const bool goes_before = position < last && groups_.back().units != 0;
    groups_.insert(groups_.end() - (goes_before ? 1 : 0), std::move(group));
  }

 private:
  const Buffer& BufferOf(const Access& access) const {
    return plan_.buffers[access.buffer];
  }
  const Buffer& LargestBuffer(const Kernel& kernel) const {
    return BufferOf(kernel.accesses[kernel.LargestAccess()]);
  }
  // Whether it would have left L2 by the time that the next kernel reads it.
  bool IsLarge(const Buffer& buffer) const {
    return buffer.bytes() > cpu_.l2_bytes / 2;
  }

  // Whether short strips along `axis` leave the kernel about as fast.
  bool RunsWellInStrips(const Kernel& kernel, int axis) const {
    if (!kernel.generated()) return kernel.CanGoByStrips();
    if (kernel.triangle || Has(kernel.ordered_axes, axis)) return false;
    if (kernel.IsReduced(axis) && !HasFewResults(kernel, plan_.target.threads))
      return false;
    // Packing again pays only if it saves a trip to main memory.
    const bool repacks = CutsProduct(kernel, axis);
    const int64_t largest = LargestBuffer(kernel).bytes();
    if (repacks && largest < cpu_.l3_bytes / 4) return false;
    // No large array may be read again for each strip, but for the far smaller
    // factor of such a product.
    return std::ranges::all_of(kernel.accesses, [&](const Access& access) {
      const bool loads_most_rows =
          &access != &kernel.store() && !access.indexed() &&
          OutermostAxis(access) == axis &&
          2 * kernel.Volume(access.axes()) >
              ir::TypicalLength(BufferOf(access).elements);
      return !IsLarge(BufferOf(access)) || loads_most_rows ||
             GoesThroughInOrder(plan_, kernel, access, axis) ||
             (repacks && access.strides[axis] == 0 &&
              8 * BufferOf(access).bytes() < largest);
    });
  }

  // Whether each strip of the group would leave a piece of `buffer` in cache
  // that is worth having: one that it wrote, or one of a large array.
  bool LeavesInCache(const Group& group, BufferId buffer) const {
    for (const Kernel& kernel : group.kernels) {
      for (const Access& access : kernel.accesses) {
        if (access.buffer != buffer) continue;
        return (kernel.IsStore(access) || IsLarge(BufferOf(access))) &&
               GoesThroughInOrder(plan_, kernel, access, kernel.strip_axis);
      }
    }
    return false;
  }

  // The kernel's largest access to such a buffer, or null.
  const Access* FindShared(const Group& group, const Kernel& kernel) const {
    const Access* shared = nullptr;
    for (const Access& access : kernel.accesses) {
      if ((shared == nullptr ||
           BufferOf(access).bytes() > BufferOf(*shared).bytes()) &&
          LeavesInCache(group, access.buffer)) {
        shared = &access;
      }
    }
    return shared;
  }

  // Moves `kernel` into `group`, if that is both right and quicker.
  bool TryToJoin(Group& group, Kernel& kernel) const {
    if (group.units == 0 || group.kernels.size() >= kMaxGroupSize) return false;
    const Access* shared = FindShared(group, kernel);
    const int axis = shared == nullptr ? kNone : OutermostAxis(*shared);
    if (axis == kNone || !RunsWellInStrips(kernel, axis)) return false;

    const Kernel& first = group.kernels[0];
    // Sharing a small array does not repay partial sums or packing again. Nor
    // does it repay taking turns on two large ones, which upsets the
    // prefetchers.
    if (!IsLarge(BufferOf(*shared)) &&
        (kernel.IsReduced(axis) || CutsProduct(kernel, axis) ||
         (group.kernels.size() == 1 && CutsProduct(first, first.strip_axis)) ||
         (kernel.fold != kNone && IsLarge(LargestBuffer(kernel))))) {
      return false;
    }
    // A strip may depend only on the same strip of the other kernels.
    const auto crosses_strips = [&](const Kernel& earlier, const Access& theirs,
                                    const Access& ours) {
      return !GoesThroughInOrder(plan_, earlier, theirs, earlier.strip_axis) ||
             !GoesThroughInOrder(plan_, kernel, ours, axis);
    };
    if (AnyDependence(group, kernel, crosses_strips)) return false;

    const Extent units = CommonDivisor(group.units, kernel.extents[axis]);
    const int64_t count = ir::TypicalLength(units);
    if (count < 2 ||
        RoundUp(count, plan_.target.threads) > kMaxImbalance * count)
      return false;
    group.units = units;
    kernel.strip_axis = axis;
    group.kernels.push_back(std::move(kernel));
    return true;
  }

  const Plan& plan_;
  const Cpu& cpu_;
  std::vector<Group> groups_;
};

}  // namespace

std::vector<Group> GroupKernels(std::vector<Kernel> kernels, const Plan& plan) {
  Grouper grouper(plan);
  for (Kernel& kernel : kernels) grouper.Add(std::move(kernel));
  return std::move(grouper).groups();
}

// No access leaves its buffer, so its other axes stay within one stride.
bool GoesThroughInOrder(const Plan& plan, const Kernel& kernel,
                        const Access& access, int axis) {
  return kernel.CanGoByStrips() &&
         access.strides[axis] * kernel.extents[axis] ==
             plan.buffers[access.buffer].elements;
}

bool HasFewResults(const Kernel& kernel, int threads) {
  // A triangle tolerates more, as any other way to share it packs its factors
  // several times.
  const int terms_per_copy = kernel.triangle ? 2 : 8;
  const Access& largest = kernel.accesses[kernel.LargestAccess()];
  return terms_per_copy * kernel.Volume(kernel.free_axes()) * threads <=
         kernel.Volume(largest.axes());
}

bool CutsProduct(const Kernel& kernel, int axis) {
  return !kernel.IsReduced(axis) && RowAxisOfProduct(kernel, axis) != kNone;
}

}  // namespace yolk::plan
