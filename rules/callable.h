// C++ functions as rules and rule files call them. Internal, but for the
// conversion from a lambda.

#ifndef YOLK_RULES_CALLABLE_H_
#define YOLK_RULES_CALLABLE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "absl/types/span.h"
#include "rules/attributes.h"
#include "rules/term.h"

namespace yolk::rules {

// The types of the rule language. They index the first alternatives of Value.
enum class Sort : uint8_t {
  kTensor,
  kFunction,
  kList,
  kLabels,
  kNumber,
  kTruth,
  kWindow,
};

// A Term that is not ok() stands for failure, whatever the sort. A number is an
// Extent only if it has symbols.
using Value = std::variant<Term, Operator, ir::Shape, ir::Contract, double,
                           bool, ir::Slice, ir::Extent>;

// Any number, as a parameter.
using Number = std::variant<double, ir::Extent>;

// The refusal of what needs a number where only a call knows one.
inline constexpr absl::string_view kDependsOnSizes =
    "it depends on a size that only the call knows";

// "a tensor", "a list" and so on.
absl::string_view Name(Sort sort);

Sort SortOf(const Value& value);

Value ToValue(Attribute attribute);
// Requires a function, a list, labels, a number or a window.
Attribute ToAttribute(const Value& value);

// `number` if it is whole, or else a value that no operation accepts.
int64_t Whole(double number);

template <typename T, size_t kIndex = 0>
constexpr Sort SortOf() {
  if constexpr (std::is_same_v<T, int64_t> || std::is_same_v<T, ir::Extent> ||
                std::is_same_v<T, Number>) {
    return Sort::kNumber;
  } else if constexpr (std::is_same_v<T, ir::Dims>) {
    return Sort::kList;
  } else if constexpr (std::is_same_v<
                           T, std::variant_alternative_t<kIndex, Value>>) {
    return static_cast<Sort>(kIndex);
  } else {
    return SortOf<T, kIndex + 1>();
  }
}

// A result of sort T, or a failure.
template <typename T>
using Fallible = std::variant<T, Term>;

struct Callable {
  Callable() = default;
  // From a function whose parameters and result are among Value's types. A
  // list may also be ir::Dims, and a parameter may take a number as an int64_t
  // or a Number. It refuses symbols where a parameter's type cannot hold them.
  template <typename F>
    requires(!std::is_same_v<F, Callable>)
  Callable(F function) {  // NOLINT(google-explicit-constructor)
    using Signature = decltype(std::function(function));
    Adapt(std::move(function), static_cast<Signature*>(nullptr));
  }

  std::vector<Sort> parameters;
  Sort result = Sort::kTensor;
  // Requires a value of the right sort for each parameter. Ignores any more.
  std::function<Value(absl::Span<const Value>)> call;

 private:
  template <typename T>
  struct Result {
    static constexpr Sort kSort = SortOf<T>();
    static Value Wrap(T value) {
      if constexpr (std::is_same_v<T, ir::Extent>) {
        return ToValue(value);
      } else {
        return value;
      }
    }
  };
  template <typename T>
  struct Result<Fallible<T>> {
    static constexpr Sort kSort = SortOf<T>();
    static Value Wrap(const Fallible<T>& value) {
      return value.index() == 0 ? Result<T>::Wrap(std::get<0>(value))
                                : Value(std::get<1>(value));
    }
  };

  template <typename T>
  static bool CanHold(const Value& value) {
    if constexpr (std::is_same_v<T, ir::Dims>) {
      return std::get_if<ir::Shape>(&value)->is_constant();
    } else if constexpr (std::is_arithmetic_v<T>) {
      return !std::holds_alternative<ir::Extent>(value);
    } else {
      return true;
    }
  }

  template <typename T>
  static decltype(auto) Unwrap(const Value& value) {
    if constexpr (std::is_same_v<T, int64_t>) {
      return Whole(*std::get_if<double>(&value));
    } else if constexpr (std::is_same_v<T, ir::Dims>) {
      return std::get_if<ir::Shape>(&value)->constants();
    } else if constexpr (std::is_same_v<T, ir::Extent>) {
      return ir::Extent(std::get<ir::Extent>(ToAttribute(value)));
    } else if constexpr (std::is_same_v<T, Number>) {
      const auto* extent = std::get_if<ir::Extent>(&value);
      return extent ? Number(*extent) : Number(*std::get_if<double>(&value));
    } else {
      return *std::get_if<T>(&value);
    }
  }

  template <typename F, typename R, typename... Parameters>
  void Adapt(F function, std::function<R(Parameters...)>* /*signature*/) {
    parameters = {SortOf<std::decay_t<Parameters>>()...};
    result = Result<R>::kSort;
    call = [function = std::move(function)](absl::Span<const Value> values) {
      return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) -> Value {
        if (!(CanHold<std::decay_t<Parameters>>(values[kIndex]) && ...))
          return Term::Refusal(kDependsOnSizes);
        return Result<R>::Wrap(
            function(Unwrap<std::decay_t<Parameters>>(values[kIndex])...));
      }(std::index_sequence_for<Parameters...>());
    };
  }
};

}  // namespace yolk::rules

#endif  // YOLK_RULES_CALLABLE_H_
