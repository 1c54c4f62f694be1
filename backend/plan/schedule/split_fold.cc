#include "backend/plan/schedule/split_fold.h"

#include <utility>
#include <vector>

#include "backend/plan/cost/cycles.h"
#include "backend/plan/schedule/product_schedule.h"

namespace yolk::plan {
namespace {

// Appends to `part` the expressions on one side of `kernel`'s fold. The last
// one that `part` already has stands for the fold.
void AppendSide(const Kernel& kernel, bool in_fold, Kernel& part) {
  std::vector<int> renamed(kernel.exprs.size(), part.result());
  for (size_t i = 0; i < kernel.exprs.size(); ++i) {
    Expr expr = kernel.exprs[i];
    if (expr.in_fold != in_fold || expr.kind == Expr::kFold) continue;
    for (int& operand : expr.operands) operand = renamed[operand];
    if (expr.kind == Expr::kLoad) {
      part.accesses.push_back(kernel.accesses[expr.access]);
      expr.access = part.accesses.size() - 1;
    }
    part.exprs.push_back(std::move(expr));
    renamed[i] = part.result();
  }
}

// The free axes as the largest load has them, after those that it lacks.
Dims LayoutOfParts(const Kernel& kernel) {
  const Shape& source = kernel.accesses[kernel.LargestAccess()].strides;
  Dims axes;
  for (int axis = 0; axis < kernel.num_free; ++axis) {
    if (source[axis] == 0) axes.push_back(axis);
  }
  for (const int64_t axis : OutermostFirst(source)) {
    if (!kernel.IsReduced(axis)) axes.push_back(axis);
  }
  return axes;
}

Kernel Finisher(const Kernel& kernel, Access parts, ir::DType dtype,
                int tasks) {
  const Expr& fold = kernel.exprs[kernel.fold];
  const int task_axis = kernel.num_free;
  parts.strides[task_axis] = std::exchange(parts.task_stride, 0);
  Kernel finisher{.extents = kernel.extents, .num_free = kernel.num_free};
  finisher.extents.resize(task_axis + 1);
  finisher.extents[task_axis] = tasks;
  finisher.accesses = {kernel.store(), std::move(parts)};
  finisher.exprs = {
      {.kind = Expr::kLoad, .dtype = dtype, .access = 1, .in_fold = true},
      {Expr::kFold, dtype, fold.function, {0}}};
  finisher.fold = 1;
  finisher.triangle = kernel.triangle;
  if (dtype != fold.dtype) {
    finisher.exprs.push_back(
        {Expr::kApply, fold.dtype, ir::Function::kToF32, {finisher.fold}});
  }
  AppendSide(kernel, /*in_fold=*/false, finisher);
  for (Access& access : finisher.accesses) access.strides.resize(task_axis + 1);
  finisher.InferAxes();
  return finisher;
}

}  // namespace

Kernel SplitFold(Kernel& kernel, int tasks, Plan& plan) {
  const Dims layout = LayoutOfParts(kernel);
  Access parts{static_cast<BufferId>(plan.buffers.size()),
               Shape(kernel.rank(), 0)};
  const int size = ir::SizeOf(kernel.exprs[kernel.fold].dtype);
  Extent elements = 1;
  for (int i = std::ssize(layout) - 1; i >= 0; --i) {
    const Extent extent = kernel.extents[layout[i]];
    if (extent == 1) continue;
    // A tile updates several rows, which must not compete for the same sets.
    if (RowsAlias(elements * size)) elements += kCacheLineBytes / size;
    parts.strides[layout[i]] = elements;
    elements *= extent;
  }
  parts.task_stride = PadToLines(elements);

  // Short f32 sums that are added up in f64 make an accurate long one.
  const Expr& fold = kernel.exprs[kernel.fold];
  const bool widens = fold.dtype == ir::DType::kF32 &&
                      fold.function == ir::Function::kAdd &&
                      RowAxisOfProduct(kernel, layout.back()) == kNone;
  const ir::DType dtype = widens ? ir::DType::kF64 : fold.dtype;
  plan.buffers.push_back({kYolkArena, dtype, tasks * parts.task_stride});

  Kernel body{.extents = kernel.extents,
              .num_free = kernel.num_free,
              .accesses = {parts},
              .triangle = kernel.triangle,
              .is_gram = kernel.is_gram,
              .strip_axis = kernel.strip_axis};
  AppendSide(kernel, /*in_fold=*/true, body);
  body.exprs.push_back({Expr::kFold, dtype, fold.function, {body.result()}});
  body.fold = body.result();
  body.InferAxes();

  Kernel finisher = Finisher(kernel, std::move(parts), dtype, tasks);
  kernel = std::move(body);
  return finisher;
}

}  // namespace yolk::plan
