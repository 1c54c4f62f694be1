#include "python/native/graph.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/interpreter.h"
#include "ir/numpy/array_builder.h"
#include "ir/program.h"
#include "python/native/ir_conversions.h"
#include "python/native/operations.h"
#include "python/native/program.h"
#include "support/status_macros.h"

namespace yolk::python {
namespace {

using ir::ValueId;
using Values = std::vector<ValueId>;

constexpr int kArraysLevel = 2;  // ARRAYS in yolk/_trace/trace.py.

// yolk/_native.pyi describes the methods.
class Graph {
 public:
  static std::unique_ptr<Graph> New() { return std::make_unique<Graph>(); }

  static PyObject* Add(PyObject* self, PyObject* const* first, Py_ssize_t n) {
    absl::string_view name;
    if (n == 0 ? !Mistyped("a name") : !FromPython(first[0], name)) {
      return nullptr;
    }
    return AddOperation(Class<Graph>::Get(self)->arrays_, name,
                        Arguments(first + 1, n - 1))
        .release();
  }

  absl::StatusOr<ValueId> Input(const std::string& name, const ir::Type& type,
                                int level) {
    YOLK_ASSIGN_OR_RETURN(const ValueId value,
                          builder_.AddParameter({name, type}));
    Level(value);
    levels_[value] = level;
    return value;
  }

  absl::StatusOr<ValueId> Constant(absl::string_view bytes,
                                   const ir::Type& type) {
    if (std::ssize(bytes) != type.bytes()) {
      return ir::numpy::Refuse("the bytes are not those of ", ToString(type));
    }
    YOLK_ASSIGN_OR_RETURN(ir::Tensor tensor, ir::Tensor::Allocate(type));
    std::memcpy(tensor.data(), bytes.data(), bytes.size());
    if (type.dtype == ir::DType::kBool) {
      // The optimizer compares constants by their bytes.
      for (int64_t i = 0; i < tensor.size(); ++i) tensor.Set(i, bytes[i] != 0);
    }
    return arrays_.Constant(tensor);
  }

  absl::StatusOr<Values> Inline(const Program* program, const Values& inputs) {
    Values values;
    for (const ir::Node& node : program->ir().nodes) {
      if (const auto* input = node.As<ir::Input>()) {
        values.push_back(inputs.at(input->index));
        continue;
      }
      ir::ValueIds operands = node.operands;
      for (ValueId& operand : operands) operand = values[operand];
      YOLK_ASSIGN_OR_RETURN(values.emplace_back(),
                            builder_.Add(node.op, operands, node.origin));
    }
    Values outputs = program->ir().outputs;
    for (ValueId& output : outputs) output = values[output];
    return outputs;
  }

  void SetPosition(int line, int column) {
    arrays_.set_position({line, column});
  }
  int Size() const { return builder_.size(); }
  ir::Type TypeOf(ValueId value) const { return builder_.type(value); }

  int Level(ValueId value) {
    while (std::ssize(levels_) <= value) {
      // A variable is never worked out while tracing, whatever it stands for.
      int level = builder_.IsVariable(levels_.size()) ? kArraysLevel : 0;
      for (const ValueId operand : builder_.node(levels_.size()).operands) {
        level = std::max(level, levels_[operand]);
      }
      levels_.push_back(level);
    }
    return levels_[value];
  }

  Values InputsOf(const Values& roots) {
    return InputsBehind(roots, [](ValueId /*any*/) { return false; });
  }

  Values UnsettledInputs(ValueId value) {
    return InputsBehind({value}, [&](ValueId x) {
      return Level(x) == 0 || evaluated_.contains(x);
    });
  }

  void Settle(ValueId input, double value) {
    evaluated_.emplace(input, ir::Tensor::Scalar(ir::DType::kF64, value));
  }

  absl::StatusOr<ir::Tensor> Evaluate(ValueId value) {
    const auto is_evaluated = [&](ValueId x) { return evaluated_.contains(x); };
    const auto [program, inputs] =
        Extract(Cone({value}, is_evaluated), {value}, is_evaluated);
    std::vector<ir::Tensor> tensors;
    for (const ValueId input : inputs) {
      if (!is_evaluated(input)) return ir::numpy::Refuse("an input is unknown");
      tensors.push_back(evaluated_.at(input));
    }
    YOLK_ASSIGN_OR_RETURN(tensors, ir::Interpret(program, tensors));
    return evaluated_.emplace(value, tensors[0]).first->second;
  }

  Values UnusedChecks(const Values& roots, ValueId first) {
    std::vector<bool> is_used(builder_.size());
    for (const ValueId root : roots) is_used[root] = true;
    Values checks;
    for (ValueId x = builder_.size() - 1; x >= first; --x) {
      const std::optional<ValueId> check = is_used[x] ? x : CheckOf(x);
      if (!check) continue;
      if (!is_used[x]) checks.push_back(*check);
      for (const ValueId operand : builder_.node(*check).operands) {
        is_used[operand] = true;
      }
    }
    return checks;
  }

  // A program, and the values that are its parameters and its outputs.
  using Stage = std::tuple<std::unique_ptr<Program>, Values, Values>;

  std::vector<Stage> Split(std::vector<Values> outputs, const Values& given) {
    // The stage that first computes each value that is worth handing on.
    constexpr int kCaller = -1;
    absl::flat_hash_map<ValueId, int> owners;
    for (const ValueId x : given) owners.emplace(x, kCaller);
    const auto handed_to = [&](int stage) {
      return [&owners, stage](ValueId x) {
        const auto owner = owners.find(x);
        return owner != owners.end() && owner->second < stage;
      };
    };
    std::vector<Values> cones;
    for (int stage = 0; stage < std::ssize(outputs); ++stage) {
      cones.push_back(Cone(outputs[stage], handed_to(stage)));
      for (const ValueId x : cones.back()) {
        if (handed_to(stage)(x)) {
          if (owners.at(x) == kCaller) continue;
          Values& handed = outputs[owners.at(x)];
          if (std::ranges::count(handed, x) == 0) handed.push_back(x);
        } else if (IsWorthHandingOn(x)) {
          owners.emplace(x, stage);
        }
      }
    }
    std::vector<Stage> stages;
    for (int stage = 0; stage < std::ssize(outputs); ++stage) {
      auto [program, inputs] =
          Extract(cones[stage], outputs[stage], handed_to(stage));
      stages.emplace_back(std::make_unique<Program>(std::move(program)),
                          std::move(inputs), outputs[stage]);
    }
    return stages;
  }

 private:
  using Predicate = absl::FunctionRef<bool(ValueId)>;

  // The cheapest value that fails whenever `x` does. Nullopt if `x` cannot
  // fail.
  std::optional<ValueId> CheckOf(ValueId x) {
    const ir::Form form = builder_.form(x);
    const auto check_indices = [&](int axis) -> std::optional<ValueId> {
      const ir::ValueIds operands = builder_.node(x).operands;
      if (Level(operands[1]) == 0) return std::nullopt;
      return arrays_.Emit(ir::WrapIndices{arrays_.shape(operands[0]), axis},
                          {operands[1]});
    };
    if (const auto* read = std::get_if<ir::form::IndexedRead>(&form)) {
      return check_indices(read->axis);
    }
    if (const auto* write = std::get_if<ir::form::IndexedWrite>(&form)) {
      return check_indices(write->axis);
    }
    const auto* routine = std::get_if<ir::form::Routine>(&form);
    const bool can_fail = routine && !routine->failure_message.empty();
    return can_fail ? std::optional(x) : std::nullopt;
  }

  // Whether a later stage should read `x` from memory, and not compute it
  // again.
  // What depends on no input may have structure to use, and a movement is free.
  bool IsWorthHandingOn(ValueId x) {
    const ir::Form form = builder_.form(x);
    return Level(x) > 0 && !std::holds_alternative<ir::form::Source>(form) &&
           !std::holds_alternative<ir::form::Movement>(form);
  }

  // `roots` and what they depend on, in order, with nothing behind a leaf.
  Values Cone(const Values& roots, Predicate is_leaf) const {
    absl::flat_hash_set<ValueId> seen(roots.begin(), roots.end());
    Values cone(seen.begin(), seen.end());
    for (size_t next = 0; next < cone.size(); ++next) {
      if (is_leaf(cone[next])) continue;
      for (const ValueId operand : builder_.node(cone[next]).operands) {
        if (seen.insert(operand).second) cone.push_back(operand);
      }
    }
    std::ranges::sort(cone);
    return cone;
  }

  Values InputsBehind(const Values& roots, Predicate is_leaf) const {
    Values inputs = Cone(roots, is_leaf);
    std::erase_if(inputs, [&](ValueId x) {
      return builder_.node(x).As<ir::Input>() == nullptr || is_leaf(x);
    });
    return inputs;
  }

  // The program of a cone, and the inputs and leaves that are its parameters.
  std::pair<ir::Program, Values> Extract(const Values& cone, Values outputs,
                                         Predicate is_leaf) const {
    ir::Builder builder;
    Values parameters;
    absl::flat_hash_map<ValueId, ValueId> copies;
    for (const ValueId x : cone) {
      const ir::Node& node = builder_.node(x);
      if (node.As<ir::Input>() != nullptr || is_leaf(x)) {
        const std::string& name = node.origin.name;
        parameters.push_back(x);
        copies[x] =
            *builder.AddParameter({name.empty() ? "carried" : name, node.type});
        continue;
      }
      ir::ValueIds operands = node.operands;
      for (ValueId& operand : operands) operand = copies.at(operand);
      copies[x] = builder_.IsVariable(x)
                      ? operands[0]
                      : builder.Emit(node.op, operands, node.origin);
    }
    for (ValueId& output : outputs) output = copies.at(output);
    return {builder.Finish(outputs), std::move(parameters)};
  }

  ir::Builder builder_;
  ir::numpy::ArrayBuilder arrays_{builder_};
  std::vector<int> levels_;  // By value, as far as it was asked.
  absl::flat_hash_map<ValueId, ir::Tensor> evaluated_;
};

}  // namespace

bool DefineGraph(PyObject* module) {
  static PyMethodDef methods[] = {
      Raw("add", Graph::Add),
      Bind<&Graph::Input>("input"),
      Bind<&Graph::Constant>("constant"),
      Bind<&Graph::Inline>("inline"),
      Bind<&Graph::SetPosition>("set_position"),
      Bind<&Graph::Size>("size"),
      Bind<&Graph::TypeOf>("type"),
      Bind<&Graph::Level>("level"),
      Bind<&Graph::InputsOf>("inputs_of"),
      Bind<&Graph::UnsettledInputs>("unsettled_inputs"),
      Bind<&Graph::Settle>("settle"),
      Bind<&Graph::Evaluate>("evaluate"),
      Bind<&Graph::UnusedChecks>("unused_checks"),
      Bind<&Graph::Split>("split"),
      {},
  };
  static PyMethodDef functions[] = {Bind<Graph::New>("new_graph"), {}};
  return Class<Graph>::Define(module, "yolk._native.Graph", methods) &&
         PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace yolk::python
