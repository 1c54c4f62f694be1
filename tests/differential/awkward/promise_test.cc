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
