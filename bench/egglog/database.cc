#include "bench/egglog/database.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "bench/egglog/values.h"
#include "egraph/extract/extract.h"
#include "egraph/extract/flat_graph.h"
#include "egraph/internal/sexpr.h"
#include "egraph/node.h"
#include "egraph/pattern.h"
#include "egraph/terms.h"
#include "support/status_macros.h"

namespace yolk::egglog {

using egraph::Children;
using egraph::Node;
using egraph::Op;

absl::Status Database::Error(const Sexpr& where,
                             absl::string_view message) const {
  return egraph::internal::SyntaxError(text_, where.head, message);
}

absl::Status Database::Failure(const Sexpr& where,
                               absl::string_view message) const {
  return absl::FailedPreconditionError(Error(where, message).message());
}

absl::Status Database::Name(const Sexpr& name, Kind kind, size_t number) {
  if (number > Op::kMaxPayload) return Error(name, "too many names");
  if (name.head.empty() || ParseLiteral(name.head).has_value() ||
      !names_.emplace(name.head, Op(kind, number)).second) {
    return Error(name, "expected a new name");
  }
  return absl::OkStatus();
}

absl::Status Database::Declare(const Sexpr& name, const Table& table) {
  YOLK_RETURN_IF_ERROR(Name(name, Kind::kTable, tables_.size()));
  tables_.push_back(table);
  sizes_.rows[table.name] = 0;
  return absl::OkStatus();
}

absl::Status Database::Define(const Sexpr& name, ClassId value) {
  YOLK_RETURN_IF_ERROR(Name(name, Kind::kGlobal, names_.size()));
  graph_.Merge(value, graph_.Add(names_[name.head]));
  graph_.Rebuild();
  return absl::OkStatus();
}

std::optional<Op> Database::Literal(const Value& value) {
  const uint32_t number = literals_.Intern(value);
  if (number > Op::kMaxPayload) return std::nullopt;
  return Op(Kind::kLiteral, number);
}

absl::StatusOr<std::optional<Op>> Database::Resolve(const Sexpr& sexpr) {
  const bool is_unit = sexpr.head.empty() && sexpr.arity == 0;
  if (const std::optional<Value> value = is_unit ? Value()
                                         : sexpr.is_list
                                             ? std::optional<Value>()
                                             : ParseLiteral(sexpr.head)) {
    const std::optional<Op> literal = Literal(*value);
    if (!literal.has_value()) return Error(sexpr, "too many literals");
    return literal;
  }
  const auto named = names_.find(sexpr.head);
  const Kind kind = sexpr.is_list ? Kind::kTable : Kind::kGlobal;
  if (named != names_.end() && named->second.code<Kind>() == kind) {
    const int arity =
        sexpr.is_list ? tables_[named->second.payload()].arity : 0;
    if (arity == sexpr.arity) return named->second;
    return Error(sexpr, absl::StrCat("its arity is ", arity));
  }
  if (!sexpr.is_list) return std::nullopt;
  if (sexpr.head == "!=" && sexpr.arity == 2) return Op(Kind::kNotEqual);
  if (const std::optional<int> found = FindPrimitive(sexpr.head, sexpr.arity)) {
    return Op(Kind::kPrimitive, *found);
  }
  return Error(sexpr, absl::StrCat("'", sexpr.head,
                                   "' is neither declared nor supported"));
}

const Value* Database::ValueOf(ClassId id) const {
  const Op op = graph_.Nodes(id)[0].op();
  return op.code<Kind>() == Kind::kLiteral ? &literals_[op.payload()] : nullptr;
}

ClassId Database::Apply(Op op, Children children) {
  if (std::ranges::count(children, kNoResult) > 0) return kNoResult;
  if (!IsCall(op)) return graph_.Add(op, children);
  std::optional<Value> result;
  if (op.code<Kind>() == Kind::kNotEqual) {
    // With no Find, this sees the classes as they were when the search began.
    if (children[0] != children[1]) result = std::monostate();
  } else if (const Value* a = ValueOf(children.front()),
             *b = ValueOf(children.back());
             a != nullptr && b != nullptr) {
    result = ApplyPrimitive(op.payload(), *a, *b);
  }
  const std::optional<Op> literal = result ? Literal(*result) : std::nullopt;
  return literal.has_value() ? graph_.Add(*literal) : kNoResult;
}

std::optional<ClassId> Database::Evaluate(const egraph::Pattern& pattern,
                                          Children bindings) {
  const ClassId id = pattern.Fold(
      bindings, [&](Op op, Children children) { return Apply(op, children); });
  if (id == kNoResult) return std::nullopt;
  return id;
}

const Database::Sizes& Database::Count() {
  graph_.Rebuild();
  if (std::exchange(counted_epoch_, graph_.epoch()) == graph_.epoch()) {
    return sizes_;
  }
  std::vector<int64_t> rows(tables_.size());
  sizes_ = {};
  for (const ClassId id : graph_.Classes()) {
    const Op first = graph_.Nodes(id)[0].op();
    if (first.code<Kind>() != Kind::kTable) continue;
    sizes_.classes += !tables_[first.payload()].is_relation;
    for (const Node& node : graph_.Nodes(id)) {
      if (node.op().code<Kind>() == Kind::kTable) ++rows[node.op().payload()];
    }
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    sizes_.nodes += sizes_.rows[tables_[i].name] = rows[i];
  }
  return sizes_;
}

std::optional<std::string> Database::Extract(ClassId id) {
  graph_.Rebuild();
  const egraph::Flattened flat =
      egraph::Flatten(graph_, {id}, [&](ClassId /*id*/, const Node& node) {
        const Kind kind = node.op().code<Kind>();
        if (kind == Kind::kTable) return tables_[node.op().payload()].cost;
        return kind == Kind::kLiteral ? 1 : egraph::kInfiniteCost;
      });
  const absl::StatusOr<egraph::Choices> choices = ExtractTree(flat.graph);
  if (!choices.ok()) return std::nullopt;
  egraph::Terms terms;
  return terms.ToString(flat.AddTerms(*choices, terms)[0], [&](Op op) {
    if (op.code<Kind>() == Kind::kLiteral) {
      return ToString(literals_[op.payload()]);
    }
    const Table& table = tables_[op.payload()];
    return table.arity > 0 ? std::string(table.name)
                           : absl::StrCat("(", table.name, ")");
  });
}

}  // namespace yolk::egglog
