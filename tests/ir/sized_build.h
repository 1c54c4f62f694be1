// Builds one formula with symbols or with numbers, and evaluates it.

#ifndef YOLK_TESTS_IR_SIZED_BUILD_H_
#define YOLK_TESTS_IR_SIZED_BUILD_H_

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "ir/interpreter.h"
#include "ir/numpy/array_builder.h"
#include "ir/numpy/run_time_sizes.h"
#include "ir/program.h"
#include "ir/sizes.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {

// The plainest front end. It keeps a list of what the call has to do, and
// `Evaluate` goes through that in order.
class SizedBuild : public RunTimeSizes {
 public:
  // With a `sample`, it decides by that all that it can.
  explicit SizedBuild(Sizes sample = {}) : sample_(std::move(sample)) {
    arrays_.set_sizes(this);
  }

  ArrayBuilder& arrays() { return arrays_; }
  int num_steps() const { return static_cast<int>(steps_.size()); }

  ValueId Parameter(const Shape& shape) {
    return *builder_.AddParameter({"x", {DType::kF64, shape}});
  }

  std::optional<bool> Decide(Relation relation, Extent a, Extent b) override {
    const Extent gap = (b - a).With(sample_);
    if (sample_.empty() || !gap.is_constant()) return std::nullopt;
    return relation == Relation::kEqual ? gap == 0 : gap.constant() >= 0;
  }

  void Require(ValueId condition, absl::StatusCode code,
               std::string message) override {
    steps_.push_back({condition, std::nullopt, {code, message}});
  }

  Extent Define(ValueId value, int64_t typical, int64_t least) override {
    for (const Step& step : steps_) {
      if (step.value == value && step.defines) return Extent(*step.defines);
    }
    const Symbol symbol{kFirstId + num_steps(), least, typical};
    steps_.push_back({value, symbol, absl::InternalError("below its least")});
    return Extent(symbol);
  }

  ValueId Conform(ValueId x, const Shape& shape) override {
    return builder_.Emit(
        Slice{Shape(shape.size(), 0), Dims(shape.size(), 1), shape}, {x});
  }

  // The parameters get arbitrary elements, which depend only on their shapes.
  absl::StatusOr<Tensor> Evaluate(ValueId result, Sizes sizes) const {
    for (const auto& [value, defines, failure] : steps_) {
      YOLK_ASSIGN_OR_RETURN(const Tensor scalar, Run(value, sizes));
      if (scalar.GetInteger(0) < (defines ? defines->least : 1)) return failure;
      if (defines) sizes[*defines] = scalar.GetInteger(0);
    }
    return Run(result, sizes);
  }

 private:
  static constexpr int kFirstId = 100;

  struct Step {
    ValueId value;
    std::optional<Symbol> defines;  // Otherwise it is a condition.
    absl::Status failure;
  };

  absl::StatusOr<Tensor> Run(ValueId value, const Sizes& sizes) const {
    const absl::StatusOr<Program> program =
        WithSizes(builder_.Finish({value}), sizes);
    // Compiled code would have gone out of bounds.
    if (!program.ok()) return absl::InternalError(program.status().message());
    std::vector<Tensor> inputs;
    for (const ir::Parameter& parameter : program->parameters) {
      YOLK_ASSIGN_OR_RETURN(Tensor x, Tensor::Allocate(parameter.type));
      const auto seed = static_cast<double>(inputs.size());
      for (int64_t i = 0; i < x.size(); ++i)
        x.Set(i, std::sin(seed + std::pow(i + 1, 2)));
      inputs.push_back(std::move(x));
    }
    YOLK_ASSIGN_OR_RETURN(const auto outputs, Interpret(*program, inputs));
    return outputs[0];
  }

  Sizes sample_;
  Builder builder_;
  ArrayBuilder arrays_{builder_};
  std::vector<Step> steps_;
};

}  // namespace yolk::ir::numpy

#endif  // YOLK_TESTS_IR_SIZED_BUILD_H_
