// The syntax tree. A function keeps its expressions in one array, in the order
// they are evaluated, and its statements in another, so a pass over them is a
// loop however deep they nest.
//
// The parser fills in what was written, and Resolve the fields marked so.

#ifndef YOLK_FRONTEND_AST_H_
#define YOLK_FRONTEND_AST_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"
#include "frontend/builtins.h"
#include "ir/tensor.h"
#include "ir/type.h"
#include "support/position.h"
#include "support/source.h"

namespace yolk::frontend::ast {

struct StructType;

// What is known of a value before shapes are: it is a tensor, a struct, a text,
// or the result of a function that returns nothing.
struct Kind {
  std::shared_ptr<const StructType> structure;
  bool is_nothing = false;
  bool is_text = false;

  bool is_tensor() const { return !structure && !is_nothing && !is_text; }
};

struct StructType {
  struct Field {
    std::string name;
    Kind kind;
  };

  std::string name;  // Empty for a literal's type, as its fields' names are.
  std::vector<Field> fields;
  int depth = 1;
  int64_t nested_fields = 0;  // At all levels.
};

// An extent that is written as a name.
struct NamedExtent {
  int axis;
  std::string name;
  Position position;
  int slot = 0;  // Resolved, as that of a Variable.
};

// `<2,3>` or `<f32: n,3>`.
struct Annotation {
  std::optional<ir::DType> dtype;
  ir::Shape shape;  // With a symbol of that name for each of `names`.
  std::vector<NamedExtent> names;
};

// Introduces a variable, a parameter or a field.
struct Declaration {
  Position start;
  Position position;  // Of the name.
  std::string name;
  std::string struct_name;  // In the form `Point p`.
  std::optional<Annotation> annotation;
  Kind kind;  // Resolved.
};

// A number, or numbers in brackets.
struct Literal {
  ir::Tensor value;         // Always f64.
  bool all_digits = false;  // No number has a point or an exponent.
  // As i64 or u64, where they are integers that f64 may have rounded.
  std::optional<ir::Tensor> exact;
};

// Brackets that hold more than numbers, as in `[n, -1]`.
struct List {};

// In quotes. It can only be an argument of a builtin.
struct Text {
  std::string value;
};

struct Variable {
  std::string name;
  // Resolved: counts the parameters, their sizes, and then the variables that
  // are in scope.
  int slot = 0;
};

// The word `keepdims`, which Resolve tells from a variable.
struct KeepDims {};

// The first argument of `grad`, which Resolve tells from a variable.
struct FunctionName {
  std::string name;
  int index = 0;  // Into File::functions.
};

struct Operator {
  const Builtin* builtin;
  Position last_operand_start;  // Where upstream's dumps place the operation.
};

struct Call {
  std::string name;
  // Resolved: a builtin or extern, or an index into File::functions.
  std::variant<int, Builtin> callee;
};

struct Member {
  std::string name;
  int index = 0;  // Resolved.
  // This is the `.at` of a write, and no field: its value is its operand's.
  bool starts_write = false;
};

struct Subscript {
  enum class Form : uint8_t { kValue, kRange, kEllipsis, kNewAxis };

  Form form = Form::kValue;
  std::array<bool, 3> has_bound = {};  // Of a range: start, stop and step.
};

// `x[i, a:b]`, or the changed copy `x.at[i, a:b].add(y)`. The operands are `x`,
// the expressions between the brackets, and `y`.
struct Index {
  std::vector<Subscript> subscripts;
  std::string method;  // Empty for a read.
  // Resolved: how the method combines an old element with one of `y`.
  ir::Function combiner = ir::Function::kSecond;
};

// `{a, b}`. So is the `a, b` of `return a, b;`.
struct StructLiteral {};

// An index into Function::expressions.
using ExpressionId = int;

struct Expression {
  std::variant<Literal, List, Text, Variable, KeepDims, FunctionName, Operator,
               Call, Member, Index, StructLiteral>
      form;
  Position position;
  absl::InlinedVector<ExpressionId, 2> operands;
  Kind kind;  // Resolved.
  // It is assigned to and not read, as are `x`, `x[i]` and `x[i][j]`, but not
  // `i` or `j`, in `x[i][j] = y`.
  bool is_target = false;

  // The form if it is a T, or null.
  template <typename T>
  const T* As() const {
    return std::get_if<T>(&form);
  }
};

// A variable, or a field of it at any depth.
struct Place {
  int slot = 0;
  std::vector<int> fields;
  std::string name;  // "p.x".

  auto operator<=>(const Place&) const = default;
};

// A block is the statement that opens it, those inside it, and a kEnd.
struct Statement {
  enum class Form : uint8_t {
    kDeclare,
    kEvaluate,
    kAssign,  // The right side of `a, b = c`. A kStore follows for each target.
    kStore,
    kReturn,
    kBreak,
    kContinue,
    kFail,
    kIf,
    kElseIf,  // Follows the kEnd of the arm before, as does kElse.
    kElse,
    kFor,
    kWhile,
    kTest,  // The condition of a kWhile, as the first statement in its block.
    kEnd,
  };

  Form form;
  Position position;
  // For kDeclare, where several share out a struct's fields or a tensor's rows.
  // For kFor, the counter.
  std::vector<Declaration> declarations;
  // Its expressions. There are none in a bare `return;`.
  ExpressionId begin = 0;
  ExpressionId end = 0;
  // No jump before it keeps it from running. Only such a one is resolved.
  bool is_reachable = true;

  int target = 0;  // Which of how many targets a kStore is.
  int num_targets = 0;
  std::string message;               // Of kFail.
  std::vector<ExpressionId> bounds;  // Of kFor: the arguments of `range`.
  int block_end = 0;                 // If it opens a block: the kEnd's index.

  // Resolved: the slot of a kFor's counter.
  int counter_slot = 0;
  // Resolved, for a loop or a whole chain of arms: what is declared outside it
  // and assigned inside. No place is part of another.
  std::vector<Place> assigned;

  bool has_value() const { return end > begin; }
  ExpressionId value() const { return end - 1; }
};

// What is common to the things at the top level of a file.
struct Definition {
  std::shared_ptr<const Source> source;
  Position start;
  Position position;  // Of the name.
  std::string name;
};

struct Function : Definition {
  std::vector<Declaration> parameters;
  // The names among their extents, in order of first appearance. The id of such
  // a symbol is its index here.
  std::vector<Declaration> sizes;
  std::vector<Statement> statements;
  std::vector<Expression> expressions;
  // Wraps one statement of a session, which may declare a name anew.
  bool is_interactive = false;
  // Where its closing brace is, if control can get there.
  std::optional<Position> reachable_end;
  Kind result;  // Resolved.

  // Whether statement `index` exists, and is a further arm of an `if`.
  bool IsLaterArm(size_t index) const {
    return index < statements.size() &&
           (statements[index].form == Statement::Form::kElseIf ||
            statements[index].form == Statement::Form::kElse);
  }

  // The parts of a kStore's target, from its variable outward.
  std::vector<const Expression*> TargetOf(const Statement& store) const {
    std::vector<const Expression*> parts;
    for (ExpressionId id = store.begin; id < store.end; ++id) {
      if (expressions[id].is_target) parts.push_back(&expressions[id]);
    }
    return parts;
  }
};

struct Struct : Definition {
  std::vector<Declaration> fields;
};

struct Extern : Definition {
  std::vector<Declaration> parameters;
};

struct File {
  std::shared_ptr<const Source> source;
  std::vector<Function> functions;
  std::vector<Struct> structs;
  std::vector<Extern> externs;
  // Resolved: indices of the resolved functions, callees before their callers.
  std::vector<int> call_order;

  // Null if there is none of that name.
  const Function* FindFunction(absl::string_view name) const {
    for (const Function& function : functions) {
      if (function.name == name) return &function;
    }
    return nullptr;
  }
};

}  // namespace yolk::frontend::ast

#endif  // YOLK_FRONTEND_AST_H_
