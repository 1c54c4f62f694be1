// Runs compiled code beside the interpreter.

#ifndef YOLK_TESTS_BACKEND_HARNESS_H_
#define YOLK_TESTS_BACKEND_HARNESS_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "backend/plan/planner.h"
#include "backend/plan/target.h"
#include "ir/control/procedure.h"
#include "ir/program.h"
#include "ir/tensor.h"

namespace yolk::backend_testing {

// A CPU of each vector width that the host can run code for: first the host,
// and last the narrowest.
std::vector<plan::Cpu> RunnableCpus();

// A CPU with tiny caches and free threads, on which small programs get the
// blocks, strips and tasks that large ones do.
plan::Cpu Shrunk(plan::Cpu cpu);

// Floats in [0.5, 1.5), and integers in [-7, 7).
std::vector<ir::Tensor> RandomInputs(const ir::Program& program);
// The same floats, spread between -1 and 1.
std::vector<ir::Tensor> SignedInputs(const ir::Program& program);

// Calls twice, with each buffer just after and then just before a page that
// cannot be touched, and fails unless both calls give the same bits.
absl::StatusOr<std::vector<ir::Tensor>> RunCompiled(
    const ir::Program& program, const plan::Target& target,
    absl::Span<const ir::Tensor> inputs);
absl::StatusOr<std::vector<ir::Tensor>> RunCompiled(
    const ir::Procedure& procedure, const plan::Target& target,
    absl::Span<const ir::Tensor> inputs);

// On random inputs. The error has the first wrong element, and the plan.
absl::Status CompareWithInterpreter(const ir::Program& program,
                                    const plan::Target& target);
absl::Status CompareWithInterpreter(const ir::Procedure& procedure,
                                    const plan::Target& target);

// The same for one compilation, called at each of these sizes.
absl::Status CompareAtSizes(const ir::Procedure& procedure,
                            const plan::Target& target,
                            absl::Span<const ir::Sizes> calls);

// Any operations on any shapes. Every value stays positive, so that rounding
// errors stay small.
ir::Program RandomProgram(uint32_t seed);

// Loops, branches, swaps and windows that overlap, on integers.
ir::Procedure RandomProcedure(uint32_t seed);

// The procedure that computes `program` in a loop of one turn.
ir::Procedure InLoop(ir::Program program);

}  // namespace yolk::backend_testing

#endif  // YOLK_TESTS_BACKEND_HARNESS_H_
