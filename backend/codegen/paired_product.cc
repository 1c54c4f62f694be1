#include "backend/codegen/paired_product.h"

#include <numeric>
#include <utility>
#include <vector>

namespace yolk::codegen {
namespace {

using plan::kPairingPeriod;
using plan::Panels;

constexpr ir::DType kF64 = ir::DType::kF64;
constexpr int kMantissaBits = 52;

// The root mean square of a fit line is within this factor of 1, so that sums
// of squares, and products of two scales, stay in range.
constexpr double kMaxScale = 0x1p400;
// Its magnitudes, cut off at kCutoff times that root mean square, average over
// kMinDensity times the cutoff. Normal data reaches 0.9. The terms of two such
// lines then have magnitudes that add up to 1/32 of their norms' product.
constexpr double kCutoff = 0.25;
constexpr double kMinDensity = 0.75;

// How a term is taken, by its place in a period. The second pair uses
//
//   a0 b0 + a1 b1  =  (a0 - b1) (b0 - a1) + a0 a1 + b0 b1
//
// so that, where neighbours are alike, the corrections of the two pairs cancel
// and the partial sums stay small.
enum class Role : uint8_t { kAlone, kSums, kDifferences, kEndsPair };
constexpr Role kRoles[kPairingPeriod] = {Role::kSums,     Role::kEndsPair,
                                         Role::kAlone,    Role::kDifferences,
                                         Role::kEndsPair, Role::kAlone};

// Of one of `count` terms. Those after the last whole period are not paired.
Role RoleOf(int term, int count) {
  const int in_periods = count - count % kPairingPeriod;
  return term < in_periods ? kRoles[term % kPairingPeriod] : Role::kAlone;
}

Value AddProduct(Builder& b, Value x, Value y, Value sum) {
  sum = b.MultiplyAdd(x, y, sum);
  // Otherwise LLVM moves the sums from register to register, and spills.
  b.Pin({x, y, sum});
  return sum;
}

Value AddPair(Builder& b, Role role, Value a0, Value a1, Value b0, Value b1,
              Value sum) {
  const bool sums = role == Role::kSums;
  Value x = sums ? b.FAdd(a0, b1) : b.FSubtract(a0, b1);
  Value y = sums ? b.FAdd(a1, b0) : b.FSubtract(b0, a1);
  return AddProduct(b, x, y, sum);
}

}  // namespace

PairedProduct::PairedProduct(const plan::Kernel& kernel, Builder& builder,
                             Loops& loops, const Operands& operands,
                             Prefetcher& prefetcher)
    : kernel_(kernel),
      pairing_(*kernel.schedule.pairing),
      lanes_(kernel.schedule.lanes),
      b_(builder),
      loops_(loops),
      operands_(operands),
      prefetcher_(prefetcher),
      unfit_panels_(builder.NewCounter()),
      block_starts_(kernel.rank()) {}

Value PairedProduct::AllWereFit() {
  return b_.Equal(b_.Count(unfit_panels_, 0), b_.Index(0));
}

bool PairedProduct::IsWhole(int axis) const {
  return loops_.range(axis).lengths[0] == TileAlong(axis);
}

Value PairedProduct::HasPanels() {
  const int m = pairing_.row_axis;
  const int n = pairing_.b.axis;
  if (!IsWhole(m) || !IsWhole(n)) return b_.Bool(false);
  if (pairing_.a) return AllWereFit();
  // The last rows of a twin may be past B's last whole tile.
  const int64_t lines = kernel_.extents[n] - kernel_.extents[n] % TileAlong(n);
  return b_.And(AllWereFit(), b_.Less(loops_.range(m).begin, b_.Index(lines)));
}

void PairedProduct::StartBlock(const Panels& factor) {
  block_starts_[factor.axis] = loops_.range(factor.axis).begin;
}

// From the line that the loops are at along `axis`.
PairedProduct::Rows PairedProduct::PanelOf(const Panels& factor, int axis) {
  const int width = TileAlong(factor.axis);
  Value line =
      b_.Subtract(loops_.range(axis).begin, block_starts_[factor.axis]);
  Value panel = b_.Divide(line, width);
  Value start = b_.Add(b_.Scale(panel, factor.stride - width), line);
  start = b_.Add(start, b_.Index(factor.offset / ir::SizeOf(kF64)));
  return {b_.Advance(operands_.scratch(), start, kF64), width};
}

PairedProduct::Rows PairedProduct::From(const Rows& rows, Value row) {
  // LLVM then reduces the strength of one address in a loop, and not of each.
  return {b_.Freeze(b_.Advance(rows.start, b_.Scale(row, rows.width), kF64)),
          rows.width};
}

Value PairedProduct::Address(const Rows& rows, int row, int line) {
  return b_.Advance(rows.start, b_.Index(row * rows.width + line), kF64);
}

Value PairedProduct::Broadcast(const Rows& rows, int row, int line) {
  return b_.LoadSplat(Address(rows, row, line), kF64, lanes_);
}

Values PairedProduct::LoadRow(const Rows& rows, int row) {
  Values vectors;
  for (int line = 0; line < rows.width; line += lanes_) {
    vectors.push_back(b_.Load(Address(rows, row, line), kF64, lanes_, lanes_));
  }
  return vectors;
}

Value PairedProduct::Constant(double value) const {
  return b_.Splat(value, kF64, lanes_);
}

Value PairedProduct::TermsInBlock() {
  const Range& block = loops_.range(kernel_.num_free);
  Value length = b_.Subtract(block.end, block.begin);
  Value terms = Constant(block.lengths[0]);
  for (const int64_t other : block.lengths) {
    terms =
        b_.Select(b_.Equal(length, b_.Index(other)), Constant(other), terms);
  }
  return terms;
}

Values PairedProduct::ForTerms(int step, const Values& carried,
                               TermsBody body) {
  const int k = kernel_.num_free;
  Value first = loops_.range(k).begin;
  const auto turn = [&](const Values& values) {
    const Range& terms = loops_.range(k);
    Value row =
        b_.Add(b_.Subtract(terms.begin, first), b_.Index(Panels::kFirstTerm));
    return body(row, terms.lengths[0], values);
  };
  return loops_.Emit({{k, step}}, ir::Dims(k + 1, step), carried, turn);
}

void PairedProduct::FillPanel(const Panels& factor, Locator source) {
  if (!IsWhole(factor.axis)) return;
  b_.If(AllWereFit(), {}, [&] {
    const Rows panel = PanelOf(factor, factor.axis);
    Value fit = b_.Bool(true);
    for (int line = 0; line < panel.width; line += lanes_) {
      const auto lines = [&] {
        Region region = source();
        region.origin = b_.Advance(
            region.origin, b_.Index(line * region.strides[factor.axis]), kF64);
        region.origin = b_.Freeze(region.origin);
        return region;
      };
      const Rows copies{Address(panel, 0, line), panel.width};
      fit = b_.And(fit, CopyScaled(factor.axis, lines, copies));
    }
    return b_.If(b_.Not(fit), {}, [&] {
      b_.Count(unfit_panels_, 1);
      return Values();
    });
  });
}

// One vector's worth of lines along `axis`, by `count` terms.
Tile PairedProduct::LinesTile(int axis, int count, int lane_axis) {
  ir::Dims size(kernel_.rank(), 1);
  size[axis] = lanes_;
  size.back() = count;
  return {b_, size, lane_axis, lanes_};
}

// Of one vector's worth of lines.
Value PairedProduct::SumSquares(int axis, Locator source) {
  const int k = kernel_.num_free;
  // Vectors lie as the source does, and each has a sum of its own.
  const bool along_terms = source().strides[k] == 1;
  const auto turn = [&](Value, int count, Values sums) {
    Tile tile = LinesTile(axis, count, along_terms ? k : axis);
    const Region region = source();
    for (size_t i = 0; i < tile.points().size(); ++i) {
      Value x = tile.Load(region, tile.points()[i]);
      sums[i] = b_.MultiplyAdd(x, x, sums[i]);
    }
    return sums;
  };
  const Values sums = ForTerms(lanes_, Values(lanes_, Constant(0)), turn);
  const auto add = [&](Value x, Value y) { return b_.FAdd(x, y); };
  return along_terms
             ? FoldEach(b_, sums, add)
             : std::accumulate(sums.begin() + 1, sums.end(), sums[0], add);
}

// Divides one vector's worth of lines by powers of two, to a root mean square
// of 1 to 2, and notes their scales and corrections. Returns whether all are
// fit.
Value PairedProduct::CopyScaled(int axis, Locator source, const Rows& copies) {
  Value terms = TermsInBlock();
  Value size = b_.Sqrt(b_.FDivide(SumSquares(axis, source), terms));
  Value scale =
      b_.ShiftBitsLeft(b_.ShiftBitsRight(size, kMantissaBits), kMantissaBits);
  Value inverse = b_.FDivide(Constant(1), scale);
  Value cutoff = b_.FMultiply(size, Constant(kCutoff));

  const auto turn = [&](Value row, int count, const Values& sums) {
    Tile tile = LinesTile(axis, count, axis);
    const Region region = source();
    const Rows rows = From(copies, row);
    // Each turn starts its own chain of additions, so that turns overlap.
    Value mass = nullptr;
    Value correction = sums[1];
    Value previous = nullptr;
    for (int i = 0; i < count; ++i) {
      Value x = tile.Load(region, tile.points()[i]);
      Value cut = b_.Lesser(b_.Abs(x), cutoff);
      mass = i == 0 ? cut : b_.FAdd(mass, cut);
      x = b_.FMultiply(x, inverse);
      b_.Store(Address(rows, i, 0), x, lanes_);
      if (RoleOf(i, count) == Role::kEndsPair) {
        const bool negates = RoleOf(i - 1, count) == Role::kSums;
        correction =
            b_.MultiplyAdd(negates ? b_.FNegate(x) : x, previous, correction);
      }
      previous = x;
    }
    return Values{b_.FAdd(sums[0], mass), correction};
  };
  // A transposition takes whole squares.
  const int step = source().strides[axis] == 1
                       ? kPairingPeriod
                       : std::lcm(kPairingPeriod, lanes_);
  const Values sums = ForTerms(step, Values(2, Constant(0)), turn);
  b_.Store(Address(copies, Panels::kScale, 0), scale, lanes_);
  b_.Store(Address(copies, Panels::kCorrection, 0), sums[1], lanes_);

  Value dense =
      b_.FLess(b_.FMultiply(cutoff, b_.FMultiply(terms, Constant(kMinDensity))),
               sums[0]);
  Value in_range = b_.And(b_.FLess(Constant(1 / kMaxScale), size),
                          b_.FLess(size, Constant(kMaxScale)));
  return b_.All(b_.And(dense, in_range));
}

Values PairedProduct::Fold() {
  const Rows a = PanelOf(pairing_.a.value_or(pairing_.b), pairing_.row_axis);
  const Rows b = PanelOf(pairing_.b, pairing_.b.axis);
  Values sums;
  const Values corrections = LoadRow(b, Panels::kCorrection);
  for (int line = 0; line < TileAlong(pairing_.row_axis); ++line) {
    Value of_row = Broadcast(a, Panels::kCorrection, line);
    for (Value of_columns : corrections) {
      sums.push_back(b_.FAdd(of_row, of_columns));
    }
  }
  sums = ForTerms(kPairingPeriod, sums, [&](Value row, int count, Values last) {
    ir::Dims size = kernel_.schedule.nest.tile;
    size.back() = count;
    prefetcher_.BesideTile(Tile(b_, size, pairing_.b.axis, lanes_));
    return AddTerms(From(a, row), From(b, row), count, std::move(last));
  });
  const Values scales = LoadRow(b, Panels::kScale);
  for (size_t i = 0; i < sums.size(); ++i) {
    sums[i] = b_.FMultiply(b_.FMultiply(sums[i], scales[i % scales.size()]),
                           Broadcast(a, Panels::kScale, i / scales.size()));
  }
  return sums;
}

// Each sum takes a pair and a lone term together, which mixes the work of the
// adders and the multipliers evenly.
Values PairedProduct::AddTerms(const Rows& a, const Rows& b, int count,
                               Values sums) {
  const int group = count == kPairingPeriod ? kPairingPeriod / 2 : 1;
  for (int first = 0; first < count; first += group) {
    std::vector<Values> columns(group);
    for (int t = 0; t < group; ++t) columns[t] = LoadRow(b, first + t);
    auto sum = sums.begin();
    for (int line = 0; line < TileAlong(pairing_.row_axis); ++line) {
      Values row(group);
      for (int t = 0; t < group; ++t) row[t] = Broadcast(a, first + t, line);
      for (size_t i = 0; i < columns[0].size(); ++i, ++sum) {
        if (group > 1) {
          *sum = AddPair(b_, RoleOf(first, count), row[0], row[1],
                         columns[0][i], columns[1][i], *sum);
        }
        *sum = AddProduct(b_, row.back(), columns.back()[i], *sum);
      }
    }
  }
  return sums;
}

}  // namespace yolk::codegen
