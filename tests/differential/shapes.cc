#include "tests/differential/shapes.h"

#include <algorithm>
#include <iterator>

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
int64_t Volume(const Dims& shape) {
  int64_t volume = 1;
  for (const int64_t extent : shape) volume *= std::max<int64_t>(extent, 1);
  return volume;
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

Shapes::Shapes(Random& random) : random_(random) {
  const SizeClass& size_class = PickSizeClass(random);
  for (int i = random.Between(2, 4); i > 0; --i) {
    extents_.push_back(random.Pick(size_class.extents));
  }
  max_rank_ = size_class.max_rank;
  max_elements_ = size_class.max_elements;
  max_terms_ = size_class.max_terms;
}

Dims Shapes::Any() {
  const int rank = random_.Chance(0.3) ? 2 : random_.Between(0, max_rank_);
  Dims shape;
  while (std::ssize(shape) < rank) shape.push_back(ExtentBeside(shape));
  return random_.Shuffled(shape);
}

int64_t Shapes::ExtentBeside(const Dims& shape) {
  return ExtentUpTo(max_elements_ / Volume(shape));
}

int64_t Shapes::InnerExtent(const Dims& lhs, const Dims& rhs,
                            const Dims& result) {
  return ExtentUpTo(std::min(max_elements_ / std::max(Volume(lhs), Volume(rhs)),
                             max_terms_ / Volume(result)));
}

bool Shapes::Affords(const Dims& matrix, const Dims& result) const {
  return Volume(matrix) <= max_elements_ &&
         Volume(result) * matrix.back() <= max_terms_;
}

Dims Shapes::Regrouped(const Dims& shape) {
  Dims factors;
  for (const int64_t extent : shape) {
    if (extent == 0) factors.push_back(0);
    const Dims primes = random_.Shuffled(PrimeFactors(extent));
    factors.insert(factors.end(), primes.begin(), primes.end());
  }
  // Then no strides can express the reshape of a transposed operand.
  if (random_.Chance(0.2)) factors = random_.Shuffled(factors);

  const double cuts = random_.Between(0, 4);
  Dims regrouped;
  for (const int64_t factor : factors) {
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

Dims Shapes::Narrowed(const Dims& shape) {
  Dims narrowed = shape;
  for (int64_t& extent : narrowed) {
    if (random_.Chance(0.5)) extent = 1;
  }
  return WithoutSomeLeadingOnes(narrowed);
}

std::pair<Dims, Dims> Shapes::Split(const Dims& shape) {
  if (random_.Chance(0.45)) return {shape, shape};
  Dims a = shape;
  Dims b = shape;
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

std::pair<Dims, Dims> Shapes::WithReducedAxes(Dims shape) {
  Dims axes;
  while (shape.size() < kMaxRandomRank &&
         (axes.empty() || random_.Chance(0.3))) {
    const int64_t extent = ExtentBeside(shape);
    const int64_t place = random_.Below(shape.size() + 1);
    shape.insert(shape.begin() + place, extent);
    for (int64_t& axis : axes) axis += axis >= place;
    axes.push_back(place);
  }
  return {shape, axes};
}

int64_t Shapes::ExtentUpTo(int64_t limit) {
  for (const int64_t extent : random_.Shuffled(extents_)) {
    if (extent <= limit) return extent;
  }
  return random_.Between(1, std::max<int64_t>(limit, 1));
}

Dims Shapes::WithoutSomeLeadingOnes(Dims shape) {
  while (!shape.empty() && shape[0] == 1 && random_.Chance(0.8)) {
    shape.erase(shape.begin());
  }
  return shape;
}

}  // namespace yolk::differential
