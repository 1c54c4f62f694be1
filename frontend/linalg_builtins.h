// Toy's functions for linear systems, inverses and determinants.

#ifndef YOLK_FRONTEND_LINALG_BUILTINS_H_
#define YOLK_FRONTEND_LINALG_BUILTINS_H_

#include <vector>

#include "frontend/builtins.h"

namespace yolk::frontend {

void AddLinalgBuiltins(std::vector<Builtin>& table);

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_LINALG_BUILTINS_H_
