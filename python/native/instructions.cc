#include "python/native/instructions.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <tuple>
#include <utility>

#include "absl/container/fixed_array.h"
#include "absl/container/flat_hash_map.h"
#include "ir/type.h"
#include "python/native/masked_store.h"
#include "python/native/ndarray.h"
#include "python/native/run.h"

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

using Formulas = std::vector<Formula>;

ir::Dims Evaluate(Operands x, const Formulas& formulas) {
  ir::Dims values;
  for (const Formula& formula : formulas) values.push_back(x.Evaluate(formula));
  return values;
}

// Each function below takes the operands, and then the parts of the detail. If
// those have formulas, the last operands are their variables.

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
  if (x.size() == 0) return PyObject_CallNoArgs(function);
  const Owned arguments(Tuple(x));
  return arguments ? PyObject_Call(function, arguments.get(), nullptr)
                   : nullptr;
}

// An array's extent along an axis. It fails like a test if there is none.
PyObject* ExtentOf(Operands x, int axis) {
  const Ndarray* array = Ndarray::Of(x[0]);
  if (array == nullptr || axis >= array->rank) return Verdict(false);
  return PyLong_FromLongLong(array->shape[axis]);
}

// The same for a stride, in units of so many bytes.
PyObject* StrideOf(Operands x, int axis, int64_t unit) {
  const Ndarray* array = Ndarray::Of(x[0]);
  if (array == nullptr || axis >= array->rank) return Verdict(false);
  return PyLong_FromLongLong(array->strides[axis] / unit);
}

PyObject* Size(Operands x, const Formula& formula) {
  const int64_t value = x.Evaluate(formula);
  if (value != Formula::kOverflow) return PyLong_FromLongLong(value);
  PyErr_SetString(PyExc_OverflowError, "a size does not fit in 64 bits");
  return nullptr;
}

PyObject* Empty(Operands x, PyObject* dtype, const Formulas& shape,
                const Formulas& strides, const Formula& bytes) {
  return NewArray(dtype, Evaluate(x, shape), Evaluate(x, strides),
                  x.Evaluate(bytes))
      .release();
}

// Of an array's memory. The strides and the offset are in bytes.
PyObject* View(Operands x, const Formulas& shape, const Formulas& strides,
               const Formula& offset, bool is_writeable) {
  return NewView(x[0], Evaluate(x, shape), Evaluate(x, strides),
                 x.Evaluate(offset), is_writeable)
      .release();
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

// Whether an `int` is in a range that includes its ends.
PyObject* IsBetween(Operands x, int64_t low, int64_t high) {
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(x[0], &overflow);
  if (value == -1 && PyErr_Occurred() != nullptr) return nullptr;
  return Verdict(overflow == 0 && low <= value && value <= high);
}

// Whether each of the three signs that a formula may have is allowed.
PyObject* HasSign(Operands x, const Formula& formula, bool negative, bool zero,
                  bool positive) {
  const int64_t value = x.Evaluate(formula);
  if (value == Formula::kOverflow) return Verdict(false);
  return Verdict(value == 0 ? zero : (value < 0 ? negative : positive));
}

PyObject* IsLike(Operands x, PyObject* type, PyObject* dtype,
                 const Formulas& shape, const Formulas& strides, int flags) {
  if (reinterpret_cast<PyObject*>(Py_TYPE(x[0])) != type) return Verdict(false);
  const auto& array = *reinterpret_cast<const Ndarray*>(x[0]);
  bool holds =
      array.rank == std::ssize(shape) &&
      (array.flags & (Ndarray::kAligned | Ndarray::kWriteable)) == flags;
  for (int i = 0; holds && i < array.rank; ++i) {
    holds = array.shape[i] == x.Evaluate(shape[i]) &&
            (array.shape[i] < 2 || array.strides[i] == x.Evaluate(strides[i]) ||
             std::count(array.shape, array.shape + array.rank, 0) > 0);
  }
  return Verdict(holds && AreEqual(array.dtype, dtype));
}

// Where an array's memory begins and ends, in bytes from its first element, and
// whether it is written.
using Span = std::tuple<Formula, Formula, bool>;

// Tests that the written arrays overlap no others or, unless that is
// `expected`, that one of them does.
PyObject* AreApart(Operands x, const std::vector<Span>& spans, bool expected) {
  absl::FixedArray<std::tuple<int64_t, int64_t, bool>, 32> placed(spans.size());
  for (size_t i = 0; i < spans.size(); ++i) {
    const auto& [begin, end, is_written] = spans[i];
    const auto address = reinterpret_cast<intptr_t>(DataOf(x[i]));
    placed[i] = {address + x.Evaluate(begin), address + x.Evaluate(end),
                 is_written};
  }
  std::ranges::sort(placed);
  int64_t end_of_any = 0;
  int64_t end_of_written = 0;
  for (const auto& [begin, end, is_written] : placed) {
    if (begin >= end) continue;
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
      {"extent", Make<ExtentOf>},
      {"stride", Make<StrideOf>},
      {"size", Make<Size>},
      {"empty", Make<Empty>},
      {"view", Make<View>},
      {"run", Make<Run>},
      {"store_where", Make<StoreWhere>},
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
      {"between", Make<IsBetween>},
      {"sign", Make<HasSign>},
      {"like", Make<IsLike>},
      {"apart", Make<AreApart>},
  };
  const auto row = table.find(opcode);
  if (row != table.end()) return row->second(detail);
  Mistyped("an opcode");
  return nullptr;
}

}  // namespace yolk::python
