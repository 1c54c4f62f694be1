// The tables of Fourier transforms. Those that were last used are kept.

#include <math.h>
#include <stdlib.h>

#include "backend/runtime/fourier.h"

// exp(-2πi k / n), from an angle of at most an eighth of a turn. So it is right
// to the last digit, and exact on the axes.
static struct Root RootOf(int64_t k, int64_t n) {
  const int64_t quarters = (4 * (k % n) + n / 2) / n;
  const double angle =
      M_PI_2 * (double)(4 * (k % n) - quarters * n) / (double)n;
  const double c = cos(angle), s = sin(angle);
  const struct Root turned[] = {{c, -s}, {-s, -c}, {-c, s}, {s, c}};
  return turned[quarters % 4];
}

static void* NewTable(int64_t count, size_t element_bytes) {
  size_t bytes = (size_t)count * element_bytes;
  return YolkAllocate(&bytes);
}

bool YolkIsSmooth(int64_t n) {
  for (int p = 2; p <= kLargestRadix && n > kLargestRadix; ++p) {
    while (n % p == 0) n /= p;
  }
  return n <= kLargestRadix;
}

// Sixteen is better done as two fours than as an eight and a two.
static int NextRadix(int64_t n) {
  if (n % 8 == 0 && (n % 16 != 0 || n % 32 == 0)) return 8;
  if (n % 4 == 0) return 4;
  int p = 2;
  while (n % p != 0 && p < n) ++p;
  return n == 1 ? 1 : p;
}

static bool PlanPasses(int64_t n, struct Passes* passes) {
  passes->n = n;
  int64_t left = n;
  do {
    left /= passes->radices[passes->count++] = NextRadix(left);
  } while (left > 1);
  const int64_t butterflies = n / passes->radices[passes->count - 1];
  passes->roots = NewTable(n, sizeof *passes->roots);
  passes->places = NewTable(butterflies, sizeof *passes->places);
  if (passes->roots == NULL || passes->places == NULL) return false;
  for (int64_t k = 0; k < n; ++k) passes->roots[k] = RootOf(k, n);
  // Passes in place leave the digits of each position reversed.
  for (int64_t b = 0; b < butterflies; ++b) {
    int64_t digits = b, place = 0;
    for (int i = passes->count - 2; i >= 0; --i) {
      place = place * passes->radices[i] + digits % passes->radices[i];
      digits /= passes->radices[i];
    }
    passes->places[b] = place;
  }
  return true;
}

static bool PlanRealLines(struct FourierPlan* plan) {
  const int64_t half = plan->n / 2;
  plan->factors = NewTable(half, sizeof *plan->factors);
  if (plan->factors == NULL) return false;
  for (int64_t k = 0; k < half; ++k) plan->factors[k] = RootOf(k, plan->n);
  return PlanPasses(half, &plan->columns);
}

// As near to a square as it can be, but with few lanes left idle.
static int64_t ColumnsOf(int64_t n) {
  int64_t best = 1;
  double least = INFINITY;
  for (int64_t columns = 1; columns * columns <= n; ++columns) {
    if (n % columns != 0) continue;
    const int64_t rows = n / columns;
    const double work =
        (double)(GroupsOf(columns) * rows + GroupsOf(rows) * columns + rows);
    if (work <= least) {
      best = columns;
      least = work;
    }
  }
  return best;
}

static bool PlanMatrix(struct FourierPlan* plan) {
  const int64_t n = plan->n, columns = ColumnsOf(n), rows = n / columns;
  plan->factors = NewTable(GroupsOf(columns) * rows, sizeof *plan->factors);
  plan->steps = NewTable(rows, sizeof *plan->steps);
  if (plan->factors == NULL || plan->steps == NULL) return false;
  for (int64_t row = 0; row < rows; ++row) {
    for (int lane = 0; lane < kLanes; ++lane) {
      const struct Root root = RootOf(row * lane, n);
      plan->steps[row].re[lane] = root.re;
      plan->steps[row].im[lane] = root.im;
    }
    for (int64_t group = 0; group < GroupsOf(columns); ++group) {
      plan->factors[group * rows + row] = RootOf(row * group * kLanes, n);
    }
  }
  return PlanPasses(rows, &plan->columns) && PlanPasses(columns, &plan->rows);
}

// The least number from `least` on that is 64 times twos, threes and fives.
static int64_t QuickLength(int64_t least) {
  int64_t best = INT64_MAX;
  for (int64_t fives = 64; fives < 5 * least; fives *= 5) {
    for (int64_t threes = fives; threes < 5 * least; threes *= 3) {
      int64_t length = threes;
      while (length < least) length *= 2;
      if (length < best) best = length;
    }
  }
  return best;
}

static struct FourierPlan* NewPlan(int64_t n, enum FourierMethod method);

// NOLINTNEXTLINE(misc-no-recursion): a convolution has a smooth length.
static bool PlanChirp(struct FourierPlan* plan) {
  const int64_t n = plan->n, m = QuickLength(2 * n - 1);
  plan->convolution = NewPlan(m, kByMatrix);
  plan->factors = NewTable(n + m, sizeof *plan->factors);
  if (plan->convolution == NULL || plan->factors == NULL) return false;
  struct Root* filter = plan->factors + n;
  for (int64_t j = 0; j < m; ++j) filter[j] = (struct Root){0, 0};
  for (int64_t j = 0, square = 0; j < n;
       square = (square + 2 * j++ + 1) % (2 * n)) {
    const struct Root root = plan->factors[j] = RootOf(square, 2 * n);
    filter[j] = filter[(m - j) % m] =
        (struct Root){root.re / (double)m, -root.im / (double)m};
  }
  const struct Lines line = {
      {(char*)&filter->re, (char*)&filter->im}, sizeof(double), m, .step = 2};
  return YolkTransformLine(plan->convolution, line, line, 1, 0);
}

static void FreePlan(struct FourierPlan* plan) {
  while (plan != NULL) {
    struct FourierPlan* inner = plan->convolution;
    void* parts[] = {plan->columns.roots,
                     plan->columns.places,
                     plan->rows.roots,
                     plan->rows.places,
                     plan->factors,
                     plan->steps,
                     plan};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; ++i) free(parts[i]);
    plan = inner;
  }
}

// NOLINTNEXTLINE(misc-no-recursion)
static struct FourierPlan* NewPlan(int64_t n, enum FourierMethod method) {
  struct FourierPlan* plan = calloc(1, sizeof *plan);
  if (plan == NULL) return NULL;
  *plan = (struct FourierPlan){n, method};
  if (method == kAcrossLines       ? PlanPasses(n, &plan->columns)
      : method == kAcrossRealLines ? PlanRealLines(plan)
      : method == kByMatrix        ? PlanMatrix(plan)
                                   : PlanChirp(plan)) {
    return plan;
  }
  FreePlan(plan);
  return NULL;
}

// As in a YolkPool, there is no lock. A key is only a hint of what its slot
// holds, and is zero if that is empty.
// Each thread takes its own plan for lines that go in lanes, but those are
// small.
enum { kKeptPlans = 128, kKeptLongPlans = 16 };
static struct FourierPlan* kept_plans[kKeptPlans];
static int64_t kept_keys[kKeptPlans];

static int64_t KeyOfPlan(int64_t n, enum FourierMethod method) {
  return 4 * n + method;
}

static struct FourierPlan* ExchangePlan(size_t slot, struct FourierPlan* plan) {
  const int64_t key = plan == NULL ? 0 : KeyOfPlan(plan->n, plan->method);
  __atomic_store_n(&kept_keys[slot], key, __ATOMIC_RELAXED);
  return __atomic_exchange_n(&kept_plans[slot], plan, __ATOMIC_ACQ_REL);
}

static size_t SlotsFor(int64_t n) {
  return n <= kYolkLongestLineInLane ? kKeptPlans : kKeptLongPlans;
}

// kKeptPlans if none of the first `slots` has it.
static size_t FindPlace(int64_t key, size_t slots) {
  for (size_t slot = 0; slot < slots; ++slot) {
    if (__atomic_load_n(&kept_keys[slot], __ATOMIC_RELAXED) == key) return slot;
  }
  return kKeptPlans;
}

struct FourierPlan* YolkTakeFourierPlan(int64_t n, enum FourierMethod method) {
  const size_t slot = FindPlace(KeyOfPlan(n, method), SlotsFor(n));
  struct FourierPlan* plan =
      slot < kKeptPlans ? ExchangePlan(slot, NULL) : NULL;
  if (plan != NULL && plan->n == n && plan->method == method) return plan;
  FreePlan(plan);
  return NewPlan(n, method);
}

void YolkReturnFourierPlan(struct FourierPlan* plan) {
  static size_t evictions;
  size_t slot = FindPlace(0, SlotsFor(plan->n));
  if (slot == kKeptPlans) {
    slot =
        __atomic_fetch_add(&evictions, 1, __ATOMIC_RELAXED) % SlotsFor(plan->n);
  }
  FreePlan(ExchangePlan(slot, plan));
}

void YolkFreeFourierPlans(void) {
  for (size_t slot = 0; slot < kKeptPlans; ++slot) {
    FreePlan(ExchangePlan(slot, NULL));
  }
}
