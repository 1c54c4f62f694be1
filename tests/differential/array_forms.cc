// Slices, writes, joins, pads, lookups, einsum and matrices with a structure.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "ir/axes.h"
#include "tests/differential/forms.h"

namespace yolk::differential {
namespace {

using ::absl::StrCat;
using ::absl::Substitute;
using ir::Type;

// A subscript that picks `count` of `extent` elements. A bound may count from
// the end, or lie past it.
std::string Range(Random& random, int64_t extent, int64_t count) {
  if (count == extent && random.Chance(0.85)) return ":";
  if (count == 0) return random.Pick({":0", "2:1", "1:2:-1"});
  int64_t step = random.Pick({1, 1, 1, 1, 2, 3, -1, -2});
  if (std::abs(step) * (count - 1) >= extent) step /= std::abs(step);
  const int64_t span = std::abs(step) * (count - 1);
  const int64_t start = random.Below(extent - span) + (step > 0 ? 0 : span);
  const int64_t stop = start + step * count;
  const auto bound = [&](int64_t place) -> std::string {
    if (place < 0) return "";
    return StrCat(place < extent && random.Chance(0.3) ? place - extent
                                                       : place);
  };
  const std::string first = bound(start);
  return StrCat(first, ":", bound(stop), ":", step);
}

// The same where either has symbols. A constant extent has room for the most
// that `count` may be.
std::string SizedRange(Random& random, Extent extent, Extent count) {
  if (count == extent) return random.Chance(0.85) ? ":" : "::-1";
  const auto spare = [&](Extent used) {
    return extent - (extent.is_constant() ? Most(used) : used);
  };
  const int64_t step =
      SurelyAtMost(0, spare(2 * count)) && random.Chance(0.5) ? 2 : 1;
  const Extent start = PartOf(spare(step * count), random);
  const Extent stop = start + step * count;
  if (SurelyLess(0, start) && random.Chance(0.2))
    return StrCat(Text(stop - 1), ":", Text(start - 1), ":", -step);
  const auto bound = [&](Extent place) -> std::string {
    const bool from_end = SurelyLess(place, extent) && random.Chance(0.5);
    return Text(from_end ? place - extent : place);
  };
  const std::string first = bound(start);
  return StrCat(first, ":", stop == extent ? "" : bound(stop), ":", step);
}

std::string Ranges(Random& random, const Shape& whole, const Shape& part) {
  std::string text;
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    const Extent extent = whole[axis];
    const Extent count = part[axis];
    absl::StrAppend(&text,
                    extent.is_constant() && count.is_constant()
                        ? Range(random, extent.constant(), count.constant())
                        : SizedRange(random, extent, count),
                    ",");
  }
  return text + "...";
}

// `wanted`, if it surely fits in `extent`, and otherwise all of that or none.
Extent AtMost(Extent wanted, Extent extent) {
  if (SurelyAtMost(wanted, extent)) return wanted;
  return extent.is_constant() ? extent : 0;
}

// Each term is rounded down.
Extent Fraction(Extent extent, int64_t divisor) {
  return ir::Divide(extent, divisor).quotient;
}

// One that is positive in every call.
Extent Positive(Extent extent) {
  return SurelyLess(0, extent) ? extent : extent + 1;
}

// With up to two axes made longer.
Shape Enlarged(Writer& w, Shape shape) {
  for (int i = w.random.Between(1, 2); i > 0 && !shape.empty(); --i) {
    Extent& extent = shape[w.random.Below(shape.size())];
    if (!w.shapes.symbols().empty() && w.random.Chance(0.2)) {
      extent = Most(extent);
      continue;
    }
    const bool doubles =
        w.random.Chance(0.4) && Most(ir::NumElements(shape)) < 5'000;
    extent += doubles ? extent + 1 : Extent(w.random.Below(3));
  }
  return shape;
}

Shape Shortened(Writer& w, Shape shape) {
  for (Extent& extent : shape) {
    if (w.random.Chance(0.5)) continue;
    extent = w.random.Pick(
        {AtMost(1, extent), Fraction(extent, 2), PartOf(extent, w.random)});
  }
  return shape;
}

// The subscripts that leave so many leading axes whole.
std::string Skip(int64_t axes) {
  return absl::StrJoin(std::vector<std::string>(axes, ":,"), "");
}

std::string Slice(Writer& w, const Type& type) {
  const Shape whole = Enlarged(w, type.shape);
  const std::string x = w.Value(type, whole);
  return StrCat(x, "[", Ranges(w.random, whole, type.shape), "]");
}

std::string Row(Writer& w, const Type& type) {
  const Extent drawn = w.shapes.ExtentBeside(type.shape);
  if (drawn == 0 || type.rank() >= kMaxRandomRank) return "";
  const Extent extent = Positive(drawn);
  const int64_t axis = w.random.Below(type.rank() + 1);
  Shape whole = type.shape;
  whole.insert(whole.begin() + axis, extent);
  const std::string x = w.Value(type, whole);
  const Extent index = PartOf(2 * extent - 1, w.random) - extent;
  return StrCat(x, "[", Skip(axis), Text(index), "]");
}

// Several slices of one value.
std::string Stencil(Writer& w, const Type& type) {
  const Shape whole = Enlarged(w, type.shape);
  const std::string x = w.Value(type, whole);
  std::vector<std::string> terms(w.random.Between(2, 4));
  for (std::string& term : terms) {
    term = StrCat(x, "[", Ranges(w.random, whole, type.shape), "]");
  }
  return absl::StrJoin(terms, " + ");
}

std::string Method(Writer& w) {
  return w.random.Pick(
      {"set", "set", "set", "add", "add", "mul", "maximum", "minimum"});
}

// A chain of writes, which may read the array or an earlier state of it.
std::string Writes(Writer& w, const Type& type) {
  std::vector<std::string> states = {w.Value(type)};
  Shape part = Shortened(w, type.shape);
  for (int i = w.random.Pick({1, 1, 2, 3, 6}); i > 0; --i) {
    if (w.random.Chance(0.3)) part = Shortened(w, type.shape);
    std::string values;
    if (w.random.Chance(0.5)) {
      values =
          w.Value(type, w.random.Chance(0.8) ? part : w.shapes.Narrowed(part));
    } else {
      values = w.random.Chance(0.8) ? states.back() : w.random.Pick(states);
      absl::StrAppend(&values, "[", Ranges(w.random, type.shape, part), "]");
    }
    const std::string window = Ranges(w.random, type.shape, part);
    states.push_back(
        w.Declare(type, Substitute("$0.at[$1].$2($3)", states.back(), window,
                                   Method(w), values)));
  }
  return states.back();
}

std::string Zeros(const Type& like, const Shape& shape) {
  return Substitute("broadcast($0(0), [$1])", Name(like.dtype), Commas(shape));
}

std::string Concat(Writer& w, const Type& type) {
  if (type.rank() == 0) return "";
  const int64_t axis = w.random.Below(type.rank());
  std::vector<std::string> pieces(w.random.Pick({2, 2, 2, 3, 4}));
  Extent left = type.shape[axis];
  for (std::string& piece : pieces) {
    Shape shape = type.shape;
    shape[axis] = &piece == &pieces.back() ? left
                  : w.random.Chance(0.5)   ? Fraction(left, 2)
                                           : PartOf(left, w.random);
    left -= shape[axis];
    piece = w.random.Chance(0.15) ? Zeros(type, shape) : w.Value(type, shape);
  }
  return Substitute("concat({$0}, $1)", absl::StrJoin(pieces, ", "), axis);
}

// Cuts a value in two, and joins the pieces in either order.
std::string Roll(Writer& w, const Type& type) {
  if (type.rank() == 0) return "";
  const int64_t axis = w.random.Below(type.rank());
  const Extent cut = PartOf(type.shape[axis], w.random);
  const std::string x = w.Value(type);
  return Substitute(w.random.Pick({"concat({$0[$1$2:], $0[$1:$2]}, $3)",
                                   "concat({$0[$1:$2], $0[$1$2:]}, $3)"}),
                    x, Skip(axis), Text(cut), axis);
}

std::string Stack(Writer& w, const Type& type) {
  if (type.rank() == 0) return "";
  const int64_t axis = w.random.Below(type.rank());
  const Extent count = type.shape[axis];
  if (!count.is_constant() || count == 0 || count.constant() > 6) return "";
  Shape layer = type.shape;
  layer.erase(layer.begin() + axis);
  std::vector<std::string> layers(count.constant());
  for (std::string& name : layers) name = w.Value(type, layer);
  return Substitute("stack({$0}, $1)", absl::StrJoin(layers, ", "), axis);
}

std::string Pad(Writer& w, const Type& type) {
  if (type.rank() == 0) return "";
  Shape inner = type.shape;
  std::string widths;
  for (Extent& extent : inner) {
    Shape pair(2);
    for (Extent& width : pair) {
      const Extent part =
          extent.is_constant() ? Fraction(extent, 3) : PartOf(extent, w.random);
      width = AtMost(w.random.Pick<Extent>({0, 0, 1, part}), extent);
      extent -= width;
    }
    absl::StrAppend(&widths, "[", Commas(pair), "],");
  }
  const std::string x = w.Value(type, inner);
  return Substitute(
      "pad($0, [$1]$2)", x, widths,
      w.random.Chance(0.6) ? "" : ", " + w.Leaf({type.dtype, {}}));
}

std::string Take(Writer& w, const Type& type) {
  const int64_t axis = w.random.Below(type.rank() + 1);
  const int64_t count =
      std::min<int64_t>(w.random.Pick({0, 1, 1, 1, 2}), type.rank() - axis);
  Shape table = type.shape;
  const Shape shape(table.begin() + axis, table.begin() + axis + count);
  table.erase(table.begin() + axis, table.begin() + axis + count);
  // Two arrays of indices name one element together.
  std::vector<std::string> indices(w.random.Pick({1, 1, 1, 2}));
  if (table.size() + indices.size() > kMaxRandomRank) return "";
  for (size_t i = 0; i < indices.size(); ++i) {
    const Extent rows = Positive(w.shapes.ExtentBeside(table));
    table.insert(table.begin() + axis + i, rows);
    indices[i] = w.Indices(shape, rows);
  }
  const std::string x = w.Value(type, table);
  return indices.size() == 1 && w.random.Chance(0.5)
             ? Substitute("take($0, $1, $2)", x, indices[0], axis)
             : StrCat(x, "[", Skip(axis), absl::StrJoin(indices, ", "), "]");
}

std::string Scatter(Writer& w, const Type& type) {
  if (type.rank() == 0) return "";
  const int64_t axis = w.random.Below(type.rank());
  if (type.shape[axis] == 0) return "";
  Shape shape = type.shape;
  shape[axis] = 1;
  shape[axis] = w.shapes.ExtentBeside(shape);
  const std::string indices = w.Indices({shape[axis]}, type.shape[axis]);
  const auto [x, values] = w.Values(type, type.shape, shape);
  if (axis == 0 && w.random.Chance(0.5)) {
    return Substitute("scatter_add($0, $1, $2)", x, indices, values);
  }
  return Substitute("$0.at[$1$2].$3($4)", x, Skip(axis), indices, Method(w),
                    values);
}

// Each element, and the next ones.
std::string SlidingWindows(Writer& w, const Type& type) {
  Dims strides(type.rank());
  Extent length = 1;
  for (int axis = 0; axis < type.rank(); ++axis) {
    strides[axis] = w.random.Between(1, 2);
    length += strides[axis] * type.shape[axis];
  }
  return Substitute("restride($0, [$1], [$2])", w.Value(type, {length}),
                    Commas(type.shape), Commas(strides));
}

// Of one to three operands, with labels that repeat.
std::string Einsum(Writer& w, const Type& type) {
  const auto [extents, summed] = w.shapes.WithReducedAxes(type.shape);
  std::vector<Dims> operands(w.random.Between(1, 3));
  for (const int64_t label : w.random.Shuffled(ir::Iota(extents.size()))) {
    const int64_t owner = w.random.Below(operands.size());
    for (Dims& labels : operands) {
      if (&labels == &operands[owner] || w.random.Chance(0.4))
        labels.push_back(label);
    }
  }
  const auto letters = [](const Dims& labels) {
    std::string text;
    for (const int64_t label : labels) text += static_cast<char>('a' + label);
    return text;
  };
  std::vector<std::string> subscripts;
  std::string names;
  for (Dims& labels : operands) {
    const int64_t size = Most(ir::NumElements(ir::Gather(extents, labels)));
    if (size > 0 && size < 100 && !labels.empty() &&
        labels.size() < kMaxRandomRank && w.random.Chance(0.3)) {
      labels.push_back(w.random.Pick(labels));
    }
    subscripts.push_back(letters(labels));
    absl::StrAppend(&names, ", ", w.Value(type, ir::Gather(extents, labels)));
  }
  return Substitute("einsum(\"$0->$1\"$2)", absl::StrJoin(subscripts, ","),
                    letters(ir::Complement(summed, extents.size())), names);
}

std::string Diagonal(Writer& w, const Type& type) {
  if (type.rank() == 0 || type.rank() >= kMaxRandomRank ||
      type.elements() * Most(type.shape.back()) > 20'000) {
    return "";
  }
  const int64_t offset = w.random.Pick({0, 0, 0, 1, -2});
  Shape shape = type.shape;
  shape.back() += std::abs(offset);
  shape.push_back(shape.back());
  return Substitute("diagonal($0, $1, -2, -1)", w.Value(type, shape), offset);
}

std::string Diag(Writer& w, const Type& type) {
  if (type.rank() < 2) return "";
  const Shape front(type.shape.begin(), type.shape.end() - 1);
  if (front.back() == type.shape.back() && w.random.Chance(0.7)) {
    return Substitute(type.rank() == 2 ? "diag($0)" : "diag_embed($0)",
                      w.Value(type, front));
  }
  return Substitute("broadcast($0(eye($1, $2, $3)), [$4])", Name(type.dtype),
                    Text(front.back()), Text(type.shape.back()),
                    w.random.Pick({0, 0, 0, 1, -1}), Commas(type.shape));
}

std::string TimesDiagonal(Writer& w, const Type& type) {
  if (type.rank() == 0) return "";
  const Extent order = type.shape.back();
  if (!w.shapes.Affords({order, order}, type.shape)) return "";
  const auto [x, v] = w.Values(type, type.shape, {order});
  return Substitute(w.random.Pick({"$0 @ diag($1)", "$0 @ ($1 * eye($2))",
                                   "$0 @ (diag($1) + 2 * eye($2))"}),
                    x, v, Text(order));
}

std::string Triangle(Writer& w, const Type& type) {
  if (type.rank() < 2) return "";
  const std::string x = w.Value(type);
  const int offset = w.random.Pick({0, 0, 1, -1, 5, -40});
  return Substitute(w.random.Pick({"tril($0, $1)", "triu($0, $1)"}), x, offset);
}

std::string Cumsum(Writer& w, const Type& type) {
  if (type.rank() == 0) return "";
  const std::string x = w.Value(type);
  return Substitute("$0(cumsum($1, $2))", Name(type.dtype), x,
                    w.random.Below(type.rank()));
}

}  // namespace

std::vector<Form> ArrayForms() {
  using enum ir::FunctionInfo::Domain;
  return {
      {Slice, 8},
      {Row, 3},
      {Stencil, 3},
      {Writes, 5},
      {Concat, 6},
      {Roll, 2},
      {Stack, 2},
      {Pad, 4},
      {Take, 5},
      {Scatter, 2},
      {SlidingWindows, 1},
      {Einsum, 2, kFloats},
      {Diagonal, 2},
      {Diag, 2},
      {TimesDiagonal, 1, kFloats},
      {Triangle, 2},
      {Cumsum, 2},
  };
}

}  // namespace yolk::differential
