#include "driver/cache_entry.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <type_traits>
#include <utility>

#include "ir/bytes.h"
#include "ir/program.h"
#include "ir/type.h"

namespace yolk::driver {
namespace {

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

bool IsValid(const Signature& signature) {
  const auto is_a_parameter = [&](const ir::SizeBinding& size) {
    return size.variable >= 0 &&
           size.variable < std::ssize(signature.parameters) &&
           signature.parameters[size.variable].type ==
               ir::Type{ir::DType::kI64, {}};
  };
  return signature.num_printed >= 0 &&
         signature.num_printed <= std::ssize(signature.outputs) &&
         std::ranges::all_of(signature.sizes, is_a_parameter);
}

std::string BytesOf(const ir::Type& type) {
  ir::bytes::Writer writer;
  writer.Write(type);
  return std::move(writer).bytes();
}

// Hands `value` to a Writer or a Reader, scalar by scalar. Returns whether all
// went well. One description thus serves both directions.
template <typename Stream, typename T>
bool Transfer(Stream& stream, T& value) {
  const auto fields = [&](auto&... field) {
    return (Transfer(stream, field) && ...);
  };
  using Plain = std::remove_const_t<T>;
  if constexpr (Scalar<Plain>) {
    return stream.Bytes(&value, sizeof value);
  } else if constexpr (std::is_same_v<Plain, CacheEntry>) {
    return fields(value.signature, value.warnings, value.predicted_seconds,
                  value.flops, value.temporary_bytes, value.object,
                  value.in_place, value.is_brief, value.verdict,
                  value.fallback) &&
           value.in_place.last_reads.size() ==
               value.signature.parameters.size() &&
           value.in_place.first_writes.size() ==
               value.signature.outputs.size() &&
           value.verdict.num_readings <= std::ssize(value.signature.outputs) -
                                             value.signature.num_printed;
  } else if constexpr (std::is_same_v<Plain, plan::InPlace>) {
    return fields(value.last_reads, value.first_writes, value.within_step);
  } else if constexpr (std::is_same_v<Plain, std::pair<int, int>>) {
    return fields(value.first, value.second);
  } else if constexpr (std::is_same_v<Plain, guard::Formula>) {
    return fields(value.num_readings, value.terms) && value.IsValid();
  } else if constexpr (std::is_same_v<Plain, YolkTerm>) {
    return fields(value.kind, value.a, value.b, value.constant);
  } else if constexpr (std::is_same_v<Plain, Signature>) {
    return fields(value.parameters, value.outputs, value.num_printed,
                  value.sizes) &&
           IsValid(value);
  } else if constexpr (std::is_same_v<Plain, ir::SizeBinding>) {
    return fields(value.symbol, value.variable);
  } else if constexpr (std::is_same_v<Plain, ir::Symbol>) {
    return fields(value.id, value.least, value.typical, value.name);
  } else if constexpr (std::is_same_v<Plain, ir::Parameter>) {
    return fields(value.name, value.type);
  } else if constexpr (std::is_same_v<Plain, ir::Type>) {
    return stream.Type(value);
  } else if constexpr (std::is_same_v<Plain, std::string>) {
    return stream.Size(value) && stream.Bytes(value.data(), value.size());
  } else {
    if (!stream.Size(value)) return false;
    for (auto& element : value) {
      if (!Transfer(stream, element)) return false;
    }
    return true;
  }
}

struct Writer {
  bool Bytes(const void* data, size_t count) {
    written.append(static_cast<const char*>(data), count);
    return true;
  }
  bool Size(const auto& list) {
    const size_t size = list.size();
    return Transfer(*this, size);
  }
  bool Type(const ir::Type& type) {
    const std::string bytes = BytesOf(type);
    return Transfer(*this, bytes);
  }

  std::string written;
};

struct Reader {
  bool Bytes(void* data, size_t count) {
    if (count > rest.size()) return false;
    std::memcpy(data, rest.data(), count);
    rest.remove_prefix(count);
    return true;
  }
  bool Size(auto& list) {
    size_t size = 0;
    if (!Transfer(*this, size) || size > rest.size()) return false;
    list.resize(size);
    return true;
  }
  bool Type(ir::Type& type) {
    std::string bytes;
    if (!Transfer(*this, bytes)) return false;
    type = ir::bytes::Reader(bytes).Read<ir::Type>();
    return BytesOf(type) == bytes;
  }

  absl::string_view rest;
};

}  // namespace

std::string Serialize(const CacheEntry& entry) {
  Writer writer;
  Transfer(writer, entry);
  return std::move(writer.written);
}

std::optional<CacheEntry> Deserialize(absl::string_view bytes) {
  Reader reader = {bytes};
  CacheEntry entry;
  if (!Transfer(reader, entry) || !reader.rest.empty()) return std::nullopt;
  return entry;
}

}  // namespace yolk::driver
