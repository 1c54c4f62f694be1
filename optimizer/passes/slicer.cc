#include "optimizer/passes/slicer.h"

#include <optional>

#include "ir/axes.h"
#include "rules/builtin/narrowing.h"

namespace yolk::optimizer {
namespace {

using ir::Node;
using ir::ValueId;
using rules::Window;

// Keeps the pass linear, and its recursion shallow.
constexpr int kMaxDepth = 48;
constexpr int kMaxLayouts = 4;

class Slicer {
 public:
  Slicer(ir::Builder& builder, Position position)
      : builder_(builder), origin_{position} {}

  ValueId Slice(ValueId value, const Window& window, int depth) {
    if (window == rules::WholeWindow(builder_.type(value).shape)) return value;
    const std::optional<ValueId> inside =
        depth < kMaxDepth && !ir::IsEmpty(window.shape)
            ? LookInside(builder_.node(value), window, depth + 1)
            : std::nullopt;
    return inside ? *inside : builder_.Emit(window, {value}, origin_);
  }

 private:
  // Adding to the builder moves its nodes, so this has a copy.
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  std::optional<ValueId> LookInside(const Node node, const Window& window,
                                    int depth) {
    if (const auto* inner = node.As<ir::Slice>()) {
      return Slice(node.operands[0], rules::Compose(*inner, window), depth);
    }
    if (const auto* join = node.As<ir::Join>()) {
      ir::Extent start = 0;
      for (const ValueId piece : node.operands) {
        const ir::Extent count = builder_.type(piece).shape[join->axis];
        const auto inside = rules::Within(
            window, rules::Band(node.type.shape, join->axis, start, count));
        if (inside) return Slice(piece, *inside, depth);
        start += count;
      }
    } else if (const auto* pad = node.As<ir::Pad>()) {
      Window box = rules::WholeWindow(builder_.type(node.operands[0]).shape);
      box.start = pad->before;
      if (const auto inside = rules::Within(window, box))
        return Slice(node.operands[0], *inside, depth);
      if (rules::AreDisjoint(window, box)) {
        return builder_.Emit(ir::Broadcast{window.shape, {}},
                             {node.operands[1]}, origin_);
      }
    } else if (ir::IsLayout(node.op) && LeadsToPieces(node.operands[0])) {
      if (const auto narrowed = rules::Narrow(
              node.op, {&builder_.type(node.operands[0])}, window)) {
        return builder_.Emit(
            narrowed->op,
            {Slice(node.operands[0], narrowed->windows[0], depth)}, origin_);
      }
    }
    return std::nullopt;
  }

  // Whether, below a few layouts, there is something that a slice may resolve.
  bool LeadsToPieces(ValueId value) const {
    for (int i = 1; i < kMaxLayouts && ir::IsLayout(builder_.node(value).op);
         ++i) {
      value = builder_.node(value).operands[0];
    }
    const Node& node = builder_.node(value);
    return node.As<ir::Slice>() || node.As<ir::Join>() || node.As<ir::Pad>() ||
           node.As<ir::Update>();
  }

  ir::Builder& builder_;
  const ir::Origin origin_;
};

}  // namespace

ValueId EmitSlice(ir::Builder& builder, ValueId value, const Window& window,
                  const ir::Origin& origin) {
  const ValueId slice =
      Slicer(builder, origin.position).Slice(value, window.Normalized(), 0);
  builder.SetName(slice, origin.name);
  return slice;
}

}  // namespace yolk::optimizer
