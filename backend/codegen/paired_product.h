// Winograd's identity takes two terms of a product with one multiplication:
//
//   a0 b0 + a1 b1  =  (a0 + b1) (a1 + b0) - a0 a1 - b0 b1
//
// The last two products belong to a row of A and to a column of B alone, and
// are summed once for each. That pays where adders stand idle beside the
// multipliers. It is accurate only if rows and columns are dense and alike in
// size, so they are tested and scaled first. docs/floating-point.md bounds the
// error.

#ifndef YOLK_BACKEND_CODEGEN_PAIRED_PRODUCT_H_
#define YOLK_BACKEND_CODEGEN_PAIRED_PRODUCT_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "backend/codegen/builder.h"
#include "backend/codegen/loops.h"
#include "backend/codegen/operands.h"
#include "backend/codegen/prefetcher.h"
#include "backend/codegen/tile.h"
#include "backend/plan/kernel.h"

namespace yolk::codegen {

// Emits the paired fold of a kernel whose schedule has a Pairing. A *line* is a
// row of A or a column of B, within the current block of terms.
class PairedProduct {
 public:
  // Says where a factor is, at the point that the loops have come to.
  using Locator = absl::FunctionRef<Region()>;

  // Requires that no loop has been emitted.
  PairedProduct(const plan::Kernel& kernel, Builder& builder, Loops& loops,
                const Operands& operands, Prefetcher& prefetcher);

  // Says that the factor's first panel is for the line that the loops are at.
  void StartBlock(const plan::Panels& factor);

  // Fills the panel of the current tile's lines. The first line that is unfit
  // for pairing ends it for the rest of the call, so such data costs little.
  void FillPanel(const plan::Panels& factor, Locator source);

  // Whether the current tile has its panels. It is constant on an edge.
  Value HasPanels();

  // Returns the block's sums for each vector of a tile that has its panels.
  Values Fold();

 private:
  // Consecutive rows of a panel.
  struct Rows {
    Value start;
    int width;
  };
  // Takes the number of a panel's row, and how many terms start there.
  using TermsBody = absl::FunctionRef<Values(Value row, int count, Values)>;

  int TileAlong(int axis) const { return kernel_.schedule.nest.tile[axis]; }
  bool IsWhole(int axis) const;
  Value AllWereFit();
  Rows PanelOf(const plan::Panels& factor, int axis);
  Rows From(const Rows& rows, Value row);
  Value Address(const Rows& rows, int row, int line);
  Value Broadcast(const Rows& rows, int row, int line);
  Values LoadRow(const Rows& rows, int row);
  Value Constant(double value) const;
  Value TermsInBlock();
  Values ForTerms(int step, const Values& carried, TermsBody body);

  Tile LinesTile(int axis, int count, int lane_axis);
  Value SumSquares(int axis, Locator source);
  Value CopyScaled(int axis, Locator source, const Rows& copies);
  Values AddTerms(const Rows& a, const Rows& b, int count, Values sums);

  const plan::Kernel& kernel_;
  const plan::Pairing& pairing_;
  const int lanes_;
  Builder& b_;
  Loops& loops_;
  const Operands& operands_;
  Prefetcher& prefetcher_;
  Value unfit_panels_;   // A counter.
  Values block_starts_;  // By axis.
};

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_PAIRED_PRODUCT_H_
