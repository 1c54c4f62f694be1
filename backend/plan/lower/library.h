// What each library accepts, and when it is worth calling.

#ifndef YOLK_BACKEND_PLAN_LOWER_LIBRARY_H_
#define YOLK_BACKEND_PLAN_LOWER_LIBRARY_H_

#include "backend/plan/kernel.h"
#include "backend/plan/target.h"
#include "ir/program.h"

namespace yolk::plan {

// Whether the target's library should be offered a value, by its form, type
// and size. Elementwise operands must then be dense, and factors strided views.
bool SuitsLibrary(const ir::Type& result, const ir::Form& form,
                  const Target& target);

// Sets `library_call` in the kernel of such a value, if the library also
// accepts its layouts.
void MatchLibraryCall(const Target& target, bool symmetric, Kernel& kernel);

// Of one strip of a kernel that has a library call, if memory kept up.
double LibraryCycles(const Kernel& kernel, const Target& target);

}  // namespace yolk::plan

#endif  // YOLK_BACKEND_PLAN_LOWER_LIBRARY_H_
