// Random draws as pure functions of a generator's state. The distributions are
// those of the NumPy that is loaded, so the numbers are that version's.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/status/status.h"
#include "python/native/foreign/engines.h"
#include "python/native/foreign/routines.h"

namespace yolk::python {
namespace {

// A state starts with whether `RandomState` has a normal number left, and that.
constexpr int kSpareWords = 2;

struct Request {
  // The `i`th element of a parameter.
  double operator()(int parameter, int64_t i) const {
    return static_cast<const double*>(
        parameters[parameter])[i * strides[parameter]];
  }

  template <typename Draw>
  void Fill(Draw draw) const {
    for (int64_t i = 0; i < count; ++i)
      numbers[i] = static_cast<double>(draw(i));
  }

  template <typename Signature>
  Signature* As() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python gives it as an integer.
    return reinterpret_cast<Signature*>(address);
  }

  int64_t address;
  Bits* bits;
  double* spare;
  int64_t count;
  const int64_t* strides;
  void* const* parameters;
  double* numbers;
};

template <typename Number>
void WithNoParameter(const Request& r) {
  r.Fill([&](int64_t) { return r.As<Number(Bits*)>()(r.bits); });
}

template <typename Number>
void WithOneParameter(const Request& r) {
  r.Fill([&](int64_t i) {
    return r.As<Number(Bits*, double)>()(r.bits, r(0, i));
  });
}

void WithTwoParameters(const Request& r) {
  r.Fill([&](int64_t i) {
    return r.As<double(Bits*, double, double)>()(r.bits, r(0, i), r(1, i));
  });
}

void Binomial(const Request& r) {
  std::array<int64_t, 32> memo = {};  // Room for NumPy's binomial_t.
  r.Fill([&](int64_t i) {
    return r.As<int64_t(Bits*, double, int64_t, void*)>()(
        r.bits, r(1, i), static_cast<int64_t>(r(0, i)), memo.data());
  });
}

// From 0 to the parameter. `RandomState` rejects under a mask.
template <bool kIsMasked>
void Bounded(const Request& r) {
  r.Fill([&](int64_t i) {
    uint64_t number = 0;
    r.As<void(Bits*, uint64_t, uint64_t, int64_t, bool, uint64_t*)>()(
        r.bits, 0, static_cast<uint64_t>(r(0, i)), 1, kIsMasked, &number);
    return number;
  });
}

void Permutation(const Request& r) {
  std::iota(r.numbers, r.numbers + r.count, 0.0);
  for (int64_t i = r.count - 1; i > 0; --i) {
    std::swap(r.numbers[i],
              r.numbers[r.As<uint64_t(Bits*, uint64_t)>()(r.bits, i)]);
  }
}

// Marsaglia's polar method, to which `RandomState` is bound for good. NumPy
// does not export it.
void PolarNormal(const Request& r) {
  r.Fill([&](int64_t) {
    if (std::exchange(r.spare[0], 0) != 0) return std::exchange(r.spare[1], 0);
    double x = 0, y = 0, square = 0;
    while (square >= 1 || square == 0) {
      x = 2 * r.bits->next_double(r.bits->engine) - 1;
      y = 2 * r.bits->next_double(r.bits->engine) - 1;
      square = x * x + y * y;
    }
    const double scale = std::sqrt(-2 * std::log(square) / square);
    r.spare[0] = 1;
    r.spare[1] = scale * x;
    return scale * y;
  });
}

using Distribution = void (*)(const Request&);

constexpr std::pair<absl::string_view, Distribution> kSignatures[] = {
    {"d()", WithNoParameter<double>},   {"f()", WithNoParameter<float>},
    {"d(d)", WithOneParameter<double>}, {"i(d)", WithOneParameter<int64_t>},
    {"d(dd)", WithTwoParameters},       {"binomial", Binomial},
    {"bounded", Bounded<false>},        {"masked", Bounded<true>},
    {"permutation", Permutation},       {"polar", PolarNormal},
};

template <typename Engine>
void Draw(Distribution distribution, int64_t address, PlanReader plan,
          void* const* buffers) {
  constexpr int kWords = kSpareWords + Engine::kWords;
  auto* state = static_cast<double*>(buffers[0]);
  const auto* before = static_cast<const double*>(buffers[2]);
  std::copy_n(before, kWords, state);
  Engine engine(before + kSpareWords, state + kSpareWords);
  Bits bits(engine);
  distribution({address, &bits, state, plan.Next(), plan.Next(0), buffers + 3,
                state + kWords});
}

}  // namespace

absl::StatusOr<int64_t> RegisterDraw(const std::string& name,
                                     absl::string_view signature,
                                     int64_t address) {
  for (const auto& [known, distribution] : kSignatures) {
    if (known != signature) continue;
    return ir::RegisterForeign(name, [=](void* const* buffers) {
      PlanReader plan(buffers);
      const auto draw = plan.Next() == 0 ? Draw<Pcg64> : Draw<Mt19937>;
      draw(distribution, address, plan, buffers);
      return true;
    });
  }
  return absl::InvalidArgumentError("no distribution has that signature");
}

}  // namespace yolk::python
