// Prints Python that calls `check(seed, function, inputs, results)` for so many
// random procedures, and for those with run-time sizes. The results are the
// interpreter's, or None if it fails.

#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/control/interpreter.h"
#include "ir/control/text/printer.h"
#include "tests/text/random_procedure.h"
#include "tests/text/sized_programs.h"

namespace yolk::ir {
namespace {

std::string Arrays(const std::vector<Tensor>& tensors) {
  std::string text;
  for (const Tensor& tensor : tensors) {
    const auto* elements = static_cast<const int64_t*>(tensor.data());
    absl::StrAppend(&text, "np.int64([",
                    absl::StrJoin(elements, elements + tensor.size(), ", "),
                    "]).reshape(", ToString(tensor.type().shape), "), ");
  }
  return "[" + text + "]";
}

void PrintCall(int seed, const RandomCall& call) {
  const auto& [procedure, inputs] = call;
  std::vector<std::string> names = {"A", "v", "k", "n", "m"};
  names.resize(inputs.size());
  const NumPySource source = ToNumPy(procedure, names, {}).value();
  const auto results = Interpret(procedure, inputs);
  std::cout << "def function(" << absl::StrJoin(names, ", ") << "):\n    "
            << absl::StrJoin(source.lines, "\n    ") << "\n    return ["
            << absl::StrJoin(source.outputs, ", ") << "]\ncheck(" << seed
            << ", function, " << Arrays(inputs) << ", "
            << (results.ok() ? Arrays(*results) : "None") << ")\n";
}

}  // namespace
}  // namespace yolk::ir

int main(int argc, char** argv) {
  int count = 0;
  if (argc != 2 || !absl::SimpleAtoi(argv[1], &count)) return EXIT_FAILURE;
  int seed = 0;
  for (; seed < count; ++seed)
    yolk::ir::PrintCall(seed, yolk::ir::DrawCall(seed));
  for (const auto& call : yolk::ir::SizedCalls())
    yolk::ir::PrintCall(seed++, call);
}
