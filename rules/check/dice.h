// The random choices that the checker makes. Internal.

#ifndef YOLK_RULES_CHECK_DICE_H_
#define YOLK_RULES_CHECK_DICE_H_

#include <cstdint>
#include <iterator>
#include <random>

#include "ir/function.h"
#include "ir/op.h"
#include "ir/type.h"

namespace yolk::rules {

// For one instance, whose extents all come from one small set. The standard
// distributions differ between libraries, so it uses none.
class Dice {
 public:
  Dice(std::mt19937_64& engine, bool with_symbols)
      : engine_(engine), style_(Below(4)), with_symbols_(with_symbols) {}

  int64_t Below(int64_t bound) { return engine_() % bound; }
  bool OneIn(int count) { return Below(count) == 0; }
  template <typename Range>
  auto Pick(const Range& choices) {
    return choices[Below(std::size(choices))];
  }

  // Mostly a float.
  ir::DType ElementType();
  ir::Extent AnyExtent();
  // From 0 to `most`, in every call.
  ir::Extent UpTo(ir::Extent most);
  ir::Dims Shuffled(ir::Dims values);
  // `count` of the axes below `rank`, ascending.
  ir::Dims SomeAxes(int count, int rank);
  // Another shape with as many elements.
  ir::Shape Regrouped(const ir::Shape& shape);
  ir::Contract Labels(int rank);
  // A window into `whole`, with any steps. It has `shape` as far as that fits.
  ir::Slice Window(const ir::Shape& whole, const ir::Shape& shape);
  // Seldom one of libm.
  ir::Function AnyFunction();
  // One that a reduction of `dtype` can use.
  ir::Function FoldFunction(ir::DType dtype);

 private:
  std::mt19937_64& engine_;
  const int style_;  // Which extents to draw from.
  const bool with_symbols_;
};

}  // namespace yolk::rules

#endif  // YOLK_RULES_CHECK_DICE_H_
