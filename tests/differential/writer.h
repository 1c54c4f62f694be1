// Writes a random Toy program from its results down: each form is asked for a
// value of some type, and asks in turn for operands that give it.

#ifndef YOLK_TESTS_DIFFERENTIAL_WRITER_H_
#define YOLK_TESTS_DIFFERENTIAL_WRITER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "ir/function.h"
#include "ir/type.h"
#include "tests/differential/random.h"
#include "tests/differential/script.h"
#include "tests/differential/shapes.h"

namespace yolk::differential {

class Writer;

struct Form {
  // Returns an expression of that type, or "" if it has none. It may be written
  // into another only if it is a name.
  std::string (*write)(Writer&, const ir::Type&);
  int weight;
  ir::FunctionInfo::Domain gives = ir::FunctionInfo::kAnything;
};

// Methods that return a string return the name of a variable.
class Writer {
 public:
  // `forms` has each form as often as it is likely.
  Writer(Random& random, std::vector<Form> forms, bool has_sizes)
      : random(random), shapes(random, has_sizes), forms_(std::move(forms)) {}

  // The whole program.
  Script WriteMain(ir::DType dtype) &&;

  std::string Value(const ir::Type& type);
  std::string Value(const ir::Type& like, Shape shape) {
    return Value({like.dtype, std::move(shape)});
  }
  // Shares out the forms that are left, so that trees lean either way.
  std::pair<std::string, std::string> Values(const ir::Type& like, Shape a,
                                             Shape b);
  // A parameter, a constant, or a value that is there already.
  std::string Leaf(const ir::Type& type);
  std::string Parameter(const ir::Type& type) { return Add("x", type); }
  // Integers in [-bound, bound). Requires a bound that is not the constant 0.
  std::string Indices(const Shape& shape, Extent bound);

  std::string Declare(const ir::Type& type, const std::string& expression);
  void DeclareExtern(std::string line) {
    script_.externs.insert(std::move(line));
  }

  // These two return literals. Some axes may be counted from the end.
  std::string Number();
  std::string Axes(Dims axes, int rank);

  Random& random;
  Shapes shapes;

 private:
  // With no definition it is a parameter.
  std::string Add(absl::string_view prefix, const ir::Type& type,
                  std::string definition = "");
  std::string Constant(const ir::Type& type);

  const double sharing_ = random.Pick({0.1, 0.5, 0.9});
  const std::vector<Form> forms_;
  int forms_left_ = 0;
  Script script_;
};

// The bound that Writer::Indices gave to the parameter of that name, if any.
std::optional<int64_t> IndexBound(absl::string_view parameter);

ir::DType AnyDType(Random& random);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_WRITER_H_
