#include "backend/plan/cost/flop_weights.h"

#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"

namespace yolk::plan {
namespace {

enum class Kind : uint8_t {
  kLight,
  kDivider,     // One slow instruction.
  kSequence,    // Many vector instructions.
  kLaneByLane,  // Its weights are those of one element.
};

struct Weights {
  absl::string_view name;
  Kind kind = Kind::kLight;
  double narrow = 1, wide = 1;  // On elements of up to 4 bytes, and of 8.
};

// The weights of the built-in functions on floats were measured on an AMD
// Zen 3. Any other function of libm is in libmvec, and any other built-in one
// is a single instruction.
constexpr Weights kWeights[] = {
    {"maximum", Kind::kLight, 2, 2},
    {"minimum", Kind::kLight, 2, 2},
    {"/", Kind::kDivider, 8, 12},
    {"sqrt", Kind::kDivider, 12, 20},
    {"exp", Kind::kSequence, 15, 22},
    {"log", Kind::kSequence, 22, 28},
    {"tanh", Kind::kSequence, 22, 28},
    {"sin", Kind::kSequence, 30, 40},
    {"cos", Kind::kSequence, 30, 40},
    {"floor_divide", Kind::kLaneByLane, 20, 20},
    {"mod", Kind::kLaneByLane, 20, 20},
    {"integer_power", Kind::kSequence, 30, 60},
    {"exp2", Kind::kSequence, 21, 28},
    {"exp10", Kind::kSequence, 21, 28},
    {"expm1", Kind::kSequence, 17, 23},
    {"log2", Kind::kSequence, 22, 28},
    {"log1p", Kind::kSequence, 30, 40},
    {"log10", Kind::kSequence, 23, 29},
    {"sinh", Kind::kSequence, 24, 30},
    {"cosh", Kind::kSequence, 22, 28},
    {"pow", Kind::kSequence, 85, 100},
    {"fmod", Kind::kSequence, 20, 24},
    {"fdim", Kind::kLight, 3, 3},
    {"fmax", Kind::kLight, 3, 3},
    {"fmin", Kind::kLight, 3, 3},
    {"round", Kind::kLight, 3, 3},
    {"ceil"},
    {"copysign"},
    {"fabs"},
    {"floor"},
    {"fma"},
    {"nearbyint"},
    {"rint"},
    {"roundeven"},
    {"trunc"},
    {"j0", Kind::kLaneByLane, 200, 200},
    {"j1", Kind::kLaneByLane, 200, 200},
    {"y0", Kind::kLaneByLane, 200, 200},
    {"y1", Kind::kLaneByLane, 200, 200},
    {"lgamma", Kind::kLaneByLane, 100, 100},
    {"tgamma", Kind::kLaneByLane, 200, 200},
    {"logb", Kind::kLaneByLane, 20, 20},
    {"nextafter", Kind::kLaneByLane, 20, 20},
    {"remainder", Kind::kLaneByLane, 60, 60},
};
constexpr Weights kLibmCall = {"", Kind::kSequence, 40, 60};

const Weights& Find(ir::Function function) {
  static const auto& by_function = *[] {
    auto* table = new std::vector<Weights>;
    for (size_t i = 0; i < ir::FunctionTable().size(); ++i) {
      table->push_back(ir::IsExtern(static_cast<ir::Function>(i)) ? kLibmCall
                                                                  : Weights{});
    }
    for (const Weights& row : kWeights)
      (*table)[static_cast<int>(*ir::FindFunction(row.name))] = row;
    return table;
  }();
  return by_function[static_cast<int>(function)];
}

}  // namespace

bool IsLight(ir::Function function) {
  return Find(function).kind == Kind::kLight;
}

bool IsCall(ir::Function function) {
  return Find(function).kind == Kind::kSequence ||
         Find(function).kind == Kind::kLaneByLane;
}

double Weight(ir::Function function, ir::DType dtype, int lanes) {
  const Weights& weights = Find(function);
  return (ir::SizeOf(dtype) == 8 ? weights.wide : weights.narrow) *
         (weights.kind == Kind::kLaneByLane ? lanes : 1);
}

}  // namespace yolk::plan
