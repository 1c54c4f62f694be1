#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "ir/form.h"
#include "ir/interpreter.h"
#include "ir/sizes.h"
#include "optimizer/passes/passes.h"

namespace yolk::optimizer {
namespace {

namespace form = ir::form;
using ir::Builder;
using ir::Node;
using ir::Tensor;
using ir::ValueId;
using ir::ValueIds;

// A folded value has at most this many elements, or as many as an operand had.
constexpr int64_t kMaxNewElements = 1 << 12;
// For a whole program, in the interpreter's scalar operations.
constexpr int64_t kMaxWork = 1 << 22;

// Folds one node, whose operands have been folded.
class Folder {
 public:
  Folder(Builder& builder, const Node& node, ir::Form form,
         const ValueIds& operands, double& work_left)
      : builder_(builder),
        node_(node),
        form_(std::move(form)),
        operands_(operands),
        work_left_(work_left) {}

  std::optional<ValueId> Fold() {
    if (const std::optional<ValueId> value = FoldEmpty()) return value;
    // Rules must still see a barrier, and a structure such as an identity.
    if (operands_.empty() || node_.As<ir::Keep>() || Is<form::Composite>() ||
        !std::ranges::all_of(operands_,
                             [&](ValueId v) { return IsKnown(v); })) {
      return std::nullopt;
    }
    if (const std::optional<Tensor> scalar = FoldScalars())
      return Fill(*scalar);
    if (node_.As<ir::Broadcast>() || HasSymbols() || !SpendWork())
      return std::nullopt;
    std::optional<Tensor> array = Evaluate(node_, operands_);
    if (!array) return std::nullopt;
    return builder_.Emit(ir::Constant{*std::move(array)}, {}, node_.origin);
  }

 private:
  template <typename Form>
  bool Is() const {
    return std::holds_alternative<Form>(form_);
  }

  bool IsEmpty(int operand) const {
    return builder_.type(operands_[operand]).elements() == 0;
  }

  // What follows from the result or an operand having no elements.
  std::optional<ValueId> FoldEmpty() {
    const ir::DType dtype = node_.type.dtype;
    if (node_.type.elements() == 0) {
      // A lookup checks its indices even if its rows are empty.
      const bool can_fail = Is<form::IndexedRead>() ||
                            Is<form::IndexedWrite>() || Is<form::Routine>();
      if (can_fail) return std::nullopt;
      return Fill(Tensor::Scalar(dtype, 0));
    }
    if (const auto* fold = std::get_if<form::Fold>(&form_);
        fold && IsEmpty(0)) {
      return Fill(ir::Identity(fold->function, dtype));
    }
    if (Is<form::Pieces>() && IsEmpty(0)) return operands_[1];
    if ((Is<form::Pieces>() || Is<form::Overwrite>() ||
         Is<form::IndexedWrite>()) &&
        IsEmpty(1)) {
      return operands_[0];
    }
    return std::nullopt;
  }

  // The operand of `value` if it is a broadcast, or else `value`.
  const Node& Unbroadcast(ValueId value) const {
    const Node& node = builder_.node(value);
    return node.As<ir::Broadcast>() ? builder_.node(node.operands[0]) : node;
  }

  bool IsKnown(ValueId value) const {
    const Node& node = Unbroadcast(value);
    return node.operands.empty() && !node.As<ir::Input>() &&
           ir::SymbolsOf(node.op).empty();
  }

  bool HasSymbols() const {
    return !ir::SymbolsOf(node_.op).empty() ||
           std::ranges::any_of(operands_, [&](ValueId operand) {
             return !builder_.type(operand).shape.is_constant();
           });
  }

  // The one value of all the result's elements, if it follows from scalars.
  std::optional<Tensor> FoldScalars() const {
    std::vector<Tensor> scalars;
    for (const ValueId operand : operands_) {
      const auto* constant = Unbroadcast(operand).As<ir::Constant>();
      if (constant == nullptr || constant->value.type().rank() > 0)
        return std::nullopt;
      scalars.push_back(constant->value);
    }
    if ((Is<form::Movement>() || Is<form::Pieces>() || Is<form::Overwrite>()) &&
        scalars.front() == scalars.back()) {
      return scalars[0];
    }
    if (!Is<form::Map>()) return std::nullopt;
    const Node on_scalars{node_.op, node_.operands, {node_.type.dtype, {}}};
    absl::StatusOr<Tensor> value = ir::Evaluate(on_scalars, scalars);
    return value.ok() ? std::optional(*std::move(value)) : std::nullopt;
  }

  // Returns false, and spends nothing, if evaluating takes too much time or
  // room.
  bool SpendWork() {
    int64_t max_elements = kMaxNewElements;
    int64_t largest = node_.type.elements();
    double work = largest;
    for (const ValueId operand : operands_) {
      const Node& source = Unbroadcast(operand);
      if (source.As<ir::Constant>()) {
        max_elements = std::max(max_elements, source.type.elements());
      }
      const int64_t elements = builder_.type(operand).elements();
      largest = std::max(largest, elements);
      // Picking a few elements of a large constant takes only a few steps.
      if (!Is<form::Movement>() || !builder_.node(operand).As<ir::Constant>()) {
        work = std::max<double>(work, elements);
      }
    }
    if (const auto* fold = std::get_if<form::Fold>(&form_)) {
      work = 1;
      for (const ir::Extent extent : fold->extents) work *= extent.constant();
    } else if (const auto* routine = std::get_if<form::Routine>(&form_)) {
      work = std::max(work, routine->operations);
    }
    if (work > work_left_ || largest > max_elements) return false;
    work_left_ -= work;
    return true;
  }

  // Nullopt if it fails, which the program must then do when it is called.
  // Requires known operands, so it recurses at most twice.
  std::optional<Tensor> Evaluate(const Node& node,
                                 const ValueIds& operands) const {
    std::vector<Tensor> values;
    for (const ValueId operand : operands) {
      const Node& known = builder_.node(operand);
      std::optional<Tensor> value = Evaluate(known, known.operands);
      if (!value) return std::nullopt;
      values.push_back(*std::move(value));
    }
    absl::StatusOr<Tensor> value = ir::Evaluate(node, values);
    return value.ok() ? std::optional(*std::move(value)) : std::nullopt;
  }

  ValueId Fill(const Tensor& scalar) {
    const ir::Shape& shape = node_.type.shape;
    if (shape.empty())
      return builder_.Emit(ir::Constant{scalar}, {}, node_.origin);
    const ValueId element =
        builder_.Emit(ir::Constant{scalar}, {}, {node_.origin.position});
    return builder_.Emit(ir::Broadcast{shape, {}}, {element}, node_.origin);
  }

  Builder& builder_;
  const Node& node_;
  const ir::Form form_;
  const ValueIds& operands_;
  double& work_left_;
};

}  // namespace

ir::Program FoldConstants(const ir::Program& program) {
  double work_left = kMaxWork;
  return ir::Transform(program, [&](Builder& builder, ValueId value,
                                    const ValueIds& operands) {
    const Node& node = program.nodes[value];
    const std::optional<ValueId> folded =
        Folder(builder, node, program.form(value), operands, work_left).Fold();
    return folded ? *folded : builder.Emit(node.op, operands, node.origin);
  });
}

}  // namespace yolk::optimizer
