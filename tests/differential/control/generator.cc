#include "tests/differential/control/generator.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"

namespace yolk::differential::control {
namespace {

using enum ir::DType;
using ir::Dims;
using ir::DType;
using ir::Type;

constexpr int kDeepestBlock = 4;
// Whole matrices under more known turns than this would be unrolled into
// programs that take seconds to compile.
constexpr int64_t kMostTurnsOnMatrices = 6;

struct Variable {
  std::string name;
  Type type;
  bool is_assignable = true;
  // Of a counter: it stays between these.
  std::optional<std::pair<int64_t, int64_t>> range;
  bool can_be_unrolled = false;

  Dims shape() const { return type.shape.constants(); }
  Target whole() const { return {name, type, shape()}; }
};

// What all the functions of a program share.
struct Program {
  Random& random;
  int64_t rows;
  int64_t columns;
  std::vector<DType> dtypes;
  int statements_left;
  int names = 0;
  std::string helpers;
};

// Writes one function. A literal's type depends on what it meets, so the only
// variables that start as literals are those whose type then does not matter.
class FunctionWriter {
 public:
  FunctionWriter(Program& program, std::vector<Variable> parameters)
      : program_(program),
        random_(program.random),
        variables_(std::move(parameters)) {}

  // An access that may be out of range goes into `seen` or `log`, since one
  // that no result needs may be dropped.
  Statement Main(std::vector<Type>& result_types) {
    std::vector<Statement> body;
    for (int i = random_.Between(1, 3); i > 0; --i)
      body.push_back(Declaration());
    seen_ = Variable{"seen", {kI64, {}}}.whole();
    log_ = Variable{"log", {kI64, {program_.rows}}}.whole();
    results_ = {*seen_, *log_};
    for (const Variable& x : variables_) {
      if (random_.Chance(0.85)) results_.push_back(x.whole());
    }
    body.push_back(Declare(*seen_, "<i64:>", Literal(0)));
    body.push_back(Declare(*log_, ToString(log_->whole), Literal(0)));
    body.push_back(random_.Chance(0.7) ? ForLoop() : WhileLoop());
    while (program_.statements_left > 0) body.push_back(AnyStatement());
    body.push_back(Returning(/*is_early=*/false));
    for (const Target& x : results_) result_types.push_back(x.whole);
    return Sequence(body);
  }

 private:
  std::string NewName(absl::string_view prefix) {
    return absl::StrCat(prefix, program_.names++);
  }

  DType AnyDType() { return random_.Pick(program_.dtypes); }

  bool IsTooLarge(const Dims& shape) const {
    return known_turns_ > kMostTurnsOnMatrices &&
           ir::NumElements(shape).constant() >= 256;
  }

  Dims AnyShape() {
    const Dims shape = random_.Pick<Dims>({{},
                                           {},
                                           {},
                                           {program_.rows},
                                           {program_.rows},
                                           {program_.columns},
                                           {program_.rows, program_.columns}});
    return IsTooLarge(shape) ? Dims{} : shape;
  }

  template <typename Predicate>
  std::optional<Variable> Find(Predicate wanted) {
    const std::vector<Variable> shuffled = random_.Shuffled(variables_);
    const auto found = std::ranges::find_if(shuffled, wanted);
    if (found == shuffled.end()) return std::nullopt;
    return *found;
  }

  // Subscripts.

  // An i64 from 0 to before `count`.
  Expression Below(int64_t count) {
    const auto counter = Find([&](const Variable& x) {
      return x.range && x.range->second - x.range->first < count;
    });
    if (counter && random_.Chance(0.75)) {
      const auto [least, most] = *counter->range;
      const Expression i = Read(counter->whole());
      if (random_.Chance(0.15)) return Binary("-", Literal(most), i);
      const int64_t offset = random_.Pick({-least, count - 1 - most});
      return offset == 0 ? i : Binary("+", i, Literal(offset));
    }
    if (subscript_depth_ > 1 || random_.Chance(0.2))
      return Literal(random_.Below(count));
    ++subscript_depth_;
    const Expression any = Value({kI64, {}}, 0);
    --subscript_depth_;
    return Binary("%", any, Literal(count));
  }

  Subscript AnyIndex(int64_t extent) {
    const Expression i = Below(extent);
    return At(random_.Chance(0.15) ? Binary("-", i, Literal(extent)) : i,
              extent);
  }

  Subscript AnySlice(int64_t count, int64_t extent) {
    if (count == extent) return All(extent, random_.Chance(0.15));
    const int64_t spare = extent - count;
    switch (random_.Below(6)) {
      case 0:  // Backward, to a stop that is not negative.
        return Slice(Binary("+", Below(spare), Literal(count)), count, -1,
                     extent);
      case 1:  // From the end, to a stop that is negative.
        return Slice(Binary("-", Below(spare), Literal(extent)), count, 1,
                     extent);
      case 2:
        if (spare >= count)
          return Slice(Below(spare - count + 2), count, 2, extent);
        [[fallthrough]];
      default:
        return Slice(Below(spare + 1), count, 1, extent);
    }
  }

  // For each axis of `shape`, one of `whole` that a slice can take it from.
  static std::optional<Dims> AxesFor(const Dims& shape, const Dims& whole,
                                     bool from_last) {
    Dims axes;
    const int first = from_last && shape.size() == 1 && whole.size() == 2 &&
                      whole[1] >= shape[0];
    for (size_t axis = first; axis < whole.size() && axes.size() < shape.size();
         ++axis) {
      if (whole[axis] >= shape[axes.size()]) axes.push_back(axis);
    }
    if (axes.size() < shape.size()) return std::nullopt;
    return axes;
  }

  static bool HasPart(const Variable& x, const Dims& shape) {
    return AxesFor(shape, x.shape(), /*from_last=*/false).has_value();
  }

  Target Part(const Variable& x, const Dims& shape) {
    if (shape == x.shape() && random_.Chance(0.85)) return x.whole();
    const Dims axes = *AxesFor(shape, x.shape(), random_.Chance(0.6));
    Target part{x.name, x.type, shape};
    size_t next = 0;
    for (int axis = 0; axis < x.type.rank(); ++axis) {
      const int64_t extent = x.shape()[axis];
      part.subscripts.push_back(next < axes.size() && axes[next] == axis
                                    ? AnySlice(shape[next++], extent)
                                    : AnyIndex(extent));
    }
    return part;
  }

  // Expressions.

  static Expression As(DType dtype, const Expression& x) {
    return x.type.dtype == dtype ? x : Cast(x, dtype);
  }

  // Keeps what a loop carries from growing.
  static Expression Shrunk(const Expression& x) {
    const Expression rest = Binary("%", As(kI64, x), Literal(23));
    return As(x.type.dtype, Binary("-", rest, Literal(9)));
  }

  Expression Leaf(const Type& type) {
    const Dims shape = type.shape.constants();
    const bool may_convert = random_.Chance(0.3);
    auto found = Find([&](const Variable& x) {
      return HasPart(x, shape) && (may_convert || x.type.dtype == type.dtype);
    });
    if (!found)
      found = Find([&](const Variable& x) { return HasPart(x, shape); });
    if (found) return As(type.dtype, Read(Part(*found, shape)));
    return Fill(Cast(Leaf({type.dtype, {}}), type.dtype), shape);
  }

  Expression Value(const Type& type, int depth) {
    if (depth == 0) return Leaf(type);
    const DType dtype = type.dtype;
    const Dims shape = type.shape.constants();
    const Expression a = Value(type, random_.Below(depth));
    const auto other = [&] {
      return Value({dtype, random_.Chance(0.3) ? Dims{} : shape}, depth - 1);
    };
    switch (random_.Below(12)) {
      case 0:
        return Binary("*", a, Literal(random_.Between(2, 3)));
      case 1:
        return Shrunk(Binary("*", a, other()));
      case 2:
        return Binary(random_.Pick({"maximum", "minimum"}), a, other());
      case 3: {
        const Expression mask =
            Binary("<", Leaf(type), Literal(random_.Below(4)));
        return Where(mask, Cast(a, dtype), other());
      }
      case 4:
        return Binary(IsFloat(dtype) ? "+" : "//", a,
                      Literal(random_.Between(1, 3)));
      case 5:
      case 6:
        return Binary("+", a, FromOtherShapes(type));
      case 7:
        if (program_.statements_left > 0 && depth_ < kDeepestBlock)
          return CallOfNewHelper(type);
        [[fallthrough]];
      default:
        return Binary(random_.Pick({"+", "-"}), a, other());
    }
  }

  Expression FromOtherShapes(const Type& type) {
    const DType dtype = type.dtype;
    const Dims shape = type.shape.constants();
    const auto counter =
        Find([](const Variable& x) { return x.can_be_unrolled; });
    const auto vector =
        Find([](const Variable& x) { return x.type.rank() == 1; });
    if (counter && vector && random_.Chance(0.15)) {
      const Target front{vector->name,
                         vector->type,
                         {},
                         {UpTo(Read(counter->whole()), vector->shape()[0])}};
      return As(dtype, Reduce("sum", Read(front)));
    }
    const int64_t inner = random_.Pick({program_.rows, program_.columns});
    if (type.rank() == 1 && !IsTooLarge({shape[0], inner}) &&
        random_.Chance(0.7)) {
      const Expression matrix =
          shape[0] == program_.columns
              ? Transpose(Leaf({dtype, {inner, shape[0]}}))
              : Leaf({dtype, {shape[0], inner}});
      return Shrunk(Multiply(matrix, Leaf({dtype, {inner}})));
    }
    return Reduce(random_.Pick({"sum", "max"}),
                  Leaf({dtype, {random_.Pick<int64_t>({2, 3, inner})}}));
  }

  Expression CallOfNewHelper(const Type& result) {
    Function helper{NewName("f")};
    std::vector<Variable> parameters;
    std::vector<Expression> arguments;
    for (const Type& type : {result, Type{AnyDType(), AnyShape()}}) {
      parameters.push_back(
          {helper.parameters.emplace_back(NewName("p")), type});
      arguments.push_back(Leaf(type));
    }
    FunctionWriter writer(program_, parameters);
    writer.depth_ = depth_;
    writer.known_turns_ = known_turns_;
    writer.result_type_ = result;
    const Statement work = writer.Compound();
    helper.body = Sequence({work, writer.Returning(/*is_early=*/false)});
    program_.helpers += ToString(helper);
    return Call(helper, arguments, result);
  }

  Expression Condition() {
    const Type type{AnyDType(), {}};
    const Expression a = Value(type, random_.Chance(0.25));
    if (random_.Chance(0.1)) return Cast(a, kBool);
    if (random_.Chance(0.2)) {
      return Binary(
          "==", Binary("%", As(kI64, a), Literal(random_.Between(2, 3))),
          Literal(0));
    }
    Expression test =
        Binary(random_.Pick({"<", "<", ">=", ">=", "!="}), a,
               random_.Chance(0.5) ? Leaf(type) : Literal(random_.Below(4)));
    if (!random_.Chance(0.15)) return test;
    return Binary(random_.Pick({"&", "|"}), test, Condition());
  }

  // Statements.

  Statement Declaration() {
    const Variable declared{
        NewName("v"), {random_.Chance(0.1) ? kBool : AnyDType(), AnyShape()}};
    const auto& [dtype, shape] = declared.type;
    const bool starts_as_literal =
        (IsFloat(dtype) || declared.type == Type{kI64, {}}) &&
        random_.Chance(0.5);
    const Statement statement =
        starts_as_literal
            ? Declare(declared.whole(),
                      shape.empty() ? "" : ToString(Type{kF64, shape}),
                      Literal(random_.Below(3)))
            : Declare(declared.whole(), "", NewValue(declared.type));
    variables_.push_back(declared);
    return statement;
  }

  Expression NewValue(const Type& type) {
    if (type.dtype == kBool) {
      return Binary("<", Leaf({AnyDType(), type.shape}), Literal(1));
    }
    const Expression value = Value(type, random_.Pick({0, 1, 1, 1, 2}));
    return loops_ > 0 && random_.Chance(0.25) ? Shrunk(value) : value;
  }

  Statement Assignment() {
    const Variable x = *Find([](const Variable& v) { return v.is_assignable; });
    Dims shape = random_.Pick<Dims>({{},
                                     {},
                                     {},
                                     {2},
                                     {3},
                                     {program_.columns},
                                     {2, 2},
                                     x.shape(),
                                     x.shape()});
    if (!HasPart(x, shape) || IsTooLarge(shape)) shape = {};
    const Target target = Part(x, shape);
    const Type type{x.type.dtype, shape};
    if (random_.Chance(0.2)) {
      const Target other = Part(*Find([&](const Variable& v) {
        return v.is_assignable && v.type.dtype == type.dtype &&
               HasPart(v, shape);
      }),
                                shape);
      return Assign(
          {target, other},
          {random_.Chance(0.7) ? Read(other) : NewValue(type), Read(target)});
    }
    if (type.dtype != kBool && random_.Chance(0.5)) {
      return Assign({target}, {Binary("+", Read(target), NewValue(type))});
    }
    const bool broadcasts = !target.subscripts.empty() && random_.Chance(0.2);
    return Assign({target},
                  {NewValue({type.dtype, broadcasts ? Dims{} : shape})});
  }

  // Shows in the results which path was taken, and may be out of range.
  Statement Trace() {
    const auto counter =
        Find([](const Variable& x) { return x.range.has_value(); });
    const Subscript index =
        counter && random_.Chance(0.3)
            ? At(Binary("+", Read(counter->whole()),
                        Literal(random_.Between(-program_.rows - 1, 3))),
                 program_.rows)
            : AnyIndex(program_.rows);
    const Target element{log_->name, log_->whole, {}, {index}};
    const Expression value = Leaf({kI64, {}});
    if (random_.Chance(0.5)) return Assign({element}, {value});
    const Expression sum = Binary("+", Binary("+", Read(element), value),
                                  Binary("*", Read(*seen_), Literal(3)));
    return Assign({*seen_}, {Binary("%", sum, Literal(1009))});
  }

  Statement Returning(bool is_early) {
    if (result_type_)
      return Return({Value(*result_type_, random_.Below(2))}, is_early);
    std::vector<Expression> values;
    values.reserve(results_.size());
    for (const Target& x : results_)
      values.push_back(Cast(Read(x), x.whole.dtype));
    return Return(values, is_early);
  }

  Statement Exit() {
    if (random_.Chance(0.02)) return Fail();
    if (loops_ == 0 || random_.Chance(result_type_ ? 0.5 : 0.1))
      return Returning(/*is_early=*/true);
    return Jump(random_.Pick({Flow::kBreak, Flow::kContinue}));
  }

  Statement Block(int64_t count, double chance_of_exit) {
    const size_t outside = variables_.size();
    ++depth_;
    std::vector<Statement> statements;
    for (; count > 0; --count) statements.push_back(AnyStatement());
    if (statements.empty() || random_.Chance(chance_of_exit))
      statements.push_back(Exit());
    --depth_;
    variables_.resize(outside);
    return Sequence(statements);
  }

  Statement Branch() {
    std::vector<Expression> conditions;
    std::vector<Statement> arms;
    const auto arm = [&] { return Block(random_.Pick({0, 1, 1, 1, 2}), 0.2); };
    do {
      conditions.push_back(Condition());
      arms.push_back(arm());
    } while (random_.Chance(0.2));
    if (random_.Chance(0.35)) arms.push_back(arm());
    return If(conditions, arms);
  }

  Statement LoopBody(int64_t known_turns) {
    const int64_t outer_turns = std::exchange(
        known_turns_, known_turns_ * std::max<int64_t>(known_turns, 1));
    ++loops_;
    const Statement body = Block(random_.Between(1, 3), 0.03);
    --loops_;
    known_turns_ = outer_turns;
    return body;
  }

  Statement ForLoop() {
    const int64_t most =
        random_.Pick<int64_t>({program_.rows, program_.rows, program_.columns,
                               program_.rows - 2, 1, 2, 3, 5});
    const bool is_known = random_.Chance(0.55);
    const int64_t low = random_.Pick({0, 0, 0, 0, 0, 1, 2, -2});
    const Expression high = is_known ? Literal(most)
                            : random_.Chance(0.4)
                                ? Below(most + 1)
                                : Binary("-", Literal(most), Below(2));
    std::vector<Expression> range = {Literal(low), high};
    Variable counter{NewName("i"),
                     {kI64, {}},
                     /*is_assignable=*/false,
                     {{low, std::max(low, most - 1)}}};
    counter.can_be_unrolled = is_known && most <= 5;
    if (random_.Chance(0.25)) {
      range = {Binary("-", high, Literal(1)), Literal(low - 1),
               Literal(random_.Pick({-1, -1, -2}))};
    } else if (random_.Chance(0.15)) {
      range.push_back(Literal(random_.Between(2, 3)));
    } else if (random_.Chance(0.1)) {
      // A step of either sign, and now and then of 0.
      const Expression step = Binary("-", Binary("*", Below(3), Literal(2)),
                                     Literal(random_.Pick({1, 1, 1, 2})));
      range = {Below(most), Below(most), step};
      counter.range = {0, most - 1};
      counter.can_be_unrolled = false;
    } else if (low == 0) {
      range = {high};
    }
    variables_.push_back(counter);
    const Statement body = LoopBody(most);
    variables_.pop_back();
    return For(counter.name, range, body);
  }

  Statement WhileLoop() {
    const int64_t most =
        random_.Pick<int64_t>({0, 2, 3, 5, 9, program_.rows - 1});
    Variable counter{NewName("k"), {kI64, {}}, /*is_assignable=*/false};
    const Target k = counter.whole();
    const Statement start =
        Declare(k, random_.Pick({"", "<i64:>"}), Literal(0));
    Expression goes_on = Binary("<", Read(k), Literal(most));
    if (random_.Chance(0.35)) goes_on = Binary("&", goes_on, Condition());
    counter.range = {0, most};
    variables_.push_back(counter);
    const Statement body = Sequence(
        {Assign({k}, {Binary("+", Read(k), Literal(1))}), LoopBody(1)});
    if (random_.Chance(0.75)) return Sequence({start, While(goes_on, body)});
    const Statement test =
        If({Binary("==", goes_on, Literal(0))}, {Jump(Flow::kBreak)});
    return Sequence({start, While(Literal(1), Sequence({test, body}))});
  }

  Statement Compound() {
    --program_.statements_left;
    if (random_.Chance(loops_ > 0 ? 0.6 : 0.3)) return Branch();
    return random_.Chance(0.75) ? ForLoop() : WhileLoop();
  }

  Statement AnyStatement() {
    if (program_.statements_left > 0 && depth_ < kDeepestBlock &&
        random_.Chance(0.4))
      return Compound();
    --program_.statements_left;
    if (seen_ && random_.Chance(0.2)) return Trace();
    return random_.Chance(0.12) ? Declaration() : Assignment();
  }

  Program& program_;
  Random& random_;
  std::vector<Variable> variables_;  // In scope.
  int depth_ = 0;  // Of blocks, those of the callers included.
  int loops_ = 0;
  int subscript_depth_ = 0;
  int64_t known_turns_ = 1;  // At most, of all the loops around.

  std::optional<Type> result_type_;  // Of a helper.
  std::vector<Target> results_;      // Of main, as are the next.
  std::optional<Target> seen_;
  std::optional<Target> log_;
};

// Its execution may be unfit.
Example Draw(Random& random) {
  const bool is_large = random.Chance(0.15);
  Program program{
      .random = random,
      .rows = is_large ? random.Pick({19, 40, 70}) : random.Between(4, 8),
      .columns = is_large ? random.Pick({16, 33}) : random.Between(2, 5),
      .dtypes = {random.Pick({kF64, kF64, kF32}),
                 random.Pick({kF64, kF32, kI64, kI64, kI32, kU8})},
      .statements_left = static_cast<int>(random.Between(2, 8))};
  Example example;
  Example::Call& call = example.calls.emplace_back();
  Frame frame{call.execution};
  std::vector<Variable> parameters;
  Function main{"main"};
  for (const Dims& shape :
       {Dims{program.rows, program.columns}, Dims{program.rows},
        random.Pick<Dims>({{program.rows}, {program.columns}, {}})}) {
    const Type type{random.Pick(program.dtypes), shape};
    const Variable& x = parameters.emplace_back(
        Variable{absl::StrCat("x", parameters.size()), type});
    main.parameters.push_back(x.name + ToString(type));
    Elements& elements = frame.variables[x.name];
    for (int64_t i = 0; i < type.elements(); ++i) {
      elements.push_back(random.Between(type.dtype == kU8 ? 0 : -4, 6));
    }
    call.inputs.push_back(ir::Tensor::OfIntegers(type, elements));
  }
  std::vector<Type> result_types;
  main.body = FunctionWriter(program, parameters).Main(result_types);
  example.source = program.helpers + ToString(main);
  main.body.execute(frame);
  for (size_t i = 0; !call.fails() && i < frame.results.size(); ++i) {
    call.results.push_back(
        ir::Tensor::OfIntegers(result_types[i], frame.results[i]));
  }
  return example;
}

}  // namespace

Example RandomExample(Random& random) {
  while (true) {
    Example example = Draw(random);
    if (example.calls[0].execution.state != Execution::State::kUnfit)
      return example;
  }
}

}  // namespace yolk::differential::control
