// A kernel starts as one flat axis over its result, and works back to what it
// loads. On the way it knows, for each value, the strides that give the
// row-major position of the element that a point needs. Reshapes and
// elementwise operations leave these alone. Any other operation needs each axis
// of the kernel to lie within one of its own, and splits axes to get that.

#include "backend/plan/lower/lowering.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "backend/plan/lower/fusion.h"
#include "backend/plan/lower/library.h"
#include "ir/axes.h"
#include "ir/view.h"

namespace yolk::plan {
namespace {

using ir::ValueId;

// Bounds recursion, and the time that a long chain of layouts can take.
constexpr int kMaxDepth = 192;

// Which buffer holds each value.
class Memory {
 public:
  Memory(const ir::Program& program, Plan& plan)
      : program_(program),
        plan_(plan),
        placements_(PlaceValues(program, plan.target)),
        buffers_(program.nodes.size(), kNone) {}

  const Placement& placement(ValueId value) const { return placements_[value]; }
  bool HasBuffer(ValueId value) const { return buffers_[value] != kNone; }
  void Assign(ValueId value, BufferId buffer) { buffers_[value] = buffer; }

  BufferId Add(Buffer::Space space, const ir::Type& type, int64_t place) {
    plan_.buffers.push_back({space, type.dtype, type.elements(), place});
    return plan_.buffers.size() - 1;
  }

  // Gives `value` a buffer if it has none.
  BufferId BufferOf(ValueId value) {
    if (HasBuffer(value)) return buffers_[value];
    placements_[value].stored = true;
    const ir::Node& node = program_.nodes[value];
    if (const auto* input = node.As<ir::Input>()) {
      Assign(value, Add(Buffer::kInput, node.type, input->index));
    } else if (const auto* constant = node.As<ir::Constant>()) {
      Assign(value, Add(Buffer::kConstant, node.type, plan_.constants.size()));
      plan_.constants.push_back(constant->value);
    } else {
      Assign(value, Add(Buffer::kArena, node.type, 0));
    }
    return buffers_[value];
  }

 private:
  const ir::Program& program_;
  Plan& plan_;
  std::vector<Placement> placements_;
  std::vector<BufferId> buffers_;
};

class KernelBuilder {
 public:
  KernelBuilder(const ir::Program& program, Memory& memory)
      : program_(program), memory_(memory) {}

  // The kernel that computes `value` into its own buffer.
  Kernel Compute(ValueId value) {
    Start(value, memory_.BufferOf(value));
    literals_ = !memory_.placement(value).for_library;
    Inline(value, /*map=*/0, /*depth=*/0);
    return Finish();
  }

  Kernel Copy(ValueId value, BufferId destination) {
    Start(value, destination);
    Load(value, /*map=*/0);
    return Finish();
  }

 private:
  struct Visit {
    ValueId value;
    int map;
    bool in_fold;
    int expr;
  };

  void Start(ValueId value, BufferId destination) {
    kernel_ = {};
    kernel_.exprs.reserve(8);
    kernel_.accesses.reserve(4);
    kernel_.accesses.push_back({destination});
    extents_ = {program_.type(value).elements()};
    reduced_ = 0;
    maps_.assign(1, Dims{1});
    access_maps_.assign(1, 0);
    visits_.clear();
  }

  int Add(Expr expr) {
    expr.in_fold = in_fold_;
    kernel_.exprs.push_back(std::move(expr));
    return kernel_.result();
  }

  int Load(ValueId value, int map) {
    kernel_.accesses.push_back({memory_.BufferOf(value)});
    access_maps_.push_back(map);
    return Add({.kind = Expr::kLoad,
                .dtype = program_.type(value).dtype,
                .access = static_cast<int>(access_maps_.size()) - 1});
  }

  // The expression for the element of `value` at position maps_[map].
  int Lower(ValueId value, int map, int depth) {
    for (const Visit& visit : visits_) {
      if (visit.value == value && visit.map == map &&
          visit.in_fold == in_fold_) {
        return visit.expr;
      }
    }
    const ir::Node& node = program_.nodes[value];
    const auto* constant = node.As<ir::Constant>();
    std::optional<int> expr;
    if (constant != nullptr && constant->value.size() == 1 && literals_) {
      expr = Add({.kind = Expr::kLiteral,
                  .dtype = node.type.dtype,
                  .literal = constant->value.Get(0)});
    } else if (!node.operands.empty() && !memory_.placement(value).stored &&
               depth < kMaxDepth && HasRoomFor(node)) {
      expr = Inline(value, map, depth + 1);
    }
    if (!expr) expr = Load(value, map);
    visits_.push_back({value, map, in_fold_, *expr});
    return *expr;
  }

  bool HasRoomFor(const ir::Node& node) const {
    const int rank = program_.type(node.operands[0]).rank();
    return extents_.size() + node.type.rank() + rank < kMaxAxes;
  }

  // Nullopt if no strides can express it. That never happens to the root.
  std::optional<int> Inline(ValueId value, int map, int depth) {
    const ir::Node& node = program_.nodes[value];
    const ValueId operand = node.operands[0];
    if (const auto* elementwise = node.As<ir::Elementwise>()) {
      Expr expr{Expr::kApply, node.type.dtype, elementwise->function};
      for (const ValueId argument : node.operands) {
        expr.operands.push_back(Lower(argument, map, depth));
      }
      return Add(std::move(expr));
    }
    if (node.As<ir::Reshape>() != nullptr || node.As<ir::Keep>() != nullptr) {
      return Lower(operand, map, depth);
    }
    if (!ir::IsLayout(node.op)) return InlineFold(node, map, depth);

    const ir::View view =
        ir::Coalesce(std::get<ir::form::Movement>(program_.form(value)).view);
    if (!Refine(map, view.shape)) return std::nullopt;
    return Lower(operand, Intern(Compose(map, view)), depth);
  }

  // The labels of an operand's axes, numbered as a Contract does.
  static Dims LabelsOf(const ir::Node& node, int side) {
    if (const auto* contract = node.As<ir::Contract>()) {
      return side == 0 ? contract->lhs : contract->rhs;
    }
    const Dims& axes = node.As<ir::Reduce>()->axes;
    const int rank = node.type.rank() + axes.size();
    return ir::Inverse(ir::Concat(ir::Complement(axes, rank), axes));
  }

  std::optional<int> InlineFold(const ir::Node& node, int map, int depth) {
    const ir::DType dtype = node.type.dtype;
    const ir::Type& first = program_.type(node.operands[0]);
    if (first.elements() == 0) return Add({Expr::kLiteral, dtype});

    // Each operand's strides along the result's axes, and the reduced ones.
    const int rank = node.type.rank();
    const int sides = node.operands.size();
    ir::View kept[2];
    Dims folded_strides[2];
    Dims folded_extents;
    for (int side = 0; side < sides; ++side) {
      const Dims labels = LabelsOf(node, side);
      const auto dense =
          ir::View::Dense(program_.type(node.operands[side]).shape);
      kept[side] = {node.type.shape, Dims(rank, 0)};
      const int count = std::count_if(labels.begin(), labels.end(),
                                      [&](int64_t l) { return l >= rank; });
      folded_strides[side].resize(count);
      folded_extents.resize(count);
      for (size_t axis = 0; axis < labels.size(); ++axis) {
        if (labels[axis] < rank) {
          kept[side].strides[labels[axis]] = dense.strides[axis];
        } else {
          folded_strides[side][labels[axis] - rank] = dense.strides[axis];
          folded_extents[labels[axis] - rank] = dense.shape[axis];
        }
      }
      kept[side] = ir::Coalesce(kept[side]);
      if (!Refine(map, kept[side].shape)) return std::nullopt;
    }

    Dims strides[2];
    for (int side = 0; side < sides; ++side) {
      strides[side] =
          ir::Concat(Compose(map, kept[side]), folded_strides[side]);
    }
    for (const int64_t extent : folded_extents) {
      reduced_ |= Only(extents_.size());
      extents_.push_back(extent);
      for (Dims& other : maps_) other.push_back(0);
    }
    int maps[2];
    for (int side = 0; side < sides; ++side) {
      maps[side] = Intern(std::move(strides[side]));
    }

    in_fold_ = true;
    int term = Lower(node.operands[0], maps[0], depth);
    if (sides == 2) {
      const int factor = Lower(node.operands[1], maps[1], depth);
      term =
          Add({Expr::kApply, dtype, ir::Function::kMultiply, {term, factor}});
    }
    in_fold_ = false;
    const auto* reduce = node.As<ir::Reduce>();
    const auto function = reduce ? reduce->function : ir::Function::kAdd;
    return kernel_.fold = Add({Expr::kFold, dtype, function, {term}});
  }

  // Splits axes until none crosses a boundary between the axes of `shape`.
  bool Refine(int map, const Dims& shape) {
    int64_t boundary = 1;
    for (int i = static_cast<int>(shape.size()) - 1; i > 0; --i) {
      boundary *= shape[i];
      for (size_t axis = 0; axis < extents_.size(); ++axis) {
        const int64_t stride = maps_[map][axis];
        const int64_t span = stride * extents_[axis];
        if (stride >= boundary || span <= boundary) continue;
        if (boundary % stride != 0 || span % boundary != 0) return false;
        Split(axis, boundary / stride);
        break;
      }
    }
    return true;
  }

  void Split(int axis, int64_t inner) {
    if (Has(reduced_, axis)) reduced_ |= Only(extents_.size());
    extents_.push_back(extents_[axis] / inner);
    extents_[axis] = inner;
    for (Dims& map : maps_) map.push_back(map[axis] * inner);
  }

  // From positions in `view` to positions in what it views. Requires Refine.
  Dims Compose(int map, const ir::View& view) const {
    Dims strides(extents_.size(), 0);
    for (size_t axis = 0; axis < extents_.size(); ++axis) {
      int64_t step = maps_[map][axis];
      if (step == 0 || extents_[axis] == 1) continue;
      int i = view.shape.size() - 1;
      while (step >= view.shape[i]) step /= view.shape[i--];
      strides[axis] = step * view.strides[i];
    }
    return strides;
  }

  int Intern(Dims map) {
    const int index =
        std::find(maps_.begin(), maps_.end(), map) - maps_.begin();
    if (std::cmp_equal(index, maps_.size())) maps_.push_back(std::move(map));
    return index;
  }

  // Appends those of `axes` that are not unit axes, outermost first, and merges
  // neighbours that every access allows. Appends at least one.
  void AppendAxes(AxisSet axes, const Dims& order_by) {
    const int start = kernel_.rank();
    for (const int64_t axis : OutermostFirst(order_by)) {
      if (!Has(axes, axis) || extents_[axis] == 1) continue;
      bool merges = kernel_.rank() > start;
      for (size_t i = 0; merges && i < access_maps_.size(); ++i) {
        merges = kernel_.accesses[i].strides.back() ==
                 maps_[access_maps_[i]][axis] * extents_[axis];
      }
      if (!merges) AppendUnitAxis();
      kernel_.extents.back() *= extents_[axis];
      for (size_t i = 0; i < access_maps_.size(); ++i) {
        kernel_.accesses[i].strides.back() = maps_[access_maps_[i]][axis];
      }
    }
    if (kernel_.rank() == start) AppendUnitAxis();
  }

  void AppendUnitAxis() {
    kernel_.extents.push_back(1);
    for (Access& access : kernel_.accesses) access.strides.push_back(0);
  }

  Kernel Finish() {
    AppendAxes(~reduced_, maps_[0]);
    kernel_.num_free = kernel_.rank();
    if (kernel_.fold != kNone) {
      Dims total_strides(extents_.size(), 1);
      for (const int map : access_maps_) {
        for (size_t axis = 0; axis < extents_.size(); ++axis) {
          total_strides[axis] += maps_[map][axis];
        }
      }
      AppendAxes(reduced_, total_strides);
    }
    kernel_.InferAxes();
    return std::move(kernel_);
  }

  const ir::Program& program_;
  Memory& memory_;

  Kernel kernel_;
  Dims extents_;  // In no order, until Finish.
  AxisSet reduced_ = 0;
  std::vector<Dims> maps_;  // Strides, one per axis. The first is the store's.
  std::vector<int> access_maps_;
  std::vector<Visit> visits_;
  bool in_fold_ = false;
  bool literals_ = true;
};

// Restricts a symmetric product to its upper triangle, and returns the kernel
// that fills in the lower one. Nullopt if its rows or columns were split.
std::optional<Kernel> HalveSymmetric(Kernel& product, int64_t order) {
  const int column = product.num_free - 1;
  const int row = column - 1;
  if (row < 0 || product.extents[row] != order ||
      product.extents[column] != order) {
    return std::nullopt;
  }
  product.triangle = Triangle{true, row, column};

  Kernel mirror;
  mirror.extents = product.extents;
  mirror.extents.resize(mirror.num_free = product.num_free);
  mirror.accesses.assign(2, product.store());
  for (Access& access : mirror.accesses) access.strides.resize(mirror.num_free);
  Dims& source = mirror.accesses[1].strides;
  std::swap(source[row], source[column]);
  mirror.exprs.push_back(
      {.kind = Expr::kLoad, .dtype = product.exprs.back().dtype, .access = 1});
  mirror.triangle = Triangle{false, row, column};
  mirror.InferAxes();
  return mirror;
}

}  // namespace

std::vector<Kernel> LowerToKernels(const ir::Program& program, Plan& plan) {
  Memory memory(program, plan);
  KernelBuilder builder(program, memory);
  std::vector<Kernel> kernels;  // Last first.
  kernels.reserve(program.nodes.size() / 2 + 1);

  for (size_t i = 0; i < program.outputs.size(); ++i) {
    const ValueId value = SkipReshapes(program, program.outputs[i]);
    const ir::Node& node = program.nodes[value];
    if (node.type.elements() == 0) continue;
    const BufferId output = memory.Add(Buffer::kOutput, node.type, i);
    if (node.operands.empty() || memory.HasBuffer(value)) {
      kernels.push_back(builder.Copy(value, output));
    } else {
      memory.Assign(value, output);
    }
  }

  for (ValueId value = program.nodes.size() - 1; value >= 0; --value) {
    const ir::Node& node = program.nodes[value];
    if (!memory.HasBuffer(value) || node.operands.empty()) continue;
    Kernel kernel = builder.Compute(value);
    const Placement& placement = memory.placement(value);
    if (placement.for_library) {
      MatchLibraryCall(plan.target, placement.symmetric, kernel);
    }
    if (placement.symmetric && !kernel.library_call) {
      if (auto mirror = HalveSymmetric(kernel, node.type.shape.back())) {
        kernels.push_back(*std::move(mirror));
      }
    }
    kernels.push_back(std::move(kernel));
  }
  std::reverse(kernels.begin(), kernels.end());
  return kernels;
}

}  // namespace yolk::plan
