#include "tests/differential/generator.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tests/differential/forms.h"
#include "tests/differential/writer.h"

namespace yolk::differential {
namespace {

using ir::DType;

template <typename T>
double SpecialValue(Random& random) {
  using Limits = std::numeric_limits<T>;
  if (random.Chance(0.5)) {
    const int range = random.Pick({4, 10, 30, Limits::max_exponent});
    const int exponent = random.Between(-range, range);
    return std::ldexp(2 * random.Fraction() - 1, exponent);
  }
  const double value =
      random.Pick<T>({0, 0, 1, Limits::infinity(), Limits::quiet_NaN(),
                      Limits::denorm_min(), Limits::min() / 3, Limits::min(),
                      Limits::max(), std::sqrt(Limits::max()) * 2, 1000});
  return random.Chance(0.5) ? value : -value;
}

// Mostly small ones, which tie.
int64_t RandomInteger(DType dtype, bool special, Random& random) {
  if (dtype == DType::kBool) return random.Below(2);
  if (!special) return random.Between(-4, 9);
  const uint64_t top_bit = uint64_t{1} << (8 * ir::SizeOf(dtype) - 1);
  return static_cast<int64_t>(
      random.Pick<uint64_t>({top_bit, top_bit - 1, top_bit / 3, 64}));
}

Script RandomScript(Random& random, bool has_sizes) {
  // Leaving some forms out makes the others meet more often.
  std::vector<Form> forms;
  const auto draw_from = [&](const std::vector<Form>& family) {
    for (const Form& form : family) {
      forms.insert(forms.end(), form.weight * random.Pick({0, 1, 1, 3}), form);
    }
  };
  draw_from(ArithmeticForms());
  if (random.Chance(0.7)) draw_from(ArrayForms());
  if (random.Chance(0.2)) draw_from(MatrixForms());
  if (random.Chance(0.1)) draw_from(FourierForms());
  const bool has_integers = random.Chance(0.4);
  if (has_integers) draw_from(IntegerForms());
  if (has_sizes) draw_from(SizeForms());

  DType dtype = random.Chance(0.35) ? DType::kF32 : DType::kF64;
  if (has_integers && random.Chance(0.4)) dtype = AnyDType(random);
  return Writer(random, std::move(forms), has_sizes).WriteMain(dtype);
}

}  // namespace

std::string RandomSource(Random& random) {
  return ToString(RandomScript(random, /*has_sizes=*/false));
}

Script RandomSizedScript(Random& random) {
  return RandomScript(random, /*has_sizes=*/true);
}

std::vector<ir::Tensor> RandomInputs(const ir::Program& program, bool special,
                                     Random& random) {
  const double negative = random.Pick({0.0, 0.5, 0.5});
  const double unusual = special ? random.Pick({0.02, 0.2, 0.9}) : 0;
  std::vector<ir::Tensor> inputs;
  for (const auto& [name, type] : program.parameters) {
    ir::Tensor& input = inputs.emplace_back(*ir::Tensor::Allocate(type));
    const std::optional<int64_t> bound = IndexBound(name);
    for (int64_t i = 0, size = input.size(); i < size; ++i) {
      if (!ir::IsFloat(type.dtype)) {
        input.SetInteger(
            i, bound
                   ? random.Between(-*bound, *bound - 1)
                   : RandomInteger(type.dtype, random.Chance(unusual), random));
        continue;
      }
      const double magnitude = 0.25 + 1.25 * random.Fraction();
      input.Set(i, random.Chance(negative) ? -magnitude : magnitude);
      if (!random.Chance(unusual)) continue;
      input.Set(i, type.dtype == DType::kF32 ? SpecialValue<float>(random)
                                             : SpecialValue<double>(random));
    }
  }
  return inputs;
}

}  // namespace yolk::differential
