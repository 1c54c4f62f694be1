#include "rules/attributes.h"

#include <array>
#include <concepts>
#include <tuple>
#include <type_traits>
#include <utility>

#include "absl/hash/hash.h"
#include "support/check.h"
#include "support/overloaded.h"

namespace yolk::rules {
namespace {

template <typename T>
concept OneAttribute =
    std::same_as<T, ir::Contract> || std::same_as<T, ir::Slice>;

template <typename Field>
concept Numbered = std::integral<Field> || (std::is_enum_v<Field> &&
                                            !std::same_as<Field, ir::Function>);

// The alternative of Attribute that holds a field.
template <typename Field>
using Holder = std::conditional_t<Numbered<Field>, int64_t, Field>;

template <typename Field>
concept Plain = Numbered<Field> || std::same_as<Field, ir::Function> ||
                std::same_as<Field, ir::Dims>;

template <typename T, typename = decltype(std::declval<T>().Fields())>
struct Dissector;

template <typename T, typename... Field>
struct Dissector<T, std::tuple<const Field&...>> {
  static constexpr bool kOpaque = !(Plain<Field> && ...);

  static Attributes Split(const T& op) {
    if constexpr (kOpaque) {
      return {};
    } else if constexpr (OneAttribute<T>) {
      return {Attribute(op)};
    } else {
      return std::apply(
          [](const Field&... fields) {
            return Attributes{Attribute(Holder<Field>(fields))...};
          },
          op.Fields());
    }
  }

  static ir::Op Assemble(Attributes& attributes) {
    if constexpr (kOpaque) {
      YOLK_UNREACHABLE();
    } else if constexpr (OneAttribute<T>) {
      return std::get<T>(std::move(attributes[0]));
    } else {
      [[maybe_unused]] Attribute* next = attributes.data();
      return T{
          static_cast<Field>(std::get<Holder<Field>>(std::move(*next++)))...};
    }
  }

  static Anatomy Describe() {
    if constexpr (kOpaque) {
      return {.opaque = true};
    } else {
      Anatomy anatomy{.blanks = Split(T{})};
      anatomy.num_leading =
          !anatomy.blanks.empty() &&
          std::holds_alternative<ir::Function>(anatomy.blanks[0]);
      return anatomy;
    }
  }
};

template <typename>
struct Tables;

// Both are indexed by Kind.
template <typename... T>
struct Tables<std::variant<T...>> {
  static constexpr std::array kAssemblers = {&Dissector<T>::Assemble...};
  static auto Anatomies() { return std::array{Dissector<T>::Describe()...}; }
};

}  // namespace

size_t AttributeHash::operator()(const Attribute& attribute) const {
  return std::visit(
      Overloaded{
          [](const OneAttribute auto& op) { return absl::HashOf(op.Fields()); },
          [](const auto& field) { return absl::HashOf(field); },
      },
      attribute);
}

const Anatomy& AnatomyOf(Kind kind) {
  static const auto& anatomies = *new auto(Tables<ir::Op>::Anatomies());
  return anatomies[kind];
}

Attributes AttributesOf(const ir::Op& op) {
  return std::visit(
      []<typename T>(const T& which) { return Dissector<T>::Split(which); },
      op);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): they are consumed.
ir::Op OperationOf(Kind kind, Attributes attributes) {
  return Tables<ir::Op>::kAssemblers[kind](attributes);
}

}  // namespace yolk::rules
