#include "backend/plan/flow/printer.h"

#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "backend/plan/printer.h"

namespace yolk::plan::flow {
namespace {

std::string Factor(Extent extent) {
  const std::string text = ir::ToString(extent);
  return extent.terms().size() > 1 ? absl::StrCat("(", text, ")") : text;
}

class Printer {
 public:
  explicit Printer(const Procedure& procedure) : procedure_(procedure) {}

  std::string Run() && {
    Line("target: ", plan::ToString(procedure_.target));
    Line("predicted: ", FormatSeconds(procedure_.seconds),
         ", if each loop of unknown length takes one turn");
    Line("memory: ", procedure_.arena_bytes, " bytes in the arena\n");
    Line("variables");
    for (VariableId id = 0; id < std::ssize(procedure_.variables); ++id)
      Declare(id);
    Line();
    Print(procedure_.body);
    for (const auto [variable, output, is_late] : procedure_.results) {
      Line("result ", output, " is ", Name(variable),
           is_late ? ", whose shape the call decides" : "");
    }
    return std::move(text_);
  }

 private:
  void Line(const auto&... pieces) {
    absl::StrAppend(&text_, indent_, pieces..., "\n");
  }

  void Indented(const auto& what) {
    indent_ += "  ";
    Print(what);
    indent_.resize(indent_.size() - 2);
  }

  std::string Name(VariableId id) const {
    const std::string& name = procedure_.variables[id].name;
    return absl::StrCat(name, "%", id);
  }
  std::string Name(const ir::Bound& bound) const {
    return bound.variable ? Name(*bound.variable)
                          : absl::StrCat(bound.constant);
  }
  std::string Name(const Address& address) const {
    std::vector<std::string> terms;
    if (address.shifts != kNone) {
      for (const ir::Shift& shift :
           leaf_->shifted[address.shifts].window->shifts) {
        terms.push_back(
            absl::StrCat(Factor(shift.stride), " ", Name(shift.index)));
      }
    }
    if (address.offset != 0) terms.push_back(ir::ToString(address.offset));
    if (terms.empty()) return Name(address.variable);
    return absl::StrCat(Name(address.variable), "[",
                        absl::StrJoin(terms, " + "), "]");
  }
  std::string Name(const ir::SizeBinding& size) const {
    return absl::StrCat(ir::ToString(Extent(size.symbol)), " = ",
                        Name(size.variable), " (typically ",
                        size.symbol.typical, ")");
  }
  std::string List(const auto& things) const {
    return absl::StrJoin(things, ", ", [&](std::string* out, const auto& x) {
      out->append(Name(x));
    });
  }

  // Scalars, which are in registers, are left out.
  void Declare(VariableId id) {
    constexpr const char* kHomes[] = {"on the stack", "input ", "result ",
                                      "in the arena at ", "on the heap"};
    const auto& [name, type, home, place] = procedure_.variables[id];
    if (home == Variable::kStack && type.elements() == 1) return;
    Line("  ", Name(id), ir::ToString(type), ": ", kHomes[home],
         home == Variable::kStack || home == Variable::kHeap
             ? ""
             : absl::StrCat(place));
  }

  void Print(const Statements& statements) {
    for (const Statement& statement : statements)
      std::visit([&](const auto& kind) { Print(kind); }, statement.kind);
  }

  void Print(const Leaf& leaf) {
    leaf_ = &leaf;
    if (!leaf.sizes.empty()) Line("with ", List(leaf.sizes));
    for (const Action& action : leaf.actions)
      std::visit([&](const auto& kind) { Print(kind); }, action);
  }

  void Print(const flow::Run& run) {
    Line(List(run.outputs), " = block(", List(run.inputs), ")");
    const std::string steps = FormatSteps(run.plan);
    for (const absl::string_view line :
         absl::StrSplit(steps, '\n', absl::SkipEmpty())) {
      Line("  ", line);
    }
  }

  void Print(const GuardedRun& guarded) {
    Print(guarded.regrouped);
    Line("if a guard fails on ", Name(guarded.readings));
    Indented(guarded.fallback);
  }

  void Print(const Copy& copy) {
    Line(Name(copy.to), " = ", Name(copy.from),
         copy.elements == 1
             ? ""
             : absl::StrCat(", a copy of ", ir::ToString(copy.elements),
                            " elements"));
  }

  void Print(const Reserve& reserve) {
    Line(reserve.keeps ? "grow " : "make room in ", Name(reserve.variable),
         reserve.keeps ? " to " : " for ", ir::ToString(reserve.elements),
         " elements");
  }

  void Print(const Rotate& rotate) {
    Line("rotate the buffers of ", List(rotate.variables));
  }

  void Print(const If& branch) {
    Line("if ", Name(branch.condition));
    Indented(branch.then);
    if (branch.otherwise.empty()) return;
    Line("else");
    Indented(branch.otherwise);
  }

  void Print(const Block& block) {
    Line("L", block.label, ": do");
    Indented(block.body);
  }

  void Print(const Loop& loop) {
    const std::string label =
        loop.label < 0 ? "" : absl::StrCat("L", loop.label, ": ");
    if (const auto& range = loop.range) {
      Line(label, "for ", Name(range->counter), " in range(",
           List(std::vector{range->start, range->stop, range->step}), ")");
    } else {
      Line(label, "repeat");
    }
    Indented(loop.body);
  }

  static void Print(const Poll&) {}
  void Print(const ir::Jump& jump) { Line("jump to the end of L", jump.label); }
  void Print(const ir::Fail& fail) { Line("fail: ", fail.message); }

  const Procedure& procedure_;
  const Leaf* leaf_ = nullptr;  // The one that is being printed.
  std::string indent_;
  std::string text_;
};

}  // namespace

std::string ToString(const Procedure& procedure) {
  return Printer(procedure).Run();
}

}  // namespace yolk::plan::flow
