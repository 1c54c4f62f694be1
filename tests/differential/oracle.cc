#include "tests/differential/oracle.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>
#include <variant>

#include "ir/axes.h"
#include "ir/function.h"
#include "ir/interpreter.h"
#include "tests/differential/ball.h"

namespace yolk::differential {
namespace {

namespace form = ir::form;
using ir::Function;
using ir::Given;
using ir::Tensor;

// For the factors and addends that regrouping moves across a sum.
constexpr double kSpareRoundings = 4;
// A chain of so many addends may be regrouped as one sum.
constexpr double kMinChainedAddends = 4;

bool IsFloat(const Tensor& tensor) { return ir::IsFloat(tensor.type().dtype); }

bool IsExact(const Ball& ball) {
  return !AnyElement(ball.radius, [](double radius) { return radius != 0; });
}

// `op` on radii or magnitudes.
Tensor Apply(const ir::Op& op, const Tensor& like,
             const std::vector<Tensor>& operands) {
  return *ir::Evaluate({.op = op, .type = {ir::DType::kF64, like.type().shape}},
                       operands);
}

class Bounder {
 public:
  Bounder(const ir::Node& node, ir::Form form, Operands operands, Tensor value,
          bool strict)
      : node_(node),
        form_(std::move(form)),
        operands_(std::move(operands)),
        value_(std::move(value)),
        strict_(strict),
        format_(Format::Of(node.type.dtype)) {}

  Ball Run() const {
    if (operands_.empty()) return Fresh(Filled(value_, 0));
    if (node_.As<ir::Keep>()) return Fresh(operands_[0]->radius);
    if (const auto* map = node_.As<ir::Elementwise>()) {
      if (map->function == Function::kWhere) return Chosen();
      return IsFloat(value_) && IsFloat(operands_[0]->value)
                 ? Mapped(map->function)
                 : Discrete(map->function);
    }
    if (const auto* arg = node_.As<ir::ArgReduce>()) return Located(*arg);
    if (const std::optional<Given> given = GivenMatrix()) return Solved(*given);
    if (node_.As<ir::Cholesky>()) return Solved(Given::kLower);
    if (node_.As<ir::Factorize>()) return Factored();
    if (const auto* fourier = node_.As<ir::Fourier>()) {
      return Transformed(*fourier);
    }
    if (LooksUp() && !IsExact(*operands_[1]))
      return Fresh(Filled(value_, kOpen));
    const std::optional<Function> combiner = Combiner();
    if (combiner.value_or(Function::kSecond) == Function::kSecond) {
      return Moves() ? Moved() : Opaque();
    }
    if (!IsFloat(value_)) return Opaque();
    if (const auto* contract = node_.As<ir::Contract>())
      return Contracted(*contract);
    if (combiner == Function::kAdd) return Summed();
    // It only moves its one term, so a sum around it may still be regrouped.
    if (!LooksUp() && Terms() == 1) return Moved();
    return combiner == Function::kMultiply ? Multiplied() : Selected();
  }

 private:
  template <typename... Form>
  bool Is() const {
    return (std::holds_alternative<Form>(form_) || ...);
  }

  // Whether the second operand holds indices.
  bool LooksUp() const { return Is<form::IndexedRead, form::IndexedWrite>(); }

  // Whether each element of the result is one of an operand's, or zero.
  bool Moves() const {
    return LooksUp() || Is<form::Movement, form::Pieces, form::Overwrite>() ||
           node_.As<ir::Pad>() || node_.As<ir::Diag>() ||
           node_.As<ir::Triangle>();
  }

  std::optional<Function> Combiner() const {
    if (const auto* fold = std::get_if<form::Fold>(&form_))
      return fold->function;
    if (const auto* scan = std::get_if<form::Scan>(&form_))
      return scan->function;
    if (const auto* write = std::get_if<form::IndexedWrite>(&form_))
      return write->function;
    return std::nullopt;
  }

  // `op` on what `part` gives for each operand but indices.
  template <typename Part>
  Tensor Across(const ir::Op& op, Part part) const {
    std::vector<Tensor> parts;
    for (const Ball* operand : operands_) {
      parts.push_back(LooksUp() && parts.size() == 1
                          ? operand->value
                          : std::invoke(part, *operand));
    }
    return Apply(op, value_, parts);
  }

  // The most terms that one element combines.
  double Terms() const {
    if (LooksUp()) return operands_[1]->value.size() + 1;
    const Tensor& x = operands_[0]->value;
    if (const auto* scan = std::get_if<form::Scan>(&form_))
      return x.shape()[scan->axis];
    return x.size() / std::max<double>(value_.size(), 1);
  }

  // A value that no regrouping looks into.
  Ball Fresh(Tensor radius) const {
    Ball ball = {{value_, std::move(radius)}, Sizes(value_)};
    ball.extreme = IsExtreme(ball);
    return ball;
  }

  void Inherit(Ball& ball) const {
    for (const Ball* operand : operands_) {
      ball.has_sum |= operand->has_sum;
      ball.extreme |= operand->extreme;
      ball.cancels_infinities |= operand->cancels_infinities;
    }
  }

  // Regrouping may change infinities and NaNs, and so bring them about.
  Ball Regroupable(Ball ball) const {
    ball.extreme |= IsExtreme(ball);
    Inherit(ball);
    if (!strict_ && ball.has_sum && ball.extreme) {
      ball.radius = Filled(value_, kOpen);
    }
    return ball;
  }

  bool IsExtreme(const Ball& ball) const {
    const auto large = [&](double x) {
      return !(std::abs(x) < format_.moderate);
    };
    return !strict_ &&
           (AnyElement(ball.value, large) || AnyElement(ball.radius, large) ||
            AnyElement(ball.magnitude, large));
  }

  // Of which nothing is known, unless it works on exact integers.
  Ball Opaque() const {
    const bool exact =
        !IsFloat(value_) && std::ranges::all_of(operands_, [](const Ball* x) {
          return IsExact(*x);
        });
    return Fresh(Filled(value_, exact ? 0 : kOpen));
  }

  std::optional<Given> GivenMatrix() const {
    return std::visit(
        [](const auto& op) -> std::optional<Given> {
          if constexpr (requires { op.given; }) return op.given;
          return std::nullopt;
        },
        node_.op);
  }

  // The factors are not fixed, but they keep the ball of their matrix.
  Ball Factored() const {
    Ball ball = Fresh(Filled(value_, kOpen));
    ball.matrix = operands_[0];
    return ball;
  }

  Ball Solved(Given given) const {
    return Regroupable(BoundSolution(node_, given, operands_, value_));
  }

  Ball Moved() const {
    Ball ball = {{value_, Across(node_.op, &Ball::radius)},
                 Across(node_.op, &Ball::magnitude)};
    for (const Ball* operand : operands_) {
      ball.terms = std::max(ball.terms, operand->terms);
    }
    Inherit(ball);
    // Regrouping drops the products with its zeros, and so their signs.
    const bool diag = node_.As<ir::Diag>() != nullptr;
    if ((diag || node_.As<ir::Pad>()) && !strict_ && IsFloat(value_)) {
      ball.has_sum |= diag;
      std::vector<Tensor> marks = {Filled(operands_[0]->value, 1)};
      if (!diag) marks.push_back(Filled(operands_[1]->value, 0));
      const Tensor copied = Apply(node_.op, value_, marks);
      ball.radius = Tabulate(value_, [&](int64_t i) {
        const bool filler = copied.Get(i) == 0 && value_.Get(i) == 0;
        return ball.radius.Get(i) + (filler ? format_.least : 0);
      });
    }
    return ball;
  }

  Ball Chosen() const {
    const Ball& condition = *operands_[0];
    return Fresh(Tabulate(value_, [&](int64_t i) {
      if (condition.radius.Get(i) > 0) return kOpen;
      return operands_[condition.value.Get(i) != 0 ? 1 : 2]->radius.Get(i);
    }));
  }

  // A function to or from integers or booleans is exact, or else open.
  Ball Discrete(Function function) const {
    const Ball& a = *operands_.front();
    const Ball& b = *operands_.back();
    return Fresh(Tabulate(value_, [&](int64_t i) {
      const double radius = a.radius.Get(i) + b.radius.Get(i);
      if (radius == 0) return 0.0;
      // How far the operand is from where the result changes.
      const double x = a.value.Get(i);
      const double margin = function == Function::kToBool ? x
                            : ir::IsCast(function)        ? x - std::round(x)
                                                          : x - b.value.Get(i);
      return std::abs(margin) > radius ? 0 : kOpen;
    }));
  }

  // The position is fixed if only one element can be the extreme.
  Ball Located(const ir::ArgReduce& arg) const {
    const Ball& x = *operands_[0];
    const ir::Dims shape = x.value.shape();
    const auto fold = [&](Function function, const Tensor& terms) {
      return Apply(ir::Reduce{function, {arg.axis}}, value_, {terms});
    };
    const double sign = arg.function == Function::kMaximum ? 1 : -1;
    const Tensor least = Tabulate(x.value, [&](int64_t i) {
      return sign * x.value.Get(i) - 2 * x.radius.Get(i);
    });
    const Tensor bar =
        Apply(ir::Broadcast{shape, ir::Complement({arg.axis}, shape.size())},
              x.value, {fold(Function::kMaximum, least)});
    const Tensor rivals = fold(
        Function::kAdd, Tabulate(x.value, [&](int64_t i) {
          return !(sign * x.value.Get(i) + 2 * x.radius.Get(i) < bar.Get(i));
        }));
    const Tensor widest = fold(Function::kMaximum, x.radius);
    return Fresh(Tabulate(value_, [&](int64_t i) {
      return widest.Get(i) == 0 || rivals.Get(i) == 1 ? 0 : kOpen;
    }));
  }

  // It is open if the factors, in some order, overflow or underflow.
  Ball Multiplied() const {
    const auto product = [&](auto factor) {
      return Across(node_.op, [&](const Ball& x) {
        return Tabulate(x.value, [&](int64_t i) {
          return factor(std::abs(x.value.Get(i)), x.radius.Get(i));
        });
      });
    };
    const Tensor centre = product([](double x, double) { return x; });
    const Tensor reach = product([](double x, double r) { return x + r; });
    const Tensor most =
        product([](double x, double r) { return std::max(x + r, 1.0); });
    const Tensor least =
        product([](double x, double) { return std::min(x, 1.0); });
    return Fresh(Tabulate(value_, [&](int64_t i) {
      if (!(most.Get(i) < format_.greatest / 4) ||
          !(least.Get(i) > format_.least / format_.epsilon)) {
        return kOpen;
      }
      return reach.Get(i) - centre.Get(i) +
             (2 * Terms() + kSpareRoundings) * format_.epsilon * reach.Get(i);
    }));
  }

  Ball Selected() const {
    ir::Op maximum = node_.op;
    std::visit(
        [](auto& op) {
          if constexpr (requires { op.function; })
            op.function = Function::kMaximum;
        },
        maximum);
    const Tensor widest = Across(maximum, &Ball::radius);
    // Regrouping moves an addend out, and the NaN of `inf - inf` may be lost.
    const bool may_lose_nan =
        !strict_ && node_.As<ir::Reduce>() && operands_[0]->cancels_infinities;
    return Fresh(Tabulate(value_, [&](int64_t i) {
      const double radius = widest.Get(i);
      if (may_lose_nan && std::isnan(value_.Get(i))) return kOpen;
      if (!std::isfinite(value_.Get(i))) return radius == kOpen ? kOpen : 0;
      return value_.Get(i) == 0 ? radius + format_.least : radius;
    }));
  }

  Ball Summed() const {
    return Sum(operands_.back()->terms * Terms(),
               Across(node_.op, &Ball::radius),
               Across(node_.op, &Ball::magnitude));
  }

  Ball Contracted(const ir::Contract& contract) const {
    const Ball& a = *operands_[0];
    const Ball& b = *operands_[1];
    const auto spread = [&](const Ball& x, const Ball& other, bool on_left) {
      if (x.radius.Uniform().value_or(1) == 0) return Filled(value_, 0);
      const Tensor reach = Tabulate(other.value, [&](int64_t i) {
        return Size(other.value.Get(i)) + other.radius.Get(i);
      });
      return on_left ? Apply(contract, value_, {x.radius, reach})
                     : Apply(contract, value_, {reach, x.radius});
    };
    const Tensor from_a = spread(a, b, true);
    const Tensor from_b = spread(b, a, false);
    const Tensor inherited = Tabulate(value_, [&](int64_t i) {
      const double radius = from_a.Get(i) + from_b.Get(i);
      // An infinite factor may have met one whose sign is in doubt.
      return radius == 0 || std::isfinite(value_.Get(i)) ? radius : kOpen;
    });
    ir::Shape summed =
        contract.Extents(a.value.type().shape, b.value.type().shape);
    summed.erase(summed.begin(), summed.begin() + contract.rank);
    return Sum(ir::NumElements(summed).constant(), inherited,
               Apply(contract, value_, {a.magnitude, b.magnitude}));
  }

  // Each element is a sum over both parts of its line, with weights of at most
  // two. A fast transform rounds a few times for each halving of the line.
  Ball Transformed(const ir::Fourier& fourier) const {
    const Ball& x = *operands_[0];
    const bool takes_parts = fourier.kind != ir::Fourier::Kind::kFromReal;
    const bool gives_parts = fourier.kind != ir::Fourier::Kind::kToReal;
    const int64_t axis = fourier.axis;
    const ir::Dims lines = takes_parts ? ir::Dims{0, axis + 1} : ir::Dims{axis};
    const ir::Dims spread =
        gives_parts ? ir::Dims{0, axis + 1} : ir::Dims{axis};
    const ir::Dims kept = ir::Complement(spread, value_.type().rank());
    const auto total = [&](const Tensor& terms) {
      const ir::Type batch{ir::DType::kF64,
                           ir::Gather(value_.type().shape, kept)};
      const Tensor sums = *ir::Evaluate(
          {.op = ir::Reduce{Function::kAdd, lines}, .type = batch}, {terms});
      return Apply(ir::Broadcast{value_.type().shape, kept}, value_, {sums});
    };
    const Tensor inherited = total(x.radius);
    const Tensor size = total(
        Tabulate(x.value, [&](int64_t i) { return std::abs(x.value.Get(i)); }));
    const double n = x.value.shape()[lines.back()];
    return Fresh(Tabulate(value_, [&](int64_t i) {
      const double reach = 2 * (size.Get(i) + inherited.Get(i));
      if (!(4 * n * reach < format_.greatest)) return kOpen;
      return 2 * inherited.Get(i) + 4 * n * n * format_.least +
             std::log2(4 * n) * format_.epsilon * reach;
    }));
  }

  Ball Sum(double terms, const Tensor& inherited,
           const Tensor& magnitude) const {
    // What a term can lose by underflow, times any factors moved out of it.
    const double underflow =
        strict_ ? terms * format_.least
                : (terms + 1) * format_.least * std::pow(format_.moderate, 3);
    const Tensor radius = Tabulate(value_, [&](int64_t i) {
      const double reach = magnitude.Get(i) + inherited.Get(i);
      if (!(reach < format_.greatest / 4)) return kOpen;
      if (!std::isfinite(value_.Get(i))) return 0.0;
      return inherited.Get(i) + underflow +
             (terms + kSpareRoundings) * format_.epsilon * reach;
    });
    return Regroupable({{value_, radius}, magnitude, terms, /*has_sum=*/true});
  }

  // Whether a function of two operands gives a NaN where neither has one.
  bool MakesNan() const {
    for (int64_t i = 0, size = value_.size(); i < size; ++i) {
      if (std::isnan(value_.Get(i)) &&
          !std::isunordered(operands_[0]->value.Get(i),
                            operands_[1]->value.Get(i))) {
        return true;
      }
    }
    return false;
  }

  Ball Mapped(Function function) const {
    Ball ball = BoundFunction(function, operands_, value_);
    if (function == Function::kAdd || function == Function::kSubtract) {
      ball.addends = operands_[0]->addends + operands_[1]->addends;
      ball.cancels_infinities = MakesNan();
    }
    if (!strict_ && ball.addends >= kMinChainedAddends) {
      ball.has_sum = true;
      ball.radius = Tabulate(value_, [&](int64_t i) {
        return ball.radius.Get(i) + format_.least +
               ball.addends * format_.epsilon * ball.magnitude.Get(i);
      });
    }
    return Regroups(function) ? Regroupable(std::move(ball))
                              : Fresh(std::move(ball.radius));
  }

  const ir::Node& node_;
  const ir::Form form_;
  const Operands operands_;
  const Tensor value_;
  const bool strict_;
  const Format format_;
};

}  // namespace

bool Expected::Allows(int64_t index, double actual) const {
  const double bound = radius.Get(index);
  if (bound == 0) return SameBits(value.Get(index), actual);
  return bound == kOpen || std::abs(actual - value.Get(index)) <= bound;
}

bool Expected::Allows(int64_t index, const Tensor& actual) const {
  if (IsFloat(value)) return Allows(index, actual.Get(index));
  return radius.Get(index) > 0 ||
         value.GetInteger(index) == actual.GetInteger(index);
}

std::vector<Expected> Expect(const ir::Program& program,
                             absl::Span<const Tensor> inputs, bool strict) {
  std::vector<Ball> balls;
  balls.reserve(program.nodes.size());  // They point at each other.
  for (const ir::Node& node : program.nodes) {
    Operands operands;
    std::vector<Tensor> values;
    for (const ir::ValueId operand : node.operands) {
      operands.push_back(&balls[operand]);
      values.push_back(balls[operand].value);
    }
    const auto* input = node.As<ir::Input>();
    Tensor value = input ? inputs[input->index] : *ir::Evaluate(node, values);
    balls.push_back(Bounder(node, program.form(balls.size()),
                            std::move(operands), std::move(value), strict)
                        .Run());
  }
  return {balls.begin(), balls.end()};
}

}  // namespace yolk::differential
