// The arithmetic that decides, from a few numbers that a call has measured,
// whether its regrouped answer stands. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_FORMULA_H_
#define YOLK_OPTIMIZER_GUARD_FORMULA_H_

#include <cstdint>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "backend/runtime/verdict.h"
#include "ir/type.h"

namespace yolk::guard {

// A number that a call can work out: an index into Formula::terms.
using Quantity = int32_t;

// Straight-line code on numbers that are never negative.
struct Formula {
  // Whether each term refers only to earlier terms, and to readings that exist.
  bool IsValid() const;

  // Whether the last term is at most one.
  bool Holds(absl::Span<const YolkReading> readings) const;

  // How long that takes.
  double Seconds() const { return 2e-9 * terms.size(); }

  int32_t num_readings = 0;
  std::vector<YolkTerm> terms;
};

// Makes quantities, sharing equal ones. Those that no result needs cost
// nothing.
class FormulaBuilder {
 public:
  static constexpr Quantity kZero = 0;

  FormulaBuilder() { Constant(0); }

  Quantity Constant(double value);
  // The caller numbers its readings as it likes.
  Quantity Read(int32_t reading, ir::DType dtype);
  Quantity Root(Quantity a);
  Quantity Product(Quantity a, Quantity b);
  Quantity Scaled(Quantity a, double factor) {
    return Product(a, Constant(factor));
  }
  Quantity Ratio(Quantity a, Quantity b);
  Quantity Larger(Quantity a, Quantity b);
  Quantity Smaller(Quantity a, Quantity b);
  Quantity UnlessNan(Quantity a, Quantity b);

  // Whether any of `results` depends on each term.
  std::vector<bool> Needed(absl::Span<const Quantity> results) const;

  // The caller's numbers of the readings that they depend on.
  std::vector<int32_t> Readings(absl::Span<const Quantity> results) const;

  // The formula that ends in `result`. Its readings are numbered afresh, and
  // `readings` gets the caller's number for each.
  Formula Finish(Quantity result, std::vector<int32_t>& readings) const;

 private:
  bool IsOne(Quantity a) const {
    return terms_[a].kind == kYolkNumber && terms_[a].constant == 1;
  }
  Quantity Add(YolkTerm term);

  std::vector<YolkTerm> terms_;
  absl::flat_hash_map<std::tuple<int32_t, int32_t, int32_t, uint64_t>, Quantity>
      known_;
};

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_FORMULA_H_
