// What a block's program does to the shapes of its inputs.

#ifndef YOLK_BACKEND_PLAN_FLOW_SHAPES_H_
#define YOLK_BACKEND_PLAN_FLOW_SHAPES_H_

#include <vector>

#include "ir/program.h"
#include "ir/type.h"

namespace yolk::plan::flow {

// Each returns a parameter, or kNone if there is no such one. In row-major
// order:

// `value` has the elements of the parameter.
int ParameterBehind(const ir::Program& program, ir::ValueId value);
// `value` has the first so many of them, as `x[:-1]` does.
int ParameterShortenedBy(const ir::Program& program, ir::ValueId value);
// `value` is a join that starts with all of them.
int ParameterExtendedBy(const ir::Program& program, ir::ValueId value);

// Adds the shapes of `program` that its sizes could make too large to count.
// It leaves out any that is no larger than a parameter's, or one in `shapes`.
void AddUnboundedShapes(const ir::Program& program,
                        std::vector<ir::Shape>& shapes);

}  // namespace yolk::plan::flow

#endif  // YOLK_BACKEND_PLAN_FLOW_SHAPES_H_
