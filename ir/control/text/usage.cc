#include "ir/control/text/usage.h"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <variant>

namespace yolk::ir::text {
namespace {

// Whether doubles hold its ends exactly, and nothing can have wrapped around.
bool IsBounded(const Interval& x) { return x.low > -0x1p53 && x.high < 0x1p53; }

Interval ValuesOf(const Node& node, const std::vector<Interval>& known) {
  if (const auto* constant = node.As<Constant>()) {
    return {constant->value.Get(0), constant->value.Get(0)};
  }
  if (node.operands.size() != 2) return {};
  const Interval a = known[node.operands[0]];
  const Interval b = known[node.operands[1]];
  if (node.Applies(Function::kModulo) && b.low > 0) return {0, b.high - 1};
  if (!IsBounded(a) || !IsBounded(b)) return {};
  if (node.Applies(Function::kAdd)) return {a.low + b.low, a.high + b.high};
  if (node.Applies(Function::kSubtract))
    return {a.low - b.high, a.high - b.low};
  if (!node.Applies(Function::kMultiply)) return {};
  const auto [low, high] = std::minmax(
      {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

class Surveyor {
 public:
  Surveyor(const Procedure& procedure, const Outline& outline)
      : variables_(outline.variables),
        usage_(outline.variables.size()),
        homes_(usage_.size(), &outline.body) {
    scopes_.push_back(&outline.body);
    for (VariableId x = 0; x < procedure.num_parameters; ++x) Assign(x);
    for (const Clause& clause : outline.body) {
      Visit(clause);
      ++clause_;
    }
    for (const VariableId result : procedure.results) {
      Mention(result).is_result = true;
    }
    for (const auto& assignment : assignments_) {
      std::visit([this](const auto* x) { FindValues(*x); }, assignment);
    }
  }

  Survey Take() && {
    Bounds bounds = has_sizes_ ? FindBounds() : Bounds();
    return {std::move(usage_), std::move(programs_), std::move(bounds)};
  }

 private:
  Bounds FindBounds() const {
    std::vector<bool> is_settled;
    is_settled.reserve(usage_.size());
    for (const Usage& usage : usage_) {
      is_settled.push_back(usage.assignments == 1 && !usage.is_declared_ahead);
    }
    Bounds bounds(std::move(is_settled));
    for (const auto& assignment : assignments_) {
      std::visit([&](const auto* x) { bounds.Learn(*x); }, assignment);
    }
    return bounds;
  }

  Usage& Mention(VariableId variable) {
    Usage& usage = usage_[variable];
    const bool is_first = usage.first_clause < 0;
    if (is_first) usage.first_clause = clause_;
    usage.is_declared_ahead |=
        is_first || std::ranges::count(scopes_, homes_[variable]) == 0;
    return usage;
  }

  void Assign(VariableId variable) {
    if (usage_[variable].first_clause < 0) {
      usage_[variable].first_clause = clause_;
      homes_[variable] = scopes_.back();
    }
    ++Mention(variable).assignments;
  }

  void ReadIndices(const Place& place) {
    if (!place.window) return;
    for (const Shift& shift : place.window->shifts) {
      ++Mention(shift.index).control_reads;
    }
  }

  void Visit(const Clauses& body) {
    scopes_.push_back(&body);
    for (const Clause& clause : body) Visit(clause);
    scopes_.pop_back();
  }

  void Visit(const Clause& clause) {
    std::visit([this](const auto& kind) { Visit(kind); }, clause.kind);
  }

  void Visit(const Compute* compute) {
    programs_.push_back(&compute->program);
    assignments_.emplace_back(compute);
    has_sizes_ |= !compute->sizes.empty();
    for (const SizeBinding& size : compute->sizes) {
      Mention(size.variable).is_operand = true;
    }
    for (const Place& input : compute->inputs) {
      ReadIndices(input);
      Mention(input.variable).is_operand = true;
    }
    for (const Place& output : compute->outputs) ReadIndices(output);
    const Program& program = compute->program;
    for (size_t i = 0; i < compute->outputs.size(); ++i) {
      const auto& [variable, window] = compute->outputs[i];
      if (window) {
        Mention(variable).is_written_in_part = true;
      } else if (program.type(program.outputs[i]) !=
                 variables_[variable].type) {
        usage_[variable].changes_shape = true;
      }
      Assign(variable);
    }
  }

  void Visit(const Branch& branch) {
    ++Mention(branch.condition).control_reads;
    Visit(branch.then);
    Visit(branch.otherwise);
  }

  void Visit(const Repeat& loop) {
    if (const auto& range = loop.range) {
      for (const Bound& bound : {range->start, range->stop, range->step}) {
        if (bound.variable) ++Mention(*bound.variable).control_reads;
      }
      assignments_.emplace_back(&*range);
      Assign(range->counter);
      usage_[range->counter].is_counter = true;
    }
    Visit(loop.body);
    Visit(loop.otherwise);
  }

  void Visit(const SetFlag& set) { Assign(set.flag); }
  void Visit(const Fail*) {}
  void Visit(Leave) {}

  Interval Values(const Bound& bound) const {
    const auto constant = static_cast<double>(bound.constant);
    return bound.variable ? usage_[*bound.variable].values
                          : Interval{constant, constant};
  }

  void Record(VariableId variable, const Interval& values) {
    if (usage_[variable].assignments == 1) usage_[variable].values = values;
  }

  void FindValues(const Range& range) {
    const Interval start = Values(range.start);
    const Interval stop = Values(range.stop);
    const Interval step = Values(range.step);
    if (step.low > 0) Record(range.counter, {start.low, stop.high - 1});
    if (step.high < 0) Record(range.counter, {stop.low + 1, start.high});
  }

  void FindValues(const Compute& compute) {
    std::vector<Interval> known;
    for (const Node& node : compute.program.nodes) {
      if (node.type != Type{DType::kI64, {}}) {
        known.emplace_back();
      } else if (const auto* input = node.As<Input>()) {
        known.push_back(usage_[compute.inputs[input->index].variable].values);
      } else {
        const Interval values = ValuesOf(node, known);
        known.push_back(IsBounded(values) ? values : Interval{});
      }
    }
    for (size_t i = 0; i < compute.outputs.size(); ++i) {
      if (compute.outputs[i].window) continue;
      Record(compute.outputs[i].variable, known[compute.program.outputs[i]]);
    }
  }

  const std::vector<Variable>& variables_;
  std::vector<Usage> usage_;
  std::vector<const Program*> programs_;
  std::vector<const Clauses*> homes_;  // By variable: its declaration's scope.
  std::vector<const Clauses*> scopes_;
  std::vector<std::variant<const Compute*, const Range*>> assignments_;
  int clause_ = 0;
  bool has_sizes_ = false;
};

}  // namespace

Survey TakeSurvey(const Procedure& procedure, const Outline& outline) {
  return Surveyor(procedure, outline).Take();
}

}  // namespace yolk::ir::text
