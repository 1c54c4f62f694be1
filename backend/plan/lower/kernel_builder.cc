#include "backend/plan/lower/kernel_builder.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>
#include <variant>

#include "absl/container/inlined_vector.h"
#include "backend/plan/lower/constant_power.h"
#include "backend/plan/lower/domain.h"
#include "ir/axes.h"
#include "support/check.h"

namespace yolk::plan {
namespace {

// A kernel starts from the points of its result, and works back to what it
// loads. On the way it knows, for each value, the map from a point to the
// row-major position of the element that the point needs. If no affine map
// does, the value is stored instead.

using ir::ValueId;
using MapId = Domain::MapId;
using Role = Domain::Role;
namespace form = ir::form;

// Bounds recursion, and the time that a long chain of movements can take.
constexpr int kMaxDepth = 192;
// Each box is more code to compile. A padded 3-D stencil takes 27.
constexpr int64_t kMaxBoxes = 32;
constexpr int64_t kMinBoxes = 4;
constexpr int64_t kElementsPerBox = 1024;

// Some of a value's elements, and their places in the buffer that they go to.
struct Box {
  Domain domain;
  MapId position = Domain::kRoot;
  MapId place = Domain::kRoot;
};

class KernelBuilder {
 public:
  KernelBuilder(const LoweringContext& context, const Box& box,
                BufferId destination, bool may_cut)
      : program_(context.program),
        forms_(context.forms),
        memory_(context.memory),
        domain_(box.domain),
        position_(box.position),
        may_cut_(may_cut) {
    kernel_.exprs.reserve(8);
    kernel_.accesses.reserve(4);
    AddAccess(destination, box.place);
  }

  // With `computes`, `value` is computed though it is stored. Nullopt if the
  // box must be cut first, or if earlier cuts keep `value` from being computed.
  std::optional<Kernel> Build(ValueId value, bool computes) {
    literals_ = !computes || !memory_.placement(value).for_library;
    if (!computes) {
      Lower(value, position_);
    } else if (!Inline(value, position_)) {
      return std::nullopt;
    }
    return cut_ ? std::nullopt : std::optional(Finish());
  }

  bool has_cut() const { return cut_.has_value(); }

  Box Side(const Box& box, bool second) const {
    return {domain_.Side(*cut_, second, std::max(box.position, box.place) + 1),
            box.position, box.place};
  }

  Kernel Scatter(ValueId value) {
    const auto& [function, axis] = std::get<form::IndexedWrite>(forms_[value]);
    const ir::ValueIds& operands = program_.nodes[value].operands;
    has_room_for_fold_ = false;
    const MapId place = *FollowIndices(
        operands, axis, program_.type(operands[2]).shape, position_);
    access_maps_[0] = place;
    kernel_.store_index = Index(kernel_.accesses[0], place);
    scatter_order_ = indices_.back().position;

    const int old =
        function == ir::Function::kSecond ? kNone : Load(value, place);
    const int given = Lower(operands[2], position_);
    Add({Expr::kApply,
         program_.type(value).dtype,
         function,
         {old == kNone ? given : old, given}});
    return Finish();
  }

 private:
  struct Visit {
    ValueId value;
    MapId map;
    bool in_fold;
    int expr;
  };

  // What an axis with Role::kIndex stands for.
  struct IndexAxis {
    int axis;
    ValueId indices;
    MapId position;
  };

  int Add(Expr expr) {
    expr.in_fold = in_fold_;
    kernel_.exprs.push_back(std::move(expr));
    return kernel_.result();
  }

  int AddLiteral(const ir::Tensor& scalar) {
    return Add({.kind = Expr::kLiteral,
                .dtype = scalar.type().dtype,
                .literal = scalar});
  }

  int AddAccess(BufferId buffer, MapId map) {
    kernel_.accesses.push_back({buffer});
    access_maps_.push_back(map);
    return kernel_.accesses.size() - 1;
  }

  // Makes `access` indexed if `map` depends on an index, and returns that
  // index.
  int Index(Access& access, MapId map) {
    for (const auto [axis, indices, position] : indices_) {
      access.index_stride = domain_.map(map).strides[axis];
      if (access.indexed()) return Lower(indices, position);
    }
    return kNone;
  }

  int Load(ValueId value, MapId map) {
    Access access{memory_.BufferOf(value)};
    Expr load{.kind = Expr::kLoad,
              .dtype = program_.type(value).dtype,
              .counts = memory_.buffer(access.buffer).space == kYolkPositions};
    if (const int index = Index(access, map); index != kNone)
      load.operands = {index};
    load.access = AddAccess(access.buffer, map);
    // Kernels compute on 0 and 1, but in an input any byte but zero is true.
    const bool any_byte = load.dtype == ir::DType::kBool &&
                          memory_.buffer(access.buffer).space == kYolkInput;
    kernel_.accesses.back() = std::move(access);
    const int loaded = Add(std::move(load));
    if (!any_byte) return loaded;
    return Add(
        {Expr::kApply, ir::DType::kBool, ir::Function::kToBool, {loaded}});
  }

  // The expression for the element of `value` at the position that `map` gives.
  int Lower(ValueId value, MapId map) {
    if (cut_) return kNone;
    for (const Visit& visit : visits_) {
      if (visit.value == value && visit.map == map && visit.in_fold == in_fold_)
        return visit.expr;
    }
    std::optional<int> expr;
    if (MayInline(value, map)) {
      ++depth_;
      expr = Inline(value, map);
      --depth_;
    }
    if (!expr) expr = Load(value, map);
    visits_.push_back({value, map, in_fold_, *expr});
    return *expr;
  }

  bool MayInline(ValueId value, MapId map) const {
    const ir::Node& node = program_.nodes[value];
    if (node.operands.empty()) return true;
    const auto is_followed = [&](const IndexAxis& index) {
      return domain_.map(map).strides[index.axis] != 0;
    };
    if (std::ranges::any_of(indices_, is_followed) &&
        !std::holds_alternative<form::Movement>(forms_[value])) {
      return false;
    }
    const int new_axes =
        node.type.rank() + program_.type(node.operands[0]).rank();
    return !memory_.placement(value).stored && depth_ < kMaxDepth &&
           domain_.rank() + new_axes < kMaxAxes;
  }

  // Nullopt if it must be loaded instead. That never happens to a stored value
  // in its own kernel, unless that is cut.
  std::optional<int> Inline(ValueId value, MapId map) {
    return std::visit(
        [&](const auto& form) {
          return Inline(form, program_.nodes[value], map);
        },
        forms_[value]);
  }

  std::optional<int> Inline(const form::Source& source, const ir::Node&,
                            MapId) {
    if (source.constant == nullptr || source.constant->size() != 1 ||
        !literals_)
      return std::nullopt;
    return AddLiteral(*source.constant);
  }

  std::optional<int> Inline(const form::Map& function, const ir::Node& node,
                            MapId map) {
    Expr expr{Expr::kApply, node.type.dtype, function.function};
    for (const ValueId operand : node.operands)
      expr.operands.push_back(Lower(operand, map));
    if (!cut_ && ir::Info(expr.function).name == "pow" &&
        kernel_.exprs[expr.operands[1]].literal) {
      const std::optional<int> power =
          ExpandPower(expr.operands[0], expr.dtype,
                      kernel_.exprs[expr.operands[1]].literal->Get(0),
                      [&](Expr part) { return Add(std::move(part)); });
      if (power) return power;
    }
    return Add(std::move(expr));
  }

  std::optional<int> Inline(const form::Movement& movement,
                            const ir::Node& node, MapId map) {
    const std::optional<MapId> place =
        movement.view.IsDense() ? map : domain_.Compose(map, movement.view);
    if (!place) return std::nullopt;
    return Lower(node.operands[0], *place);
  }

  std::optional<int> Inline(const form::Fold& fold, const ir::Node& node,
                            MapId map) {
    const ir::DType dtype = node.type.dtype;
    if (ir::IsEmpty(fold.extents))
      return AddLiteral(ir::Identity(fold.function, dtype));
    // Partial results wait in the output, so that must be of their type.
    if (!has_room_for_fold_ ||
        dtype != memory_.buffer(kernel_.store().buffer).dtype)
      return std::nullopt;

    // Each operand's strides by label, and its position where the fold starts.
    const int rank = node.type.rank();
    const int sides = node.operands.size();
    Shape strides[2];
    MapId maps[2];
    for (int side = 0; side < sides; ++side) {
      const auto dense =
          ir::View::Dense(program_.type(node.operands[side]).shape);
      strides[side] = dense.Broadcast(fold.extents, fold.labels[side]).strides;
      const std::optional<MapId> start = domain_.Compose(
          map, {node.type.shape,
                Shape(strides[side].begin(), strides[side].begin() + rank)});
      if (!start) return std::nullopt;
      maps[side] = *start;
    }
    for (int label = rank; label < std::ssize(fold.extents); ++label) {
      const Domain::Affine along = domain_.Coordinate(
          domain_.AddAxis(fold.extents[label], Role::kReduced));
      for (int side = 0; side < sides; ++side) {
        maps[side] = domain_.Add(
            domain_.map(maps[side]).Plus(along, strides[side][label]));
      }
    }

    has_room_for_fold_ = false;
    in_fold_ = true;
    int term = Lower(node.operands[0], maps[0]);
    if (sides == 2) {
      const int factor = Lower(node.operands[1], maps[1]);
      term =
          Add({Expr::kApply, dtype, ir::Function::kMultiply, {term, factor}});
    }
    in_fold_ = false;
    return kernel_.fold = Add({Expr::kFold, dtype, fold.function, {term}});
  }

  // It is always stored, so `map` is the root.
  std::optional<int> Inline(const form::Scan& scan, const ir::Node& node,
                            MapId map) {
    has_room_for_fold_ = may_cut_ = false;
    const Shape along =
        domain_.Separate(map, node.type.shape, scan.axis, scan.axis + 1)
            ->along.strides;
    const int axis = ContiguousAxis(along);
    if (axis == kNone) return Lower(node.operands[0], map);
    domain_.set_role(axis, Role::kScanned);
    return Add({Expr::kScan,
                node.type.dtype,
                scan.function,
                {Lower(node.operands[0], map)}});
  }

  std::optional<int> Inline(const form::Pieces& pieces, const ir::Node& node,
                            MapId map) {
    const int axis = pieces.axis;
    std::optional<Domain::Around> around =
        domain_.Separate(map, node.type.shape, axis, axis + 1);
    if (!around) return std::nullopt;
    const Extent seam = program_.type(node.operands[0]).shape[axis];
    const bool second = SurelyAtMost(seam, domain_.Lowest(around->along));
    if (!second && !SurelyLess(domain_.Highest(around->along), seam)) {
      if (may_cut_) cut_ = domain_.FindCut(around->along, seam);
      return cut_ ? std::optional(kNone) : std::nullopt;
    }
    if (second) around->along.offset -= seam;
    const ValueId piece = node.operands[second];
    return Lower(piece, domain_.Add(around->Recombined(
                            around->along, program_.type(piece).shape[axis])));
  }

  std::optional<int> Inline(const form::IndexedRead& read, const ir::Node& node,
                            MapId map) {
    const std::optional<MapId> place =
        FollowIndices(node.operands, read.axis, node.type.shape, map);
    if (!place) return std::nullopt;
    // No index into an empty array passes its check.
    if (program_.type(node.operands[0]).elements() == 0)
      return AddLiteral(ir::Tensor::Scalar(node.type.dtype, 0));
    return Lower(node.operands[0], *place);
  }

  // These are always stored, and have kernels of other kinds or none.
  static std::optional<int> Inline(const form::Overwrite&, const ir::Node&,
                                   MapId) {
    YOLK_UNREACHABLE();
  }
  static std::optional<int> Inline(const form::IndexedWrite&, const ir::Node&,
                                   MapId) {
    YOLK_UNREACHABLE();
  }
  static std::optional<int> Inline(const form::Routine&, const ir::Node&,
                                   MapId) {
    YOLK_UNREACHABLE();
  }
  static std::optional<int> Inline(const form::Composite&, const ir::Node&,
                                   MapId) {
    YOLK_UNREACHABLE();
  }

  // From positions in a lookup's result, of `shape`, to positions in the array
  // that is its first operand.
  std::optional<MapId> FollowIndices(const ir::ValueIds& operands, int axis,
                                     const Shape& shape, MapId map) {
    const ValueId indices = operands[1];
    const Extent bound = program_.type(operands[0]).shape[axis];
    // Their check must run, even if every index gives the same element.
    if (!program_.nodes[indices].operands.empty()) memory_.BufferOf(indices);
    const int index_axis =
        domain_.AddAxis(bound == 0 ? 1 : bound, Role::kIndex);
    const std::optional<Domain::Around> around = domain_.Separate(
        map, shape, axis, axis + program_.type(indices).rank());
    if (!around) return std::nullopt;
    indices_.push_back({index_axis, indices, domain_.Add(around->along)});
    return domain_.Add(
        around->Recombined(domain_.Coordinate(index_axis), bound));
  }

  Extent Stride(size_t access, int axis) const {
    return domain_.map(access_maps_[access]).strides[axis];
  }

  bool IsOrdered(int axis) const {
    return domain_.role(axis) == Role::kScanned ||
           (scatter_order_ != kNone &&
            domain_.map(scatter_order_).strides[axis] != 0);
  }

  // Gives the kernel the free or the reduced axes, by descending `order_by`,
  // and at least one. Leaves out unit axes, and merges neighbours if it can.
  void AppendAxes(bool reduced, const Shape& order_by) {
    const int start = kernel_.rank();
    bool last_merges = false;
    for (const int64_t axis : OutermostFirst(order_by)) {
      const Role role = domain_.role(axis);
      if (role == Role::kIndex || (role == Role::kReduced) != reduced ||
          domain_.extent(axis) == 1)
        continue;
      bool merges =
          std::exchange(last_merges, !IsOrdered(axis)) && !IsOrdered(axis);
      for (size_t i = 0; merges && i < access_maps_.size(); ++i) {
        merges = kernel_.accesses[i].strides.back() ==
                 Stride(i, axis) * domain_.extent(axis);
      }
      if (!merges) AppendUnitAxis();
      kernel_.extents.back() *= domain_.extent(axis);
      if (IsOrdered(axis)) kernel_.ordered_axes |= Only(kernel_.rank() - 1);
      for (size_t i = 0; i < access_maps_.size(); ++i)
        kernel_.accesses[i].strides.back() = Stride(i, axis);
    }
    if (kernel_.rank() == start) AppendUnitAxis();
  }

  void AppendUnitAxis() {
    kernel_.extents.push_back(1);
    for (Access& access : kernel_.accesses) access.strides.push_back(0);
  }

  Kernel Finish() {
    AppendAxes(/*reduced=*/false, domain_.map(position_).strides);
    kernel_.num_free = kernel_.rank();
    Dims total_strides(domain_.rank(), 1);
    for (size_t i = 0; i < access_maps_.size(); ++i) {
      kernel_.accesses[i].offset = domain_.map(access_maps_[i]).offset;
      for (int axis = 0; axis < domain_.rank(); ++axis)
        total_strides[axis] += std::abs(TypicalStride(Stride(i, axis)));
    }
    if (kernel_.fold != kNone) AppendAxes(/*reduced=*/true, total_strides);
    kernel_.InferAxes();
    return std::move(kernel_);
  }

  const ir::Program& program_;
  const absl::Span<const ir::Form> forms_;
  Memory& memory_;
  Domain domain_;
  const MapId position_;
  bool may_cut_;
  std::optional<Domain::Cut> cut_;  // Once it is set, nothing more is built.

  Kernel kernel_;
  absl::InlinedVector<MapId, 8> access_maps_;
  absl::InlinedVector<Visit, 16> visits_;
  absl::InlinedVector<IndexAxis, 2> indices_;
  MapId scatter_order_ = kNone;  // The position in a scatter's indices.
  int depth_ = 0;
  bool in_fold_ = false;
  bool has_room_for_fold_ = true;
  bool literals_ = true;  // A library takes even a scalar from memory.
};

std::vector<Kernel> BuildBoxes(const LoweringContext& context, ValueId value,
                               BufferId destination, const Box& whole,
                               bool computes) {
  const int64_t max_boxes =
      std::clamp(context.program.type(value).elements() / kElementsPerBox,
                 kMinBoxes, kMaxBoxes);
  std::vector<Kernel> kernels;
  absl::InlinedVector<Box, 2> boxes = {whole};
  bool may_cut = true;
  while (!boxes.empty()) {
    const Box box = std::move(boxes.back());
    boxes.pop_back();
    KernelBuilder builder(context, box, destination, may_cut);
    if (std::optional<Kernel> kernel = builder.Build(value, computes)) {
      kernels.push_back(*std::move(kernel));
    } else if (builder.has_cut() &&
               std::ssize(kernels) + std::ssize(boxes) + 2 <= max_boxes) {
      boxes.push_back(builder.Side(box, /*second=*/true));
      boxes.push_back(builder.Side(box, /*second=*/false));
    } else {
      // Start again, and have the joins stored.
      YOLK_CHECK(may_cut);
      kernels.clear();
      boxes = {whole};
      may_cut = false;
    }
  }
  return kernels;
}

}  // namespace

std::vector<Kernel> ComputeKernels(const LoweringContext& context,
                                   ValueId value) {
  const Box whole{Domain(ir::NumElements(context.program.type(value).shape))};
  return BuildBoxes(context, value, context.memory.BufferOf(value), whole,
                    /*computes=*/true);
}

std::vector<Kernel> WriteKernels(const LoweringContext& context, ValueId value,
                                 const Destination& destination,
                                 bool window_only) {
  Box whole{Domain(ir::NumElements(destination.window.shape))};
  whole.place = *whole.domain.Compose(Domain::kRoot, destination.window);
  if (window_only) whole.position = whole.place;
  return BuildBoxes(context, value, destination.buffer, whole,
                    /*computes=*/false);
}

Kernel ScatterKernel(const LoweringContext& context, ValueId value) {
  const ValueId values = context.program.nodes[value].operands[2];
  const Box whole{Domain(ir::NumElements(context.program.type(values).shape))};
  return KernelBuilder(context, whole, context.memory.BufferOf(value),
                       /*may_cut=*/false)
      .Scatter(value);
}

}  // namespace yolk::plan
