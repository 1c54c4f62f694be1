#include "driver/npy.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "driver/npy_header.h"
#include "ir/view.h"
#include "support/check.h"
#include "support/diagnostic.h"
#include "support/memory.h"
#include "support/status_macros.h"

namespace yolk::driver {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr absl::string_view kMagic = "\x93NUMPY";
constexpr int64_t kMaxHeaderBytes = 1 << 20;

// Visits the row-major positions of an array's elements in the order that the
// file has them, a run along the file's fastest axis at a time. The parts of a
// complex number are a last axis of `shape`, and are together in either order.
class Cursor {
 public:
  Cursor(const NpyHeader& header, const ir::Shape& shape) {
    ir::View view = ir::View::Dense(shape);
    if (header.fortran_order) {
      const size_t rank = header.shape.size();
      std::reverse(view.shape.begin(), view.shape.begin() + rank);
      std::reverse(view.strides.begin(), view.strides.begin() + rank);
    }
    view = ir::Coalesce(view);
    if (view.shape.empty()) view = {{1}, {1}};
    shape_ = view.shape.constants();
    strides_ = view.strides.constants();
    index_.assign(shape_.size(), 0);
  }

  int64_t position() const { return position_; }
  int64_t stride() const { return strides_.back(); }
  int64_t left_in_run() const { return shape_.back() - index_.back(); }

  // Requires count <= left_in_run().
  void Advance(int64_t count) {
    for (size_t axis = index_.size(); axis-- > 0; count = 1) {
      position_ += count * strides_[axis];
      index_[axis] += count;
      if (index_[axis] < shape_[axis]) return;
      position_ -= std::exchange(index_[axis], 0) * strides_[axis];
    }
  }

 private:
  ir::Dims shape_;
  ir::Dims strides_;
  ir::Dims index_;
  int64_t position_ = 0;
};

// Any byte but zero is true.
enum class BooleanByte : uint8_t {};

bool NumberOf(BooleanByte stored) { return stored != BooleanByte{}; }
template <typename Number>
Number NumberOf(Number stored) {
  return stored;
}

// NOLINTNEXTLINE(google-runtime-float): NumPy's float128 is this very type.
using LongDouble = long double;
static_assert(std::numeric_limits<LongDouble>::digits >= 64);

// Converts `count` elements. Stops at the first that an integer or a boolean
// `To` cannot hold, and returns it.
template <typename From, typename To>
std::optional<double> Convert(const char* from, int64_t count, void* to,
                              int64_t stride) {
  for (int64_t i = 0; i < count; ++i) {
    From stored;
    std::memcpy(&stored, from + i * sizeof stored, sizeof stored);
    const auto value = NumberOf(stored);
    if constexpr (std::is_integral_v<To> && !std::is_same_v<From, To>) {
      const auto exact = static_cast<LongDouble>(value);
      if (!(exact >= std::numeric_limits<To>::min() &&
            exact <= std::numeric_limits<To>::max() &&
            exact == static_cast<To>(value))) {
        return static_cast<double>(value);
      }
    }
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number here.
    static_cast<To*>(to)[i * stride] = static_cast<To>(value);
  }
  return std::nullopt;
}

using Converter = decltype(&Convert<float, float>);

template <typename From>
Converter ConverterTo(ir::DType dtype) {
  switch (dtype) {
    case ir::DType::kF32:
      return Convert<From, float>;
    case ir::DType::kF64:
      return Convert<From, double>;
    case ir::DType::kBool:
      return Convert<From, bool>;
    case ir::DType::kI8:
      return Convert<From, int8_t>;
    case ir::DType::kI16:
      return Convert<From, int16_t>;
    case ir::DType::kI32:
      return Convert<From, int32_t>;
    case ir::DType::kI64:
      return Convert<From, int64_t>;
    case ir::DType::kU8:
      return Convert<From, uint8_t>;
    case ir::DType::kU16:
      return Convert<From, uint16_t>;
    case ir::DType::kU32:
      return Convert<From, uint32_t>;
    case ir::DType::kU64:
      return Convert<From, uint64_t>;
  }
  YOLK_UNREACHABLE();
}

struct StoredType {
  template <typename T>
  static constexpr StoredType Of(absl::string_view spellings) {
    return {spellings, sizeof(T), ConverterTo<T>};
  }

  bool is_complex() const { return spellings.front() == 'c'; }
  bool is_float() const { return spellings.front() == 'f' || is_complex(); }

  // All that numpy.dtype takes for it, first as numpy.save writes it.
  absl::string_view spellings;
  int bytes;  // Of one number, or of one part of a complex number.
  Converter (*converter_to)(ir::DType);
};

constexpr StoredType kStoredTypes[] = {
    StoredType::Of<BooleanByte>("b1 ? bool bool_"),
    StoredType::Of<int8_t>("i1 b int8 byte"),
    StoredType::Of<int16_t>("i2 h int16 short"),
    StoredType::Of<int32_t>("i4 i int32 intc"),
    StoredType::Of<int64_t>("i8 l q n p int64 int int_ intp long longlong"),
    StoredType::Of<uint8_t>("u1 B uint8 ubyte"),
    StoredType::Of<uint16_t>("u2 H uint16 ushort"),
    StoredType::Of<uint32_t>("u4 I uint32 uintc"),
    StoredType::Of<uint64_t>("u8 L Q N P uint64 uint uintp ulong ulonglong"),
    StoredType::Of<_Float16>("f2 e float16 half"),
    StoredType::Of<float>("f4 f float32 single"),
    StoredType::Of<double>("f8 d float64 float double"),
    StoredType::Of<LongDouble>("f16 g float128 longdouble"),
    StoredType::Of<float>("c8 F complex64 csingle"),
    StoredType::Of<double>("c16 D complex128 complex cdouble"),
    StoredType::Of<LongDouble>("c32 G complex256 clongdouble"),
};

absl::string_view DescribeKind(absl::string_view code) {
  switch (code.empty() ? '\0' : code.front()) {
    case 'O':
      return "Python objects";
    case 'S':
    case 'U':
      return "text";
    case 'M':
    case 'm':
      return "dates or times";
    default:
      return "an unknown type";
  }
}

absl::StatusOr<StoredType> FindStoredType(absl::string_view descr) {
  const absl::string_view code =
      descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const StoredType& type : kStoredTypes) {
    for (const absl::string_view spelling :
         absl::StrSplit(type.spellings, ' ')) {
      if (code == spelling) return type;
    }
  }
  return absl::InvalidArgumentError(
      absl::StrCat("the array holds ", DescribeKind(code), " (", Quote(descr),
                   "); yolk reads numbers and booleans"));
}

absl::Status Truncated() {
  return absl::InvalidArgumentError(
      "the file is truncated: it ends before the array does");
}

absl::Status ReadExactly(const ByteStream& stream, void* buffer,
                         int64_t count) {
  YOLK_ASSIGN_OR_RETURN(const int64_t got,
                        stream.read(static_cast<char*>(buffer), count));
  return got == count ? absl::OkStatus() : Truncated();
}

absl::Status ReadMagic(const ByteStream& stream) {
  std::string magic(kMagic.size(), '\0');
  YOLK_ASSIGN_OR_RETURN(const int64_t got,
                        stream.read(magic.data(), magic.size()));
  if (magic == kMagic) return absl::OkStatus();
  if (got == 0) return absl::InvalidArgumentError("the file is empty");
  return absl::InvalidArgumentError(
      absl::StartsWith(magic, "PK")
          ? "this is an .npz archive; give its path alone, with no NAME="
          : "this is not a .npy file, as numpy.save writes them");
}

absl::StatusOr<NpyHeader> ReadHeader(const ByteStream& stream) {
  YOLK_RETURN_IF_ERROR(ReadMagic(stream));
  uint8_t version[2];
  YOLK_RETURN_IF_ERROR(ReadExactly(stream, version, sizeof version));
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("format version ", version[0], ".", version[1],
                     " is unknown; yolk reads 1.0, 2.0 and 3.0"));
  }
  int64_t length = 0;
  YOLK_RETURN_IF_ERROR(ReadExactly(stream, &length, version[0] == 1 ? 2 : 4));
  if (length > kMaxHeaderBytes) {
    return absl::InvalidArgumentError("the header is over the limit of 1 MiB");
  }
  std::string text(length, '\0');
  YOLK_RETURN_IF_ERROR(ReadExactly(stream, text.data(), length));
  return ParseNpyHeader(text);
}

absl::Status ReadElements(const ByteStream& stream, const NpyHeader& header,
                          const StoredType& stored, ir::Tensor& tensor) {
  constexpr int64_t kChunkElements = 1 << 14;
  if (tensor.size() == 0) return absl::OkStatus();
  const ir::DType dtype = tensor.type().dtype;
  const Converter convert = stored.converter_to(dtype);
  std::vector<char> chunk;
  Cursor cursor(header, tensor.type().shape);
  for (int64_t left = tensor.size(); left > 0; left -= kChunkElements) {
    chunk.resize(std::min(left, kChunkElements) * stored.bytes);
    YOLK_RETURN_IF_ERROR(ReadExactly(stream, chunk.data(), chunk.size()));
    char* const end = chunk.data() + chunk.size();
    if (header.descr.front() == '>') {
      for (char* at = chunk.data(); at < end; at += stored.bytes) {
        std::reverse(at, at + stored.bytes);
      }
    }
    for (const char* at = chunk.data(); at < end;) {
      const int64_t count =
          std::min(cursor.left_in_run(), (end - at) / stored.bytes);
      char* const to =
          static_cast<char*>(tensor.data()) + cursor.position() * SizeOf(dtype);
      if (const auto misfit = convert(at, count, to, cursor.stride())) {
        return absl::InvalidArgumentError(absl::StrFormat(
            "the parameter is declared %s, which cannot hold the array's "
            "element %.15g",
            Name(dtype), *misfit));
      }
      at += count * stored.bytes;
      cursor.Advance(count);
    }
  }
  return absl::OkStatus();
}

// Extra bytes may as well be in the middle, as after a transfer in text mode.
absl::Status ReadEnd(const ByteStream& stream) {
  char extra;
  YOLK_ASSIGN_OR_RETURN(const int64_t got, stream.read(&extra, 1));
  if (got == 0) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "the file is longer than its array: it is damaged, or holds several");
}

// For integers that were read as f64 only because no type was declared.
absl::Status CheckUnrounded(const ir::Tensor& tensor) {
  const auto elements =
      absl::MakeSpan(static_cast<const double*>(tensor.data()), tensor.size());
  if (std::ranges::all_of(elements,
                          [](double x) { return std::abs(x) < 0x1p53; }))
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      "the array has integers of 2^53 or more, which f64 would round; declare "
      "the parameter with an integer type to keep them, or f64 to round them");
}

bool Admits(ir::Extent declared, int64_t actual) {
  return !declared.is_constant() || declared == actual;
}

// The shape of the tensor, if `declared` can take the array.
absl::StatusOr<ir::Dims> ShapeOf(const NpyHeader& header,
                                 const StoredType& stored,
                                 const std::optional<ir::Type>& declared) {
  ir::Dims shape = header.shape;
  if (stored.is_complex()) shape.push_back(2);
  YOLK_RETURN_IF_ERROR(ir::CheckShape(shape));
  const bool fits =
      declared && std::ranges::equal(declared->shape, shape, Admits);
  if (stored.is_complex() && !(fits && declared->shape.back() == 2)) {
    const ir::Type pairs = {
        stored.bytes == 4 ? ir::DType::kF32 : ir::DType::kF64, shape};
    return absl::InvalidArgumentError(absl::StrCat(
        "the array holds complex numbers, for which Toy has no type; to read "
        "the real and imaginary parts as a last axis of 2, declare the "
        "parameter ",
        ir::ToString(pairs)));
  }
  if (declared && !fits) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the array has shape ", ir::ToString(header.shape),
        ", but the parameter is declared ", ir::ToString(*declared)));
  }
  return shape;
}

}  // namespace

absl::StatusOr<Array> ReadNpy(const ByteStream& stream,
                              const std::optional<ir::Type>& declared) {
  YOLK_ASSIGN_OR_RETURN(const NpyHeader header, ReadHeader(stream));
  YOLK_ASSIGN_OR_RETURN(const StoredType stored, FindStoredType(header.descr));
  const bool is_float = stored.is_float();
  YOLK_ASSIGN_OR_RETURN(const ir::Dims shape,
                        ShapeOf(header, stored, declared));
  const ir::DType natural =
      is_float && stored.bytes <= 4 ? ir::DType::kF32 : ir::DType::kF64;
  const ir::Type type = {declared ? declared->dtype : natural, shape};
  if (stream.size && *stream.size < type.elements() * stored.bytes) {
    return Truncated();
  }
  YOLK_RETURN_IF_ERROR(CheckMemory("the array", type.bytes()));
  YOLK_ASSIGN_OR_RETURN(ir::Tensor tensor, ir::Tensor::Allocate(type));
  YOLK_RETURN_IF_ERROR(ReadElements(stream, header, stored, tensor));
  YOLK_RETURN_IF_ERROR(ReadEnd(stream));
  if (!declared && !is_float) YOLK_RETURN_IF_ERROR(CheckUnrounded(tensor));

  Array array = {std::move(tensor)};
  if (is_float && IsFloat(type.dtype) && stored.bytes > SizeOf(type.dtype)) {
    array.narrowed_from = stored.is_complex()
                              ? absl::StrCat("complex", 16 * stored.bytes)
                              : absl::StrCat("float", 8 * stored.bytes);
  }
  return array;
}

std::string NpyPreamble(const ir::Type& type) {
  constexpr size_t kAlignment = 64;
  constexpr size_t kFixedBytes = kMagic.size() + 4;
  std::string header = FormatNpyHeader(type);
  header.append(kAlignment - 1 - (kFixedBytes + header.size()) % kAlignment,
                ' ');
  header += '\n';
  const std::string version_and_length = {
      1, 0, static_cast<char>(header.size() % 256),
      static_cast<char>(header.size() / 256)};
  return absl::StrCat(kMagic, version_and_length, header);
}

}  // namespace yolk::driver
