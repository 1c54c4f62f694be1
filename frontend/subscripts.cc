#include "frontend/subscripts.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frontend/arguments.h"
#include "ir/numpy/indexing.h"
#include "support/check.h"

namespace yolk::frontend {
namespace {

namespace numpy = ir::numpy;

// Takes what it needs of `arguments`, from number `next` on.
numpy::Subscript Lower(const ast::Subscript& subscript, Arguments& arguments,
                       int& next) {
  const auto bound = [&](int which) {
    return subscript.has_bound[which] ? arguments.Bound(next++) : std::nullopt;
  };
  switch (subscript.form) {
    case ast::Subscript::Form::kValue:
      return numpy::IndexArray{arguments.Indices(next++)};
    case ast::Subscript::Form::kRange:
      return numpy::Range{bound(0), bound(1), bound(2)};
    case ast::Subscript::Form::kEllipsis:
      return numpy::Ellipsis{};
    case ast::Subscript::Form::kNewAxis:
      return numpy::NewAxis{};
  }
  YOLK_UNREACHABLE();
}

}  // namespace

absl::StatusOr<TensorValue> LowerIndex(TensorBuilder& tensors,
                                       const ast::Index& index,
                                       absl::Span<const TensorValue> operands) {
  Arguments a(tensors, index.method, operands);
  const std::string role =
      "a bound of a slice of " + ToString(a.b.type(operands[0].id));
  a.set_role(role);
  std::vector<numpy::Subscript> subscripts;
  subscripts.reserve(index.subscripts.size());
  int next = 1;
  for (const ast::Subscript& subscript : index.subscripts) {
    subscripts.push_back(Lower(subscript, a, next));
  }
  if (index.method.empty()) {
    return a.Finish(numpy::Index(a.b, a.Tensor(0), subscripts));
  }
  const auto [x, values] = a.ArrayAndValues(0, next);
  return a.Finish(numpy::ApplyAt(a.b, index.combiner, x, subscripts, values));
}

}  // namespace yolk::frontend
