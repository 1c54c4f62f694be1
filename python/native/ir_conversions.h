// How the IR's types look in Python.

#ifndef YOLK_PYTHON_NATIVE_IR_CONVERSIONS_H_
#define YOLK_PYTHON_NATIVE_IR_CONVERSIONS_H_

#include <iterator>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/strings/string_view.h"
#include "ir/control/procedure.h"
#include "ir/function.h"
#include "ir/tensor.h"
#include "ir/type.h"
#include "python/native/binding.h"
#include "python/native/extents.h"

namespace yolk::python {

template <typename T>
bool FromName(PyObject* object, std::optional<T> (*find)(absl::string_view),
              T& value) {
  absl::string_view name;
  if (!FromPython(object, name)) return false;
  const std::optional<T> found = find(name);
  if (found) value = *found;
  return found || Mistyped("a name that the IR has");
}

// As Toy spells it.
template <>
struct Converter<ir::DType> {
  static bool From(PyObject* object, ir::DType& dtype) {
    return FromName(object, ir::FindDType, dtype);
  }
  static Owned To(ir::DType dtype) { return ToPython(ir::Name(dtype)); }
};

// As rule files spell it.
template <>
struct Converter<ir::Function> {
  static bool From(PyObject* object, ir::Function& function) {
    return FromName(object, ir::FindFunction, function);
  }
};

// The shape, and the element type.
template <>
struct Converter<ir::Type> {
  static bool From(PyObject* object, ir::Type& type) {
    std::tuple<ir::Shape, ir::DType> parts;
    if (!FromPython(object, parts)) return false;
    std::tie(type.shape, type.dtype) = parts;
    return ToPython(ir::CheckShape(type.shape)) != nullptr;
  }
  static Owned To(const ir::Type& type) {
    return ToPython(std::tuple(type.shape, type.dtype));
  }
};

// The shape, strides and offset, and for each shift its index, stride, extent
// and whether it wraps.
template <>
struct Converter<ir::Window> {
  static bool From(PyObject* object, ir::Window& window) {
    using Shift = std::tuple<ir::ValueId, ir::Extent, ir::Extent, bool>;
    std::tuple<ir::Shape, ir::Shape, ir::Extent, std::vector<Shift>> parts;
    if (!FromPython(object, parts)) return false;
    const auto& [shape, strides, offset, shifts] = parts;
    window.view = {shape, strides, offset};
    for (const auto& [index, stride, extent, wraps] : shifts) {
      window.shifts.push_back({index, stride, extent, wraps,
                               static_cast<int>(window.shifts.size())});
    }
    return true;
  }
};

// Its bytes alone.
template <>
struct Converter<ir::Tensor> {
  static Owned To(const ir::Tensor& tensor) {
    return Owned(PyBytes_FromStringAndSize(tensor.bytes().data(),
                                           std::ssize(tensor.bytes())));
  }
};

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_IR_CONVERSIONS_H_
