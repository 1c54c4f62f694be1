// Programs over vectors and tables whose lengths change from call to call, and
// from turn to turn.

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/differential/control/generator.h"
#include "tests/differential/control/sized_phrases.h"

namespace yolk::differential::control {
namespace {

using enum ir::DType;
using ir::DType;
using ir::Extent;
using ir::Type;

constexpr int kDeepestBlock = 3;
constexpr int kCalls = 5;
constexpr char kStarts[] = "x5";  // The parameter that holds bounds of slices.

Extent Size(int id, const char* name) {
  return Extent(ir::Symbol{.id = id, .name = name});
}

// Writes main. Whatever may fail goes into `seen`, since an error in a value
// that no result needs may be dropped.
class MainWriter {
 public:
  explicit MainWriter(Random& random) : random_(random) {}

  std::vector<Expression> Parameters() const {
    return {square_, u_, v_, table_, row_, starts_, k_};
  }

  Statement Main() {
    vectors_ = {u_, v_};
    tables_ = {table_};
    std::vector<Statement> body = {
        Bind({seen_.text}, {Cast(Literal(0), kI64)}, /*declares=*/true),
        Declare(OfLengthN(1), vectors_)};
    for (int i = random_.Between(1, 2); i > 0; --i)
      body.push_back(Declare(Loose(Vector(1)), vectors_));
    if (random_.Chance(0.5)) body.push_back(Declare(Table(1), tables_));
    results_ = {seen_};
    for (const Expression& x : Variables()) {
      if (random_.Chance(0.8)) results_.push_back(x);
    }
    if (random_.Chance(0.2)) results_.push_back(square_);
    body.push_back(Loop());
    while (statements_left_ > 0) body.push_back(AnyStatement());
    body.push_back(Return(results_, /*is_early=*/false));
    return Sequence(body);
  }

  const std::vector<Expression>& results() const { return results_; }

 private:
  struct Counter {
    Expression value;
    std::optional<Extent> below;  // A parameter's extent that it can index.
  };

  // Variables.

  std::string NewName(const char* prefix) {
    return absl::StrCat(prefix, names_++);
  }

  Statement Declare(const Expression& value, std::vector<Expression>& kind) {
    kind.push_back(Named(NewName("y"), value.type));
    return Bind({kind.back().text}, {value}, /*declares=*/true);
  }

  // The vectors and tables that are no parameters, and that no loop's
  // condition is waiting for.
  std::vector<Expression> Variables() const {
    std::vector<Expression> all(vectors_.begin() + 2, vectors_.end());
    all.insert(all.end(), tables_.begin() + 1, tables_.end());
    std::erase_if(all, [&](const Expression& x) {
      return std::ranges::count(reserved_, x.text) > 0;
    });
    return all;
  }

  static bool IsLoose(const Expression& x) {
    return x.type.shape[0] == AnyLength();
  }
  static Expression Loose(Expression x) {
    x.type.shape[0] = AnyLength();
    return x;
  }

  // One whose length may change, if there is any.
  std::optional<Expression> LooseVariable() {
    const std::vector<Expression> all = random_.Shuffled(Variables());
    const auto found = std::ranges::find_if(all, IsLoose);
    return found == all.end() ? std::nullopt : std::optional(*found);
  }

  std::optional<Expression> CounterBelow(Extent extent) {
    for (const Counter& counter : random_.Shuffled(counters_)) {
      if (counter.below == extent) return counter.value;
    }
    return std::nullopt;
  }

  // Subscripts.

  static Expression Plus(const Expression& i, int64_t offset) {
    return offset == 0 ? i : Binary("+", i, Literal(offset));
  }

  // It may be negative, or past any end.
  Expression Integer() {
    const std::optional<Expression> i = CounterBelow(q_ - 1);
    if (i && random_.Chance(0.5))
      return Select(starts_, {Index(Plus(*i, random_.Below(2)))});
    const int64_t offset = random_.Pick({0, 0, 0, 1, 1, -1, 3});
    if (!counters_.empty() && random_.Chance(0.6))
      return Plus(random_.Pick(counters_).value, offset);
    const Expression length = Length(random_.Pick(vectors_));
    return random_.Pick({Literal(random_.Between(-3, 5)), k_,
                         Plus(length, -offset),
                         Binary("//", length, Literal(2)),
                         Binary("-", Binary("%", seen_, Literal(11)), k_)});
  }

  Expression Count() { return Binary("maximum", Integer(), Literal(0)); }

  // On an axis of constant length, bounds that are a constant apart are not
  // clamped. So only where `is_sized` may the compiler see that they are.
  Selector AnySlice(bool is_sized) {
    const int64_t step = random_.Pick({1, 1, 1, 1, 1, 1, 2, 3, -1, -2});
    const Expression bound = Integer();
    if (random_.Chance(0.3)) return Between({}, bound, step);
    if (random_.Chance(0.4)) return Between(bound, {}, step);
    Expression stop = random_.Chance(0.3) ? Plus(bound, 3 * step) : Integer();
    if (!is_sized) stop = Binary("%", stop, Literal(97));
    return Between(bound, stop, step);
  }

  Expression MaskOf(const Expression& x) {
    if (x.type.rank() == 2) return MaskOf(Column(x));
    if (random_.Chance(0.2)) {
      const Expression i = Arange(Length(x), x.type.shape[0]);
      return Binary("!=", Binary("%", i, Literal(3)), Literal(1));
    }
    return Binary(
        random_.Pick({"<", ">=", "!="}), x,
        random_.Chance(0.7) ? Literal(random_.Between(-2, 4)) : Scalar(0));
  }

  // Some of the rows of `x`.
  Selector Rows(const Expression& x) {
    if (random_.Chance(0.6)) return AnySlice(!IsLoose(x));
    const Expression mask = MaskOf(x);
    return random_.Chance(0.75) ? Mask(mask) : Lookup(Nonzero(mask));
  }

  // Expressions.

  // Keeps what a loop carries from growing.
  static Expression Shrunk(const Expression& x) {
    const Expression rest = Binary("%", Cast(x, kI64), Literal(23));
    return Cast(Binary("-", rest, Literal(9)), x.type.dtype);
  }

  Expression Pairwise(const Expression& a, const Expression& b) {
    if (random_.Chance(0.25)) return Shrunk(Binary("*", a, b));
    return Binary(random_.Pick({"+", "-", "maximum"}), a, b);
  }

  // The first rows of `x`, as many as `other` has, at most.
  static Expression CutTo(const Expression& x, const Expression& other) {
    return Select(x, {Between({}, Length(other))});
  }

  Expression Scalar(int depth) {
    const std::optional<Expression> i = CounterBelow(n_);
    if (i && random_.Chance(0.5)) {
      if (depth == 0) return Select(OfLengthN(0), {Index(*i)});
      const Selector part = AnySlice(/*is_sized=*/true);
      return Shrunk(Product(Select(square_, {Index(*i), part}),
                            Select(OfLengthN(0), {part})));
    }
    if (depth == 0) return Cast(Integer(), dtype_);
    const Expression a = Vector(depth - 1);
    if (random_.Chance(0.6)) return Shrunk(Reduce("sum", a));
    if (random_.Chance(0.4))
      return Reduce("max", Concat({a, AsRow(Scalar(0))}));
    const Expression b = Vector(0);
    return Shrunk(Product(CutTo(a, b), CutTo(b, a)));
  }

  Expression OfLengthN(int depth) {
    const std::optional<Expression> i = CounterBelow(n_);
    if (i && random_.Chance(0.3)) {
      return random_.Chance(0.7)
                 ? Select(square_, {Index(*i)})
                 : Select(square_, {Between({}, {}, 1, n_), Index(*i)});
    }
    if (depth == 0) {
      const std::vector<Expression> all = random_.Shuffled(vectors_);
      return *std::ranges::find(all, u_.type, &Expression::type);
    }
    const Expression a = OfLengthN(depth - 1);
    switch (random_.Below(6)) {
      case 0:
        return Shrunk(Product(square_, a));
      case 1:
        return Shrunk(Product(a, square_));
      case 2:
        return Select(a, {Between({}, {}, -1, n_)});
      case 3:
        return Pairwise(a, Scalar(depth - 1));
      default:
        return Pairwise(a, OfLengthN(0));
    }
  }

  Expression Column(const Expression& table) {
    return Select(table, {Between({}, {}, 1, table.type.shape[0]),
                          Index(Literal(random_.Below(width_)))});
  }

  Expression Vector(int depth) {
    if (depth == 0) return random_.Pick(vectors_);
    const Expression a = Vector(random_.Below(depth));
    const std::optional<Expression> i = CounterBelow(n_);
    switch (random_.Below(14)) {
      case 0:
        return Concat({a, Vector(depth - 1)});
      case 1:
        return Pairwise(a, Scalar(depth - 1));
      case 2: {
        const Expression b = Vector(0);
        return Pairwise(CutTo(a, b), CutTo(b, a));
      }
      case 3:
        return Pairwise(Select(a, {Between(Literal(1), {})}),
                        Select(a, {Between({}, Literal(-1))}));
      case 4:
        return Shrunk(Cumsum(a));
      case 5:
        return Cast(
            random_.Chance(0.5) ? Arange(Integer()) : Nonzero(MaskOf(a)),
            dtype_);
      case 6:
        return Zeros(random_.Chance(0.5) ? Literal(0) : Count(), dtype_, {});
      case 7:
        return Column(Table(depth - 1));
      case 8:
        return Shrunk(Product(Table(depth - 1), Row()));
      case 9:
        if (!i) return OfLengthN(depth);
        return Select(square_, {AnySlice(/*is_sized=*/true), Index(*i)});
      default:
        return Select(a, {Rows(a)});
    }
  }

  // As wide as a table.
  Expression Row() {
    if (random_.Chance(0.6)) return Pairwise(row_, Scalar(0));
    const Expression table = Table(0);
    return Shrunk(Product(Column(table), table));
  }

  Expression Table(int depth) {
    if (depth == 0) return random_.Pick(tables_);
    const Expression a = Table(depth - 1);
    switch (random_.Below(6)) {
      case 0:
        return Zeros(random_.Chance(0.7) ? Literal(0) : Count(), dtype_,
                     {width_});
      case 1:
        return Concat({a, AsRow(Row())});
      case 2:
        return Loose(Pairwise(a, Scalar(0)));
      default:
        return Select(a, {Rows(a)});
    }
  }

  Expression Like(const Expression& x, int depth) {
    if (x.type.rank() == 2) return Table(depth);
    return IsLoose(x) ? Vector(depth) : OfLengthN(depth);
  }

  Expression Condition() {
    if (random_.Chance(0.4))
      return Binary("<", Length(random_.Pick(vectors_)), Integer());
    return Binary(random_.Pick({"<", ">="}), Scalar(random_.Below(2)),
                  Literal(random_.Below(4)));
  }

  // Statements.

  Expression Risk() {
    switch (random_.Below(4)) {
      case 0:
        return Reduce("max", Select(v_, {Between({}, Integer())}));
      case 1:
        return Product(u_, Select(v_, {Between({}, Length(u_))}));
      default:
        return Select(random_.Pick(vectors_), {Index(Integer())});
    }
  }

  // Shows in the results what was computed.
  Statement Trace() {
    const Expression value = random_.Chance(0.15) ? Risk() : Scalar(2);
    const Expression sum =
        Binary("+", Binary("*", seen_, Literal(3)), Cast(value, kI64));
    return Bind({seen_.text}, {Binary("%", sum, Literal(1009))});
  }

  Statement Grow(const Expression& x, bool surely) {
    const Expression piece =
        !surely && random_.Chance(0.4)
            ? Select(x.type.rank() == 2 ? table_ : v_, {AnySlice(true)})
            : AsRow(x.type.rank() == 2 ? Row() : Scalar(1));
    return Bind({x.text}, {random_.Chance(0.8) ? Concat({x, piece})
                                               : Concat({piece, x})});
  }

  Statement Write() {
    const std::optional<Expression> i = CounterBelow(n_);
    if (i && random_.Chance(0.3)) {
      const Selector part = AnySlice(/*is_sized=*/true);
      return Store(square_, {Index(*i), part}, Select(OfLengthN(1), {part}));
    }
    const Expression x = random_.Pick(Variables());
    if (i && !IsLoose(x) && random_.Chance(0.5))
      return Store(x, {Index(*i)}, Scalar(1));
    if (random_.Chance(0.15)) {  // The two parts overlap.
      const Selector front = Between({}, Literal(-1));
      const Selector back = Between(Literal(1), {});
      return random_.Chance(0.5) ? Store(x, {back}, Select(x, {front}))
                                 : Store(x, {front}, Select(x, {back}));
    }
    const Selector part = Rows(x);
    const Expression number = Scalar(random_.Below(2));
    return Store(
        x, {part},
        random_.Chance(0.4) ? number : Pairwise(Select(x, {part}), number));
  }

  Statement Assignment() {
    const Expression x = random_.Pick(Variables());
    if (IsLoose(x) && random_.Chance(0.35)) return Grow(x, /*surely=*/false);
    if (IsLoose(x) && random_.Chance(0.3))
      return Bind({x.text}, {Select(x, {Rows(x)})});
    const Expression y = random_.Pick(Variables());
    if (x.text != y.text && x.type == y.type && random_.Chance(0.5))
      return Bind({x.text, y.text}, {Like(x, random_.Below(2)), x});
    return Bind({x.text}, {Like(x, random_.Between(1, 2))});
  }

  Statement Exit() {
    if (loops_ == 0 || random_.Chance(0.2))
      return Return(results_, /*is_early=*/true);
    return Jump(random_.Pick({Flow::kBreak, Flow::kContinue}));
  }

  Statement Block(int64_t count, double chance_of_exit) {
    const size_t outside = vectors_.size();
    ++depth_;
    std::vector<Statement> statements;
    for (; count > 0; --count) statements.push_back(AnyStatement());
    if (random_.Chance(chance_of_exit)) statements.push_back(Exit());
    --depth_;
    vectors_.resize(outside);
    return Sequence(statements);
  }

  Statement Branch() {
    const Expression condition = Condition();
    std::vector<Statement> arms = {Block(1, 0.25)};
    if (random_.Chance(0.3)) arms.push_back(Block(1, 0.1));
    return If({condition}, arms);
  }

  Statement LoopBody() {
    ++loops_;
    const Statement body = Block(random_.Between(1, 2), 0);
    --loops_;
    return body;
  }

  Statement ForLoop() {
    const Expression n = Named("n", {kI64, {}});
    const std::optional<Expression> outer = CounterBelow(n_);
    Counter counter = {Named(NewName("i"), {kI64, {}}), n_};
    std::vector<Expression> range = {n};
    const int64_t kind = random_.Below(10);
    if (kind < 2) {
      range = {Plus(Length(starts_), -1)};
      counter.below = q_ - 1;
    } else if (kind < 5) {
      range = {random_.Pick({Literal(3), Literal(6), Integer()})};
      counter.below = std::nullopt;
    } else if (kind == 5) {
      range = {Plus(n, -1), Literal(-1), Literal(-1)};
    } else if (outer) {
      range = random_.Pick<std::vector<Expression>>(
          {{*outer}, {Plus(*outer, 1), n}});
    }
    counters_.push_back(counter);
    const Statement body = LoopBody();
    counters_.pop_back();
    return For(counter.value.text, range, body);
  }

  // Until `x` is empty, or long.
  Statement WhileLoop(const Expression& x) {
    const bool grows = random_.Chance(0.4);
    const Expression rest = Select(x, {Between(Literal(1), {})});
    const Statement step = grows ? Grow(x, /*surely=*/true)
                                 : Bind({x.text}, {Select(rest, {Rows(rest)})});
    reserved_.push_back(x.text);
    const Statement body = Sequence({step, LoopBody()});
    reserved_.pop_back();
    return While(grows ? Binary("<", Length(x), Literal(random_.Pick({5, 40})))
                       : Binary(">=", Length(x), Literal(1)),
                 body);
  }

  Statement Loop() {
    const std::optional<Expression> x = LooseVariable();
    return x && random_.Chance(0.25) ? WhileLoop(*x) : ForLoop();
  }

  Statement AnyStatement() {
    if (--statements_left_ > 0 && depth_ < kDeepestBlock &&
        random_.Chance(0.3)) {
      return loops_ < 2 && random_.Chance(0.5) ? Loop() : Branch();
    }
    if (random_.Chance(0.25)) return Trace();
    if (random_.Chance(0.1)) return Declare(Loose(Vector(2)), vectors_);
    return random_.Chance(0.35) ? Write() : Assignment();
  }

  Random& random_;
  const DType dtype_ = random_.Pick({kF64, kF64, kF32, kI64, kI32});
  const int64_t width_ = random_.Pick({1, 2, 3, 4, 8, 9});
  int statements_left_ = random_.Between(1, 4);

  const Extent n_ = Size(0, "n");
  const Extent m_ = Size(1, "m");
  const Extent q_ = Size(2, "q");
  const Expression square_ = Named("x0", {dtype_, {n_, n_}});
  const Expression u_ = Named("x1", {dtype_, {n_}});
  const Expression v_ = Named("x2", {dtype_, {m_}});
  const Expression table_ = Named("x3", {dtype_, {m_, width_}});
  const Expression row_ = Named("x4", {dtype_, {width_}});
  const Expression starts_ = Named(kStarts, {kI64, {q_}});
  const Expression k_ = Named("x6", {kI64, {}});
  const Expression seen_ = Named("seen", {kI64, {}});

  // In scope. The parameters come first.
  std::vector<Expression> vectors_;
  std::vector<Expression> tables_;
  std::vector<Counter> counters_;
  std::vector<std::string> reserved_;
  std::vector<Expression> results_;
  int names_ = 0;
  int depth_ = 0;
  int loops_ = 0;
};

// The first two calls have sizes of 0 and of 1.
Frame Arguments(int number, const std::vector<Expression>& parameters,
                Example::Call& call, Random& random) {
  Frame frame{call.execution};
  const auto size = [&](std::initializer_list<int64_t> choices) {
    const int64_t any = random.Pick(choices);
    return Elements{number < 2 && random.Chance(0.7) ? number : any};
  };
  frame.variables["n"] = size({2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33});
  frame.variables["m"] = size({2, 3, 4, 7, 8, 9, 16, 17, 31, 32, 33, 65, 130});
  frame.variables["q"] = size({2, 3, 5, 9});
  const int64_t longest = frame.variables["m"][0];
  for (const Expression& x : parameters) {
    Type type = x.type;
    for (Extent& extent : type.shape) {
      if (!extent.is_constant()) extent = frame.variables[ToString(extent)][0];
    }
    const bool has_bounds = x.text == kStarts || type.rank() == 0;
    Elements& elements = frame.variables[x.text];
    for (int64_t i = 0; i < type.elements(); ++i) {
      elements.push_back(has_bounds ? random.Between(-1, longest + 1)
                                    : random.Between(-4, 6));
    }
    if (has_bounds && random.Chance(0.7)) std::ranges::sort(elements);
    call.inputs.push_back(ir::Tensor::OfIntegers(type, elements));
  }
  return frame;
}

// It leaves out the calls that are unfit.
Example Draw(Random& random) {
  MainWriter writer(random);
  Function main{"main"};
  for (const Expression& x : writer.Parameters())
    main.parameters.push_back(x.text + ToString(x.type));
  main.body = writer.Main();
  Example example = {ToString(main)};
  for (int number = 0; number < kCalls; ++number) {
    Example::Call call;
    Frame frame = Arguments(number, writer.Parameters(), call, random);
    main.body.execute(frame);
    if (call.execution.state == Execution::State::kUnfit) continue;
    for (size_t i = 0; !call.fails() && i < frame.results.size(); ++i) {
      const Type& type = writer.results()[i].type;
      call.results.push_back(ir::Tensor::OfIntegers(
          {type.dtype, ShapeOf(type, frame.results[i], frame)},
          frame.results[i]));
    }
    example.calls.push_back(std::move(call));
  }
  example.calls = random.Shuffled(std::move(example.calls));
  return example;
}

}  // namespace

Example RandomSizedExample(Random& random) {
  while (true) {
    Example example = Draw(random);
    if (std::ssize(example.calls) >= kCalls - 1) return example;
  }
}

}  // namespace yolk::differential::control
