// The tensors that a rule is given, and the operations that it builds with.

#ifndef YOLK_RULES_TERM_H_
#define YOLK_RULES_TERM_H_

#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/op.h"
#include "rules/graph.h"

namespace yolk::rules {

// A tensor in the program being optimized, valid while the rule runs. Or else
// the reason why there is none, which every operation on it passes on: a rule
// need not check between steps.
class Term {
 public:
  // Says that a rule does not apply. `--trace` shows `reason`, which must
  // outlive the search.
  static Term Refusal(absl::string_view reason) {
    Term term;
    term.refusal_ = reason;
    return term;
  }

  bool ok() const { return graph_ != nullptr; }

  // These require ok().
  const ir::Type& type() const { return facts().type; }
  const ir::Shape& shape() const { return type().shape; }
  int rank() const { return type().rank(); }
  // The value that every element is known to have.
  std::optional<double> uniform() const { return facts().uniform; }

  // The rest is internal.
  Term(Graph& graph, ClassId id) : graph_(&graph), id_(id) {}
  explicit Term(absl::Status mistake) : mistake_(std::move(mistake)) {}
  Graph& graph() const { return *graph_; }
  ClassId id() const { return id_; }
  const Facts& facts() const { return graph_->data(id_); }
  absl::string_view refusal() const { return refusal_; }
  const absl::Status& mistake() const { return mistake_; }

 private:
  Term() = default;

  Graph* graph_ = nullptr;
  ClassId id_ = 0;
  absl::string_view refusal_;
  absl::Status mistake_;  // Why an operation did not fit its operands.
};

// A function as a pattern binds it. A pattern matches two operands in either
// order, and if it swapped them, so does applying the operator.
struct Operator {
  ir::Function function;
  bool swapped = false;

  bool operator==(const Operator&) const = default;
};

// The operations of ir/op.h. A layout that would change nothing is left out, as
// are a factor or divisor of 1 and a reduction over no axes.
Term Map(Operator f, absl::Span<const Term> operands);
Term Transpose(const Term& x, const ir::Dims& permutation);
Term Reshape(const Term& x, const ir::Shape& shape);
Term Broadcast(const Term& x, const ir::Shape& shape, const ir::Dims& kept);
Term Reduce(Operator f, const Term& x, const ir::Dims& axes);
Term Sum(const Term& x, const ir::Dims& axes);
Term Contract(const Term& x, const Term& y, const ir::Contract& labels);
Term Keep(const Term& x);

// Any operation that has operands. It too leaves out what would change nothing,
// such as a slice of everything or an empty piece of a join.
Term Apply(const ir::Op& op, absl::Span<const Term> operands);

// A tensor of the type of `like` in which every element is `value`. An integer
// wraps around, and a fraction is refused for one.
Term Fill(const Term& like, double value);
// The same for a count, which may have symbols.
Term FillCount(const Term& like, ir::Extent count);
// For a sum over `summed` from which a factor has been taken out. With no terms
// it must be zero, even if that factor is not finite.
Term ZeroIfEmpty(const Term& sum, const ir::Shape& summed);

Term operator+(const Term& x, const Term& y);
Term operator-(const Term& x, const Term& y);
Term operator*(const Term& x, const Term& y);
Term operator/(const Term& x, const Term& y);
Term operator-(const Term& x);

namespace internal {

bool Commutes(ir::Function function);

// An operation with no operands, in the graph of `neighbour`.
Term Source(const Term& neighbour, const ir::Op& op);

// `count` as a scalar of the element type of `like`.
Term CountAsScalar(const Term& like, ir::Extent count);

// The labels of the same product with its operands swapped.
ir::Contract Swapped(const ir::Contract& labels);

// Whether Contract puts `y` first. Of the two ways to write a product it picks
// one, and where it can the one that reads as `@` with no transposes.
bool BelongsFirst(const Term& y, const Term& x, const ir::Contract& labels);

}  // namespace internal
}  // namespace yolk::rules

#endif  // YOLK_RULES_TERM_H_
