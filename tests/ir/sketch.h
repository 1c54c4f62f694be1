// A short way to write values and control flow in tests.

#ifndef YOLK_TESTS_IR_SKETCH_H_
#define YOLK_TESTS_IR_SKETCH_H_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "ir/axes.h"
#include "ir/control/builder.h"
#include "ir/control/checked_sizes.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/indexing.h"
#include "ir/program.h"

namespace yolk::ir {

// It keeps variables as a front end does, and gives each label a phi for every
// one of them.
class Sketch {
 public:
  using Body = std::function<void()>;

  Sketch() { arrays.set_sizes(&sizes_); }

  ValueId Parameter(std::string name, Shape shape, DType dtype = DType::kF64) {
    return *values.AddParameter({std::move(name), {dtype, std::move(shape)}});
  }
  // A symbol, and the parameter that gives it.
  Extent SizeParameter(const std::string& name, int64_t least = 0) {
    return control.AddSize(Parameter(name, {}, DType::kI64), 100, least, name);
  }
  Extent Length(ValueId x) const { return values.type(x).shape[0]; }
  ValueId ValueOf(Extent extent) { return numpy::ValueOf(arrays, extent); }
  ValueId Integer(int64_t number) {
    return Fill({DType::kI64, {}}, static_cast<double>(number));
  }
  ValueId Fill(const Type& type, double number) {
    return Spread(values.Emit(Constant{Tensor::Scalar(type.dtype, number)}, {}),
                  type.shape);
  }
  ValueId Spread(ValueId scalar, const Shape& shape) {
    return shape.empty() ? scalar : values.Emit(Broadcast{shape, {}}, {scalar});
  }
  ValueId Map(Function function, absl::Span<const ValueId> operands) {
    return values.Emit(Elementwise{function}, operands);
  }
  ValueId Add(ValueId a, ValueId b) { return Map(Function::kAdd, {a, b}); }
  ValueId Less(ValueId a, ValueId b) { return Map(Function::kLess, {a, b}); }
  ValueId Sum(ValueId x) {
    return values.Emit(Reduce{Function::kAdd, Iota(values.type(x).rank())},
                       {x});
  }

  // `x[start:stop]`.
  ValueId Between(ValueId x, ValueId start, ValueId stop) {
    return *numpy::Index(
        arrays, x,
        {numpy::Range{numpy::IndexArray{start}, numpy::IndexArray{stop}}});
  }
  // `x[mask]`.
  ValueId Where(ValueId x, ValueId mask) {
    return *numpy::Index(arrays, x, {numpy::IndexArray{mask}});
  }

  // `x[indices...]`.
  Window At(ValueId x, absl::Span<const ValueId> indices) const {
    Window window = {View::Dense(values.type(x).shape)};
    for (const ValueId index : indices) {
      auto& [shape, strides, offset] = window.view;
      window.shifts.push_back({index, strides[0], shape[0]});
      shape.erase(shape.begin());
      strides.erase(strides.begin());
    }
    return window;
  }
  ValueId Get(ValueId x, absl::Span<const ValueId> indices) {
    return Required(control.Read(x, At(x, indices)));
  }
  ValueId Set(ValueId x, absl::Span<const ValueId> indices, ValueId elements) {
    return Required(control.Write(x, At(x, indices), elements));
  }
  ValueId Required(ValueId x) {
    control.Require(x);
    return x;
  }

  // Takes a variable, which must outlive the statements that follow.
  void Carry(ValueId& variable, std::string name = "") {
    variables_.push_back({&variable, std::move(name)});
  }
  // The same for one whose first extent may change.
  void CarryRagged(ValueId& variable, std::string name = "") {
    variables_.push_back({&variable, std::move(name), /*is_ragged=*/true});
  }

  void If(ValueId condition, const Body& then, const Body& otherwise = [] {}) {
    const Target before = {.phis = Current()};
    const Target join = NewTarget(control.NewLabel());
    control.BeginIf(condition);
    then();
    Jump(join);
    control.Else();
    Arrive(before);
    otherwise();
    Jump(join);
    control.End();
    control.Bind(join.label);
    Arrive(join);
  }

  void For(ValueId count, const std::function<void(ValueId)>& body) {
    const auto start = control.BeginFor(Integer(0), count, Integer(1));
    values.SetName(start.counter, "i");
    Loop(start, [&] { body(start.counter); });
  }
  void Forever(const Body& body) { Loop(control.BeginLoop(), body); }

  // Of the loop that is so many levels further out than the innermost.
  void Break(int levels = 0) { Jump(loops_.rbegin()[levels].second); }
  void Continue(int levels = 0) { Jump(loops_.rbegin()[levels].first); }
  int loop_depth() const { return static_cast<int>(loops_.size()); }

  Builder values;
  ProcedureBuilder control{values};
  numpy::ArrayBuilder arrays{values};

 private:
  struct Carried {
    ValueId* value;
    std::string name;
    bool is_ragged = false;
  };

  struct Target {
    Label label;
    std::vector<ValueId> phis;  // By variable.
  };

  std::vector<ValueId> Current() const {
    std::vector<ValueId> current;
    current.reserve(variables_.size());
    for (const Carried& variable : variables_)
      current.push_back(*variable.value);
    return current;
  }

  Target NewTarget(Label label) {
    Target target = {label};
    for (const auto& [variable, name, is_ragged] : variables_) {
      Type type = values.type(*variable);
      if (is_ragged) {
        const ValueId length = control.AddPhi(label, {DType::kI64, {}}, "len");
        type.shape[0] = control.AddSize(length, 100);
      }
      target.phis.push_back(control.AddPhi(label, type, name));
    }
    return target;
  }

  void Feed(ProcedureBuilder::Edge edge, const Target& target) {
    for (size_t i = 0; i < target.phis.size(); ++i) {
      const ValueId phi = target.phis[i], value = *variables_[i].value;
      control.Feed(edge, phi, value);
      if (variables_[i].is_ragged)
        control.FeedSize(edge, Length(phi), Length(value));
    }
  }
  void Jump(const Target& target) { Feed(control.Jump(target.label), target); }

  void Arrive(const Target& target) {
    variables_.resize(target.phis.size());
    for (size_t i = 0; i < target.phis.size(); ++i) {
      *variables_[i].value = target.phis[i];
    }
  }

  void Loop(ProcedureBuilder::LoopStart start, const Body& body) {
    const Target head = NewTarget(start.label);
    const Target done = NewTarget(control.NewLabel());
    Feed(start.entry, head);
    Arrive(head);
    loops_.emplace_back(head, done);
    body();
    Jump(head);
    loops_.pop_back();
    control.End();
    Arrive(head);
    Jump(done);
    control.Bind(done.label);
    Arrive(done);
  }

  CheckedSizes sizes_{values, control};
  std::vector<Carried> variables_;
  std::vector<std::pair<Target, Target>>
      loops_;  // Their heads and their exits.
};

}  // namespace yolk::ir

#endif  // YOLK_TESTS_IR_SKETCH_H_
