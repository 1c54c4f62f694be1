#include "tests/differential/control/sized_phrases.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace yolk::differential::control {
namespace {

using ir::DType;
using State = Execution::State;

Elements Iota(int64_t count) {
  Elements positions(std::max<int64_t>(count, 0));
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

Elements TruePositions(const Elements& mask) {
  Elements positions = Iota(std::ssize(mask));
  std::erase_if(positions, [&](int64_t i) { return mask[i] == 0; });
  return positions;
}

// Where the selected elements are among those of an array of that shape.
Elements Positions(const ir::Dims& shape,
                   const std::vector<Selector>& selectors, Frame& frame) {
  Elements positions = {0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Elements along = axis < selectors.size()
                               ? selectors[axis].positions(frame, shape[axis])
                               : Iota(shape[axis]);
    for (const int64_t outer : std::exchange(positions, {})) {
      for (const int64_t i : along)
        positions.push_back(outer * shape[axis] + i);
    }
  }
  return positions;
}

ir::Type WithAnyLength(ir::Type type) {
  type.shape[0] = AnyLength();
  return type;
}

}  // namespace

ir::Extent AnyLength() { return ir::Extent(ir::Symbol{.id = -1}); }

ir::Dims ShapeOf(const ir::Type& type, const Elements& elements, Frame& frame) {
  if (type.rank() == 0) return {};
  if (type.rank() == 1) return {std::ssize(elements)};
  const ir::Extent last = type.shape.back();
  const int64_t width = last.is_constant()
                            ? last.constant()
                            : frame.variables.at(ToString(last))[0];
  return {width == 0 ? 0 : std::ssize(elements) / width, width};
}

Selector Lookup(const Expression& indices) {
  return {indices.text, AnyLength(), [=](Frame& frame, int64_t extent) {
            Elements positions = indices.evaluate(frame);
            for (int64_t& i : positions) {
              if (i < 0) i += extent;
              if (i >= 0 && i < extent) continue;
              frame.execution.Stop(State::kFailed);
              return Elements{};
            }
            return positions;
          }};
}

Selector Index(const Expression& index) {
  return {index.text, std::nullopt, Lookup(index).positions};
}

Selector Between(const Bound& start, const Bound& stop, int64_t step,
                 ir::Extent length) {
  const std::string text =
      absl::StrCat(start ? start->text : "", ":", stop ? stop->text : "",
                   step == 1 ? "" : absl::StrCat(":", step));
  return {text, length, [=](Frame& frame, int64_t extent) {
            const int64_t low = step > 0 ? 0 : -1;
            const int64_t high = low + extent;
            const auto place = [&](const Bound& bound, int64_t absent) {
              if (!bound) return absent;
              const int64_t i = bound->evaluate(frame)[0];
              return std::clamp(i < 0 ? i + extent : i, low, high);
            };
            const int64_t first = place(start, step > 0 ? low : high);
            const int64_t end = place(stop, step > 0 ? high : low);
            Elements positions;
            for (int64_t i = first; step > 0 ? i < end : i > end; i += step)
              positions.push_back(i);
            return positions;
          }};
}

Selector Mask(const Expression& mask) {
  return {mask.text, AnyLength(), [=](Frame& frame, int64_t extent) {
            const Elements picks = mask.evaluate(frame);
            if (std::ssize(picks) == extent) return TruePositions(picks);
            frame.execution.Stop(State::kFailed);
            return Elements{};
          }};
}

Expression Named(const std::string& name, const ir::Type& type) {
  return {name, type, [=](Frame& frame) { return frame.variables.at(name); }};
}

Expression Select(const Expression& x, const std::vector<Selector>& selectors) {
  ir::Type type = {x.type.dtype, {}};
  for (size_t axis = 0; axis < x.type.shape.size(); ++axis) {
    const std::optional<ir::Extent> length =
        axis < selectors.size() ? selectors[axis].length : x.type.shape[axis];
    if (length) type.shape.push_back(*length);
  }
  return Make(absl::StrCat(x.text, "[", Texts(selectors), "]"), type,
              [=](Frame& frame) {
                const Elements all = x.evaluate(frame);
                Elements part =
                    Positions(ShapeOf(x.type, all, frame), selectors, frame);
                for (int64_t& element : part) element = all[element];
                if (type.rank() == 0) part.resize(1);  // Even if it fails.
                return part;
              });
}

Expression Length(const Expression& x) {
  return Make(absl::StrCat("len(", x.text, ")"), {DType::kI64, {}},
              [=](Frame& frame) {
                return Elements{ShapeOf(x.type, x.evaluate(frame), frame)[0]};
              });
}

Expression Nonzero(const Expression& mask) {
  return Make(
      absl::StrCat("nonzero(", mask.text, ")"), {DType::kI64, {AnyLength()}},
      [=](Frame& frame) { return TruePositions(mask.evaluate(frame)); });
}

Expression Arange(const Expression& count, ir::Extent length) {
  return Make(absl::StrCat("arange(", count.text, ")"), {DType::kI64, {length}},
              [=](Frame& frame) { return Iota(count.evaluate(frame)[0]); });
}

Expression Zeros(const Expression& count, DType dtype, const ir::Dims& row) {
  ir::Type type = {dtype, row};
  const int64_t width = type.elements();
  type.shape.insert(type.shape.begin(), AnyLength());
  return Make(absl::StrCat(Name(dtype), "(zeros([", count.text, ", ",
                           absl::StrJoin(row, ", "), "]))"),
              type, [=](Frame& frame) {
                return Elements(count.evaluate(frame)[0] * width);
              });
}

Expression AsRow(const Expression& x) {
  ir::Type type = x.type;
  type.shape.insert(type.shape.begin(), AnyLength());
  return Make(absl::StrCat("stack({", x.text, "})"), type, x.evaluate);
}

Expression Concat(const std::vector<Expression>& pieces) {
  return Make(absl::StrCat("concat({", Texts(pieces), "})"),
              WithAnyLength(pieces[0].type), [=](Frame& frame) {
                Elements all;
                for (const Expression& piece : pieces)
                  std::ranges::copy(piece.evaluate(frame),
                                    std::back_inserter(all));
                return all;
              });
}

Expression Cumsum(const Expression& vector) {
  return Make(
      absl::StrCat(Name(vector.type.dtype), "(cumsum(", vector.text, ", 0))"),
      vector.type, [=](Frame& frame) {
        Elements sums = vector.evaluate(frame);
        RequireExactSum(sums, frame);
        std::partial_sum(sums.begin(), sums.end(), sums.begin());
        return sums;
      });
}

Expression Product(const Expression& a, const Expression& b) {
  ir::Type type = {a.type.dtype, {}};
  if (a.type.rank() == 2) type.shape = {a.type.shape[0]};
  if (b.type.rank() == 2) type.shape = {b.type.shape[1]};
  return Make(
      absl::StrCat("(", a.text, " @ ", b.text, ")"), type, [=](Frame& frame) {
        const Elements x = a.evaluate(frame);
        const Elements y = b.evaluate(frame);
        const ir::Dims left = ShapeOf(a.type, x, frame);
        const ir::Dims right = ShapeOf(b.type, y, frame);
        const int64_t rows = left.size() == 2 ? left[0] : 1;
        const int64_t columns = right.size() == 2 ? right[1] : 1;
        const int64_t inner = std::min(left.back(), right[0]);
        if (left.back() != right[0]) frame.execution.Stop(State::kFailed);
        Elements sums;
        for (int64_t i = 0; i < rows * columns; ++i) {
          Elements terms = Iota(inner);
          for (int64_t& k : terms)
            k = x[i / columns * inner + k] * y[k * columns + i % columns];
          RequireExactSum(terms, frame);
          sums.push_back(std::reduce(terms.begin(), terms.end()));
        }
        return sums;
      });
}

Statement Bind(const std::vector<std::string>& names,
               const std::vector<Expression>& values, bool declares) {
  return {absl::StrCat(declares ? "var " : "", absl::StrJoin(names, ", "),
                       " = ", Texts(values), ";\n"),
          [=](Frame& frame) {
            const std::vector<Elements> given = EvaluateAll(values, frame);
            for (size_t i = 0; i < names.size(); ++i)
              frame.variables[names[i]] = given[i];
            return Flow::kNext;
          }};
}

Statement Store(const Expression& variable,
                const std::vector<Selector>& selectors,
                const Expression& value) {
  return {absl::StrCat(variable.text, "[", Texts(selectors), "] = ", value.text,
                       ";\n"),
          [=](Frame& frame) {
            const Elements given = value.evaluate(frame);
            Elements& all = frame.variables.at(variable.text);
            const Elements positions =
                Positions(ShapeOf(variable.type, all, frame), selectors, frame);
            if (frame.execution.state != State::kRunning) return Flow::kNext;
            for (size_t i = 0; i < positions.size(); ++i)
              all[positions[i]] = given.at(value.type.rank() == 0 ? 0 : i);
            return Flow::kNext;
          }};
}

}  // namespace yolk::differential::control
