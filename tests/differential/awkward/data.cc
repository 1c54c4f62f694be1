#include "tests/differential/awkward/data.h"

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace yolk::differential {
namespace {

double Normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log1p(-random.Fraction()));
  return radius * std::cos(2 * std::numbers::pi * random.Fraction());
}

// What the kinds of data may use, for one element.
struct Place {
  double normal;
  double uniform;
  int64_t column;
  double by_row;  // From 0 to 1, as is `by_column`.
  double by_column;
  double twin;  // The same element of an earlier input, or one.
  // Drawn once for each input.
  double offset;
  double huge;
};

struct Kind {
  absl::string_view name;
  double (*draw)(const Place&);
};

constexpr Kind kNormal = {"normal", [](const Place& p) { return p.normal; }};
constexpr Kind kUniform = {"uniform", [](const Place& p) { return p.uniform; }};

constexpr Kind kAwkward[] = {
    {"offset", [](const Place& p) { return p.offset + p.normal; }},
    {"common offset", [](const Place& p) { return 1e4 + p.normal; }},
    {"constant column",
     [](const Place& p) { return p.column == 0 ? 100 : 100 + p.normal; }},
    {"huge", [](const Place& p) { return p.normal * p.huge; }},
    {"tiny", [](const Place& p) { return p.normal / p.huge; }},
    {"scaled rows",
     [](const Place& p) { return p.normal * std::pow(p.offset, p.by_row); }},
    {"scaled columns",
     [](const Place& p) { return p.normal * std::pow(p.offset, p.by_column); }},
    {"zero rows", [](const Place& p) { return p.by_row < 0.5 ? 0.0 : 1.0; }},
    {"sparse", [](const Place& p) { return p.uniform < 0.8 ? 0 : p.normal; }},
    {"near twin",
     [](const Place& p) { return p.twin * (1 + p.normal / p.offset); }},
};

void Draw(const ir::Parameter& parameter, const Kind& kind, Random& random,
          Data& data) {
  const ir::Type& type = parameter.type;
  const bool is_f32 = type.dtype == ir::DType::kF32;
  const double offset = std::pow(is_f32 ? FLT_EPSILON : DBL_EPSILON,
                                 -0.1 - 0.7 * random.Fraction());
  const double huge =
      std::pow(is_f32 ? FLT_MAX : DBL_MAX, 0.2 + 0.5 * random.Fraction());
  const ir::Tensor* twin = nullptr;
  for (const ir::Tensor& earlier : data.inputs) {
    if (earlier.type() == type) twin = &earlier;
  }
  const int64_t columns = type.rank() == 0 ? 1 : type.shape.back();
  std::vector<double> by_column(columns);
  for (double& fraction : by_column) fraction = random.Fraction();

  std::vector<double> values(type.elements());
  double by_row = 0;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (i % columns == 0) by_row = random.Fraction();
    values[i] = kind.draw({Normal(random), random.Fraction(), i % columns,
                           by_row, by_column[i % columns],
                           twin ? twin->Get(i) : 1, offset, huge});
  }
  data.inputs.push_back(ir::Tensor::Of(type, values));
  absl::StrAppend(&data.kinds, data.kinds.empty() ? "" : ", ", parameter.name,
                  ": ", kind.name);
}

}  // namespace

Data AwkwardData(const ir::Program& program, Random& random) {
  // Inputs of one kind cancel, where those of different kinds seldom do.
  const Kind favourite = random.Pick(kAwkward);
  Data data;
  for (const ir::Parameter& parameter : program.parameters) {
    const double choice = random.Fraction();
    Draw(parameter,
         choice < 0.35  ? favourite
         : choice < 0.6 ? random.Pick(kAwkward)
                        : random.Pick({kNormal, kUniform}),
         random, data);
  }
  return data;
}

Data OrdinaryData(const ir::Program& program, Random& random) {
  const Kind kind = random.Pick({kNormal, kUniform});
  Data data;
  for (const ir::Parameter& parameter : program.parameters) {
    Draw(parameter, kind, random, data);
  }
  return data;
}

}  // namespace yolk::differential
