// The terms among a rule's facts become the clauses of a multi-pattern. Its
// primitives and its actions run for each match, on a row of slots that starts
// with the match's bindings.

#include "bench/egglog/query.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "bench/egglog/database.h"
#include "egraph/graph.h"
#include "egraph/internal/sexpr.h"
#include "egraph/node.h"
#include "egraph/pattern.h"
#include "egraph/rule.h"
#include "support/status_macros.h"

namespace yolk::egglog {
namespace {

using egraph::Clause;
using egraph::Match;
using egraph::Op;
using egraph::Pattern;
using egraph::Rule;
using egraph::Yield;
using egraph::internal::Items;

using Slots = absl::InlinedVector<ClassId, 16>;

// Linking the clauses takes time that is cubic in their number.
constexpr int kMaxClauses = 256;

struct Instruction {
  enum Kind {
    kLet,     // Puts the value in a new slot. Without one, the rule has failed.
    kBind,    // The same, but without a value this is just no match.
    kFilter,  // It is a match only if the value is that in `slot`.
    kUnion,   // Equates the value with that in `slot`.
    kPanic,
  };

  Kind kind;
  Sexpr where;
  Pattern expression;
  std::vector<int> inputs;  // The slot of each of its variables.
  int slot = 0;
};

// Returns whether it got to the end.
absl::StatusOr<bool> Run(absl::Span<const Instruction> instructions,
                         Database& database, Slots& slots, Yield& yield) {
  Slots bindings;
  for (const Instruction& instruction : instructions) {
    bindings.clear();
    for (const int slot : instruction.inputs) bindings.push_back(slots[slot]);
    const std::optional<ClassId> value =
        database.Evaluate(instruction.expression, bindings);
    if (instruction.kind == Instruction::kPanic) {
      return database.Failure(instruction.where,
                              absl::StrCat("panic: ", instruction.where.head));
    }
    if (instruction.kind == Instruction::kFilter) {
      if (value != slots[instruction.slot]) return false;
    } else if (!value.has_value()) {
      if (instruction.kind == Instruction::kBind) return false;
      return database.Failure(instruction.where,
                              "a primitive here has no result");
    } else if (instruction.kind == Instruction::kUnion) {
      yield.Equate(slots[instruction.slot], *value);
    } else {
      slots.push_back(*value);
    }
  }
  return true;
}

Slots SlotsOf(const Match& match) {
  Slots slots(match.bindings.begin(), match.bindings.end());
  slots.push_back(match.root);
  return slots;
}

// Takes the facts, then Link, then the actions.
class Compiler {
 public:
  explicit Compiler(Database& database) : database_(database) {}

  absl::Status AddFacts(absl::Span<const Form> facts) {
    for (const Form fact : facts) {
      const bool is_equation = fact.back().head == "=";
      YOLK_RETURN_IF_ERROR(
          AddEquation(is_equation ? Items(fact) : std::vector{fact}));
    }
    return absl::OkStatus();
  }

  // Orders the facts, and gives each of their variables a slot.
  absl::StatusOr<egraph::RuleSpec<>> Link() {
    if (clauses_.empty()) {  // Such a rule matches once.
      YOLK_ASSIGN_OR_RETURN(const std::optional<Op> unit,
                            database_.Resolve({}));
      database_.graph().Add(*unit);
      clauses_.push_back({NewVariable(), Pattern(*unit)});
    }
    // A left side has no name for its root, so it must need none.
    const std::string root = clauses_[0].variable;
    const bool is_named =
        std::ranges::count(clauses_, root, &Clause::variable) > 1 ||
        std::ranges::any_of(clauses_, [&](const Clause& clause) {
          return clause.pattern.IndexOf(root).has_value();
        });
    egraph::RuleSpec<> spec = {
        .lhs = is_named ? Pattern::Variable(root) : clauses_[0].pattern,
        .reads = egraph::Reads::kData};
    if (!is_named) clauses_.erase(clauses_.begin());
    for (const std::string& name : spec.lhs.variables()) Mention(name);
    while (!clauses_.empty()) {
      const auto next = std::ranges::max_element(
          clauses_, {},
          [&](const Clause& clause) { return Anchoring(clause); });
      Mention(next->variable);
      for (const std::string& name : next->pattern.variables()) Mention(name);
      spec.clauses.push_back(std::move(*next));
      clauses_.erase(next);
    }
    names_.push_back(root);
    root_slot_ = names_.size() - 1;
    YOLK_RETURN_IF_ERROR(LinkCalls());
    return spec;
  }

  absl::Status AddAction(Form action) {
    const absl::string_view name = action.back().head;
    const std::vector<Form> items = Items(action);
    if (name == "let" && items.size() == 2) {
      return AddLet(std::string(items[0].back().head), items[1]);
    }
    if (name == "union" && items.size() == 2) {
      YOLK_RETURN_IF_ERROR(AddLet(NewVariable(), items[0]));
      return AddInstruction(Instruction::kUnion, items[1], names_.size() - 1);
    }
    if (name == "panic" && items.size() == 1) {
      return AddInstruction(Instruction::kPanic, items[0]);
    }
    return AddLet(NewVariable(), action);
  }

  absl::Status AddLet(std::string name, Form term) {
    YOLK_RETURN_IF_ERROR(AddInstruction(Instruction::kLet, term));
    names_.push_back(std::move(name));
    return absl::OkStatus();
  }

  absl::Status AddUnionWithRoot(Form term) {
    return AddInstruction(Instruction::kUnion, term, root_slot_);
  }

  const std::vector<Instruction>& instructions() const { return instructions_; }
  int root_slot() const { return root_slot_; }

 private:
  // Forms, each with a variable that it must equal.
  using Pending = std::vector<std::pair<std::string, Form>>;

  // A fact that is computed rather than searched for.
  struct Call {
    std::string variable;
    Pattern expression;
    Sexpr where;
  };

  // No program can spell its name.
  std::string NewVariable() { return absl::StrCat(" ", variables_++); }

  // Requires each of `sides` to equal one variable.
  absl::Status AddEquation(const std::vector<Form>& sides) {
    std::string variable = NewVariable();
    for (const Form side : sides) {
      YOLK_ASSIGN_OR_RETURN(const std::optional<Op> op,
                            database_.Resolve(side.back()));
      if (!op.has_value() && side.back().head != "_") {
        variable = std::string(side.back().head);
      }
    }
    Pending pending;
    for (const Form side : sides) pending.emplace_back(variable, side);
    for (int i = 0; i < std::ssize(pending); ++i) {
      const auto [name, form] = pending[i];
      if (form.back().head == name || form.back().head == "_") continue;
      if (std::ssize(clauses_) + std::ssize(calls_) == kMaxClauses) {
        return database_.Error(form.back(), "too many facts");
      }
      YOLK_RETURN_IF_ERROR(AddLayer(name, form, pending));
    }
    return absl::OkStatus();
  }

  // Takes the top of `form`, down to where terms give way to primitives or
  // primitives to terms. What is below goes to `pending`.
  absl::Status AddLayer(const std::string& variable, Form form,
                        Pending& pending) {
    struct Piece {
      std::optional<Op> op;
      int arity;
      std::string variable;
    };
    std::vector<Piece> pieces;  // Parents first.
    bool is_term = false;
    for (Form rest = form; !rest.empty();) {
      const Sexpr& sexpr = rest.back();
      YOLK_ASSIGN_OR_RETURN(const std::optional<Op> op,
                            database_.Resolve(sexpr));
      const bool is_plain = !op || op->code<Kind>() == Kind::kLiteral;
      if (pieces.empty()) is_term = !is_plain && !IsCall(*op);
      if (!is_plain && IsCall(*op) == is_term) {
        pieces.push_back({.variable = NewVariable()});
        pending.emplace_back(pieces.back().variable, rest.last(sexpr.size));
        rest.remove_suffix(sexpr.size);
        continue;
      }
      pieces.push_back(
          {op, sexpr.arity,
           sexpr.head == "_" ? NewVariable() : std::string(sexpr.head)});
      rest.remove_suffix(1);
    }
    Pattern::Builder builder;
    std::ranges::reverse(pieces);
    for (const Piece& piece : pieces) {
      if (piece.op.has_value()) {
        builder.PushOp(*piece.op, piece.arity);
      } else {
        builder.PushVariable(piece.variable);
      }
    }
    if (is_term) {
      clauses_.push_back({variable, std::move(builder).Finish()});
    } else {
      calls_.push_back({variable, std::move(builder).Finish(), form.back()});
    }
    return absl::OkStatus();
  }

  // It is quickest to search in a known class, and next above one.
  int Anchoring(const Clause& clause) const {
    if (SlotOf(clause.variable).has_value()) return 2;
    return std::ranges::any_of(
        clause.pattern.variables(),
        [&](const std::string& name) { return SlotOf(name).has_value(); });
  }

  absl::Status LinkCalls() {
    const auto is_ready = [&](const Call& call) {
      return std::ranges::all_of(
          call.expression.variables(),
          [&](const std::string& name) { return SlotOf(name).has_value(); });
    };
    while (!calls_.empty()) {
      // Either of two variables may define the other.
      for (Call& call : calls_) {
        if (!call.expression.is_variable() || is_ready(call)) continue;
        std::string other = call.expression.variables()[0];
        call.expression = Pattern::Variable(call.variable);
        call.variable = std::move(other);
      }
      auto next = std::ranges::find_if(calls_, is_ready);
      if (next == calls_.end()) next = calls_.begin();  // For its error.
      const std::optional<int> slot = SlotOf(next->variable);
      YOLK_RETURN_IF_ERROR(AddInstruction(
          {.kind = slot ? Instruction::kFilter : Instruction::kBind,
           .where = next->where,
           .expression = next->expression,
           .slot = slot.value_or(0)}));
      Mention(next->variable);
      calls_.erase(next);
    }
    return absl::OkStatus();
  }

  absl::Status AddInstruction(Instruction::Kind kind, Form term, int slot = 0) {
    // The outermost first, so that an unsupported command is named as such.
    YOLK_RETURN_IF_ERROR(database_.Resolve(term.back()).status());
    Pattern::Builder builder;
    for (const Sexpr& sexpr : term) {
      YOLK_ASSIGN_OR_RETURN(const std::optional<Op> op,
                            database_.Resolve(sexpr));
      if (op.has_value()) {
        builder.PushOp(*op, sexpr.arity);
      } else {
        builder.PushVariable(sexpr.head);
      }
    }
    return AddInstruction({.kind = kind,
                           .where = term.back(),
                           .expression = std::move(builder).Finish(),
                           .slot = slot});
  }

  absl::Status AddInstruction(Instruction instruction) {
    for (const std::string& name : instruction.expression.variables()) {
      const std::optional<int> slot = SlotOf(name);
      if (!slot.has_value()) {
        return database_.Error(instruction.where,
                               absl::StrCat("'", name, "' is undefined"));
      }
      instruction.inputs.push_back(*slot);
    }
    instructions_.push_back(std::move(instruction));
    return absl::OkStatus();
  }

  std::optional<int> SlotOf(const std::string& name) const {
    const auto found = std::ranges::find(names_, name);
    if (found == names_.end()) return std::nullopt;
    return found - names_.begin();
  }
  void Mention(const std::string& name) {
    if (!SlotOf(name).has_value()) names_.push_back(name);
  }

  Database& database_;
  int variables_ = 0;
  std::vector<Clause> clauses_;
  std::vector<Call> calls_;
  std::vector<std::string> names_;  // By slot.
  int root_slot_ = 0;
  std::vector<Instruction> instructions_;
};

absl::StatusOr<Rule> Finish(egraph::RuleSpec<> spec, const Compiler& compiler,
                            Database& database, absl::Status& failure) {
  const std::vector<Instruction>& instructions = compiler.instructions();
  // A plain right side lets the library apply the matches in batches.
  if (instructions.size() == 1 && instructions[0].kind == Instruction::kUnion &&
      std::ranges::count(instructions[0].inputs, compiler.root_slot()) == 0 &&
      std::ranges::none_of(instructions[0].expression.elements(), IsCall,
                           &Pattern::Element::op)) {
    spec.rhs = instructions[0].expression;
  } else {
    spec.compute = [instructions, &database, &failure](egraph::Graph& /*graph*/,
                                                       const Match& match,
                                                       Yield& yield) {
      Slots slots = SlotsOf(match);
      if (failure.ok())
        failure = Run(instructions, database, slots, yield).status();
    };
  }
  return Rule::Create(std::move(spec));
}

// Returns the last slot.
absl::StatusOr<ClassId> RunOnce(const Compiler& compiler, Database& database) {
  Slots slots;
  Yield yield(0);
  YOLK_RETURN_IF_ERROR(
      Run(compiler.instructions(), database, slots, yield).status());
  for (const Yield::Equality& equality : yield.equalities()) {
    database.graph().Merge(equality.matched, equality.built);
  }
  return slots.back();
}

}  // namespace

absl::StatusOr<Rule> CompileRule(absl::Span<const Form> facts,
                                 absl::Span<const Form> actions,
                                 Database& database, absl::Status& failure) {
  Compiler compiler(database);
  YOLK_RETURN_IF_ERROR(compiler.AddFacts(facts));
  YOLK_ASSIGN_OR_RETURN(egraph::RuleSpec<> spec, compiler.Link());
  for (const Form action : actions) {
    YOLK_RETURN_IF_ERROR(compiler.AddAction(action));
  }
  return Finish(std::move(spec), compiler, database, failure);
}

absl::StatusOr<Rule> CompileRewrite(Form from, Form to,
                                    absl::Span<const Form> facts,
                                    Database& database, absl::Status& failure) {
  YOLK_ASSIGN_OR_RETURN(const std::optional<Op> top,
                        database.Resolve(from.back()));
  if (!top.has_value() || top->code<Kind>() == Kind::kLiteral || IsCall(*top)) {
    return database.Error(from.back(), "a left side must be a term");
  }
  Compiler compiler(database);
  YOLK_RETURN_IF_ERROR(compiler.AddFacts({from}));
  YOLK_RETURN_IF_ERROR(compiler.AddFacts(facts));
  YOLK_ASSIGN_OR_RETURN(egraph::RuleSpec<> spec, compiler.Link());
  YOLK_RETURN_IF_ERROR(compiler.AddUnionWithRoot(to));
  return Finish(std::move(spec), compiler, database, failure);
}

absl::StatusOr<bool> Holds(absl::Span<const Form> facts, Database& database) {
  Compiler compiler(database);
  YOLK_RETURN_IF_ERROR(compiler.AddFacts(facts));
  YOLK_ASSIGN_OR_RETURN(egraph::RuleSpec<> spec, compiler.Link());
  spec.compute = [](egraph::Graph&, const Match&, Yield&) {};
  YOLK_ASSIGN_OR_RETURN(const Rule rule, Rule::Create(std::move(spec)));
  database.graph().Rebuild();
  bool found = false;
  rule.Search(database.graph(), [&](const Match& match) {
    Slots slots = SlotsOf(match);
    Yield yield(match.root);
    found =
        Run(compiler.instructions(), database, slots, yield).value_or(false);
    return !found;
  });
  return found;
}

absl::StatusOr<ClassId> AddTerm(Form term, Database& database) {
  Compiler compiler(database);
  YOLK_RETURN_IF_ERROR(compiler.AddLet("", term));
  return RunOnce(compiler, database);
}

absl::Status Perform(Form action, Database& database) {
  Compiler compiler(database);
  YOLK_RETURN_IF_ERROR(compiler.AddAction(action));
  return RunOnce(compiler, database).status();
}

}  // namespace yolk::egglog
