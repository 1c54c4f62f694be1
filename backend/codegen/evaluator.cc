#include "backend/codegen/evaluator.h"

#include <bit>

#include "backend/codegen/division.h"
#include "backend/codegen/functions.h"
#include "backend/codegen/libm.h"

namespace yolk::codegen {

using plan::Expr;

Evaluator::Evaluator(const plan::Kernel& kernel, Builder& builder, Tile& tile,
                     Locator locate)
    : kernel_(kernel),
      b_(builder),
      tile_(tile),
      known_(kernel.exprs.size(), Values(tile.points().size())) {
  regions_.reserve(kernel.exprs.size());
  for (int i = 0; i <= kernel.result(); ++i) regions_.push_back(locate(i));
}

Value Evaluator::At(int expr, const Tile::Point& point) {
  const Tile::Point projected = Project(expr, point);
  const int position = tile_.IndexOf(projected);
  Value& value = known_[expr][position];
  if (value == nullptr) TryBatch(expr, position);
  if (value == nullptr) value = Compute(expr, projected);
  return value;
}

Values Evaluator::Everywhere(int expr) {
  Values vectors;
  for (const Tile::Point& point : tile_.points()) {
    vectors.push_back(At(expr, point));
  }
  return vectors;
}

Tile::Point Evaluator::Project(int expr, Tile::Point point) const {
  for (int axis = 0; axis < kernel_.rank(); ++axis) {
    if (!plan::Has(kernel_.exprs[expr].axes, axis)) point[axis] = 0;
  }
  return point;
}

Value Evaluator::Compute(int index, const Tile::Point& point) {
  const Expr& expr = kernel_.exprs[index];
  if (expr.kind == Expr::kLiteral)
    return b_.Splat(*expr.literal, tile_.lanes());
  if (expr.kind == Expr::kScan) return Scan(index, point);
  if (expr.kind == Expr::kChoice)
    return At(expr.operands[point[kernel_.choice_axis]], point);
  if (regions_[index]) return Load(index, point);
  Values arguments;
  for (const int operand : expr.operands)
    arguments.push_back(At(operand, point));
  return EmitFunction(b_, expr.function,
                      kernel_.exprs[expr.operands.back()].dtype, arguments,
                      tile_.CountAt(point));
}

Value Evaluator::Load(int index, const Tile::Point& point) {
  const Expr& expr = kernel_.exprs[index];
  const Region& region = *regions_[index];
  if (expr.kind != Expr::kLoad || expr.operands.empty())
    return tile_.Load(region, point);
  const plan::Access& access = kernel_.accesses[expr.access];
  return tile_.LoadIndexed(
      region, point, At(expr.operands[0], point), access.index_stride,
      /*per_lane=*/plan::Has(access.index_axes, tile_.lane_axis()));
}

Value Evaluator::Scan(int index, Tile::Point point) {
  const Expr& expr = kernel_.exprs[index];
  Value term = At(expr.operands[0], point);
  const auto after = [&](Value before) {
    return EmitFunction(b_, expr.function, expr.dtype, {before, term},
                        tile_.lanes());
  };
  const int axis = std::countr_zero(kernel_.ordered_axes);
  if (point[axis] > 0) {
    --point[axis];
    return after(At(index, point));
  }
  return b_.If(scan_resumes_, {term}, [&] {
    return Values{after(tile_.LoadAlone(*regions_[index], point))};
  })[0];
}

std::vector<int> Evaluator::Pending(int expr, int first, size_t limit,
                                    int alike) const {
  const std::vector<Tile::Point>& points = tile_.points();
  std::vector<int> positions;
  for (size_t i = first; i < points.size() && positions.size() < limit; ++i) {
    if (known_[expr][i] == nullptr && Project(expr, points[i]) == points[i] &&
        (alike == plan::kNone ||
         Project(alike, points[i]) == Project(alike, points[first]))) {
      positions.push_back(i);
    }
  }
  return positions;
}

Values Evaluator::AtPositions(int expr, const std::vector<int>& positions) {
  Values vectors;
  for (const int position : positions) {
    vectors.push_back(At(expr, tile_.points()[position]));
  }
  return vectors;
}

void Evaluator::Record(int expr, const std::vector<int>& positions,
                       const Values& vectors) {
  for (size_t i = 0; i < positions.size(); ++i) {
    known_[expr][positions[i]] = vectors[i];
  }
}

void Evaluator::TryBatch(int index, int first) {
  constexpr size_t kMaxChains = 4;  // As many as the registers allow.
  // Past so many expressions, a processor cannot look far enough ahead to
  // overlap one vector with the next. They then advance in step.
  constexpr size_t kLongMap = 48;
  const Expr& expr = kernel_.exprs[index];
  if (regions_[index] || expr.kind != Expr::kApply) return;
  if (IsLongSequence(expr.function, b_.cpu())) {
    const std::vector<int> batch = Pending(index, first, kMaxChains);
    std::vector<VectorCall> calls;
    calls.reserve(batch.size());
    for (const int position : batch)
      calls.push_back({.count = tile_.CountAt(tile_.points()[position])});
    for (const int operand : expr.operands) {
      const Values vectors = AtPositions(operand, batch);
      for (size_t i = 0; i < calls.size(); ++i)
        calls[i].arguments.push_back(vectors[i]);
    }
    Record(index, batch, EmitLibm(b_, expr.function, calls));
  } else if (plan::MayShareDivisor(kernel_, expr, b_.cpu())) {
    const std::vector<int> batch = Pending(
        index, first, plan::kVectorsPerDivisor, /*alike=*/expr.operands[1]);
    if (batch.size() < plan::kVectorsPerDivisor) return;
    const Values dividends = AtPositions(expr.operands[0], batch);
    Value divisor = At(expr.operands[1], tile_.points()[first]);
    Record(index, batch, DivideAll(b_, dividends, divisor));
  } else if (kernel_.fold == plan::kNone && kernel_.exprs.size() > kLongMap) {
    for (const int position : Pending(index, first, kMaxChains))
      known_[index][position] = Compute(index, tile_.points()[position]);
  }
}

}  // namespace yolk::codegen
