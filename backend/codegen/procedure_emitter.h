// The loops and branches of a procedure, as one function.

#ifndef YOLK_BACKEND_CODEGEN_PROCEDURE_EMITTER_H_
#define YOLK_BACKEND_CODEGEN_PROCEDURE_EMITTER_H_

#include "backend/codegen/builder.h"
#include "backend/codegen/tables.h"
#include "backend/plan/flow/procedure.h"

namespace yolk::codegen {

struct EmittedProcedure {
  Value entry;  // For YolkProgram::procedure. It only calls `body`.
  Value body;   // It keeps its variables in memory, and needs optimizing.
};

// Adds to `tables` what the code leaves to the runtime.
EmittedProcedure EmitProcedure(const plan::flow::Procedure& procedure,
                               Tables& tables, LLVMModuleRef module);

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_PROCEDURE_EMITTER_H_
