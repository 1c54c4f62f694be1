#include "backend/plan/printer.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backend/plan/cost/cost.h"

namespace yolk::plan {
namespace {

std::string AxisName(const Kernel& kernel, int axis) {
  return kernel.IsReduced(axis) ? absl::StrCat("k", axis - kernel.num_free)
                                : absl::StrCat("i", axis);
}

std::string BufferName(const Plan& plan, BufferId id) {
  constexpr const char* kPrefixes[] = {"in", "out", "const", "tmp"};
  const Buffer& buffer = plan.buffers[id];
  if (buffer.space == kYolkPositions) return "position";
  return absl::StrCat(kPrefixes[buffer.space],
                      buffer.space == kYolkArena ? id : buffer.place);
}

std::string Factor(Extent x) {
  return x.terms().size() > 1 ? absl::StrCat("(", ir::ToString(x), ")")
                              : ir::ToString(x);
}

class KernelPrinter {
 public:
  KernelPrinter(const Plan& plan, const Kernel& kernel)
      : plan_(plan), kernel_(kernel), texts_(kernel.exprs.size()) {}

  std::string Print() {
    if (kernel_.routine_call) return PrintRoutine();
    std::string text = absl::StrCat("  ", Kind(), " over ", Domain(), "\n");
    std::vector<int> uses(kernel_.exprs.size(), 0);
    for (const Expr& expr : kernel_.exprs) {
      for (const int operand : expr.operands) ++uses[operand];
    }
    for (size_t i = 0; i < kernel_.exprs.size(); ++i) {
      const Expr& expr = kernel_.exprs[i];
      texts_[i] = Text(expr);
      if (uses[i] > 1 && expr.kind != Expr::kLiteral) {
        absl::StrAppend(&text, "    e", i, " = ", texts_[i], "\n");
        texts_[i] = absl::StrCat("e", i);
      }
    }
    absl::StrAppend(&text, "    ",
                    Element(kernel_.store(), kernel_.store_index), " = ",
                    texts_.back(), "\n");
    if (!kernel_.library_call) absl::StrAppend(&text, "    ", How(), "\n");
    return text;
  }

 private:
  std::string PrintRoutine() const {
    std::vector<std::string> buffers;
    buffers.reserve(kernel_.accesses.size());
    for (const Access& access : kernel_.accesses)
      buffers.push_back(BufferName(plan_, access.buffer));
    const RoutineSchedule& schedule = kernel_.routine_call->schedule;
    std::string how;
    if (schedule.lanes > 0)
      how = absl::StrCat(", generated code of ", schedule.lanes, " lanes");
    if (schedule.tasks > 1)
      absl::StrAppend(&how, ", ", schedule.tasks, " tasks");
    if (kernel_.strip_axis != kNone)
      absl::StrAppend(&how, ", ", kernel_.length(0), " lines per strip");
    const auto loads = buffers.begin() + kernel_.routine_call->num_stores;
    return absl::StrCat("  call runtime", how, "\n    ",
                        absl::StrJoin(buffers.begin(), loads, ", "), " = ",
                        kernel_.routine_call->name, "(",
                        absl::StrJoin(loads, buffers.end(), ", "), ")\n");
  }

  std::string Kind() const {
    const bool f32 = kernel_.exprs.back().dtype == ir::DType::kF32;
    if (const auto& call = kernel_.library_call) {
      constexpr const char* kRoutines[] = {"gemm", "syrk", "add", "multiply"};
      const bool blas = plan_.target.library == Library::kBlas;
      const bool product = kernel_.fold != kNone;
      return absl::StrCat("call ", blas ? "blas (OpenBLAS) " : "dnnl (oneDNN) ",
                          product ? (f32 ? "s" : "d") : "",
                          kRoutines[call->routine]);
    }
    if (kernel_.triangle) {
      return kernel_.triangle->upper ? "generated syrk" : "generated mirror";
    }
    if (kernel_.schedule.product && kernel_.SumsProducts()) {
      return "generated gemm";
    }
    if (kernel_.fold != kNone) return "generated reduction";
    if (kernel_.scans()) return "generated scan";
    if (kernel_.store_index != kNone) return "generated scatter";
    if (kernel_.exprs.size() > 1) return "generated map";
    if (kernel_.Volume(kernel_.exprs[0].axes) <
        kernel_.Volume(kernel_.free_axes())) {
      return "generated broadcast";
    }
    return kernel_.rank() > 1 ? "generated transpose" : "generated copy";
  }

  std::string Domain() const {
    std::vector<std::string> axes;
    axes.reserve(kernel_.rank());
    for (int axis = 0; axis < kernel_.rank(); ++axis) {
      axes.push_back(absl::StrCat(
          AxisName(kernel_, axis), " < ", ir::ToString(kernel_.extents[axis]),
          axis == kernel_.strip_axis ? " per strip" : ""));
    }
    return absl::StrJoin(axes, ", ");
  }

  std::string Element(const Access& access, int index) const {
    std::vector<std::string> terms;
    if (index != kNone)
      terms.push_back(
          absl::StrCat(Factor(access.index_stride), " ", texts_[index]));
    for (const int64_t axis : OutermostFirst(access.strides)) {
      const Extent stride = access.strides[axis];
      terms.push_back(
          absl::StrCat(stride == 1 ? "" : absl::StrCat(Factor(stride), " "),
                       AxisName(kernel_, axis)));
    }
    if (access.offset != 0 || terms.empty())
      terms.push_back(ir::ToString(access.offset));
    return absl::StrCat(BufferName(plan_, access.buffer), "[",
                        absl::StrJoin(terms, " + "), "]");
  }

  std::string Text(const Expr& expr) const {
    if (expr.kind == Expr::kLoad) {
      return Element(kernel_.accesses[expr.access],
                     expr.operands.empty() ? kNone : expr.operands[0]);
    }
    if (expr.kind == Expr::kLiteral) return absl::StrCat(expr.literal->Get(0));
    std::string name(ir::Info(expr.function).name);
    if (expr.kind == Expr::kChoice) {
      name = absl::StrCat("by_", AxisName(kernel_, kernel_.choice_axis));
    } else if (expr.kind != Expr::kApply) {
      name = absl::StrCat(expr.kind == Expr::kScan ? "running_" : "",
                          ir::Reduce{expr.function}.name());
    }
    std::vector<absl::string_view> operands;
    for (const int operand : expr.operands) {
      operands.emplace_back(texts_[operand]);
    }
    if (absl::ascii_isalpha(name[0])) {
      return absl::StrCat(name, "(", absl::StrJoin(operands, ", "), ")");
    }
    return absl::StrCat("(", operands[0], " ", name, " ", operands[1], ")");
  }

  std::string How() const {
    const Schedule& schedule = kernel_.schedule;
    std::string text = "loops";
    for (const Loop& loop : schedule.nest.loops) {
      absl::StrAppend(&text, " ", AxisName(kernel_, loop.axis), "/", loop.step);
    }
    absl::StrAppend(&text, "; ", schedule.lanes, " lanes along ",
                    AxisName(kernel_, schedule.fold_lane_axis));
    for (const Pack& pack : schedule.packs) {
      absl::StrAppend(&text, "; packs ", texts_[pack.expr],
                      pack.twin == kNone ? "" : " for both factors");
    }
    return text;
  }

  const Plan& plan_;
  const Kernel& kernel_;
  std::vector<std::string> texts_;
};

}  // namespace

std::string FormatSeconds(double seconds) {
  return seconds < 1e-4 ? absl::StrFormat("%.2f us", 1e6 * seconds)
                        : absl::StrFormat("%.3f ms", 1e3 * seconds);
}

std::string ToString(const Plan& plan) {
  const Cost cost = Predict(plan);
  std::string text = absl::StrCat(
      "target: ", ToString(plan.target),
      "\npredicted: ", FormatSeconds(cost.seconds), "\nwork: ", cost.flops,
      " operations, and ", cost.bytes, " bytes read and written",
      "\nmemory: ", cost.peak_bytes, " bytes at peak, ", plan.arena_bytes,
      " of them in the arena\n\nbuffers\n");
  for (size_t id = 0; id < plan.buffers.size(); ++id) {
    const Buffer& buffer = plan.buffers[id];
    if (buffer.space == kYolkPositions) continue;
    absl::StrAppend(&text, "  ", BufferName(plan, id), ": ",
                    Factor(buffer.elements), " x ", ir::Name(buffer.dtype));
    if (buffer.space == kYolkArena) {
      absl::StrAppend(
          &text, buffer.elements.is_constant() ? " at " : " in room ",
          buffer.place, buffer.per_strip ? ", reused by each strip" : "");
    }
    text += '\n';
  }
  return text + FormatSteps(plan);
}

std::string FormatSteps(const Plan& plan) {
  std::string text;
  const std::vector<double> seconds = PredictSteps(plan);
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const Step& step = plan.steps[i];
    absl::StrAppend(&text, "\nstep ", i + 1, ": ", FormatSeconds(seconds[i]));
    if (!step.units.is_constant() && !step.share) {
      absl::StrAppend(&text, ", about ", step.strips, " strips");
    } else if (step.strips > 1) {
      absl::StrAppend(&text, ", ", step.strips, " strips");
    }
    if (step.tasks > 1) absl::StrAppend(&text, ", ", step.tasks, " threads");
    text += '\n';
    for (const Kernel& kernel : step.kernels) {
      text += KernelPrinter(plan, kernel).Print();
    }
  }
  return text;
}

}  // namespace yolk::plan
