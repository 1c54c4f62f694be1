// Makes C++ functions and classes callable from Python, on the stable ABI,
// which the binding libraries do not have for Python 3.11.

#ifndef YOLK_PYTHON_NATIVE_BINDING_H_
#define YOLK_PYTHON_NATIVE_BINDING_H_

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030B0000
#include <python3.11/Python.h>
#include <unistd.h>

#include <concepts>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <memory>
#include <new>
#include <optional>
#include <ranges>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace yolk::python {

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
// As a result, null means that an exception is set.
using Owned = std::unique_ptr<PyObject, Release>;

inline Owned Share(PyObject* object) { return Owned(Py_XNewRef(object)); }

inline PyObject* error_class = nullptr;  // yolk.Error.

inline bool Mistyped(const char* wanted) {
  PyErr_Format(PyExc_TypeError, "expected %s", wanted);
  return false;
}

// Calls `take`, which takes the GIL. If Python is exiting, that ends a daemon
// thread by unwinding it, which would free objects without the GIL.
template <typename Take>
auto TakeGilOrHang(Take take) {
  try {
    return take();
  } catch (...) {
    while (true) pause();
  }
}

// Holds the GIL while it lives, on any thread.
class WithGil {
 public:
  WithGil() = default;
  WithGil(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = TakeGilOrHang(PyGILState_Ensure);
};

// Lets other threads run while it lives.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  ~WithoutGil() {
    TakeGilOrHang([&] { PyEval_RestoreThread(thread_); });
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

// The Python class whose objects each hold a T. Only C++ makes them.
template <typename T>
class Class {
 public:
  // `name` and `methods` must last for ever. If a T holds Python objects, it
  // shows them to the garbage collector with `Traverse`.
  static bool Define(PyObject* module, const char* name, PyMethodDef* methods) {
    PyType_Slot slots[] = {
        {Py_tp_dealloc, reinterpret_cast<void*>(Free)},
        {Py_tp_traverse, reinterpret_cast<void*>(Traverse)},
        {Py_tp_methods, methods},
        {},
    };
    PyType_Spec spec = {name, sizeof(Object), 0,
                        Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_HAVE_GC,
                        slots};
    type_ = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
    return type_ != nullptr && PyModule_AddType(module, type_) == 0;
  }

  static Owned New(std::unique_ptr<T> value) {
    Owned object(PyType_GenericAlloc(type_, 0));
    if (object != nullptr) Held(object.get()) = value.release();
    return object;
  }

  // Null if the object is of another class.
  static T* Get(PyObject* object) {
    return Py_IS_TYPE(object, type_) ? Held(object) : nullptr;
  }

 private:
  struct Object {
    PyObject head;
    T* value;
  };

  static T*& Held(PyObject* self) {
    return reinterpret_cast<Object*>(self)->value;
  }
  static void Free(PyObject* self) {
    PyObject_GC_UnTrack(self);
    delete Held(self);
    PyObject_GC_Del(self);
    Py_DECREF(reinterpret_cast<PyObject*>(type_));
  }
  static int Traverse(PyObject* self, [[maybe_unused]] visitproc visit,
                      [[maybe_unused]] void* argument) {
    if constexpr (requires { &T::Traverse; }) {
      if (Held(self) != nullptr) return Held(self)->Traverse(visit, argument);
    }
    return 0;
  }

  static inline PyTypeObject* type_ = nullptr;
};

// `static bool From(PyObject*, T&)` and `static Owned To(T)`. Both set an
// exception if they fail.
template <typename T>
struct Converter;

template <typename T>
bool FromPython(PyObject* object, T& value) {
  return Converter<T>::From(object, value);
}
template <typename T>
Owned ToPython(T&& value) {
  return Converter<std::remove_cvref_t<T>>::To(std::forward<T>(value));
}

template <>
struct Converter<PyObject*> {
  static bool From(PyObject* object, PyObject*& borrowed) {
    borrowed = object;
    return true;
  }
};

template <>
struct Converter<Owned> {
  static Owned To(const Owned& object) { return Share(object.get()); }
};

template <typename T>
struct Converter<T*> {
  static bool From(PyObject* object, T*& value) {
    value = Class<std::remove_const_t<T>>::Get(object);
    return value != nullptr || Mistyped("an object of another class");
  }
};

template <typename T>
struct Converter<std::unique_ptr<T>> {
  static Owned To(std::unique_ptr<T> value) {
    return Class<T>::New(std::move(value));
  }
};

template <>
struct Converter<bool> {
  static bool From(PyObject* object, bool& value) {
    const int truth = PyObject_IsTrue(object);
    value = truth > 0;
    return truth >= 0;
  }
  static Owned To(bool value) { return Share(value ? Py_True : Py_False); }
};

template <typename T>
  requires std::integral<T> || std::is_enum_v<T>
struct Converter<T> {
  static bool From(PyObject* object, T& value) {
    const auto number = PyLong_AsLongLong(object);
    value = static_cast<T>(number);
    return number != -1 || PyErr_Occurred() == nullptr;
  }
  static Owned To(T value) {
    return Owned(PyLong_FromLongLong(static_cast<int64_t>(value)));
  }
};

template <>
struct Converter<double> {
  static bool From(PyObject* object, double& value) {
    value = PyFloat_AsDouble(object);
    return value != -1 || PyErr_Occurred() == nullptr;
  }
  static Owned To(double value) { return Owned(PyFloat_FromDouble(value)); }
};

// From a `str` or a `bytes`, and to a `str`.
template <typename T>
  requires std::same_as<T, std::string> || std::same_as<T, absl::string_view>
struct Converter<T> {
  static bool From(PyObject* object, T& value) {
    Py_ssize_t size = 0;
    const char* data = nullptr;
    if (PyBytes_Check(object)) {
      data = PyBytes_AsString(object);
      size = PyBytes_Size(object);
    } else {
      data = PyUnicode_AsUTF8AndSize(object, &size);
    }
    if (data != nullptr) value = T(data, size);
    return data != nullptr;
  }
  static Owned To(absl::string_view text) {
    return Owned(
        PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
  }
};

template <typename T>
struct Converter<std::optional<T>> {
  static bool From(PyObject* object, std::optional<T>& value) {
    return object == Py_None || FromPython(object, value.emplace());
  }
  static Owned To(const std::optional<T>& value) {
    return value ? ToPython(*value) : Share(Py_None);
  }
};

// From any sequence, and to a tuple.
template <std::ranges::sized_range T>
  requires(!std::convertible_to<T, absl::string_view>)
struct Converter<T> {
  static bool From(PyObject* object, T& values) {
    const Owned items(PySequence_Tuple(object));
    for (Py_ssize_t i = 0; items && i < PyTuple_Size(items.get()); ++i) {
      typename T::value_type value{};
      if (!FromPython(PyTuple_GetItem(items.get(), i), value)) return false;
      values.push_back(std::move(value));
    }
    return items != nullptr;
  }
  template <typename Range>
  static Owned To(Range&& values) {
    Owned tuple(PyTuple_New(std::ssize(values)));
    Py_ssize_t next = 0;
    for (auto& value : values) {
      Owned item = tuple ? ToPython(std::move(value)) : nullptr;
      if (item == nullptr) return nullptr;
      PyTuple_SetItem(tuple.get(), next++, item.release());
    }
    return tuple;
  }
};

template <typename... T>
struct Converter<std::tuple<T...>> {
  static bool From(PyObject* object, std::tuple<T...>& values) {
    if (!PyTuple_Check(object) || PyTuple_Size(object) != sizeof...(T)) {
      return Mistyped("a tuple of another length");
    }
    [[maybe_unused]] Py_ssize_t next = 0;
    return std::apply(
        [&](T&... value) {
          return (FromPython(PyTuple_GetItem(object, next++), value) && ...);
        },
        values);
  }
  static Owned To(std::tuple<T...> values) {
    std::vector<Owned> items;
    const bool converted = std::apply(
        [&](auto&... value) {
          return ((items.emplace_back(ToPython(std::move(value))) != nullptr) &&
                  ...);
        },
        values);
    return converted ? ToPython(items) : nullptr;
  }
};

// A failure is a yolk.Error, unless an exception is what caused it.
template <>
struct Converter<absl::Status> {
  static Owned To(const absl::Status& status) {
    if (status.ok()) return Share(Py_None);
    if (PyErr_Occurred() != nullptr) return nullptr;
    if (const Owned message = ToPython(status.message())) {
      PyErr_SetObject(error_class, message.get());
    }
    return nullptr;
  }
};

template <typename T>
struct Converter<absl::StatusOr<T>> {
  static Owned To(absl::StatusOr<T> value) {
    return value.ok() ? ToPython(*std::move(value)) : ToPython(value.status());
  }
};

// What holds an argument for a parameter of type T.
template <typename T>
struct Stored {
  using Type = T;
};
template <typename T>
struct Stored<absl::Span<const T>> {
  using Type = std::vector<T>;
};

using Arguments = absl::Span<PyObject* const>;

// Calls `function` with `arguments`, converted to `Parameters`.
template <typename... Parameters, typename Function>
Owned Invoke(Arguments arguments, Function function) {
  if (arguments.size() != sizeof...(Parameters)) {
    Mistyped("another number of arguments");
    return nullptr;
  }
  try {
    std::tuple<typename Stored<std::remove_cvref_t<Parameters>>::Type...> held;
    [[maybe_unused]] size_t next = 0;
    const auto convert = [&](auto&... value) {
      return (FromPython(arguments[next++], value) && ...);
    };
    if (!std::apply(convert, held)) return nullptr;
    if constexpr (std::is_void_v<decltype(std::apply(function, held))>) {
      std::apply(function, held);
      return Share(Py_None);
    } else {
      return ToPython(std::apply(function, held));
    }
  } catch (const std::bad_alloc&) {
    return Owned(PyErr_NoMemory());
  }
}

template <typename R, typename... P>
Owned Invoke(R (*function)(P...), PyObject* /*module*/, Arguments arguments) {
  return Invoke<P...>(arguments, function);
}
template <typename T, typename R, typename... P>
Owned Invoke(R (T::*method)(P...), PyObject* self, Arguments arguments) {
  return Invoke<P...>(arguments, std::bind_front(method, Class<T>::Get(self)));
}
template <typename T, typename R, typename... P>
Owned Invoke(R (T::*method)(P...) const, PyObject* self, Arguments arguments) {
  return Invoke<P...>(arguments, std::bind_front(method, Class<T>::Get(self)));
}

// An entry of a table of methods, for a function that takes its arguments raw.
inline PyMethodDef Raw(const char* name,
                       PyObject* (*function)(PyObject*, PyObject* const*,
                                             Py_ssize_t)) {
  return {name,
          reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function)),
          METH_FASTCALL};
}

// An entry for a function of a module, or for a member function of a Class.
template <auto kFunction>
PyMethodDef Bind(const char* name) {
  return Raw(name, [](PyObject* self, PyObject* const* first, Py_ssize_t n) {
    return Invoke(kFunction, self, Arguments(first, n)).release();
  });
}

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_BINDING_H_
