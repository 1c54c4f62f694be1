// What an egglog program has declared and built, held in one e-graph.

#ifndef YOLK_BENCH_EGGLOG_DATABASE_H_
#define YOLK_BENCH_EGGLOG_DATABASE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bench/egglog/values.h"
#include "egraph/graph.h"
#include "egraph/internal/sexpr.h"
#include "egraph/language.h"
#include "egraph/node.h"
#include "egraph/pattern.h"

namespace yolk::egglog {

using egraph::ClassId;
using egraph::internal::Sexpr;
using Form = egraph::internal::Sexprs;  // One s-expression: its head is last.

// The code of an operator. Literals and globals are leaves in the graph, though
// not nodes to egglog. A literal is the first node of its class, by this order.
// Primitives are only in patterns.
enum class Kind : uint8_t { kLiteral, kTable, kGlobal, kPrimitive, kNotEqual };

inline bool IsCall(egraph::Op op) {
  return op.code<Kind>() >= Kind::kPrimitive;
}

// A constructor or a relation. Each row of a relation is a node with a class of
// its own.
struct Table {
  absl::string_view name;
  int arity = 0;
  bool is_relation = false;
  double cost = 1;
};

// The program's text must outlive it.
class Database {
 public:
  struct Sizes {
    std::map<absl::string_view, int64_t> rows;  // By table.
    int64_t nodes = 0;                          // Of all tables.
    int64_t classes = 0;                        // Those of constructors.
  };

  explicit Database(absl::string_view text) : text_(text) {}

  egraph::Graph& graph() { return graph_; }

  // A mistake in the program at `where`.
  absl::Status Error(const Sexpr& where, absl::string_view message) const;
  // Something that went wrong while it ran, which `fail` may expect.
  absl::Status Failure(const Sexpr& where, absl::string_view message) const;

  absl::Status Declare(const Sexpr& name, const Table& table);
  absl::Status Define(const Sexpr& name, ClassId value);

  // The operator, or nullopt for a variable.
  absl::StatusOr<std::optional<egraph::Op>> Resolve(const Sexpr& sexpr);

  // Adds the terms of `pattern` and calls its primitives. Returns nullopt if
  // one of those has no result.
  std::optional<ClassId> Evaluate(const egraph::Pattern& pattern,
                                  egraph::Children bindings);

  const Sizes& Count();
  // The cheapest term of the class as a tree, if it has one.
  std::optional<std::string> Extract(ClassId id);

 private:
  static constexpr ClassId kNoResult = ~ClassId{0};

  absl::Status Name(const Sexpr& name, Kind kind, size_t number);
  std::optional<egraph::Op> Literal(const Value& value);
  const Value* ValueOf(ClassId id) const;
  ClassId Apply(egraph::Op op, egraph::Children children);

  const absl::string_view text_;
  egraph::Graph graph_;
  egraph::Interner<Value> literals_;
  std::vector<Table> tables_;
  absl::flat_hash_map<absl::string_view, egraph::Op> names_;

  Sizes sizes_;
  uint32_t counted_epoch_ = 0;
};

}  // namespace yolk::egglog

#endif  // YOLK_BENCH_EGGLOG_DATABASE_H_
