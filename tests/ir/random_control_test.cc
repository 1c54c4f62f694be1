// Finish must not change what a program computes, or make it fail more or less.
// Each random one is also evaluated directly, value by value, as it was built.

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "gtest/gtest.h"
#include "ir/control/finish/recording.h"
#include "ir/control/inline.h"
#include "ir/control/interpreter.h"
#include "ir/control/serialize.h"
#include "ir/control/sizes.h"
#include "ir/control/windows.h"
#include "ir/interpreter.h"
#include "tests/ir/sketch.h"

namespace yolk::ir {
namespace {

using control::Kind;
using control::Step;

// All values are integers, so that results are exact.
class Generator {
 public:
  // Some arrays are too large to count as small, and so are rotated. Half of
  // the programs have vectors of any length, and half of those a symbolic order
  // too.
  explicit Generator(int seed)
      : random_(seed),
        has_ragged_(seed % 2 == 1),
        order_(seed % 3 == 0 ? 9 : 3) {
    const int64_t order = order_.constant();
    if (seed % 4 == 3) {
      order_ = sketch.SizeParameter("n", /*least=*/3);
      inputs.push_back(Tensor::Scalar(DType::kI64, order));
    }
    for (int rank = 0; rank < 3; ++rank) {
      for (int i = 0; i < 2; ++i) {
        parameters_[rank].push_back(
            sketch.Parameter("p", Shape(rank, order_), DType::kI64));
        Tensor& input = inputs.emplace_back(
            *Tensor::Allocate({DType::kI64, Dims(rank, order)}));
        for (int64_t k = 0; k < input.size(); ++k) {
          input.SetInteger(k, Below(5) - 1);
        }
      }
      for (ValueId& variable : variables_[rank]) {
        variable = Leaf(rank, /*of_variables=*/false);
        sketch.Carry(variable);
      }
    }
    for (ValueId& variable : ragged_) {
      variable = Leaf(1, /*of_variables=*/false);
      if (has_ragged_) sketch.CarryRagged(variable);
    }
    Statements(3);
    for (int left = 1 + Below(4); left > 0; --left) {
      outputs.push_back(IsRagged() ? Ragged(Below(2))
                                   : Value(Below(3), Below(2)));
    }
  }

  Sketch sketch;
  std::vector<Tensor> inputs;
  std::vector<ValueId> outputs;

 private:
  int Below(int limit) { return static_cast<int>(random_() % limit); }
  ValueId& Variable(int rank) { return variables_[rank][Below(3)]; }
  bool IsRagged() { return has_ragged_ && Below(3) == 0; }
  ValueId MaybeRequired(ValueId x) {
    return Below(5) == 0 ? x : sketch.Required(x);
  }

  ValueId Leaf(int rank, bool of_variables) {
    if (of_variables && Below(4) != 0) return Variable(rank);
    if (Below(3) != 0) return parameters_[rank][Below(2)];
    return sketch.Fill({DType::kI64, Shape(rank, order_)}, Below(3));
  }

  // Now and then it is out of range.
  ValueId Index() {
    if (!counters_.empty() && Below(2) == 0) {
      return counters_[Below(counters_.size())];
    }
    if (Below(4) == 0) return sketch.Integer(Below(4) - 1);
    const ValueId x = Value(0, 1);
    if (Below(12) == 0) return x;
    return sketch.Map(Function::kModulo, {x, sketch.ValueOf(order_)});
  }

  Window WindowOf(ValueId array, int rank) {
    std::vector<ValueId> indices;
    while (rank + std::ssize(indices) < sketch.values.type(array).rank()) {
      indices.push_back(Index());
    }
    Window window = sketch.At(array, indices);
    if (rank == 1 && indices.size() == 1 && Below(2) == 0) {
      std::swap(window.view.strides[0], window.shifts[0].stride);
    }
    if (rank == 2 && Below(2) == 0)
      window.view = window.view.Transposed({1, 0});
    if (rank > 0 && Below(4) == 0) {
      window.view.offset += (order_ - 1) * window.view.strides[0];
      window.view.strides[0] *= -1;
    }
    return window;
  }

  ValueId Value(int rank, int depth) {
    if (depth == 0) return Leaf(rank, /*of_variables=*/true);
    if (rank == 0 && IsRagged()) return ScalarOf(Ragged(depth - 1));
    const Shape shape(rank, order_);
    Builder& values = sketch.values;
    switch (Below(9)) {
      case 0:
      case 1: {
        const ValueId array = Value(rank + Below(3 - rank), depth - 1);
        return MaybeRequired(sketch.control.Read(array, WindowOf(array, rank)));
      }
      case 2:
        if (rank == 0) return sketch.Sum(Value(1 + Below(2), depth - 1));
        return sketch.Spread(Value(0, depth - 1), shape);
      case 3:
        if (rank == 2) {
          return values.Emit(Transpose{{1, 0}}, {Value(2, depth - 1)});
        }
        return MaybeRequired(
            values.Emit(Take{0}, {Value(rank + 1, depth - 1), Index()}));
      case 4:
        if (rank == 2) return values.Emit(Diag{}, {Value(1, depth - 1)});
        return values.Emit(Restride{shape, Dims(rank, 1 + Below(3)), Below(2)},
                           {Value(2, depth - 1)});
      case 5:
        if (rank == 0) return Value(0, depth - 1);
        return values.Emit(Update{Dims(rank, 1), Dims(rank, 1)},
                           {Value(rank, depth - 1),
                            sketch.Spread(Value(0, depth - 1), Dims(rank, 2))});
      default:
        return sketch.Map(Below(2) == 0 ? Function::kAdd : Function::kSubtract,
                          {Value(rank, depth - 1), Value(rank, Below(depth))});
    }
  }

  ValueId ScalarOf(ValueId vector) {
    if (Below(8) == 0)
      return sketch.Get(vector, {sketch.Integer(Below(2) - 1)});
    return Below(2) == 0 ? sketch.Sum(vector)
                         : sketch.ValueOf(sketch.Length(vector));
  }

  // A vector of any length.
  ValueId Ragged(int depth) {
    if (depth == 0) return Below(6) == 0 ? Value(1, 0) : ragged_[Below(3)];
    const ValueId x = Ragged(depth - 1);
    const Shape shape = {sketch.Length(x)};
    switch (Below(8)) {
      case 0:
        return sketch.Where(x,
                            sketch.Less(x, sketch.Spread(Value(0, 0), shape)));
      case 1:
      case 2:
        return SliceOf(x);
      case 3:
      case 4:
        return sketch.values.Emit(
            Join{0}, {x, Below(2) == 0 ? Value(1, 1) : SliceOf(Value(1, 0))});
      case 5: {
        const ValueId length =
            sketch.Map(Function::kModulo, {Value(0, 1), sketch.Integer(4)});
        return sketch.values.Emit(Arange{sketch.control.AddSize(length, 2)},
                                  {});
      }
      case 6:
        if (Below(4) != 0) return x;
        return sketch.Add(x, sketch.control.Conform(Ragged(0), shape));
      default:
        return sketch.Add(x, sketch.Spread(Value(0, depth - 1), shape));
    }
  }

  ValueId SliceOf(ValueId vector) {
    const ValueId start = Below(2) == 0 ? sketch.Integer(Below(2)) : Index();
    return sketch.Between(vector, start,
                          Below(2) == 0 ? sketch.Integer(-1) : Index());
  }

  void RaggedStatement() {
    ValueId& variable = ragged_[Below(3)];
    if (Below(5) == 0) return std::swap(variable, ragged_[Below(3)]);
    if (Below(3) != 0) {
      variable = Ragged(Below(3));
      return;
    }
    const ValueId part = SliceOf(variable);
    if (part == variable) return;
    const Window window = {*sketch.control.recording().values.movement(part)};
    const ValueId elements =
        sketch.Add(sketch.control.Read(variable, window),
                   sketch.Spread(Value(0, 1), window.view.shape));
    variable = sketch.control.Write(variable, window, elements);
  }

  ValueId Condition() { return sketch.Less(Value(0, Below(2)), Value(0, 1)); }

  void Statements(int depth) {
    for (int left = 1 + Below(4); left > 0; --left) Statement(depth);
  }

  void Leave() {
    const int loops = sketch.loop_depth();
    if (loops == 0 || Below(12) == 0) {
      if (Below(3) == 0) sketch.control.Fail(absl::StatusCode::kAborted, "no");
    } else if (Below(2) == 0) {
      sketch.Break(Below(loops));
    } else {
      sketch.Continue(Below(loops));
    }
  }

  void Statement(int depth) {
    const auto inner = [&] {
      if (Below(5) != 0) Statements(depth - 1);
      if (Below(4) == 0) Leave();
    };
    if (IsRagged()) return RaggedStatement();
    const int rank = Below(3);
    switch (Below(depth > 0 ? 13 : 6)) {
      case 0:
      case 1: {
        const ValueId value = Value(rank, Below(3));
        Variable(rank) = value;
        return;
      }
      case 2:
        return std::swap(Variable(rank), Variable(rank));
      case 3:
      case 4:
      case 5: {
        ValueId& array = Variable(1 + Below(2));
        const int whole = sketch.values.type(array).rank();
        const int part = Below(8) == 0 ? whole : Below(whole);
        if (whole == 2 && Below(4) == 0) {
          array = sketch.values.Emit(Transpose{{1, 0}}, {array});
        }
        const Window window = WindowOf(array, part);
        array = MaybeRequired(
            sketch.control.Write(array, window, Value(part, Below(3))));
        return;
      }
      case 6:
      case 7:
        return sketch.If(Condition(), inner);
      case 8:
        return sketch.If(Condition(), inner, inner);
      case 9:
      case 10:
        return For(inner);
      case 11:
        return While(inner);
      default:
        return Abandon(inner);
    }
  }

  void For(const Sketch::Body& body) {
    const ValueId count =
        Below(2) == 0
            ? sketch.Integer(Below(4))
            : sketch.Map(Function::kModulo, {Value(0, 1), sketch.Integer(4)});
    sketch.For(count, [&](ValueId counter) {
      counters_.push_back(counter);
      if (Below(3) == 0) Variable(0) = counter;
      body();
      counters_.pop_back();
    });
  }

  void While(const Sketch::Body& body) {
    ValueId& turns = turns_.emplace_back(sketch.Integer(0));
    sketch.Carry(turns);
    sketch.Forever([&] {
      sketch.If(sketch.Less(sketch.Integer(Below(3)), turns),
                [&] { sketch.Break(); });
      turns = sketch.Add(turns, sketch.Integer(1));
      body();
    });
  }

  // A front end tries a loop, and goes back.
  void Abandon(const Sketch::Body& body) {
    const auto variables = variables_;
    const auto ragged = ragged_;
    const std::deque<ValueId> turns = turns_;
    const ProcedureBuilder::Mark mark = sketch.control.mark();
    For(body);
    sketch.control.Rewind(mark);
    variables_ = variables;
    ragged_ = ragged;
    std::ranges::copy(turns, turns_.begin());
  }

  std::mt19937 random_;
  const bool has_ragged_;
  Extent order_;
  std::vector<ValueId> parameters_[3];               // By rank.
  std::array<std::array<ValueId, 3>, 3> variables_;  // By rank.
  std::array<ValueId, 3> ragged_;
  std::vector<ValueId> counters_;
  std::deque<ValueId> turns_;
};

// Takes the steps one by one, and works out each value afresh where it is used.
class Direct {
 public:
  enum Ending : uint8_t { kReturns, kMustFail, kMayFail };

  Direct(const control::Values& values, std::vector<Tensor> inputs)
      : values_(values), inputs_(std::move(inputs)) {}

  Ending Run(const control::Steps& steps, const std::vector<ValueId>& outputs) {
    Take(steps);
    for (const ValueId output : outputs) {
      if (ending_ == kReturns) results.push_back(Needed(output, kMustFail));
    }
    return ending_;
  }

  std::vector<Tensor> results;

 private:
  bool IsLeaving() const {
    return ending_ != kReturns || target_ != control::kNone;
  }

  void Take(const control::Steps& steps) {
    for (const Step& step : steps) {
      if (IsLeaving()) return;
      std::vector<int64_t> x;
      for (const ValueId operand : step.operands) {
        x.push_back(Needed(operand, kMustFail).GetInteger(0));
      }
      // Nothing may need the phi, and then its feed need not fail.
      std::vector<Tensor> fed;
      fed.reserve(step.feeds.size());
      for (const auto& feed : step.feeds) {
        fed.push_back(Needed(feed.value, kMayFail));
      }
      if (IsLeaving()) return;
      for (size_t i = 0; i < fed.size(); ++i) Assign(step.feeds[i].phi, fed[i]);
      if (step.kind == Step::kIf) Take(x[0] != 0 ? step.body : step.otherwise);
      if (step.kind == Step::kFail) ending_ = kMustFail;
      if (step.kind == Step::kJump) target_ = step.label;
      if (step.kind == Step::kBlock) TakeInside(step);
      if (step.kind != Step::kLoop) continue;
      for (int64_t i = 0; !IsLeaving() && (x.empty() || i < x[1]); ++i) {
        if (!x.empty()) Assign(step.counter, Tensor::Scalar(DType::kI64, i));
        TakeInside(step);
      }
    }
  }

  void TakeInside(const Step& step) {
    Take(step.body);
    if (target_ == step.label) target_ = control::kNone;
  }

  void Assign(ValueId phi, const Tensor& value) {
    phis_.insert_or_assign(phi, value);
    known_.clear();
  }

  Tensor Needed(ValueId value, Ending if_it_fails) {
    const std::optional<Tensor> tensor = Of(value);
    if (!tensor && ending_ == kReturns) ending_ = if_it_fails;
    return tensor.value_or(Tensor::Scalar(DType::kI64, 0));
  }

  std::optional<Tensor> Of(ValueId value) {
    if (!known_.contains(value)) known_.emplace(value, Computed(value));
    return known_.at(value);
  }

  std::optional<Tensor> Computed(ValueId value) {
    Node node = values_.node(value);
    const Kind kind = values_.kind(value);
    if (kind == Kind::kParameter) return inputs_[node.As<Input>()->index];
    if (kind == Kind::kPhi || kind == Kind::kCounter) return phis_.at(value);
    std::vector<Tensor> x;
    for (const ValueId operand : values_.operands(value)) {
      const std::optional<Tensor> tensor = Of(operand);
      if (!tensor) return std::nullopt;
      x.push_back(*tensor);
    }
    Sizes sizes;
    for (const Symbol& symbol : values_.symbols(value)) {
      const std::optional<Tensor> size = Of(values_.definition(symbol));
      if (!size) return std::nullopt;
      sizes[symbol] = size->GetInteger(0);
    }
    node.op = WithSizes(node.op, sizes);
    node.type = WithSizes(node.type, sizes);
    if (kind == Kind::kUnset)
      return std::nullopt;  // Only a failure leads to one.
    if (kind == Kind::kOperation) {
      const absl::StatusOr<Tensor> result = Evaluate(node, x);
      return result.ok() ? std::optional(*result) : std::nullopt;
    }
    auto [view, shifts] = MapExtents(values_.window(value), [&](Extent extent) {
      return extent.With(sizes);
    });
    for (const Shift& shift : shifts) {
      const auto steps = Resolve(shift, Of(shift.index)->GetInteger(0));
      if (!steps) return std::nullopt;
      view.offset += *steps * shift.stride;
    }
    const auto apply = [](Op op, Type type, absl::Span<const Tensor> operands) {
      return *Evaluate({std::move(op), {}, std::move(type)}, operands);
    };
    const Restride part = {view.shape, view.strides, view.offset};
    if (kind == Kind::kRead) return apply(part, node.type, {x[0]});
    const Type flat = {DType::kI64, {x[0].size()}};
    const Tensor places =
        apply(part, x[1].type(), {apply(Arange{x[0].size()}, flat, {})});
    return apply(Scatter{Function::kSecond, 0}, flat,
                 {x[0].Reshaped(flat.shape), places, x[1]})
        .Reshaped(node.type.shape);
  }

  const control::Values& values_;
  const std::vector<Tensor> inputs_;
  absl::flat_hash_map<ValueId, Tensor> phis_;
  absl::flat_hash_map<ValueId, std::optional<Tensor>> known_;
  Label target_ = control::kNone;
  Ending ending_ = kReturns;
};

// The procedure, taken apart into values and finished once more.
absl::StatusOr<Procedure> Refinished(const Procedure& procedure) {
  Sketch sketch;
  std::vector<ValueId> inputs;
  for (int i = 0; i < procedure.num_parameters; ++i) {
    const auto& [name, type] = procedure.variables[i];
    inputs.push_back(sketch.Parameter(name, type.shape, type.dtype));
    // As the first symbol, it is the one in the other parameters' types.
    if (name == "n") sketch.control.AddSize(inputs.back(), 100, 3, name);
  }
  return sketch.control.Finish(
      *Inline(procedure, inputs, sketch.values, sketch.control));
}

TEST(RandomControlTest, FinishKeepsTheMeaning) {
  // Each repetition under --gtest_repeat draws other programs.
  static int next_seed = 0;
  constexpr int kNumSeeds = 600;
  int returned = 0, failed = 0;
  for (int left = kNumSeeds; left > 0; --left) {
    const int seed = next_seed++;
    SCOPED_TRACE(seed);
    const Generator drawn(seed);
    const control::Recording& recording = drawn.sketch.control.recording();
    Direct direct(recording.values, drawn.inputs);
    const Direct::Ending ending = direct.Run(*Nest(recording), drawn.outputs);

    const auto finished = drawn.sketch.control.Finish(drawn.outputs);
    ASSERT_TRUE(finished.ok()) << finished.status();
    const std::string bytes = Serialize(*finished);
    const auto read = DeserializeProcedure(bytes);
    ASSERT_TRUE(read.ok()) << read.status();
    EXPECT_TRUE(Serialize(*read) == bytes);
    const auto again = Refinished(*read);
    ASSERT_TRUE(again.ok()) << again.status();

    for (const Procedure* procedure : {&*finished, &*again}) {
      if (ending == Direct::kMayFail) continue;
      const auto results = Interpret(*procedure, drawn.inputs);
      ASSERT_EQ(results.ok(), ending == Direct::kReturns) << results.status();
      ASSERT_FALSE(absl::IsInternal(results.status())) << results.status();
      ASSERT_TRUE(!results.ok() || *results == direct.results);
    }
    returned += ending == Direct::kReturns;
    failed += ending == Direct::kMustFail;
  }
  EXPECT_GT(returned, kNumSeeds / 2);
  EXPECT_GT(failed, kNumSeeds / 50);
}

}  // namespace
}  // namespace yolk::ir
