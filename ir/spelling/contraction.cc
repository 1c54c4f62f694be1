#include "ir/spelling/contraction.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/axes.h"

namespace yolk::ir::spelling {
namespace {

// One side of a contraction.
struct Factor {
  Phrase phrase;
  Dims labels;
};

class ContractionSpeller {
 public:
  ContractionSpeller(int rank, Shape extents, DType dtype)
      : rank_(rank), extents_(std::move(extents)), dtype_(dtype) {}

  Phrase Spell(const Factor& a, const Factor& b) const {
    const bool batched =
        std::any_of(a.labels.begin(), a.labels.end(), [&](int64_t label) {
          return label < rank_ && Contains(b.labels, label);
        });
    if (batched || std::ssize(extents_) > rank_ + 1) {
      if (!LastFree(b, a)) return SumOfProducts(a, b);
      if (!LastFree(a, b)) return SumOfProducts(b, a);
    }
    Phrase forward = Matmul(a, b);
    Phrase backward = Matmul(b, a);
    return backward.text.size() < forward.text.size() ? backward : forward;
  }

 private:
  // The last axis of the result that comes from `x` alone.
  static std::optional<int64_t> LastFree(const Factor& x, const Factor& other) {
    std::optional<int64_t> last;
    for (const int64_t label : x.labels) {
      if (!Contains(other.labels, label)) last = std::max(last, {label});
    }
    return last;
  }

  // `x` with its axes in the order of `groups`, each group merged into one.
  // It gets a unit axis for a group that it lacks, unless that would lead.
  Phrase Arrange(const Factor& x, const std::vector<Dims>& groups) const {
    Dims permutation;
    Shape shape;
    for (const Dims& group : groups) {
      if (Contains(x.labels, group[0])) {
        for (const int64_t label : group) {
          permutation.push_back(IndexOf(x.labels, label));
        }
        shape.push_back(NumElements(Gather(extents_, group)));
      } else if (!shape.empty()) {
        shape.push_back(1);
      }
    }
    Phrase transposed = Transposed(x.phrase, permutation);
    if (shape == Gather(extents_, Gather(x.labels, permutation))) {
      return transposed;
    }
    return Call("reshape", transposed, ToString(shape));
  }

  // Requires that `large` has every label of `small`.
  Phrase SumOfProducts(const Factor& large, const Factor& small) const {
    std::vector<Dims> groups;
    Dims axes;
    Dims result;
    for (const int64_t label : large.labels) {
      if (label < rank_) {
        result.push_back(label);
      } else {
        axes.push_back(groups.size());
      }
      groups.push_back({label});
    }
    const Phrase product = Infix(large.phrase, "*", Arrange(small, groups));
    const Phrase sum = result.empty() ? Call("sum", product)
                                      : Call("sum", product, ToString(axes));
    return Transposed(Narrowed(sum, dtype_), Inverse(result));
  }

  // Requires that a side with no free label has no batch label either.
  Phrase Matmul(const Factor& a, const Factor& b) const {
    const std::optional<int64_t> row = LastFree(a, b);
    const std::optional<int64_t> column = LastFree(b, a);
    Dims result;
    std::vector<Dims> left;
    for (int64_t label = 0; label < rank_; ++label) {
      if (label == row || label == column) continue;
      result.push_back(label);
      left.push_back({label});
    }
    std::vector<Dims> right = left;
    const Dims summed = Complement(Iota(rank_), extents_.size());
    right.push_back(summed);
    if (row) {
      left.push_back({*row});
      result.push_back(*row);
    }
    left.push_back(summed);
    if (column) {
      right.push_back({*column});
      result.push_back(*column);
    }
    return Transposed(Infix(Arrange(a, left), "@", Arrange(b, right)),
                      Inverse(result));
  }

  int rank_;
  Shape extents_;  // By label.
  DType dtype_;
};

}  // namespace

Phrase SpellContraction(const Contract& op, const Phrase& lhs,
                        const Phrase& rhs, Shape extents, DType dtype) {
  return ContractionSpeller(op.rank, std::move(extents), dtype)
      .Spell({lhs, op.lhs}, {rhs, op.rhs});
}

}  // namespace yolk::ir::spelling
