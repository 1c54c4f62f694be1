#include "rules/callable.h"

#include <cmath>
#include <limits>

#include "support/overloaded.h"

namespace yolk::rules {

absl::string_view Name(Sort sort) {
  constexpr absl::string_view kNames[] = {
      "a tensor", "a function",  "a list",  "product labels",
      "a number", "a condition", "a window"};
  return kNames[static_cast<int>(sort)];
}

Sort SortOf(const Value& value) {
  return std::holds_alternative<ir::Extent>(value)
             ? Sort::kNumber
             : static_cast<Sort>(value.index());
}

Value ToValue(Attribute attribute) {
  return std::visit(
      Overloaded{
          [](ir::Function& function) -> Value { return Operator{function}; },
          [](ir::Extent& number) -> Value {
            if (!number.is_constant()) return number;
            return static_cast<double>(number.constant());
          },
          [](auto& same) -> Value { return std::move(same); },
      },
      attribute);
}

Attribute ToAttribute(const Value& value) {
  if (const auto* f = std::get_if<Operator>(&value)) return f->function;
  if (const auto* list = std::get_if<ir::Shape>(&value)) return *list;
  if (const auto* labels = std::get_if<ir::Contract>(&value)) return *labels;
  if (const auto* window = std::get_if<ir::Slice>(&value)) return *window;
  if (const auto* extent = std::get_if<ir::Extent>(&value)) return *extent;
  return ir::Extent(Whole(std::get<double>(value)));
}

int64_t Whole(double number) {
  return std::abs(number) <= 0x1p53 && number == std::trunc(number)
             ? static_cast<int64_t>(number)
             : std::numeric_limits<int64_t>::min();
}

}  // namespace yolk::rules
