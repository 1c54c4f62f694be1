// Compiles lora.toy through the C++ driver, and calls it.

#include <fstream>
#include <iostream>
#include <iterator>
#include <string>

#include "driver/compile.h"
#include "lora_check.h"

int main() {
  std::ifstream file("lora.toy");
  const std::string text(std::istreambuf_iterator<char>(file), {});
  const absl::StatusOr<yolk::driver::Compiled> compiled =
      yolk::driver::Compile(yolk::Source::Decode("lora.toy", text).value(), {});
  FillInputs();
  const void* inputs[] = {x, w, a, b};
  void* outputs[] = {out};
  const absl::Status status = compiled.ok()
                                  ? compiled->executable.Call(inputs, outputs)
                                  : compiled.status();
  std::cerr << status << "\n";
  return CountWrongResults() == 0 ? 0 : 1;
}
