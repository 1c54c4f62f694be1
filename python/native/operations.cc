#include "python/native/operations.h"

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/numpy/derivatives.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/extents.h"
#include "ir/numpy/indexing.h"
#include "ir/numpy/joins.h"
#include "ir/numpy/layout.h"
#include "ir/numpy/linalg.h"
#include "ir/numpy/matrices.h"
#include "ir/numpy/products.h"
#include "ir/numpy/reductions.h"
#include "python/native/extent_rows.h"
#include "python/native/ir_conversions.h"
#include "support/status_macros.h"

namespace yolk::python {

// An extent, or `(value,)` for an integer scalar.
template <>
struct Converter<ir::numpy::Range::Bound> {
  static bool From(PyObject* object, ir::numpy::Range::Bound& bound) {
    if (!PyTuple_Check(object)) {
      return FromPython(object, bound.emplace<ir::Extent>());
    }
    std::tuple<ir::ValueId> value;
    if (!FromPython(object, value)) return false;
    bound = ir::numpy::IndexArray{std::get<0>(value)};
    return true;
  }
};

// As between Python's brackets, but an array of indices is `(value,)`.
template <>
struct Converter<ir::numpy::Subscript> {
  static bool From(PyObject* object, ir::numpy::Subscript& subscript) {
    if (object == Py_None) {
      subscript = ir::numpy::NewAxis{};
    } else if (object == Py_Ellipsis) {
      subscript = ir::numpy::Ellipsis{};
    } else if (PySlice_Check(object)) {
      auto& range = subscript.emplace<ir::numpy::Range>();
      const auto bound = [&](const char* name, auto& value) {
        const Owned given(PyObject_GetAttrString(object, name));
        return given != nullptr && FromPython(given.get(), value);
      };
      return bound("start", range.start) && bound("stop", range.stop) &&
             bound("step", range.step);
    } else if (PyTuple_Check(object)) {
      std::tuple<ir::ValueId> value;
      if (!FromPython(object, value)) return false;
      subscript = ir::numpy::IndexArray{std::get<0>(value)};
    } else {
      return FromPython(object, subscript.emplace<ir::Extent>());
    }
    return true;
  }
};

namespace {

namespace numpy = ir::numpy;
using numpy::ArrayBuilder;

numpy::ValueOr Arange(ArrayBuilder& b, ir::Extent start, ir::Extent stop,
                      int64_t step) {
  return numpy::Arange(b, start, stop, step);
}

ir::ValueId Size(ArrayBuilder& b, ir::Extent extent) {
  return numpy::ValueOf(b, extent);
}

numpy::ValueOr Nonzero(ArrayBuilder& b, ir::ValueId mask, ir::Extent count) {
  return b.Add(ir::Nonzero{count}, {mask});
}

numpy::ValueOr Fourier(ArrayBuilder& b, ir::ValueId x, ir::Fourier::Kind kind,
                       int64_t axis, ir::Extent length) {
  return b.Add(ir::Fourier{kind, axis, length}, {x});
}

numpy::ValueOr Foreign(ArrayBuilder& b, int64_t routine,
                       const std::vector<ir::ValueId>& operands,
                       ir::DType dtype, ir::Extent length, int64_t cycles) {
  return b.Add(
      ir::Foreign{routine, std::ssize(operands), dtype, length, cycles},
      ir::ValueIds(operands.begin(), operands.end()));
}

numpy::ValueOr Restride(ArrayBuilder& b, ir::ValueId x, const ir::Shape& shape,
                        const ir::Shape& strides, ir::Extent offset) {
  return b.Add(ir::Restride{shape, strides, offset}, {x});
}

numpy::ValueOr Cholesky(ArrayBuilder& b, ir::ValueId x) {
  YOLK_ASSIGN_OR_RETURN(x, numpy::AsSquare(b, "cholesky", x));
  return b.Add(ir::Cholesky{}, {x});
}

numpy::ValueOr Invert(ArrayBuilder& b, ir::ValueId x, ir::Given given) {
  return b.Add(ir::Invert{given}, {x});
}

numpy::ValueOr Determinant(ArrayBuilder& b, ir::ValueId x, ir::Given given,
                           ir::Determinant::Part part) {
  return b.Add(ir::Determinant{given, part}, {x});
}

template <typename T>
Owned Built(T result) {
  return ToPython(std::move(result));
}
template <typename T>
Owned Built(absl::StatusOr<T> result) {
  if (result.ok()) return ToPython(*std::move(result));
  if (PyErr_Occurred() == nullptr) {
    PyErr_SetString(PyExc_ValueError,
                    std::string(result.status().message()).c_str());
  }
  return nullptr;
}

template <typename R, typename... P>
Owned Build(R (*function)(ArrayBuilder&, P...), ArrayBuilder& builder,
            Arguments arguments) {
  return Invoke<P...>(arguments, [&](auto&... values) {
    return Built(function(builder, values...));
  });
}

template <auto kFunction>
Owned Row(ArrayBuilder& builder, Arguments arguments) {
  return Build(kFunction, builder, arguments);
}

}  // namespace

Owned AddOperation(ArrayBuilder& builder, absl::string_view name,
                   Arguments arguments) {
  using Table = absl::flat_hash_map<absl::string_view,
                                    Owned (*)(ArrayBuilder&, Arguments)>;
  static const Table& table = *new Table{
      {"accumulate", Row<numpy::AlongAxis<ir::Scan>>},
      {"apply_at", Row<numpy::ApplyAt>},
      {"arange", Row<Arange>},
      {"arg_reduce", Row<numpy::ArgReduce>},
      {"assign", Row<numpy::Assign>},
      {"broadcast_to", Row<numpy::BroadcastTo>},
      {"cast", Row<numpy::Cast>},
      {"cholesky", Row<Cholesky>},
      {"concatenate", Row<numpy::Concatenate>},
      {"conform", Row<ConformTo>},
      {"decide", Row<numpy::Decide>},
      {"det", Row<Determinant>},
      {"diag", Row<numpy::Diag>},
      {"diagonal", Row<numpy::Diagonal>},
      {"einsum", Row<numpy::Einsum>},
      {"eye", Row<numpy::Eye>},
      {"factorize", Row<numpy::Factors>},
      {"foreign", Row<Foreign>},
      {"fourier", Row<Fourier>},
      {"index", Row<numpy::Index>},
      {"inv", Row<Invert>},
      {"length", Row<numpy::AsLength>},
      {"map", Row<numpy::Map>},
      {"matmul", Row<numpy::Matmul>},
      {"matrix_power", Row<numpy::MatrixPower>},
      {"nonzero", Row<Nonzero>},
      {"pad", Row<numpy::Pad>},
      {"power", Row<numpy::Power>},
      {"quotient", Row<numpy::Quotient>},
      {"reduce", Row<numpy::Reduce>},
      {"require", Row<RequireOfExtents>},
      {"reshape", Row<numpy::Reshape>},
      {"resolve", Row<ResolveRange>},
      {"restride", Row<Restride>},
      {"size", Row<Size>},
      {"slice", Row<SliceInRange>},
      {"solve", Row<numpy::Solve>},
      {"stack", Row<numpy::Stack>},
      {"take", Row<numpy::Take>},
      {"transpose", Row<numpy::Transpose>},
      {"tril", Row<numpy::Tril>},
      {"triu", Row<numpy::Triu>},
      {"update", Row<UpdateInRange>},
      {"variable", Row<numpy::Variable>},
  };
  const auto row = table.find(name);
  if (row != table.end()) return row->second(builder, arguments);
  Mistyped("the name of an operation");
  return nullptr;
}

}  // namespace yolk::python
