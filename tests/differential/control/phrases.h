// Pieces of a Toy program, each as its text and as a function that does what
// the text says. The functions share no code with yolk, so they are the
// reference.
//
// All numbers are small and whole, and so every order of operations that a math
// mode allows gives the same result.

#ifndef YOLK_TESTS_DIFFERENTIAL_CONTROL_PHRASES_H_
#define YOLK_TESTS_DIFFERENTIAL_CONTROL_PHRASES_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "ir/type.h"

namespace yolk::differential::control {

using Elements = std::vector<int64_t>;  // In row-major order.

// One run of a program.
struct Execution {
  enum class State : uint8_t {
    kRunning,
    kFailed,  // As compiled code must too.
    kUnfit,   // It takes too long, or a float would have to round.
  };

  void Stop(State why) {
    if (state == State::kRunning) state = why;
  }

  State state = State::kRunning;
  int64_t work = 0;
  int64_t turns = 0;
  int64_t empty_loops = 0;
  int64_t jumps = 0;  // By `break`, `continue` and an early `return`.
};

// One call of a function.
struct Frame {
  Execution& execution;
  std::map<std::string, Elements> variables;
  std::vector<Elements> results;
};

struct Expression {
  std::string text;
  ir::Type type;
  std::function<Elements(Frame&)> evaluate;
};

// One subscript, and the positions that it picks along its axis.
struct Subscript {
  std::string text;
  std::function<Elements(Frame&)> positions;
};

// A variable, or with a subscript for each axis a part of it.
struct Target {
  std::string name;
  ir::Type whole;
  ir::Dims shape;
  std::vector<Subscript> subscripts;
};

enum class Flow : uint8_t { kNext, kBreak, kContinue, kReturn };

struct Statement {
  std::string text;  // Whole lines.
  std::function<Flow(Frame&)> execute;
};

struct Function {
  std::string name;
  std::vector<std::string> parameters;
  Statement body;
};

// An expression that gives what `compute` does, as values of its type.
Expression Make(std::string text, const ir::Type& type,
                std::function<Elements(Frame&)> compute);
std::vector<Elements> EvaluateAll(const std::vector<Expression>& expressions,
                                  Frame& frame);
// The execution is unfit if adding these in some order could round.
void RequireExactSum(const Elements& terms, Frame& frame);

template <typename Phrase>
std::string Texts(const std::vector<Phrase>& phrases,
                  absl::string_view between = ", ") {
  return absl::StrJoin(
      phrases, between,
      [](std::string* text, const Phrase& x) { *text += x.text; });
}

// A bare number, which takes the type of what it meets.
Expression Literal(int64_t value, ir::DType dtype = ir::DType::kI64);
Expression Read(const Target& target);
// `name` is an operator, `maximum` or `minimum`. Either operand may be a
// scalar.
Expression Binary(absl::string_view name, const Expression& a,
                  const Expression& b);
Expression Cast(const Expression& x, ir::DType dtype);
Expression Where(const Expression& c, const Expression& a, const Expression& b);
Expression Fill(const Expression& scalar, const ir::Dims& shape);
Expression Transpose(const Expression& matrix);
Expression Multiply(const Expression& matrix, const Expression& vector);
// `name` is `sum` or `max`.
Expression Reduce(absl::string_view name, const Expression& x);
Expression Call(const Function& callee,
                const std::vector<Expression>& arguments,
                const ir::Type& result);

Subscript At(const Expression& index, int64_t extent);
// `count` positions. They must lie inside the axis, as must the stop.
Subscript Slice(const Expression& start, int64_t count, int64_t step,
                int64_t extent);
Subscript All(int64_t extent, bool reversed);
Subscript UpTo(const Expression& stop, int64_t extent);

Statement Sequence(const std::vector<Statement>& statements);
// `annotation` is as in "<3>", and a scalar fills it.
Statement Declare(const Target& variable, absl::string_view annotation,
                  const Expression& value);
Statement Assign(const std::vector<Target>& targets,
                 const std::vector<Expression>& values);
// With one arm more than conditions, the last is an `else`.
Statement If(const std::vector<Expression>& conditions,
             const std::vector<Statement>& arms);
Statement For(const std::string& counter, const std::vector<Expression>& range,
              const Statement& body);
Statement While(const Expression& condition, const Statement& body);
Statement Jump(Flow flow);  // kBreak or kContinue.
Statement Return(const std::vector<Expression>& values, bool is_early);
Statement Fail();

std::string ToString(const Function& function);

}  // namespace yolk::differential::control

#endif  // YOLK_TESTS_DIFFERENTIAL_CONTROL_PHRASES_H_
