#include "backend/plan/lower/prepare.h"

#include <algorithm>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "backend/plan/kernel.h"
#include "backend/plan/lower/fusion.h"
#include "ir/interpreter.h"

namespace yolk::plan {
namespace {

using ir::ValueId;
namespace form = ir::form;

class Preparer {
 public:
  Preparer(const ir::Program& program, absl::Span<const ir::Form> forms)
      : program_(program),
        forms_(forms),
        builder_(program.parameters),
        prepared_(program.nodes.size(), kNone) {}

  ir::Program Run() && {
    // By value: the movements of it, which need nothing else to be ready.
    absl::flat_hash_map<ValueId, std::vector<ValueId>> views;
    for (ValueId value = 0; value < std::ssize(prepared_); ++value) {
      if (std::holds_alternative<form::Movement>(forms_[value])) {
        views[Underlying(program_.nodes[value].operands[0])].push_back(value);
      }
    }
    for (ValueId value = 0; value < std::ssize(prepared_); ++value) {
      if (IsWrite(forms_[value])) {
        auto ready =
            views.extract(Underlying(program_.nodes[value].operands[0]));
        if (ready)
          std::ranges::for_each(ready.mapped(),
                                [&](ValueId view) { Prepare(view); });
      }
      Prepare(value);
    }
    std::vector<ValueId> outputs = program_.outputs;
    for (ValueId& output : outputs) output = prepared_[output];
    return builder_.Finish(outputs, program_.num_printed);
  }

 private:
  ValueId Underlying(ValueId value) const {
    return SkipReshapes(program_, forms_, value);
  }
  bool IsEmpty(ValueId prepared) const {
    return builder_.type(prepared).elements() == 0;
  }

  void Prepare(ValueId value) {
    if (prepared_[value] != kNone) return;
    const ir::Node& node = program_.nodes[value];
    ir::ValueIds operands = node.operands;
    for (ValueId& operand : operands) operand = prepared_[operand];
    prepared_[value] = Rebuild(node, forms_[value], operands);
  }

  ValueId Rebuild(const ir::Node& node, const ir::Form& form,
                  ir::ValueIds& operands) {
    if (const auto* composite = std::get_if<form::Composite>(&form)) {
      return composite->expand(builder_, operands);
    }
    if (const auto* size = node.As<ir::Size>()) return Count(size->extent);
    if (IsWrite(form) || std::holds_alternative<form::Pieces>(form)) {
      if (IsEmpty(operands.back()) && builder_.type(operands[0]) == node.type)
        return operands[0];
    }
    if (std::holds_alternative<form::Pieces>(form) && IsEmpty(operands[0]) &&
        builder_.type(operands[1]) == node.type) {
      return operands[1];
    }
    if (const auto* read = std::get_if<form::IndexedRead>(&form)) {
      operands[1] = Wrap(operands[1], operands[0], read->axis, node.origin);
    } else if (const auto* write = std::get_if<form::IndexedWrite>(&form)) {
      operands[1] = Wrap(operands[1], operands[0], write->axis, node.origin);
    }
    return builder_.Emit(node.op, operands, {node.origin.position});
  }

  // An element of the buffer of positions is a number, and is never negative.
  ValueId Count(Extent size) {
    std::vector<Extent::Term> added = size.terms();
    std::erase_if(added, [](const auto& term) { return term.coefficient < 0; });
    const auto position = [&](Extent place) {
      return builder_.Emit(ir::Restride{{}, {}, place},
                           {builder_.Emit(ir::Arange{place + 1}, {})});
    };
    if (size.is_constant()) {
      const ir::Type scalar{ir::DType::kI64, {}};
      return builder_.Emit(
          ir::Constant{ir::Tensor::OfIntegers(scalar, {size.constant()})}, {});
    }
    const Extent sum = Extent::Sum(std::move(added));
    if (sum == size) return position(size);
    return builder_.Emit(ir::Elementwise{ir::Function::kSubtract},
                         {Count(sum), Count(sum - size)});
  }

  // Whether `indices` are known to lie in [0, bound).
  bool AreBelow(const ir::Node& indices, Extent bound) const {
    if (const auto* wrapped = indices.As<ir::WrapIndices>())
      return SurelyAtMost(wrapped->shape[wrapped->axis], bound);
    return indices.As<ir::Nonzero>() != nullptr &&
           SurelyAtMost(builder_.type(indices.operands[0]).shape[0], bound);
  }

  ValueId Wrap(ValueId indices, ValueId array, int axis,
               const ir::Origin& origin) {
    const ir::WrapIndices wrap{builder_.type(array).shape, axis};
    const ir::Node node = builder_.node(indices);
    if (AreBelow(node, wrap.shape[axis])) return indices;
    if (const auto* constant = node.As<ir::Constant>();
        constant != nullptr && wrap.shape[axis].is_constant()) {
      const absl::StatusOr<ir::Tensor> wrapped =
          ir::Evaluate({wrap, {}, node.type}, {constant->value});
      if (wrapped.ok()) return builder_.Emit(ir::Constant{*wrapped}, {});
    }
    return builder_.Emit(wrap, {indices}, {origin.position});
  }

  const ir::Program& program_;
  const absl::Span<const ir::Form> forms_;
  ir::Builder builder_;
  std::vector<ValueId> prepared_;  // By value of `program_`.
};

}  // namespace

std::optional<ir::Program> PrepareForLowering(
    const ir::Program& program, absl::Span<const ir::Form> forms) {
  const auto is_plain = [](const ir::Form& form) {
    const auto* source = std::get_if<form::Source>(&form);
    return (source != nullptr && source->kind != form::Source::kSize) ||
           std::holds_alternative<form::Map>(form) ||
           std::holds_alternative<form::Movement>(form) ||
           std::holds_alternative<form::Fold>(form);
  };
  // This saves the optimizer, which plans thousands of programs, a copy of
  // most.
  if (std::ranges::all_of(forms, is_plain)) return std::nullopt;
  return Preparer(program, forms).Run();
}

}  // namespace yolk::plan
