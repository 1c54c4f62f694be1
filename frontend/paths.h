// The paths that a call may take through the program that is being inlined.
//
// Every jump of Toy goes to an *exit* that lies ahead: the end of a call, of an
// `if`, of a loop or of one turn. Exits nest. One that only a single path comes
// to leaves no trace, so a program whose conditions are all known has no
// statement.

#ifndef YOLK_FRONTEND_PATHS_H_
#define YOLK_FRONTEND_PATHS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "frontend/ast.h"
#include "frontend/phis.h"
#include "frontend/values.h"
#include "ir/control/builder.h"

namespace yolk::frontend {

class Paths {
 public:
  using Exit = int;  // How many are open around it.

  struct Arrival {
    Exit exit;
    Values values;
    std::optional<Phis::Edge> edge;  // Once the jump is a statement.
  };

  // How much has been left to run time.
  struct Tally {
    int64_t branches = 0;
    int64_t loops = 0;
  };

  struct Mark {
    ir::ProcedureBuilder::Mark statements;
    size_t exits;
    size_t arrivals;
    int depth;
    Tally tally;
  };

  Paths(const ir::Builder& values, ir::ProcedureBuilder& procedure, Phis& phis)
      : values_(values), procedure_(procedure), phis_(phis) {}

  // Whether any path gets here. None does after Leave or Fail, until Else, an
  // End that can be passed, or the Close of an exit that was left for.
  bool is_live() const { return is_live_; }
  // Whether a call may get here many times, or not at all.
  bool is_conditional() const { return depth_ > 0 || !arrivals_.empty(); }
  int depth() const { return depth_; }  // Of run-time loops and branches.
  const Tally& tally() const { return tally_; }
  // A count of all statements so far, forgotten ones included.
  int64_t statements() const { return statements_; }

  // The exit of a rolled loop's turn has that loop's label.
  Exit Open(std::optional<ir::Label> loop = std::nullopt);
  void Leave(Exit exit, Values values);
  bool HasArrivals(Exit exit) const;
  // Ends the innermost exit, and gives what the paths to it bring, if any does.
  // `places` names the values, and is empty for a function's result.
  std::optional<Values> Close(absl::Span<const ast::Place> places, Site site);
  // Close, for the turn of a rolled loop, and the End of that loop. The
  // arrivals have their edges.
  std::vector<Arrival> EndLoop(bool can_be_passed);

  // As in ProcedureBuilder, but every arm ends in Leave or Fail.
  void BeginIf(ir::ValueId condition, Position position);
  void Else();
  void EndIf(bool can_be_passed);
  // `range` is empty for a `while`, or else the start, the stop and the step.
  ir::ProcedureBuilder::LoopStart BeginLoop(absl::Span<const ir::ValueId> range,
                                            Position position);
  void Fail(std::string message, Position position);
  void Require(ir::ValueId value);

  // Requires a live path.
  Mark mark() const;
  void Rewind(const Mark& mark);

 private:
  struct OpenExit {
    std::optional<ir::Label> label;
    size_t first_arrival;
    ir::ValueId first_value;
  };

  // Makes the last Leave a statement, since another is about to follow it.
  void EmitJump();
  // Removes the innermost exit and its arrivals.
  std::vector<Arrival> Pop();

  const ir::Builder& values_;
  ir::ProcedureBuilder& procedure_;
  Phis& phis_;
  std::vector<OpenExit> exits_;
  std::vector<Arrival> arrivals_;  // At the open exits, oldest first.
  bool is_live_ = true;
  int depth_ = 0;
  Tally tally_;
  int64_t statements_ = 0;
};

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_PATHS_H_
