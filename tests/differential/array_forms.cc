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

std::string Ranges(Random& random, const Dims& whole, const Dims& part) {
  std::string text;
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    absl::StrAppend(&text, Range(random, whole[axis], part[axis]), ",");
  }
  return text + "...";
}

// With up to two axes made longer.
Dims Enlarged(Writer& w, Dims shape) {
  for (int i = w.random.Between(1, 2); i > 0 && !shape.empty(); --i) {
    int64_t& extent = shape[w.random.Below(shape.size())];
    const bool doubles = w.random.Chance(0.4) && ir::NumElements(shape) < 5'000;
    extent += doubles ? extent + 1 : w.random.Below(3);
  }
  return shape;
}

Dims Shortened(Writer& w, Dims shape) {
  for (int64_t& extent : shape) {
    if (w.random.Chance(0.5)) continue;
    extent = w.random.Pick<int64_t>(
        {std::min<int64_t>(extent, 1), extent / 2, w.random.Below(extent + 1)});
  }
  return shape;
}

// The subscripts that leave so many leading axes whole.
std::string Skip(int64_t axes) {
  return absl::StrJoin(std::vector<std::string>(axes, ":,"), "");
}

std::string Slice(Writer& w, const Type& type) {
  const Dims whole = Enlarged(w, type.shape);
  const std::string x = w.Value(type, whole);
  return StrCat(x, "[", Ranges(w.random, whole, type.shape), "]");
}

std::string Row(Writer& w, const Type& type) {
  const int64_t extent = w.shapes.ExtentBeside(type.shape);
  if (extent == 0 || type.rank() >= kMaxRandomRank) return "";
  const int64_t axis = w.random.Below(type.rank() + 1);
  Dims whole = type.shape;
  whole.insert(whole.begin() + axis, extent);
  const std::string x = w.Value(type, whole);
  return StrCat(x, "[", Skip(axis), w.random.Between(-extent, extent - 1), "]");
}

// Several slices of one value.
std::string Stencil(Writer& w, const Type& type) {
  const Dims whole = Enlarged(w, type.shape);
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
  Dims part = Shortened(w, type.shape);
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

std::string Zeros(const Type& like, const Dims& shape) {
  return Substitute("broadcast($0(0), [$1])", Name(like.dtype), Commas(shape));
}

std::string Concat(Writer& w, const Type& type) {
  if (type.rank() == 0) return "";
  const int64_t axis = w.random.Below(type.rank());
  std::vector<std::string> pieces(w.random.Pick({2, 2, 2, 3, 4}));
  int64_t left = type.shape[axis];
  for (std::string& piece : pieces) {
    Dims shape = type.shape;
    shape[axis] = &piece == &pieces.back() ? left
                  : w.random.Chance(0.5)   ? left / 2
                                           : w.random.Below(left + 1);
    left -= shape[axis];
    piece = w.random.Chance(0.15) ? Zeros(type, shape) : w.Value(type, shape);
  }
  return Substitute("concat({$0}, $1)", absl::StrJoin(pieces, ", "), axis);
}

// Cuts a value in two, and joins the pieces in either order.
std::string Roll(Writer& w, const Type& type) {
  if (type.rank() == 0) return "";
  const int64_t axis = w.random.Below(type.rank());
  const int64_t cut = w.random.Below(type.shape[axis] + 1);
  const std::string x = w.Value(type);
  return Substitute(w.random.Pick({"concat({$0[$1$2:], $0[$1:$2]}, $3)",
                                   "concat({$0[$1:$2], $0[$1$2:]}, $3)"}),
                    x, Skip(axis), cut, axis);
}

std::string Stack(Writer& w, const Type& type) {
  if (type.rank() == 0) return "";
  const int64_t axis = w.random.Below(type.rank());
  if (type.shape[axis] == 0 || type.shape[axis] > 6) return "";
  Dims layer = type.shape;
  layer.erase(layer.begin() + axis);
  std::vector<std::string> layers(type.shape[axis]);
  for (std::string& name : layers) name = w.Value(type, layer);
  return Substitute("stack({$0}, $1)", absl::StrJoin(layers, ", "), axis);
}

std::string Pad(Writer& w, const Type& type) {
  if (type.rank() == 0) return "";
  Dims inner = type.shape;
  std::string widths;
  for (int64_t& extent : inner) {
    Dims pair(2);
    for (int64_t& width : pair) {
      width = std::min(extent, w.random.Pick<int64_t>({0, 0, 1, extent / 3}));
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
  Dims table = type.shape;
  const Dims shape(table.begin() + axis, table.begin() + axis + count);
  table.erase(table.begin() + axis, table.begin() + axis + count);
  // Two arrays of indices name one element together.
  std::vector<std::string> indices(w.random.Pick({1, 1, 1, 2}));
  if (table.size() + indices.size() > kMaxRandomRank) return "";
  for (size_t i = 0; i < indices.size(); ++i) {
    const int64_t rows = std::max<int64_t>(w.shapes.ExtentBeside(table), 1);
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
  Dims shape = type.shape;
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
  int64_t length = 1;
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
    const int64_t size = ir::NumElements(ir::Gather(extents, labels));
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
      type.elements() * type.shape.back() > 20'000) {
    return "";
  }
  const int64_t offset = w.random.Pick({0, 0, 0, 1, -2});
  Dims shape = type.shape;
  shape.back() += std::abs(offset);
  shape.push_back(shape.back());
  return Substitute("diagonal($0, $1, -2, -1)", w.Value(type, shape), offset);
}

std::string Diag(Writer& w, const Type& type) {
  if (type.rank() < 2) return "";
  const Dims front(type.shape.begin(), type.shape.end() - 1);
  if (front.back() == type.shape.back() && w.random.Chance(0.7)) {
    return Substitute(type.rank() == 2 ? "diag($0)" : "diag_embed($0)",
                      w.Value(type, front));
  }
  return Substitute("broadcast($0(eye($1, $2, $3)), [$4])", Name(type.dtype),
                    front.back(), type.shape.back(),
                    w.random.Pick({0, 0, 0, 1, -1}), Commas(type.shape));
}

std::string TimesDiagonal(Writer& w, const Type& type) {
  if (type.rank() == 0) return "";
  const int64_t order = type.shape.back();
  if (!w.shapes.Affords({order, order}, type.shape)) return "";
  const auto [x, v] = w.Values(type, type.shape, {order});
  return Substitute(w.random.Pick({"$0 @ diag($1)", "$0 @ ($1 * eye($2))",
                                   "$0 @ (diag($1) + 2 * eye($2))"}),
                    x, v, order);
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
