#include "optimizer/search/parts.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "support/status_macros.h"

namespace yolk::optimizer {
namespace {

using ir::Builder;
using ir::Function;
using ir::Node;
using ir::Program;
using ir::ValueId;

constexpr int kMaxCopiedViews = 4;
constexpr int kNone = -1;

// Whether the operation costs nothing until it is used, so that each part with
// a use for it can have a copy, and see what it is a view of.
bool IsView(const Node& node) {
  return ir::IsLayout(node.op) || node.As<ir::Slice>() ||
         node.As<ir::Diagonal>() || node.As<ir::Diag>();
}

// The operations that count, in order, and how long their values live.
struct Sequence {
  explicit Sequence(const Program& program);

  std::vector<ValueId> operations;
  std::vector<int> places;      // By value: its index above, or kNone.
  std::vector<int> last_uses;   // By place: the last place that reads it.
  std::vector<bool> is_output;  // By value.
};

Sequence::Sequence(const Program& program) : is_output(program.nodes.size()) {
  for (const ValueId output : program.outputs) is_output[output] = true;
  std::vector<int> depths;  // Of a chain of copied views,
  std::vector<int> bases;   // and the place of the operation below it.
  for (const Node& node : program.nodes) {
    const ValueId value = places.size();
    const bool copied = IsView(node) && !is_output[value] &&
                        depths[node.operands[0]] < kMaxCopiedViews;
    if (copied || node.operands.empty()) {
      places.push_back(kNone);
      depths.push_back(copied ? depths[node.operands[0]] + 1 : 0);
      bases.push_back(copied ? bases[node.operands[0]] : kNone);
      continue;
    }
    const int place = operations.size();
    for (const ValueId operand : node.operands) {
      if (bases[operand] != kNone) last_uses[bases[operand]] = place;
    }
    operations.push_back(value);
    last_uses.push_back(place);
    places.push_back(place);
    depths.push_back(0);
    bases.push_back(place);
  }
}

// Whether no regrouping crosses the operation, so that a cut there loses
// little.
bool StopsAlgebra(const Node& node) {
  constexpr Function kArithmetic[] = {Function::kAdd, Function::kSubtract,
                                      Function::kMultiply, Function::kDivide,
                                      Function::kNegate};
  const auto* map = node.As<ir::Elementwise>();
  return node.As<ir::Keep>() ||
         (map != nullptr &&
          std::ranges::count(kArithmetic, map->function) == 0);
}

// Where each part ends.
std::vector<int> ChooseCuts(const Program& program, const Sequence& sequence,
                            int max_operations) {
  const int size = sequence.operations.size();
  std::vector<int> deaths(size);
  for (const int last_use : sequence.last_uses) ++deaths[last_use];
  std::vector<int> penalties;  // For a cut after each place.
  for (int place = 0, live = 0; place < size; ++place) {
    live += 1 - deaths[place];
    const Node& last = program.nodes[sequence.operations[place]];
    penalties.push_back(2 * live + (StopsAlgebra(last) ? 0 : 1));
  }

  // From the end, so that it is not the part with the outputs that is small.
  std::vector<int> cuts = {size};
  for (int end = size; end > max_operations; end = cuts.back()) {
    const auto first = penalties.begin() + end - max_operations - 1;
    const auto best = std::min_element(first, first + 2 * max_operations / 3);
    cuts.push_back(best - penalties.begin() + 1);
  }
  return {cuts.rbegin(), cuts.rend()};
}

// The operations from place `begin` to `end`, as a program of their own.
class Part {
 public:
  // `whole` has the new value `replaced[v]` of each earlier value v.
  Part(const Program& program, const Sequence& sequence, int begin, int end,
       Builder& whole, std::vector<ValueId>& replaced)
      : program_(program),
        sequence_(sequence),
        begin_(begin),
        whole_(whole),
        replaced_(replaced) {
    for (int place = begin; place < end; ++place) {
      const ValueId value = sequence.operations[place];
      values_.push_back(CopyNode(value));
      if (sequence.last_uses[place] >= end || sequence.is_output[value]) {
        results_.push_back(value);
        outputs_.push_back(values_.back());
      }
    }
  }

  Program Extracted() const { return builder_.Finish(outputs_); }

  // Appends an equivalent of Extracted() to the whole.
  void Splice(const Program& part) {
    std::vector<ValueId> spliced;
    for (const Node& node : part.nodes) {
      ir::ValueIds operands = node.operands;
      for (ValueId& operand : operands) operand = spliced[operand];
      const auto* input = node.As<ir::Input>();
      spliced.push_back(input != nullptr
                            ? arguments_[input->index]
                            : whole_.Emit(node.op, operands, node.origin));
    }
    for (size_t i = 0; i < results_.size(); ++i) {
      const ValueId value = spliced[part.outputs[i]];
      replaced_[results_[i]] = value;
      whole_.SetName(value, program_.nodes[results_[i]].origin.name);
    }
  }

 private:
  ValueId CopyNode(ValueId value) {
    const Node& node = program_.nodes[value];
    ir::ValueIds operands = node.operands;
    for (ValueId& operand : operands) operand = CopyOperand(operand);
    return builder_.Emit(node.op, operands, node.origin);
  }

  ValueId CopyOperand(ValueId value) {
    const int place = sequence_.places[value];
    if (place >= begin_) return values_[place - begin_];
    if (place == kNone && IsView(program_.nodes[value])) {
      return CopyNode(value);
    }
    return CopyFromWhole(replaced_[value], kMaxCopiedViews);
  }

  // An earlier part may now end in views, which this one might cancel.
  ValueId CopyFromWhole(ValueId value, int max_views) {
    const Node& node = whole_.node(value);
    if (node.operands.empty() && !node.As<ir::Input>())
      return builder_.Emit(node.op, {}, node.origin);
    if (IsView(node) && max_views > 0) {
      return builder_.Emit(node.op,
                           {CopyFromWhole(node.operands[0], max_views - 1)},
                           node.origin);
    }
    const auto [parameter, is_new] = parameters_.try_emplace(value);
    if (is_new) {
      const auto& [position, name] = node.origin;
      arguments_.push_back(value);
      parameter->second = *builder_.AddParameter(
          {name.empty() ? absl::StrCat("t", value) : name, node.type},
          position);
    }
    return parameter->second;
  }

  const Program& program_;
  const Sequence& sequence_;
  const int begin_;
  Builder& whole_;
  std::vector<ValueId>& replaced_;

  Builder builder_;
  std::vector<ValueId> values_;     // By place, from `begin_`.
  std::vector<ValueId> arguments_;  // By parameter, in the whole,
  absl::flat_hash_map<ValueId, ValueId> parameters_;  // and back.
  std::vector<ValueId> results_;  // What later parts need, in `program_`
  std::vector<ValueId> outputs_;  // and here.
};

}  // namespace

int CountOperations(const Program& program) {
  return Sequence(program).operations.size();
}

Program Reorder(const Program& program, OperandOrder order) {
  std::vector<int> depths;
  for (const Node& node : program.nodes) {
    int depth = 0;
    for (const ValueId operand : node.operands) {
      depth = std::max(depth, depths[operand] + !IsView(node));
    }
    depths.push_back(depth);
  }
  const int sign = order == OperandOrder::kDeepFirst ? -1 : 1;
  const auto urgency = [&](ValueId v) {
    return std::pair(sign * depths[v], v);
  };

  Builder builder(program.parameters);
  std::vector<ValueId> moved(program.nodes.size(), kNone);
  std::vector<ValueId> stack(program.outputs.rbegin(), program.outputs.rend());
  while (!stack.empty()) {
    const Node& node = program.nodes[stack.back()];
    ir::ValueIds operands;
    ir::ValueIds missing;
    for (const ValueId operand : node.operands) {
      operands.push_back(moved[operand]);
      if (moved[operand] == kNone) missing.push_back(operand);
    }
    if (missing.empty()) {
      moved[stack.back()] = builder.Emit(node.op, operands, node.origin);
      stack.pop_back();
    } else {
      stack.push_back(std::ranges::min(missing, {}, urgency));
    }
  }
  std::vector<ValueId> outputs = program.outputs;
  for (ValueId& output : outputs) output = moved[output];
  return builder.Finish(outputs, program.num_printed);
}

absl::StatusOr<Program> MapParts(
    const Program& program, int max_operations,
    absl::FunctionRef<absl::StatusOr<Program>(const Program&)> optimize) {
  Builder whole(program.parameters);
  std::vector<ValueId> replaced;
  replaced.reserve(program.nodes.size());
  for (const Node& node : program.nodes) {
    replaced.push_back(
        node.operands.empty() ? whole.Emit(node.op, {}, node.origin) : kNone);
  }

  const Sequence sequence(program);
  int begin = 0;
  for (const int end : ChooseCuts(program, sequence, max_operations)) {
    Part part(program, sequence, begin, end, whole, replaced);
    YOLK_ASSIGN_OR_RETURN(const Program optimized, optimize(part.Extracted()));
    part.Splice(optimized);
    begin = end;
  }

  std::vector<ValueId> outputs = program.outputs;
  for (ValueId& output : outputs) output = replaced[output];
  return whole.Finish(outputs, program.num_printed);
}

}  // namespace yolk::optimizer
