// The points of a kernel while it is being built, and index maps from them.

#ifndef YOLK_BACKEND_PLAN_LOWER_DOMAIN_H_
#define YOLK_BACKEND_PLAN_LOWER_DOMAIN_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "backend/plan/kernel.h"
#include "ir/view.h"

namespace yolk::plan {

// A box of points. It starts as one axis over a value's row-major positions.
// Following a point back through an operation may split an axis in two, which
// changes no point and keeps every map affine. With symbols, it does only what
// is sure to be right.
class Domain {
 public:
  enum class Role : uint8_t {
    kFree,
    kReduced,
    kScanned,  // Free, but it must stay whole.
    kIndex,  // No loop: it stands for an index that is only known at run time.
  };

  // From each point to an integer, mostly a row-major position in some value.
  struct Affine {
    // this + factor * other.
    Affine Plus(const Affine& other, Extent factor) const;
    bool operator==(const Affine&) const = default;

    Shape strides;  // One per axis, and zero on a unit axis.
    Extent offset = 0;
  };
  // A map that the domain keeps up to date. Equal maps have equal ids.
  using MapId = int;
  // The point's position in the value that the domain was made for.
  static constexpr MapId kRoot = 0;

  // A position, as before an axis, along it and after it.
  struct Around {
    // The position in a shape that has `extent` along the axis instead.
    Affine Recombined(const Affine& new_along, Extent extent) const {
      return inner.Plus(new_along, inner_extent)
          .Plus(outer, extent * inner_extent);
    }

    Affine outer, along, inner;
    Extent inner_extent;
  };

  // The points of `axis` before `at`, and the others. With symbols, either side
  // may be empty in a call.
  struct Cut {
    int axis;
    Extent at;
  };

  explicit Domain(Extent elements);

  int rank() const { return static_cast<int>(extents_.size()); }
  Extent extent(int axis) const { return extents_[axis]; }
  Role role(int axis) const { return roles_[axis]; }
  void set_role(int axis, Role role) { roles_[axis] = role; }
  const Affine& map(MapId id) const { return maps_[id]; }

  // Requires an Affine that was made since the axes last changed.
  MapId Add(Affine map);
  // Returns the new axis, along which no map varies yet.
  int AddAxis(Extent extent, Role role);
  // The point's own position along `axis`.
  Affine Coordinate(int axis) const;

  Extent Lowest(const Affine& map) const;
  Extent Highest(const Affine& map) const;

  // These two split axes, and give nullopt if no split makes the result affine.
  // From positions in `view` to positions in what it views.
  std::optional<MapId> Compose(MapId id, const ir::View& view);
  // Takes apart positions in `shape`, around its axes from `begin` to `end`.
  std::optional<Around> Separate(MapId id, const Shape& shape, int begin,
                                 int end);

  // A cut of a free axis that has `map` below `threshold` on just one side.
  std::optional<Cut> FindCut(const Affine& map, Extent threshold) const;
  // One side of `cut`, with only the free axes and the first `num_maps` maps.
  Domain Side(const Cut& cut, bool second, int num_maps) const;

 private:
  using Digits = absl::InlinedVector<Affine, 4>;

  // The map's value, as digits with the radices `shape`.
  std::optional<Digits> ToDigits(MapId id, const Shape& shape);
  // Leaves the quotient in `map`, if the remainder is affine.
  std::optional<Affine> TakeRemainder(Affine& map, Extent divisor) const;
  // Splits an axis along which the remainder wraps around, if there is one.
  bool SplitAtWrap(const Affine& map, Extent divisor);

  Shape extents_;
  absl::InlinedVector<Role, 8> roles_;
  std::vector<Affine> maps_;
};

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_LOWER_DOMAIN_H_
