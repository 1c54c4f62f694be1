#include "ir/control/finish/emit.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/control/sizes.h"

namespace yolk::ir::control {
namespace {

class ComputeBuilder {
 public:
  explicit ComputeBuilder(const std::vector<Variable>& variables)
      : variables_(variables) {}

  Builder& values() { return builder_; }

  void Bind(const SizeBinding& size) {
    sizes_.emplace(size.symbol, size.variable);
  }

  ValueId Load(Place place, const Type& type) {
    if (!place.window) {
      const auto [known, is_new] =
          wholes_.emplace(std::pair(place.variable, type), builder_.size());
      if (!is_new) return known->second;
    }
    const ValueId value =
        *builder_.AddParameter({variables_[place.variable].name, type});
    compute_.inputs.push_back(std::move(place));
    return value;
  }

  void Store(Place place, ValueId value) {
    compute_.outputs.push_back(std::move(place));
    outputs_.push_back(value);
  }

  void AppendTo(Statements& statements, Position position) && {
    if (outputs_.empty()) return;
    compute_.program = builder_.Finish(outputs_);
    if (!sizes_.empty()) {
      const Symbols mentioned = SymbolsOf(compute_);
      for (const auto& [symbol, variable] : sizes_) {
        if (mentioned.contains(symbol))
          compute_.sizes.push_back({symbol, variable});
      }
    }
    statements.push_back({std::move(compute_), position});
  }

 private:
  const std::vector<Variable>& variables_;
  Builder builder_;
  absl::flat_hash_map<std::pair<VariableId, Type>, ValueId> wholes_;
  std::map<Symbol, VariableId> sizes_;
  std::vector<ValueId> outputs_;
  Compute compute_;
};

class Emitter {
 public:
  Emitter(const Ssa& ssa, const FlowGraph& graph, const Code& code,
          Variables variables)
      : ssa_(ssa),
        values_(ssa.values),
        graph_(graph),
        code_(code),
        variables_(std::move(variables)),
        in_program_(code.instructions.size()) {}

  Procedure Run() && {
    Procedure procedure = {
        .num_parameters = static_cast<int>(ssa_.parameters.size()),
        .body = Region(ssa_.body, 0)};
    std::map<Symbol, VariableId> sizes;
    for (const auto& [symbol, parameter] : ssa_.parameter_sizes) {
      sizes.emplace(symbol, parameter);
    }
    Copies copies;
    absl::flat_hash_set<VariableId> taken;
    for (const InstructionId output : code_.outputs) {
      Copy copy = {.from = variables_.of[output], .type = type(output)};
      for (const Symbol& symbol : SymbolsOf(copy.type.shape)) {
        if (!sizes.contains(symbol)) sizes[symbol] = FinalSize(symbol);
        copy.sizes.push_back({symbol, sizes[symbol]});
      }
      if (CanBeResult(output, copy.sizes) && taken.insert(copy.from).second) {
        variables_.list[copy.from].type = copy.type;
        procedure.results.push_back(copy.from);
        continue;
      }
      copy.to = Declare({"", copy.type});
      procedure.results.push_back(copy.to);
      if (kind(output) != Kind::kUnset) copies.push_back(std::move(copy));
    }
    Append(copies, {}, procedure.body);
    for (const auto& [symbol, variable] : sizes) {
      procedure.sizes.push_back({symbol, variable});
    }
    procedure.variables = std::move(variables_.list);
    return procedure;
  }

 private:
  const Instruction& at(InstructionId id) const {
    return code_.instructions[id];
  }
  Kind kind(InstructionId id) const { return values_.kind(at(id).value); }
  const Type& type(InstructionId id) const {
    return values_.type(at(id).value);
  }

  VariableId Declare(Variable variable) {
    variables_.list.push_back(std::move(variable));
    return variables_.list.size() - 1;
  }

  // If no path gets to the end, any variable will do.
  VariableId FinalSize(const Symbol& symbol) {
    const auto size = code_.output_sizes.find(symbol);
    return size != code_.output_sizes.end() ? variables_.of[size->second]
                                            : Declare({"", {DType::kI64, {}}});
  }

  // A result whose sizes the caller knows lives in the caller's buffer, so its
  // variable must never hold an array of another size.
  bool CanBeResult(InstructionId output,
                   const std::vector<SizeBinding>& sizes) const {
    const auto is_late = [&](const SizeBinding& size) {
      return size.variable >= std::ssize(ssa_.parameters);
    };
    return kind(output) != Kind::kParameter && kind(output) != Kind::kCounter &&
           (!variables_.changes_type[variables_.of[output]] ||
            std::ranges::any_of(sizes, is_late));
  }

  // `steps` begin with `block`.
  Statements Region(const Steps& steps, BlockId block) {
    Statements statements;
    AppendBlock(block, statements);
    AppendSteps(steps, block, statements);
    return statements;
  }

  // `block` is the one that control is in, whose code has been written.
  void AppendSteps(const Steps& steps, BlockId block, Statements& statements) {
    for (const Step& step : steps) {
      if (block == kNone) return;
      if (step.kind == Step::kFailIf || step.kind == Step::kRequire) continue;
      if (step.kind == Step::kJump || step.kind == Step::kFail) {
        statements.push_back(step.kind == Step::kJump
                                 ? Statement{Jump{step.label}, step.position}
                                 : Statement{step.failure, step.position});
        return;
      }
      const FlowGraph::Parts& parts = graph_.parts(step);
      if (step.kind == Step::kIf) {
        statements.push_back({If{variables_.of[code_.blocks[block].operands[0]],
                                 Region(step.body, parts.body),
                                 Region(step.otherwise, parts.otherwise)},
                              step.position});
      } else if (step.kind == Step::kLoop) {
        AppendLoop(step, block, statements);
      } else {
        Block inner = {step.label};
        AppendSteps(step.body, block, inner.body);
        statements.push_back({std::move(inner), step.position});
      }
      block = parts.after;
      if (block != kNone) AppendBlock(block, statements);
    }
  }

  void AppendLoop(const Step& step, BlockId entry, Statements& statements) {
    const BlockCode& code = code_.blocks[entry];
    Loop loop = {.label = step.label,
                 .body = Region(step.body, graph_.parts(step).body)};
    if (step.has_range()) {
      const auto bound = [&](int i) -> Bound {
        if (code.operands[i] != kNone) return {variables_.of[code.operands[i]]};
        return {.constant = values_.constant(step.operands[i])->GetInteger(0)};
      };
      const bool is_own = code.counter != kNone && !code.counter_outlives_loop;
      const Node& node = values_.node(step.counter);
      const VariableId counter = is_own
                                     ? variables_.of[code.counter]
                                     : Declare({node.origin.name, node.type});
      loop.range = {counter, bound(0), bound(1), bound(2)};
      if (code.counter_outlives_loop) {
        Statements first;
        Append({{variables_.of[code.counter], counter, node.type}},
               step.position, first);
        loop.body.insert(loop.body.begin(), std::move(first[0]));
      }
    }
    AppendFlags(flags_[graph_[entry].successors[0]], true, statements);
    statements.push_back({std::move(loop), step.position});
  }

  // A kFailIf step, and the first round of its block that it may precede.
  struct Test {
    const Step* step;
    InstructionId condition;
    int round;
  };

  std::vector<Test> TestsOf(BlockId block) const {
    const BlockCode& code = code_.blocks[block];
    std::vector<Test> tests;
    for (const Step* step : graph_[block].tests) {
      if (step->kind != Step::kFailIf) continue;
      const InstructionId condition = code.tests[tests.size()];
      const bool is_early = std::ranges::count(code.size_tests, condition) > 0;
      tests.push_back({step, condition,
                       is_early ? at(condition).round + 1 : code.end_round});
    }
    return tests;
  }

  // Appends, and takes out of `tests`, those that may precede `round`.
  void AppendTests(std::vector<Test>& tests, int round,
                   Statements& statements) const {
    const auto is_due = [&](const Test& test) { return test.round <= round; };
    for (const Test& test : tests) {
      if (!is_due(test)) continue;
      const Step& step = *test.step;
      If branch = {variables_.of[test.condition]};
      (step.fails_on ? branch.then : branch.otherwise)
          .push_back({step.failure, step.position});
      statements.push_back({std::move(branch), step.position});
    }
    std::erase_if(tests, is_due);
  }

  void AppendBlock(BlockId block, Statements& statements) {
    const BlockCode& code = code_.blocks[block];
    std::vector<Test> tests = TestsOf(block);
    for (int round = code.first_round; round < code.end_round;) {
      const BlockId loop = code_.rounds[round].once_in;
      Statements once;
      for (; round < code.end_round && code_.rounds[round].once_in == loop;
           ++round) {
        if (loop == kNone) AppendTests(tests, round, statements);
        AppendRound(round, loop == kNone ? statements : once);
      }
      if (once.empty()) continue;
      const VariableId flag = Declare({"pending", {DType::kBool, {}}});
      const Position position = once[0].position;
      flags_[loop].push_back(flag);
      AppendFlags({flag}, false, once);
      statements.push_back(
          {If{flag, std::move(once), {}, /*saves_repeats=*/true}, position});
    }
    AppendTests(tests, code.end_round, statements);
    if (const Step* exit = graph_[block].exit) {
      Append(variables_.feedings[block].copies, exit->position, statements);
      Append(variables_.feedings[block].rotations, exit->position, statements);
    }
  }

  void AppendFlags(const std::vector<VariableId>& flags, bool truth,
                   Statements& statements) const {
    ComputeBuilder compute(variables_.list);
    for (const VariableId flag : flags) {
      compute.Store({flag},
                    compute.values().Emit(
                        Constant{Tensor::Scalar(DType::kBool, truth)}, {}));
    }
    std::move(compute).AppendTo(statements, {});
  }

  void Append(const Copies& copies, Position position,
              Statements& statements) const {
    ComputeBuilder compute(variables_.list);
    for (const auto& [to, from, type, sizes] : copies) {
      for (const SizeBinding& size : sizes) compute.Bind(size);
      compute.Store({to}, compute.Load({from}, type));
    }
    std::move(compute).AppendTo(statements, position);
  }

  // The window of `id`, in `variable`.
  Place WindowOf(InstructionId id, VariableId variable) const {
    ValueIds indices = at(id).operands;
    indices.resize(values_.operands(at(id).value).size());
    for (InstructionId& index : indices) index = variables_.of[index];
    return {variable, WithIndices(values_.window(at(id).value), indices)};
  }

  ValueId Operand(InstructionId id, int round, ComputeBuilder& compute) const {
    return at(id).round == round ? in_program_[id]
                                 : compute.Load({variables_.of[id]}, type(id));
  }

  void AppendRound(int round, Statements& statements) {
    ComputeBuilder compute(variables_.list);
    Position position;
    for (const InstructionId id : code_.rounds[round].instructions) {
      const Node& node = values_.node(at(id).value);
      if (!position.known()) position = node.origin.position;
      ValueIds operands = at(id).operands;
      operands.resize(values_.operands(at(id).value).size());
      const InstructionId* size = at(id).operands.data() + operands.size();
      for (const Symbol& symbol : values_.symbols(at(id).value)) {
        compute.Bind({symbol, variables_.of[*size++]});
      }
      if (kind(id) == Kind::kWrite) {
        if (at(id).is_stored) StoreWrites(id, compute);
        continue;
      }
      if (kind(id) == Kind::kOperation) {
        for (ValueId& x : operands) x = Operand(x, round, compute);
        in_program_[id] = compute.values().Emit(node.op, operands, node.origin);
      } else {
        in_program_[id] =
            compute.Load(WindowOf(id, variables_.of[operands[0]]), node.type);
      }
      if (at(id).is_stored) compute.Store({variables_.of[id]}, in_program_[id]);
    }
    std::move(compute).AppendTo(statements, position);
  }

  // The run of writes that `last` ends.
  void StoreWrites(InstructionId last, ComputeBuilder& compute) const {
    const int round = at(last).round;
    std::vector<InstructionId> run = {last};
    while (!at(at(run.back()).operands[0]).is_stored) {
      run.push_back(at(run.back()).operands[0]);
    }
    const InstructionId old = at(run.back()).operands[0];
    const VariableId variable = variables_.of[last];
    if (variables_.of[old] != variable && kind(old) != Kind::kUnset) {
      compute.Store({variable}, Operand(old, round, compute));
    }
    std::ranges::reverse(run);
    for (const InstructionId write : run) {
      compute.Store(WindowOf(write, variable),
                    Operand(at(write).operands[1], round, compute));
    }
  }

  const Ssa& ssa_;
  const Values& values_;
  const FlowGraph& graph_;
  const Code& code_;
  Variables variables_;
  std::vector<ValueId> in_program_;  // By instruction: its value in its round.
  // By loop: the flags of what is computed once in it.
  absl::flat_hash_map<BlockId, std::vector<VariableId>> flags_;
};

}  // namespace

Procedure Emit(const Ssa& ssa, const FlowGraph& graph, const Code& code,
               Variables variables) {
  return Emitter(ssa, graph, code, std::move(variables)).Run();
}

}  // namespace yolk::ir::control
