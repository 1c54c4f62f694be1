// The compiler's objects in Python: options, Toy modules, programs, and code.

#ifndef YOLK_PYTHON_NATIVE_PROGRAM_H_
#define YOLK_PYTHON_NATIVE_PROGRAM_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "driver/compile.h"
#include "driver/executable.h"
#include "ir/control/procedure.h"
#include "python/native/binding.h"
#include "python/native/formula.h"
#include "support/position.h"

namespace yolk::python {

// The line and the column.
template <>
struct Converter<Position> {
  static Owned To(Position position) {
    return ToPython(std::tuple(position.line, position.column));
  }
};

// yolk/_native.pyi describes the methods.
class Program {
 public:
  using Texts = std::vector<std::string>;
  using Warnings = Texts;
  using Saving =
      std::tuple<std::string, Position, double, std::string, std::string>;
  using Summary =
      std::tuple<std::string, double, std::vector<std::tuple<Position, double>>,
                 std::vector<std::tuple<Position, double>>,
                 std::vector<Saving>>;

  explicit Program(ir::Procedure procedure)
      : procedure_(std::move(procedure)) {}

  const ir::Procedure& ir() const { return procedure_; }

  absl::StatusOr<std::tuple<std::unique_ptr<driver::Executable>, Warnings>>
  Compile(const driver::Options* options) const;
  absl::StatusOr<std::tuple<std::unique_ptr<Program>, std::string>> Optimize(
      const driver::Options* options) const;
  absl::StatusOr<std::string> Explain(const driver::Options* options,
                                      const std::string& file_name) const;
  absl::StatusOr<Summary> Summarize(const driver::Options* options,
                                    const std::string& file_name) const;
  std::string Toy() const;
  absl::StatusOr<std::tuple<Texts, Texts>> NumPy(
      const Texts& inputs, const Texts& taken_names) const;
  Owned Key() const;

  int NumInputs() const { return procedure_.num_parameters; }
  std::vector<std::tuple<ir::Extent, int>> Sizes() const;
  std::vector<std::optional<ir::Shape>> OutputShapes() const;
  absl::StatusOr<std::unique_ptr<Program>> TunedFor(
      const std::vector<int64_t>& typical_sizes) const;
  std::vector<Formula::Term> Work() const;

 private:
  ir::Procedure procedure_;
};

bool DefinePrograms(PyObject* module);

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_PROGRAM_H_
