#include "optimizer/loops/guarded.h"

#include <cmath>
#include <optional>
#include <variant>

#include "ir/axes.h"
#include "ir/control/inline.h"

namespace yolk::loops {
namespace {

using ir::Function;
using ir::ValueId;
using ir::ValueIds;

// Writes a verdict as ordinary operations. It works on logarithms, since a
// product of a few f64 may be out of range.
class VerdictWriter {
 public:
  VerdictWriter(absl::Span<const ValueId> readings, ir::Builder& builder)
      : readings_(readings), builder_(builder) {}

  ValueId Write(const guard::Formula& formula) && {
    for (const YolkTerm& term : formula.terms) terms_.push_back(Of(term));
    return Map(Function::kLessEqual, {terms_.back(), Number(0)});
  }

 private:
  ValueId Map(Function function, const ir::ValueIds& operands) {
    return builder_.Emit(ir::Elementwise{function}, operands);
  }
  ValueId Number(double value) {
    return builder_.Emit(
        ir::Constant{ir::Tensor::Scalar(ir::DType::kF64, value)}, {});
  }
  ValueId Reading(int number) {
    const ValueId x = readings_[number];
    return builder_.type(x).dtype == ir::DType::kF64
               ? x
               : Map(Function::kToF64, {x});
  }

  ValueId Of(const YolkTerm& term) {
    if (term.kind == kYolkNumber) return Number(std::log(term.constant));
    if (term.kind == kYolkReadF32 || term.kind == kYolkReadF64)
      return Map(Function::kLog, {Reading(term.a)});
    const ValueId a = terms_[term.a], b = terms_[term.b];
    switch (term.kind) {
      case kYolkRoot:
        return Map(Function::kMultiply, {a, Number(0.5)});
      case kYolkProduct:
        return Map(Function::kAdd, {a, b});
      case kYolkRatio:
        return Map(Function::kWhere, {Map(Function::kEqual, {a, b}), Number(0),
                                      Map(Function::kSubtract, {a, b})});
      case kYolkLarger:
        return Map(Function::kMaximum, {a, b});
      case kYolkSmaller:
        return Map(Function::kMinimum, {a, b});
      default:
        return Map(Function::kWhere,
                   {Map(Function::kEqual, {b, b}), a, Number(-INFINITY)});
    }
  }

  const absl::Span<const ValueId> readings_;
  ir::Builder& builder_;
  std::vector<ValueId> terms_;
};

std::optional<ir::Given> GivenOf(const ir::Node& node) {
  if (const auto* solve = node.As<ir::Solve>()) return solve->given;
  if (const auto* invert = node.As<ir::Invert>()) return invert->given;
  return std::nullopt;
}

// Runs a regrouped program, or else its fallback.
class GuardedWriter {
 public:
  GuardedWriter(const guard::Guarded& guarded, absl::Span<const ValueId> inputs,
                ir::Builder& values, ir::ProcedureBuilder& control)
      : guarded_(guarded),
        inputs_(inputs),
        values_(values),
        control_(control) {}

  std::vector<ValueId> Write() && {
    const ir::Label as_written = control_.NewLabel();
    const ir::Label done = control_.NewLabel();
    const size_t count = guarded_.fallback.outputs.size();
    std::vector<ValueId> phis;
    phis.reserve(count);
    for (const ValueId output : guarded_.fallback.outputs) {
      phis.push_back(control_.AddPhi(done, guarded_.fallback.type(output)));
    }
    const auto finish = [&](const std::vector<ValueId>& outputs) {
      for (size_t i = 0; i < count; ++i) control_.Require(outputs[i]);
      const auto edge = control_.Jump(done);
      for (size_t i = 0; i < count; ++i)
        control_.Feed(edge, phis[i], outputs[i]);
    };
    ExcludeSingularMatrices(as_written);
    const std::vector<ValueId> outputs =
        ir::Inline(guarded_.program, inputs_, values_);
    Unless(VerdictWriter(absl::MakeSpan(outputs).subspan(count), values_)
               .Write(guarded_.verdict),
           as_written);
    finish(outputs);
    control_.Bind(as_written);
    finish(ir::Inline(guarded_.fallback, inputs_, values_));
    control_.Bind(done);
    return phis;
  }

 private:
  void Unless(ValueId condition, ir::Label label) {
    control_.BeginIf(condition);
    control_.Else();
    control_.Jump(label);
    control_.End();
  }

  void ExcludeSingularMatrices(ir::Label label) {
    for (const ir::Node& node : guarded_.program.nodes) {
      const std::optional<ir::Given> given = GivenOf(node);
      if (!given) continue;
      ir::Builder part(guarded_.program.parameters);
      std::vector<ValueId> copies;
      for (const ir::Node& earlier :
           absl::MakeSpan(guarded_.program.nodes).first(node.operands[0] + 1)) {
        ValueIds operands = earlier.operands;
        for (ValueId& x : operands) x = copies[x];
        copies.push_back(part.Emit(earlier.op, operands, earlier.origin));
      }
      const ValueId sign =
          part.Emit(ir::Determinant{*given, ir::Determinant::Part::kSign},
                    {copies.back()});
      ValueId is_regular =
          part.Emit(ir::Elementwise{Function::kToBool}, {sign});
      if (const int rank = part.type(sign).rank(); rank > 0) {
        is_regular =
            part.Emit(ir::Reduce{Function::kAnd, ir::Iota(rank)}, {is_regular});
      }
      Unless(ir::Inline(part.Finish({is_regular}), inputs_, values_)[0], label);
    }
  }

  const guard::Guarded& guarded_;
  const absl::Span<const ValueId> inputs_;
  ir::Builder& values_;
  ir::ProcedureBuilder& control_;
};

}  // namespace

bool MayFail(const ir::Form& form) {
  const auto* routine = std::get_if<ir::form::Routine>(&form);
  return routine != nullptr
             ? !routine->failure_message.empty()
             : std::holds_alternative<ir::form::IndexedRead>(form) ||
                   std::holds_alternative<ir::form::IndexedWrite>(form);
}

bool CanBranchOn(const guard::Guarded& guarded) {
  const ir::Program& program = guarded.program;
  for (ValueId x = 0; x < std::ssize(program.nodes); ++x) {
    if (MayFail(program.form(x)) && !GivenOf(program.nodes[x])) return false;
  }
  return true;
}

std::vector<ValueId> AddGuarded(const guard::Guarded& guarded,
                                absl::Span<const ValueId> inputs,
                                ir::Builder& values,
                                ir::ProcedureBuilder& control) {
  return GuardedWriter(guarded, inputs, values, control).Write();
}

}  // namespace yolk::loops
