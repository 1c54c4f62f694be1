// Any bytes give a diagnostic or a program. A program can be dumped, and its
// printed form reads back with the same signature and, where every operation is
// exact in any order, the same values.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/match.h"
#include "frontend/dump.h"
#include "frontend/frontend.h"
#include "frontend/session.h"
#include "ir/control/interpreter.h"
#include "ir/control/sizes.h"
#include "ir/control/text/printer.h"
#include "ir/control/validate.h"
#include "ir/failure.h"
#include "ir/interpreter.h"
#include "ir/printer.h"
#include "support/check.h"
#include "support/source.h"
#include "tests/fuzz/small.h"

namespace yolk {
namespace {

bool IsDiagnostic(const absl::Status& status) {
  return absl::StrContains(status.message(), ": error: ");
}

using Tensors = std::vector<ir::Tensor>;

// The printer may write a contraction with its terms in another order, and the
// sign of a NaN constant is lost, which copysign can reveal.
bool ReadsBackExactly(const ir::Program& program) {
  for (const ir::Node& node : program.nodes) {
    if (node.As<ir::Contract>() || ir::Name(node.op) == "copysign")
      return false;
  }
  return true;
}

void CheckSameValues(const Tensors& a, const Tensors& b) {
  for (size_t k = 0; k < a.size(); ++k) {
    for (int64_t i = 0; i < a[k].size(); ++i) {
      YOLK_CHECK(a[k].Get(i) == b[k].Get(i) ||
                 (std::isnan(a[k].Get(i)) && std::isnan(b[k].Get(i))));
    }
  }
}

void CheckReadsBack(const ir::Program& program) {
  const absl::StatusOr<ir::Program> again =
      frontend::LowerText(ir::ToToy(program));
  YOLK_CHECK(again.ok());
  YOLK_CHECK(again->num_printed == program.num_printed);
  YOLK_CHECK(again->outputs.size() == program.outputs.size());
  for (size_t i = 0; i < program.outputs.size(); ++i) {
    YOLK_CHECK(again->type(again->outputs[i]) ==
               program.type(program.outputs[i]));
    YOLK_CHECK(!ir::ToToyExpression(program, program.outputs[i]).empty());
  }
  if (IsSmall(program) && ReadsBackExactly(program)) {
    // An index may be out of range, or a matrix singular.
    const absl::StatusOr<Tensors> want = RunOnCounts(program);
    if (want.ok()) CheckSameValues(*want, RunOnCounts(*again).value());
  }
}

void CheckControl(const ir::Procedure& procedure) {
  YOLK_CHECK(ir::Validate(procedure).ok());
  if (!IsSmall(procedure) && ir::SymbolsOf(procedure).empty()) return;
  YOLK_CHECK(
      frontend::Parse(*Source::Decode("printed.toy", ir::ToToy(procedure)))
          .ok());
}

void TryAsFile(const Source& source) {
  frontend::DumpAst(source).IgnoreError();
  const absl::StatusOr<frontend::Module> module = frontend::Parse(source);
  if (!module.ok()) return YOLK_CHECK(IsDiagnostic(module.status()));
  const absl::StatusOr<std::string> dump =
      frontend::DumpMlir(*module, /*locations=*/true);
  YOLK_CHECK(dump.ok() || IsDiagnostic(dump.status()));

  const absl::StatusOr<frontend::Lowered> lowered = frontend::Lower(*module);
  if (!lowered.ok()) return YOLK_CHECK(IsDiagnostic(lowered.status()));
  const ir::Program* program = lowered->procedure.AsProgram();
  if (program == nullptr) return CheckControl(lowered->procedure);
  if (program->nodes.size() > kMaxNodes) return;
  YOLK_CHECK(!frontend::DumpMlir(*program, source).empty());
  CheckReadsBack(*program);
}

// Twice, so that every name is defined anew.
void TryAsSession(const Source& source) {
  const auto evaluate = [](const frontend::Session::LoweredStatement& statement)
      -> absl::StatusOr<Tensors> {
    return RunBriefly(statement.lowered.procedure, statement.inputs);
  };
  frontend::Session session;
  for (int round = 0; round < 2; ++round) {
    const absl::Status status = session.Execute(source, evaluate);
    YOLK_CHECK(status.ok() || absl::IsCancelled(status) ||
               IsDiagnostic(status) || ir::PositionOfFailure(status));
  }
}

}  // namespace
}  // namespace yolk

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::StatusOr<yolk::Source> source = yolk::Source::Decode(
      "fuzz.toy", {reinterpret_cast<const char*>(data), size});
  if (!source.ok()) return 0;
  yolk::TryAsFile(*source);
  yolk::TryAsSession(*source);
  return 0;
}
