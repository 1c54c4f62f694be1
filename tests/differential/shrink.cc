#include "tests/differential/shrink.h"

#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ir/interpreter.h"
#include "tests/differential/shapes.h"

namespace yolk::differential {
namespace {

using ir::ValueId;
using optimizer::Strategy;

// A change to a program. What it leaves unused is dropped.
struct Edit {
  std::vector<ValueId> outputs;
  // This value becomes `operand`, or with none a parameter that holds it.
  ValueId replaced = -1;
  ValueId operand = -1;
  // This prime factor of any extent becomes `factor`, so reshapes still fit.
  int64_t prime = 0;
  int64_t factor = 0;

  Shape Resized(const Shape& original) const {
    Dims shape = original.constants();
    for (int64_t& extent : shape) {
      for (const int64_t p : PrimeFactors(extent)) {
        if (p == prime) extent = extent / prime * factor;
      }
    }
    return shape;
  }

  ir::Tensor Resized(const ir::Tensor& tensor) const {
    ir::Tensor part = *ir::Tensor::Allocate(
        {tensor.type().dtype, Resized(tensor.type().shape)});
    for (int64_t i = 0; i < part.size(); ++i) part.SetFrom(i, tensor, i);
    return part;
  }

  ir::Op Resized(ir::Op op) const {
    if (auto* constant = std::get_if<ir::Constant>(&op)) {
      constant->value = Resized(constant->value);
    } else if (auto* reshape = std::get_if<ir::Reshape>(&op)) {
      reshape->shape = Resized(reshape->shape);
    } else if (auto* broadcast = std::get_if<ir::Broadcast>(&op)) {
      broadcast->shape = Resized(broadcast->shape);
    } else if (auto* range = std::get_if<ir::Arange>(&op)) {
      range->count = Resized(Shape{range->count})[0];
    } else if (auto* slice = std::get_if<ir::Slice>(&op)) {
      slice->start = Resized(slice->start);
      slice->shape = Resized(slice->shape);
    } else if (auto* update = std::get_if<ir::Update>(&op)) {
      update->start = Resized(update->start);
    }
    return op;
  }
};

ir::Tensor ValueOf(const Trial& trial, ValueId value) {
  ir::Program program = trial.program;
  program.nodes.resize(value + 1);
  program.outputs = {value};
  return ir::Interpret(program, trial.inputs)->front();
}

class Editor {
 public:
  Editor(const Trial& trial, const Edit& edit)
      : old_(trial), edit_(edit), copies_(trial.program.nodes.size()) {}

  // Nullopt if shapes no longer fit, or an index is out of range.
  std::optional<Trial> Run() && {
    std::vector<ValueId> outputs = edit_.outputs;
    for (ValueId& output : outputs) output = Copy(output);
    if (!fits_) return std::nullopt;
    Trial trial = old_;
    trial.program = builder_.Finish(outputs);
    trial.inputs = std::move(inputs_);
    if (!ir::Interpret(trial.program, trial.inputs).ok()) return std::nullopt;
    return trial;
  }

 private:
  ValueId Copy(ValueId value) {
    if (!copies_[value]) copies_[value] = Rebuild(value);
    return *copies_[value];
  }

  ValueId Rebuild(ValueId value) {
    const ir::Node& node = old_.program.nodes[value];
    if (const auto* input = node.As<ir::Input>()) {
      return AddInput(old_.inputs[input->index]);
    }
    if (value == edit_.replaced) {
      return edit_.operand >= 0 ? Copy(edit_.operand)
                                : AddInput(ValueOf(old_, value));
    }
    ir::ValueIds operands = node.operands;
    for (ValueId& operand : operands) operand = Copy(operand);
    if (!fits_) return 0;
    const absl::StatusOr<ValueId> copy =
        builder_.Add(edit_.Resized(node.op), operands);
    fits_ = copy.ok();
    return copy.value_or(0);
  }

  ValueId AddInput(const ir::Tensor& tensor) {
    inputs_.push_back(edit_.Resized(tensor));
    return *builder_.AddParameter(
        {absl::StrCat("x", inputs_.size()), inputs_.back().type()});
  }

  const Trial& old_;
  const Edit& edit_;
  std::vector<std::optional<ValueId>> copies_;
  ir::Builder builder_;
  bool fits_ = true;
  std::vector<ir::Tensor> inputs_;
};

// The boldest come first.
std::vector<Edit> Edits(const ir::Program& program) {
  const std::vector<ValueId>& outputs = program.outputs;
  const ValueId size = program.nodes.size();
  std::vector<Edit> edits;
  for (ValueId value = 0; value < size; ++value) {
    if (outputs != std::vector{value}) edits.push_back({{value}});
  }
  for (size_t i = 0; outputs.size() > 2 && i < outputs.size(); ++i) {
    std::vector<ValueId>& rest = edits.emplace_back(Edit{outputs}).outputs;
    rest.erase(rest.begin() + i);
  }
  std::set<int64_t> primes;
  for (ValueId value = size - 1; value >= 0; --value) {
    const ir::Node& node = program.nodes[value];
    if (!node.operands.empty()) edits.push_back({outputs, value});
    for (const ValueId operand : node.operands) {
      if (program.type(operand) != node.type) continue;
      edits.push_back({outputs, value, operand});
    }
    for (const int64_t extent : node.type.shape.constants()) {
      for (const int64_t prime : PrimeFactors(extent)) primes.insert(prime);
    }
  }
  for (const int64_t prime : primes) {
    for (const int64_t factor : std::set<int64_t>{1, 2, prime / 2, prime - 1}) {
      if (factor == prime) continue;
      edits.push_back({.outputs = outputs, .prime = prime, .factor = factor});
    }
  }
  return edits;
}

constexpr void (*kPlainerOptions[])(Trial&) = {
    [](Trial& t) { t.strategies = {Strategy::kNone}; },
    [](Trial& t) {
      if (t.strategies.size() > 1) t.strategies = {Strategy::kEGraph};
    },
    [](Trial& t) {
      if (t.strategies.size() > 1) t.strategies = {Strategy::kGreedy};
    },
    [](Trial& t) { t.route = Route::kJit; },
    [](Trial& t) { t.options.extraction = optimizer::Extraction::kHeuristic; },
    [](Trial& t) { t.options.target.threads = 1; },
    [](Trial& t) { t.options.target.library = plan::Library::kNone; },
    [](Trial& t) { t.options.target.cpu = plan::Cpu::Host(); },
};

}  // namespace

Trial Shrink(Trial trial, absl::FunctionRef<bool(const Trial&)> fails) {
  const auto accept = [&](Trial smaller) {
    if (!fails(smaller)) return false;
    trial = std::move(smaller);
    return true;
  };
  for (const auto simplify : kPlainerOptions) {
    Trial plainer = trial;
    simplify(plainer);
    if (ToString(plainer) != ToString(trial)) accept(std::move(plainer));
  }
  // After a success the list is gone through from the same place, since what
  // came before it would mostly be refused again.
  for (bool shrunk = true; std::exchange(shrunk, false);) {
    std::vector<Edit> edits = Edits(trial.program);
    for (size_t i = 0; i < edits.size(); ++i) {
      std::optional<Trial> edited = Editor(trial, edits[i]).Run();
      // An extent that is a sum, as a pad's is, may outlast its factor's edit.
      if (!edited || edited->program == trial.program) continue;
      if (!accept(*std::move(edited))) continue;
      shrunk = true;
      edits = Edits(trial.program);
    }
  }
  return trial;
}

}  // namespace yolk::differential
