#include "backend/plan/lower/interleave.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/types/span.h"
#include "ir/axes.h"

namespace yolk::plan {
namespace {

// Longer runs of one piece are as quick by themselves.
constexpr int64_t kMaxRunBytes = 1024;
// The tile holds a vector of each piece.
constexpr size_t kMaxExprs = 128;

// Whether it is a map that goes through all its arrays in one order, and reads
// none of what it writes to.
bool IsPlainPiece(const Kernel& kernel) {
  const auto is_plain = [&](const Access& access) {
    return (&access == &kernel.store() ||
            access.buffer != kernel.store().buffer) &&
           ir::IsSorted(OutermostFirst(access.strides));
  };
  return kernel.generated() && kernel.fold == kNone && !kernel.triangle &&
         kernel.ordered_axes == 0 && kernel.store_index == kNone &&
         std::ranges::min(TypicalStrides(kernel.store().strides)) > 0 &&
         std::ranges::all_of(kernel.accesses, is_plain);
}

// Where among their axes the one that goes from piece to piece belongs, or
// nullopt unless the pieces take turns.
std::optional<int> FindChoiceAxis(absl::Span<const Kernel> pieces) {
  const Kernel& first = pieces[0];
  const Access& store = first.store();
  const Extent spacing = pieces[1].store().offset - store.offset;
  size_t exprs = 0;
  for (int i = 0; i < std::ssize(pieces); ++i) {
    const Access& other = pieces[i].store();
    if (other.buffer != store.buffer || other.strides != store.strides ||
        other.offset != store.offset + i * spacing ||
        pieces[i].extents != first.extents || !IsPlainPiece(pieces[i])) {
      return std::nullopt;
    }
    exprs += pieces[i].exprs.size();
  }
  if (!SurelyLess(0, spacing) ||
      !SurelyAtMost(spacing * ir::SizeOf(first.dtype()), kMaxRunBytes) ||
      exprs > kMaxExprs) {
    return std::nullopt;
  }

  // From the inside out, each axis must step past all that is within it.
  std::optional<int> place;
  Extent span = 1;
  for (int axis = first.rank() - 1; axis >= 0; --axis) {
    if (!place && SurelyAtMost(spacing, store.strides[axis])) {
      if (!SurelyAtMost(span, spacing)) return std::nullopt;
      place = axis + 1;
      span += (std::ssize(pieces) - 1) * spacing;
    }
    if (!SurelyAtMost(span, store.strides[axis])) return std::nullopt;
    span += (first.extents[axis] - 1) * store.strides[axis];
  }
  return place;
}

Kernel Interleave(absl::Span<const Kernel> pieces, int axis) {
  Kernel merged{.extents = pieces[0].extents,
                .num_free = pieces[0].num_free + 1,
                .accesses = {pieces[0].store()},
                .choice_axis = axis};
  Expr choice{Expr::kChoice, pieces[0].dtype()};
  for (const Kernel& piece : pieces) {
    const int first_expr = merged.exprs.size();
    for (Expr expr : piece.exprs) {
      for (int& operand : expr.operands) operand += first_expr;
      if (expr.kind == Expr::kLoad) {
        merged.accesses.push_back(piece.accesses[expr.access]);
        expr.access = std::ssize(merged.accesses) - 1;
      }
      merged.exprs.push_back(std::move(expr));
    }
    choice.operands.push_back(merged.result());
  }
  merged.exprs.push_back(std::move(choice));
  merged.extents.insert(merged.extents.begin() + axis, pieces.size());
  for (Access& access : merged.accesses) {
    access.strides.insert(access.strides.begin() + axis, 0);
  }
  merged.accesses[0].strides[axis] =
      pieces[1].store().offset - pieces[0].store().offset;
  merged.InferAxes();
  return merged;
}

}  // namespace

std::vector<Kernel> InterleavePieces(std::vector<Kernel> kernels) {
  size_t kept = 0;
  for (size_t next = 0; next < kernels.size(); ++kept) {
    auto pieces = absl::MakeConstSpan(kernels).subspan(next, kMaxInterleave);
    std::optional<int> axis;
    while (pieces.size() > 1 && !(axis = FindChoiceAxis(pieces))) {
      pieces.remove_suffix(1);
    }
    if (axis) {
      kernels[kept] = Interleave(pieces, *axis);
    } else if (kept != next) {
      kernels[kept] = std::move(kernels[next]);
    }
    next += pieces.size();
  }
  kernels.resize(kept);
  return kernels;
}

}  // namespace yolk::plan
