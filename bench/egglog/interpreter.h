// Runs programs in the part of egglog's language that is equality saturation.

#ifndef YOLK_BENCH_EGGLOG_INTERPRETER_H_
#define YOLK_BENCH_EGGLOG_INTERPRETER_H_

#include <ostream>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace yolk::egglog {

// Writes what the program prints to `out`, and last the size of its e-graph as
// JSON. Describes each iteration to `log`, unless that is null. An error's
// message starts with "LINE:COLUMN: ".
absl::Status RunProgram(absl::string_view text, std::ostream& out,
                        std::ostream* log);

}  // namespace yolk::egglog

#endif  // YOLK_BENCH_EGGLOG_INTERPRETER_H_
