// The variables that are in scope as the resolver goes through one function.

#ifndef YOLK_FRONTEND_SCOPES_H_
#define YOLK_FRONTEND_SCOPES_H_

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "frontend/ast.h"

namespace yolk::frontend {

// A variable has the next free slot, which it gives up where its block ends.
// The declarations and statements that it is given must outlive it.
class Scopes {
 public:
  std::optional<int> Find(absl::string_view name) const;
  const ast::Declaration& at(int slot) const { return *slots_[slot].declared; }

  // Hides any other variable of its name, until its block ends.
  void Declare(const ast::Declaration& declaration);
  void NoteAssignment(const ast::Place& place);

  // Around a loop or a chain of arms. Close fills in `statement.assigned`.
  void Open(ast::Statement& statement);
  void EndBlock();
  void Close();

  // Why `name` may not be in scope, in the manner of DidYouMean.
  std::string HintFor(absl::string_view name) const;

 private:
  struct Slot {
    const ast::Declaration* declared;
    std::optional<int> hidden;
  };

  struct OpenStatement {
    ast::Statement* statement;
    int first_slot;
    std::set<ast::Place> assigned;
  };

  std::vector<Slot> slots_;
  std::vector<OpenStatement> open_;
  absl::flat_hash_map<absl::string_view, int> visible_;
  absl::flat_hash_map<absl::string_view, int> lines_of_ended_;
};

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_SCOPES_H_
