// Phrases for vectors and tables whose number of rows only the call knows. In
// their types it is a symbol. A table's width is a constant, or else a symbol
// that is named after a variable of the frame.

#ifndef YOLK_TESTS_DIFFERENTIAL_CONTROL_SIZED_PHRASES_H_
#define YOLK_TESTS_DIFFERENTIAL_CONTROL_SIZED_PHRASES_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ir/extent.h"
#include "ir/type.h"
#include "tests/differential/control/phrases.h"

namespace yolk::differential::control {

// Stands for any number of rows, so two that have it may still differ.
ir::Extent AnyLength();

// The shape of an array of that type that has these elements.
ir::Dims ShapeOf(const ir::Type& type, const Elements& elements, Frame& frame);

// A subscript, and the positions that it picks along an axis of some length.
struct Selector {
  std::string text;
  std::optional<ir::Extent> length;  // None if it drops the axis.
  std::function<Elements(Frame&, int64_t)> positions;
};

using Bound = std::optional<Expression>;

Selector Index(const Expression& index);
// Python's slice. `length` is what the result's type is to say.
Selector Between(const Bound& start, const Bound& stop, int64_t step = 1,
                 ir::Extent length = AnyLength());
Selector Mask(const Expression& mask);
Selector Lookup(const Expression& indices);

Expression Named(const std::string& name, const ir::Type& type);
// Axes after the last selector stay whole.
Expression Select(const Expression& x, const std::vector<Selector>& selectors);
Expression Length(const Expression& x);
Expression Nonzero(const Expression& mask);
Expression Arange(const Expression& count, ir::Extent length = AnyLength());
// `row` is empty for a vector. The count must not be negative.
Expression Zeros(const Expression& count, ir::DType dtype, const ir::Dims& row);
// As an array of one row.
Expression AsRow(const Expression& x);
Expression Concat(const std::vector<Expression>& pieces);
Expression Cumsum(const Expression& vector);
// Of two vectors, a table and a vector, or a vector and a table, whose lengths
// must agree.
Expression Product(const Expression& a, const Expression& b);

// Whole variables take these values, of any length.
Statement Bind(const std::vector<std::string>& names,
               const std::vector<Expression>& values, bool declares = false);
// `value` is a scalar, or has the shape of the part.
Statement Store(const Expression& variable,
                const std::vector<Selector>& selectors,
                const Expression& value);

}  // namespace yolk::differential::control

#endif  // YOLK_TESTS_DIFFERENTIAL_CONTROL_SIZED_PHRASES_H_
