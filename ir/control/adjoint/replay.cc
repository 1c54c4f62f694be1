#include "ir/control/adjoint/replay.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/control/finish/visit.h"
#include "ir/control/sizes.h"

namespace yolk::ir::adjoint {
namespace {

class Replayer {
 public:
  Replayer(const Step& goal, const Region& region, Primals& primals,
           ProcedureBuilder& control,
           absl::FunctionRef<void(const Step& jump)> arrive)
      : goal_(goal.label),
        region_(region),
        primals_(primals),
        control_(control),
        arrive_(arrive) {}

  // Returns whether control goes on after them.
  bool Add(const Steps& steps) {
    return std::ranges::all_of(steps,
                               [&](const Step& step) { return Add(step); });
  }

 private:
  struct Target {
    Label label;
    ValueId turns = kNone;  // Of a loop.
    bool is_reached = false;
  };

  bool Add(const Step& step) {
    control_.set_position(step.position);
    switch (step.kind) {
      case Step::kIf:
        return AddIf(step);
      case Step::kBlock:
        return AddBlock(step);
      case Step::kLoop:
        return AddLoop(step);
      case Step::kJump:
      case Step::kFail:
        End(step);
        return false;
      case Step::kFailIf:
      case Step::kRequire:
        break;
    }
    return true;
  }

  bool IsWanted(const Step& step) const {
    return step.kind == Step::kJump &&
           (step.label == goal_ || targets_.contains(step.label));
  }

  bool MayBeTaken(const Steps& arm) const {
    bool is_wanted = arm.empty() || (arm.back().kind != Step::kJump &&
                                     arm.back().kind != Step::kFail);
    ForEachStep(arm, [&](const Step& step) { is_wanted |= IsWanted(step); });
    return is_wanted;
  }

  bool AddIf(const Step& step) {
    if (!MayBeTaken(step.body)) return Add(step.otherwise);
    if (!MayBeTaken(step.otherwise)) return Add(step.body);
    control_.BeginIf(primals_(step.operands[0]));
    bool goes_on = Add(step.body);
    control_.Else();
    goes_on |= Add(step.otherwise);
    control_.End();
    return goes_on;
  }

  void Open(const Step& construct, Target target) {
    targets_[construct.label] = target;
    for (const ValueId phi : region_.PhisOf(construct)) {
      primals_.Bind(phi, control_.AddPhi(target.label, primals_.TypeOf(phi)));
    }
  }

  Target Close(const Step& construct) {
    if (Add(construct.body))
      End({.kind = Step::kJump, .label = construct.label});
    return targets_.extract(construct.label).mapped();
  }

  bool AddBlock(const Step& step) {
    Open(step, {control_.NewLabel()});
    const Target target = Close(step);
    control_.Bind(target.label);
    return target.is_reached;
  }

  bool AddLoop(const Step& step) {
    const ValueIds& range = step.operands;
    const auto [label, entry, counter] =
        step.has_range()
            ? control_.BeginFor(primals_(range[0]), primals_(range[1]),
                                primals_(range[2]))
            : control_.BeginLoop();
    if (step.has_range()) primals_.Bind(step.counter, counter);
    const ValueId turns = control_.AddPhi(label, {DType::kI64, {}});
    control_.Feed(entry, turns, Integer(control_, 0));
    primals_.SetRun(step, {label, turns});
    Open(step, {label, turns});
    Feed(entry, step);
    Close(step);
    control_.End();
    return step.has_range();
  }

  void Feed(ProcedureBuilder::Edge edge, const Step& step) {
    for (const auto [phi, value] : step.feeds) {
      control_.Feed(edge, primals_(phi), primals_(value));
    }
  }

  void End(const Step& step) {
    if (!IsWanted(step)) {
      return control_.Fail(
          absl::StatusCode::kInternal,
          "a derivative has taken another path than its function");
    }
    if (step.label == goal_) return arrive_(step);
    Target& target = targets_[step.label];
    target.is_reached = true;
    const ProcedureBuilder::Edge edge = control_.Jump(target.label);
    Feed(edge, step);
    if (target.turns == kNone) return;
    control_.Feed(
        edge, target.turns,
        Apply(control_, Function::kAdd, target.turns, Integer(control_, 1)));
  }

  const Label goal_;
  const Region& region_;
  Primals& primals_;
  ProcedureBuilder& control_;
  absl::FunctionRef<void(const Step& jump)> arrive_;
  absl::flat_hash_map<Label, Target> targets_;  // The open ones.
};

}  // namespace

Primals Primals::Fork() const {
  Primals fork(*control_);
  fork.bound_ = bound_;
  fork.runs_ = runs_;
  return fork;
}

ValueId Primals::operator()(ValueId value) {
  if (bound_.empty()) return value;
  control::VisitNeedsFirst(
      values(), value,
      [&](ValueId x) { return bound_.contains(x) || rebuilt_.contains(x); },
      [&](ValueId x) {
        const ValueId rebuilt = Rebuild(x);
        rebuilt_[x] = rebuilt;
      });
  const auto bound = bound_.find(value);
  return bound != bound_.end() ? bound->second : rebuilt_.at(value);
}

ValueId Primals::Rebuild(ValueId value) {
  if (std::ranges::all_of(values().needs(value),
                          [&](ValueId x) { return (*this)(x) == x; })) {
    return value;
  }
  ValueIds operands = values().operands(value);
  for (ValueId& x : operands) x = (*this)(x);
  Builder& builder = values().builder();
  switch (values().kind(value)) {
    case Kind::kOperation: {
      const Origin origin = values().node(value).origin;
      return builder.IsVariable(value)
                 ? operands[0]
                 : builder.Emit(OpOf(value), operands, origin);
    }
    case Kind::kRead:
      return control_->Read(operands[0], WindowOf(value));
    case Kind::kWrite:
      return control_->Write(operands[0], WindowOf(value), operands[1]);
    case Kind::kUnset:
      return control_->Unset(TypeOf(value));
    default:
      return value;
  }
}

Extent Primals::Resized(Extent extent) {
  if (extent.is_constant()) return extent;
  return Substitute(extent, [&](const Symbol& symbol) {
    return control_->AddSize((*this)(values().definition(symbol)),
                             symbol.typical, symbol.least, symbol.name);
  });
}

Type Primals::TypeOf(ValueId value) {
  Type type = values().type(value);
  for (Extent& extent : type.shape) extent = Resized(extent);
  return type;
}

Op Primals::OpOf(ValueId value) {
  const Op op = values().node(value).op;
  return MapExtents(op, [&](Extent extent) { return Resized(extent); });
}

Window Primals::WindowOf(ValueId value) {
  Window window = MapExtents(values().window(value),
                             [&](Extent extent) { return Resized(extent); });
  for (Shift& shift : window.shifts) shift.index = (*this)(shift.index);
  return window;
}

Primals::Run Primals::RunOf(const Step& loop) {
  if (const auto found = runs_.find(loop.label); found != runs_.end())
    return found->second;
  const ValueId turns = control_->AddPhi(loop.label, {DType::kI64, {}});
  FeedLoop(*control_, turns, Integer(*control_, 0),
           Apply(*control_, Function::kAdd, turns, Integer(*control_, 1)));
  return runs_[loop.label] = {loop.label, turns};
}

void Replay(const Step& construct, const Region& region, Primals& primals,
            ProcedureBuilder& control,
            absl::FunctionRef<void(const Step& jump)> arrive) {
  Replayer(construct, region, primals, control, arrive).Add(construct.body);
}

void FeedLoop(ProcedureBuilder& control, ValueId phi, ValueId first,
              ValueId next) {
  const control::Recording& recording = control.recording();
  for (const control::Event& event : recording.events) {
    if (event.edge == kNone || event.label != recording.values.label(phi))
      continue;
    const ValueId value = event.kind == control::Event::kJump ? next : first;
    if (value != kNone) control.Feed(event.edge, phi, value);
  }
}

ValueId Integer(ProcedureBuilder& control, Extent value) {
  return control.recording().values.ValueOf(value);
}

ValueId Apply(ProcedureBuilder& control, Function function, ValueId a,
              ValueId b) {
  return control.recording().values.builder().Emit(Elementwise{function},
                                                   {a, b});
}

}  // namespace yolk::ir::adjoint
