// The statements that ProcedureBuilder::Finish makes.

#include <functional>
#include <string>
#include <utility>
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

// Parameters of run-time size, and a vector whose length may change.
struct SizedStage : Sketch {
  SizedStage() { CarryRagged(r, "r"); }

  ValueId Exp(ValueId v) { return Map(Function::kExp, {v}); }
  ValueId Positive(ValueId v) {
    return Where(v, Less(Fill(values.type(v), 0), v));
  }
  ValueId Dot(ValueId p, ValueId q) {
    return values.Emit(Contract{{0}, {0}, 0}, {p, q});
  }

  const Extent n = SizeParameter("n"), m = SizeParameter("m");
  const ValueId a = Parameter("a", {n}), b = Parameter("b", {m});
  const ValueId k = Parameter("k", {}, DType::kI64);
  ValueId r = a;
};

// `a` is -1, 2, -3, ... and `b` is all ones.
absl::StatusOr<std::vector<Tensor>> Call(const Procedure& procedure, int64_t n,
                                         int64_t m, int64_t k) {
  std::vector<double> a(n);
  for (int64_t i = 0; i < n; ++i) a[i] = i % 2 == 0 ? -i - 1 : i + 1;
  const auto integer = [](int64_t x) {
    return Tensor::OfIntegers({DType::kI64, {}}, {x});
  };
  return Interpret(
      procedure,
      {integer(n), integer(m), Tensor::Of({DType::kF64, {n}}, a),
       Tensor::Of({DType::kF64, {m}}, std::vector<double>(m, 1)), integer(k)});
}

TEST(FinishTest, SizesComeFirstAndLeaveTheArraysTogether) {
  const struct {
    absl::string_view name;
    Outputs (*build)(SizedStage&);
    const char* want;
  } kCases[] = {
      {"a straight line is one block",
       [](SizedStage& t) -> Outputs {
         const ValueId count = t.Map(Function::kToF64, {t.ValueOf(t.n)});
         const ValueId e = t.Exp(t.a);
         return {t.Add(e, t.Spread(t.Add(t.Sum(e), count), {t.n}))};
       },
       "(t = f64 exp sum + + a)"},
      {"a clamped length",
       [](SizedStage& t) -> Outputs {
         return {t.Exp(t.Between(t.Exp(t.a), t.Integer(0), t.k))};
       },
       "(t = less + where minimum maximum k n) (t = exp slice exp a)"},
      {"a test of sizes",
       [](SizedStage& t) -> Outputs {
         const ValueId other = *numpy::Conform(
             t.arrays, t.Exp(t.b), {t.n}, absl::InvalidArgumentError("no"));
         return {t.Add(t.Exp(t.a), other)};
       },
       "(t t = equal) if{|fail} (t = t[t]) (t = exp slice exp + b a)"},
      {"a mask",
       [](SizedStage& t) -> Outputs { return {t.Exp(t.Positive(t.a))}; },
       "(t t = less i64 sum a) (t = nonzero take exp t a)"},
      {"a product whose length is the counter",
       [](SizedStage& t) -> Outputs {
         ValueId x = t.Exp(t.a);
         t.Carry(x, "x");
         t.For(t.ValueOf(t.n), [&](ValueId i) {
           const ValueId zero = t.Integer(0);
           x = t.Set(x, {i},
                     t.Dot(t.Between(t.a, zero, i), t.Between(x, zero, i)));
         });
         return {x};
       },
       "(x = exp a) for{(x[i] = slice slice contract a x)}"},
      {"a join grows in its own variable",
       [](SizedStage& t) -> Outputs {
         ValueId s = t.Sum(t.b);
         t.Carry(s, "s");
         t.For(t.k, [&](ValueId) {
           t.r = t.values.Emit(Join{0}, {t.r, t.Spread(s, {1})});
           s = t.Sum(t.r);
         });
         return {t.r};
       },
       "(s len = sum b) (r = a) for{(len r s = reshape join sum s r)}"},
      {"also in a branch",
       [](SizedStage& t) -> Outputs {
         t.For(t.k, [&](ValueId i) {
           t.If(t.Less(i, t.ValueOf(t.m)),
                [&] { t.r = t.values.Emit(Join{0}, {t.r, t.b}); });
         });
         return {t.r};
       },
       "(len =) (r = a) for{(t = less i) if{(len r = join r b)}}"},
      {"work of a given size leaves its loop",
       [](SizedStage& t) -> Outputs {
         t.For(t.k, [&](ValueId) {
           t.r = t.values.Emit(Join{0}, {t.r, t.Exp(t.b)});
         });
         return {t.r};
       },
       "(len t = exp b) (r = a) for{(len r = join r t)}"},
      {"arrays of a given size change places",
       [](SizedStage& t) -> Outputs {
         ValueId x = t.Exp(t.a), y = t.Add(t.a, t.a);
         t.Carry(x, "x");
         t.Carry(y, "y");
         t.For(t.k, [&](ValueId) { x = std::exchange(y, t.Add(x, y)); });
         return {y};
       },
       "(x y = exp + a) for{(t = + x y) (x y t = y t x)}"},
  };
  for (const auto& c : kCases) {
    SizedStage stage;
    const auto procedure = stage.control.Finish(c.build(stage));
    ASSERT_TRUE(procedure.ok()) << c.name << ": " << procedure.status();
    EXPECT_EQ(Outline(*procedure).Of(procedure->body), c.want) << c.name;
    EXPECT_EQ(procedure->AsProgram(), nullptr) << c.name;
    for (const int64_t size : {0, 1, 5}) {
      EXPECT_TRUE(Call(*procedure, size, size, 3).ok()) << c.name;
    }
  }
}

TEST(FinishTest, AVectorShrinksUntilItIsEmpty) {
  SizedStage t;
  ValueId lengths = t.Fill({DType::kI64, {0}}, 0);
  t.CarryRagged(lengths);
  t.Forever([&] {
    const ValueId length = t.ValueOf(t.Length(t.r));
    t.If(t.Less(length, t.Integer(1)), [&] { t.Break(); });
    lengths = t.values.Emit(Join{0}, {lengths, t.Spread(length, {1})});
    t.r = t.Positive(t.Add(t.r, t.Fill(t.values.type(t.r), -3)));
  });
  const auto procedure = t.control.Finish({lengths});
  ASSERT_TRUE(procedure.ok()) << procedure.status();
  const Tensor want = Tensor::OfIntegers({DType::kI64, {3}}, {8, 3, 1});
  EXPECT_TRUE((*Call(*procedure, 8, 0, 0))[0] == want);
  EXPECT_EQ((*Call(*procedure, 0, 0, 0))[0].size(), 0);
}

TEST(FinishTest, ATestOfSizesFailsBeforeTheWorkDoes) {
  SizedStage t;
  const ValueId other =
      *numpy::Conform(t.arrays, t.b, {t.n}, absl::InvalidArgumentError("no"));
  const auto procedure = t.control.Finish({t.Add(t.a, other)});
  EXPECT_EQ(Call(*procedure, 3, 2, 0).status().message(), "no");
  EXPECT_EQ(Call(*procedure, 2, 3, 0).status().message(), "no");
}

TEST(FinishTest, ALoopOfNoTurnsAsksForNoMemory) {
  SizedStage t;
  const Extent huge =
      t.control.AddSize(t.Map(Function::kMaximum, {t.k, t.Integer(0)}), 100);
  t.For(t.ValueOf(t.m), [&](ValueId) {
    t.r =
        t.values.Emit(Join{0}, {t.r, t.Exp(t.Fill({DType::kF64, {huge}}, 1))});
  });
  const auto procedure = t.control.Finish({t.r});
  constexpr int64_t kTooMany = int64_t{1} << 60;
  EXPECT_TRUE(Call(*procedure, 2, 0, kTooMany).ok());
  EXPECT_TRUE(
      absl::IsResourceExhausted(Call(*procedure, 2, 1, kTooMany).status()));
}

TEST(FinishTest, WhatIsUnsetHasASize) {
  SizedStage t;
  const Label join = t.control.NewLabel();
  const Extent length =
      t.control.AddSize(t.control.AddPhi(join, {DType::kI64, {}}), 100, 1);
  const ValueId phi = t.control.AddPhi(join, {DType::kF64, {length, t.m}});
  t.control.BeginIf(t.Less(t.Integer(0), t.k));
  const ProcedureBuilder::Edge fed = t.control.Jump(join);
  t.control.FeedSize(fed, length, 4);
  t.control.Feed(fed, phi, t.Fill({DType::kF64, {4, t.m}}, 1));
  t.control.End();
  t.control.Jump(join);
  t.control.Bind(join);
  const ValueId empty = t.control.Unset({DType::kF64, {t.n}});
  const auto procedure =
      t.control.Finish({phi, t.Set(empty, {t.k}, t.Sum(t.a))});
  ASSERT_TRUE(procedure.ok()) << procedure.status();
  for (const auto& [k, rows] : {std::pair(0, 1), std::pair(1, 4)}) {
    const auto results = Call(*procedure, 3, 2, k);
    ASSERT_TRUE(results.ok()) << results.status();
    EXPECT_EQ((*results)[0].type().shape, (Shape{rows, 2}));
    EXPECT_EQ((*results)[1].size(), 3);
  }
}

TEST(FinishTest, AResultsSizeIsAParameterIfItCanBe) {
  SizedStage t;
  const ValueId e = t.Exp(t.a);
  t.r = e;
  t.For(t.k, [&](ValueId) { t.r = t.values.Emit(Join{0}, {t.r, t.b}); });
  const auto procedure = t.control.Finish({e, t.r});
  ASSERT_TRUE(procedure.ok()) << procedure.status();
  ASSERT_EQ(procedure->sizes.size(), 3);
  EXPECT_EQ(procedure->sizes[0].variable, 0);
  EXPECT_GE(procedure->sizes[2].variable, procedure->num_parameters);
  const auto results = Call(*procedure, 2, 3, 2);
  EXPECT_EQ((*results)[0].size(), 2);
  EXPECT_EQ((*results)[1].size(), 8);
}

TEST(FinishTest, RefusesSizesThatHaveNoValue) {
  const struct {
    const char* want;
    Outputs (*build)(SizedStage&);
  } kCases[] = {
      {"nothing defines the size stray",
       [](SizedStage& t) -> Outputs {
         return {t.ValueOf(Extent(Symbol{.id = 9, .name = "stray"}))};
       }},
      {"which is no parameter",
       [](SizedStage& t) -> Outputs {
         return {t.Parameter("p", {t.Length(t.Positive(t.a))})};
       }},
      {"with values of their types",
       [](SizedStage& t) -> Outputs {
         ValueId x = t.a;
         t.Carry(x);
         t.For(t.k, [&](ValueId) { x = t.b; });
         return {x};
       }},
  };
  for (const auto& c : kCases) {
    SizedStage stage;
    EXPECT_THAT(stage.control.Finish(c.build(stage)).status().ToString(),
                testing::HasSubstr(c.want));
  }
}

}  // namespace
}  // namespace yolk::ir
