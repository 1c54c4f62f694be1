// saturate FILE.egg [--stats]
//
// Runs a program in the part of egglog's syntax that is plain equality
// saturation, and prints the size of the e-graph as egglog counts it.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "egraph/egraph.h"
#include "egraph/internal/sexpr.h"
#include "egraph/language.h"
#include "egraph/node.h"
#include "egraph/pattern.h"
#include "egraph/rule.h"
#include "egraph/runner.h"
#include "support/file.h"
#include "support/status_macros.h"

namespace yolk::egraph {
namespace {

using internal::Sexpr;
using Form = internal::Sexprs;  // One s-expression: its head is last.

// One spelling for each value of a primitive sort, or nullopt for a name.
std::optional<std::string> Literal(absl::string_view word) {
  if (word[0] == '"' || word == "true" || word == "false") {
    return std::string(word);
  }
  if (int64_t value = 0; absl::SimpleAtoi(word, &value)) {
    return absl::StrCat(value);
  }
  if (double value = 0;
      absl::ascii_isdigit(word.back()) && absl::SimpleAtod(word, &value)) {
    return absl::StrFormat("%a", value + 0.0);
  }
  return std::nullopt;
}

// Literals and the names that `let` defines are leaves in the graph, though not
// nodes to egglog.
class Interpreter {
 public:
  Interpreter(absl::string_view text, bool print_stats)
      : text_(text), print_stats_(print_stats) {}

  absl::StatusOr<std::string> Run() {
    YOLK_ASSIGN_OR_RETURN(const std::vector<Sexpr> sexprs,
                          internal::ReadSexprs(text_));
    for (const Form command : Split(sexprs)) {
      YOLK_RETURN_IF_ERROR(Execute(command));
    }
    graph_.Rebuild();
    int64_t literals = 0;
    for (const auto& [spelling, op] : literals_) {
      literals += graph_.Lookup(op).has_value();
    }
    return absl::StrFormat(R"({"nodes": %d, "classes": %d})",
                           graph_.num_nodes() - literals - globals_.size(),
                           graph_.num_classes() - literals);
  }

 private:
  absl::Status Error(const Sexpr& where, absl::string_view message) const {
    return internal::SyntaxError(text_, where.head, message);
  }

  absl::Status Execute(Form command) {
    const absl::string_view name = command.back().head;
    const std::vector<Form> items = Items(command);
    if (name == "datatype" && !items.empty()) {
      for (const Form variant : absl::MakeConstSpan(items).subspan(1)) {
        Declare(variant);
      }
      return absl::OkStatus();
    }
    if ((name == "rewrite" || name == "birewrite") && items.size() == 2) {
      YOLK_RETURN_IF_ERROR(AddRule(items[0], items[1]));
      return name == "rewrite" ? absl::OkStatus() : AddRule(items[1], items[0]);
    }
    if (name == "let" && items.size() == 2) {
      return Let(items[0].back(), items[1]);
    }
    if (name == "union" && items.size() == 2) return Union(items[0], items[1]);
    if (name == "run" && items.size() == 1) return Saturate(items[0].back());
    if (name == "check") return Check(items);
    if (name == "print-size" && items.size() <= 1) return PrintSizes(items);
    // That is egglog's own account of its time.
    if (name == "print-stats") return absl::OkStatus();
    if (arities_.contains(name)) return AddTerm(command).status();
    return Error(command.back(),
                 "expected a term, datatype, rewrite, birewrite, let, "
                 "union, run, check or print-size, with no options");
  }

  void Declare(Form variant) {
    int arity = 0;
    for (const Form field : Items(variant)) {
      if (field.back().head[0] == ':') break;  // An option, such as :cost.
      ++arity;
    }
    arities_[variant.back().head] = arity;
    Symbol(variant.back().head);
  }

  Op Symbol(absl::string_view name) { return graph_.language().Symbol(name); }

  // The operator, or nullopt for a variable.
  absl::StatusOr<std::optional<Op>> Resolve(const Sexpr& sexpr) {
    if (sexpr.is_list) {
      const auto arity = arities_.find(sexpr.head);
      if (arity == arities_.end()) return Error(sexpr, "unknown constructor");
      if (arity->second != sexpr.arity) {
        return Error(sexpr, absl::StrCat("its arity is ", arity->second));
      }
      return Symbol(sexpr.head);
    }
    if (const std::optional<std::string> literal = Literal(sexpr.head)) {
      return literals_[*literal] = Symbol(*literal);
    }
    const auto global = globals_.find(sexpr.head);
    if (global == globals_.end()) return std::nullopt;
    return global->second;
  }

  absl::StatusOr<Pattern> ToPattern(Form form) {
    Pattern::Builder builder;
    for (const Sexpr& sexpr : form) {
      YOLK_ASSIGN_OR_RETURN(const std::optional<Op> op, Resolve(sexpr));
      if (op.has_value()) {
        builder.PushOp(*op, sexpr.arity);
      } else if (sexpr.head == "_") {
        builder.PushVariable(absl::StrCat("_ ", wildcards_++));
      } else {
        builder.PushVariable(sexpr.head);
      }
    }
    return std::move(builder).Finish();
  }

  absl::Status AddRule(Form from, Form to) {
    YOLK_ASSIGN_OR_RETURN(Pattern lhs, ToPattern(from));
    YOLK_ASSIGN_OR_RETURN(Pattern rhs, ToPattern(to));
    if (lhs.is_variable()) {
      return Error(from.back(), "a left side cannot be a bare variable");
    }
    absl::StatusOr<Rule> rule = Rule::Create(
        {absl::StrCat(rules_.size() + 1), std::move(lhs), std::move(rhs)});
    if (!rule.ok()) return Error(to.back(), rule.status().message());
    runner_.reset();
    rules_.push_back(*std::move(rule));
    return absl::OkStatus();
  }

  absl::StatusOr<Pattern> ToTerm(Form form) {
    YOLK_ASSIGN_OR_RETURN(Pattern term, ToPattern(form));
    if (term.variables().empty()) return term;
    return Error(form.back(),
                 absl::StrCat("'", term.variables()[0], "' is undefined"));
  }

  absl::StatusOr<ClassId> AddTerm(Form form) {
    YOLK_ASSIGN_OR_RETURN(const Pattern term, ToTerm(form));
    return term.AddTo(graph_);
  }

  absl::Status Let(const Sexpr& name, Form term) {
    YOLK_ASSIGN_OR_RETURN(const ClassId value, AddTerm(term));
    const Op op = Symbol(absl::StrCat("let ", name.head));
    if (name.is_list || !globals_.emplace(name.head, op).second) {
      return Error(name, "expected a new name");
    }
    graph_.Merge(value, graph_.Add(op));
    graph_.Rebuild();
    return absl::OkStatus();
  }

  absl::Status Union(Form a, Form b) {
    YOLK_ASSIGN_OR_RETURN(const ClassId first, AddTerm(a));
    YOLK_ASSIGN_OR_RETURN(const ClassId second, AddTerm(b));
    graph_.Merge(first, second);
    graph_.Rebuild();
    return absl::OkStatus();
  }

  // Each fact is a term that must be there, or (= TERM TERM).
  absl::Status Check(const std::vector<Form>& facts) {
    constexpr ClassId kAbsent = ~ClassId{0};
    for (const Form fact : facts) {
      std::optional<ClassId> common;
      for (const Form side :
           fact.back().head == "=" ? Items(fact) : std::vector{fact}) {
        YOLK_ASSIGN_OR_RETURN(const Pattern term, ToTerm(side));
        const ClassId found = term.Fold({}, [&](Op op, Children children) {
          if (std::ranges::count(children, kAbsent) > 0) return kAbsent;
          const std::optional<ClassId> id = graph_.Lookup(op, children);
          return id.has_value() ? graph_.Find(*id) : kAbsent;
        });
        if (found == kAbsent || found != common.value_or(found)) {
          return Error(fact.back(), "this does not hold");
        }
        common = found;
      }
    }
    return absl::OkStatus();
  }

  // The nodes of one constructor, or of each.
  absl::Status PrintSizes(const std::vector<Form>& named) {
    graph_.Rebuild();
    if (!named.empty()) {
      const Sexpr& name = named[0].back();
      if (!arities_.contains(name.head))
        return Error(name, "unknown constructor");
      absl::PrintF("%d\n", CountNodes()[Symbol(name.head)]);
      return absl::OkStatus();
    }
    absl::flat_hash_map<Op, int64_t> counts = CountNodes();
    for (const auto& [name, arity] : arities_) {
      absl::PrintF("%s: %d\n", name, counts[Symbol(name)]);
    }
    return absl::OkStatus();
  }

  absl::flat_hash_map<Op, int64_t> CountNodes() const {
    absl::flat_hash_map<Op, int64_t> counts;
    for (const ClassId id : graph_.Classes()) {
      for (const Node& node : graph_.Nodes(id)) ++counts[node.op()];
    }
    return counts;
  }

  absl::Status Saturate(const Sexpr& count) {
    Limits limits = {.nodes = kUnlimited};
    if (!absl::SimpleAtoi(count.head, &limits.iterations) ||
        limits.iterations < 0) {
      return Error(count, "expected a number of iterations");
    }
    if (!runner_.has_value()) runner_.emplace(graph_, rules_);
    const Report report = runner_->Run({.limits = limits});
    if (!print_stats_) return absl::OkStatus();
    for (const IterationStats& stats : report.iterations) {
      absl::FPrintF(stderr,
                    "%8d nodes %7d classes %9d matches %8d changes "
                    "%7.1f ms rewriting %6.1f ms rebuilding\n",
                    stats.nodes, stats.classes, stats.matches, stats.changes,
                    1e3 * stats.rewrite_seconds, 1e3 * stats.rebuild_seconds);
    }
    absl::FPrintF(stderr, "%s\n", Name(report.stop_reason));
    return absl::OkStatus();
  }

  const absl::string_view text_;
  const bool print_stats_;
  EGraph<SymbolLanguage> graph_;
  std::vector<Rule> rules_;
  std::optional<Runner> runner_;
  std::map<absl::string_view, int> arities_;
  absl::flat_hash_map<absl::string_view, Op> globals_;
  absl::flat_hash_map<std::string, Op> literals_;
  int wildcards_ = 0;
};

absl::StatusOr<std::string> RunFile(const std::string& path, bool print_stats) {
  constexpr int64_t kMaxBytes = int64_t{64} << 20;
  YOLK_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxBytes));
  absl::StatusOr<std::string> sizes = Interpreter(text, print_stats).Run();
  if (sizes.ok()) return sizes;
  return absl::InvalidArgumentError(
      absl::StrCat(path, ":", sizes.status().message()));
}

}  // namespace
}  // namespace yolk::egraph

int main(int argc, char** argv) {
  const bool print_stats = argc == 3 && absl::string_view(argv[2]) == "--stats";
  if (argc != 2 && !print_stats) {
    absl::FPrintF(stderr, "usage: saturate FILE.egg [--stats]\n");
    return 2;
  }
  const absl::StatusOr<std::string> sizes =
      yolk::egraph::RunFile(argv[1], print_stats);
  if (!sizes.ok()) {
    absl::FPrintF(stderr, "%s\n", sizes.status().message());
    return 1;
  }
  absl::PrintF("%s\n", *sizes);
}
