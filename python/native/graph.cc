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
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/control/adjoint/adjoint.h"
#include "ir/control/builder.h"
#include "ir/control/checked_sizes.h"
#include "ir/control/inline.h"
#include "ir/control/interpreter.h"
#include "ir/numpy/array_builder.h"
#include "ir/program.h"
#include "python/native/control.h"
#include "python/native/ir_conversions.h"
#include "python/native/operations.h"
#include "python/native/program.h"
#include "python/native/stages.h"
#include "support/status_macros.h"

namespace yolk::python {
namespace {

using ir::ValueId;
using Values = std::vector<ValueId>;
using Flow = ir::ProcedureBuilder;

constexpr int kArraysLevel = 2;  // ARRAYS in yolk/_trace/trace.py.

// Lets Python decide what it can guard, and has the call test the rest.
class TracedSizes : public ir::CheckedSizes {
 public:
  TracedSizes(ir::Builder& values, Control& control)
      : CheckedSizes(values, control.builder()), control_(control) {}

  PyObject* judge() const { return judge_.get(); }
  void set_judge(PyObject* judge) { judge_ = Share(judge); }

  // If the judge raises, the exception stays set.
  std::optional<bool> Decide(ir::numpy::Relation relation, ir::Extent a,
                             ir::Extent b) override {
    if (judge_ == nullptr || PyErr_Occurred() != nullptr) return std::nullopt;
    const Owned question =
        ToPython(std::tuple(relation == ir::numpy::Relation::kEqual, a, b));
    if (question == nullptr) return std::nullopt;
    const Owned answer(PyObject_Call(judge_.get(), question.get(), nullptr));
    if (answer == nullptr) return std::nullopt;
    if (answer.get() == Py_None) return CheckedSizes::Decide(relation, a, b);
    return answer.get() == Py_True;
  }

  void Require(ValueId condition, absl::StatusCode code,
               std::string message) override {
    control_.Add([&](Flow& /*flow*/) {
      CheckedSizes::Require(condition, code, std::move(message));
    });
  }

 private:
  Control& control_;
  Owned judge_;
};

// yolk/_native.pyi describes the methods.
class Graph {
 public:
  Graph() { arrays_.set_sizes(&sizes_); }

  static std::unique_ptr<Graph> New() { return std::make_unique<Graph>(); }

  static PyObject* Add(PyObject* self, PyObject* const* first, Py_ssize_t n) {
    absl::string_view name;
    if (n == 0 ? !Mistyped("a name") : !FromPython(first[0], name)) {
      return nullptr;
    }
    Owned result = AddOperation(Class<Graph>::Get(self)->arrays_, name,
                                Arguments(first + 1, n - 1));
    return PyErr_Occurred() == nullptr ? result.release() : nullptr;
  }

  void DecideBy(PyObject* judge) { sizes_.set_judge(judge); }

  ir::Extent Symbol(ValueId value, int64_t typical, int64_t least,
                    absl::string_view name) {
    return name.empty()
               ? sizes_.Define(value, typical, least)
               : control_.builder().AddSize(value, typical, least, name);
  }

  std::optional<ValueId> Definition(ir::Extent extent) const {
    const std::optional<ir::Symbol> symbol = extent.AsSymbol();
    return symbol ? std::optional(values().definition(*symbol)) : std::nullopt;
  }

  Owned Arithmetic(ValueId value) const {
    const ir::Node& node = builder_.node(value);
    if (node.type.rank() > 0 || ir::IsFloat(node.type.dtype)) {
      return Share(Py_None);
    }
    if (const auto* size = std::get_if<ir::Size>(&node.op)) {
      return ToPython(size->extent);
    }
    if (const ir::Tensor* constant = values().constant(value)) {
      return ToPython(constant->GetInteger(0));
    }
    if (const auto* map = std::get_if<ir::Elementwise>(&node.op)) {
      return ToPython(std::tuple(map->name(), node.operands));
    }
    return Share(Py_None);
  }

  absl::StatusOr<ValueId> Input(const std::string& name, const ir::Type& type,
                                int level) {
    YOLK_ASSIGN_OR_RETURN(const ValueId value,
                          builder_.AddParameter({name, type}));
    DependenceOf(value).level = level;
    highest_level_ = std::max(highest_level_, level);
    return value;
  }

  absl::StatusOr<ValueId> Constant(absl::string_view bytes,
                                   const ir::Type& type) {
    if (!type.shape.is_constant() || std::ssize(bytes) != type.bytes()) {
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
    const auto add = [&](ir::ProcedureBuilder& control) {
      return ir::Inline(program->ir(), inputs, builder_, control);
    };
    return program->ir().AsProgram() != nullptr ? add(control_.builder())
                                                : control_.Add(add);
  }

  absl::StatusOr<Values> Jacobians(ValueId y, const Values& variables) {
    const auto add = [&](ir::ProcedureBuilder& control) {
      return ir::adjoint::Jacobians(arrays_, control, y, variables);
    };
    return control_.has_statements() ? control_.Add(add)
                                     : add(control_.builder());
  }
  bool VariesWith(ValueId y, const Values& sources) {
    return ir::adjoint::VariesWith(control_.builder(), y, sources);
  }

  void SetPosition(int line, int column) {
    arrays_.set_position(position_ = {line, column});
    control_.builder().set_position(position_);
  }
  int Size() const { return builder_.size(); }
  ir::Type TypeOf(ValueId value) const { return builder_.type(value); }

  int Level(ValueId value) { return DependenceOf(value).level; }
  bool DependsOnControl(ValueId value, ValueId first) {
    return DependenceOf(value).last_phi >= first;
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
    evaluated_.emplace(input, ir::Tensor::Scalar(TypeOf(input).dtype, value));
  }

  absl::StatusOr<ir::Tensor> Evaluate(ValueId value) {
    const auto is_evaluated = [&](ValueId x) { return evaluated_.contains(x); };
    YOLK_ASSIGN_OR_RETURN(const Stage stage, Extract(control_.recording(), {},
                                                     {value}, is_evaluated));
    std::vector<ir::Tensor> tensors;
    for (const ValueId input : stage.inputs) {
      if (!is_evaluated(input)) return ir::numpy::Refuse("an input is unknown");
      tensors.push_back(evaluated_.at(input));
    }
    YOLK_ASSIGN_OR_RETURN(tensors, ir::Interpret(stage.procedure, tensors));
    return evaluated_.emplace(value, tensors[0]).first->second;
  }

  Values UnusedChecks(const Values& roots, ValueId first) {
    return control_.UnusedChecks(roots, first);
  }

  using Stages =
      std::vector<std::tuple<std::unique_ptr<Program>, Values, Values>>;

  absl::StatusOr<Stages> Split(std::vector<Values> outputs,
                               const Values& given) {
    YOLK_ASSIGN_OR_RETURN(
        std::vector<Stage> stages,
        python::Split(control_.recording(), std::move(outputs), given,
                      [&](ValueId x) { return Level(x) == 0; }));
    Stages programs;
    for (auto& [procedure, taken, made] : stages) {
      programs.emplace_back(std::make_unique<Program>(std::move(procedure)),
                            std::move(taken), std::move(made));
    }
    return programs;
  }

  void BeginIf(ValueId condition) { control_.Add(&Flow::BeginIf, condition); }
  void BeginElse() { control_.Add(&Flow::Else); }
  std::tuple<ir::Label, Flow::Edge> BeginLoop() {
    const Flow::LoopStart loop = control_.Add(&Flow::BeginLoop);
    return {loop.label, loop.entry};
  }
  std::tuple<ir::Label, Flow::Edge, ValueId> BeginFor(ValueId start,
                                                      ValueId stop,
                                                      ValueId step) {
    const auto [label, entry, counter] =
        control_.Add(&Flow::BeginFor, start, stop, step);
    return {label, entry, counter};
  }
  void End() { control_.Add(&Flow::End); }
  Flow::Edge Jump(ir::Label label) { return control_.Add(&Flow::Jump, label); }
  void BindLabel(ir::Label label) { control_.Add(&Flow::Bind, label); }
  void Require(ValueId value) { control_.Add(&Flow::Require, value); }
  void Fail(const std::string& message) {
    control_.Add(&Flow::Fail, absl::StatusCode::kFailedPrecondition, message);
  }

  ir::Label NewLabel() { return control_.builder().NewLabel(); }
  ValueId Phi(ir::Label label, const ir::Type& type, absl::string_view name) {
    return control_.builder().AddPhi(label, type, name);
  }
  void Feed(Flow::Edge edge, ValueId phi, ValueId value) {
    control_.builder().Feed(edge, phi, value);
  }
  ValueId Read(ValueId array, const ir::Window& window) {
    return control_.builder().Read(array, Here(window));
  }
  ValueId Write(ValueId array, const ir::Window& window, ValueId elements) {
    return control_.builder().Write(array, Here(window), elements);
  }
  ValueId Unset(const ir::Type& type) { return control_.builder().Unset(type); }

  bool HasStatements() const { return control_.has_statements(); }
  int Mark() { return control_.Mark(); }
  void Rewind(int mark) { control_.Rewind(mark); }
  void EndSegment() { control_.Forget(); }

  int Traverse(visitproc visit, void* arg) const {
    Py_VISIT(sizes_.judge());
    return 0;
  }

 private:
  struct Dependence {
    int level = 0;
    ValueId last_phi = -1;  // Or counter.
  };

  const ir::control::Values& values() const {
    return control_.recording().values;
  }

  Dependence& DependenceOf(ValueId value) {
    for (ValueId x = std::ssize(dependences_); x <= value; ++x) {
      // A variable is never worked out while tracing, whatever it stands for.
      Dependence own = {builder_.IsVariable(x) ? kArraysLevel : 0};
      if (IsOpaque(builder_.node(x)) && values().operands(x).empty()) {
        own.level = highest_level_;
        if (values().kind(x) != ir::control::Kind::kUnset) own.last_phi = x;
      }
      for (const ValueId operand : values().needs(x)) {
        own.level = std::max(own.level, dependences_[operand].level);
        own.last_phi = std::max(own.last_phi, dependences_[operand].last_phi);
      }
      dependences_.push_back(own);
    }
    return dependences_[value];
  }

  Values InputsBehind(const Values& roots, Predicate is_leaf) const {
    Values inputs = Cone(values(), {}, roots, is_leaf);
    std::erase_if(inputs, [&](ValueId x) {
      return values().kind(x) != ir::control::Kind::kParameter || is_leaf(x);
    });
    return inputs;
  }

  ir::Window Here(ir::Window window) const {
    for (ir::Shift& shift : window.shifts) shift.position = position_;
    return window;
  }

  ir::Builder builder_;
  ir::numpy::ArrayBuilder arrays_{builder_};
  Control control_{builder_, [this](ValueId x) { return Level(x) == 0; }};
  TracedSizes sizes_{builder_, control_};
  Position position_;
  std::vector<Dependence> dependences_;  // By value, as far as it was asked.
  int highest_level_ = kArraysLevel;     // Of any input so far, at the least.
  absl::flat_hash_map<ValueId, ir::Tensor> evaluated_;
};

}  // namespace

bool DefineGraph(PyObject* module) {
  static PyMethodDef methods[] = {
      Raw("add", Graph::Add),
      Bind<&Graph::DecideBy>("decide_by"),
      Bind<&Graph::Symbol>("symbol"),
      Bind<&Graph::Definition>("definition"),
      Bind<&Graph::Arithmetic>("arithmetic"),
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
      Bind<&Graph::Jacobians>("jacobians"),
      Bind<&Graph::VariesWith>("varies_with"),
      Bind<&Graph::Evaluate>("evaluate"),
      Bind<&Graph::UnusedChecks>("unused_checks"),
      Bind<&Graph::Split>("split"),
      Bind<&Graph::DependsOnControl>("depends_on_control"),
      Bind<&Graph::BeginIf>("begin_if"),
      Bind<&Graph::BeginElse>("begin_else"),
      Bind<&Graph::BeginLoop>("begin_loop"),
      Bind<&Graph::BeginFor>("begin_for"),
      Bind<&Graph::End>("end"),
      Bind<&Graph::Jump>("jump"),
      Bind<&Graph::BindLabel>("bind"),
      Bind<&Graph::Require>("require"),
      Bind<&Graph::Fail>("fail"),
      Bind<&Graph::NewLabel>("new_label"),
      Bind<&Graph::Phi>("phi"),
      Bind<&Graph::Feed>("feed"),
      Bind<&Graph::Read>("read"),
      Bind<&Graph::Write>("write"),
      Bind<&Graph::Unset>("unset"),
      Bind<&Graph::HasStatements>("has_statements"),
      Bind<&Graph::Mark>("mark"),
      Bind<&Graph::Rewind>("rewind"),
      Bind<&Graph::EndSegment>("end_segment"),
      {},
  };
  static PyMethodDef functions[] = {Bind<Graph::New>("new_graph"), {}};
  return Class<Graph>::Define(module, "yolk._native.Graph", methods) &&
         PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace yolk::python
