#include "ir/spelling/constants.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <iterator>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"

namespace yolk::ir::spelling {
namespace {

constexpr int kAbridgedElements = 8;
constexpr size_t kAbridgedColumns = 36;

// The shortest text that reads back as the finite `value`. The parser reads an
// f64 and rounds it, which can miss the f32 that is nearest to the text.
std::string Number(double value, DType dtype) {
  char text[32];
  if (dtype == DType::kF32) {
    char* end =
        std::to_chars(text, std::end(text), static_cast<float>(value)).ptr;
    double read = 0;
    std::from_chars(text, end, read);
    if (static_cast<float>(read) == value) return {text, end};
  }
  const auto write = [&](auto... format) {
    return std::string(
        text, std::to_chars(text, std::end(text), value, format...).ptr);
  };
  // As plain digits, a cast would take this for an exact integer.
  if (std::abs(value) >= 0x1p53) return write(std::chars_format::scientific);
  const bool is_count = value == std::floor(value) && std::abs(value) < 1e9;
  return is_count ? write(std::chars_format::fixed) : write();
}

// A literal of the nonempty `type`, with `element` for each element.
Phrase Brackets(const Type& type, int64_t max_elements,
                absl::FunctionRef<std::string(int64_t)> element) {
  const Dims shape = type.shape.constants();
  const int64_t size = type.elements();
  std::string text(shape.size(), '[');
  for (int64_t i = 0; i < size; ++i) {
    size_t ended = 0;
    for (int64_t rest = i; i > 0 && rest % shape.rbegin()[ended] == 0;) {
      rest /= shape.rbegin()[ended++];
    }
    if (i > 0) text.append(ended, ']').append(", ").append(ended, '[');
    const bool abridged = max_elements < size;
    if (abridged && (i == max_elements || text.size() > kAbridgedColumns)) {
      text += "...";
      break;
    }
    text += element(i);
  }
  text.append(shape.size(), ']');
  return {text, text[0] == '-' ? Precedence::kPrefix : Precedence::kAtom};
}

}  // namespace

std::string IntegerText(const Tensor& tensor, int64_t index) {
  const int64_t bits = tensor.GetInteger(index);
  return IsSigned(tensor.type().dtype)
             ? absl::StrCat(bits)
             : absl::StrCat(static_cast<uint64_t>(bits));
}

Phrase Untyped(const Tensor& tensor, bool abridge) {
  const Type& type = tensor.type();
  if (tensor.size() == 0) return Call("broadcast", {"0"}, ToString(type.shape));
  const int64_t shown =
      std::min(tensor.size(), abridge ? kAbridgedElements : kMaxElements);
  if (!IsFloat(type.dtype)) {
    return Brackets(type, shown,
                    [&](int64_t i) { return IntegerText(tensor, i); });
  }
  // No literal is infinite or NaN, but the quotient of two can be.
  bool finite = true;
  Phrase numerator = Brackets(type, shown, [&](int64_t i) -> std::string {
    const double x = tensor.Get(i);
    if (std::isfinite(x)) return Number(x, type.dtype);
    finite = false;
    return std::isnan(x) ? "0" : Number(std::copysign(1.0, x), type.dtype);
  });
  if (finite) return numerator;
  return Infix(numerator, "/", Brackets(type, shown, [&](int64_t i) {
                 return std::isfinite(tensor.Get(i)) ? "1" : "0";
               }));
}

Phrase Typed(const Phrase& untyped, DType dtype) {
  return dtype == DType::kF64 ? untyped : Call(Name(dtype), untyped);
}

Phrase InPython(const Tensor& tensor) {
  const DType dtype = tensor.type().dtype;
  return Brackets(tensor.type(), tensor.size(), [&](int64_t i) -> std::string {
    const double x = tensor.Get(i);
    if (dtype == DType::kBool) return x != 0 ? "True" : "False";
    if (!IsFloat(dtype)) return IntegerText(tensor, i);
    if (std::isnan(x)) return "np.nan";
    if (std::isinf(x)) return x < 0 ? "-np.inf" : "np.inf";
    const std::string text = Number(x, dtype);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  });
}

}  // namespace yolk::ir::spelling
