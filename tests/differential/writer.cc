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

// The permutation that takes `from` to `to`, if there is one.
std::optional<Dims> Permutation(const Shape& from, const Shape& to) {
  if (from.size() != to.size()) return std::nullopt;
  Dims permutation =
      ir::Gather(ir::ArgSort(ir::TypicalLengths(from)),
                 ir::Inverse(ir::ArgSort(ir::TypicalLengths(to))));
  if (ir::Gather(from, permutation) != to) return std::nullopt;
  return permutation;
}

}  // namespace

Script Writer::WriteMain(DType dtype) && {
  std::vector<std::string>& results = script_.results;
  for (int i = random.Pick({1, 1, 1, 2, 3}); i > 0; --i) {
    const Type type = {dtype, shapes.Any()};
    forms_left_ =
        random.Pick({1, 2, 2, 3, 3, 4, 5, 7, 11}) / (results.size() + 1) + 1;
    results.push_back(Value(type));
  }
  const std::vector<Script::Variable>& all = script_.variables;
  while (random.Chance(0.2)) results.push_back(random.Pick(all).name);
  if (random.Chance(0.05)) script_.printed = random.Pick(all).name;
  script_.symbols = shapes.symbols();
  return std::move(script_);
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

std::pair<std::string, std::string> Writer::Values(const Type& like, Shape a,
                                                   Shape b) {
  const int held_back = random.Between(0, std::max(forms_left_, 0));
  forms_left_ -= held_back;
  std::string first = Value(like, std::move(a));
  forms_left_ += held_back;
  return {std::move(first), Value(like, std::move(b))};
}

std::string Writer::Leaf(const Type& type) {
  for (const Script::Variable& known : random.Shuffled(script_.variables)) {
    if (known.type.dtype != type.dtype || !random.Chance(sharing_)) continue;
    if (known.type == type) return known.name;
    const std::optional<Dims> permutation =
        Permutation(known.type.shape, type.shape);
    if (!permutation) continue;
    return Declare(type, Substitute("transpose($0, [$1])", known.name,
                                    Commas(*permutation)));
  }
  return random.Chance(0.1) ? Constant(type) : Parameter(type);
}

std::string Writer::Indices(const Shape& shape, Extent bound) {
  const Type type = {DType::kI64, shape};
  if (bound.is_constant() && random.Chance(0.7)) {
    return Add(StrCat(kIndexPrefix, bound.constant(), "_"),
               {random.Chance(0.2) ? DType::kI32 : DType::kI64, shape});
  }
  const std::string x = Value(type);
  return Declare(type, Substitute(random.Pick({"$0 % $1", "$0 % $1 - $1"}), x,
                                  Text(bound)));
}

std::string Writer::Declare(const Type& type, const std::string& expression) {
  return Add("t", type, " = " + expression);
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

std::string Writer::Add(absl::string_view prefix, const Type& type,
                        std::string definition) {
  std::string name = StrCat(prefix, script_.variables.size());
  script_.variables.push_back({name, type, std::move(definition)});
  return name;
}

std::string Writer::Constant(const Type& type) {
  const bool is_small = type.shape.is_constant() && type.elements() <= 24;
  std::vector<std::string> numbers(
      is_small && random.Chance(0.7) ? type.elements() : 1);
  for (std::string& number : numbers) {
    number = ir::IsFloat(type.dtype)
                 ? Number()
                 : StrCat(random.Below(type.dtype == DType::kBool ? 2 : 5));
  }
  if (!type.shape.is_constant()) {
    return Declare(type, Substitute("broadcast($0($1), [$2])", Name(type.dtype),
                                    numbers[0], Commas(type.shape)));
  }
  return Add(
      "c", type,
      StrCat(Annotation(type), " = [", absl::StrJoin(numbers, ", "), "]"));
}

std::optional<int64_t> IndexBound(absl::string_view parameter) {
  int64_t bound = 0;
  if (absl::ConsumePrefix(&parameter, kIndexPrefix) &&
      absl::SimpleAtoi(parameter.substr(0, parameter.find('_')), &bound)) {
    return bound;
  }
  return std::nullopt;
}

DType AnyDType(Random& random) {
  return random.Chance(0.5)
             ? random.Pick({DType::kBool, DType::kI32, DType::kI64})
             : random.Pick(ir::kDTypeTable).dtype;
}

}  // namespace yolk::differential
