#ifndef YOLK_OPTIMIZER_EXPLAIN_TRACER_H_
#define YOLK_OPTIMIZER_EXPLAIN_TRACER_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "ir/program.h"
#include "optimizer/options.h"
#include "rules/graph.h"

namespace yolk::optimizer {

// "file:line:col", or the file alone if the position is unknown.
std::string Where(const Options& options, Position position);

// Writes the lines of `--trace` for one graph, if there is a trace. A class is
// shown as the expression that it was made for. Internal.
class Tracer {
 public:
  // `graph` holds `program`, and has had no merge.
  Tracer(const Options& options, const rules::Graph& graph,
         const ir::Program& program);

  // One of these two must follow each attempt, before the graph is rebuilt.
  void Refused(absl::string_view rule, rules::ClassId root,
               absl::string_view reason);
  void Rewrote(absl::string_view rule, rules::ClassId root,
               rules::ClassId result, absl::string_view remark);
  // Or this, for classes that were made in other ways.
  void CatchUp() { Follow(""); }

 private:
  // Catches up with the graph. Returns whether `rule` is traced.
  bool Follow(absl::string_view rule);
  std::string Show(rules::ClassId id) const;
  void Write(absl::string_view rule, rules::ClassId root,
             absl::string_view outcome);

  const Options& options_;
  const rules::Graph& graph_;
  ir::Program first_forms_;
  std::vector<ir::ValueId> values_;  // By class.
  std::string last_line_;
};

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_EXPLAIN_TRACER_H_
