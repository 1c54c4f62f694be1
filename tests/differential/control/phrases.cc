#include "tests/differential/control/phrases.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "support/check.h"

namespace yolk::differential::control {
namespace {

using ir::DType;
using State = Execution::State;

// In elements, with each operation as some more. It keeps the interpreter
// quick.
constexpr int64_t kMostWork = 200'000;
constexpr int64_t kWorkOfAnOperation = 50;
// Far enough below 2^24 that f32 holds any partial sum too.
constexpr int64_t kLargest = 1 << 17;

bool IsOver(const Frame& frame) {
  return frame.execution.state != State::kRunning;
}

// Element `i`, or the only one.
int64_t Spread(const Elements& x, size_t i) { return x[x.size() == 1 ? 0 : i]; }

int64_t Apply(absl::string_view name, int64_t a, int64_t b) {
  if (name == "+") return a + b;
  if (name == "-") return a - b;
  if (name == "*") return a * b;
  if (name == "%") return (a % b + b) % b;
  if (name == "//") return (a - Apply("%", a, b)) / b;
  if (name == "&") return a & b;
  if (name == "|") return a | b;
  if (name == "<") return a < b;
  if (name == ">=") return a >= b;
  if (name == "==") return a == b;
  if (name == "!=") return a != b;
  if (name == "maximum") return std::max(a, b);
  YOLK_CHECK(name == "minimum");
  return std::min(a, b);
}

std::string TextOf(const Target& target) {
  if (target.subscripts.empty()) return target.name;
  return absl::StrCat(target.name, "[", Texts(target.subscripts), "]");
}

// Where the elements of `target` are among those of its variable.
Elements Positions(const Target& target, Frame& frame) {
  Elements positions = {0};
  for (int axis = 0; axis < target.whole.rank(); ++axis) {
    const int64_t extent = target.whole.shape[axis].constant();
    const Elements along =
        (target.subscripts.empty() ? All(extent, /*reversed=*/false)
                                   : target.subscripts[axis])
            .positions(frame);
    for (const int64_t outer : std::exchange(positions, {})) {
      for (const int64_t i : along) positions.push_back(outer * extent + i);
    }
  }
  return positions;
}

std::string InBraces(const Statement& body) {
  std::string text = "{\n";
  for (const absl::string_view line :
       absl::StrSplit(body.text, '\n', absl::SkipEmpty())) {
    absl::StrAppend(&text, "  ", line, "\n");
  }
  return text + "}";
}

// Runs `body` for as long as `starts_turn`, given the turns so far, says.
template <typename Test>
Flow Repeat(Frame& frame, const Statement& body, Test starts_turn) {
  int64_t turns = 0;
  for (; !IsOver(frame) && starts_turn(turns); ++turns) {
    ++frame.execution.turns;
    const Flow flow = body.execute(frame);
    if (flow == Flow::kReturn) return flow;
    if (flow == Flow::kBreak) return Flow::kNext;
  }
  frame.execution.empty_loops += turns == 0;
  return Flow::kNext;
}

}  // namespace

Expression Make(std::string text, const ir::Type& type,
                std::function<Elements(Frame&)> compute) {
  return {std::move(text), type,
          [=, compute = std::move(compute)](Frame& frame) {
            Elements elements = compute(frame);
            frame.execution.work += kWorkOfAnOperation + std::ssize(elements);
            if (frame.execution.work > kMostWork)
              frame.execution.Stop(State::kUnfit);
            for (int64_t& x : elements) {
              if (type.dtype == DType::kBool) x = x != 0;
              if (type.dtype == DType::kU8) x &= 0xFF;
              if (std::abs(x) <= kLargest) continue;
              frame.execution.Stop(State::kUnfit);
              x = 0;
            }
            return elements;
          }};
}

std::vector<Elements> EvaluateAll(const std::vector<Expression>& expressions,
                                  Frame& frame) {
  std::vector<Elements> values;
  values.reserve(expressions.size());
  for (const Expression& x : expressions) values.push_back(x.evaluate(frame));
  return values;
}

void RequireExactSum(const Elements& terms, Frame& frame) {
  int64_t bound = 0;  // On any partial sum.
  for (const int64_t term : terms) bound += std::abs(term);
  if (bound > 16 * kLargest) frame.execution.Stop(State::kUnfit);
}

Expression Literal(int64_t value, DType dtype) {
  return Make(absl::StrCat(value), {dtype, {}},
              [=](Frame&) { return Elements{value}; });
}

Expression Read(const Target& target) {
  return Make(TextOf(target), {target.whole.dtype, target.shape},
              [=](Frame& frame) {
                Elements elements = Positions(target, frame);
                for (int64_t& x : elements)
                  x = frame.variables.at(target.name)[x];
                return elements;
              });
}

Expression Binary(absl::string_view name, const Expression& a,
                  const Expression& b) {
  ir::Type type = a.type.rank() > 0 ? a.type : b.type;
  const bool compares = name == "<" || name.back() == '=';
  type.dtype = compares ? DType::kBool : a.type.dtype;
  return Make(absl::ascii_isalpha(name[0])
                  ? absl::StrCat(name, "(", a.text, ", ", b.text, ")")
                  : absl::StrCat("(", a.text, " ", name, " ", b.text, ")"),
              type, [=](Frame& frame) {
                const Elements x = a.evaluate(frame);
                const Elements y = b.evaluate(frame);
                Elements z((a.type.rank() > 0 ? x : y).size());
                // After an error, lengths may differ.
                if (IsOver(frame)) return z;
                for (size_t i = 0; i < z.size(); ++i) {
                  z[i] = Apply(name, Spread(x, i), Spread(y, i));
                }
                return z;
              });
}

Expression Cast(const Expression& x, DType dtype) {
  // A float that does not fit an integer type does not wrap around.
  const bool may_wrap = dtype == DType::kU8 && IsFloat(x.type.dtype);
  return Make(absl::StrCat(Name(dtype), "(",
                           may_wrap ? Cast(x, DType::kI64).text : x.text, ")"),
              {dtype, x.type.shape}, x.evaluate);
}

Expression Where(const Expression& c, const Expression& a,
                 const Expression& b) {
  return Make(absl::StrCat("where(", Texts<Expression>({c, a, b}), ")"), a.type,
              [=](Frame& frame) {
                const Elements picks = c.evaluate(frame);
                Elements x = a.evaluate(frame);
                const Elements y = b.evaluate(frame);
                for (size_t i = 0; i < x.size(); ++i) {
                  if (Spread(picks, i) == 0) x[i] = Spread(y, i);
                }
                return x;
              });
}

Expression Fill(const Expression& scalar, const ir::Dims& shape) {
  return Make(
      absl::StrCat("broadcast(", scalar.text, ", ", ir::ToString(shape), ")"),
      {scalar.type.dtype, shape}, [=](Frame& frame) {
        return Elements(ir::NumElements(shape).constant(),
                        scalar.evaluate(frame)[0]);
      });
}

Expression Transpose(const Expression& matrix) {
  const int64_t rows = matrix.type.shape[0].constant();
  const int64_t columns = matrix.type.shape[1].constant();
  return Make(absl::StrCat("transpose(", matrix.text, ")"),
              {matrix.type.dtype, {columns, rows}}, [=](Frame& frame) {
                const Elements x = matrix.evaluate(frame);
                Elements y(x.size());
                for (int64_t i = 0; i < rows * columns; ++i) {
                  y[i % columns * rows + i / columns] = x[i];
                }
                return y;
              });
}

Expression Multiply(const Expression& matrix, const Expression& vector) {
  return Make(absl::StrCat("(", matrix.text, " @ ", vector.text, ")"),
              {matrix.type.dtype, {matrix.type.shape[0]}}, [=](Frame& frame) {
                const Elements a = matrix.evaluate(frame);
                const Elements x = vector.evaluate(frame);
                Elements y(a.size() / x.size());
                int64_t bound = 0;  // On any partial sum.
                for (size_t i = 0; i < a.size(); ++i) {
                  const int64_t term = a[i] * x[i % x.size()];
                  y[i / x.size()] += term;
                  bound += std::abs(term);
                }
                if (bound > 16 * kLargest) frame.execution.Stop(State::kUnfit);
                return y;
              });
}

Expression Reduce(absl::string_view name, const Expression& x) {
  const DType dtype = x.type.dtype;
  return Make(absl::StrCat(Name(dtype), "(", name, "(", x.text, "))"),
              {dtype, {}}, [=](Frame& frame) {
                const Elements all = x.evaluate(frame);
                if (name == "max" && !all.empty())
                  return Elements{std::ranges::max(all)};
                if (name == "max") frame.execution.Stop(State::kFailed);
                RequireExactSum(all, frame);
                return Elements{std::reduce(all.begin(), all.end())};
              });
}

Expression Call(const Function& callee,
                const std::vector<Expression>& arguments,
                const ir::Type& result) {
  return Make(
      absl::StrCat(callee.name, "(", Texts(arguments), ")"), result,
      [=](Frame& frame) {
        Frame inner{frame.execution};
        for (size_t i = 0; i < arguments.size(); ++i) {
          inner.variables[callee.parameters[i]] = arguments[i].evaluate(frame);
        }
        callee.body.execute(inner);
        return IsOver(frame) ? Elements(result.elements()) : inner.results[0];
      });
}

Subscript At(const Expression& index, int64_t extent) {
  return {index.text, [=](Frame& frame) {
            const int64_t i = index.evaluate(frame)[0];
            if (i < -extent || i >= extent)
              frame.execution.Stop(State::kFailed);
            return Elements{Apply("%", i, extent)};
          }};
}

Subscript Slice(const Expression& start, int64_t count, int64_t step,
                int64_t extent) {
  const int64_t distance = (count - 1) * std::abs(step) + 1;
  return {absl::StrCat(start.text, " : ", start.text, step > 0 ? " + " : " - ",
                       distance, step == 1 ? "" : absl::StrCat(" : ", step)),
          [=](Frame& frame) {
            const int64_t first = start.evaluate(frame)[0];
            Elements positions;
            for (int64_t i = 0; i < count; ++i) {
              positions.push_back(Apply("%", first + i * step, extent));
            }
            return positions;
          }};
}

Subscript All(int64_t extent, bool reversed) {
  return {reversed ? "::-1" : ":", [=](Frame&) {
            Elements positions(extent);
            std::iota(positions.begin(), positions.end(), 0);
            if (reversed) std::ranges::reverse(positions);
            return positions;
          }};
}

Subscript UpTo(const Expression& stop, int64_t extent) {
  return {":" + stop.text, [=](Frame& frame) {
            const int64_t end = stop.evaluate(frame)[0];
            const int64_t count =
                std::clamp<int64_t>(end < 0 ? end + extent : end, 0, extent);
            return All(count, /*reversed=*/false).positions(frame);
          }};
}

Statement Sequence(const std::vector<Statement>& statements) {
  return {Texts(statements, ""), [=](Frame& frame) {
            for (const Statement& statement : statements) {
              const Flow flow =
                  IsOver(frame) ? Flow::kReturn : statement.execute(frame);
              if (flow != Flow::kNext) return flow;
            }
            return Flow::kNext;
          }};
}

Statement Declare(const Target& variable, absl::string_view annotation,
                  const Expression& value) {
  return {
      absl::StrCat("var ", variable.name, annotation, " = ", value.text, ";\n"),
      [=](Frame& frame) {
        Elements elements = value.evaluate(frame);
        elements.resize(variable.whole.elements(), int64_t{elements[0]});
        frame.variables[variable.name] = elements;
        return Flow::kNext;
      }};
}

Statement Assign(const std::vector<Target>& targets,
                 const std::vector<Expression>& values) {
  const auto append = [](std::string* text, const Target& x) {
    *text += TextOf(x);
  };
  return {absl::StrCat(absl::StrJoin(targets, ", ", append), " = ",
                       Texts(values), ";\n"),
          [=](Frame& frame) {
            const std::vector<Elements> given = EvaluateAll(values, frame);
            for (size_t k = 0; k < targets.size(); ++k) {
              const Elements positions = Positions(targets[k], frame);
              Elements& elements = frame.variables.at(targets[k].name);
              for (size_t i = 0; i < positions.size(); ++i) {
                elements[positions[i]] = Spread(given[k], i);
              }
            }
            return Flow::kNext;
          }};
}

Statement If(const std::vector<Expression>& conditions,
             const std::vector<Statement>& arms) {
  std::string text;
  for (size_t i = 0; i < arms.size(); ++i) {
    absl::StrAppend(
        &text, i > 0 ? " else " : "",
        i < conditions.size() ? "if " + conditions[i].text + " " : "",
        InBraces(arms[i]));
  }
  return {
      text + "\n", [=](Frame& frame) {
        for (size_t i = 0; i < arms.size(); ++i) {
          if (i == conditions.size() || conditions[i].evaluate(frame)[0] != 0) {
            return arms[i].execute(frame);
          }
        }
        return Flow::kNext;
      }};
}

Statement For(const std::string& counter, const std::vector<Expression>& range,
              const Statement& body) {
  return {absl::StrCat("for ", counter, " in range(", Texts(range), ") ",
                       InBraces(body), "\n"),
          [=](Frame& frame) {
            const std::vector<Elements> given = EvaluateAll(range, frame);
            const int64_t start = given.size() > 1 ? given[0][0] : 0;
            const int64_t stop = given[given.size() > 1][0];
            const int64_t step = given.size() > 2 ? given[2][0] : 1;
            if (step == 0) frame.execution.Stop(State::kFailed);
            return Repeat(frame, body, [&](int64_t turns) {
              const int64_t i = start + turns * step;
              frame.variables[counter] = {i};
              return step > 0 ? i < stop : i > stop;
            });
          }};
}

Statement While(const Expression& condition, const Statement& body) {
  return {absl::StrCat("while ", condition.text, " ", InBraces(body), "\n"),
          [=](Frame& frame) {
            return Repeat(frame, body, [&](int64_t) {
              return condition.evaluate(frame)[0] != 0;
            });
          }};
}

Statement Jump(Flow flow) {
  return {flow == Flow::kBreak ? "break;\n" : "continue;\n", [=](Frame& frame) {
            ++frame.execution.jumps;
            return flow;
          }};
}

Statement Return(const std::vector<Expression>& values, bool is_early) {
  return {absl::StrCat("return ", Texts(values), ";\n"), [=](Frame& frame) {
            frame.execution.jumps += is_early;
            frame.results = EvaluateAll(values, frame);
            return Flow::kReturn;
          }};
}

Statement Fail() {
  return {"fail(\"on purpose\");\n", [](Frame& frame) {
            frame.execution.Stop(State::kFailed);
            return Flow::kReturn;
          }};
}

std::string ToString(const Function& function) {
  return absl::StrCat("def ", function.name, "(",
                      absl::StrJoin(function.parameters, ", "), ") ",
                      InBraces(function.body), "\n");
}

}  // namespace yolk::differential::control
