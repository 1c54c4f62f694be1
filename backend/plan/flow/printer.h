#ifndef YOLK_BACKEND_PLAN_FLOW_PRINTER_H_
#define YOLK_BACKEND_PLAN_FLOW_PRINTER_H_

#include <string>

#include "backend/plan/flow/procedure.h"

namespace yolk::plan::flow {

// For people, as `--emit=plan` prints it.
std::string ToString(const Procedure& procedure);

}  // namespace yolk::plan::flow

#endif  // YOLK_BACKEND_PLAN_FLOW_PRINTER_H_
