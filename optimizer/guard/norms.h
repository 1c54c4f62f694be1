// The norms that a guarded program measures of its own values. Internal.

#ifndef YOLK_OPTIMIZER_GUARD_NORMS_H_
#define YOLK_OPTIMIZER_GUARD_NORMS_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "ir/program.h"
#include "optimizer/guard/formula.h"

namespace yolk::guard {

// The size below which a float of this type loses digits.
double LeastNormal(ir::DType dtype);

// The gap between one and the next float of this type.
double Epsilon(ir::DType dtype);

// The largest of `count` random errors, as a multiple of the typical one.
double PeakFactor(int64_t count);

// One number about the sizes of a value's elements. It is NaN if one that it
// looks at is.
struct Norm {
  enum Kind : uint8_t {
    kLargest,
    kSmallest,
    kRms,  // The root mean square, of a sample if the value is large.
    // These two are of a count with symbols: the count, and its PeakFactor.
    kCount,
    kPeakFactor,
    kNumKinds,
  };

  bool is_of_count() const { return kind >= kCount; }

  ir::ValueId value;  // Or the number that Norms has given to a count.
  Kind kind;
};

// Sizes of a program's values, as quantities of a formula. They apply to floats
// that have elements. Where a call has none they mean nothing: see
// ExtentsBehind.
class Norms {
 public:
  // A value of up to `whole_elements` is never sampled. The references must
  // outlive this.
  Norms(const ir::Program& program, int64_t whole_elements,
        FormulaBuilder& formula);

  // Adds a value that the program computes only for a guard to measure, such as
  // a residual. Its operands may be the program's values, or such values.
  ir::ValueId Emit(ir::Op op, absl::Span<const ir::ValueId> operands);
  ir::ValueId Map(ir::Function function,
                  absl::Span<const ir::ValueId> operands) {
    return Emit(ir::Elementwise{function}, operands);
  }
  // `number` in every element of a value of the type of `like`.
  ir::ValueId Filled(ir::ValueId like, double number);
  // Likewise, for a count that may have symbols.
  ir::ValueId FilledWithCount(ir::ValueId like, ir::Extent count);
  const ir::Type& type(ir::ValueId value) const { return values_.type(value); }

  // Taken from the value itself, so it also shows an overflow there.
  Quantity Measured(ir::ValueId value, Norm::Kind kind);

  // These two come from the factors of a scaled value or an outer product,
  // which then need not be stored.
  Quantity Largest(ir::ValueId value) const { return sizes_[value].largest; }
  Quantity Rms(ir::ValueId value) const { return sizes_[value].rms; }

  // How many elements are read to get Largest(value).
  int64_t CostOfLargest(ir::ValueId value) const { return sizes_[value].cost; }
  // The value under any layouts and signs, and how many elements that typically
  // has.
  ir::ValueId Base(ir::ValueId value) const { return sizes_[value].base; }
  int64_t DistinctElements(ir::ValueId value) const {
    return type(Base(value)).elements();
  }
  bool IsSampled(ir::ValueId value) const;

  // The value of `count` in the call.
  Quantity Count(ir::Extent count);
  // What turns the typical number of elements of `shape` into that of the call,
  // and the same for its PeakFactor. Both are one if it has no symbols.
  Quantity Growth(const ir::Shape& shape);
  Quantity GrowthOfPeak(const ir::Shape& shape);

  // The extents and sizes that may be zero, of `values` and of all that they
  // are computed from.
  std::vector<ir::Extent> ExtentsBehind(
      absl::Span<const ir::ValueId> values) const;

  // The quantity that reads a norm, and the norm that a reading's number means.
  Quantity Reading(Norm norm);
  static Norm OfReading(int32_t reading);

  // The program with one more scalar output for each of `norms`.
  ir::Program Attach(absl::Span<const Norm> norms) const;

 private:
  struct Sizes {
    ir::ValueId base;
    Quantity largest = FormulaBuilder::kZero;
    Quantity rms = FormulaBuilder::kZero;
    int64_t cost = 0;
  };

  void AddSizes(ir::ValueId value);
  void Derive(ir::ValueId value);
  Quantity ReadingOfCount(ir::Extent count, Norm::Kind kind);
  // Along an axis with symbols only its count holds: see EmitPart.
  ir::Slice SampleOf(ir::ValueId value) const;

  const ir::Program& program_;
  ir::Builder values_;  // The program's, and then those of Emit.
  const int64_t whole_elements_;
  FormulaBuilder& formula_;
  std::vector<Sizes> sizes_;
  std::vector<ir::Extent> counts_;
};

}  // namespace yolk::guard

#endif  // YOLK_OPTIMIZER_GUARD_NORMS_H_
