#include "ir/control/integers.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/control/atoms.h"
#include "ir/control/finish/recording.h"
#include "ir/control/sizes.h"
#include "ir/control/typical.h"

namespace yolk::ir {
namespace {

using control::Atom;
using control::Polynomial;
using control::Weight;
using enum Function;

// A value that is deeper in an expression, or whose polynomial would be heavier
// or longer, is an atom of which nothing is known.
constexpr int kMaxDepth = 48;
constexpr double kMaxWeight = 4.0 * kMaxElements;
constexpr size_t kMaxTerms = 16;

int64_t ConstantTerm(Polynomial x) {
  return Substitute(x, [](const Symbol&) { return Extent(0); }).constant();
}

}  // namespace

// It rewrites each value as a polynomial in atoms, and the atoms that it knows
// in terms of such polynomials. So equal expressions end up as one value, which
// needs no size to be computed first.
class Integers::Analysis {
 public:
  Analysis(Builder& builder, ProcedureBuilder& control)
      : builder_(builder),
        control_(control),
        values_(control.recording().values),
        atoms_(values_) {}

  Extent ExtentOf(ValueId value, int64_t typical, int64_t least) {
    if (values_.constant(value) != nullptr) return control_.AddSize(value, 0);
    const Polynomial x = Of(value, 0);
    if (x.is_constant()) return std::max(x.constant(), least);
    if (const auto extent = WithSymbolsForAtoms(x, least, typical))
      return *extent;
    if (atoms_.Least(x) >= least) {
      const std::optional<Extent> extent = WithOneSymbol(x, typical);
      if (extent && SurelyAtMost(least, *extent)) return *extent;
    }
    return SymbolFor(ValueOf(x), least, typical);
  }

  std::optional<bool> TruthOf(ValueId condition, int depth) {
    const Node node = values_.node(condition);
    const bool is_equality = node.Applies(kEqual);
    if ((!is_equality && !node.Applies(kLess) && !node.Applies(kLessEqual)) ||
        values_.type(node.operands[0]) != Type{DType::kI64, {}}) {
      return std::nullopt;
    }
    const Polynomial a = Of(node.operands[0], depth) + node.Applies(kLess);
    const Polynomial b = Of(node.operands[1], depth);
    if (is_equality ? a == b : atoms_.AtMost(a, b)) return true;
    return atoms_.AtMost(b + 1, a) ? std::optional(false) : std::nullopt;
  }

 private:
  Polynomial Of(ValueId value, int depth) {
    if (const auto known = known_.find(value); known != known_.end()) {
      return known->second;
    }
    std::optional<Polynomial> x;
    if (depth < kMaxDepth) x = Expanded(value, depth + 1);
    if (!x || Weight(*x) > kMaxWeight || x->terms().size() > kMaxTerms) {
      x = atoms_.Add({value});
    }
    return known_[value] = *x;
  }

  std::optional<Polynomial> Expanded(ValueId value, int depth) {
    const Node node = values_.node(value);
    if (const Tensor* number = values_.constant(value)) {
      return number->GetInteger(0);
    }
    if (const auto* size = node.As<Size>()) {
      return OfSize(size->extent, depth);
    }
    if (const ValueIds* range = control_.recording().RangeOf(value)) {
      const Polynomial start = Of((*range)[0], depth);
      const Polynomial stop = Of((*range)[1], depth);
      return Counter(value, start, stop, Of((*range)[2], depth));
    }
    const auto* map = node.As<Elementwise>();
    // A size that somebody else has made keeps its symbol.
    if (map == nullptr || values_.symbol_of(value) != nullptr)
      return std::nullopt;
    if (map->function == kWhere) return Choice(value, node.operands, depth);
    if (values_.type(node.operands[0]).dtype != DType::kI64) {
      return map->function == kToI64 ? Widened(value, node.operands[0])
                                     : std::nullopt;
    }
    const Polynomial a = Of(node.operands[0], depth);
    const Polynomial b = Of(node.operands.back(), depth);
    if (map->function == kMinimum || map->function == kMaximum) {
      return Extremum(map->function, a, b);
    }
    if (map->function == kModulo && atoms_.AtMost(1, b)) {
      return AddAtom(value, {0}, {b - 1});
    }
    if (!atoms_.IsModerate(a) || !atoms_.IsModerate(b)) return std::nullopt;
    return Arithmetic(value, map->function, a, b);
  }

  std::optional<Polynomial> OfSize(Extent extent, int depth) {
    for (const Symbol& symbol : SymbolsOf(extent)) {
      if (values_.definition(symbol) == control::kNone) return std::nullopt;
    }
    return Substitute(extent, [&](const Symbol& symbol) {
      return Of(values_.definition(symbol), depth);
    });
  }

  std::optional<Polynomial> Arithmetic(ValueId value, Function function,
                                       Polynomial a, Polynomial b) {
    if (function == kAdd) return a + b;
    if (function == kSubtract) return a - b;
    if (function == kNegate) return -a;
    if (function == kMultiply && Weight(a) * Weight(b) <= kMaxWeight)
      return a * b;
    if (function != kFloorDivide || !atoms_.AtMost(1, b)) return std::nullopt;
    if (b.is_constant()) return Quotient(a, b.constant());
    if (!atoms_.AtMost(0, a)) return std::nullopt;
    return AddAtom(value, {0}, {a});
  }

  // Each of the bounds holds.
  Polynomial AddAtom(ValueId value, std::vector<Polynomial> lower,
                     std::vector<Polynomial> upper) {
    return AddAtom({value, {std::move(lower)}, {std::move(upper)}});
  }

  Polynomial AddAtom(Atom atom) {
    for (const auto side : {&Atom::lower, &Atom::upper}) {
      auto& [list, only_one_holds, is_moderate] = atom.*side;
      const auto is_near = [&](Polynomial x) {
        return atoms_.IsModerate(x, side);
      };
      is_moderate |= only_one_holds ? std::ranges::all_of(list, is_near)
                                    : std::ranges::any_of(list, is_near);
    }
    const ValueId value = atom.value;
    return known_[value] = atoms_.Add(std::move(atom));
  }

  std::optional<Polynomial> Widened(ValueId value, ValueId narrow) {
    const DType dtype = values_.type(narrow).dtype;
    if (dtype == DType::kBool) return AddAtom(value, {0}, {1});
    if (!IsInteger(dtype) || SizeOf(dtype) == sizeof(int64_t))
      return std::nullopt;
    const int64_t limit = int64_t{1} << (8 * SizeOf(dtype));
    return AddAtom(value, {-limit}, {limit});
  }

  std::optional<Polynomial> Counter(ValueId value, Polynomial start,
                                    Polynomial stop, Polynomial step) {
    const bool rises = atoms_.AtMost(1, step);
    if (!rises && !atoms_.AtMost(step, -1)) return std::nullopt;
    Polynomial last = rises ? stop - 1 : stop + 1;
    if (step.is_constant() && (last - start).is_constant()) {
      last -= (last - start).constant() % step.constant();
    }
    // No loop runs long enough to get far from its start.
    const bool is_moderate =
        atoms_.IsModerate(start) && atoms_.IsModerate(step);
    return atoms_.Add(
        {value,
         {.list = {rises ? start : last}, .is_moderate = is_moderate},
         {.list = {rises ? last : start}, .is_moderate = is_moderate}});
  }

  Polynomial Choice(ValueId value, const ValueIds& operands, int depth) {
    if (const std::optional<bool> truth = TruthOf(operands[0], depth)) {
      return Of(operands[*truth ? 1 : 2], depth);
    }
    const Atom::Bounds either = {
        {Of(operands[1], depth), Of(operands[2], depth)},
        /*only_one_holds=*/true};
    return AddAtom({value, either, either});
  }

  Polynomial Extremum(Function function, Polynomial a, Polynomial b) {
    const bool is_minimum = function == kMinimum;
    if (atoms_.AtMost(a, b)) return is_minimum ? a : b;
    if (atoms_.AtMost(b, a)) return is_minimum ? b : a;
    if (Precedes(a, b)) std::swap(a, b);
    const ValueId first = ValueOf(a);
    return AddAtom({Apply(function, first, ValueOf(b)),
                    {{a, b}, /*only_one_holds=*/is_minimum},
                    {{a, b}, /*only_one_holds=*/!is_minimum}});
  }

  // Whole multiples come out first, so `(n + 2) // 2` is `n // 2 + 1`.
  Polynomial Quotient(Polynomial dividend, int64_t divisor) {
    Polynomial whole = Divide(ConstantTerm(dividend), divisor).quotient;
    for (const auto& [factors, coefficient] : dividend.terms()) {
      if (factors.empty() || coefficient % divisor != 0) continue;
      whole += Extent::Sum({{factors, coefficient / divisor}});
    }
    const Polynomial rest = dividend - whole * divisor;
    if (rest.is_constant()) return whole;
    Atom atom = {Apply(kFloorDivide, ValueOf(rest), ValueOf(divisor)),
                 {.is_moderate = true},
                 {.is_moderate = true}};
    if (const std::optional<int64_t> least = atoms_.Least(rest)) {
      atom.lower.list.push_back(Divide(*least, divisor).quotient);
      if (*least >= 0) atom.upper.list.push_back(rest);
    }
    if (const std::optional<int64_t> negated = atoms_.Least(-rest)) {
      atom.upper.list.push_back(Divide(-*negated, divisor).quotient);
    }
    return whole + AddAtom(std::move(atom));
  }

  ValueId Apply(Function function, ValueId a, ValueId b) {
    return builder_.Emit(Elementwise{function}, {a, b});
  }

  ValueId Number(int64_t number) {
    return builder_.Emit(
        Constant{Tensor::OfIntegers({DType::kI64, {}}, {number})}, {});
  }

  ValueId ValueOf(Polynomial x) {
    if (x.is_constant()) return Number(x.constant());
    std::vector<Extent::Term> terms = x.terms();
    // `n - k` needs no negation.
    std::ranges::rotate(terms,
                        std::ranges::find_if(terms, [](const auto& term) {
                          return term.coefficient > 0;
                        }));
    std::optional<ValueId> sum;
    for (const auto& [factors, coefficient] : terms) {
      const int64_t scale = sum ? std::abs(coefficient) : coefficient;
      std::optional<ValueId> term;
      if (scale != 1 || factors.empty()) term = Number(scale);
      for (const Symbol& factor : factors) {
        const ValueId atom = atoms_[factor].value;
        term = term ? Apply(kMultiply, *term, atom) : atom;
      }
      sum = sum ? Apply(coefficient < 0 ? kSubtract : kAdd, *sum, *term) : term;
    }
    known_.emplace(*sum, x);
    return *sum;
  }

  Extent SymbolFor(ValueId value, int64_t least, int64_t guess) {
    return control_.AddSize(
        value, control::TypicalValue(control_.recording(), value, guess),
        least);
  }

  // As `2 * j + 1`. Nullopt unless that would be sure to be at least `least`.
  std::optional<Extent> WithSymbolsForAtoms(Polynomial x, int64_t least,
                                            int64_t guess) {
    const auto least_of = [&](const Symbol& atom) {
      const Symbol* size = values_.symbol_of(atoms_[atom].value);
      return size != nullptr ? size->least
                             : atoms_.Least(Polynomial(atom)).value_or(-1);
    };
    const auto is_size = [&](const Symbol& atom) {
      return least_of(atom) >= 0;
    };
    const auto stand_in = [&](const Symbol& atom) {
      return Extent(Symbol{atom.id, least_of(atom)});
    };
    if (!std::ranges::all_of(SymbolsOf(x), is_size) ||
        !SurelyAtMost(least, Substitute(x, stand_in))) {
      return std::nullopt;
    }
    return Substitute(x, [&](const Symbol& atom) {
      return SymbolFor(atoms_[atom].value, least_of(atom), guess);
    });
  }

  // As `2 * s + 1`, where all that differ from `x` by a factor and a constant
  // have the same symbol `s`.
  std::optional<Extent> WithOneSymbol(Polynomial x, int64_t guess) {
    const int64_t constant = ConstantTerm(x);
    int64_t factor = 0;
    for (const Extent::Term& term : (x - constant).terms()) {
      factor = std::gcd(factor, term.coefficient);
    }
    const Polynomial core = Divide(x - constant, factor).quotient;
    const std::optional<int64_t> least = atoms_.Least(core);
    if (!least) return std::nullopt;
    const int64_t raised = std::max<int64_t>(-*least, 0);
    const Extent size =
        SymbolFor(ValueOf(core + raised), *least + raised, guess);
    return factor * (size - raised) + constant;
  }

  Builder& builder_;
  ProcedureBuilder& control_;
  const control::Values& values_;
  control::Atoms atoms_;
  absl::flat_hash_map<ValueId, Polynomial> known_;
};

Integers::Integers(Builder& values, ProcedureBuilder& control)
    : analysis_(std::make_unique<Analysis>(values, control)) {}

Integers::~Integers() = default;

Extent Integers::ExtentOf(ValueId value, int64_t typical, int64_t least) {
  return analysis_->ExtentOf(value, typical, least);
}

std::optional<bool> Integers::TruthOf(ValueId condition) {
  return analysis_->TruthOf(condition, 0);
}

}  // namespace yolk::ir
