#include "tests/differential/awkward/promise.h"

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "optimizer/options.h"

namespace yolk::differential {
namespace {

using optimizer::Math;

constexpr uint64_t kSeeds = 200;

TEST(PromiseTest, HoldsOnAwkwardData) {
  PromiseTally tally;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    const absl::Status status = TryPromise(seed, Math::kChecked, tally);
    EXPECT_TRUE(status.ok()) << "seed " << seed << ": " << status.message();
  }
  SCOPED_TRACE(ToString(tally));
  EXPECT_GT(tally.guarded, tally.programs / 4);
  EXPECT_GT(tally.awkward_fallbacks, 0);
  EXPECT_LT(tally.awkward_fallbacks, tally.awkward_calls / 2);
  EXPECT_LT(tally.ordinary_fallbacks, tally.ordinary_calls / 10);
}

TEST(PromiseTest, HoldsOnRareKindsOfProgram) {
  const struct {
    const char* name;
    uint64_t seed;
  } kCases[] = {
      {"a row that cancels, and is then normalized", 202542},
      {"a solution that underflows", 204281},
      {"a transposition that has moved into a sum", 1018074},
      {"the determinant of an ill-conditioned small side", 204804},
      {"a Gram matrix with a subnormal pivot", 2006627},
      {"a small side with nearly equal columns", 3006488},
      {"a product with a softmax, which is no identity matrix", 4011138},
      {"a product that differs from a written one in its axes", 4402997},
      {"a chain through a Gram matrix with an outlier", 4301666},
      {"a chain through a centring and an outlier", 4103217},
      {"rows divided by their norms", 4301727},
      {"subnormal columns divided by their maxima", 4418388},
      {"a product with a value less its minimum", 4601008},
      {"ill-conditioned solutions that are multiplied on", 4311227},
      {"ill-conditioned solutions that are normalized", 4408375},
      {"the inverse of a symmetric matrix, badly pivoted", 4209668},
      {"a divisor that is zero only when regrouped", 4614807},
  };
  for (const auto& c : kCases) {
    PromiseTally tally;
    EXPECT_EQ(TryPromise(c.seed, Math::kChecked, tally), absl::OkStatus())
        << c.name;
  }
}

TEST(PromiseTest, IsBrokenWithoutGuards) {
  PromiseTally tally;
  absl::Status status;
  for (uint64_t seed = 0; seed < kSeeds && status.ok(); ++seed) {
    status = TryPromise(seed, Math::kFast, tally);
  }
  EXPECT_TRUE(absl::StrContains(status.message(), "is off by")) << status;
}

}  // namespace
}  // namespace yolk::differential
