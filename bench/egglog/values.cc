#include "bench/egglog/values.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <variant>

#include "absl/numeric/int128.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace yolk::egglog {
namespace {

using Result = std::optional<Value>;
using Wide = absl::int128;  // Holds any sum or product of two i64.

Result Checked(Wide exact) {
  if (exact < INT64_MIN || exact > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(exact);
}

Result Checked(double value) {
  if (std::isnan(value)) return std::nullopt;
  return value;
}

Result Holds(bool condition) {
  if (!condition) return std::nullopt;
  return std::monostate();
}

// Each function is null for a sort that it does not take.
struct Primitive {
  absl::string_view name;
  int arity;
  Result (*on_i64)(Wide, Wide);
  Result (*on_f64)(double, double);
  Result (*on_bool)(bool, bool);
  Result (*on_string)(const std::string&, const std::string&);
};

// `function` is generic, and serves both sorts of number.
template <typename Function>
constexpr Primitive Numeric(absl::string_view name, int arity,
                            Function function) {
  return {name, arity, function, function};
}

Result Shift(Wide value, Wide places, bool left) {
  if (places < 0 || places > 63) return std::nullopt;
  const int64_t bits = static_cast<int64_t>(value);
  return left ? bits << static_cast<int>(places)
              : bits >> static_cast<int>(places);
}

constexpr Primitive kPrimitives[] = {
    {.name = "+",
     .arity = 2,
     .on_i64 = [](Wide a, Wide b) { return Checked(a + b); },
     .on_f64 = [](double a, double b) { return Checked(a + b); },
     .on_string = [](const std::string& a,
                     const std::string& b) { return Result(a + b); }},
    Numeric("-", 2, [](auto a, auto b) { return Checked(a - b); }),
    Numeric("*", 2, [](auto a, auto b) { return Checked(a * b); }),
    Numeric("/", 2,
            [](auto a, auto b) { return b == 0 ? Result() : Checked(a / b); }),
    {"%", 2, [](Wide a, Wide b) { return b == 0 ? Result() : Checked(a % b); },
     [](double a, double b) { return Checked(std::fmod(a, b)); }},
    Numeric("min", 2, [](auto a, auto b) { return Checked(std::min(a, b)); }),
    Numeric("max", 2, [](auto a, auto b) { return Checked(std::max(a, b)); }),
    Numeric("abs", 1, [](auto a, auto) { return Checked(a < 0 ? -a : a); }),
    Numeric("<", 2, [](auto a, auto b) { return Holds(a < b); }),
    Numeric(">", 2, [](auto a, auto b) { return Holds(a > b); }),
    Numeric("<=", 2, [](auto a, auto b) { return Holds(a <= b); }),
    Numeric(">=", 2, [](auto a, auto b) { return Holds(a >= b); }),
    {"&", 2, [](Wide a, Wide b) { return Checked(a & b); }},
    {"|", 2, [](Wide a, Wide b) { return Checked(a | b); }},
    {"^", 2, [](Wide a, Wide b) { return Checked(a ^ b); },
     [](double a, double b) { return Checked(std::pow(a, b)); }},
    {"<<", 2, [](Wide a, Wide b) { return Shift(a, b, /*left=*/true); }},
    {">>", 2, [](Wide a, Wide b) { return Shift(a, b, /*left=*/false); }},
    {"not-i64", 1, [](Wide a, Wide) { return Checked(~a); }},
    {"to-f64", 1, [](Wide a, Wide) { return Result(static_cast<double>(a)); }},
    {"neg", 1, nullptr, [](double a, double) { return Result(-a); }},
    {"not", 1, nullptr, nullptr, [](bool a, bool) { return Result(!a); }},
    {"and", 2, nullptr, nullptr, [](bool a, bool b) { return Result(a && b); }},
    {"or", 2, nullptr, nullptr, [](bool a, bool b) { return Result(a || b); }},
};

template <typename T, typename Function>
Result ApplyTo(Function function, const Value& a, const Value& b) {
  if (function == nullptr) return std::nullopt;
  return function(std::get<T>(a), std::get<T>(b));
}

}  // namespace

std::optional<Value> ParseLiteral(absl::string_view word) {
  if (word[0] == '"') return std::string(word.substr(1, word.size() - 2));
  if (word == "true" || word == "false") return word == "true";
  if (int64_t value = 0; absl::SimpleAtoi(word, &value)) return value;
  if (double value = 0;
      (absl::ascii_isdigit(word.back()) || word == "inf" || word == "-inf") &&
      absl::SimpleAtod(word, &value)) {
    return Checked(value);
  }
  return std::nullopt;
}

std::string ToString(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) {
    return *flag ? "true" : "false";
  }
  if (const auto* whole = std::get_if<int64_t>(&value)) {
    return absl::StrCat(*whole);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    char digits[32];
    const std::string text(digits,
                           std::to_chars(digits, std::end(digits), *real).ptr);
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    return absl::StrCat("\"", *text, "\"");
  }
  return "()";
}

std::optional<int> FindPrimitive(absl::string_view name, int arity) {
  const Primitive* row = std::ranges::find(kPrimitives, name, &Primitive::name);
  if (row == std::end(kPrimitives) || row->arity != arity) return std::nullopt;
  return row - kPrimitives;
}

std::optional<Value> ApplyPrimitive(int primitive, const Value& a,
                                    const Value& b) {
  const Primitive& row = kPrimitives[primitive];
  if (a.index() != b.index()) return std::nullopt;
  if (std::holds_alternative<int64_t>(a)) {
    return ApplyTo<int64_t>(row.on_i64, a, b);
  }
  if (std::holds_alternative<double>(a)) {
    return ApplyTo<double>(row.on_f64, a, b);
  }
  if (std::holds_alternative<bool>(a)) return ApplyTo<bool>(row.on_bool, a, b);
  if (std::holds_alternative<std::string>(a)) {
    return ApplyTo<std::string>(row.on_string, a, b);
  }
  return std::nullopt;
}

}  // namespace yolk::egglog
