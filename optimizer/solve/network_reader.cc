#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "ir/axes.h"
#include "ir/contraction_order.h"
#include "optimizer/solve/network.h"

namespace yolk::solve {
namespace {

using ir::Dims;
using ir::Extent;
using ir::Function;
using ir::Shape;

// Whether it can be more than one.
bool IsPlural(Extent extent) { return extent != 0 && extent != 1; }

// Labels that can be split and identified after they have been handed out. One
// that has been neither is an atom.
class Labels {
 public:
  int64_t New(Extent extent, Dims parts = {}) {
    extents_.push_back(extent);
    parts_.push_back(std::move(parts));
    return std::ssize(extents_) - 1;
  }
  const Shape& extents() const { return extents_; }

  // The atoms that `labels` stand for, outermost first, but for unit ones.
  Dims Atoms(const Dims& labels) const {
    Dims atoms;
    Dims pending(labels.rbegin(), labels.rend());
    while (const std::optional<int64_t> atom = Pop(pending)) {
      atoms.push_back(*atom);
    }
    return atoms;
  }

  // Labels for the same elements in `shape`, if splitting atoms can give that.
  std::optional<Dims> Regroup(const Dims& labels, const Shape& shape) {
    Dims regrouped;
    Dims pending(labels.rbegin(), labels.rend());
    for (const Extent extent : shape) {
      Dims parts;
      for (Extent left = extent; IsPlural(left);
           left = *ExactQuotient(left, extents_[parts.back()])) {
        const int64_t atom = *Pop(pending);
        const Extent whole = extents_[atom];
        parts.push_back(atom);
        if (ExactQuotient(left, whole)) continue;
        const std::optional<Extent> rest = ExactQuotient(whole, left);
        if (!rest) return std::nullopt;
        parts.back() = New(left);
        pending.push_back(New(*rest));
        parts_[atom] = {parts.back(), pending.back()};
      }
      regrouped.push_back(New(extent, parts));
    }
    return regrouped;
  }

  // Makes two labels of equal extent one, but never two atoms of `result`.
  // Returns false if it got only part of the way.
  bool Identify(int64_t a, int64_t b, const Dims& result) {
    const auto shape = [&](int64_t label) {
      return ir::Gather(extents_, Atoms({label}));
    };
    if (!Regroup({a}, shape(b)) || !Regroup({b}, shape(a)) ||
        shape(a) != shape(b)) {
      return false;
    }
    for (size_t i = 0; i < shape(a).size(); ++i) {
      int64_t stays = Atoms({a})[i];
      int64_t goes = Atoms({b})[i];
      if (stays == goes) continue;
      const Dims fixed = Atoms(result);
      if (ir::Contains(fixed, goes)) std::swap(stays, goes);
      if (ir::Contains(fixed, goes)) return false;
      // The older stays if it may, so that no long trail of names forms.
      if (goes < stays && !ir::Contains(fixed, stays)) std::swap(stays, goes);
      parts_[goes] = {stays};
    }
    return true;
  }

 private:
  // Takes the next atom off a stack of labels.
  std::optional<int64_t> Pop(Dims& pending) const {
    while (!pending.empty()) {
      const int64_t label = pending.back();
      pending.pop_back();
      const Dims& parts = parts_[label];
      if (parts.empty() && IsPlural(extents_[label])) return label;
      pending.insert(pending.end(), parts.rbegin(), parts.rend());
    }
    return std::nullopt;
  }

  Shape extents_;
  std::vector<Dims> parts_;
};

bool IsBroadcast(const Term& term) {
  return Definition(term).As<ir::Broadcast>() != nullptr;
}

bool IsMultiplicative(const Definition& definition) {
  if (definition.Applies(Function::kDivide)) {
    const Term& divisor = definition.operands[1];
    return divisor.rank() == 0 || IsBroadcast(divisor);
  }
  return definition.Sums() || definition.Applies(Function::kMultiply) ||
         definition.Applies(Function::kNegate);
}

class Reader {
 public:
  Reader(const Sharing& sharing, Reach reach)
      : sharing_(sharing), reach_(reach) {}

  Network Read(const Term& term) && {
    for (const Extent extent : term.shape()) {
      result_.push_back(labels_.New(extent));
    }
    root_ = term.id();
    pending_.push_back({{term, result_}});
    std::vector<Factor> closed;
    while (!pending_.empty()) {
      Factor factor = std::move(pending_.back());
      pending_.pop_back();
      if (!Open(factor)) closed.push_back(std::move(factor));
    }
    for (Factor& factor : closed) Close(std::move(factor));
    network_.result = labels_.Atoms(result_);
    network_.extents = labels_.extents();
    CountRepeats(term);
    network_.needs_terms |=
        divides_terms_ && ir::MayBeEmpty(ir::Gather(network_.extents, summed_));
    return std::move(network_);
  }

 private:
  // Returns whether it has dealt with `factor`.
  bool Open(const Factor& factor) {
    const auto& [term, labels] = factor.tensor;
    if (term.uniform() && TakeConstant(*term.uniform(), factor.divides)) {
      return true;
    }
    const Definition definition(term);
    if (const std::optional<Dims> inner = SeeThrough(definition, factor)) {
      pending_.push_back({{definition.operands[0], *inner}, factor.divides});
      return true;
    }
    if (factor.divides || !IsMultiplicative(definition) ||
        !MayOpen(term, definition)) {
      return false;
    }
    network_.opened.push_back(term.id());
    OpenArithmetic(definition, factor.tensor);
    if (term.id() == root_) outermost_ = summed_;
    return true;
  }

  bool TakeConstant(double value, bool divides) {
    // Well within the range of f32.
    constexpr double kLargest = 1e30;
    double& product = divides ? network_.denominator : network_.numerator;
    const double size = std::abs(product * value);
    const bool fits = size < kLargest && size > 1 / kLargest;
    if (fits) product *= value;
    return fits;
  }

  // The labels of the operand, if the operation does no arithmetic.
  std::optional<Dims> SeeThrough(const Definition& definition,
                                 const Factor& factor) {
    Dims labels = factor.tensor.labels;
    if (const auto* transpose = definition.As<ir::Transpose>()) {
      return ir::Gather(labels, ir::Inverse(transpose->permutation));
    }
    if (const auto* broadcast = definition.As<ir::Broadcast>()) {
      NoteRepeats(ir::Gather(
          labels, ir::Complement(broadcast->kept, std::ssize(labels))));
      return ir::Gather(labels, broadcast->kept);
    }
    if (definition.As<ir::Reshape>()) {
      return labels_.Regroup(labels, definition.operands[0].shape());
    }
    if (const auto* diagonal = definition.As<ir::Diagonal>()) {
      const int64_t label = labels[diagonal->first];
      labels.insert(labels.begin() + diagonal->second, label);
      return labels;
    }
    if (definition.As<ir::Diag>() && !factor.divides) {
      const int64_t column = labels.back();
      labels.pop_back();
      if (labels_.Identify(labels.back(), column, result_)) return labels;
    }
    return std::nullopt;
  }

  void NoteRepeats(const Dims& labels) {
    if (!ir::Intersection(labels_.Atoms(labels), labels_.Atoms(outermost_))
             .empty()) {
      network_.repeated = ir::Gather(labels_.extents(), outermost_);
    }
  }

  bool MayOpen(const Term& term, const Definition& definition) {
    if (term.id() == root_) return true;
    // A scalar is cheap to have, and a sum that gives one is a network itself.
    if (term.rank() == 0 || std::ssize(network_.opened) >= reach_.most_opened) {
      return false;
    }
    const int64_t elements = term.type().elements();
    for (const Term& operand : definition.operands) {
      if (operand.type().elements() == 0) return false;
    }
    if (!sharing_.IsShared(term) || elements > reach_.shared_above ||
        std::ranges::all_of(definition.operands, IsBroadcast)) {
      return true;
    }
    network_.largest_closed = std::max(network_.largest_closed, elements);
    return false;
  }

  int64_t NewSummed(Extent extent) {
    summed_.push_back(labels_.New(extent));
    return summed_.back();
  }

  void OpenArithmetic(const Definition& definition,
                      const rules::Labeled& tensor) {
    const auto& x = definition.operands;
    Dims labels = tensor.labels;
    const double size = tensor.term.type().elements();
    const double first = x[0].type().elements();
    if (const auto* contract = definition.As<ir::Contract>()) {
      const Shape extents = contract->Extents(x[0].shape(), x[1].shape());
      double steps = size;
      while (labels.size() < extents.size()) {
        steps *= ir::TypicalLength(extents[labels.size()]);
        labels.push_back(NewSummed(extents[labels.size()]));
      }
      network_.written_cost +=
          ir::ProductCost(steps, first + x[1].type().elements() + size);
      pending_.push_back({{x[1], ir::Gather(labels, contract->rhs)}});
      labels = ir::Gather(labels, contract->lhs);
    } else if (const auto* reduce = definition.As<ir::Reduce>()) {
      for (const int64_t axis : reduce->axes) {
        labels.insert(labels.begin() + axis, NewSummed(x[0].shape()[axis]));
      }
      network_.written_cost += ir::ProductCost(first, first + size);
    } else if (definition.Applies(Function::kNegate)) {
      network_.numerator = -network_.numerator;
    } else {
      network_.written_cost += ir::ProductCost(size, size);
      divides_terms_ |= definition.Applies(Function::kDivide) &&
                        !x[1].uniform() && !summed_.empty();
      pending_.push_back(
          {{x[1], labels}, definition.Applies(Function::kDivide)});
    }
    pending_.push_back({{x[0], labels}});
  }

  // Gives the factor an axis for each of its atoms.
  void Close(Factor factor) {
    auto& [term, labels] = factor.tensor;
    labels = labels_.Atoms(labels);
    term = rules::Reshape(term, ir::Gather(labels_.extents(), labels));
    for (int axis = std::ssize(labels) - 1; axis > 0; --axis) {
      const int first = ir::IndexOf(labels, labels[axis]);
      if (first == axis) continue;
      term = rules::Apply(ir::Diagonal{first, axis}, {term});
      labels.erase(labels.begin() + axis);
    }
    (labels.empty() ? network_.scalars : network_.factors)
        .push_back(std::move(factor));
  }

  // A sum along a label that no factor has is a multiple.
  void CountRepeats(const Term& root) {
    absl::flat_hash_set<int64_t> seen(network_.result.begin(),
                                      network_.result.end());
    for (const Factor& factor : network_.factors) {
      seen.insert(factor.tensor.labels.begin(), factor.tensor.labels.end());
    }
    for (const int64_t atom : labels_.Atoms(summed_)) {
      if (!seen.insert(atom).second) continue;
      const Extent count = network_.extents[atom];
      network_.needs_terms |= ir::MayBeEmpty({count});
      if (count.is_constant()) {
        network_.numerator *= static_cast<double>(count.constant());
      } else {
        network_.scalars.push_back(
            {{rules::internal::CountAsScalar(root, count), {}}});
      }
    }
  }

  const Sharing& sharing_;
  const Reach reach_;
  ClassId root_ = 0;
  Labels labels_;
  Dims result_;
  Dims summed_;
  Dims outermost_;              // Those of them that the root itself sums.
  bool divides_terms_ = false;  // Whether a sum may hold a quotient.
  std::vector<Factor> pending_;
  Network network_;
};

}  // namespace

Network ReadNetwork(const Term& term, const Sharing& sharing, Reach reach) {
  return Reader(sharing, reach).Read(term);
}

}  // namespace yolk::solve
