#include "backend/codegen/libm.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "backend/codegen/libmvec.h"
#include "backend/codegen/lockstep.h"
#include "backend/codegen/special_functions.h"
#include "backend/codegen/transcendental.h"

namespace yolk::codegen {
namespace lockstep {
namespace {

using Arguments = absl::Span<const Lockstep>;

// Fused multiply-adds come with 256-bit vectors.
bool Fuses(const plan::Cpu& cpu) { return cpu.vector_bytes >= 32; }

Lockstep Convert(const Lockstep& x, ir::DType dtype) {
  return Map([=](Builder& b, Value v) { return b.Convert(v, dtype); }, x);
}

// Calls to libm. Its f32 functions are not all within 4 ulp, so they go through
// f64.

Lockstep CallForEachLane(absl::string_view name, Arguments arguments,
                         int count) {
  const Lockstep results = ForEachChain(arguments, [&](Builder& b, Values x) {
    for (Value& vector : x) vector = b.Convert(vector, ir::DType::kF64);
    return b.CallEach(std::string(name), x, count);
  });
  return Convert(results, arguments[0].dtype());
}

// Replaces the lanes of `result` that are `hard`, which should be rare.
Lockstep CallWhere(const Lockstep& hard, absl::string_view name,
                   const Lockstep& result, const auto&... arguments) {
  const auto call = [&](Builder& b, Value where, Value otherwise, auto... x) {
    return b.CallWhere(where, std::string(name), {x...}, otherwise);
  };
  return Map(call, hard, result, arguments...);
}

// Exact functions.

// The intrinsic, for those that LLVM expands in line.
std::optional<std::string> FindIntrinsic(absl::string_view name) {
  for (const char* same :
       {"ceil", "copysign", "fabs", "floor", "fma", "nearbyint", "rint",
        "round", "roundeven", "trunc"}) {
    if (name == same) return absl::StrCat("llvm.", name);
  }
  if (name == "fmax") return "llvm.maxnum";
  if (name == "fmin") return "llvm.minnum";
  return std::nullopt;
}

// Floats of one sign are in the order of their bits.
Lockstep NextAfter(const Lockstep& x, const Lockstep& y) {
  constexpr double kLowestBit = std::numeric_limits<double>::denorm_min();
  const Lockstep outwards = ((0.0 < x) & (x < y)) | ((x < 0.0) & (y < x));
  const Lockstep next = Where(outwards, Map(&Builder::AddBits, x, kLowestBit),
                              Map(&Builder::SubtractBits, x, kLowestBit));
  return Where(Compare(LLVMRealONE, x, y),
               Where(Equal(x, 0.0), CopySign(kLowestBit, y), next),
               Where(Equal(x, y), y, NAN));
}

// fmod and remainder. x - q y is exact for the right whole q and for its
// neighbours. A rounded quotient is one of those, unless it is huge.
Lockstep Residue(absl::string_view name, const Lockstep& x, const Lockstep& y) {
  const bool nearest = name == "remainder";
  const Lockstep dividend = Abs(x), divisor = Abs(y);
  const Lockstep quotient = (nearest ? RoundEven : Trunc)(dividend / divisor);
  const Lockstep rest = Fma(-quotient, divisor, dividend);
  const Lockstep overshot = nearest ? divisor < Abs(rest + rest) : rest < 0.0;
  const Lockstep residue =
      Where(overshot, rest - CopySign(divisor, rest), rest) * CopySign(1.0, x);
  const Lockstep result =
      Where(Equal(quotient, 0.0) & Not(overshot), x, residue);
  const double huge = x.is_f32() ? 0x1p22 : 0x1p51;
  const Lockstep hard =
      (huge <= quotient) & (dividend < INFINITY) & (0.0 < divisor);
  return CallWhere(hard, absl::StrCat(name, x.is_f32() ? "f" : ""), result, x,
                   y);
}

// One step of Newton's method makes the root of a cube exact.
Lockstep RefineCubeRoot(const Lockstep& root, const Lockstep& x) {
  const Lockstep square = root * root;
  const Lockstep excess =
      Fma(Fma(root, root, -square), root, Fma(square, root, -x));
  const Lockstep step = excess / (3.0 * square);
  return Where(Abs(step) < INFINITY, root - step, root);
}

// Long sequences.

using Unary = Lockstep (*)(const Lockstep&);
using Binary = Lockstep (*)(const Lockstep&, const Lockstep&);
using Estimator = Estimate (*)(const Lockstep&);  // It works in f64.
using Sequence = std::variant<std::monostate, Unary, Binary, Estimator>;

Sequence FindSequence(absl::string_view name, const plan::Cpu& cpu) {
  static constexpr std::pair<absl::string_view, Sequence> kTable[] = {
      {"exp", Exp},         {"exp2", Exp2}, {"exp10", Exp10}, {"expm1", Expm1},
      {"tanh", Tanh},       {"log", Log},   {"log2", Log2},   {"log10", Log10},
      {"log1p", Log1p},     {"logb", Logb}, {"pow", Pow},     {"tgamma", Gamma},
      {"lgamma", LogGamma}, {"j0", J0},     {"j1", J1},       {"y0", Y0},
      {"y1", Y1},           {"sinh", Sinh}, {"cosh", Cosh}};
  for (const auto& [key, sequence] : kTable) {
    if (key == name && Fuses(cpu)) return sequence;
  }
  return {};
}

// libm gets the lanes whose estimate may be off by more than 4 ulp.
Lockstep EstimateOrCall(absl::string_view name, Estimator estimator,
                        const Lockstep& x) {
  constexpr double kSpareDigitsOfF32 = 0x1p-26;
  const Lockstep wide = Convert(x, ir::DType::kF64);
  const auto [value, scale] = estimator(wide);
  const Lockstep hard =
      Abs(value) < (x.is_f32() ? scale * kSpareDigitsOfF32 : scale);
  return Convert(CallWhere(hard, name, value, wide), x.dtype());
}

// glibc looks these up in tables, so the next turn of a loop waits about half
// as long for one number as it would for a polynomial.
bool IsQuickerInLibm(absl::string_view name, const Lockstep& x) {
  return Builder::IsScalar(x.vectors()[0]) &&
         (name == "exp" || name == "exp2" || name == "log" || name == "log2" ||
          name == "pow");
}

// On vectors that fit in a register. Their lanes from `count` on repeat others.
Lockstep Emit(absl::string_view name, Arguments arguments, int count) {
  const Lockstep &x = arguments.front(), &y = arguments.back();
  if (IsQuickerInLibm(name, x)) return CallForEachLane(name, arguments, count);
  const plan::Cpu& cpu = x.builder().cpu();
  const Sequence sequence = FindSequence(name, cpu);
  if (const auto* f = std::get_if<Unary>(&sequence)) return (*f)(x);
  if (const auto* f = std::get_if<Binary>(&sequence)) return (*f)(x, y);
  if (const auto* f = std::get_if<Estimator>(&sequence))
    return EstimateOrCall(name, *f, x);
  if (name == "fdim") return Where(x <= y, 0.0, x - y);
  if (name == "nextafter") return NextAfter(x, y);
  if ((name == "fmod" || name == "remainder") && Fuses(cpu))
    return Residue(name, x, y);
  if (!HasLibmvec(name) || (name == "cbrt" && !Fuses(cpu)))
    return CallForEachLane(name, arguments, count);
  const Lockstep result = CallLibmvec(name, arguments);
  return name == "cbrt" ? RefineCubeRoot(result, x) : result;
}

// `width` lanes of each argument, from `begin` on. Those that do not matter
// repeat ones that do, so that they lead to no slow path.
std::vector<Lockstep> Slice(Builder& b, absl::Span<const VectorCall> calls,
                            int begin, int width) {
  std::vector<Lockstep> arguments;
  for (size_t k = 0; k < calls[0].arguments.size(); ++k) {
    Values vectors;
    for (const auto& [operands, count] : calls) {
      std::vector<int> lanes(width);
      for (int i = 0; i < width; ++i) lanes[i] = (begin + i) % count;
      vectors.push_back(b.Shuffle(operands[k], operands[k], lanes));
    }
    arguments.emplace_back(b, std::move(vectors));
  }
  return arguments;
}

}  // namespace
}  // namespace lockstep

bool IsLongSequence(ir::Function function, const plan::Cpu& cpu) {
  return !std::holds_alternative<std::monostate>(
      lockstep::FindSequence(ir::Info(function).name, cpu));
}

Values EmitLibm(Builder& b, ir::Function function,
                absl::Span<const VectorCall> calls) {
  const absl::string_view name = ir::Info(function).name;
  Values results(calls.size());
  if (const auto intrinsic = lockstep::FindIntrinsic(name)) {
    for (size_t i = 0; i < calls.size(); ++i)
      results[i] = b.Intrinsic(intrinsic->c_str(), calls[i].arguments);
    return results;
  }

  // The work is done a register at a time. A vector takes two if it is in f64
  // and f32 set the number of lanes, or if the CPU splits vectors.
  Value like = calls[0].arguments[0];
  const bool widens = std::holds_alternative<lockstep::Estimator>(
      lockstep::FindSequence(name, b.cpu()));
  const ir::DType dtype = widens ? ir::DType::kF64 : Builder::DTypeOf(like);
  const int lanes = Builder::LanesOf(like);
  const int width = std::min(lanes, b.register_bytes() / ir::SizeOf(dtype));
  const int count = std::ranges::max(calls, {}, &VectorCall::count).count;
  for (int begin = 0; begin < count; begin += width) {
    const Lockstep slice =
        lockstep::Emit(name, lockstep::Slice(b, calls, begin, width),
                       std::min(width, count - begin));
    for (size_t i = 0; i < calls.size(); ++i) {
      Value repeated = b.Resize(slice.vectors()[i], width, lanes);
      results[i] = begin == 0 ? repeated : b.Blend(results[i], repeated, begin);
    }
  }
  return results;
}

}  // namespace yolk::codegen
