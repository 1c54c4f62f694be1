#include "python/native/extents.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace yolk::python {
namespace {

using ir::Extent;

PyObject* size_class = nullptr;

// yolk/_native.pyi describes the methods, and the functions after it.
class Polynomial {
 public:
  using Terms = std::vector<std::tuple<int64_t, std::vector<Extent>>>;

  explicit Polynomial(Extent extent) : extent_(extent) {}

  Extent extent() const { return extent_; }
  int64_t Typical() const { return extent_.typical(); }
  std::string Spelling() const { return ToString(extent_); }

  std::optional<int64_t> Least() const {
    const std::optional<ir::Symbol> symbol = extent_.AsSymbol();
    return symbol ? std::optional(symbol->least) : std::nullopt;
  }

  Terms ListTerms() const {
    Terms terms;
    for (const auto& [factors, coefficient] : extent_.terms()) {
      terms.emplace_back(coefficient,
                         std::vector<Extent>(factors.begin(), factors.end()));
    }
    return terms;
  }

 private:
  Extent extent_;
};

void RepresentSizes(PyObject* wrap) { size_class = Py_NewRef(wrap); }

Extent Add(Extent a, Extent b) { return a + b; }
Extent Subtract(Extent a, Extent b) { return a - b; }
Extent Multiply(Extent a, Extent b) { return a * b; }
bool IsSurelyAtMost(Extent a, Extent b) { return SurelyAtMost(a, b); }

Owned Divide(Extent dividend, Extent divisor) {
  if (divisor == 0) {
    PyErr_SetString(PyExc_ZeroDivisionError, "an extent is divided by zero");
    return nullptr;
  }
  const auto [quotient, remainder] = ir::Divide(dividend, divisor);
  return ToPython(std::tuple(quotient, remainder));
}

}  // namespace

bool Converter<Extent>::From(PyObject* object, Extent& extent) {
  if (reinterpret_cast<PyObject*>(Py_TYPE(object)) != size_class) {
    int64_t constant = 0;
    if (!FromPython(object, constant)) return false;
    extent = constant;
    return true;
  }
  const Owned held(PyObject_GetAttrString(object, "polynomial"));
  const Polynomial* polynomial = nullptr;
  if (held == nullptr || !FromPython(held.get(), polynomial)) return false;
  extent = polynomial->extent();
  return true;
}

Owned Converter<Extent>::To(Extent extent) {
  if (extent.is_constant()) return ToPython(extent.constant());
  // They last as long as the process, as the polynomials do.
  static auto& sizes = *new absl::flat_hash_map<Extent, Owned>;
  if (const auto found = sizes.find(extent); found != sizes.end()) {
    return Share(found->second.get());
  }
  const Owned polynomial = ToPython(std::make_unique<Polynomial>(extent));
  if (polynomial == nullptr) return nullptr;
  Owned size(
      PyObject_CallFunctionObjArgs(size_class, polynomial.get(), nullptr));
  if (size == nullptr) return nullptr;
  // Another thread may have come first, during that call.
  return Share(sizes.try_emplace(extent, std::move(size)).first->second.get());
}

bool DefineExtents(PyObject* module) {
  static PyMethodDef methods[] = {
      Bind<&Polynomial::Typical>("typical"),
      Bind<&Polynomial::Least>("least"),
      Bind<&Polynomial::ListTerms>("terms"),
      Bind<&Polynomial::Spelling>("spelling"),
      {},
  };
  static PyMethodDef functions[] = {
      Bind<RepresentSizes>("represent_sizes"),
      Bind<Add>("add"),
      Bind<Subtract>("subtract"),
      Bind<Multiply>("multiply"),
      Bind<Divide>("divide"),
      Bind<IsSurelyAtMost>("surely_at_most"),
      {},
  };
  return Class<Polynomial>::Define(module, "yolk._native.Polynomial",
                                   methods) &&
         PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace yolk::python
