#include "ir/control/text/outline.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "support/overloaded.h"

namespace yolk::ir::text {
namespace {

// What follows an early exit moves into the other arm, and so one level deeper,
// this many times. Flags then keep the text flat.
constexpr int kMostNestedExits = 12;

using Labels = std::set<Label>;
using Sequence = std::vector<const Statement*>;
using Rest = absl::Span<const Statement* const>;

Sequence Joined(const Statements& first, Rest rest = {}) {
  Sequence sequence;
  for (const Statement& statement : first) sequence.push_back(&statement);
  sequence.insert(sequence.end(), rest.begin(), rest.end());
  return sequence;
}

bool EndsInExit(const Statements& body) {
  return !body.empty() && (std::holds_alternative<Jump>(body.back().kind) ||
                           std::holds_alternative<Fail>(body.back().kind));
}

bool EndsInExit(const Clauses& body) {
  return !body.empty() &&
         (body.back().As<Leave>() || body.back().As<const Fail*>());
}

// Of those that belong to the loop around `body`.
int Count(const Clauses& body, Leave which) {
  int count = 0;
  for (const Clause& clause : body) {
    if (const auto* leave = clause.As<Leave>()) {
      count += *leave == which;
    } else if (const auto* branch = clause.As<Branch>()) {
      count += Count(branch->then, which) + Count(branch->otherwise, which);
    } else if (const auto* repeat = clause.As<Repeat>()) {
      count += Count(repeat->otherwise, which);
    }
  }
  return count;
}

// Puts an arm that exits first, so that the other needs no `else`.
void AppendBranch(Branch branch, Clauses& out) {
  const bool exits_sooner = EndsInExit(branch.otherwise) &&
                            (!EndsInExit(branch.then) ||
                             branch.otherwise.size() < branch.then.size());
  if (branch.then.empty() || exits_sooner) {
    std::swap(branch.then, branch.otherwise);
    branch.negated = !branch.negated;
  }
  Clauses after;
  if (EndsInExit(branch.then)) std::swap(after, branch.otherwise);
  out.push_back({std::move(branch)});
  std::ranges::move(after, std::back_inserter(out));
}

// If a loop's only way out is a test at its top, takes from that test what it
// does before it breaks. That may as well follow the loop, which is then a
// plain `while`.
Clauses TakeEpilogue(Repeat& loop) {
  const auto first = std::ranges::find_if(
      loop.body, [](const Clause& x) { return !x.As<const Compute*>(); });
  Branch* test =
      first == loop.body.end() ? nullptr : std::get_if<Branch>(&first->kind);
  if (loop.range || test == nullptr || test->then.empty() ||
      !test->then.back().As<Leave>() ||
      Count(test->then, Leave::kContinue) > 0 ||
      Count(loop.body, Leave::kBreak) > 1) {
    return {};
  }
  Clauses epilogue = std::exchange(test->then, {{Leave::kBreak}});
  epilogue.pop_back();
  return epilogue;
}

// Each Add appends to `out`. It is told the label, if any, that control comes
// to by simply going on, and returns those whose flags may then be set.
class Outliner {
 public:
  Outliner(const Procedure& procedure, bool loops_have_else)
      : loops_have_else_(loops_have_else),
        outline_{.variables = procedure.variables} {
    AddAll(Joined(procedure.body), std::nullopt, outline_.body);
  }

  Outline Take() && { return std::move(outline_); }

 private:
  using Next = std::optional<Label>;

  // The innermost loop, or the procedure's body.
  struct Frame {
    Next on_continue;
    Next on_break;
    Labels blocks;    // That are open within it.
    Labels escaping;  // For which it is broken with a flag set.
  };

  Labels AddAll(Rest rest, Next next, Clauses& out) {
    Labels raised;
    Clauses* guarded = &out;
    while (!rest.empty()) {
      const Statement& statement = *rest.front();
      rest.remove_prefix(1);
      const Labels more = Add(statement, rest, next, *guarded);
      raised.insert(more.begin(), more.end());
      if (more.empty() || rest.empty()) continue;
      if (rest.size() == 1 && next && After(rest, next) == next) break;
      guarded = &out;
      for (const Label label : raised) {
        guarded->push_back({Branch{FlagOf(label), /*negated=*/true}});
        guarded = &std::get<Branch>(guarded->back().kind).then;
      }
    }
    return raised;
  }

  // It may take the `rest` into an `else`.
  Labels Add(const Statement& statement, Rest& rest, Next next, Clauses& out) {
    return std::visit(
        Overloaded{
            [&](const If& x) { return AddIf(x, rest, next, out); },
            [&](const Loop& x) { return AddLoop(x, rest, next, out); },
            [&](const Block& x) { return AddBlock(x, After(rest, next), out); },
            [&](const Jump& x) {
              rest = {};
              return AddJump(Resolved(x.label), next, /*is_flagged=*/false,
                             out);
            },
            [&](const auto& leaf) {
              out.push_back({&leaf});
              return Labels{};
            }},
        statement.kind);
  }

  Labels AddIf(const If& branch, Rest& rest, Next next, Clauses& out) {
    const bool then_exits = EndsInExit(branch.then);
    const bool nests =
        (then_exits || EndsInExit(branch.otherwise)) &&
        nested_exits_ < kMostNestedExits && next != frame_.on_continue &&
        next != frame_.on_break && After(rest, next) != next &&
        (JumpsTo(branch.then, next) || JumpsTo(branch.otherwise, next));
    const Rest moved = nests ? std::exchange(rest, {}) : Rest();
    next = After(rest, next);
    Branch result = {branch.condition};
    nested_exits_ += nests;
    Labels raised = AddAll(Joined(branch.then, then_exits ? Rest() : moved),
                           next, result.then);
    raised.merge(AddAll(Joined(branch.otherwise, then_exits ? moved : Rest()),
                        next, result.otherwise));
    nested_exits_ -= nests;
    AppendBranch(std::move(result), out);
    return raised;
  }

  Labels AddBlock(const Block& block, Next next, Clauses& out) {
    if (next) {
      synonyms_[block.label] = *next;
      return AddAll(Joined(block.body), next, out);
    }
    const size_t start = out.size();
    frame_.blocks.insert(block.label);
    Labels raised = AddAll(Joined(block.body), block.label, out);
    frame_.blocks.erase(block.label);
    raised.erase(block.label);
    ClearFlag(block.label, out, start);
    return raised;
  }

  Labels AddLoop(const Loop& loop, Rest& rest, Next next, Clauses& out) {
    const bool has_else = loops_have_else_ && After(rest, next) != next &&
                          JumpsTo(loop.body, next);
    const Rest otherwise = has_else ? std::exchange(rest, {}) : Rest();
    next = After(rest, next);
    Repeat result = {loop.range};
    Frame outer = std::exchange(frame_, {loop.label, next});
    AddAll(Joined(loop.body), loop.label, result.body);
    const Labels escaping = std::exchange(frame_, std::move(outer)).escaping;
    ClearFlag(loop.label, result.body, 0);
    Labels raised = AddAll(otherwise, next, result.otherwise);
    Clauses epilogue = TakeEpilogue(result);
    out.push_back({std::move(result)});
    std::ranges::move(epilogue, std::back_inserter(out));
    for (const Label label : escaping) {
      Branch test = {FlagOf(label)};
      raised.merge(AddJump(label, next, /*is_flagged=*/true, test.then));
      if (!test.then.empty()) out.push_back({std::move(test)});
    }
    return raised;
  }

  Labels AddJump(Label label, Next next, bool is_flagged, Clauses& out) {
    if (label == next) return {};
    if (label == frame_.on_continue) {
      out.push_back({Leave::kContinue});
      return {};
    }
    if (label != frame_.on_break) {
      if (!is_flagged) out.push_back({SetFlag{FlagOf(label), true}});
      if (frame_.blocks.contains(label)) return {label};
      frame_.escaping.insert(label);
    }
    out.push_back({Leave::kBreak});
    return {};
  }

  // The label that control comes to after a statement that `rest` follows.
  Next After(Rest rest, Next next) const {
    if (rest.empty()) return next;
    const auto* jump = std::get_if<Jump>(&rest.front()->kind);
    return jump ? Next(Resolved(jump->label)) : std::nullopt;
  }

  bool JumpsTo(const Statements& body, Next label) const {
    const auto jumps = Overloaded{
        [&](const Jump& x) { return Resolved(x.label) == label; },
        [&](const If& x) {
          return JumpsTo(x.then, label) || JumpsTo(x.otherwise, label);
        },
        [&](const Block& x) { return JumpsTo(x.body, label); },
        [&](const Loop& x) { return JumpsTo(x.body, label); },
        [](const auto&) { return false; }};
    return std::ranges::any_of(
        body, [&](const Statement& x) { return std::visit(jumps, x.kind); });
  }

  Label Resolved(Label label) const {
    const auto found = synonyms_.find(label);
    return found == synonyms_.end() ? label : found->second;
  }

  VariableId FlagOf(Label label) {
    const auto [entry, is_new] =
        flags_.try_emplace(label, outline_.variables.size());
    if (is_new) outline_.variables.push_back({"done", {DType::kBool, {}}});
    return entry->second;
  }

  void ClearFlag(Label label, Clauses& out, size_t at) {
    if (!flags_.contains(label)) return;
    out.insert(out.begin() + at, {SetFlag{FlagOf(label), false}});
  }

  const bool loops_have_else_;
  Outline outline_;
  Frame frame_;
  int nested_exits_ = 0;
  // Of blocks that end just where control goes to another label.
  absl::flat_hash_map<Label, Label> synonyms_;
  absl::flat_hash_map<Label, VariableId> flags_;
};

}  // namespace

Outline MakeOutline(const Procedure& procedure, bool loops_have_else) {
  return Outliner(procedure, loops_have_else).Take();
}

bool IsExitTest(const Branch& branch) {
  return branch.otherwise.empty() && branch.then.size() == 1 &&
         branch.then[0].As<Leave>() &&
         *branch.then[0].As<Leave>() == Leave::kBreak;
}

}  // namespace yolk::ir::text
