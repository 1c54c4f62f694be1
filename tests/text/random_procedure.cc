#include "tests/text/random_procedure.h"

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "ir/control/validate.h"

namespace yolk::ir {
namespace {

constexpr int kDeepest = 4;
constexpr int kMostTurns = 12;  // Of all `while` loops together.

const Type kScalar = {DType::kI64, {}};

// One Compute in the making.
struct Leaf {
  ValueId Read(Place place, const Type& type) {
    compute.inputs.push_back(std::move(place));
    return *builder.AddParameter({"", type});
  }
  ValueId Number(int64_t value, const Dims& shape = {}) {
    const ValueId x =
        builder.Emit(Constant{Tensor::Scalar(DType::kI64, value)}, {});
    return shape.empty() ? x : builder.Emit(Broadcast{shape, {}}, {x});
  }
  ValueId Apply(Function function, ValueId x, ValueId y) {
    return builder.Emit(Elementwise{function}, {x, y});
  }
  ValueId With(Function function, ValueId x, int64_t number) {
    return Apply(function, x,
                 Number(number, builder.type(x).shape.constants()));
  }
  void Write(Place place, ValueId value) {
    compute.outputs.push_back(std::move(place));
    outputs.push_back(value);
  }
  Statement Finish() {
    compute.program = builder.Finish(outputs);
    return {std::move(compute)};
  }

  Builder builder;
  Compute compute;
  std::vector<ValueId> outputs;
};

class Drawer {
 public:
  explicit Drawer(int seed) : random_(seed) {}

  RandomCall Draw() && {
    std::vector<Tensor> inputs;
    for (const Dims& shape : {Dims{4, 4}, Dims{7}, Dims{}}) {
      const Type type = {DType::kI64, shape};
      std::vector<int64_t> elements(type.elements());
      for (int64_t& element : elements) element = Below(19) - 9;
      inputs.push_back(Tensor::OfIntegers(type, elements));
      readable_.push_back(Declare("p", type));
    }
    procedure_.num_parameters = 3;
    Leaf start;
    for (const VariableId source : {0, 0, 0, 1, 1, 1, 2, 2}) {
      const Type type = TypeOf(source);
      writable_.push_back(Declare(Pick({"x", "if", "lambda", ""}), type));
      readable_.push_back(writable_.back());
      start.Write({writable_.back()}, start.Read({source}, type));
      if (Below(3) > 0) procedure_.results.push_back(writable_.back());
    }
    turns_ = Declare("turns", kScalar);
    start.Write({turns_}, start.Number(0));
    procedure_.results.push_back(turns_);
    procedure_.body.push_back(start.Finish());
    for (int i = 0; i < 3; ++i) AddStatement(procedure_.body, 0);
    return {std::move(procedure_), std::move(inputs)};
  }

 private:
  int Below(size_t count) { return random_() % count; }
  template <typename T>
  T Pick(std::initializer_list<T> options) {
    return options.begin()[Below(options.size())];
  }
  int32_t Pick(const std::vector<int32_t>& ids) {
    return ids[Below(ids.size())];
  }

  Type TypeOf(VariableId x) const { return procedure_.variables[x].type; }
  VariableId Declare(std::string name, const Type& type) {
    procedure_.variables.push_back({std::move(name), type});
    return std::ssize(procedure_.variables) - 1;
  }

  VariableId AnyScalar() {
    while (true) {
      const VariableId x = Pick(readable_);
      if (TypeOf(x) == kScalar) return x;
    }
  }

  // A new variable, which is `formula` of some scalar.
  VariableId Derive(Statements& out,
                    absl::FunctionRef<ValueId(Leaf&, ValueId)> formula) {
    Leaf leaf;
    const ValueId value = formula(leaf, leaf.Read({AnyScalar()}, kScalar));
    const VariableId variable = Declare("", leaf.builder.type(value));
    leaf.Write({variable}, value);
    out.push_back(leaf.Finish());
    return variable;
  }

  // From `least` on, and below `least + count`.
  VariableId Small(Statements& out, int least, int count) {
    return Derive(out, [&](Leaf& leaf, ValueId x) {
      x = leaf.With(Function::kModulo, x, count);
      return least == 0 ? x : leaf.With(Function::kAdd, x, least);
    });
  }

  Place DrawPlace(Statements& out, const Dims& shape, bool is_written) {
    while (true) {
      const VariableId x = Pick(is_written ? writable_ : readable_);
      if (TypeOf(x).shape == shape && Below(8) == 0) return {x};
      Window window = {
          {.shape = shape, .offset = Pick({0, 0, 0, 1, 3, 4, 12})}};
      const auto stride = [&] {
        return Pick({1, 1, 1, 4, 4, 4, 2, 5, 0, -1, -4});
      };
      while (window.view.strides.size() < shape.size()) {
        window.view.strides.push_back(stride());
      }
      for (int i = Below(3); i > 0; --i) {
        window.shifts.push_back(
            {0, stride(), Pick({1, 2, 3, 4, 4, 7}), Below(4) > 0});
      }
      if (!CheckWindow(window, TypeOf(x), is_written).ok()) continue;
      for (Shift& shift : window.shifts) {
        const int extent = shift.extent.constant();
        const int least = shift.wraps && Below(2) == 0 ? -extent : 0;
        shift.index =
            Below(40) == 0 ? AnyScalar() : Small(out, least, extent - least);
      }
      return {x, std::move(window)};
    }
  }

  void AddAssignments(Statements& out) {
    Leaf leaf;
    const auto any_shape = [&] {
      return Pick<Dims>({{}, {}, {3}, {7}, {7}, {2, 1}, {2, 3}, {4, 4}, {0}});
    };
    Dims shape = any_shape();
    ValueId value = -1;
    for (int i = Below(3); i >= 0; --i) {
      if (Below(3) == 0) shape = any_shape();
      const Type type = {DType::kI64, shape};
      const auto read = [&] {
        return leaf.Read(DrawPlace(out, shape, /*is_written=*/false), type);
      };
      if (value < 0 || leaf.builder.type(value) != type || Below(2) == 0)
        value = read();
      if (shape == Dims{4, 4} && Below(2) == 0)
        value = leaf.builder.Emit(Transpose{{1, 0}}, {value});
      if (Below(3) == 0) value = leaf.Apply(Function::kSubtract, value, read());
      if (Below(3) == 0) value = leaf.With(Function::kAdd, value, 1 + Below(9));
      leaf.Write(DrawPlace(out, shape, /*is_written=*/true), value);
    }
    out.push_back(leaf.Finish());
  }

  Statements DrawBody(int depth, int exits_in_ten) {
    Statements body;
    for (int i = Below(4); i > 0; --i) AddStatement(body, depth + 1);
    if (Below(60) == 0) {
      body.push_back(
          {Fail{absl::StatusCode::kInvalidArgument, "it \"fails\""}});
    } else if (!labels_.empty() && Below(10) < exits_in_ten) {
      body.push_back({Jump{Pick(labels_)}});
    }
    return body;
  }

  Statements DrawLabelled(Label label, int depth) {
    labels_.push_back(label);
    Statements body = DrawBody(depth, /*exits_in_ten=*/2);
    labels_.pop_back();
    return body;
  }

  Statement DrawFor(Statements& out, int depth) {
    const Bound count =
        Below(2) == 0 ? Bound{Small(out, 0, 4)} : Bound{.constant = Below(4)};
    Range range = {Declare("", kScalar), {}, count, {.constant = 1}};
    if (Below(4) == 0) range = {range.counter, count, {}, {.constant = -2}};
    const Label label = next_label_++;
    readable_.push_back(range.counter);
    Statements body = DrawLabelled(label, depth);
    readable_.pop_back();
    return {Loop{label, range, std::move(body)}};
  }

  Statement DrawWhile(int depth) {
    const Label done = next_label_++;
    Loop loop = {next_label_++};
    Leaf test, count;
    const VariableId goes_on = Declare("", {DType::kBool, {}});
    test.Write({goes_on},
               test.With(Function::kLess, test.Read({turns_}, kScalar),
                         Below(kMostTurns)));
    count.Write({turns_},
                count.With(Function::kAdd, count.Read({turns_}, kScalar), 1));
    If branch = {goes_on};
    if (Below(2) == 0) AddAssignments(branch.otherwise);
    branch.otherwise.push_back({Jump{done}});
    labels_.push_back(done);
    branch.then = DrawLabelled(loop.label, depth);
    labels_.pop_back();
    branch.then.insert(branch.then.begin(), count.Finish());
    loop.body = {test.Finish(), {std::move(branch)}};
    return {Block{done, {{std::move(loop)}}}};
  }

  void AddStatement(Statements& out, int depth) {
    const int kind = depth == kDeepest ? 0 : Below(10);
    if (kind < 3) {
      AddAssignments(out);
    } else if (kind < 6) {
      const VariableId condition = Derive(out, [&](Leaf& leaf, ValueId x) {
        return leaf.With(Function::kLess, x, Below(5) - 1);
      });
      out.push_back({If{condition, DrawBody(depth, 6), DrawBody(depth, 2)}});
    } else if (kind < 8) {
      Statement loop = DrawFor(out, depth);
      out.push_back(std::move(loop));
    } else if (kind < 9) {
      out.push_back(DrawWhile(depth));
    } else {
      const Label label = next_label_++;
      out.push_back({Block{label, DrawLabelled(label, depth)}});
    }
  }

  std::mt19937 random_;
  Procedure procedure_;
  std::vector<VariableId> readable_, writable_;
  VariableId turns_ = 0;
  std::vector<Label> labels_;  // Of the statements that are open.
  Label next_label_ = 0;
};

}  // namespace

RandomCall DrawCall(int seed) { return Drawer(seed).Draw(); }

}  // namespace yolk::ir
