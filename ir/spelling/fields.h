// Internal. The attributes of any operation, for text that must show one that
// it has no special knowledge of.

#ifndef YOLK_IR_SPELLING_FIELDS_H_
#define YOLK_IR_SPELLING_FIELDS_H_

#include <concepts>
#include <optional>
#include <tuple>
#include <variant>
#include <vector>

#include "ir/function.h"
#include "ir/op.h"
#include "ir/type.h"
#include "support/overloaded.h"

namespace yolk::ir::spelling {

template <typename Visitor>
void VisitFields(const Op& op, Visitor visitor) {
  const auto visit_all = [&](const auto&... fields) { (visitor(fields), ...); };
  std::visit([&](const auto& which) { std::apply(visit_all, which.Fields()); },
             op);
}

struct NumericField {
  Shape numbers;
  bool is_list;
};

// Its numbers and lists of numbers, in order. A flag shows in its name.
inline std::vector<NumericField> NumbersOf(const Op& op) {
  std::vector<NumericField> found;
  VisitFields(op, [&]<typename Field>(const Field& field) {
    if constexpr (std::same_as<Field, Dims> || std::same_as<Field, Shape>) {
      found.push_back({field, /*is_list=*/true});
    } else if constexpr (std::signed_integral<Field> ||
                         std::same_as<Field, Extent>) {
      found.push_back({Shape{Extent(field)}, /*is_list=*/false});
    }
  });
  return found;
}

// The scalar function that it applies, if it names one.
inline std::optional<Function> FunctionOf(const Op& op) {
  std::optional<Function> found;
  VisitFields(op, Overloaded{[&](const Function& field) { found = field; },
                             [](const auto&) {}});
  return found;
}

}  // namespace yolk::ir::spelling

#endif  // YOLK_IR_SPELLING_FIELDS_H_
