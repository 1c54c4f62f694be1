// From a finished procedure back to SSA form, for passes that change its loops,
// and from there to a procedure that can take its place. Internal.

#ifndef YOLK_IR_CONTROL_REOPEN_H_
#define YOLK_IR_CONTROL_REOPEN_H_

#include <memory>

#include "absl/status/statusor.h"
#include "ir/control/finish/ssa.h"
#include "ir/control/inline.h"
#include "ir/control/procedure.h"

namespace yolk::ir::control {

// The form is settled. Equal arguments give equal labels and values.
absl::StatusOr<std::unique_ptr<Ssa>> Reopen(const Procedure& procedure,
                                            InlineObserver* observer = nullptr);

// Lowers what Reopen has made of `original`. Its parameters and results have
// the very types of the original's, or else this fails.
absl::StatusOr<Procedure> Close(Ssa& ssa, const Procedure& original);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_REOPEN_H_
