#include "python/native/tunings.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <tuple>

namespace yolk::python {
namespace {

// Code suits sizes up to this factor from its typical values.
constexpr double kNear = 4;
// Sizes below this count as alike.
constexpr int64_t kSmall = 8;
// How much slower code is taken to get as that factor doubles. This only
// chooses among tunings that do about the same work.
constexpr double kLossPerOctave = 0.03;

constexpr double kNever = std::numeric_limits<double>::infinity();

// The largest factor between a size and its typical value.
double Distance(const driver::Signature& signature, const ir::Dims& sizes) {
  double distance = 1;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const double ratio = static_cast<double>(std::max(sizes[i], kSmall)) /
                         static_cast<double>(std::max(
                             signature.sizes[i].symbol.typical, kSmall));
    distance = std::max({distance, ratio, 1 / ratio});
  }
  return distance;
}

std::unique_ptr<Tunings> New(const driver::Executable* first,
                             PyObject* review) {
  return std::make_unique<Tunings>(*first, review);
}

}  // namespace

Tunings::Tunings(const driver::Executable& first, PyObject* review)
    : tunings_{{.executable = first}}, review_(Share(review)) {}

void Tunings::Add(const driver::Executable* executable, const Formula& work) {
  tunings_.push_back({*executable, work});
}

std::optional<Tunings::Choice> Tunings::Choose(const void* const* inputs) {
  ir::Dims sizes;
  for (const ir::SizeBinding& size : signature().sizes) {
    sizes.push_back(*static_cast<const int64_t*>(inputs[size.variable]));
  }
  const Choice choice = Best(sizes);
  if (!choice.is_far || far_seconds_ < next_review_) return choice;
  next_review_ = kNever;  // Until the review says otherwise.
  const Owned arguments = ToPython(std::tuple(sizes, far_seconds_));
  if (arguments == nullptr ||
      Owned(PyObject_Call(review_.get(), arguments.get(), nullptr)) ==
          nullptr) {
    return std::nullopt;
  }
  return Best(sizes);
}

Tunings::Choice Tunings::Best(const ir::Dims& sizes) const {
  Choice best = {};
  double least_cost = kNever;
  for (const auto& [executable, work] : tunings_) {
    const double distance = Distance(executable.signature(), sizes);
    const auto amount =
        static_cast<double>(work.Evaluate([&](int i) { return sizes[i]; }));
    const double cost =
        (1 + amount) * (1 + kLossPerOctave * std::log2(distance));
    if (cost < least_cost) {
      best = {&executable, distance > kNear};
      least_cost = cost;
    }
  }
  return best;
}

bool DefineTunings(PyObject* module) {
  static PyMethodDef methods[] = {
      Bind<&Tunings::Add>("add"),
      Bind<&Tunings::SetFirstWork>("set_first_work"),
      Bind<&Tunings::ReviewAt>("review_at"),
      {},
  };
  static PyMethodDef functions[] = {Bind<New>("new_tunings"), {}};
  return Class<Tunings>::Define(module, "yolk._native.Tunings", methods) &&
         PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace yolk::python
