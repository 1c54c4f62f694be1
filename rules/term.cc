#include "rules/term.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <variant>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "ir/axes.h"
#include "support/overloaded.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Function;
using ir::Shape;

Term Build(Graph& graph, const ir::Op& op, egraph::Children operands) {
  absl::StatusOr<ClassId> id = Add(graph, op, operands);
  return id.ok() ? Term(graph, *id) : Term(std::move(id).status());
}

Term Build(const ir::Op& op, absl::Span<const Term> operands) {
  absl::InlinedVector<ClassId, 3> ids;
  for (const Term& operand : operands) {
    if (!operand.ok()) return operand;
    ids.push_back(operand.id());
  }
  return Build(operands[0].graph(), op, ids);
}

Term Build(const ir::Op& op, const Term& x) {
  return x.ok() ? Build(x.graph(), op, {x.id()}) : x;
}

// The operand that is all of the result, given that the operation is valid.
const Term* WholeOperand(const ir::Op& op, absl::Span<const Term> x,
                         const ir::Type& result) {
  const auto whole = [&](const Term& operand, const Dims& step = {}) {
    const bool forward =
        std::ranges::all_of(step, [](int64_t s) { return s > 0; });
    return forward && operand.type() == result ? &operand : nullptr;
  };
  if (const auto* slice = std::get_if<ir::Slice>(&op))
    return whole(x[0], slice->step);
  if (const auto* update = std::get_if<ir::Update>(&op)) {
    return x[1].type().elements() == 0 ? x.data() : whole(x[1], update->step);
  }
  if (std::holds_alternative<ir::Pad>(op)) return whole(x[0]);
  if (std::holds_alternative<ir::Join>(op)) {
    return whole(x[0]) != nullptr ? x.data() : whole(x[1]);
  }
  return nullptr;
}

Term BuildUnlessIdle(const ir::Op& op, absl::Span<const Term> operands) {
  absl::InlinedVector<const ir::Type*, 3> types;
  for (const Term& operand : operands) {
    if (!operand.ok()) return operand;
    types.push_back(&operand.type());
  }
  const absl::StatusOr<ir::Type> type = ir::InferType(op, types);
  if (!type.ok()) return Term(type.status());
  const auto* slice = std::get_if<ir::Slice>(&op);
  const ir::Op normal = slice != nullptr ? slice->Normalized() : op;
  const Term* whole = WholeOperand(normal, operands, *type);
  return whole != nullptr ? *whole : Build(normal, operands);
}

// The x of x * 1, 1 * x and x / 1. Such a node would be its own operand, and
// every rule for scales would match it without end.
std::optional<ClassId> UnscaledOperand(const Graph& graph, Function function,
                                       egraph::Children operands) {
  if (function != Function::kMultiply && function != Function::kDivide) {
    return std::nullopt;
  }
  const Facts& x = graph.data(operands[0]);
  const Facts& y = graph.data(operands[1]);
  if (x.type != y.type) return std::nullopt;
  if (y.uniform == 1) return operands[0];
  if (x.uniform == 1 && function == Function::kMultiply) return operands[1];
  return std::nullopt;
}

// 1 for an operand that `@` could have on its left, -1 for one that it could
// have on its right, and 0 if both or neither.
int Leftness(const Dims& labels, const Dims& other, int rank) {
  const auto is_batch = [&](int64_t label) {
    return label < rank && ir::Contains(other, label);
  };
  const auto first = std::ranges::find_if_not(labels, is_batch);
  if (first == labels.end()) return 0;
  return (labels.back() >= rank) - (*first >= rank);
}

}  // namespace

namespace internal {

bool Commutes(Function function) {
  return function == Function::kAdd || function == Function::kMultiply;
}

Term Source(const Term& neighbour, const ir::Op& op) {
  return neighbour.ok() ? Build(neighbour.graph(), op, {}) : neighbour;
}

Term CountAsScalar(const Term& like, ir::Extent count) {
  if (!like.ok()) return like;
  const Term size = Source(like, ir::Size{count});
  const ir::DType dtype = like.type().dtype;
  return dtype == ir::DType::kI64 ? size : Map({ir::CastTo(dtype)}, {size});
}

ir::Contract Swapped(const ir::Contract& labels) {
  return ir::Contract::Of(labels.rhs, labels.lhs, ir::Iota(labels.rank));
}

bool BelongsFirst(const Term& y, const Term& x, const ir::Contract& labels) {
  const auto& [lhs, rhs, rank] = labels;
  const auto key = [&](const Term& term, const Dims& own, const Dims& other) {
    return std::tuple(-Leftness(own, other, rank), -term.type().elements(),
                      term.graph().Find(term.id()));
  };
  const auto order = key(y, rhs, lhs) <=> key(x, lhs, rhs);
  return order != 0 ? order < 0 : Swapped(labels).lhs < lhs;
}

}  // namespace internal

Term Map(Operator f, absl::Span<const Term> operands) {
  absl::InlinedVector<ClassId, 3> ids;
  for (const Term& operand : operands) {
    if (!operand.ok()) return operand;
    ids.push_back(operand.id());
  }
  const ir::Op op = ir::Elementwise{f.function};
  if (std::ssize(ids) != ir::Arity(op)) {
    return Term(absl::InvalidArgumentError(
        "a function is given the wrong number of operands"));
  }
  if (f.swapped) std::ranges::reverse(ids);
  Graph& graph = operands[0].graph();
  if (const auto same = UnscaledOperand(graph, f.function, ids)) {
    return {graph, *same};
  }
  if (internal::Commutes(f.function)) {
    std::optional<ClassId> known = Lookup(graph, op, ids);
    if (!known) known = Lookup(graph, op, {ids[1], ids[0]});
    if (known) return {graph, *known};
  }
  return Build(graph, op, ids);
}

Term Transpose(const Term& x, const Dims& permutation) {
  if (x.ok() && permutation == ir::Iota(x.rank())) return x;
  return Build(ir::Transpose{permutation}, x);
}

Term Reshape(const Term& x, const Shape& shape) {
  if (x.ok() && shape == x.shape()) return x;
  return Build(ir::Reshape{shape}, x);
}

Term Broadcast(const Term& x, const Shape& shape, const Dims& kept) {
  if (x.ok() && shape == x.shape() && kept == ir::Iota(x.rank())) return x;
  return Build(ir::Broadcast{shape, kept}, x);
}

Term Reduce(Operator f, const Term& x, const Dims& axes) {
  if (x.ok() && !ir::CanFold(f.function, x.type().dtype)) {
    return Term(absl::InvalidArgumentError(
        absl::StrCat("'", ir::Info(f.function).name, "' cannot reduce ",
                     ir::Name(x.type().dtype))));
  }
  return axes.empty() ? x : Build(ir::Reduce{f.function, axes}, x);
}

Term Sum(const Term& x, const Dims& axes) {
  return Reduce({Function::kAdd}, x, axes);
}

Term Contract(const Term& x, const Term& y, const ir::Contract& labels) {
  if (!x.ok()) return x;
  if (!y.ok()) return y;
  return internal::BelongsFirst(y, x, labels)
             ? Build(x.graph(), internal::Swapped(labels), {y.id(), x.id()})
             : Build(x.graph(), labels, {x.id(), y.id()});
}

Term Keep(const Term& x) { return Build(ir::Keep{}, x); }

Term Apply(const ir::Op& op, absl::Span<const Term> x) {
  if (x.empty() || std::ssize(x) != ir::Arity(op)) {
    return Term(absl::InvalidArgumentError(absl::StrCat(
        "'", ir::Name(op), "' is given the wrong number of operands")));
  }
  return std::visit(
      Overloaded{
          [&](const ir::Elementwise& map) { return Map({map.function}, x); },
          [&](const ir::Transpose& t) {
            return Transpose(x[0], t.permutation);
          },
          [&](const ir::Reshape& r) { return Reshape(x[0], r.shape); },
          [&](const ir::Broadcast& b) {
            return Broadcast(x[0], b.shape, b.kept);
          },
          [&](const ir::Reduce& r) {
            return Reduce({r.function}, x[0], r.axes);
          },
          [&](const ir::Contract& labels) {
            return Contract(x[0], x[1], labels);
          },
          [&](const auto&) { return BuildUnlessIdle(op, x); },
      },
      op);
}

Term Fill(const Term& like, double value) {
  if (!like.ok()) return like;
  const ir::DType dtype = like.type().dtype;
  ir::Tensor scalar = ir::Tensor::Scalar(dtype, value);
  if (!ir::IsFloat(dtype)) {
    if (value != std::trunc(value) || std::abs(value) >= 0x1p63) {
      return Term::Refusal("the number is no integer");
    }
    scalar.SetInteger(0, static_cast<int64_t>(value));
  }
  return Broadcast(internal::Source(like, ir::Constant{scalar}), like.shape(),
                   {});
}

Term FillCount(const Term& like, ir::Extent count) {
  if (!like.ok()) return like;
  if (count.is_constant()) return Fill(like, count.constant());
  return Broadcast(internal::CountAsScalar(like, count), like.shape(), {});
}

Term ZeroIfEmpty(const Term& sum, const ir::Shape& summed) {
  if (!sum.ok() || !ir::IsFloat(sum.type().dtype) || !ir::MayBeEmpty(summed)) {
    return sum;
  }
  const Term zero = Fill(sum, 0);
  const Term count = FillCount(sum, ir::NumElements(summed));
  return Map({Function::kWhere},
             {Map({Function::kLess}, {zero, count}), sum, zero});
}

Term operator+(const Term& x, const Term& y) {
  return Map({Function::kAdd}, {x, y});
}
Term operator-(const Term& x, const Term& y) {
  return Map({Function::kSubtract}, {x, y});
}
Term operator*(const Term& x, const Term& y) {
  return Map({Function::kMultiply}, {x, y});
}
Term operator/(const Term& x, const Term& y) {
  return Map({Function::kDivide}, {x, y});
}
Term operator-(const Term& x) { return Map({Function::kNegate}, {x}); }

}  // namespace yolk::rules
