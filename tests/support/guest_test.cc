// What keeps yolk out of its host's way.

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <filesystem>
#include <map>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "support/cancellation.h"
#include "support/compiler_scope.h"
#include "support/control_group.h"
#include "support/file.h"
#include "tests/support/scratch.h"

namespace yolk {
namespace {

TEST(ControlGroupTest, TakesTheLeastLimitOnThePath) {
  const struct {
    const char* name;
    std::string groups;
    std::map<std::string, std::string> files;
    ControlGroupLimits want;
  } kCases[] = {
      {"no groups", "", {}, {}},
      {"no limits",
       "0::/\n",
       {{"cpu.max", "max 100000\n"}, {"memory.max", "max\n"}},
       {}},
      {"a container's own root",
       "0::/\n",
       {{"cpu.max", "150000 100000\n"}, {"memory.max", "4096\n"}},
       {4096, 1.5}},
      {"a stricter parent",
       "0::/a/b:c\n",
       {{"a/cpu.max", "200000 100000\n"},
        {"a/b:c/cpu.max", "800000 100000\n"},
        {"a/b:c/memory.max", "512\n"}},
       {512, 2}},
      {"version 1",
       "5:memory:/a\n4:cpu,cpuacct:/a\n1:name=systemd:/a\n",
       {{"memory/a/memory.limit_in_bytes", "1024\n"},
        {"cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
        {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
        {"cpu,cpuacct/a/cpu.cfs_quota_us", "50000\n"},
        {"cpu,cpuacct/a/cpu.cfs_period_us", "100000\n"}},
       {1024, 0.5}},
  };
  for (const auto& c : kCases) {
    const std::filesystem::path root = ScratchDirectory();
    const auto write = [](const std::filesystem::path& path,
                          const std::string& text) {
      std::filesystem::create_directories(path.parent_path());
      ASSERT_TRUE(WriteFile(path, text).ok());
    };
    write(root / "proc/self/cgroup", c.groups);
    for (const auto& [name, text] : c.files) {
      write(root / "sys/fs/cgroup" / name, text);
    }
    const ControlGroupLimits got = ReadControlGroupLimits(root);
    EXPECT_EQ(got.memory_bytes, c.want.memory_bytes) << c.name;
    EXPECT_EQ(got.cores, c.want.cores) << c.name;
  }
}

TEST(CompilerScopeTest, LendsTheDefaultRounding) {
  std::fesetround(FE_UPWARD);
  {
    const CompilerScope outer;
    {
      const CompilerScope inner;
    }
    EXPECT_EQ(std::fegetround(), FE_TONEAREST);
  }
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
}

TEST(CompilerScopeTest, AForkWaitsForOtherThreadsButNotForItsOwn) {
  const auto child_sees = [](const std::atomic<int>& value) {
    const pid_t child = fork();
    if (child == 0) {
      const CompilerScope works_in_the_child;
      _exit(value);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
  };
  std::atomic<int> stage = 0;
  std::thread compiler([&] {
    const CompilerScope scope;
    stage = 1;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    stage = 2;
  });
  while (stage == 0) std::this_thread::yield();
  EXPECT_EQ(child_sees(stage), 2);
  compiler.join();

  const CompilerScope scope;
  EXPECT_EQ(child_sees(stage), 2);
}

TEST(CancellationTest, ReachesOnlyItsOwnScope) {
  std::atomic<bool> flag = false;
  {
    const CancellableScope scope(flag);
    EXPECT_TRUE(CancellableScope::Check().ok());
    flag = true;
    EXPECT_TRUE(absl::IsCancelled(CancellableScope::Check()));
    std::thread([] { EXPECT_TRUE(CancellableScope::Check().ok()); }).join();
  }
  EXPECT_TRUE(CancellableScope::Check().ok());
}

}  // namespace
}  // namespace yolk
