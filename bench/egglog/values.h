// The values of egglog's primitive sorts, and the functions on them.

#ifndef YOLK_BENCH_EGGLOG_VALUES_H_
#define YOLK_BENCH_EGGLOG_VALUES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "absl/strings/string_view.h"

namespace yolk::egglog {

// Unit, bool, i64, f64 or String. An f64 is never NaN, and a String keeps its
// escapes.
using Value = std::variant<std::monostate, bool, int64_t, double, std::string>;

// Returns nullopt for a name.
std::optional<Value> ParseLiteral(absl::string_view word);
std::string ToString(const Value& value);

// The number of a primitive function, which takes one argument or two.
std::optional<int> FindPrimitive(absl::string_view name, int arity);

// Has no result for a comparison that is false, an overflow, a division by zero
// or arguments of the wrong sort. One argument is passed twice.
std::optional<Value> ApplyPrimitive(int primitive, const Value& a,
                                    const Value& b);

}  // namespace yolk::egglog

#endif  // YOLK_BENCH_EGGLOG_VALUES_H_
