// What happens to slices and writes before the search.

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "optimizer/passes/passes.h"
#include "tests/optimizer/programs.h"

namespace yolk::optimizer {
namespace {

TEST(WindowsTest, LeavesOnlyWhatIsRead) {
  constexpr char kParameters[] = "x<12>, y<4>, A<6,8>, B<8,5>";
  const struct {
    const char* name;
    const char* written;
    const char* left;  // Empty if nothing changes.
  } kCases[] = {
      {"clamped bounds", "return x[2:7][3:9];", "return x[5:7];"},
      {"backward steps", "return x[::-2][1:4][::-1];", "return x[5:10:2];"},
      {"through a transpose", "return transpose(A[1:])[2:4];",
       "return transpose(A[1:, 2:4]);"},
      {"through a reshape", "return reshape(exp(A), [48])[8:24];",
       "return reshape(exp(A[1:3]), [16]);"},
      {"not across a row", "return reshape(exp(A), [48])[7:24];", ""},
      {"through a product", "return tanh(A @ B)[1:3, 4:];",
       "return tanh(A[1:3] @ B[:, 4:]);"},
      {"not what is used whole", "var C = A @ B; return C[1:3], C;", ""},
      {"one piece of a join", "return concat({x, y}, 0)[15:12:-1];",
       "return y[3:0:-1];"},
      {"inside a pad", "return pad(x, [[2, 1]])[3:14];", "return x[1:];"},
      {"a crop stays under a pad", "return pad(x[1:-1], [[1, 1]]);", ""},
      {"pieces in order", "return concat({x[:3], x[3:8], x[8:]}, 0);",
       "return x;"},
      {"pieces out of order", "return concat({x[3:], x[:3]}, 0);", ""},
      {"what was written", "return x.at[2:6].set(y)[3:5];", "return y[1:3];"},
      {"between what was written", "return x.at[::3].set(y)[1::3];",
       "return x[1::3];"},
      {"partly written", "return x.at[2:6].set(y)[3:8];", ""},
      {"a hidden write", "return x.at[2:6].set(y).at[2:6].add(y);",
       "return x.at[2:6].set(y + y);"},
      {"a write of what is there", "return A.at[2].set(A[2]);", "return A;"},
      {"a chain that is needed keeps its reads",
       "var z = x.at[:4].set(y); return z.at[4:8].set(z[8:] + z[:4]);", ""},
  };
  for (const auto& [name, written, left] : kCases) {
    const ir::Program program = Main(kParameters, written);
    const ir::Program narrow = NarrowToWindows(program);
    const ir::Program want = *left == '\0' ? program : Main(kParameters, left);
    EXPECT_TRUE(Agree(program, narrow)) << name;
    const auto unnamed = [](ir::Program p) {
      for (ir::Node& node : p.nodes) node.origin = {};
      return ir::ToToy(p);
    };
    EXPECT_EQ(unnamed(narrow), unnamed(want)) << name;
  }
}

// Each row follows from the one before.
ir::Program Recurrence(int rows, const char* result) {
  std::string body;
  for (int k = 1; k < rows; ++k) {
    absl::SubstituteAndAppend(&body, "var x$0 = x$1.at[$0].add(x$1[$1] / 2);\n",
                              k, k - 1);
  }
  return Main(absl::StrCat("x0<", rows, ",8>"),
              absl::StrCat(body, "return x", rows - 1, result, ";"));
}

TEST(WindowsTest, AChainOfWritesStaysWholeOrGoesWhole) {
  const ir::Program whole = Recurrence(60, "");
  const ir::Program best = Best(whole);
  EXPECT_TRUE(Agree(whole, best));
  EXPECT_EQ(CountOf<ir::Update>(best), 59);

  const ir::Program last_row = Recurrence(60, "[-1]");
  EXPECT_TRUE(Agree(last_row, NarrowToWindows(last_row)));
  EXPECT_EQ(CountOf<ir::Update>(NarrowToWindows(last_row)), 0);
}

}  // namespace
}  // namespace yolk::optimizer
