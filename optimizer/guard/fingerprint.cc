#include "optimizer/guard/fingerprint.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <utility>
#include <variant>

#include "absl/strings/string_view.h"
#include "ir/form.h"
#include "ir/ops/matrix_routines.h"

namespace yolk::guard {
namespace {

using ir::Function;
using ir::ValueId;
namespace form = ir::form;

// Numbers modulo this prime stand in for the reals. Every float is one of them.
constexpr int kBits = 61;
constexpr uint64_t kPrime = (uint64_t{1} << kBits) - 1;

constexpr uint64_t Plus(uint64_t a, uint64_t b) { return (a + b) % kPrime; }

constexpr uint64_t Times(uint64_t a, uint64_t b) {
  const __uint128_t product = __uint128_t{a} * b;
  return Plus(product & kPrime, product >> kBits);
}

constexpr uint64_t Power(uint64_t base, uint64_t exponent) {
  uint64_t power = 1;
  for (; exponent > 0; exponent /= 2, base = Times(base, base)) {
    if (exponent % 2 == 1) power = Times(power, base);
  }
  return power;
}

uint64_t Over(uint64_t a, uint64_t b) { return Times(a, Power(b, kPrime - 2)); }

// Stands for 1 / a where the program divides. With the true reciprocal, every
// `x / sum(x)` would have the value of an identity matrix, and a product with a
// softmax would pass for its other operand. This power of `a` obeys the laws
// that rules use, but does not cancel `a`: the exponent is -1 modulo
// 41 * 61 * 331 * 1321, and 1 modulo the rest of kPrime - 1.
constexpr uint64_t Reciprocal(uint64_t a) {
  return Power(a, 0x14230a0a84242e75);
}
static_assert(Reciprocal(Reciprocal(37)) == 37);
static_assert(Times(37, Reciprocal(37)) != 1);
static_assert(Times(2, Reciprocal(2)) == 1, "x / 2 is x * 0.5");

// Not zero, and the same in every process.
uint64_t Hash(std::initializer_list<uint64_t> words) {
  uint64_t hash = 0;
  for (const uint64_t word : words) {
    hash = (hash + word + 1) * 0x9e3779b97f4a7c15;
    hash = (hash ^ (hash >> 31)) * 0xbf58476d1ce4e5b9;
    hash ^= hash >> 29;
  }
  return 1 + hash % (kPrime - 1);
}

// Set these hashes apart from all others.
constexpr uint64_t kRootTag = 0x726f6f74;
constexpr uint64_t kPowerTag = 0x706f77;
constexpr uint64_t kSymbolTag = 0x73796d;
// Multiplied out, a power up to this rounds at most this many times.
constexpr double kMaxExponent = 4;

uint64_t Root(uint64_t a) { return Hash({kRootTag, a}); }

// The absolute value of `number`, modulo the prime.
uint64_t ResidueOf(double number) {
  if (!std::isfinite(number)) return Hash({});
  int exponent = 0;
  const auto digits = static_cast<uint64_t>(
      std::ldexp(std::frexp(std::abs(number), &exponent), 53));
  return Times(digits,
               uint64_t{1} << ((exponent - 53) % kBits + kBits) % kBits);
}

// With a random number for each symbol, so that counts add and multiply as they
// do in every call.
uint64_t Residue(ir::Extent count) {
  const auto reduced = [](int64_t number) {
    constexpr auto kModulus = static_cast<int64_t>(kPrime);
    return static_cast<uint64_t>(number % kModulus + kModulus) % kPrime;
  };
  if (count.is_constant()) return reduced(count.constant());
  uint64_t sum = 0;
  for (const auto& [factors, coefficient] : count.terms()) {
    uint64_t product = reduced(coefficient);
    for (const ir::Symbol& symbol : factors)
      product = Times(product, Hash({kSymbolTag, 1ULL * symbol.id}));
    sum = Plus(sum, product);
  }
  return sum;
}

ir::Extent Elements(const ir::Node& node) {
  return ir::NumElements(node.type.shape);
}

// Rules never make an array of constants, so a few elements tell one.
uint64_t NameOf(const ir::Tensor& constant) {
  constexpr int64_t kMostElements = 16;
  const int64_t size = constant.size();
  if (size == 1) return ResidueOf(constant.Get(0));
  uint64_t hash = size;
  for (int64_t i = 0; i < size; i += size / kMostElements + 1) {
    hash = Hash({hash, ResidueOf(constant.Get(i))});
  }
  return hash;
}

class Fingerprinter {
 public:
  Fingerprinter(const ir::Program& program, absl::Span<const uint64_t> given)
      : program_(program), given_(given) {}

  std::vector<Fingerprint> Run() && {
    for (const ir::Node& node : program_.nodes) {
      const ValueId value = prints_.size();
      factors_.emplace_back();
      bases_.push_back(value);
      transposed_.push_back(IsTransposed(node));
      prints_.push_back(
          std::visit([&](const auto& form) { return Of(form, node); },
                     program_.form(value)));
      if (!ir::IsFloat(node.type.dtype) || node.type.elements() == 0) {
        prints_.back().rounding = 0;
      }
    }
    return std::move(prints_);
  }

 private:
  // Whether `node` is a transpose, or is made elementwise of one.
  bool IsTransposed(const ir::Node& node) const {
    if (node.As<ir::Transpose>()) return !transposed_[node.operands[0]];
    return (node.As<ir::Elementwise>() || node.As<ir::Keep>()) &&
           std::ranges::any_of(node.operands, [&](ValueId x) -> bool {
             return transposed_[x];
           });
  }

  // Two values in no order.
  static uint64_t Pair(uint64_t a, uint64_t b) {
    return Hash({std::min(a, b), std::max(a, b)});
  }

  uint64_t Operand(const ir::Node& node, int index) const {
    return prints_[node.operands[index]].value;
  }
  ir::Extent OperandElements(const ir::Node& node, int index) const {
    return Elements(program_.nodes[node.operands[index]]);
  }

  // For an operation that no algebra crosses.
  Fingerprint Opaque(const ir::Node& node) const {
    uint64_t hash = 0;
    for (const char letter : ir::Name(node.op))
      hash = Hash({hash, 1ULL * letter});
    for (const ValueId operand : node.operands) {
      hash = Hash({hash, prints_[operand].value});
    }
    return {hash, hash};
  }

  // For a value with `count` elements from its second operand, and the others
  // from its first.
  Fingerprint Mixture(const ir::Node& node, ir::Extent count) const {
    const ir::Extent all = Elements(node);
    return {Over(Plus(Times(Operand(node, 0), Residue(all - count)),
                      Times(Operand(node, 1), Residue(count))),
                 Residue(all))};
  }

  Fingerprint Of(const form::Source& source, const ir::Node& node) const {
    if (node.As<ir::Input>() && !given_.empty())
      return {given_[source.parameter]};
    if (source.constant != nullptr) return {NameOf(*source.constant)};
    if (source.kind == form::Source::kSize) return {Residue(source.size)};
    return {Hash({source.kind, 1ULL * source.parameter})};
  }

  Fingerprint Product(uint64_t a, uint64_t b) {
    factors_.back() = Pair(a, b);
    return {Times(a, b), Pair(a, b)};
  }

  // Notes that the value in hand is a power of whatever `operand` is one of.
  Fingerprint AsPower(Fingerprint print, ValueId operand) {
    bases_.back() = bases_[operand];
    print.power = Hash({kPowerTag, prints_[bases_.back()].value});
    return print;
  }

  // The value under any broadcasts and reshapes.
  ValueId Unspread(ValueId value) const {
    while (program_.nodes[value].As<ir::Broadcast>() ||
           program_.nodes[value].As<ir::Reshape>()) {
      value = program_.nodes[value].operands[0];
    }
    return value;
  }

  // The one number that fills `value`, or NaN.
  double NumberIn(ValueId value) const {
    const ir::Node* node = &program_.nodes[value];
    if (node->As<ir::Broadcast>()) node = &program_.nodes[node->operands[0]];
    const auto* constant = node->As<ir::Constant>();
    return constant != nullptr && constant->value.size() == 1
               ? constant->value.Get(0)
               : NAN;
  }

  Fingerprint OfPow(const ir::Node& node) {
    const double exponent = NumberIn(node.operands[1]);
    const double halves = std::abs(2 * exponent);
    if (halves != std::floor(halves) || halves > 2 * kMaxExponent)
      return Opaque(node);
    const uint64_t a = Operand(node, 0);
    const auto count = static_cast<uint64_t>(halves);
    const uint64_t power =
        Times(Power(a, count / 2), count % 2 == 0 ? 1 : Root(a));
    Fingerprint print =
        AsPower({exponent < 0 ? Reciprocal(power) : power}, node.operands[0]);
    print.rounding = print.power;
    return print;
  }

  Fingerprint Of(const form::Map& map, const ir::Node& node) {
    const ValueId x = node.operands.front();
    const ValueId y = node.operands.back();
    const uint64_t a = prints_[x].value;
    const uint64_t b = prints_[y].value;
    // A size as a float is like the constant that it is in a call.
    if (program_.nodes[x].As<ir::Size>() &&
        map.function == ir::CastTo(node.type.dtype))
      return {a};
    switch (map.function) {
      case Function::kNegate:
        return {a};
      case Function::kAdd:
        return {Plus(a, b), Hash({Pair(a, b)})};
      case Function::kSubtract:
        // A mean has the value of what it is the mean of, but `mean - mean` is
        // not the arithmetic of `x - mean`.
        return {Plus(a, b), Unspread(x) == Unspread(y) ? Hash({a, a, a})
                                                       : Hash({Pair(a, b)})};
      case Function::kMultiply:
        return bases_[x] == bases_[y] ? AsPower(Product(a, b), x)
                                      : Product(a, b);
      case Function::kDivide: {
        const Fingerprint print = Product(a, Reciprocal(b));
        return a == 1 ? AsPower(print, y) : print;
      }
      case Function::kSqrt:
        return AsPower({Root(a), Root(a)}, x);
      default:
        return ir::Name(node.op) == "pow" ? OfPow(node) : Opaque(node);
    }
  }

  Fingerprint Of(const form::Fold& fold, const ir::Node& node) const {
    uint64_t count = 1;
    for (size_t i = node.type.rank(); i < fold.extents.size(); ++i) {
      count = Times(count, Residue(fold.extents[i]));
    }
    const uint64_t a = Operand(node, 0);
    if (fold.function != Function::kAdd) {
      // A power of the count, so that nested folds may merge.
      const uint64_t kind = Hash({static_cast<uint64_t>(fold.function)});
      const uint64_t value = Times(Power(count, kind), a);
      return {value, Hash({value, kind})};
    }
    // A sum of products is the same arithmetic as a contraction.
    const bool contracts = node.operands.size() == 2;
    const uint64_t b = contracts ? Operand(node, 1) : 1;
    const uint64_t terms =
        contracts ? Pair(a, b) : factors_[node.operands[0]].value_or(a);
    return {Times(count, Times(a, b)),
            Hash({terms, count, Residue(Elements(node))})};
  }

  Fingerprint Of(const form::Movement&, const ir::Node& node) {
    factors_.back() = factors_[node.operands[0]];
    return {Operand(node, 0)};
  }

  Fingerprint Of(const form::IndexedRead&, const ir::Node& node) const {
    return {Operand(node, 0)};
  }

  Fingerprint Of(const form::Pieces&, const ir::Node& node) const {
    return Mixture(node, OperandElements(node, 1));
  }

  Fingerprint Of(const form::Overwrite&, const ir::Node& node) const {
    return Mixture(node, OperandElements(node, 1));
  }

  Fingerprint Of(const form::Scan& scan, const ir::Node& node) const {
    if (scan.function != Function::kAdd) return Opaque(node);
    const uint64_t terms = Over(Residue(node.type.shape[scan.axis] + 1), 2);
    return {Times(terms, Operand(node, 0)), Hash({terms, Operand(node, 0)})};
  }

  Fingerprint Of(const form::IndexedWrite& write, const ir::Node& node) const {
    if (write.function != Function::kAdd) return Opaque(node);
    const uint64_t added =
        Over(Times(Operand(node, 2), Residue(OperandElements(node, 2))),
             Residue(Elements(node)));
    return {Plus(Operand(node, 0), added), Opaque(node).rounding};
  }

  Fingerprint Of(const form::Composite&, const ir::Node& node) const {
    if (node.As<ir::Diag>()) {
      return {Over(Operand(node, 0), Residue(node.type.shape.back()))};
    }
    if (node.As<ir::Pad>()) {
      return Mixture(node, Elements(node) - OperandElements(node, 0));
    }
    if (node.As<ir::Triangle>()) return {Opaque(node).value};
    return Opaque(node);
  }

  // A solve has the value of the product with the inverse.
  Fingerprint Of(const form::Routine& routine, const ir::Node& node) const {
    const std::optional<ir::MatrixProblem> problem =
        ir::MatrixProblem::Of(routine);
    if (!problem || routine.kind == kYolkCholesky) return Opaque(node);
    const uint64_t rounding = Opaque(node).rounding;
    const uint64_t factored = Hash({kYolkFactorize});
    if (routine.kind == kYolkFactorize) {
      // A matrix and its transpose have other pivots.
      const bool is_transposed = transposed_[node.operands[0]];
      return {Times(factored, Operand(node, 0)),
              Hash({rounding, is_transposed})};
    }
    const uint64_t matrix = problem->given == ir::Given::kFactors
                                ? Over(Operand(node, 0), factored)
                                : Operand(node, 0);
    const uint64_t order = Residue(problem->order);
    const uint64_t gain = Reciprocal(Times(matrix, order));
    return {routine.kind == kYolkSolve ? Times(gain, Operand(node, 1))
                                       : Over(gain, order),
            rounding};
  }

  const ir::Program& program_;
  const absl::Span<const uint64_t> given_;
  std::vector<Fingerprint> prints_;
  // By value: the Pair of its factors, if it is an elementwise product.
  std::vector<std::optional<uint64_t>> factors_;
  // By value: what it is a power of, or else itself.
  std::vector<ValueId> bases_;
  std::vector<bool> transposed_;
};

}  // namespace

std::vector<Fingerprint> FingerprintsOf(const ir::Program& program,
                                        absl::Span<const uint64_t> given) {
  return Fingerprinter(program, given).Run();
}

bool OnlyPicks(const ir::Program& program, ValueId value) {
  const ir::Node& node = program.nodes[value];
  if (node.As<ir::Pad>() || node.As<ir::Diag>() || node.As<ir::Triangle>()) {
    return true;
  }
  const ir::Form form = program.form(value);
  return std::holds_alternative<form::Movement>(form) ||
         std::holds_alternative<form::Pieces>(form) ||
         std::holds_alternative<form::Overwrite>(form) ||
         std::holds_alternative<form::IndexedRead>(form);
}

void Roundings::Add(absl::Span<const Fingerprint> prints) {
  for (const Fingerprint& print : prints) known_.insert(print.rounding);
}

}  // namespace yolk::guard
