// Work that treats each row alike is done on a table or on the rows that are
// looked up in it, whichever are fewer.

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/axes.h"
#include "rules/builtin/builtin.h"
#include "rules/builtin/einsum.h"

namespace yolk::rules {
namespace {

using ir::Dims;
using ir::Extent;
using ir::Iota;
using ir::Shape;
using Labels = ir::Contract;

constexpr absl::string_view kFewerInTable = "the table has fewer rows";

// Gives a tensor with the axes `result`, from `rows`.
using RowWork = absl::FunctionRef<Term(const Einsum&, const Labeled& rows,
                                       const Dims& result)>;

template <typename List>
List Replaced(List list, int64_t place, const List& by) {
  list.insert(list.erase(list.begin() + place), by.begin(), by.end());
  return list;
}

bool AreFewer(const Term& ids, Extent rows) {
  return ids.type().elements() < ir::TypicalLength(rows);
}

// Looks up `ids` along the axis that has `label`, if there is one.
Labeled LookUp(const Labeled& x, int64_t label, const Labeled& ids) {
  const int axis = ir::IndexOf(x.labels, label);
  if (axis < 0) return x;
  return {Apply(ir::Take{axis}, {x.term, ids.term}),
          Replaced(x.labels, axis, ids.labels)};
}

struct Lookup {
  Shape shape() const { return Replaced(table.shape(), axis, ids.shape()); }

  const Term& table;
  const Term& ids;
  int64_t axis;
};

// Does `work` on the table in place of the rows, which have `labels`. What else
// it reads has the labels `others`.
Term LookUpLast(const Lookup& lookup, const Dims& labels, const Dims& others,
                Shape extents, const Dims& result, RowWork work) {
  const auto& [table, ids, axis] = lookup;
  // The rows of an identity make a one-hot matrix, however few they are.
  if (ids.rank() == 0 ||
      (AreFewer(ids, table.shape()[axis]) && !table.facts().structured)) {
    return Term::Refusal("fewer rows are looked up than the table has");
  }
  const Dims of_ids(labels.begin() + axis, labels.begin() + axis + ids.rank());
  if (!ir::Difference(of_ids, result).empty() ||
      !ir::Intersection(of_ids, others).empty()) {
    return Term::Refusal("the rows are not treated alike");
  }
  const Einsum whole(extents);
  const int64_t row = of_ids[0];
  const Dims gone = ir::Difference(of_ids, {row});
  extents[row] = table.shape()[axis];
  const Dims of_table = ir::Difference(result, gone);
  const Term worked =
      work(Einsum(extents), {table, ir::Difference(labels, gone)}, of_table);
  return whole.Arrange(LookUp({worked, of_table}, row, {ids, of_ids}), result);
}

// (contract (take x ids axis) y labels)
Term MultiplyTable(const Term& x, const Term& ids, int64_t axis, const Term& y,
                   const Labels& labels) {
  const Lookup lookup{x, ids, axis};
  return LookUpLast(
      lookup, labels.lhs, labels.rhs, labels.Extents(lookup.shape(), y.shape()),
      Iota(labels.rank),
      [&](const Einsum& einsum, const Labeled& rows, const Dims& result) {
        return einsum.Product(rows, {y, labels.rhs}, result);
      });
}

// (reduce f (take x ids axis) axes)
Term ReduceTable(Operator f, const Term& x, const Term& ids, int64_t axis,
                 const Dims& axes) {
  const Lookup lookup{x, ids, axis};
  const Shape shape = lookup.shape();
  return LookUpLast(
      lookup, Iota(shape.size()), {}, shape, ir::Complement(axes, shape.size()),
      [&](const Einsum&, const Labeled& rows, const Dims&) {
        return Reduce(f, rows.term, ir::Positions(rows.labels, axes));
      });
}

// (f (take x ids axis) (broadcast y shape kept))
Term OperateOnTable(Operator f, const Term& x, const Term& ids, int64_t axis,
                    const Term& y, const Shape& shape, const Dims& kept) {
  const Dims all = Iota(shape.size());
  return LookUpLast(
      {x, ids, axis}, all, kept, shape, all,
      [&](const Einsum& einsum, const Labeled& rows, const Dims& result) {
        return Map(f, {rows.term, einsum.Arrange({y, kept}, result)});
      });
}

// Gives the axes of `ids` new labels, and `extents` their extents.
Labeled NewLabels(const Term& ids, Shape& extents) {
  Labeled labeled{ids};
  for (const Extent extent : ids.shape()) {
    labeled.labels.push_back(extents.size());
    extents.push_back(extent);
  }
  return labeled;
}

// (take (contract x y labels) ids axis)
Term MultiplyRows(const Term& x, const Term& y, const Labels& labels,
                  const Term& ids, int64_t axis) {
  Shape extents = labels.Extents(x.shape(), y.shape());
  if (!AreFewer(ids, extents[axis])) return Term::Refusal(kFewerInTable);
  const Labeled rows = NewLabels(ids, extents);
  const Labeled first = LookUp({x, labels.lhs}, axis, rows);
  return Einsum(extents).Product(
      first, LookUp({y, labels.rhs}, axis, rows),
      Replaced(Iota(labels.rank), axis, rows.labels));
}

// (take (reduce f x axes) ids axis)
Term ReduceRows(Operator f, const Term& x, const Dims& axes, const Term& ids,
                int64_t axis) {
  Shape extents = x.shape();
  const int64_t label = ir::Complement(axes, x.rank())[axis];
  if (!AreFewer(ids, extents[label])) return Term::Refusal(kFewerInTable);
  const auto [rows, labels] =
      LookUp({x, Iota(x.rank())}, label, NewLabels(ids, extents));
  return Reduce(f, rows, ir::Positions(labels, axes));
}

// (take (transpose x p) ids axis) and (take (broadcast x shape kept) ids axis)
Term ArrangeRows(const Labeled& x, Shape extents, const Term& ids,
                 int64_t axis) {
  // The lookup has to stay, for it checks the indices.
  if (!ir::Contains(x.labels, axis))
    return Term::Refusal("all rows are the same");
  const Dims all = Iota(extents.size());
  const Labeled rows = NewLabels(ids, extents);
  return Einsum(extents).Arrange(LookUp(x, axis, rows),
                                 Replaced(all, axis, rows.labels));
}

}  // namespace

std::vector<Rule> LookupRules() {
  using enum NumericClass;
  return {
      {.name = "product-before-lookup",
       .numeric_class = kExact,
       .pattern = "(contract (take ?x ?ids ?axis) ?y ?labels)",
       .outcome = "rows of the product of ?x and ?y",
       .rewrite = MultiplyTable},
      {.name = "reduce-before-lookup",
       .numeric_class = kExact,
       .pattern = "(reduce ?f (take ?x ?ids ?axis) ?axes)",
       .outcome = "rows of a reduction of ?x",
       .rewrite = ReduceTable},
      {.name = "operate-before-lookup",
       .numeric_class = kExact,
       .pattern = "(?f (take ?x ?ids ?axis) (broadcast ?y ?shape ?kept))",
       .outcome = "rows of ?f on ?x and ?y",
       .rewrite = OperateOnTable},
      {.name = "product-after-lookup",
       .numeric_class = kExact,
       .pattern = "(take (contract ?x ?y ?labels) ?ids ?axis)",
       .outcome = "a product of rows of ?x and ?y",
       .ordered = true,
       .rewrite = MultiplyRows},
      {.name = "reduce-after-lookup",
       .numeric_class = kExact,
       .pattern = "(take (reduce ?f ?x ?axes) ?ids ?axis)",
       .outcome = "a reduction of rows of ?x",
       .rewrite = ReduceRows},
      {.name = "lookup-before-transpose",
       .numeric_class = kExact,
       .pattern = "(take (transpose ?x ?p) ?ids ?axis)",
       .outcome = "a transpose of rows of ?x",
       .rewrite =
           [](const Term& x, const Dims& p, const Term& ids, int64_t axis) {
             return ArrangeRows({x, ir::Inverse(p)}, ir::Gather(x.shape(), p),
                                ids, axis);
           }},
      {.name = "lookup-before-broadcast",
       .numeric_class = kExact,
       .pattern = "(take (broadcast ?x ?shape ?kept) ?ids ?axis)",
       .outcome = "a broadcast of rows of ?x",
       .normalizes = true,
       .rewrite =
           [](const Term& x, const Shape& shape, const Dims& kept,
              const Term& ids, int64_t axis) {
             return ArrangeRows({x, kept}, shape, ids, axis);
           }},
  };
}

}  // namespace yolk::rules
