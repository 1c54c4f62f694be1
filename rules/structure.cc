#include "rules/structure.h"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <variant>
#include <vector>

#include "ir/axes.h"

namespace yolk::rules {
namespace {

using egraph::Children;
using ir::Dims;
using ir::Function;

constexpr uint8_t kTriangles = kLowerTriangular | kUpperTriangular;

uint8_t Flipped(uint8_t structure) {
  const uint8_t triangles = structure & kTriangles;
  return triangles == 0 || triangles == kTriangles ? structure
                                                   : structure ^ kTriangles;
}

// Calls `visit` with each T of a class, and its operands.
template <typename T, typename Visitor>
void ForEach(const Graph& graph, ClassId id, Visitor visit) {
  for (const egraph::Node& node : graph.Nodes(graph.Find(id))) {
    if (node.op().code() != KindOf<T>()) continue;
    visit(std::get<T>(Decode(graph, node)), Operands(node));
  }
}

// An operand of a product.
struct Factor {
  ClassId id;
  Dims labels;

  bool operator==(const Factor&) const = default;
};

// Proves that a product is X S Xᵀ for a symmetric S. It looks at how the
// factors were made, as far as that is known at the time.
class SymmetryProver {
 public:
  SymmetryProver(const Graph& graph, int rank) : graph_(graph), rank_(rank) {}

  // The labels of the rows and of the columns have been made one.
  bool AreMirrored(const Factor& x, const Factor& y) const {
    return Meet(Forms(x, /*scaled=*/true), Forms(y, /*scaled=*/true)) ||
           Meet(WithoutMiddle(x), Forms(y, /*scaled=*/false)) ||
           Meet(WithoutMiddle(y), Forms(x, /*scaled=*/false));
  }

 private:
  static constexpr size_t kMostForms = 8;

  static bool Meet(const std::vector<Factor>& a, const std::vector<Factor>& b) {
    return std::ranges::find_first_of(a, b) != a.end();
  }

  bool IsSummed(int64_t label) const { return label >= rank_; }

  // `x`, and what it is a transpose of. If `scaled`, also what it is a multiple
  // of, by numbers that are the same for every row of the product.
  std::vector<Factor> Forms(const Factor& x, bool scaled) const {
    std::vector<Factor> forms;
    const auto add = [&](ClassId id, Dims labels) {
      Factor form{graph_.Find(id), std::move(labels)};
      if (forms.size() < kMostForms && std::ranges::count(forms, form) == 0)
        forms.push_back(std::move(form));
    };
    add(x.id, x.labels);
    for (size_t seen = 0; seen < forms.size();) {
      // A copy, since adding to the forms moves them.
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization)
      const Factor form = forms[seen++];
      ForEach<ir::Transpose>(graph_, form.id, [&](const auto& op, Children of) {
        add(of[0], ir::Gather(form.labels, ir::Inverse(op.permutation)));
      });
      if (!scaled) continue;
      ForEach<ir::Elementwise>(graph_, form.id, [&](auto op, Children of) {
        const bool multiplies = op.function == Function::kMultiply;
        if (op.function == Function::kNegate ||
            ((multiplies || op.function == Function::kDivide) &&
             IsSameInEachRow(of[1], form.labels))) {
          add(of[0], form.labels);
        }
        if (multiplies && IsSameInEachRow(of[0], form.labels))
          add(of[1], form.labels);
      });
    }
    return forms;
  }

  bool IsSameInEachRow(ClassId scale, const Dims& labels) const {
    bool same = false;
    ForEach<ir::Broadcast>(graph_, scale, [&](const auto& op, Children) {
      same |= !ir::Contains(ir::Gather(labels, op.kept), rank_ - 2);
    });
    return same;
  }

  // What `x` is a symmetric matrix, or its inverse, times along a summed axis.
  std::vector<Factor> WithoutMiddle(const Factor& x) const {
    std::vector<Factor> forms;
    const auto add = [&](uint8_t middle, const Dims& batch,
                         const Factor& rest) {
      if ((middle & kSymmetric) == 0 ||
          std::ranges::any_of(
              batch, [&](int64_t label) { return label >= rank_ - 2; })) {
        return;
      }
      for (Factor& form : Forms(rest, /*scaled=*/false))
        forms.push_back(std::move(form));
    };
    ForEach<ir::Solve>(graph_, x.id, [&](const ir::Solve& op, Children of) {
      if (op.given != ir::Given::kFactors || !IsSummed(x.labels[op.axis]))
        return;
      const int batch = graph_.data(of[0]).type.rank() - 2;
      add(StructureOfFactored(graph_, of[0]),
          ir::Gather(x.labels, ir::Iota(batch)), {of[1], x.labels});
    });
    ForEach<ir::Contract>(graph_, x.id, [&](const auto& op, Children of) {
      for (const int side : {0, 1}) {
        Dims batch = side == 0 ? op.lhs : op.rhs;
        Dims rest = side == 0 ? op.rhs : op.lhs;
        if (batch.size() < 2 || op.num_labels() != op.rank + 1) continue;
        const auto [kept, summed] =
            std::minmax({batch.end()[-2], batch.back()});
        batch.resize(batch.size() - 2);
        if (summed != op.rank || ir::Contains(rest, kept) ||
            !IsSummed(x.labels[kept])) {
          continue;
        }
        std::ranges::replace(rest, summed, kept);
        add(graph_.data(of[side]).structure, ir::Gather(x.labels, batch),
            {of[1 - side], ir::Gather(x.labels, rest)});
      }
    });
    return forms;
  }

  const Graph& graph_;
  const int rank_;
};

// Gives the structure of an operation whose result is square.
class Prover {
 public:
  Prover(const Graph& graph, Children operands, int rank)
      : graph_(graph), operands_(operands), row_(rank - 2), column_(rank - 1) {}

  uint8_t operator()(const ir::Diag&) const { return kDiagonal; }
  uint8_t operator()(const ir::Cholesky&) const { return kLowerTriangular; }
  uint8_t operator()(const ir::Keep&) const { return Of(0); }

  uint8_t operator()(const ir::Triangle& op) const {
    const uint8_t kept = Of(0) & kTriangles;
    if (op.upper) return op.offset >= 0 ? kept | kUpperTriangular : kept;
    return op.offset <= 0 ? kept | kLowerTriangular : kept;
  }

  uint8_t operator()(const ir::Invert& op) const {
    if (op.given == ir::Given::kFactors)
      return StructureOfFactored(graph_, operands_[0]);
    return op.given == ir::Given::kLower ? kLowerTriangular : kUpperTriangular;
  }

  uint8_t operator()(const ir::Transpose& op) const {
    return Oriented(Of(0), op.permutation, row_, column_);
  }

  uint8_t operator()(const ir::Broadcast& op) const {
    const int axes =
        ir::Contains(op.kept, row_) + ir::Contains(op.kept, column_);
    return axes == 2 ? Of(0) : axes == 0 ? kSymmetric : 0;
  }

  uint8_t operator()(const ir::Elementwise& op) const {
    uint8_t common = kDiagonal;
    for (size_t i = 0; i < operands_.size(); ++i) common &= Of(i);
    switch (op.function) {
      case Function::kAdd:
        return common | WithOwnTranspose();
      case Function::kMultiply:
        return common | WithOwnTranspose() | ((Of(0) | Of(1)) & kTriangles);
      case Function::kDivide:
        return (common & kSymmetric) | (Of(0) & kTriangles);
      case Function::kSubtract:
      case Function::kNegate:
      case Function::kAbs:
      case Function::kSqrt:
      case Function::kToF32:
      case Function::kToF64:
        return common;
      default:
        return common & kSymmetric;
    }
  }

  uint8_t operator()(const ir::Contract& op) const {
    const int left = ir::Contains(op.lhs, row_) ? 0 : 1;
    const Dims& rows = left == 0 ? op.lhs : op.rhs;
    Dims columns = left == 0 ? op.rhs : op.lhs;
    if (ir::Contains(rows, column_) || ir::Contains(columns, row_)) return 0;
    const uint8_t triangles =
        Oriented(Of(left), rows, row_, op.rank) &
        Oriented(Of(1 - left), columns, op.rank, column_) & kTriangles;
    std::ranges::replace(columns, column_, row_);
    const bool symmetric = SymmetryProver(graph_, op.rank)
                               .AreMirrored({operands_[left], rows},
                                            {operands_[1 - left], columns});
    return symmetric ? triangles | kSymmetric : triangles;
  }

  uint8_t operator()(const auto&) const { return 0; }

 private:
  uint8_t Of(size_t operand) const {
    return graph_.data(operands_[operand]).structure;
  }

  // What `structure` says of `row` and `column`, if they end `labels`.
  static uint8_t Oriented(uint8_t structure, const Dims& labels, int64_t row,
                          int64_t column) {
    if (structure == 0) return 0;
    const std::pair last(labels.end()[-2], labels.back());
    if (last == std::pair(row, column)) return structure;
    return last == std::pair(column, row) ? Flipped(structure) : 0;
  }

  // kSymmetric, if one of two operands is the transpose of the other.
  uint8_t WithOwnTranspose() const {
    Dims swap = ir::Iota(column_ + 1);
    std::swap(swap[row_], swap[column_]);
    bool mirrored = false;
    for (const int side : {0, 1}) {
      ForEach<ir::Transpose>(
          graph_, operands_[side], [&](const auto& op, Children of) {
            mirrored |= op.permutation == swap &&
                        graph_.Find(of[0]) == graph_.Find(operands_[1 - side]);
          });
    }
    return mirrored ? kSymmetric : 0;
  }

  const Graph& graph_;
  const Children operands_;
  const int64_t row_;
  const int64_t column_;
};

}  // namespace

uint8_t StructureOfFactored(const Graph& graph, ClassId factors) {
  uint8_t structure = 0;
  ForEach<ir::Factorize>(graph, factors, [&](ir::Factorize op, Children of) {
    structure |= op.symmetric ? kSymmetric : graph.data(of[0]).structure;
  });
  return structure;
}

uint8_t StructureOf(const Graph& graph, const ir::Op& op, Children operands,
                    const Facts& result) {
  const ir::Shape& shape = result.type.shape;
  if (shape.size() < 2 || !ir::IsFloat(result.type.dtype)) return 0;
  if (shape.end()[-2] != shape.back()) return 0;
  if (result.uniform) return *result.uniform == 0 ? kDiagonal : kSymmetric;
  const uint8_t structure =
      std::visit(Prover(graph, operands, shape.size()), op);
  return (structure & kTriangles) == kTriangles ? kDiagonal : structure;
}

}  // namespace yolk::rules
