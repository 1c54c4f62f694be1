#include "tests/differential/shapes.h"

#include <algorithm>
#include <iterator>
#include <string>

namespace yolk::differential {
namespace {

struct SizeClass {
  double share;
  Dims extents;
  int max_rank;
  int64_t max_elements;
  int64_t max_terms;
};

// Extents lie on both sides of the widths of vectors, tiles and blocks.
const SizeClass& PickSizeClass(Random& random) {
  static const SizeClass kClasses[] = {
      {0.30, {1, 2, 2, 3, 3, 4, 5, 6}, kMaxRandomRank, 800, 4'000},
      {0.05, {0, 0, 1, 2, 3, 9}, 5, 800, 4'000},
      {0.47,
       {1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 15, 16, 17, 24, 31, 32, 33},
       4,
       3'000,
       40'000},
      {0.16,
       {1, 2, 3, 8, 13, 25, 33, 47, 48, 63, 64, 65, 95, 96, 97, 128, 130},
       3,
       17'000,
       1'000'000},
      {0.02,
       {1, 3, 16, 37, 100, 192, 255, 256, 257, 513, 1023, 1024, 1031, 4099},
       3,
       270'000,
       5'000'000},
  };
  double left = random.Fraction();
  for (const SizeClass& size_class : kClasses) {
    left -= size_class.share;
    if (left < 0) return size_class;
  }
  return kClasses[0];
}

// Loops still run over the other axes of an empty tensor.
int64_t Volume(const Shape& shape) {
  int64_t volume = 1;
  for (const Extent extent : shape)
    volume *= std::max<int64_t>(Most(extent), 1);
  return volume;
}

// Primes and symbols. A sum is its own factor, and so is 0.
Shape FactorsOf(Extent extent) {
  const std::vector<Extent::Term> terms = extent.terms();
  if (terms.size() != 1) return {extent};
  Shape factors = PrimeFactors(terms[0].coefficient);
  for (const ir::Symbol& symbol : terms[0].factors)
    factors.emplace_back(symbol);
  return factors;
}

}  // namespace

Dims PrimeFactors(int64_t number) {
  Dims primes;
  for (int64_t p = 2; number > 1; ++p) {
    if (p * p > number) p = number;
    for (; number % p == 0; number /= p) primes.push_back(p);
  }
  return primes;
}

Extent PartOf(Extent whole, Random& random) {
  if (whole.is_constant()) return random.Below(whole.constant() + 1);
  std::vector<Extent::Term> terms = whole.terms();
  for (Extent::Term& term : terms)
    term.coefficient = random.Below(term.coefficient + 1);
  return Extent::Sum(std::move(terms));
}

Shapes::Shapes(Random& random, bool has_sizes) : random_(random) {
  const SizeClass& size_class = PickSizeClass(random);
  for (int i = random.Between(2, 4); i > 0; --i) {
    extents_.push_back(random.Pick(size_class.extents));
  }
  for (Extent& extent : extents_) {
    if (!has_sizes || (!symbols_.empty() && random.Chance(0.4))) continue;
    const int id = symbols_.size();
    symbols_.push_back({.id = id,
                        .typical = std::max<int64_t>(Most(extent), 2),
                        .name = std::string(1, "nmpq"[id])});
    extent = Extent(symbols_.back());
  }
  max_rank_ = size_class.max_rank;
  max_elements_ = size_class.max_elements;
  max_terms_ = size_class.max_terms;
}

Shape Shapes::Any() {
  const int rank = random_.Chance(0.3) ? 2 : random_.Between(0, max_rank_);
  Shape shape;
  while (std::ssize(shape) < rank) shape.push_back(ExtentBeside(shape));
  return random_.Shuffled(shape);
}

Extent Shapes::ExtentBeside(const Shape& shape) {
  return ExtentUpTo(max_elements_ / Volume(shape));
}

Extent Shapes::InnerExtent(const Shape& lhs, const Shape& rhs,
                           const Shape& result) {
  return ExtentUpTo(std::min(max_elements_ / std::max(Volume(lhs), Volume(rhs)),
                             max_terms_ / Volume(result)));
}

bool Shapes::Affords(const Shape& matrix, const Shape& result) const {
  return Volume(matrix) <= max_elements_ &&
         Volume(result) * Most(matrix.back()) <= max_terms_;
}

Shape Shapes::Regrouped(const Shape& shape) {
  Shape factors;
  for (const Extent extent : shape) {
    const Shape own = random_.Shuffled(FactorsOf(extent));
    factors.insert(factors.end(), own.begin(), own.end());
  }
  // Then no strides can express the reshape of a transposed operand.
  if (random_.Chance(0.2)) factors = random_.Shuffled(factors);

  const double cuts = random_.Between(0, 4);
  Shape regrouped;
  for (const Extent factor : factors) {
    if (regrouped.empty() || (regrouped.size() < kMaxRandomRank - 1 &&
                              random_.Chance(cuts / factors.size()))) {
      regrouped.push_back(1);
    }
    regrouped.back() *= factor;
  }
  if (random_.Chance(0.2)) {
    regrouped.insert(regrouped.begin() + random_.Below(regrouped.size() + 1),
                     1);
  }
  return regrouped;
}

Shape Shapes::Narrowed(const Shape& shape) {
  Shape narrowed = shape;
  for (Extent& extent : narrowed) {
    if (random_.Chance(0.5)) extent = 1;
  }
  return WithoutSomeLeadingOnes(narrowed);
}

std::pair<Shape, Shape> Shapes::Split(const Shape& shape) {
  if (random_.Chance(0.45)) return {shape, shape};
  Shape a = shape;
  Shape b = shape;
  if (random_.Chance(0.6)) {
    b = Narrowed(shape);
  } else {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (random_.Chance(0.7)) (random_.Chance(0.5) ? a : b)[axis] = 1;
    }
    b = WithoutSomeLeadingOnes(b);
  }
  if (random_.Chance(0.5)) std::swap(a, b);
  return {a, b};
}

std::pair<Shape, Dims> Shapes::WithReducedAxes(Shape shape) {
  Dims axes;
  while (shape.size() < kMaxRandomRank &&
         (axes.empty() || random_.Chance(0.3))) {
    const Extent extent = ExtentBeside(shape);
    const int64_t place = random_.Below(shape.size() + 1);
    shape.insert(shape.begin() + place, extent);
    for (int64_t& axis : axes) axis += axis >= place;
    axes.push_back(place);
  }
  return {shape, axes};
}

Extent Shapes::ExtentUpTo(int64_t limit) {
  for (const Extent extent : random_.Shuffled(extents_)) {
    if (Most(extent) <= limit) return extent;
  }
  return random_.Between(1, std::max<int64_t>(limit, 1));
}

Shape Shapes::WithoutSomeLeadingOnes(Shape shape) {
  while (!shape.empty() && shape[0] == 1 && random_.Chance(0.8)) {
    shape.erase(shape.begin());
  }
  return shape;
}

}  // namespace yolk::differential
