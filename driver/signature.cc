#include "driver/signature.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "ir/sizes.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::driver {
namespace {

// Of all the buffers, if each extent has the length that `length` gives.
double BytesAt(const Signature& signature,
               absl::FunctionRef<int64_t(ir::Extent)> length) {
  double sum = 0;
  const auto add = [&](const ir::Type& type) {
    double bytes = ir::SizeOf(type.dtype);
    for (const ir::Extent extent : type.shape) bytes *= length(extent);
    sum += bytes;
  };
  for (const ir::Parameter& input : signature.parameters) add(input.type);
  std::ranges::for_each(signature.outputs, add);
  return sum;
}

int64_t LeastLength(ir::Extent extent) {
  ir::Sizes least;
  for (const ir::Symbol& symbol : ir::SymbolsOf(extent))
    least[symbol] = symbol.least;
  return std::max<int64_t>(extent.With(least).constant(), 0);
}

absl::Status Misfit(const ir::Parameter& parameter, const ir::Type& actual,
                    const ir::Sizes& sizes) {
  std::string message =
      absl::StrCat("input ", Quote(parameter.name), " has type ",
                   ir::ToString(actual), ", not ", ToString(parameter.type));
  const char* joiner = ", where ";
  for (const ir::Symbol& symbol : ir::SymbolsOf(parameter.type.shape)) {
    if (!sizes.contains(symbol)) continue;
    absl::StrAppend(&message, joiner, ToString(ir::Extent(symbol)), " is ",
                    sizes.at(symbol));
    joiner = " and ";
  }
  return absl::InvalidArgumentError(message);
}

}  // namespace

void LearnSizes(const ir::Shape& declared, const ir::Dims& actual,
                ir::Sizes& sizes) {
  if (declared.size() != actual.size()) return;
  for (size_t axis = 0; axis < actual.size(); ++axis) {
    if (const std::optional<ir::Symbol> symbol = declared[axis].AsSymbol())
      sizes.emplace(*symbol, actual[axis]);
  }
}

Signature Signature::Of(const ir::Program& program) {
  Signature signature = {.parameters = program.parameters,
                         .num_printed = program.num_printed};
  for (const ir::ValueId output : program.outputs) {
    signature.outputs.push_back(program.type(output));
  }
  return signature;
}

Signature Signature::Of(const ir::Procedure& procedure) {
  Signature signature = {.num_printed = procedure.num_printed};
  for (int i = 0; i < procedure.num_parameters; ++i) {
    const auto& [name, type] = procedure.variables[i];
    signature.parameters.push_back({name, type});
  }
  for (const ir::VariableId result : procedure.results) {
    signature.outputs.push_back(procedure.variables[result].type);
  }
  for (const ir::SizeBinding& size : procedure.sizes) {
    if (size.variable < procedure.num_parameters)
      signature.sizes.push_back(size);
  }
  return signature;
}

double Signature::BufferBytes() const {
  return BytesAt(*this, ir::TypicalLength);
}

double Signature::LeastBufferBytes() const {
  return BytesAt(*this, LeastLength);
}

bool Signature::IsLate(int output) const {
  const ir::Shape& shape = outputs[output].shape;
  if (shape.is_constant()) return false;
  ir::Symbols unknown = ir::SymbolsOf(shape);
  for (const ir::SizeBinding& size : sizes) unknown.erase(size.symbol);
  return !unknown.empty();
}

const ir::Symbol* Signature::SizeIn(int parameter) const {
  const auto size =
      std::ranges::find(sizes, parameter, &ir::SizeBinding::variable);
  return size == sizes.end() ? nullptr : &size->symbol;
}

bool Signature::IsHidden(int parameter) const {
  const ir::Symbol* symbol = SizeIn(parameter);
  if (symbol == nullptr) return false;
  const ir::Extent extent(*symbol);
  return std::ranges::any_of(parameters, [&](const ir::Parameter& other) {
    return std::ranges::count(other.type.shape, extent) > 0;
  });
}

absl::StatusOr<std::vector<ir::Tensor>> Signature::WithHidden(
    absl::Span<const ir::Tensor> inputs) const {
  std::vector<int> shown;
  for (int i = 0; i < std::ssize(parameters); ++i) {
    if (!IsHidden(i)) shown.push_back(i);
  }
  if (inputs.size() != shown.size()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "main takes ", Count(shown.size(), "input"), ", not ", inputs.size()));
  }
  ir::Sizes known;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ir::Type& declared = parameters[shown[i]].type;
    LearnSizes(declared.shape, inputs[i].shape(), known);
    const ir::Symbol* symbol = SizeIn(shown[i]);
    if (symbol != nullptr && inputs[i].type() == declared)
      known[*symbol] = inputs[i].GetInteger(0);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ir::Parameter& parameter = parameters[shown[i]];
    if (inputs[i].type() != ir::WithSizes(parameter.type, known))
      return Misfit(parameter, inputs[i].type(), known);
  }

  std::vector<ir::Tensor> all;
  all.reserve(parameters.size());
  const ir::Tensor* next = inputs.data();
  for (int i = 0; i < std::ssize(parameters); ++i) {
    all.push_back(IsHidden(i) ? ir::Tensor::OfIntegers(parameters[i].type,
                                                       {known.at(*SizeIn(i))})
                              : *next++);
  }
  return all;
}

absl::StatusOr<ir::Sizes> Signature::SizesOf(const void* const* inputs) const {
  ir::Sizes values;
  if (sizes.empty()) return values;
  for (const auto& [symbol, parameter] : sizes) {
    const int64_t value = *static_cast<const int64_t*>(inputs[parameter]);
    if (value < symbol.least) {
      return absl::InvalidArgumentError(
          absl::StrCat("size ", Quote(ToString(ir::Extent(symbol))), " is ",
                       value, ", but must be at least ", symbol.least));
    }
    values[symbol] = value;
  }
  for (const ir::Parameter& input : parameters) {
    YOLK_RETURN_IF_ERROR(CheckShape(WithSizes(input.type.shape, values)));
  }
  for (const ir::Type& output : outputs) {
    YOLK_RETURN_IF_ERROR(CheckShape(WithSizes(output.shape, values)));
  }
  return values;
}

}  // namespace yolk::driver
