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
  int64_t hot_column;  // Drawn once for each row.
  double by_row;       // From 0 to 1, as is `by_column`.
  double by_column;
  double twin;  // The same element of an earlier input, or one.
  // Whether it is the input's one odd element, or in its row or its column.
  bool is_odd;
  bool in_odd_row;
  bool in_odd_column;
  // Drawn once for each input.
  double fill;  // What stands for a missing value.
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
    {"outlier",
     [](const Place& p) { return p.normal * (p.is_odd ? p.offset : 1); }},
    {"outlier row",
     [](const Place& p) { return p.normal * (p.in_odd_row ? p.offset : 1); }},
    {"outlier column",
     [](const Place& p) {
       return p.normal * (p.in_odd_column ? p.offset : 1);
     }},
    {"faint row",
     [](const Place& p) { return p.normal / (p.in_odd_row ? p.huge : 1); }},
    {"dropped row",
     [](const Place& p) { return p.in_odd_row ? p.fill : 1e4 + p.normal; }},
    {"fill values",
     [](const Place& p) { return p.uniform < 0.02 ? p.fill : 1e4 + p.normal; }},
    {"one dominant",
     [](const Place& p) { return p.in_odd_column ? 1 : p.uniform / p.offset; }},
    {"one-hot",
     [](const Place& p) { return p.column == p.hot_column ? 1.0 : 0.0; }},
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
  const int64_t columns = type.rank() == 0 ? 1 : type.shape.back().constant();
  std::vector<double> by_column(columns);
  for (double& fraction : by_column) fraction = random.Fraction();

  const int64_t odd = random.Below(type.elements());
  const double fill = random.Pick({0.0, -9999.0, 1e20});

  std::vector<double> values(type.elements());
  double by_row = 0;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const int64_t column = i % columns;
    if (column == 0) by_row = random.Fraction();
    values[i] = kind.draw({.normal = Normal(random),
                           .uniform = random.Fraction(),
                           .column = column,
                           .hot_column = static_cast<int64_t>(by_row * columns),
                           .by_row = by_row,
                           .by_column = by_column[column],
                           .twin = twin ? twin->Get(i) : 1,
                           .is_odd = i == odd,
                           .in_odd_row = i / columns == odd / columns,
                           .in_odd_column = column == odd % columns,
                           .fill = fill,
                           .offset = offset,
                           .huge = huge});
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
