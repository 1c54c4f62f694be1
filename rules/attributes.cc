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

template <typename Field>
concept NeverSymbolic = Numbered<Field> || std::same_as<Field, ir::Dims>;

template <typename Field>
concept Plain =
    NeverSymbolic<Field> || std::same_as<Field, ir::Function> ||
    std::same_as<Field, ir::Shape> || std::same_as<Field, ir::Extent>;

template <Plain Field>
Attribute FromField(const Field& field) {
  if constexpr (Numbered<Field>) {
    return ir::Extent(static_cast<int64_t>(field));
  } else if constexpr (std::same_as<Field, ir::Dims>) {
    return ir::Shape(field);
  } else {
    return field;
  }
}

template <Plain Field>
Field ToField(Attribute& attribute) {
  if constexpr (Numbered<Field>) {
    return static_cast<Field>(std::get<ir::Extent>(attribute).constant());
  } else if constexpr (std::same_as<Field, ir::Dims>) {
    return std::get<ir::Shape>(attribute).constants();
  } else {
    return std::get<Field>(std::move(attribute));
  }
}

bool HasSymbols(const Attribute& attribute) {
  const auto* list = std::get_if<ir::Shape>(&attribute);
  const auto* number = std::get_if<ir::Extent>(&attribute);
  return (list != nullptr && !list->is_constant()) ||
         (number != nullptr && !number->is_constant());
}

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
            return Attributes{FromField(fields)...};
          },
          op.Fields());
    }
  }

  static bool Accepts(const Attributes& attributes) {
    constexpr std::array<bool, sizeof...(Field)> kFixed = {
        NeverSymbolic<Field>...};
    for (size_t i = 0; i < attributes.size(); ++i) {
      if (kFixed[i] && HasSymbols(attributes[i])) return false;
    }
    return true;
  }

  static ir::Op Assemble(Attributes& attributes) {
    if constexpr (kOpaque) {
      YOLK_UNREACHABLE();
    } else if constexpr (OneAttribute<T>) {
      return std::get<T>(std::move(attributes[0]));
    } else {
      [[maybe_unused]] Attribute* next = attributes.data();
      return T{ToField<Field>(*next++)...};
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

// All are indexed by Kind.
template <typename... T>
struct Tables<std::variant<T...>> {
  static constexpr std::array kAcceptors = {&Dissector<T>::Accepts...};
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

bool Accepts(Kind kind, const Attributes& attributes) {
  return Tables<ir::Op>::kAcceptors[kind](attributes);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): they are consumed.
ir::Op OperationOf(Kind kind, Attributes attributes) {
  return Tables<ir::Op>::kAssemblers[kind](attributes);
}

}  // namespace yolk::rules
