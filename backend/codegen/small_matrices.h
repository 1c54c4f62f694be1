// Factorizations and solves of small matrices, with one matrix in each lane.

#ifndef YOLK_BACKEND_CODEGEN_SMALL_MATRICES_H_
#define YOLK_BACKEND_CODEGEN_SMALL_MATRICES_H_

#include "backend/codegen/builder.h"
#include "backend/plan/kernel.h"

namespace yolk::codegen {

// Fills the builder's function, for a call whose schedule has lanes. Its
// operands are the result, the matrices, any right-hand sides and the scratch,
// and its extent is the number of matrices. See backend/runtime/matrices.c.
void EmitSmallMatrices(const plan::RoutineCall& call, Builder& builder);

// Follows that, for a batch of one. Whether the runtime would neither fail nor
// hand the matrix to LAPACK.
Value IsOrdinaryMatrix(const plan::RoutineCall& call, Builder& builder);

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_SMALL_MATRICES_H_
