#include "backend/plan/lower/library.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "backend/plan/cost/cycles.h"

namespace yolk::plan {
namespace {

struct Traits {
  bool products = false;
  bool symmetric_products = false;
  bool add_and_multiply = false;
  bool f64 = false;
  // It is called on products so long that the square of each side fills this
  // share of L3, and on CPUs whose vectors are no wider than the ones that it
  // can be trusted to use.
  double min_share_of_l3 = 0;
  int vector_bytes = 64;
  double call_cycles = 0;
};

Traits TraitsOf(Library library) {
  switch (library) {
    case Library::kBlas:
      // Debian's OpenBLAS runs AVX2 kernels on newer AVX-512 processors.
      return {.products = true,
              .symmetric_products = true,
              .f64 = true,
              .min_share_of_l3 = 0.25,
              .vector_bytes = 32,
              .call_cycles = 1000};
    case Library::kDnnl:
      return {.products = true, .add_and_multiply = true, .call_cycles = 10000};
    case Library::kNone:
      break;
  }
  return {};
}

// BLAS takes sizes as 32-bit integers.
constexpr int64_t kMaxSize = INT32_MAX;

// Finds how a matrix with these axes, either of which may be kNone, is stored.
// Returns false if neither its rows nor its columns are contiguous.
bool MatchMatrix(const Kernel& kernel, const Access& access, int row_axis,
                 int column_axis, bool& transposed, int64_t& leading) {
  const auto extent = [&](int axis) {
    return axis == kNone ? 1 : kernel.length(axis);
  };
  for (const bool swapped : {false, true}) {
    const int outer = swapped ? column_axis : row_axis;
    const int inner = swapped ? row_axis : column_axis;
    transposed = swapped;
    leading =
        extent(outer) == 1 ? extent(inner) : access.strides[outer].constant();
    if ((extent(inner) == 1 || access.strides[inner] == 1) &&
        leading >= extent(inner) && leading <= kMaxSize) {
      return true;
    }
  }
  return false;
}

std::optional<LibraryCall> MatchProduct(const Kernel& kernel) {
  if (kernel.rank() != kernel.num_free + 1) return std::nullopt;
  const Access& a = kernel.accesses[1];
  const Access& b = kernel.accesses[2];
  LibraryCall call{kYolkGemm};
  int n_axis = kNone;
  const int k_axis = kernel.num_free;
  for (int axis = kernel.num_free - 1; axis >= 0; --axis) {
    if (kernel.extents[axis] == 1) continue;
    if (a.strides[axis] == 0 && n_axis == kNone) {
      n_axis = axis;
    } else if (b.strides[axis] == 0 && call.m_axis == kNone) {
      call.m_axis = axis;
    } else if (call.batch_axis == kNone) {
      call.batch_axis = axis;
    } else {
      return std::nullopt;
    }
  }
  if (call.m_axis != kNone) call.m = kernel.length(call.m_axis);
  if (n_axis != kNone) call.n = kernel.length(n_axis);
  call.k = kernel.length(k_axis);
  bool transpose_c = false;
  const bool accepted =
      std::max({call.m, call.n, call.k}) <= kMaxSize &&
      MatchMatrix(kernel, a, call.m_axis, k_axis, call.transpose_a, call.lda) &&
      MatchMatrix(kernel, b, k_axis, n_axis, call.transpose_b, call.ldb) &&
      MatchMatrix(kernel, kernel.store(), call.m_axis, n_axis, transpose_c,
                  call.ldc);
  if (!accepted || transpose_c) return std::nullopt;
  return call;
}

void SwapOperands(Kernel& kernel) {
  std::swap(kernel.accesses[1], kernel.accesses[2]);
  kernel.InferAxes();
}

}  // namespace

bool SuitsLibrary(const ir::Type& result, const ir::Form& form,
                  const Target& target) {
  const Traits traits = TraitsOf(target.library);
  if (target.cpu.vector_bytes > traits.vector_bytes) return false;
  if (result.dtype != ir::DType::kF32 &&
      (result.dtype != ir::DType::kF64 || !traits.f64))
    return false;
  if (const auto* map = std::get_if<ir::form::Map>(&form)) {
    return traits.add_and_multiply &&
           (map->function == ir::Function::kAdd ||
            map->function == ir::Function::kMultiply);
  }
  const auto* fold = std::get_if<ir::form::Fold>(&form);
  if (fold == nullptr || fold->labels.size() != 2 || !traits.products)
    return false;
  const ProductShape shape = ShapeOfProduct(*fold, result.rank());
  const double side = std::min({shape.m, shape.n, shape.k});
  return side > 0 && side * side * sizeof(double) >=
                         traits.min_share_of_l3 * target.cpu.l3_bytes;
}

void MatchLibraryCall(const Target& target, bool symmetric, Kernel& kernel) {
  // An operation on one value twice has one load.
  if (kernel.accesses.size() == 2)
    kernel.accesses.push_back(kernel.accesses[1]);
  if (kernel.fold == kNone) {
    const bool adds = kernel.exprs.back().function == ir::Function::kAdd;
    const auto is_dense = [](const Access& x) { return x.strides[0] == 1; };
    if (kernel.rank() != 1 || (kernel.length(0) > 1 &&
                               !std::ranges::all_of(kernel.accesses, is_dense)))
      return;
    kernel.library_call =
        LibraryCall{.routine = adds ? kYolkAdd : kYolkMultiply,
                    .m = kernel.length(0),
                    .m_axis = 0};
    return;
  }
  // One call cannot be shared among tasks, and a generated triangle can.
  const bool syrk = symmetric && TraitsOf(target.library).symmetric_products;
  if (syrk && target.threads > 1) return;
  kernel.library_call = MatchProduct(kernel);
  if (!kernel.library_call) {
    SwapOperands(kernel);
    kernel.library_call = MatchProduct(kernel);
    if (!kernel.library_call) return SwapOperands(kernel);
  }
  LibraryCall& call = *kernel.library_call;
  if (syrk && call.m == call.n && call.batch_axis == kNone) {
    call.routine = kYolkSyrk;
  }
}

double LibraryCycles(const Kernel& kernel, const Target& target) {
  constexpr double kShareOfPeak = 0.93;
  const int lanes =
      target.cpu.vector_bytes / ir::SizeOf(kernel.exprs.back().dtype);
  constexpr double kShareOfSyrk = 0.55;  // A triangle, and its mirror.
  const double share =
      kernel.library_call->routine == kYolkSyrk ? kShareOfSyrk : 1;
  return TraitsOf(target.library).call_cycles +
         share * kernel.Volume(kernel.all_axes()) /
             (kShareOfPeak * lanes * target.cpu.multiply_adds_per_cycle);
}

}  // namespace yolk::plan
