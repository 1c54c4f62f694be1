// Random statements over a few matrices, which read and write windows of each
// other and of themselves. All is in integers, so every result is exact.

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <random>
#include <utility>
#include <vector>

#include "ir/control/procedure.h"
#include "ir/program.h"
#include "ir/view.h"
#include "tests/backend/harness.h"

namespace yolk::backend_testing {
namespace {

using ir::Dims;
using ir::DType;
using ir::Function;
using ir::Place;
using ir::ValueId;
using ir::VariableId;

constexpr int kParameters = 2;
constexpr int kMatrices = 4;

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {
    constexpr int64_t kOrders[] = {3, 5, 9, 14, 37};
    order_ = kOrders[seed % std::size(kOrders)];
  }

  ir::Procedure Run() && {
    const ir::Type matrix = {DType::kI64, {order_, order_}};
    procedure_.num_parameters = kParameters;
    for (int i = 0; i < kParameters + kMatrices; ++i) Declare(matrix);
    for (VariableId i = kParameters; i < kParameters + kMatrices; ++i) {
      procedure_.body.push_back({Moves({i % kParameters}, {i})});
      if (i == kParameters || Chance(2)) procedure_.results.push_back(i);
    }
    Fill(procedure_.body, 0);
    return std::move(procedure_);
  }

 private:
  int64_t Below(int64_t bound) { return random_() % bound; }
  bool Chance(int one_in) { return Below(one_in) == 0; }

  VariableId Declare(const ir::Type& type) {
    procedure_.variables.push_back({"", type});
    return procedure_.variables.size() - 1;
  }
  // Often the last one again, so that blocks overwrite what they read.
  VariableId AnyMatrix() {
    if (Chance(2)) favourite_ = kParameters + Below(kMatrices);
    return favourite_;
  }

  void Fill(ir::Statements& body, int depth) {
    for (int64_t left = 1 + Below(4); left > 0; --left) {
      const int64_t kind = Below(depth < 3 ? 9 : 5);
      if (kind < 3) {
        body.push_back({Arithmetic()});
      } else if (kind == 3) {
        body.push_back({Shuffle()});
      } else if (kind == 4) {
        body.push_back({UpdateInPlace()});
      } else if (kind == 5) {
        AddBranch(body, depth);
      } else {
        AddLoop(body, depth);
      }
    }
  }

  void AddBranch(ir::Statements& body, int depth) {
    ir::Builder b;
    const ValueId x = b.AddParameter({"", {DType::kI64, {}}}).value();
    const ValueId bit = Apply(b, Function::kAnd, x, Number(b, 1));
    ir::If branch = {Declare({DType::kBool, {}})};
    body.push_back({ir::Compute{
        b.Finish({b.Emit(ir::Elementwise{Function::kToBool}, {bit})}),
        {Window(AnyMatrix(), {})},
        {{branch.condition}}}});
    Fill(branch.then, depth + 1);
    if (!labels_.empty() && Chance(2))
      branch.then.push_back({ir::Jump{labels_[Below(labels_.size())]}});
    if (Chance(2)) Fill(branch.otherwise, depth + 1);
    body.push_back({std::move(branch)});
  }

  // Its counter stays within [-2, 2), so it can move any window by one.
  void AddLoop(ir::Statements& body, int depth) {
    constexpr int64_t kRanges[][3] = {
        {0, 2, 1}, {-2, 1, 1}, {1, -2, -1}, {-1, 2, 2}, {1, 1, 1}};
    const auto [start, stop, step] = kRanges[Below(std::size(kRanges))];
    ir::Block block = {next_label_++};
    ir::Loop loop = {next_label_++, ir::Range{Declare({DType::kI64, {}}),
                                              {.constant = start},
                                              {.constant = stop},
                                              {.constant = step}}};
    labels_.insert(labels_.end(), {block.label, loop.label});
    counters_.push_back(loop.range->counter);
    Fill(loop.body, depth + 1);
    counters_.pop_back();
    labels_.resize(labels_.size() - 2);
    block.body.push_back({std::move(loop)});
    body.push_back({std::move(block)});
  }

  // A part of a matrix, which may be transposed, reversed or moved.
  Place Window(VariableId matrix, const Dims& shape) {
    if (shape == Dims{order_, order_} && !Chance(4)) return {matrix};
    Dims strides = {order_, 1};
    if (Chance(4)) std::swap(strides[0], strides[1]);
    ir::Window window = {{shape}};
    for (size_t axis = 0; axis < 2; ++axis) {
      const int64_t extent = axis < shape.size() ? shape[axis] : 1;
      int64_t room = order_ - extent;
      if (room > 0 && !counters_.empty() && Chance(2)) {
        window.shifts.push_back(
            {counters_[Below(counters_.size())], strides[axis], 2});
        --room;
      }
      const bool reverses = Chance(6);
      const int64_t start = Chance(2) ? 0 : Below(room + 1);
      window.view.offset += (start + reverses * (extent - 1)) * strides[axis];
      if (axis < shape.size())
        window.view.strides.push_back((reverses ? -1 : 1) * strides[axis]);
    }
    return {matrix, std::move(window)};
  }

  Dims AnyShape() {
    Dims shape(std::min<int64_t>(Below(4), 2));
    for (int64_t& extent : shape)
      extent = Chance(2) ? order_ - Below(2) : 1 + Below(order_);
    return Chance(4) ? Dims{order_, order_} : shape;
  }

  static ValueId Number(ir::Builder& b, int64_t value) {
    return b.Emit(ir::Constant{ir::Tensor::Scalar(DType::kI64, value)}, {});
  }
  static ValueId Apply(ir::Builder& b, Function f, ValueId x, ValueId y) {
    return b.Emit(ir::Elementwise{f}, {x, y});
  }

  ValueId Mix(ir::Builder& b, ValueId x, ValueId y) {
    const ir::Shape shape = b.type(x).shape;
    if (shape.size() == 2 && Chance(5)) {
      const ValueId sums = b.Emit(ir::Reduce{Function::kAdd, {1}}, {y});
      y = b.Emit(ir::Broadcast{shape, {0}}, {sums});
    }
    const ValueId three = b.Emit(ir::Broadcast{shape, {}}, {Number(b, 3)});
    return Apply(b, Chance(2) ? Function::kAdd : Function::kXor,
                 Apply(b, Function::kMultiply, x, three), y);
  }

  ir::Compute Arithmetic() {
    const Dims shape = AnyShape();
    ir::Compute compute;
    ir::Builder b;
    std::vector<ValueId> values, results;
    for (int64_t left = 1 + Below(3); left > 0; --left) {
      values.push_back(b.AddParameter({"", {DType::kI64, shape}}).value());
      compute.inputs.push_back(
          Window(Chance(6) ? Below(kParameters) : AnyMatrix(), shape));
    }
    const auto any = [&] { return values[Below(values.size())]; };
    for (int64_t left = 1 + Below(3); left > 0; --left) {
      const ValueId first = any();
      values.push_back(Chance(4) ? first : Mix(b, first, any()));
      results.push_back(values.back());
      const Place& read = compute.inputs[Below(compute.inputs.size())];
      compute.outputs.push_back(read.variable >= kParameters && Chance(2)
                                    ? read
                                    : Window(AnyMatrix(), shape));
    }
    compute.program = b.Finish(results);
    return compute;
  }

  // The block's own program writes to a part of a matrix, and may read the old
  // and the new one besides.
  ir::Compute UpdateInPlace() {
    const ir::Type matrix = {DType::kI64, {order_, order_}};
    ir::Builder b;
    const ValueId x = b.AddParameter({"", matrix}).value();
    const ValueId y = b.AddParameter({"", matrix}).value();
    const Dims shape = {1 + Below(order_), 1 + Below(order_)};
    const auto corner = [&] {
      const int64_t row = Below(order_ - shape[0] + 1);
      return Dims{row, Below(order_ - shape[1] + 1)};
    };
    const auto part = [&](ValueId whole) {
      return b.Emit(ir::Slice{corner(), {1, 1}, shape}.Normalized(), {whole});
    };
    const ValueId first = part(Chance(2) ? x : y);
    const ValueId elements = Mix(b, first, part(y));
    std::vector<ValueId> results = {
        b.Emit(ir::Update{corner(), {1, 1}}, {x, elements})};
    const VariableId target = AnyMatrix();
    ir::Compute compute = {.inputs = {{target}, {AnyMatrix()}},
                           .outputs = {{target}}};
    if (Chance(2)) {
      results.push_back(Mix(b, results[0], Chance(2) ? x : y));
      compute.outputs.push_back({AnyMatrix()});
    }
    compute.program = b.Finish(results);
    return compute;
  }

  ir::Compute Moves(const std::vector<VariableId>& from,
                    const std::vector<VariableId>& to) {
    ir::Compute compute;
    ir::Builder b;
    std::vector<ValueId> values;
    for (size_t i = 0; i < from.size(); ++i) {
      values.push_back(
          b.AddParameter({"", procedure_.variables[from[i]].type}).value());
      compute.inputs.push_back({from[i]});
      compute.outputs.push_back({to[i]});
    }
    compute.program = b.Finish(values);
    return compute;
  }

  ir::Compute Shuffle() {
    std::vector<VariableId> from, to;
    for (VariableId i = kParameters; i < kParameters + kMatrices; ++i) {
      if (!Chance(4)) to.push_back(i);
    }
    from = to;
    for (size_t i = 1; i < from.size(); ++i)
      std::swap(from[i], from[Below(i + 1)]);
    if (!from.empty() && Chance(2)) from[Below(from.size())] = AnyMatrix();
    return Moves(from, to);
  }

  std::mt19937 random_;
  int64_t order_;
  ir::Procedure procedure_;
  VariableId favourite_ = kParameters;
  ir::Label next_label_ = 0;
  std::vector<ir::Label> labels_;  // Those that a jump may go to.
  std::vector<VariableId> counters_;
};

}  // namespace

ir::Procedure RandomProcedure(uint32_t seed) { return Generator(seed).Run(); }

ir::Procedure InLoop(ir::Program program) {
  ir::Procedure procedure = ir::Procedure::Of(std::move(program));
  const VariableId counter = procedure.variables.size();
  procedure.variables.push_back({"turn", {DType::kI64, {}}});
  ir::Loop loop = {
      0, ir::Range{counter, {.constant = 0}, {.constant = 1}, {.constant = 1}},
      std::move(procedure.body)};
  procedure.body = {{std::move(loop)}};
  return procedure;
}

}  // namespace yolk::backend_testing
