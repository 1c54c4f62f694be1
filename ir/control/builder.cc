#include "ir/control/builder.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/control/finish/finish.h"
#include "ir/control/finish/recording.h"
#include "ir/control/sizes.h"
#include "ir/control/validate.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

using control::Event;
using control::Recording;

void Expect(Recording& recording, bool holds, absl::string_view rule) {
  if (!holds) recording.mistake.Update(absl::InvalidArgumentError(rule));
}

void ExpectScalar(Recording& recording, ValueId value, DType dtype) {
  Expect(recording, recording.values.type(value) == Type{dtype, {}},
         dtype == DType::kBool ? "a condition must be a boolean scalar"
                               : "an index or a bound must be an i64 scalar");
}

bool ExpectLabel(Recording& recording, Label label) {
  const bool exists = label >= 0 && label < std::ssize(recording.has_phis);
  Expect(recording, exists, "there is no such label");
  return exists;
}

bool ExpectWindow(Recording& recording, ValueId array, const Window& window,
                  bool is_written) {
  for (const Shift& shift : window.shifts) {
    ExpectScalar(recording, shift.index, DType::kI64);
  }
  const absl::Status status =
      CheckWindow(window, recording.values.type(array), is_written);
  recording.mistake.Update(status);
  return status.ok();
}

void Record(Recording& recording, Event event) {
  event.position = recording.position;
  event.time = recording.values.size();
  recording.events.push_back(std::move(event));
}

ProcedureBuilder::Edge NewEdge(Recording& recording, Label label) {
  recording.edges.push_back({label});
  return recording.edges.size() - 1;
}

// Only an extent that depends on a phi of the same label may differ.
bool CanFeed(const control::Values& values, ValueId phi, const Type& type) {
  const auto is_own = [&](const Symbol& symbol) {
    return values.IsFedWith(symbol, phi);
  };
  const auto takes = [&](Extent own, Extent fed) {
    return own == fed || std::ranges::any_of(SymbolsOf(own), is_own);
  };
  return type.dtype == values.type(phi).dtype &&
         std::ranges::equal(values.type(phi).shape, type.shape, takes);
}

}  // namespace

ProcedureBuilder::ProcedureBuilder(Builder& values)
    : values_(values), recording_(std::make_unique<Recording>(values)) {}

ProcedureBuilder::~ProcedureBuilder() = default;

void ProcedureBuilder::set_position(Position position) {
  recording_->position = position;
}

void ProcedureBuilder::BeginIf(ValueId condition) {
  ExpectScalar(*recording_, condition, DType::kBool);
  Record(*recording_, {Event::kBeginIf, {condition}});
}

void ProcedureBuilder::Else() { Record(*recording_, {Event::kElse}); }

ProcedureBuilder::LoopStart ProcedureBuilder::BeginLoop() {
  const Label label = NewLabel();
  const Edge entry = NewEdge(*recording_, label);
  Record(*recording_, {Event::kBeginLoop, {}, label, entry});
  return {label, entry, control::kNone};
}

ProcedureBuilder::LoopStart ProcedureBuilder::BeginFor(ValueId start,
                                                       ValueId stop,
                                                       ValueId step) {
  LoopStart loop = BeginLoop();
  loop.counter =
      recording_->values.AddCounter(loop.label, {recording_->position});
  Event& event = recording_->events.back();
  event.operands = {start, stop, step};
  event.counter = loop.counter;
  for (const ValueId bound : event.operands) {
    ExpectScalar(*recording_, bound, DType::kI64);
  }
  return loop;
}

void ProcedureBuilder::End() { Record(*recording_, {Event::kEnd}); }

Label ProcedureBuilder::NewLabel() {
  recording_->has_phis.push_back(false);
  return recording_->has_phis.size() - 1;
}

ProcedureBuilder::Edge ProcedureBuilder::Jump(Label label) {
  ExpectLabel(*recording_, label);
  const Edge edge = NewEdge(*recording_, label);
  Record(*recording_, {Event::kJump, {}, label, edge});
  return edge;
}

void ProcedureBuilder::Bind(Label label) {
  ExpectLabel(*recording_, label);
  Record(*recording_, {Event::kBind, {}, label});
}

ValueId ProcedureBuilder::AddPhi(Label label, const Type& type,
                                 absl::string_view name) {
  if (ExpectLabel(*recording_, label)) recording_->has_phis[label] = true;
  return recording_->values.AddPhi(label, type,
                                   {recording_->position, std::string(name)});
}

void ProcedureBuilder::Feed(Edge edge, ValueId phi, ValueId value) {
  const control::Values& values = recording_->values;
  const bool fits = edge >= 0 && edge < std::ssize(recording_->edges) &&
                    values.kind(phi) == control::Kind::kPhi &&
                    values.label(phi) == recording_->edges[edge].label &&
                    CanFeed(values, phi, values.type(value));
  Expect(*recording_, fits,
         "an edge feeds only its label's phis, with values of their types");
  if (fits) recording_->edges[edge].feeds[phi] = value;
}

void ProcedureBuilder::FeedSize(Edge edge, Extent size, Extent value) {
  control::Values& values = recording_->values;
  const std::optional<Symbol> symbol = size.AsSymbol();
  const ValueId phi = symbol ? values.definition(*symbol) : control::kNone;
  Expect(*recording_, phi != control::kNone, "only a phi's symbol can be fed");
  if (phi != control::kNone) Feed(edge, phi, values.ValueOf(value));
}

Extent ProcedureBuilder::AddSize(ValueId value, int64_t typical, int64_t least,
                                 absl::string_view name) {
  const bool is_size = values_.type(value) == Type{DType::kI64, {}};
  Expect(*recording_, is_size && least >= 0,
         "a size must be an i64 scalar that is not negative");
  if (!is_size) return 0;
  least = std::max<int64_t>(least, 0);
  return recording_->values.AddSize(value, {.least = least,
                                            .typical = std::max(typical, least),
                                            .name = std::string(name)});
}

// The slice starts at a symbol that is always zero, and whose computation fails
// unless the slice fits. So the slice can be computed nowhere else.
ValueId ProcedureBuilder::Conform(ValueId x, const Shape& shape) {
  const Type type = values_.type(x);
  if (type.shape == shape) return x;
  const bool is_sane =
      type.shape.size() == shape.size() && CheckShape(shape).ok();
  Expect(*recording_, is_sane, "an array conforms only to a shape of its rank");
  if (!is_sane) return x;
  control::Values& values = recording_->values;
  Slice slice = {Shape(shape.size(), 0), Dims(shape.size(), 1), shape};
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (SurelyAtMost(shape[axis], type.shape[axis])) continue;
    Extent places = type.shape[axis] - shape[axis] + 1;
    if (SurelyLess(places, 0)) places = 0;
    const ValueId zero = values.ValueOf(0);
    const ValueId start =
        Read(zero, {.shifts = {{.index = zero,
                                .extent = places,
                                .wraps = false,
                                .axis = axis,
                                .position = recording_->position}}});
    Require(start);
    slice.start[axis] = AddSize(start, /*typical=*/0);
  }
  const absl::StatusOr<ValueId> sliced =
      values_.Add(std::move(slice), {x}, {recording_->position});
  // What is sure not to fit has failed by now.
  return sliced.ok() ? *sliced : Unset({type.dtype, shape});
}

ValueId ProcedureBuilder::Read(ValueId array, const Window& window) {
  if (!ExpectWindow(*recording_, array, window, /*is_written=*/false)) {
    const bool has_shape = CheckShape(window.view.shape).ok();
    return Unset(
        {values_.type(array).dtype, has_shape ? window.view.shape : Shape()});
  }
  return recording_->values.Read(array, window, {recording_->position});
}

ValueId ProcedureBuilder::Write(ValueId array, const Window& window,
                                ValueId elements) {
  Expect(*recording_,
         values_.type(elements) ==
             Type{values_.type(array).dtype, window.view.shape},
         "what is written must have the type of its window");
  if (!ExpectWindow(*recording_, array, window, /*is_written=*/true)) {
    return array;
  }
  return recording_->values.Write(array, window, elements,
                                  {recording_->position});
}

ValueId ProcedureBuilder::Unset(const Type& type) {
  return recording_->values.Unset(type);
}

void ProcedureBuilder::Require(ValueId value) {
  Record(*recording_, {Event::kRequire, {value}});
}

void ProcedureBuilder::Postpone(ValueId value) {
  recording_->postponed.insert(value);
  for (Event& event : recording_->events) {
    if (event.kind == Event::kRequire && event.operands == ValueIds{value})
      event.operands.clear();
  }
}

void ProcedureBuilder::Fail(absl::StatusCode code, std::string message) {
  Record(*recording_,
         {.kind = Event::kFail, .failure = {code, std::move(message)}});
}

ProcedureBuilder::Mark ProcedureBuilder::mark() const {
  recording_->marks.emplace_back(recording_->events.size(), values_.size());
  return recording_->marks.size() - 1;
}

void ProcedureBuilder::Rewind(Mark mark) {
  Recording& recording = *recording_;
  const bool is_behind =
      mark >= 0 && mark < std::ssize(recording.marks) &&
      recording.marks[mark].first <= std::ssize(recording.events);
  Expect(recording, is_behind, "there is no such mark to go back to");
  if (!is_behind) return;
  auto [num_events, first] = recording.marks[mark];
  recording.events.resize(num_events);
  while (!recording.rewound.empty() &&
         recording.rewound.back().second >= first) {
    first = std::min(first, recording.rewound.back().first);
    recording.rewound.pop_back();
  }
  recording.rewound.emplace_back(first, values_.size());
}

absl::StatusOr<Procedure> ProcedureBuilder::Finish(
    absl::Span<const ValueId> outputs, int num_printed) const {
  YOLK_ASSIGN_OR_RETURN(control::Steps steps, control::Nest(*recording_));
  Program straight = values_.Finish(outputs, num_printed);
  if (steps.empty() && std::ranges::none_of(straight.nodes, IsOpaque) &&
      SymbolsOf(straight).empty()) {
    return Procedure::Of(std::move(straight));
  }
  const auto parameter_of = [&](ValueId value) {
    const auto* input = values_.node(value).As<Input>();
    return input != nullptr && input->index >= 0 ? input->index
                                                 : control::kNone;
  };
  return control::Finish(*recording_, std::move(steps), outputs, num_printed,
                         {std::move(straight.parameters), parameter_of});
}

}  // namespace yolk::ir
