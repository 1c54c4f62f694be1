// Finding an array for each parameter of main.

#ifndef YOLK_DRIVER_INPUTS_H_
#define YOLK_DRIVER_INPUTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "frontend/frontend.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace yolk::driver {

struct Inputs {
  std::vector<ir::Tensor> tensors;    // One per parameter.
  std::vector<std::string> warnings;  // Bare messages, with no "warning: ".

  std::vector<ir::Type> types() const;
};

// Each of `words` is NAME=PATH.npy, or the path of an .npz archive that holds
// arrays by parameter name; the first form overrides the second. Arrays are
// converted to the declared element type, and a parameter with no shape takes
// shape and type from its array. A parameter with no array is an error, or with
// `random` gets values in [0.5, 1.5), the same on every run. A named extent
// that no array gives then has its typical value.
absl::StatusOr<Inputs> BindInputs(const frontend::Module& module,
                                  absl::Span<const std::string> words,
                                  bool random);

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_INPUTS_H_
