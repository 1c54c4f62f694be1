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

// The types of the rule language. They index Value.
enum class Sort : uint8_t {
  kTensor,
  kFunction,
  kList,
  kLabels,
  kNumber,
  kTruth,
  kWindow,
};

// A Term that is not ok() stands for failure, whatever the sort.
using Value = std::variant<Term, Operator, ir::Dims, ir::Contract, double, bool,
                           ir::Slice>;

// "a tensor", "a list" and so on.
absl::string_view Name(Sort sort);

Value ToValue(Attribute attribute);
// Requires a function, a list, labels, a number or a window.
Attribute ToAttribute(const Value& value);

// `number` if it is whole, or else a value that no operation accepts.
int64_t Whole(double number);

template <typename T, size_t kIndex = 0>
constexpr Sort SortOf() {
  if constexpr (std::is_same_v<T, int64_t>) {
    return Sort::kNumber;
  } else if constexpr (std::is_same_v<
                           std::decay_t<T>,
                           std::variant_alternative_t<kIndex, Value>>) {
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
  // parameter may also take a number as an int64_t.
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
    static Value Wrap(T value) { return value; }
  };
  template <typename T>
  struct Result<Fallible<T>> {
    static constexpr Sort kSort = SortOf<T>();
    static Value Wrap(const Fallible<T>& value) {
      return value.index() == 0 ? Value(std::get<0>(value))
                                : Value(std::get<1>(value));
    }
  };

  template <typename T>
  static decltype(auto) Unwrap(const Value& value) {
    if constexpr (std::is_same_v<T, int64_t>) {
      return Whole(*std::get_if<double>(&value));
    } else {
      return *std::get_if<T>(&value);
    }
  }

  template <typename F, typename R, typename... Parameters>
  void Adapt(F function, std::function<R(Parameters...)>* /*signature*/) {
    parameters = {SortOf<Parameters>()...};
    result = Result<R>::kSort;
    call = [function = std::move(function)](absl::Span<const Value> values) {
      return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
        return Result<R>::Wrap(
            function(Unwrap<std::decay_t<Parameters>>(values[kIndex])...));
      }(std::index_sequence_for<Parameters...>());
    };
  }
};

}  // namespace yolk::rules

#endif  // YOLK_RULES_CALLABLE_H_
