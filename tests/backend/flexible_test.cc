// Compiled procedures whose arrays change their size, beside the interpreter.

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "backend/plan/flow/planner.h"
#include "backend/plan/flow/printer.h"
#include "gtest/gtest.h"
#include "ir/control/interpreter.h"
#include "ir/control/validate.h"
#include "ir/sizes.h"
#include "support/interruptible_scope.h"
#include "tests/backend/harness.h"

namespace yolk::backend_testing {
namespace {

using ir::DType;
using ir::Extent;
using ir::Function;
using ir::Place;
using ir::Shape;
using ir::Tensor;
using ir::ValueId;
using ir::VariableId;

// Writes a procedure on integers, one block at a time. Its parameters are the
// sizes n and m, and x<n,m>.
class Writer {
 public:
  // A variable, and the one that holds its number of rows.
  struct Array {
    VariableId variable;
    VariableId length;
    Extent rows;
  };

  Writer(int64_t typical_rows, int64_t typical_columns)
      : typical_rows_(typical_rows) {
    const Extent n = NewSize(typical_rows, "n");
    m_ = NewSize(typical_columns, "m");
    x_ = {Declare({DType::kI64, {n, m_}}), 0, n};
    procedure_.num_parameters = 3;
  }

  const Array& x() const { return x_; }
  Extent m() const { return m_; }
  ir::Builder& b() { return b_; }

  ir::Sizes SizesFor(int64_t n, int64_t m) const {
    return {{*x_.rows.AsSymbol(), n}, {*m_.AsSymbol(), m}};
  }

  VariableId Declare(const ir::Type& type) {
    procedure_.variables.push_back({"", type});
    return procedure_.variables.size() - 1;
  }
  Extent NewSize(int64_t typical, const std::string& name = "") {
    const VariableId variable = Declare({DType::kI64, {}});
    return Extent(ir::Symbol{variable, 0, typical, name});
  }
  static VariableId HolderOf(Extent size) { return size.AsSymbol()->id; }
  Array NewArray() {
    const Extent rows = NewSize(typical_rows_);
    return {Declare({DType::kI64, {rows, m_}}), HolderOf(rows), rows};
  }

  // These add to the block that is being written.
  ValueId ReadAt(const Place& place, const Shape& shape) {
    block_.inputs.push_back(place);
    return b_.AddParameter({"", {DType::kI64, shape}}).value();
  }
  ValueId Read(const Array& a) { return ReadAt({a.variable}, {a.rows, m_}); }
  ValueId Read(const Array& a, const ir::View& view) {
    return ReadAt({a.variable, ir::Window{view}}, view.shape);
  }
  void WriteAt(const Place& place, ValueId value) {
    block_.outputs.push_back(place);
    results_.push_back(value);
  }
  void Write(const Array& a, ValueId value) {
    WriteAt({a.variable}, value);
    WriteAt({a.length}, b_.Emit(ir::Size{b_.type(value).shape[0]}, {}));
  }
  ValueId Number(int64_t value, const Shape& shape = {}) {
    const ValueId scalar =
        b_.Emit(ir::Constant{Tensor::Scalar(DType::kI64, value)}, {});
    return shape.empty() ? scalar : b_.Emit(ir::Broadcast{shape, {}}, {scalar});
  }
  ValueId Apply(Function function, ValueId x, ValueId y) {
    return b_.Emit(ir::Elementwise{function}, {x, y});
  }
  void EndBlock() {
    block_.program = std::exchange(b_, {}).Finish(std::exchange(results_, {}));
    ir::Symbols symbols = ir::SymbolsOf(block_.program);
    for (const auto* places : {&block_.inputs, &block_.outputs}) {
      for (const Place& place : *places) {
        if (!place.window) continue;
        ir::CollectSymbols(place.window->view, symbols);
        for (const ir::Shift& shift : place.window->shifts)
          ir::CollectSymbols(Shape{shift.stride, shift.extent}, symbols);
      }
    }
    block_.sizes = BindingsOf(symbols);
    procedure_.body.push_back({std::exchange(block_, {})});
  }

  void Assign(const Array& to, const Array& from) {
    Write(to, Read(from));
    EndBlock();
  }
  // Half of `a`'s rows, rounded down.
  Extent Half(const Array& a) {
    const Extent half = NewSize(typical_rows_ / 2);
    WriteAt({HolderOf(half)},
            Apply(Function::kFloorDivide, ReadAt({a.length}, {}), Number(2)));
    EndBlock();
    return half;
  }

  void Repeat(int64_t turns, absl::FunctionRef<void()> body) {
    const VariableId counter = Declare({DType::kI64, {}});
    ir::Statements outer = std::exchange(procedure_.body, {});
    body();
    outer.push_back({ir::Loop{
        counter, ir::Range{counter, {}, {.constant = turns}, {.constant = 1}},
        std::move(procedure_.body)}});
    procedure_.body = std::move(outer);
  }

  // `result` then has the shape of x in its type, as it must have by now.
  void PromiseShapeOfX(const Array& result) {
    procedure_.variables[result.variable].type.shape = {x_.rows, m_};
  }

  ir::Procedure Finish(const std::vector<VariableId>& results) {
    procedure_.results = results;
    ir::Symbols symbols = ir::SymbolsOf(Shape{x_.rows, m_});
    for (const VariableId result : results)
      ir::CollectSymbols(procedure_.variables[result].type.shape, symbols);
    procedure_.sizes = BindingsOf(symbols);
    EXPECT_EQ(ir::Validate(procedure_), absl::OkStatus());
    return procedure_;
  }

 private:
  static std::vector<ir::SizeBinding> BindingsOf(const ir::Symbols& symbols) {
    std::vector<ir::SizeBinding> bindings;
    for (const ir::Symbol& symbol : symbols)
      bindings.push_back({symbol, symbol.id});
    return bindings;
  }

  const int64_t typical_rows_;
  ir::Procedure procedure_;
  Extent m_;
  Array x_;
  ir::Builder b_;
  ir::Compute block_;
  std::vector<ValueId> results_;
};

using Array = Writer::Array;

// Arrays that grow, shrink, swap and overwrite parts of themselves.
class Generator {
 public:
  explicit Generator(uint32_t seed)
      : random_(seed), w_(seed % 2 == 0 ? 6 : 300, seed % 4 < 2 ? 3 : 40) {}

  const Writer& writer() const { return w_; }

  ir::Procedure Run() {
    for (int i = 0; i < 3; ++i)
      w_.Assign(arrays_.emplace_back(w_.NewArray()), w_.x());
    Fill(0);
    // One result lies in the caller's buffer when it fits there.
    const Array& first = arrays_[0];
    const ValueId joined = Join(w_.Read(first), w_.Read(w_.x()));
    w_.Write(first, Rows(joined, 0, w_.x().rows));
    w_.EndBlock();
    w_.PromiseShapeOfX(first);
    return w_.Finish(
        {arrays_[1].variable, first.variable, arrays_[2].variable});
  }

 private:
  int64_t Below(int64_t bound) { return random_() % bound; }
  bool Chance(int one_in) { return Below(one_in) == 0; }
  // Often the last one again, so that blocks overwrite what they read.
  const Array& Any() {
    if (Chance(2)) favourite_ = Below(std::ssize(arrays_));
    return arrays_[favourite_];
  }

  void Fill(int depth) {
    for (int64_t left = 2 + Below(3); left > 0; --left) {
      switch (Below(depth < 2 ? 9 : 7)) {
        case 0:
        case 1:
          Append();
          break;
        case 2:
          Shorten();
          break;
        case 3:
          Filter();
          break;
        case 4:
          Shuffle();
          break;
        case 5:
        case 6:
          UpdateWindow();
          break;
        default:
          w_.Repeat(Below(4), [&] { Fill(depth + 1); });
      }
    }
  }

  ValueId Join(ValueId a, ValueId b) {
    return w_.b().Emit(ir::Join{0}, {a, b});
  }
  ValueId Rows(ValueId a, Extent start, Extent count) {
    return w_.b().Emit(ir::Slice{{start, 0}, {1, 1}, {count, w_.m()}}, {a});
  }
  ValueId ColumnSums(ValueId a, Extent rows) {
    const ValueId sums = w_.b().Emit(ir::Reduce{Function::kAdd, {0}}, {a});
    return w_.b().Emit(ir::Broadcast{{rows, w_.m()}, {1}}, {sums});
  }
  ValueId Mix(ValueId x, ValueId y) {
    const Shape shape = w_.b().type(x).shape;
    if (Chance(4)) y = ColumnSums(y, shape[0]);
    return w_.Apply(Function::kAdd, y,
                    w_.Apply(Function::kMultiply, x, w_.Number(3, shape)));
  }

  void Append() {
    const ValueId start = w_.Read(Any());
    const ValueId tail =
        Chance(3) ? w_.Read(w_.x()) : ColumnSums(start, 1 + Below(2));
    const ValueId joined = Chance(6) ? Join(tail, start) : Join(start, tail);
    const Array& target = Any();
    w_.Write(target, joined);
    if (const Array& other = Any(); &other != &target)
      w_.Write(other, Chance(2) ? Mix(start, start) : Mix(joined, joined));
    w_.EndBlock();
  }

  void Shorten() {
    const Array& a = Any();
    const Extent half = w_.Half(a), start = Chance(2) ? 0 : half;
    const ValueId part =
        Chance(2) ? Rows(w_.Read(a), start, half)
                  : w_.Read(a, {{half, w_.m()}, {w_.m(), 1}, start * w_.m()});
    w_.Write(Any(), Chance(2) ? part : Mix(part, part));
    w_.EndBlock();
  }

  // Keeps the rows whose sum is no multiple of three.
  void Filter() {
    const Array& a = Any();
    ir::Builder& b = w_.b();
    const auto mask = [&](ValueId rows) {
      const ValueId sums = b.Emit(ir::Reduce{Function::kAdd, {1}}, {rows});
      return b.Emit(
          ir::Elementwise{Function::kToBool},
          {w_.Apply(Function::kModulo, sums, w_.Number(3, {a.rows}))});
    };
    const Extent count = w_.NewSize(a.rows.typical() / 2);
    const ValueId ones =
        b.Emit(ir::Elementwise{Function::kToI64}, {mask(w_.Read(a))});
    w_.WriteAt({Writer::HolderOf(count)},
               b.Emit(ir::Reduce{Function::kAdd, {0}}, {ones}));
    w_.EndBlock();
    const ValueId rows = w_.Read(a);
    const ValueId kept = b.Emit(ir::Nonzero{count}, {mask(rows)});
    w_.Write(Any(), b.Emit(ir::Take{0}, {rows, kept}));
    w_.EndBlock();
  }

  void Shuffle() {
    const int64_t turn = Below(3);
    for (int64_t i = Below(2); i < 3; ++i) {
      const Array& from = Chance(6) ? w_.x() : arrays_[(i + turn) % 3];
      w_.Write(arrays_[i],
               Chance(8) ? w_.Number(i, {Below(3), w_.m()}) : w_.Read(from));
    }
    w_.EndBlock();
  }

  void UpdateWindow() {
    const Array& a = Any();
    const Extent half = w_.Half(a), m = w_.m();
    const auto window = [&]() -> ir::View {
      if (Chance(4)) return {{half, m}, {-m, 1}, (a.rows - 1) * m};
      if (Chance(4)) return {{half, m}, {2 * m, 1}, 0};
      return {{half, m}, {m, 1}, Chance(2) ? 0 : (a.rows - half) * m};
    };
    const ir::View target = window();
    const ValueId old = w_.Read(a, Chance(3) ? window() : target);
    // Far smaller than the window, and so worth a copy.
    const ir::View column = {{half}, {m}, 0};
    const ValueId other = Chance(2) ? w_.Read(a, window())
                                    : w_.b().Emit(ir::Broadcast{{half, m}, {0}},
                                                  {w_.Read(a, column)});
    w_.WriteAt({a.variable, ir::Window{target}}, Mix(old, other));
    w_.EndBlock();
  }

  std::mt19937 random_;
  Writer w_;
  std::vector<Array> arrays_;
  int64_t favourite_ = 0;
};

TEST(FlexibleTest, AgreesWithTheInterpreterOnRandomStatements) {
  for (int seed = 0; seed < 40; ++seed) {
    Generator generator(seed);
    const ir::Procedure procedure = generator.Run();
    const Writer& w = generator.writer();
    const plan::Cpu& cpu = plan::Cpu::Host();
    ASSERT_EQ(CompareAtSizes(procedure,
                             {.cpu = seed % 3 == 0 ? Shrunk(cpu) : cpu,
                              .threads = 1 + seed / 3 % 3},
                             {w.SizesFor(0, 2), w.SizesFor(1, 1),
                              w.SizesFor(7, 3), w.SizesFor(150, 17)}),
              absl::OkStatus())
        << "seed " << seed;
  }
}

std::string PlanOf(const ir::Procedure& procedure) {
  return ToString(plan::flow::MakePlan(procedure, {}));
}

// x<n,m> of ones.
std::vector<Tensor> Inputs(int64_t n, int64_t m) {
  return {
      Tensor::Scalar(DType::kI64, n), Tensor::Scalar(DType::kI64, m),
      Tensor::OfIntegers({DType::kI64, {std::max<int64_t>(n, 0), m}},
                         std::vector<int64_t>(std::max<int64_t>(n * m, 0), 1))};
}

TEST(FlexibleTest, AppendsInPlace) {
  Writer w(100, 8);
  const Array a = w.NewArray();
  w.Assign(a, w.x());
  // Copying the array in each turn would move terabytes.
  constexpr int64_t kTurns = 1'000'000;
  w.Repeat(kTurns, [&] {
    w.Write(a, w.b().Emit(ir::Join{0}, {w.Read(a), w.Number(7, {1, w.m()})}));
    w.EndBlock();
  });
  const ir::Procedure procedure = w.Finish({a.variable});
  ASSERT_TRUE(absl::StrContains(PlanOf(procedure), "grow "))
      << PlanOf(procedure);
  const Tensor got = RunCompiled(procedure, {}, Inputs(3, 2)).value()[0];
  ASSERT_EQ(got.type().shape, (Shape{3 + kTurns, 2}));
  for (int64_t i = 0; i < got.size(); ++i)
    ASSERT_EQ(got.GetInteger(i), i < 6 ? 1 : 7) << i;
}

TEST(FlexibleTest, CopiesASmallInputAndNotTheWindowThatOverwritesIt) {
  Writer w(200, 200);
  const Array a = w.NewArray();
  w.Assign(a, w.x());
  const Extent half = w.Half(a);
  const ir::View window = {{half, w.m()}, {w.m(), 1}, half * w.m()};
  const ValueId column =
      w.b().Emit(ir::Broadcast{window.shape, {0}},
                 {w.Read(a, {{half}, {w.m()}, window.offset})});
  w.WriteAt({a.variable, ir::Window{window}},
            w.Apply(Function::kAdd, w.Read(a, window), column));
  w.EndBlock();
  const ir::Procedure procedure = w.Finish({a.variable});
  const std::string plan = PlanOf(procedure);
  EXPECT_TRUE(absl::StrContains(
      plan, absl::StrCat(" for ", ToString(half), " elements")))
      << plan;
  EXPECT_FALSE(absl::StrContains(plan, ToString(half * w.m()) + " elements"))
      << plan;
  EXPECT_EQ(CompareAtSizes(procedure, {}, {w.SizesFor(9, 20)}),
            absl::OkStatus());
}

TEST(FlexibleTest, FindsTheTrueElementsOfAnyMask) {
  Writer w(100, 1);
  const Extent count = w.NewSize(50), length = w.x().rows * w.m();
  const auto elements = [&] {
    return w.b().Emit(ir::Reshape{{length}}, {w.Read(w.x())});
  };
  w.WriteAt({Writer::HolderOf(count)},
            w.b().Emit(ir::Reduce{Function::kAdd, {0}}, {elements()}));
  w.EndBlock();
  const VariableId positions = w.Declare({DType::kI64, {count}});
  const ValueId mask =
      w.b().Emit(ir::Elementwise{Function::kToBool}, {elements()});
  w.WriteAt({positions}, w.b().Emit(ir::Nonzero{count}, {mask}));
  w.EndBlock();
  const ir::Procedure procedure = w.Finish({positions});
  std::mt19937 random(1);
  for (const uint32_t one_in : {1, 2, 9, 200}) {
    std::vector<Tensor> inputs = Inputs(1003, 1);
    for (int64_t i = 0; i < inputs[2].size(); ++i)
      inputs[2].SetInteger(i, random() % one_in == 0);
    EXPECT_TRUE(RunCompiled(procedure, {}, inputs).value() ==
                ir::Interpret(procedure, inputs).value())
        << "one in " << one_in;
  }
}

TEST(FlexibleTest, NamesTheExtentsOfTheCallWhenAnIndexIsOutOfRange) {
  for (const bool shifts : {false, true}) {
    for (const int64_t typical : {4, 4000}) {
      Writer w(typical, 1);
      const Array& x = w.x();
      const VariableId result = w.Declare(
          {DType::kI64, shifts ? Shape{} : Shape{x.rows, w.m(), w.m()}});
      w.Repeat(1, [&] {
        // The elements are ones, and m is three.
        const ir::Window row = {{}, {{Writer::HolderOf(w.m()), 1, x.rows - 2}}};
        const ValueId all = w.Read(x);
        w.WriteAt({result}, shifts ? w.ReadAt({x.variable, row}, {})
                                   : w.b().Emit(ir::Take{0}, {all, all}));
        w.EndBlock();
      });
      const ir::Procedure procedure = w.Finish({result});
      const absl::Status want = ir::Interpret(procedure, Inputs(1, 3)).status();
      EXPECT_EQ(want.code(), absl::StatusCode::kOutOfRange);
      EXPECT_EQ(RunCompiled(procedure, {}, Inputs(1, 3)).status(), want);
    }
  }
}

TEST(FlexibleTest, RefusesSizesThatCannotBe) {
  const struct {
    const char* name;
    int64_t n, order;
    absl::StatusCode code;
    const char* message;
  } kCases[] = {
      {"a negative parameter", -1, 1, absl::StatusCode::kInvalidArgument,
       "the size n is -1, but must be at least 0"},
      {"more than the memory", 1, 1 << 22, absl::StatusCode::kResourceExhausted,
       "out of memory: this process cannot have another 140737488355328 bytes"},
      {"a count that wraps around to zero", 1, int64_t{1} << 32,
       absl::StatusCode::kResourceExhausted,
       "out of memory: an array of shape [4294967296,4294967296] is too large"},
  };
  for (const auto& c : kCases) {
    Writer w(4, 4);
    const Extent order = w.NewSize(4);
    w.WriteAt({Writer::HolderOf(order)}, w.Number(c.order));
    w.EndBlock();
    const VariableId square = w.Declare({DType::kI64, {order, order}});
    w.WriteAt({square}, w.Number(1, {order, order}));
    w.EndBlock();
    const absl::Status status =
        RunCompiled(w.Finish({square}), {}, Inputs(c.n, 1)).status();
    EXPECT_EQ(status.code(), c.code) << c.name;
    EXPECT_EQ(status.message(), c.message) << c.name;
  }
}

TEST(FlexibleTest, PollsByTheRealSizeOfItsWork) {
  Writer w(2, 2);
  const Array a = w.NewArray();
  w.Assign(a, w.x());
  w.Repeat(3, [&] {
    const ValueId old = w.Read(a);
    w.Write(a, w.Apply(Function::kAdd, old, old));
    w.EndBlock();
  });
  const ir::Procedure procedure = w.Finish({a.variable});
  const auto stop = [] { return true; };
  const InterruptibleScope scope(stop);
  EXPECT_EQ(RunCompiled(procedure, {}, Inputs(2, 2)).status(),
            absl::OkStatus());
  EXPECT_EQ(RunCompiled(procedure, {}, Inputs(500, 500)).status(),
            InterruptibleScope::Interrupted());
}

}  // namespace
}  // namespace yolk::backend_testing
