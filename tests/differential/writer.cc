#include "tests/differential/writer.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/strings/substitute.h"
#include "ir/axes.h"

namespace yolk::differential {
namespace {

using ::absl::StrCat;
using ::absl::Substitute;
using ir::DType;
using ir::Type;

constexpr absl::string_view kIndexPrefix = "below";
constexpr int kMaxFormsTried = 20;

std::string Annotation(const Type& type) {
  return StrCat("<", Name(type.dtype), ": ", Commas(type.shape), ">");
}

}  // namespace

std::string Writer::WriteMain(DType dtype) && {
  std::vector<std::string> results;
  for (int i = random.Pick({1, 1, 1, 2, 3}); i > 0; --i) {
    const Type type = {dtype, shapes.Any()};
    forms_left_ =
        random.Pick({1, 2, 2, 3, 3, 4, 5, 7, 11}) / (results.size() + 1) + 1;
    results.push_back(Value(type));
  }
  while (random.Chance(0.2)) results.push_back(random.Pick(values_).name);
  if (random.Chance(0.05)) {
    absl::StrAppend(&body_, "  print(", random.Pick(values_).name, ");\n");
  }
  return StrCat(absl::StrJoin(externs_, ""), "def main(",
                absl::StrJoin(parameters_, ", "), ") {\n", body_, "  return ",
                absl::StrJoin(results, ", "), ";\n}\n");
}

std::string Writer::Value(const Type& type) {
  if (forms_left_ <= 0 || forms_.empty()) return Leaf(type);
  --forms_left_;
  for (int tries = 0; tries < kMaxFormsTried; ++tries) {
    const Form form = random.Pick(forms_);
    if (!ir::FunctionInfo{.domain = form.gives}.Takes(type.dtype)) continue;
    const std::string expression = form.write(*this, type);
    if (!expression.empty()) return Declare(type, expression);
  }
  return Leaf(type);
}

std::pair<std::string, std::string> Writer::Values(const Type& like, Dims a,
                                                   Dims b) {
  const int held_back = random.Between(0, std::max(forms_left_, 0));
  forms_left_ -= held_back;
  std::string first = Value(like, std::move(a));
  forms_left_ += held_back;
  return {std::move(first), Value(like, std::move(b))};
}

std::string Writer::Leaf(const Type& type) {
  for (const Named& known : random.Shuffled(values_)) {
    if (known.type.dtype != type.dtype || !random.Chance(sharing_)) continue;
    if (known.type == type) return known.name;
    if (ir::Sorted(known.type.shape) != ir::Sorted(type.shape)) continue;
    const Dims permutation = ir::Gather(ir::ArgSort(known.type.shape),
                                        ir::Inverse(ir::ArgSort(type.shape)));
    return Declare(type, Substitute("transpose($0, [$1])", known.name,
                                    Commas(permutation)));
  }
  return random.Chance(0.1) ? Constant(type) : Parameter(type);
}

std::string Writer::Indices(const Dims& shape, int64_t bound) {
  const Type type = {DType::kI64, shape};
  if (random.Chance(0.7)) {
    return Parameter(StrCat(kIndexPrefix, bound, "_"),
                     {random.Chance(0.2) ? DType::kI32 : DType::kI64, shape});
  }
  const std::string x = Value(type);
  return Declare(
      type, Substitute(random.Pick({"$0 % $1", "$0 % $1 - $1"}), x, bound));
}

std::string Writer::Declare(const Type& type, const std::string& expression) {
  std::string name = Remember("t", type);
  absl::StrAppend(&body_, "  var ", name, " = ", expression, ";\n");
  return name;
}

std::string Writer::Number() {
  return random.Pick(
      {"0", "-0", "1", "1", "-1", "2", "0.5", "-4", "3", "0.1", "1.5", "49"});
}

std::string Writer::Axes(Dims axes, int rank) {
  for (int64_t& axis : axes) {
    if (random.Chance(0.1)) axis -= rank;
  }
  return StrCat("[", Commas(axes), "]");
}

std::string Writer::Remember(absl::string_view prefix, const Type& type) {
  values_.push_back({StrCat(prefix, values_.size()), type});
  return values_.back().name;
}

std::string Writer::Parameter(absl::string_view prefix, const Type& type) {
  std::string name = Remember(prefix, type);
  parameters_.push_back(name + Annotation(type));
  return name;
}

std::string Writer::Constant(const Type& type) {
  std::vector<std::string> numbers(
      type.elements() <= 24 && random.Chance(0.7) ? type.elements() : 1);
  for (std::string& number : numbers) {
    number = ir::IsFloat(type.dtype)
                 ? Number()
                 : StrCat(random.Below(type.dtype == DType::kBool ? 2 : 5));
  }
  std::string name = Remember("c", type);
  absl::StrAppend(&body_, "  var ", name, Annotation(type), " = [",
                  absl::StrJoin(numbers, ", "), "];\n");
  return name;
}

std::optional<int64_t> IndexBound(absl::string_view parameter) {
  int64_t bound = 0;
  if (absl::ConsumePrefix(&parameter, kIndexPrefix) &&
      absl::SimpleAtoi(parameter.substr(0, parameter.find('_')), &bound)) {
    return bound;
  }
  return std::nullopt;
}

std::string Commas(const Dims& dims) { return absl::StrJoin(dims, ","); }

DType AnyDType(Random& random) {
  return random.Chance(0.5)
             ? random.Pick({DType::kBool, DType::kI32, DType::kI64})
             : random.Pick(ir::kDTypeTable).dtype;
}

}  // namespace yolk::differential
