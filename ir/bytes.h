// The parts of the IR as bytes, for its serial forms. Internal.

#ifndef YOLK_IR_BYTES_H_
#define YOLK_IR_BYTES_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/op.h"

namespace yolk::ir::bytes {

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

// Stands in the place of a constant extent, before the terms of a polynomial.
inline constexpr int64_t kPolynomial = std::numeric_limits<int64_t>::min();

// Every number takes eight bytes, and a list starts with its length.
class Writer {
 public:
  std::string bytes() && { return std::move(bytes_); }

  void WriteAll(const auto&... values) { (Write(values), ...); }

  void Write(Number auto value) {
    const auto wide = static_cast<int64_t>(value);
    bytes_.append(reinterpret_cast<const char*>(&wide), sizeof wide);
  }
  void Write(const std::string& text) {
    Write(text.size());
    bytes_ += text;
  }
  template <typename List>
    requires Number<typename List::value_type>
  void Write(const List& list) {
    Write(list.size());
    for (const auto value : list) Write(value);
  }
  void Write(const Symbol& symbol) {
    WriteAll(symbol.id, symbol.least, symbol.typical, symbol.name);
  }
  void Write(Extent extent) {
    if (extent.is_constant()) return Write(extent.constant());
    const std::vector<Extent::Term> terms = extent.terms();
    WriteAll(kPolynomial, terms.size());
    for (const auto& [factors, coefficient] : terms) {
      WriteAll(coefficient, factors.size());
      for (const Symbol& symbol : factors) Write(symbol);
    }
  }
  void Write(const Shape& shape) {
    Write(shape.size());
    for (const Extent extent : shape) Write(extent);
  }
  void Write(const Type& type) { WriteAll(type.dtype, type.shape); }
  void Write(const Tensor& tensor) {
    Write(tensor.type());
    bytes_.append(tensor.bytes().data(), tensor.bytes().size());
  }
  void Write(const Op& op) {
    Write(op.index());
    const auto write_all = [this](const auto&... fields) {
      this->WriteAll(fields...);
    };
    std::visit(
        [&](const auto& which) { std::apply(write_all, which.Fields()); }, op);
  }

 private:
  std::string bytes_;
};

// After a mistake it is no longer ok(), and gives harmless values.
class Reader {
 public:
  explicit Reader(absl::string_view bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  bool done() const { return rest_.empty(); }
  bool Expect(bool condition) { return ok_ = ok_ && condition; }

  template <typename T>
  T Read() {
    return Read(std::type_identity<T>());
  }

  // The length of a list whose items take a byte or more.
  size_t ReadCount() {
    const size_t count = Read<size_t>();
    return Expect(count <= rest_.size()) ? count : 0;
  }

  size_t ReadBelow(size_t limit) {
    const size_t value = Read<size_t>();
    return Expect(value < limit) ? value : 0;
  }

  Op ReadOp() {
    static constexpr auto kReaders =
        []<size_t... kIndex>(std::index_sequence<kIndex...>) {
          return std::array{
              &Reader::ReadFields<std::variant_alternative_t<kIndex, Op>>...};
        }(std::make_index_sequence<std::variant_size_v<Op>>());
    return (this->*kReaders[ReadBelow(kReaders.size())])();
  }

 private:
  absl::string_view Take(size_t count) {
    if (!Expect(count <= rest_.size())) return "";
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  template <Number T>
  T Read(std::type_identity<T>) {
    int64_t wide = 0;
    Take(sizeof wide).copy(reinterpret_cast<char*>(&wide), sizeof wide);
    return static_cast<T>(wide);
  }
  DType Read(std::type_identity<DType>) {
    return static_cast<DType>(ReadBelow(std::size(kDTypeTable)));
  }
  Function Read(std::type_identity<Function>) {
    return static_cast<Function>(ReadBelow(FunctionTable().size()));
  }
  std::string Read(std::type_identity<std::string>) {
    return std::string(Take(ReadCount()));
  }
  Dims Read(std::type_identity<Dims>) {
    Dims list(ReadCount());
    for (int64_t& value : list) value = Read<int64_t>();
    return list;
  }
  Symbol Read(std::type_identity<Symbol>) {
    const Symbol symbol{Read<int32_t>(), Read<int64_t>(), Read<int64_t>(),
                        Read<std::string>()};
    return Expect(symbol.least >= 0) ? symbol : Symbol{};
  }
  Extent Read(std::type_identity<Extent>) {
    const int64_t constant = Read<int64_t>();
    if (constant != kPolynomial) return constant;
    std::vector<Extent::Term> terms;
    for (size_t count = ReadCount(); ok_ && count > 0; --count) {
      Extent::Term& term = terms.emplace_back();
      term.coefficient = Read<int64_t>();
      for (size_t degree = ReadCount(); ok_ && degree > 0; --degree)
        term.factors.push_back(Read<Symbol>());
    }
    return ok_ ? Extent::Sum(std::move(terms)) : 0;
  }
  Shape Read(std::type_identity<Shape>) {
    Shape shape(ReadCount());
    for (Extent& extent : shape) extent = Read<Extent>();
    return shape;
  }
  Type Read(std::type_identity<Type>) {
    const Type type{Read<DType>(), Read<Shape>()};
    return Expect(CheckShape(type.shape).ok()) ? type : Type{};
  }
  Tensor Read(std::type_identity<Tensor>) {
    const Type type = Read<Type>();
    Expect(type.shape.is_constant());
    const absl::string_view elements = Take(type.bytes());
    absl::StatusOr<Tensor> tensor = Tensor::Allocate(ok_ ? type : Type{});
    const auto is_bit = [](char byte) { return byte == 0 || byte == 1; };
    if (!Expect(tensor.ok() && (type.dtype != DType::kBool ||
                                std::ranges::all_of(elements, is_bit)))) {
      return Tensor::Scalar(DType::kF64, 0);
    }
    elements.copy(static_cast<char*>(tensor->data()), elements.size());
    return *std::move(tensor);
  }

  template <Operation T>
  Op ReadFields() {
    using Fields = decltype(std::declval<T>().Fields());
    return [this]<typename... Field>(
               std::type_identity<std::tuple<const Field&...>>) {
      return T{this->template Read<Field>()...};
    }(std::type_identity<Fields>());
  }

  absl::string_view rest_;
  bool ok_ = true;
};

}  // namespace yolk::ir::bytes

#endif  // YOLK_IR_BYTES_H_
