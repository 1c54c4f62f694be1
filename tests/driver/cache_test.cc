#include <atomic>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "driver/cache_entry.h"
#include "driver/cache_key.h"
#include "driver/compile.h"
#include "driver/disk_cache.h"
#include "driver/memory_cache.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "support/file.h"
#include "tests/support/scratch.h"

namespace yolk::driver {
namespace {

namespace fs = std::filesystem;
using ::testing::IsEmpty;
using ::testing::SizeIs;

Source Text(const std::string& text, const std::string& name = "f.toy") {
  return Source::Decode(name, text).value();
}

TEST(CacheEntryTest, ReadsBackOnlyAWholeEntry) {
  const ir::Type type = {ir::DType::kF32, {2, 3}};
  const std::string bytes = Serialize({{{{"x", type}}, {type, {}}, 1},
                                       {"warning"},
                                       1,
                                       2,
                                       3,
                                       "code",
                                       {{0}, {0, 0}, {{1, 0}}}});
  const std::optional<CacheEntry> entry = Deserialize(bytes);
  ASSERT_TRUE(entry);
  EXPECT_EQ(entry->signature.parameters.at(0).type, type);
  EXPECT_EQ(entry->object, "code");
  EXPECT_FALSE(entry->in_place.Allows(0, 0));
  EXPECT_TRUE(entry->in_place.Allows(1, 0));
  EXPECT_EQ(Serialize(*entry), bytes);
  EXPECT_FALSE(Deserialize(bytes + "x"));
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(Deserialize(bytes.substr(0, size))) << size;
  }
}

TEST(CacheEntryTest, KeepsSizes) {
  const ir::Symbol n = {.id = 1, .least = 2, .typical = 9, .name = "n"};
  const ir::Type type = {ir::DType::kF32, {2 * ir::Extent(n) + 1, 3}};
  CacheEntry entry = {
      .signature = {.parameters = {{"n", {ir::DType::kI64, {}}}},
                    .outputs = {type},
                    .sizes = {{n, 0}}},
      .in_place = plan::InPlace::Never(1, 1)};
  const std::optional<CacheEntry> again = Deserialize(Serialize(entry));
  ASSERT_TRUE(again);
  EXPECT_EQ(again->signature.outputs.at(0), type);
  EXPECT_FALSE(again->signature.IsLate(0));
  entry.signature.sizes[0].variable = 1;
  EXPECT_FALSE(Deserialize(Serialize(entry)));
}

TEST(CacheKeyTest, DependsOnAllThatChangesTheCode) {
  absl::flat_hash_set<std::string> keys;
  const auto is_new = [&](const optimizer::Options& options,
                          const Source& source = Text("a"),
                          const ir::Type& type = {}) {
    return keys.insert(CacheKey(source, options, {type}).value()).second;
  };
  EXPECT_TRUE(is_new({}));
  EXPECT_FALSE(is_new({}));
  EXPECT_TRUE(is_new({}, Text("b")));
  EXPECT_TRUE(is_new({}, Text("a", "warnings show this name")));
  EXPECT_TRUE(is_new({}, Text("a"), {ir::DType::kF32, {}}));
  EXPECT_TRUE(is_new({}, Text("a"), {ir::DType::kF64, {1}}));
  EXPECT_TRUE(is_new({.strategy = optimizer::Strategy::kGreedy}));
  EXPECT_TRUE(is_new({.extraction = optimizer::Extraction::kExact}));
  EXPECT_TRUE(is_new({.math = optimizer::Math::kStrict}));
  EXPECT_TRUE(is_new({.math = optimizer::Math::kFast}));
  EXPECT_TRUE(is_new({.target = {.cpu = {}}}));
  EXPECT_TRUE(is_new({.target = {.threads = 2}}));
  EXPECT_TRUE(is_new({.target = {.library = plan::Library::kNone}}));
  const Source rule = Text("(rule mine :class exact (abs (abs ?x)) (abs ?x))");
  EXPECT_TRUE(is_new({.rules = rules::RuleSet().WithFile(rule).value()}));
}

TEST(MemoryCacheTest, DropsWhatWasUsedLongestAgo) {
  MemoryCache<int> cache(/*max_entries=*/2, /*max_bytes=*/100);
  cache.Insert("a", 1, 10);
  cache.Insert("b", 2, 10);
  EXPECT_EQ(cache.Find("a"), 1);
  cache.Insert("c", 3, 10);
  EXPECT_FALSE(cache.Find("b"));
  cache.Insert("too large", 4, 100);
  EXPECT_EQ(cache.Find("a"), 1);
  cache.Insert("large", 5, 90);
  EXPECT_FALSE(cache.Find("a"));
  EXPECT_EQ(cache.Find("large"), 5);
}

class DiskCacheTest : public testing::Test {
 protected:
  DiskCache cache = {ScratchDirectory() + "/not yet/yolk"};
};

TEST_F(DiskCacheTest, IsPrivate) {
  cache.Store("key", "value");
  EXPECT_EQ(cache.Load("key"), "value");
  EXPECT_EQ(fs::status(cache.directory).permissions(), fs::perms::owner_all);

  fs::permissions(cache.directory, fs::perms::all);
  EXPECT_FALSE(cache.Load("key"));
  cache.Store("another", "value");
  EXPECT_THAT(FilesIn(cache.directory), SizeIs(1));
}

TEST_F(DiskCacheTest, AnyDamageIsAMiss) {
  cache.Store("key", "value");
  const std::string path = FilesIn(cache.directory).at(0);
  const std::string whole = ReadFile(path, 1000).value();
  std::vector<std::string> damaged = {Seal("another key", "value")};
  for (size_t i = 0; i < whole.size(); ++i) {
    damaged.push_back(whole.substr(0, i));
    damaged.emplace_back(whole)[i] ^= 1;
  }
  for (const std::string& contents : damaged) {
    ASSERT_TRUE(WriteFile(path, contents).ok());
    EXPECT_FALSE(cache.Load("key")) << contents;
  }
  cache.Store("key", "value");
  EXPECT_EQ(cache.Load("key"), "value");
}

TEST_F(DiskCacheTest, DropsWhatWasUsedLongestAgo) {
  const std::string value(1000, 'x');
  cache.max_bytes = 2500;
  cache.Store("a", value);
  cache.Store("b", value);
  for (const fs::path& path : FilesIn(cache.directory)) {
    fs::last_write_time(path,
                        fs::last_write_time(path) - std::chrono::hours(1));
  }
  EXPECT_TRUE(cache.Load("a"));
  cache.Store("c", value);
  EXPECT_TRUE(cache.Load("a"));
  EXPECT_FALSE(cache.Load("b"));
  EXPECT_TRUE(cache.Load("c"));

  ASSERT_TRUE(WriteFile(cache.directory + "/not an entry", "").ok());
  cache.max_files = 1;
  cache.Store("d", "");
  EXPECT_THAT(FilesIn(cache.directory), SizeIs(2));
}

TEST_F(DiskCacheTest, ReadersNeverSeeHalfAWrite) {
  std::atomic<int> torn = 0;
  const auto store_and_load = [&](char letter) {
    for (int i = 0; i < 50; ++i) {
      cache.Store("key", std::string(10000, letter));
      const std::optional<std::string> got = cache.Load("key");
      if (got && *got != std::string(10000, got->at(0))) ++torn;
    }
  };
  {
    const std::jthread other(store_and_load, 'a');
    store_and_load('b');
  }
  EXPECT_EQ(torn, 0);
  EXPECT_THAT(FilesIn(cache.directory), SizeIs(1));
}

class CachedCompileTest : public testing::Test {
 protected:
  void SetUp() override { setenv("XDG_CACHE_HOME", home.c_str(), 1); }

  // Checks the answer, and returns whether the cache had it.
  static bool Hits(int factor, const Options& options = {}) {
    const Source source = Text(absl::StrCat(
        "def main(x<2>) { var dead<3> = x; return x * ", factor, "; }"));
    const Compiled compiled = Compile(source, options).value();
    const ir::Type type = {ir::DType::kF64, {2}};
    EXPECT_EQ(compiled.executable.Run({ir::Tensor::Of(type, {1, -1})})->at(0),
              ir::Tensor::Of(type, {1.0 * factor, -1.0 * factor}));
    EXPECT_THAT(compiled.report.warnings, SizeIs(1));
    EXPECT_NE(compiled.report.stats.has_value(), compiled.report.cached);
    return compiled.report.cached;
  }

  const std::string home = ScratchDirectory();
};

TEST_F(CachedCompileTest, ASecondCompilationHitsInMemory) {
  EXPECT_FALSE(Hits(2));
  EXPECT_EQ(fs::remove_all(home + "/yolk"), 2U);
  EXPECT_TRUE(Hits(2));
  EXPECT_FALSE(Hits(2, {.cache = false}));
  EXPECT_FALSE(Hits(2, {.engine = Engine::kInterpreter}));
  EXPECT_THAT(FilesIn(home), IsEmpty());
}

TEST_F(CachedCompileTest, AProgramWithNoSourceIsKnownByItsSerialForm) {
  const auto hits = [](absl::string_view text) {
    return Compile(frontend::LowerText(text).value(), {})->report.cached;
  };
  EXPECT_FALSE(hits("def main(i<i32: 2>) { return i < 1, i * 2; }"));
  EXPECT_TRUE(hits("def main(i<i32: 2>) { return i < 1, i * 2; }  # Again."));
  EXPECT_FALSE(hits("def main(i<i32: 2>) { return i < 1, i * 3; }"));
}

TEST_F(CachedCompileTest, ATunedPlanHasAnEntryOfItsOwn) {
  EXPECT_FALSE(Hits(5));
  EXPECT_FALSE(Hits(5, {.tune = true}));
  EXPECT_TRUE(Hits(5, {.tune = true}));
}

TEST(TuningTest, AcceptsAProgramThatRandomInputsFail) {
  const Source source = Text("def main(x<3>, i<i64: 2>) { return x[i + 7]; }");
  EXPECT_TRUE(Compile(source, {.cache = false, .tune = true}).ok());
}

TEST_F(CachedCompileTest, AnotherProcessHitsOnDisk) {
  EXPECT_EXIT(std::_Exit(Hits(3) ? 1 : 0), testing::ExitedWithCode(0), "");
  EXPECT_TRUE(Hits(3));
}

TEST_F(CachedCompileTest, AnUnusableDirectoryCostsOnlyTheDisk) {
  ASSERT_TRUE(WriteFile(home + "/yolk", "a file").ok());
  EXPECT_FALSE(Hits(4));
  EXPECT_TRUE(Hits(4));
}

}  // namespace
}  // namespace yolk::driver
