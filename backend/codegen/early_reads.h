#ifndef YOLK_BACKEND_CODEGEN_EARLY_READS_H_
#define YOLK_BACKEND_CODEGEN_EARLY_READS_H_

#include <vector>

#include "backend/plan/flow/procedure.h"

namespace yolk::codegen {

// By variable: whether it may be read before it is assigned.
std::vector<bool> FindEarlyReads(const plan::flow::Procedure& procedure);

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_EARLY_READS_H_
