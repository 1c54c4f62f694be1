// A program in the formats of the MLIR tutorial's compiler, toyc.

#ifndef YOLK_FRONTEND_DUMP_H_
#define YOLK_FRONTEND_DUMP_H_

#include <string>

#include "absl/status/statusor.h"
#include "frontend/frontend.h"
#include "ir/program.h"
#include "support/source.h"

namespace yolk::frontend {

// The syntax tree. Only the syntax of `source` has to be right.
absl::StatusOr<std::string> DumpAst(Source source);

// The Toy dialect of MLIR. An operation that the dialect lacks is written in
// MLIR's generic form. With `locations`, each has a `loc(...)`.

// As written: generic functions on unranked tensors. An assignment or control
// flow is an error.
absl::StatusOr<std::string> DumpMlir(const Module& module,
                                     bool locations = false);
// After inlining: `main` alone. Locations name `file`.
std::string DumpMlir(const ir::Program& program, const Source& file,
                     bool locations = false);

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_DUMP_H_
