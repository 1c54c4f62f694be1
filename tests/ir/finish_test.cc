// The statements that ProcedureBuilder::Finish makes.

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/control/interpreter.h"
#include "support/overloaded.h"
#include "tests/ir/sketch.h"

namespace yolk::ir {
namespace {

using Outputs = std::vector<ValueId>;

// One line, as "for{(x[i] = exp a[i])}". A block lists its outputs, and then
// its operations and inputs. A variable with no name is "t".
class Outline {
 public:
  explicit Outline(const Procedure& procedure) : procedure_(procedure) {}

  std::string Of(const Statements& statements) const {
    const Overloaded visit = {
        [&](const Compute& compute) { return Of(compute); },
        [&](const If& x) {
          return absl::StrCat("if{", Of(x.then), x.otherwise.empty() ? "" : "|",
                              Of(x.otherwise), "}");
        },
        [&](const Block& x) { return absl::StrCat("{", Of(x.body), "}"); },
        [&](const Loop& x) {
          return absl::StrCat(x.range ? "for{" : "loop{", Of(x.body), "}");
        },
        [](const Jump&) { return std::string("jump"); },
        [](const Fail&) { return std::string("fail"); },
    };
    std::vector<std::string> parts;
    for (const Statement& x : statements) {
      parts.push_back(std::visit(visit, x.kind));
    }
    return absl::StrJoin(parts, " ");
  }

 private:
  std::string Of(VariableId variable) const {
    const std::string& name = procedure_.variables[variable].name;
    return name.empty() ? "t" : name;
  }

  std::string Of(const Place& place) const {
    if (!place.window) return Of(place.variable);
    std::vector<std::string> indices;
    for (const Shift& x : place.window->shifts) indices.push_back(Of(x.index));
    return absl::StrCat(Of(place.variable), "[", absl::StrJoin(indices, ","),
                        "]");
  }

  std::string Of(const Compute& compute) const {
    std::vector<std::string> words;
    words.reserve(compute.outputs.size());
    for (const Place& output : compute.outputs) words.push_back(Of(output));
    words.emplace_back("=");
    for (const Node& node : compute.program.nodes) {
      if (node.operands.empty() || node.As<Broadcast>() != nullptr) continue;
      words.emplace_back(Name(node.op));
    }
    for (const Place& input : compute.inputs) words.push_back(Of(input));
    return absl::StrCat("(", absl::StrJoin(words, " "), ")");
  }

  const Procedure& procedure_;
};

// Parameters and variables for the cases to use.
struct Stage : Sketch {
  Stage() {
    Carry(x, "x");
    Carry(y, "y");
    Carry(s, "s");
  }

  ValueId Exp(ValueId v) { return Map(Function::kExp, {v}); }
  ValueId Factors() { return values.Emit(Factorize{false}, {m}); }
  ValueId Small(ValueId v) { return Less(Sum(v), s); }

  const ValueId a = Parameter("a", {100});
  const ValueId m = Parameter("m", {100, 100});
  const ValueId n = Parameter("n", {}, DType::kI64);
  const ValueId c = Parameter("c", {}, DType::kBool);
  ValueId x = a, y = a, s = Parameter("z", {});
};

struct Case {
  absl::string_view name;
  Outputs (*build)(Stage&);
  const char* want;
};

void Check(absl::Span<const Case> cases) {
  for (const Case& c : cases) {
    Stage stage;
    const auto procedure = stage.control.Finish(c.build(stage));
    ASSERT_TRUE(procedure.ok()) << c.name << ": " << procedure.status();
    EXPECT_EQ(Outline(*procedure).Of(procedure->body), c.want) << c.name;
  }
}

TEST(FinishTest, RemovesWhatHasNoEffect) {
  const Case kCases[] = {
      {"a for whose results are not used",
       [](Stage& b) -> Outputs {
         b.For(b.n, [&](ValueId) { b.x = b.Exp(b.x); });
         return {b.Exp(b.a)};
       },
       "(t = exp a m n c z)"},
      {"an endless loop stays",
       [](Stage& b) -> Outputs {
         b.Forever([&] { b.x = b.Exp(b.x); });
         return {b.x};
       },
       "loop{}"},
      {"a flag that stays false through a loop",
       [](Stage& b) -> Outputs {
         ValueId flag = b.Fill({DType::kBool, {}}, 0);
         b.Carry(flag);
         b.For(b.n, [&](ValueId) {
           b.If(flag, [&] { flag = b.c, b.x = b.Add(b.x, b.x); });
           b.x = b.Exp(b.x);
         });
         return {b.x};
       },
       "(x = a) for{(x = exp x)}"},
      {"a write to an array that is not used again",
       [](Stage& b) -> Outputs {
         b.For(b.n, [&](ValueId i) {
           b.x = b.Set(b.x, {i}, b.s);
           b.If(b.c, [&] { b.y = b.Set(b.y, {i}, b.s); });
         });
         return {b.x};
       },
       "(x = a) for{(x[i] = z)}"},
      {"of a required read, only the test of its index",
       [](Stage& b) -> Outputs {
         b.Get(b.Exp(b.a), {b.n});
         return {};
       },
       "(t = n[n])"},
      {"a test that was made before",
       [](Stage& b) -> Outputs {
         const auto fail = [&] {
           b.control.Fail(absl::StatusCode::kAborted, "");
         };
         b.If(b.c, fail);
         b.For(b.n, [&](ValueId) { b.If(b.c, fail); });
         return {};
       },
       "if{fail}"},
      {"a continue that skips nothing",
       [](Stage& b) -> Outputs {
         b.For(b.n, [&](ValueId) {
           b.x = b.Exp(b.x);
           b.If(b.Small(b.x), [&] { b.Continue(); });
           b.y = b.Exp(b.y);
         });
         return {b.x};
       },
       "(x = a) for{(x = exp x)}"},
      {"a read of what was just written, and the write that it makes dead",
       [](Stage& b) -> Outputs {
         b.For(b.n, [&](ValueId i) {
           b.x = b.Set(b.x, {i}, b.s);
           b.x = b.Set(b.x, {i}, b.Exp(b.Get(b.x, {i})));
         });
         return {b.x};
       },
       "(x = a) for{(x[i] = exp z)}"},
  };
  Check(kCases);
}

TEST(FinishTest, MakesLargeBlocks) {
  const Case kCases[] = {
      {"a value that both ways need is computed before the branch",
       [](Stage& b) -> Outputs {
         b.For(b.n, [&](ValueId) {
           b.x = b.Add(b.x, b.y);
           b.If(b.Small(b.y), [&] { b.Break(); });
           b.y = b.Exp(b.y);
         });
         return {b.x};
       },
       "(x y = a) {for{(t x = sum less + y z x) if{jump} (y = exp y)}}"},
      {"a value that one arm needs is computed there",
       [](Stage& b) -> Outputs {
         const ValueId dear = b.Sum(b.Exp(b.a));
         b.If(b.c, [&] { b.s = dear; });
         return {b.s};
       },
       "if{(s = exp sum a)|(s = z)}"},
      {"a test that only fails does not cut a block",
       [](Stage& b) -> Outputs {
         b.For(b.n, [&](ValueId) {
           b.x = b.Exp(b.x);
           b.If(b.Small(b.x),
                [&] { b.control.Fail(absl::StatusCode::kAborted, ""); });
           b.x = b.Add(b.x, b.x);
         });
         return {b.x};
       },
       "(x = a) for{(t x = exp sum less + x z) if{fail}}"},
      {"a sum stays with the array that it sums",
       [](Stage& b) -> Outputs {
         const ValueId large = b.Exp(b.a);
         const ValueId late =
             b.values.Emit(Reduce{Function::kMaximum, {0}}, {large});
         b.s = b.Sum(large);
         b.For(b.n, [&](ValueId) { b.s = b.Exp(b.s); });
         return {b.Add(b.s, late)};
       },
       "(t s = exp max sum a) for{(s = exp s)} (t = + s t)"},
      {"a window and its transpose are read once",
       [](Stage& b) -> Outputs {
         const auto read = [&](const Dims& strides) {
           return b.control.Read(b.m, {{{2, 2}, strides}, {{b.n, 100, 99}}});
         };
         const ValueId block = read({100, 1});
         return {b.Add(block, read({1, 100}))};
       },
       "(t = transpose + m[n])"},
      {"indices come first",
       [](Stage& b) -> Outputs {
         b.For(b.n, [&](ValueId i) {
           b.x = b.Exp(b.x);
           b.x = b.Add(b.x, b.Get(b.m, {b.Add(i, i)}));
         });
         return {b.x};
       },
       "(x = a) for{(t = + i) (x = exp + x m[t])}"},
      {"a row of a transpose is a window",
       [](Stage& b) -> Outputs {
         const ValueId columns = b.values.Emit(Transpose{{1, 0}}, {b.m});
         b.For(b.n, [&](ValueId i) { b.x = b.Add(b.x, b.Get(columns, {i})); });
         return {b.x};
       },
       "(x = a) for{(x = + m[i] x)}"},
      {"structure and movements are repeated",
       [](Stage& b) -> Outputs {
         const ValueId diagonal = b.values.Emit(Diag{}, {b.a});
         const ValueId turned = b.values.Emit(Transpose{{1, 0}}, {b.m});
         const Contract product = {{0, 1}, {1}, 1};
         b.For(b.n, [&](ValueId) {
           b.x = b.values.Emit(product, {diagonal, b.x});
           b.x = b.values.Emit(product, {turned, b.x});
         });
         return {b.x};
       },
       "(x = a) for{(x = diag transpose contract contract a m x)}"},
  };
  Check(kCases);
}

TEST(FinishTest, ComputesOnceWhatDoesNotChange) {
  const Case kCases[] = {
      {"out of two loops",
       [](Stage& b) -> Outputs {
         b.For(b.n, [&](ValueId) {
           b.For(b.n, [&](ValueId) { b.x = b.Add(b.x, b.Exp(b.a)); });
         });
         return {b.x};
       },
       "(t = exp a) (x = a) for{for{(x = + x t)}}"},
      {"at its first use, if not every turn has one",
       [](Stage& b) -> Outputs {
         b.For(b.n, [&](ValueId) {
           b.If(b.c, [&] { b.x = b.Add(b.x, b.Exp(b.a)); });
         });
         return {b.x};
       },
       "(x = a) (pending =) "
       "for{if{if{(t = exp a) (pending =)} (x = + x t)}}"},
      {"a factorization, though not the solve",
       [](Stage& b) -> Outputs {
         b.For(b.n, [&](ValueId) {
           b.x = b.Required(b.values.Emit(Solve{Given::kFactors, false, 0},
                                          {b.Factors(), b.x}));
         });
         return {b.x};
       },
       "(t = factorize m) (x = a) for{(x = solve t x)}"},
      {"at its first use, if it may fail",
       [](Stage& b) -> Outputs {
         b.For(b.n, [&](ValueId) {
           b.x = b.Add(
               b.x, b.values.Emit(Solve{Given::kLower, false, 0}, {b.m, b.a}));
         });
         return {b.x};
       },
       "(x = a) (pending =) for{if{(t = solve m a) (pending =)} (x = + x t)}"},
  };
  Check(kCases);
}

TEST(FinishTest, CopiesNothingThatItNeedNot) {
  const Case kCases[] = {
      {"two elements change places",
       [](Stage& b) -> Outputs {
         b.For(b.n, [&](ValueId i) {
           const ValueId old = b.x;
           b.x = b.Set(b.x, {i}, b.Get(old, {b.n}));
           b.x = b.Set(b.x, {b.n}, b.Get(old, {i}));
         });
         return {b.x};
       },
       "(x = a) for{(x[i] x[n] = x[n] x[i])}"},
      {"an element outlives its array",
       [](Stage& b) -> Outputs {
         const ValueId start = b.x = b.Exp(b.a);
         const ValueId kept = b.Get(start, {b.n});
         b.For(b.n, [&](ValueId i) { b.x = b.Set(b.x, {i}, b.s); });
         return {b.x, b.Exp(kept)};
       },
       "(x = exp a) (t = x[n]) for{(x[i] = z)} (t = exp t)"},
      {"a row outlives its array",
       [](Stage& b) -> Outputs {
         ValueId w = b.m;
         b.Carry(w, "w");
         b.For(b.n, [&](ValueId i) {
           const ValueId row = b.Get(w, {i});
           w = b.Set(w, {i}, b.x);
           b.x = b.Add(row, b.Get(w, {b.n}));
         });
         return {b.x};
       },
       "(x w = a m) for{(t w[i] = w[i] x) (x = + w[n] t)}"},
      {"two arrays change places",
       [](Stage& b) -> Outputs {
         b.For(b.n, [&](ValueId i) {
           b.y = b.Set(b.y, {i}, b.Sum(b.x));
           std::swap(b.x, b.y);
         });
         return {b.x};
       },
       "(x y = a) for{(y[i] = sum x) (x y = y x)}"},
      {"three arrays go round",
       [](Stage& b) -> Outputs {
         b.For(b.n,
               [&](ValueId) { b.x = std::exchange(b.y, b.Add(b.x, b.y)); });
         return {b.x};
       },
       "(x y = a) for{(t = + x y) (x y t = y t x)}"},
      {"an array is written under a transpose",
       [](Stage& b) -> Outputs {
         const auto turned = [&](ValueId v) {
           return b.values.Emit(Transpose{{1, 0}}, {v});
         };
         ValueId w = b.m;
         b.Carry(w, "w");
         b.For(b.n, [&](ValueId i) { w = turned(b.Set(turned(w), {i}, b.a)); });
         return {w};
       },
       "(w = m) for{(w[i] = a)}"},
      {"an unset array is neither filled nor copied",
       [](Stage& b) -> Outputs {
         b.x = b.control.Unset({DType::kF64, {100}});
         b.For(b.n, [&](ValueId i) { b.x = b.Set(b.x, {i}, b.s); });
         return {b.x};
       },
       "for{(x[i] = z)}"},
      {"a parameter or a repeated result is copied",
       [](Stage& b) -> Outputs {
         b.For(b.n, [&](ValueId) { b.x = b.Exp(b.x); });
         return {b.x, b.x, b.a};
       },
       "(x = a) for{(x = exp x)} (t t = x a)"},
  };
  Check(kCases);
}

TEST(FinishTest, DropsAnInitialValueOnlyIfItIsAllOverwrittenUnread) {
  using Turn = void (*)(Stage&, ValueId& table, ValueId i);
  const Turn row = [](Stage& b, ValueId& w, ValueId i) {
    w = b.Set(w, {i}, b.a);
  };
  const struct {
    absl::string_view name;
    int turns;
    Turn turn;
    bool is_dropped;
  } kCases[] = {
      {"row by row", 100, row, true},
      {"but for one row", 99, row, false},
      {"element by element", 100,
       [](Stage& b, ValueId& w, ValueId i) {
         b.For(b.Integer(100), [&](ValueId j) { w = b.Set(w, {j, i}, b.s); });
       },
       true},
      {"the diagonal", 100,
       [](Stage& b, ValueId& w, ValueId i) { w = b.Set(w, {i, i}, b.s); },
       false},
      {"in both arms", 100,
       [](Stage& b, ValueId& w, ValueId i) {
         b.If(
             b.c, [&] { w = b.Set(w, {i}, b.a); },
             [&] { w = b.Set(w, {i}, b.Spread(b.s, {100})); });
       },
       true},
      {"in one arm", 100,
       [](Stage& b, ValueId& w, ValueId i) {
         b.If(b.c, [&] { w = b.Set(w, {i}, b.a); });
       },
       false},
      {"until a break", 100,
       [](Stage& b, ValueId& w, ValueId i) {
         w = b.Set(w, {i}, b.a);
         b.If(b.c, [&] { b.Break(); });
       },
       false},
      {"after reading", 100,
       [](Stage& b, ValueId& w, ValueId i) {
         w = b.Set(w, {i}, b.Get(w, {b.n}));
       },
       false},
      {"while summing", 100,
       [](Stage& b, ValueId& w, ValueId i) {
         w = b.Set(w, {i}, b.a);
         b.s = b.Add(b.s, b.Sum(w));
       },
       false},
  };
  for (const auto& c : kCases) {
    Stage b;
    ValueId w = b.m;
    b.Carry(w, "w");
    b.For(b.Integer(c.turns), [&](ValueId i) { c.turn(b, w, i); });
    const Procedure procedure = *b.control.Finish({w, b.s});
    const std::string outline = Outline(procedure).Of(procedure.body);
    EXPECT_EQ(outline.starts_with("for{"), c.is_dropped) << c.name << outline;
  }
}

TEST(FinishTest, GivesAProgramIfNoControlIsLeft) {
  Stage b;
  EXPECT_EQ(*b.control.Finish({b.x})->AsProgram(), b.values.Finish({b.x}));
  b.If(b.Fill({DType::kBool, {}}, 1), [&] { b.x = b.Exp(b.x); });
  EXPECT_EQ(*b.control.Finish({b.x})->AsProgram(),
            b.values.Finish({b.Exp(b.a)}));
}

TEST(FinishTest, ReportsMistakes) {
  const struct {
    absl::string_view want;
    void (*build)(Stage&);
  } kCases[] = {
      {"must be a boolean scalar", [](Stage& b) { b.control.BeginIf(b.a); }},
      {"has no end", [](Stage& b) { b.control.BeginLoop(); }},
      {"has no beginning", [](Stage& b) { b.control.End(); }},
      {"has no `if`", [](Stage& b) { b.control.Else(); }},
      {"never bound", [](Stage& b) { b.control.Jump(b.control.NewLabel()); }},
      {"leaves <100>",
       [](Stage& b) { b.control.Read(b.a, {{{2}, {1}, 0}, {{b.n, 1, 100}}}); }},
      {"repeats an element",
       [](Stage& b) { b.control.Write(b.m, {{{100}, {0}, 0}}, b.a); }},
      {"no path has defined it",
       [](Stage& b) {
         ValueId inner = 0;
         b.If(b.c, [&] {
           b.For(b.n, [&](ValueId) { b.x = b.Exp(b.x); });
           inner = b.x;
         });
         b.x = inner;
       }},
      {"nest more than 256",
       [](Stage& b) {
         for (int i = 0; i < 300; ++i) b.control.BeginLoop();
         for (int i = 0; i < 300; ++i) b.control.End();
       }},
      {"nest more than 256",
       [](Stage& b) {
         for (int i = 0; i < 100'000; ++i) b.control.BeginIf(b.c);
         for (int i = 0; i < 100'000; ++i) b.control.End();
       }},
  };
  for (const auto& c : kCases) {
    Stage b;
    c.build(b);
    EXPECT_THAT(std::string(b.control.Finish({b.x}).status().message()),
                testing::HasSubstr(std::string(c.want)));
  }
}

TEST(FinishTest, TakesLongChainsOfValuesAndOfStatements) {
  constexpr int kLength = 5'000;
  Sketch b;
  const ValueId one = b.Parameter("one", {}, DType::kI64);
  ValueId sum = b.Integer(0), table = b.Fill({DType::kI64, {2}}, 0);
  b.Carry(sum);
  b.Carry(table);
  b.For(one, [&](ValueId) {
    for (int i = 0; i < 40 * kLength; ++i) sum = b.Add(sum, one);
    for (int i = 0; i < kLength; ++i) {
      b.If(b.Less(one, sum), [&] {
        table = b.Set(table, {one}, b.Add(b.Get(table, {one}), one));
      });
    }
  });
  const auto procedure = b.control.Finish({sum, table});
  ASSERT_TRUE(procedure.ok()) << procedure.status();
  const auto results = Interpret(*procedure, {Tensor::Scalar(DType::kI64, 1)});
  ASSERT_TRUE(results.ok()) << results.status();
  EXPECT_EQ((*results)[0].GetInteger(0), 40 * kLength);
  EXPECT_EQ((*results)[1].GetInteger(1), kLength);
}

}  // namespace
}  // namespace yolk::ir
