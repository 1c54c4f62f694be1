#include "bench/egglog/interpreter.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "bench/egglog/database.h"
#include "bench/egglog/query.h"
#include "egraph/extract/flat_graph.h"
#include "egraph/graph.h"
#include "egraph/internal/sexpr.h"
#include "egraph/rule.h"
#include "egraph/runner.h"
#include "support/status_macros.h"

namespace yolk::egglog {
namespace {

using egraph::internal::Items;
using Forms = absl::Span<const Form>;

constexpr int kMaxScheduleDepth = 100;

// A list such as (rewrite a b :when c), taken apart.
struct Command {
  explicit Command(Form form) : head(form.back()) {
    std::vector<Form>* into = &arguments;
    for (const Form item : Items(form)) {
      if (absl::StartsWith(item.back().head, ":")) {
        into = &options[item.back().head];
      } else {
        into->push_back(item);
      }
    }
  }

  bool Is(absl::string_view name, size_t least, size_t most) const {
    return head.head == name && arguments.size() >= least &&
           arguments.size() <= most;
  }
  const Sexpr& operator[](int index) const { return arguments[index].back(); }
  // What follows the option, if it is there.
  Forms Option(absl::string_view name) const {
    const auto found = options.find(name);
    return found == options.end() ? Forms() : found->second;
  }

  Sexpr head;
  std::vector<Form> arguments;
  std::map<absl::string_view, std::vector<Form>> options;
};

// Sorts are not checked, so a list of them only has a length.
int Length(const Sexpr& list) { return list.arity + !list.head.empty(); }

class Interpreter {
 public:
  Interpreter(absl::string_view text, std::ostream* log)
      : database_(text), log_(log) {}

  // Returns what the command prints.
  absl::StatusOr<std::string> Execute(Form form) {
    const Command command(form);
    if (command.Is("print-size", 0, 1)) return PrintSizes(command);
    if (command.Is("print-stats", 0, 0)) {
      return absl::StrFormat("%d iterations, %d matches\n", iterations_,
                             matches_);
    }
    if (command.Is("extract", 1, 2)) return Extract(command);
    YOLK_RETURN_IF_ERROR(command.Is("fail", 1, 1)
                             ? ExpectFailure(command.arguments[0])
                             : ExecuteQuietly(form));
    return "";
  }

  Database& database() { return database_; }

 private:
  struct Ruleset {
    std::vector<egraph::Rule> rules;
    std::optional<egraph::Runner> runner;
  };

  absl::Status ExecuteQuietly(Form form) {
    const Command command(form);
    const absl::string_view name = command.head.head;
    if (command.Is("sort", 1, 1)) return absl::OkStatus();
    if (name == "sort") return RefuseSort(command.head);
    if (command.Is("datatype", 1, SIZE_MAX)) {
      return DeclareVariants(Forms(command.arguments).subspan(1));
    }
    if (name == "datatype*") {
      for (const Form datatype : command.arguments) {
        if (datatype.back().head == "sort") return RefuseSort(datatype.back());
        YOLK_RETURN_IF_ERROR(DeclareVariants(Items(datatype)));
      }
      return absl::OkStatus();
    }
    if (command.Is("constructor", 3, 3) || command.Is("relation", 2, 2)) {
      return Declare(command[0], Length(command[1]), command);
    }
    if (command.Is("ruleset", 1, 1)) {
      if (rulesets_.try_emplace(command[0].head).second)
        return absl::OkStatus();
      return database_.Error(command[0], "expected a new name");
    }
    if (command.Is("rule", 2, 2) || command.Is("rewrite", 2, 2) ||
        command.Is("birewrite", 2, 2)) {
      return AddRules(command);
    }
    if (command.Is("let", 2, 2)) {
      YOLK_ASSIGN_OR_RETURN(const ClassId value,
                            AddTerm(command.arguments[1], database_));
      return database_.Define(command[0], value);
    }
    if (command.Is("run", 1, 2)) {
      const int last = command.arguments.size() - 1;
      YOLK_ASSIGN_OR_RETURN(const int64_t times, Number(command[last]));
      return Run(last == 1 ? command[0] : Sexpr(), times, command);
    }
    if (name == "run-schedule") return Repeat(1, command.arguments, 0);
    if (name == "check") {
      YOLK_ASSIGN_OR_RETURN(const bool holds, Holds(Items(form), database_));
      if (holds) return absl::OkStatus();
      return database_.Failure(command.head, "this does not hold");
    }
    return Perform(form, database_);
  }

  absl::Status RefuseSort(const Sexpr& where) const {
    return database_.Error(where, "containers are not supported");
  }

  absl::Status ExpectFailure(Form form) {
    absl::Status status = ExecuteQuietly(form);
    if (status.ok())
      return database_.Failure(form.back(), "this does not fail");
    return absl::IsFailedPrecondition(status) ? absl::OkStatus() : status;
  }

  absl::Status Allow(const Command& command,
                     std::initializer_list<absl::string_view> names) const {
    for (const auto& [name, values] : command.options) {
      if (std::ranges::count(names, name) > 0) continue;
      return database_.Error(
          {.head = name}, absl::StrCat("'", name, "' is not supported here"));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> Number(const Sexpr& word) const {
    int64_t number = 0;
    if (absl::SimpleAtoi(word.head, &number) && number >= 0) return number;
    return database_.Error(word, "expected a number that is not negative");
  }

  absl::Status DeclareVariants(Forms variants) {
    for (const Form form : variants) {
      const Command variant(form);
      YOLK_RETURN_IF_ERROR(
          Declare(variant.head, variant.arguments.size(), variant));
    }
    return absl::OkStatus();
  }

  absl::Status Declare(const Sexpr& name, int arity, const Command& command) {
    YOLK_RETURN_IF_ERROR(Allow(command, {":cost", ":unextractable"}));
    Table table = {name.head, arity, command.head.head == "relation"};
    for (const Form cost : command.Option(":cost")) {
      YOLK_ASSIGN_OR_RETURN(table.cost, Number(cost.back()));
    }
    if (command.options.contains(":unextractable")) {
      table.cost = egraph::kInfiniteCost;
    }
    return database_.Declare(name, table);
  }

  // The default one has an empty name.
  absl::StatusOr<Ruleset*> FindRuleset(const Sexpr& name) {
    if (!name.head.empty() && !rulesets_.contains(name.head)) {
      return database_.Error(name, "unknown ruleset");
    }
    return &rulesets_[name.head];
  }

  // The items of a list of facts or actions.
  absl::StatusOr<std::vector<Form>> List(Form form) const {
    if (form.back().head.empty()) return Items(form);
    return database_.Error(form.back(), "expected a list of lists");
  }

  absl::Status AddRules(const Command& command) {
    YOLK_RETURN_IF_ERROR(Allow(command, {":ruleset", ":name", ":when"}));
    const Forms named = command.Option(":ruleset");
    YOLK_ASSIGN_OR_RETURN(
        Ruleset * ruleset,
        FindRuleset(named.empty() ? Sexpr() : named[0].back()));
    ruleset->runner.reset();
    const auto add = [&](absl::StatusOr<egraph::Rule> rule) {
      if (rule.ok()) ruleset->rules.push_back(*rule);
      return std::move(rule).status();
    };

    const Form first = command.arguments[0];
    const Form second = command.arguments[1];
    std::vector<Form> facts;
    if (command.head.head == "rule") {
      YOLK_RETURN_IF_ERROR(Allow(command, {":ruleset", ":name"}));
      YOLK_ASSIGN_OR_RETURN(facts, List(first));
      YOLK_ASSIGN_OR_RETURN(const std::vector<Form> actions, List(second));
      return add(CompileRule(facts, actions, database_, failure_));
    }
    for (const Form when : command.Option(":when")) {
      YOLK_ASSIGN_OR_RETURN(facts, List(when));
    }
    YOLK_RETURN_IF_ERROR(
        add(CompileRewrite(first, second, facts, database_, failure_)));
    if (command.head.head == "rewrite") return absl::OkStatus();
    return add(CompileRewrite(second, first, facts, database_, failure_));
  }

  // Stops early after a round that changes nothing.
  absl::Status Repeat(int64_t times, Forms schedules, int depth) {
    egraph::Graph& graph = database_.graph();
    graph.Rebuild();
    for (uint32_t epoch = 0;
         times > 0 && std::exchange(epoch, graph.epoch()) != graph.epoch();
         --times) {
      for (const Form schedule : schedules) {
        YOLK_RETURN_IF_ERROR(RunSchedule(Command(schedule), depth + 1));
      }
    }
    return absl::OkStatus();
  }

  absl::Status RunSchedule(const Command& schedule, int depth) {
    const Sexpr& head = schedule.head;
    const Forms parts = schedule.arguments;
    if (depth > kMaxScheduleDepth) {
      return database_.Error(head, "this is nested too deeply");
    }
    if (!head.is_list) return Run(head, 1, schedule);
    if (schedule.Is("run", 0, 1)) {
      return Run(parts.empty() ? Sexpr() : schedule[0], 1, schedule);
    }
    if (head.head == "seq") return Repeat(1, parts, depth);
    if (head.head == "saturate")
      return Repeat(egraph::kUnlimited, parts, depth);
    if (schedule.Is("repeat", 1, SIZE_MAX)) {
      YOLK_ASSIGN_OR_RETURN(const int64_t times, Number(schedule[0]));
      return Repeat(times, parts.subspan(1), depth);
    }
    return database_.Error(head, "expected run, seq, repeat or saturate");
  }

  absl::Status Run(const Sexpr& name, int64_t times, const Command& command) {
    YOLK_RETURN_IF_ERROR(Allow(command, {":until"}));
    YOLK_ASSIGN_OR_RETURN(Ruleset * ruleset, FindRuleset(name));
    if (!ruleset->runner.has_value()) {
      ruleset->runner.emplace(database_.graph(), ruleset->rules);
    }
    const Forms goal = command.Option(":until");
    for (; times > 0; --times) {
      if (!goal.empty()) {
        YOLK_ASSIGN_OR_RETURN(const bool reached, Holds(goal, database_));
        if (reached) break;
      }
      const egraph::Report report = ruleset->runner->Run(
          {.limits = {.iterations = 1, .nodes = egraph::kUnlimited}});
      YOLK_RETURN_IF_ERROR(std::exchange(failure_, absl::OkStatus()));
      for (const egraph::IterationStats& stats : report.iterations) Note(stats);
      if (report.stop_reason == egraph::StopReason::kSaturated) break;
    }
    return absl::OkStatus();
  }

  void Note(const egraph::IterationStats& stats) {
    ++iterations_;
    matches_ += stats.matches;
    if (log_ == nullptr) return;
    *log_ << absl::StreamFormat(
        "%8d nodes %7d classes %9d matches %8d changes "
        "%7.1f ms rewriting %6.1f ms rebuilding\n",
        stats.nodes, stats.classes, stats.matches, stats.changes,
        1e3 * stats.rewrite_seconds, 1e3 * stats.rebuild_seconds);
  }

  absl::StatusOr<std::string> PrintSizes(const Command& command) {
    std::string text;
    for (const auto& [name, rows] : database_.Count().rows) {
      if (command.arguments.empty()) {
        absl::StrAppend(&text, name, ": ", rows, "\n");
      } else if (name == command[0].head) {
        return absl::StrCat(rows, "\n");
      }
    }
    if (command.arguments.empty()) return text;
    return database_.Error(command[0], "unknown constructor or relation");
  }

  absl::StatusOr<std::string> Extract(const Command& command) {
    if (command.arguments.size() == 2 && command[1].head != "0") {
      return database_.Error(command[1], "variants are not supported");
    }
    YOLK_ASSIGN_OR_RETURN(const ClassId id,
                          AddTerm(command.arguments[0], database_));
    const std::optional<std::string> term = database_.Extract(id);
    if (term.has_value()) return *term + "\n";
    return database_.Failure(command[0],
                             "it has no term that can be extracted");
  }

  Database database_;
  std::ostream* const log_;
  std::map<absl::string_view, Ruleset> rulesets_;
  absl::Status failure_;  // Of an action in the current iteration.
  int64_t iterations_ = 0;
  int64_t matches_ = 0;
};

}  // namespace

absl::Status RunProgram(absl::string_view text, std::ostream& out,
                        std::ostream* log) {
  namespace internal = egraph::internal;
  YOLK_ASSIGN_OR_RETURN(
      const std::vector<Sexpr> sexprs,
      ReadSexprs(text, internal::Dialect::kEgglog,
                 std::bind_front(internal::SyntaxError, text)));
  std::optional<Interpreter> interpreter(std::in_place, text, log);
  // A graph cannot be copied, so `pop` repeats the commands before its `push`.
  std::vector<Form> history;
  std::vector<size_t> pushes;
  for (const Form form : internal::Split(sexprs)) {
    const Command command(form);
    if (command.Is("push", 0, 0)) {
      pushes.push_back(history.size());
    } else if (command.Is("pop", 0, 0)) {
      if (pushes.empty()) {
        return interpreter->database().Error(command.head,
                                             "nothing was pushed");
      }
      history.resize(pushes.back());
      pushes.pop_back();
      interpreter.emplace(text, log);
      for (const Form earlier : history) {
        YOLK_RETURN_IF_ERROR(interpreter->Execute(earlier).status());
      }
    } else {
      YOLK_ASSIGN_OR_RETURN(const std::string output,
                            interpreter->Execute(form));
      out << output;
      history.push_back(form);
    }
  }
  const Database::Sizes& sizes = interpreter->database().Count();
  out << absl::StreamFormat("{\"nodes\": %d, \"classes\": %d}\n", sizes.nodes,
                            sizes.classes);
  return absl::OkStatus();
}

}  // namespace yolk::egglog
