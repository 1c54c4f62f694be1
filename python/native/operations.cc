#include "python/native/operations.h"

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/derivative/derivative.h"
#include "ir/numpy/derivatives.h"
#include "ir/numpy/elementwise.h"
#include "ir/numpy/indexing.h"
#include "ir/numpy/joins.h"
#include "ir/numpy/layout.h"
#include "ir/numpy/linalg.h"
#include "ir/numpy/matrices.h"
#include "ir/numpy/products.h"
#include "ir/numpy/reductions.h"
#include "python/native/ir_conversions.h"

namespace yolk::python {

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
      const auto bound = [&](const char* name, std::optional<int64_t>& value) {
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
      return FromPython(object, subscript.emplace<int64_t>());
    }
    return true;
  }
};

namespace {

namespace numpy = ir::numpy;
using numpy::ArrayBuilder;

numpy::ValueOr Restride(ArrayBuilder& b, ir::ValueId x, const ir::Dims& shape,
                        const ir::Dims& strides, int64_t offset) {
  return b.Add(ir::Restride{shape, strides, offset}, {x});
}

bool VariesWith(ArrayBuilder& b, ir::ValueId y,
                absl::Span<const ir::ValueId> sources) {
  return ir::derivative::VariesWith(b.builder(), y, sources);
}

numpy::ValueOr Cholesky(ArrayBuilder& b, ir::ValueId x) {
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
  PyErr_SetString(PyExc_ValueError,
                  std::string(result.status().message()).c_str());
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
      {"arange", Row<numpy::Arange>},
      {"arg_reduce", Row<numpy::ArgReduce>},
      {"assign", Row<numpy::Assign>},
      {"broadcast_to", Row<numpy::BroadcastTo>},
      {"cast", Row<numpy::Cast>},
      {"cholesky", Row<Cholesky>},
      {"concatenate", Row<numpy::Concatenate>},
      {"det", Row<Determinant>},
      {"diag", Row<numpy::Diag>},
      {"diagonal", Row<numpy::Diagonal>},
      {"einsum", Row<numpy::Einsum>},
      {"eye", Row<numpy::Eye>},
      {"factorize", Row<numpy::Factors>},
      {"index", Row<numpy::Index>},
      {"inv", Row<Invert>},
      {"jacobians", Row<numpy::Jacobians>},
      {"map", Row<numpy::Map>},
      {"matmul", Row<numpy::Matmul>},
      {"matrix_power", Row<numpy::MatrixPower>},
      {"pad", Row<numpy::Pad>},
      {"power", Row<numpy::Power>},
      {"reduce", Row<numpy::Reduce>},
      {"reshape", Row<numpy::Reshape>},
      {"restride", Row<Restride>},
      {"solve", Row<numpy::Solve>},
      {"stack", Row<numpy::Stack>},
      {"take", Row<numpy::Take>},
      {"transpose", Row<numpy::Transpose>},
      {"tril", Row<numpy::Tril>},
      {"triu", Row<numpy::Triu>},
      {"variable", Row<numpy::Variable>},
      {"varies_with", Row<VariesWith>},
  };
  const auto row = table.find(name);
  if (row != table.end()) return row->second(builder, arguments);
  Mistyped("the name of an operation");
  return nullptr;
}

}  // namespace yolk::python
