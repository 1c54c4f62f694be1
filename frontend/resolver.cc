#include "frontend/resolver.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontend/body_resolver.h"
#include "frontend/globals.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

// Walks the call graph depth first, and resolves each function on leaving it.
class CallGraphWalker {
 public:
  CallGraphWalker(ast::File& file, const Globals& globals)
      : file_(file), globals_(globals), states_(file.functions.size()) {}

  absl::Status Visit(int root) {
    if (states_[root] == State::kUnseen) Enter(root);
    while (!path_.empty()) {
      Frame& frame = path_.back();
      ast::Function& function = file_.functions[frame.function];
      if (frame.statement < function.statements.size()) {
        const ast::Statement& statement = function.statements[frame.statement];
        if (statement.is_reachable && frame.next < statement.end) {
          YOLK_RETURN_IF_ERROR(
              Bind(function, function.expressions[frame.next++]));
        } else {
          ++frame.statement;
          frame.next = statement.end;
        }
        continue;
      }
      YOLK_RETURN_IF_ERROR(ResolveBody(file_, globals_, function));
      states_[frame.function] = State::kResolved;
      file_.call_order.push_back(frame.function);
      path_.pop_back();
    }
    return absl::OkStatus();
  }

 private:
  enum class State : uint8_t { kUnseen, kOnPath, kResolved };
  struct Frame {
    int function;
    size_t statement = 0;
    ast::ExpressionId next = 0;
  };

  void Enter(int function) {
    states_[function] = State::kOnPath;
    path_.push_back({function});
  }

  // If `expression` is a call, finds its callee and enters it if it is new.
  absl::Status Bind(ast::Function& caller, ast::Expression& expression) {
    auto* call = std::get_if<ast::Call>(&expression.form);
    if (call == nullptr) return absl::OkStatus();
    YOLK_ASSIGN_OR_RETURN(
        call->callee,
        globals_.FindCallee(call->name, *caller.source, expression.position));
    const auto* builtin = std::get_if<Builtin>(&call->callee);
    if (expression.operands.size() > 1) {
      MarkKeepDims(caller.expressions[expression.operands.back()],
                   builtin != nullptr && builtin->takes_keepdims);
    }
    if (!expression.operands.empty()) {
      ast::Expression& first = caller.expressions[expression.operands[0]];
      YOLK_RETURN_IF_ERROR(MarkFunctionName(
          caller, first, builtin != nullptr && builtin->is_grad()));
      if (const auto* function = first.As<ast::FunctionName>()) {
        return Follow(caller, function->index, expression.position);
      }
    }
    if (builtin != nullptr) return absl::OkStatus();
    return Follow(caller, std::get<int>(call->callee), expression.position);
  }

  absl::Status Follow(const ast::Function& caller, int callee, Position call) {
    const std::string& name = file_.functions[callee].name;
    if (states_[callee] == State::kUnseen) {
      Enter(callee);
    } else if (states_[callee] == State::kOnPath) {
      const bool direct = caller.name == name;
      return ErrorAt(
          *caller.source, call,
          absl::StrCat(Quote(name), " calls itself",
                       direct ? "" : " through " + Quote(caller.name),
                       "; recursion is not allowed, as every call is inlined"));
    }
    return absl::OkStatus();
  }

  // A name is a function's only as the first argument of the built-in `grad`.
  absl::Status MarkFunctionName(const ast::Function& caller,
                                ast::Expression& argument, bool in_grad) const {
    if (const auto* function = argument.As<ast::FunctionName>()) {
      argument.form = ast::Variable{function->name};
    }
    const auto* variable = argument.As<ast::Variable>();
    if (!in_grad || variable == nullptr) return absl::OkStatus();
    YOLK_ASSIGN_OR_RETURN(
        const Globals::Callee callee,
        globals_.FindCallee(variable->name, *caller.source, argument.position));
    const int* index = std::get_if<int>(&callee);
    if (index == nullptr) {
      return ErrorAt(*caller.source, argument.position, kNeedsFunction);
    }
    argument.form = ast::FunctionName{variable->name, *index};
    return absl::OkStatus();
  }

  // `keepdims` is a keyword only as the last argument of a built-in reduction.
  static void MarkKeepDims(ast::Expression& argument, bool in_reduction) {
    const auto* variable = argument.As<ast::Variable>();
    if (in_reduction && variable != nullptr && variable->name == "keepdims") {
      argument.form = ast::KeepDims{};
    } else if (!in_reduction && argument.As<ast::KeepDims>()) {
      argument.form = ast::Variable{"keepdims"};
    }
  }

  ast::File& file_;
  const Globals& globals_;
  std::vector<State> states_;
  std::vector<Frame> path_;
};

}  // namespace

absl::Status Resolve(ast::File& file, int first_function) {
  YOLK_ASSIGN_OR_RETURN(const Globals globals, Globals::Of(file));
  file.call_order.clear();
  CallGraphWalker walker(file, globals);
  for (int i = first_function; i < std::ssize(file.functions); ++i) {
    YOLK_RETURN_IF_ERROR(walker.Visit(i));
  }
  return absl::OkStatus();
}

}  // namespace yolk::frontend
