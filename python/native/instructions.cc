#include "python/native/instructions.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <tuple>
#include <utility>

#include "absl/container/fixed_array.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "driver/executable.h"
#include "ir/type.h"
#include "python/native/ndarray.h"
#include "python/native/signal_watch.h"

namespace yolk::python {
namespace {

PyObject* NewSentinel() {
  return PyObject_CallNoArgs(reinterpret_cast<PyObject*>(&PyBaseObject_Type));
}

PyObject* Verdict(bool holds) { return Py_NewRef(holds ? Py_None : Failed()); }

PyObject* MissingIf(PyObject* found, PyObject* exception_class) {
  if (found != nullptr || !PyErr_ExceptionMatches(exception_class))
    return found;
  PyErr_Clear();
  return Py_NewRef(Missing());
}

// Of one class, and equal. So 1 is not True, though (1,) is (True,).
bool AreEqual(PyObject* a, PyObject* b) {
  if (a == b) return true;
  if (Py_TYPE(a) != Py_TYPE(b)) return false;
  const int equal = PyObject_RichCompareBool(a, b, Py_EQ);
  if (equal < 0) PyErr_Clear();
  return equal > 0;
}

// Requires an array.
char* DataOf(PyObject* array) {
  return reinterpret_cast<const Ndarray*>(array)->data;
}

// Each function below takes the operands, and then the parts of the detail.

PyObject* Constant(Operands /*none*/, PyObject* value) {
  return Py_NewRef(value);
}

// Of a tuple or a list, whose length has been tested.
PyObject* Element(Operands x, int64_t index) {
  return Py_IS_TYPE(x[0], &PyTuple_Type)
             ? Py_XNewRef(PyTuple_GetItem(x[0], index))
             : PySequence_GetItem(x[0], index);
}

// A dict is never asked to make up an item.
PyObject* Item(Operands x, PyObject* key) {
  if (!PyDict_Check(x[0])) return PyObject_GetItem(x[0], key);
  PyObject* item = PyDict_GetItem(x[0], key);
  return Py_NewRef(item == nullptr ? Missing() : item);
}

PyObject* Attribute(Operands x, PyObject* name) {
  return MissingIf(PyObject_GetAttr(x[0], name), PyExc_AttributeError);
}

// From the first of the namespaces that has it, as along a class's bases.
PyObject* Lookup(Operands /*none*/, const std::vector<PyObject*>& namespaces,
                 PyObject* name) {
  for (PyObject* names : namespaces) {
    const int is_there = PySequence_Contains(names, name);
    if (is_there < 0) return nullptr;
    if (is_there > 0) return PyObject_GetItem(names, name);
  }
  return Py_NewRef(Missing());
}

PyObject* Tuple(Operands x) {
  PyObject* tuple = PyTuple_New(std::ssize(x));
  for (Py_ssize_t i = 0; tuple != nullptr && i < std::ssize(x); ++i) {
    PyTuple_SetItem(tuple, i, Py_NewRef(x[i]));
  }
  return tuple;
}

PyObject* Call(Operands x, PyObject* function) {
  const Owned arguments(Tuple(x));
  return arguments ? PyObject_Call(function, arguments.get(), nullptr)
                   : nullptr;
}

PyObject* Empty(Operands /*none*/, PyObject* dtype, const ir::Dims& shape,
                const ir::Dims& strides, int64_t bytes) {
  return NewArray(dtype, shape, strides, bytes).release();
}

// The operands are the inputs, then the outputs. An input is a float, or an
// array whose buffer starts so many bytes from its first element.
PyObject* Run(Operands x, const driver::Executable* executable,
              const ir::Dims& offsets) {
  absl::FixedArray<void*, 64> buffers(x.size());
  absl::FixedArray<double, 64> floats(offsets.size());
  for (size_t i = 0; i < x.size(); ++i) {
    if (i >= offsets.size()) {
      buffers[i] = DataOf(x[i]);
    } else if (const Ndarray* array = Ndarray::Of(x[i])) {
      buffers[i] = array->data + offsets[i];
    } else {
      if (!FromPython(x[i], floats[i])) return nullptr;
      buffers[i] = &floats[i];
    }
  }
  const int64_t fallbacks = executable->fallbacks();
  absl::Status status;
  {
    const SignalWatch watch;
    status = executable->Call(buffers.data(), buffers.data() + offsets.size());
  }
  if (executable->fallbacks() != fallbacks) x.frame().fell_back = true;
  return ToPython(status).release();
}

PyObject* Is(Operands x, PyObject* object) { return Verdict(x[0] == object); }

PyObject* Same(Operands x) { return Verdict(x[0] == x[1]); }

// The first so many operands are each a different object from all the others.
PyObject* AreDistinct(Operands x, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = i + 1; j < x.size(); ++j) {
      if (x[i] == x[j]) return Verdict(false);
    }
  }
  return Verdict(true);
}

// Asks `judge`, unless the operands equal the list of those that it last
// accepted, which it keeps up to date.
PyObject* AreAccepted(Operands x, PyObject* accepted, PyObject* judge) {
  bool is_known = PyList_Size(accepted) == std::ssize(x);
  for (size_t i = 0; is_known && i < x.size(); ++i) {
    is_known = AreEqual(x[i], Share(PyList_GetItem(accepted, i)).get());
  }
  if (is_known) return Verdict(true);
  const Owned answer(Call(x, judge));
  return answer ? Verdict(answer.get() == Py_True) : nullptr;
}

PyObject* Equal(Operands x, PyObject* value) {
  return Verdict(AreEqual(x[0], value));
}

PyObject* HasType(Operands x, PyObject* type) {
  return Verdict(reinterpret_cast<PyObject*>(Py_TYPE(x[0])) == type);
}

PyObject* HasLength(Operands x, PyObject* type, int64_t length) {
  return Verdict(reinterpret_cast<PyObject*>(Py_TYPE(x[0])) == type &&
                 PyObject_Size(x[0]) == length);
}

// Of a dict whose length has been tested, in this order.
PyObject* HasKeys(Operands x, const std::vector<PyObject*>& keys) {
  Py_ssize_t position = 0;
  return Verdict(std::ranges::all_of(keys, [&](PyObject* wanted) {
    PyObject* key = nullptr;
    return PyDict_Next(x[0], &position, &key, nullptr) && AreEqual(key, wanted);
  }));
}

PyObject* HasBits(Operands x, double wanted) {
  double value = 0;
  if (!FromPython(x[0], value)) return nullptr;
  return Verdict(std::bit_cast<uint64_t>(value) ==
                 std::bit_cast<uint64_t>(wanted));
}

PyObject* IsLike(Operands x, PyObject* type, PyObject* dtype,
                 const ir::Dims& shape, const ir::Dims& strides, int flags) {
  if (reinterpret_cast<PyObject*>(Py_TYPE(x[0])) != type) return Verdict(false);
  const auto& array = *reinterpret_cast<const Ndarray*>(x[0]);
  bool holds =
      array.rank == std::ssize(shape) &&
      (array.flags & (Ndarray::kAligned | Ndarray::kWriteable)) == flags;
  for (int i = 0; holds && i < array.rank; ++i) {
    holds = array.shape[i] == shape[i] &&
            (array.strides[i] == strides[i] || shape[i] < 2);
  }
  return Verdict(holds && AreEqual(array.dtype, dtype));
}

// Where an array's memory begins and ends, in bytes from its first element, and
// whether it is written.
using Extent = std::tuple<int64_t, int64_t, bool>;

// Tests that the written arrays overlap no others or, unless that is
// `expected`, that one of them does.
PyObject* AreApart(Operands x, const std::vector<Extent>& extents,
                   bool expected) {
  absl::FixedArray<Extent, 32> placed(extents.begin(), extents.end());
  for (size_t i = 0; i < x.size(); ++i) {
    const auto address = reinterpret_cast<intptr_t>(DataOf(x[i]));
    std::get<0>(placed[i]) += address;
    std::get<1>(placed[i]) += address;
  }
  std::ranges::sort(placed);
  int64_t end_of_any = 0;
  int64_t end_of_written = 0;
  for (const auto& [begin, end, is_written] : placed) {
    if (begin == end) continue;
    if (begin < (is_written ? end_of_any : end_of_written)) {
      return Verdict(!expected);
    }
    end_of_any = std::max(end_of_any, end);
    if (is_written) end_of_written = end;
  }
  return Verdict(expected);
}

template <auto kFunction, typename... Parts>
Instruction WithDetail(PyObject* (* /*kFunction*/)(Operands, Parts...),
                       PyObject* detail) {
  std::tuple<std::remove_cvref_t<Parts>...> parts;
  if (!FromPython(detail, parts)) return nullptr;
  return [parts = std::move(parts)](Operands x) {
    return std::apply(
        [&](const auto&... part) { return kFunction(x, part...); }, parts);
  };
}

template <auto kFunction>
Instruction Make(PyObject* detail) {
  return WithDetail<kFunction>(kFunction, detail);
}

}  // namespace

PyObject* Missing() {
  static PyObject* const missing = NewSentinel();
  return missing;
}

PyObject* Failed() {
  static PyObject* const failed = NewSentinel();
  return failed;
}

Instruction MakeInstruction(absl::string_view opcode, PyObject* detail) {
  using Table =
      absl::flat_hash_map<absl::string_view, Instruction (*)(PyObject*)>;
  static const Table& table = *new Table{
      {"constant", Make<Constant>},
      {"element", Make<Element>},
      {"item", Make<Item>},
      {"attribute", Make<Attribute>},
      {"lookup", Make<Lookup>},
      {"tuple", Make<Tuple>},
      {"call", Make<Call>},
      {"empty", Make<Empty>},
      {"run", Make<Run>},
      // The tests.
      {"is", Make<Is>},
      {"same", Make<Same>},
      {"distinct", Make<AreDistinct>},
      {"accepted", Make<AreAccepted>},
      {"equal", Make<Equal>},
      {"type", Make<HasType>},
      {"length", Make<HasLength>},
      {"keys", Make<HasKeys>},
      {"bits", Make<HasBits>},
      {"like", Make<IsLike>},
      {"apart", Make<AreApart>},
  };
  const auto row = table.find(opcode);
  if (row != table.end()) return row->second(detail);
  Mistyped("an opcode");
  return nullptr;
}

}  // namespace yolk::python
