// Toy programs with sizes that only a call knows, for both printers' tests.

#ifndef YOLK_TESTS_TEXT_SIZED_PROGRAMS_H_
#define YOLK_TESTS_TEXT_SIZED_PROGRAMS_H_

#include <vector>

#include "tests/text/random_procedure.h"

namespace yolk::ir {

// Each program at several sizes, none among them. The parameters are
// `A<i64: n,m>`, `v<i64: n>`, `k<i64:>`, `n` and `m`.
std::vector<RandomCall> SizedCalls();

}  // namespace yolk::ir

#endif  // YOLK_TESTS_TEXT_SIZED_PROGRAMS_H_
