// Every number in these programs is whole and small, so any order of a sum
// gives the same bits.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "driver/signature.h"
#include "frontend/frontend.h"
#include "ir/control/interpreter.h"
#include "tests/differential/control/generator.h"

namespace yolk::differential::control {
namespace {

using absl::StrCat;
using absl::Substitute;

struct Array {
  std::string name;
  std::string axes;  // A letter for each extent.
};

const Array kGiven[] = {
    {"a", "n"}, {"b", "m"}, {"A", "nm"}, {"B", "mn"}, {"S", "nn"}};
const Array kWritten[] = {{"v", "n"}, {"w", "m"}, {"P", "nm"}, {"Q", "nn"}};

class NestWriter {
 public:
  explicit NestWriter(Random& random) : random_(random) {}

  // With `#n` and `#m` for the extents of the parameters.
  std::string Program() {
    std::string body = Loop();
    if (random_.Chance(0.15)) body += Loop();
    return StrCat(
        "def clip(x) { return minimum(maximum(x, -3), 3); }\n"
        "def main(a<#n>, b<#m>, A<#n,#m>, B<#m,#n>, S<#n,#n>, k<i64: #n>) {\n"
        "var n = shape(a)[0]; var m = shape(b)[0];\n"
        "var v = a * 2; var w = b - 1; var P = A * 0; var Q = S + 1;\n"
        "var h = a; var t = broadcast(f64(0), [3]);\n"
        "var s = f64(1); var best = f64(2); var at = i64(-1); var c = "
        "i64(0);\n",
        body, "return v, w, P, Q, h, t, s, best, at, c;\n}\n");
  }

  int depth() const { return depth_; }  // Of its deepest nest.

 private:
  struct Counter {
    std::string name;
    char extent;
  };

  std::string Loop() {
    const char extent = random_.Pick({'n', 'n', 'm'});
    const std::string e(1, extent), outer = CounterOf(extent);
    const std::string range =
        random_.Chance(0.6) ? e
        : !outer.empty() && random_.Chance(0.6)
            ? Substitute(random_.Pick({"$1", "$1 + 1, $0", "$1 + 1", "$1, $0"}),
                         e, outer)
            : Substitute(
                  random_.Pick({"1, $0", "$0 - 1", "1, $0 - 1", "0, $0, 2",
                                "$0 - 1, -1, -1", "1, $0, 3", "k[0] + 1"}),
                  e);
    counters_.push_back({StrCat("i", names_++), extent});
    std::string text =
        StrCat("for ", counters_.back().name, " in range(", range, ") {\n");
    depth_ = std::max<int>(depth_, counters_.size());
    for (int left = random_.Pick({1, 1, 1, 2, 2, 3}); left > 0; --left)
      text += Statement();
    counters_.pop_back();
    return text + "}\n";
  }

  // Empty if there is none.
  std::string CounterOf(char extent) {
    std::vector<std::string> names;
    for (const Counter& counter : counters_) {
      if (counter.extent == extent) names.push_back(counter.name);
    }
    if (names.empty()) return "";
    return random_.Chance(0.5) ? names.back() : random_.Pick(names);
  }

  std::string Index(char extent) {
    std::string counter = CounterOf(extent);
    if (counter.empty()) return random_.Pick({"0", "0", "-1"});
    if (random_.Chance(0.87)) return counter;
    if (random_.Chance(0.06)) return counter + " + 1";
    if (extent == 'n' && random_.Chance(0.1)) return StrCat("k[", counter, "]");
    return Substitute(random_.Pick({"$0 - 1", "$1 - 1 - $0", "-1 - $0", "0"}),
                      counter, std::string(1, extent));
  }

  std::string Element(const Array& array) {
    std::string text = StrCat(array.name, "[", Index(array.axes[0]));
    if (array.axes.size() > 1)
      absl::StrAppend(&text, ", ", Index(array.axes[1]));
    return text + "]";
  }

  // A vector of that extent.
  std::string Row(char extent) {
    const bool is_n = extent == 'n';
    switch (random_.Below(4)) {
      case 0:
        return is_n ? "a" : "b";
      case 1:
        return is_n ? StrCat("A[:, ", Index('m'), "]")
                    : StrCat("B[:, ", Index('n'), "]");
      case 2:
        return StrCat("clip(", is_n ? "S" : "B", " @ S[", Index('n'), "])");
      default:
        return StrCat(is_n ? "S[" : "A[", Index('n'), "]");
    }
  }

  std::string Number(int depth = 0) {
    const auto operand = [&] { return Number(depth + 1); };
    if (depth < 2 && random_.Chance(0.45)) {
      const std::string a = operand(), b = operand();
      return Substitute(random_.Pick({"($0 + $1)", "($0 * $1)", "($0 - $1)",
                                      "maximum($0, $1)", "abs($0 - $1)"}),
                        a, b);
    }
    if (random_.Chance(0.08))
      return StrCat("clip(", Element(random_.Pick(kWritten)), ")");
    if (random_.Chance(0.02))
      return random_.Pick({"clip(s)", "clip(best)", "clip(t[1])"});
    if (random_.Chance(0.08))
      return StrCat("f64(", random_.Pick(counters_).name, ")");
    if (random_.Chance(0.1)) {
      const char extent = random_.Pick({'n', 'm'});
      const std::string x = Row(extent), y = Row(extent);
      return Substitute(random_.Pick({"clip($0 @ $1)", "clip(sum($0 - $1))"}),
                        x, y);
    }
    return Element(random_.Pick(kGiven));
  }

  std::string Condition() {
    if (random_.Chance(0.25)) {
      const std::string a = random_.Pick(counters_).name;
      return StrCat(a, random_.Pick({" != ", " < ", " >= "}),
                    random_.Chance(0.5) ? random_.Pick(counters_).name : "2");
    }
    const std::string a = Number(1);
    return StrCat(a, random_.Pick({" > 0", " < 1", " == 2", " >= -1"}));
  }

  std::string Statement() {
    const bool may_nest = counters_.size() + branches_ < 3;
    if (counters_.size() < 3 &&
        random_.Chance(counters_.size() == 1 ? 0.4 : 0.1)) {
      return Loop();
    }
    if (may_nest && random_.Chance(0.2)) return Branch();
    if (random_.Chance(0.04)) {
      const std::string test = Condition();
      return StrCat("if ", test, " { ",
                    random_.Pick({"continue", "continue", "break"}), "; }\n");
    }
    if (random_.Chance(0.01))
      return StrCat("if ", Number(), " == 7 { fail(\"on purpose\"); }\n");
    if (random_.Chance(0.08)) return InnerLoop();
    if (random_.Chance(0.2)) return OnRows();
    const std::string target = Element(random_.Pick(kWritten));
    const std::string x = Number();
    return Substitute(
        random_.Pick(
            {"$0 = $1;\n", "$0 = $1;\n", "$0 = $1;\n", "$0 = $0 + $1;\n",
             "$0 = $0 + $1;\n", "$0 = $0 - $1;\n", "$0 = minimum($0, $1);\n",
             "s = s + $1;\n", "s = $1;\n", "best = maximum(best, $1);\n",
             "t[1] = t[1] + $1; t[2] = t[2] - 1;\n", "c = c + i64($1);\n",
             "if $1 < best { best = $1; at = $2; }\n",
             "if $1 >= best { best = $1; $0 = f64($2); }\n",
             "if $1 > 1 { at = $2; }\n"}),
        target, x, counters_.back().name);
  }

  std::string Branch() {
    ++branches_;
    const std::string test = Condition();
    std::string text = StrCat("if ", test, " {\n", Statement(), "}");
    if (random_.Chance(0.4))
      absl::StrAppend(&text, " else {\n", Statement(), "}");
    --branches_;
    return text + "\n";
  }

  // One that has to stay a loop, with a length that depends on the data.
  std::string InnerLoop() {
    const std::string x = Number(1), y = Number(1);
    const std::string target = Element(random_.Pick(kWritten));
    return Substitute(
        random_.Pick({"var q$0 = clip($1); while q$0 < 9 { q$0 = abs(q$0) + "
                      "abs(clip($2)) + 1; }\n"
                      "$3 = q$0;\n",
                      "var q$0 = clip($1); var z$0 = 0;\n"
                      "for j$0 in range(7) { if q$0 > 4 { z$0 = 1; break; }\n"
                      "if q$0 == 1 { q$0 = q$0 + 2; continue; } q$0 = clip(q$0 "
                      "* $2) + f64(j$0); }\n"
                      "$3 = $3 + q$0 + z$0;\n",
                      "var q$0 = $1; for j$0 in range(m) { q$0 = clip(q$0 * $2 "
                      "+ b[j$0]); }\n"
                      "s = s + q$0;\n"}),
        names_++, x, y, target);
  }

  std::string OnRows() {
    const std::string i = Index('n'), x = Number(1);
    const std::string along_n = Row('n'), along_m = Row('m');
    return Substitute(
        random_.Pick(
            {"P[$0] = $3 * $1;\n", "P[$0] = P[$0] + $3;\n", "Q[:, $0] = $2;\n",
             "v = v + $2 * $1;\n", "w = minimum(w, $3);\n",
             "P = P + reshape($2, [n, 1]) * $3;\n",
             "h = clip(S @ h + A @ $3); P[$0] = B @ h;\n",
             "h = clip(S @ h - $2); Q = Q + reshape(h, [n, 1]) * $2;\n",
             "Q = Q + reshape(h, [n, 1]) * $2; h = clip($2);\n",
             "h = clip(transpose(B) @ (B @ h - b) + $1);\n",
             "h = clip((A @ B + 2 * eye(n)) @ h + $1);\n",
             "v[1:-1] = clip(v[2:] + v[:-2]);\n",
             "var u$4 = $2; u$4[$0] = $1; v[$0] = sum(u$4);\n"}),
        i, x, along_n, along_m, names_++);
  }

  Random& random_;
  std::vector<Counter> counters_;
  int depth_ = 0;
  int branches_ = 0;
  int names_ = 0;
};

std::vector<ir::Tensor> RandomInputs(int64_t n, int64_t m, Random& random) {
  std::vector<ir::Tensor> inputs;
  const auto add = [&](ir::DType dtype, ir::Shape shape, int64_t least,
                       int64_t most) {
    ir::Tensor tensor = *ir::Tensor::Allocate({dtype, std::move(shape)});
    for (int64_t i = 0; i < tensor.size(); ++i)
      tensor.SetInteger(i, random.Between(least, most));
    inputs.push_back(std::move(tensor));
  };
  for (const Array& array : kGiven) {
    ir::Shape shape;
    for (const char axis : array.axes) shape.push_back(axis == 'n' ? n : m);
    add(ir::DType::kF64, shape, -3, 3);
  }
  add(ir::DType::kI64, {n}, 0, n - 1);
  return inputs;
}

// Nullopt if it is sure to fail, which is then an error when it is compiled.
std::optional<Example::Call> Interpreted(const std::string& source,
                                         std::vector<ir::Tensor> inputs) {
  const auto module = frontend::Parse(*Source::Decode("nest", source));
  std::vector<ir::Type> types;
  types.reserve(inputs.size());
  for (const ir::Tensor& input : inputs) types.push_back(input.type());
  const auto lowered =
      frontend::Lower(module.value(), types, {.unroll = 0, .keep_sizes = true});
  if (absl::StrContains(lowered.status().message(), "out of range"))
    return std::nullopt;
  const ir::Procedure& procedure = lowered.value().procedure;
  const auto results = ir::Interpret(
      procedure, *driver::Signature::Of(procedure).WithHidden(inputs));
  Example::Call call = {std::move(inputs),
                        results.value_or(std::vector<ir::Tensor>())};
  if (!results.ok()) call.execution.Stop(Execution::State::kFailed);
  return call;
}

}  // namespace

Example RandomNest(Random& random) {
  while (true) {
    NestWriter writer(random);
    const std::string program = writer.Program();
    const bool is_sized = random.Chance(0.2);
    const bool is_deep = writer.depth() > 1;
    Example example;
    for (int left = is_sized ? 3 : 1; left > 0; --left) {
      // Both sides of a strip of lanes, and of the least that is worth lifting.
      const int64_t n = is_deep || (is_sized && left < 3)
                            ? random.Pick({1, 2, 6, 7, 8, 9})
                            : random.Pick({6, 33, 34, 37, 41, 67});
      const int64_t m = random.Pick({1, 6, is_deep ? 8 : 33, is_deep ? 7 : 36});
      example.source = absl::StrReplaceAll(
          program, {{"#n", is_sized ? "rows" : StrCat(n)},
                    {"#m", is_sized ? "columns" : StrCat(m)}});
      auto call = Interpreted(example.source, RandomInputs(n, m, random));
      if (call) example.calls.push_back(*std::move(call));
    }
    if (!example.calls.empty()) return example;
  }
}

}  // namespace yolk::differential::control
