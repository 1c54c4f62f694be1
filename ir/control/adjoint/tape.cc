#include "ir/control/adjoint/tape.h"

#include <algorithm>
#include <optional>
#include <variant>

#include "ir/axes.h"
#include "ir/control/sizes.h"
#include "ir/view.h"

namespace yolk::ir::adjoint {
namespace {

// What a loop with no branch or inner loop feeds `phi` for its next turn.
std::optional<ValueId> NextOf(const Step& loop, ValueId phi) {
  const auto is_test = [](const Step& step) {
    const auto only_fails = [](const Steps& arm) {
      return std::ranges::all_of(arm, [](const Step& inner) {
        return inner.kind == Step::kFail || inner.kind == Step::kRequire;
      });
    };
    return step.kind == Step::kRequire ||
           (step.kind == Step::kIf && only_fails(step.body) &&
            only_fails(step.otherwise));
  };
  const Steps& body = loop.body;
  if (body.empty() || !std::all_of(body.begin(), body.end() - 1, is_test))
    return std::nullopt;
  const std::vector<control::Feed>& feeds = body.back().feeds;
  const auto feed = std::ranges::find(feeds, phi, &control::Feed::phi);
  return feed == feeds.end() ? std::nullopt : std::optional(feed->value);
}

std::optional<Window> WindowWrittenBy(ValueId x,
                                      const control::Values& values) {
  if (values.kind(x) == Kind::kWrite) return values.window(x);
  if (!values.node(x).As<Update>()) return std::nullopt;
  return Window{std::get<form::Overwrite>(values.builder().form(x)).window};
}

// The writes that lead from `phi` to its next value, the last one first. None
// unless there is nothing else, and they leave most of it as it is.
std::vector<ValueId> SmallWrites(const Step& loop, ValueId phi,
                                 const Region& region,
                                 const control::Values& values) {
  std::vector<ValueId> writes;
  int64_t elements = 0;
  const std::optional<ValueId> next = NextOf(loop, phi);
  for (ValueId x = next.value_or(phi); x != phi; x = values.operands(x)[0]) {
    const std::optional<Window> window = WindowWrittenBy(x, values);
    if (!window ||
        std::ranges::any_of(SymbolsOf(*window), [&](const Symbol& size) {
          return region.ChangesIn(values.definition(size), loop);
        })) {
      return {};
    }
    elements += TypicalElements(window->view.shape);
    writes.push_back(x);
  }
  return 2 * elements < values.type(phi).elements() ? writes
                                                    : std::vector<ValueId>();
}

}  // namespace

Track::Track(ProcedureBuilder& control, Label loop, const Type& type,
             Extent rows)
    : control_(&control),
      array_(control.AddPhi(loop, {type.dtype, Concat(Shape{rows}, type.shape)},
                            "tape")) {}

Track::Track(ProcedureBuilder& control, Label loop, ValueId value, ValueId row,
             Extent rows)
    : Track(control, loop, Type(control.recording().values.type(value)), rows) {
  FeedLoop(control, array_, kNone, control.Write(array_, RowAt(row), value));
}

Track Track::OfPhi(ProcedureBuilder& control, ValueId phi, ValueId next_row,
                   Extent rows) {
  const control::Recording& recording = control.recording();
  const Label loop = recording.values.label(phi);
  Track track(control, loop, Type(recording.values.type(phi)), rows);
  for (const control::Event& event : recording.events) {
    if (event.edge == kNone || event.label != loop) continue;
    const bool is_entry = event.kind == control::Event::kBeginLoop;
    ValueId array =
        is_entry ? control.Unset(Type(recording.values.type(track.array_)))
                 : track.array_;
    const auto& feeds = recording.edges[event.edge].feeds;
    if (const auto feed = feeds.find(phi); feed != feeds.end()) {
      array = control.Write(
          array, track.RowAt(is_entry ? Integer(control, 0) : next_row),
          feed->second);
    }
    control.Feed(event.edge, track.array_, array);
  }
  return track;
}

ValueId Track::Load(ValueId row) const {
  return control_->Read(array_, RowAt(row));
}

Window Track::RowAt(ValueId row) const {
  const Shape all = control_->recording().values.type(array_).shape;
  const Shape shape(all.begin() + 1, all.end());
  return {View::Dense(shape),
          {{.index = row,
            .stride = NumElements(shape),
            .extent = all[0],
            .wraps = false}}};
}

int64_t Tape::BytesPerTurn(const Step& loop, const Region& region,
                           const control::Values& values) {
  int64_t bytes = 0;
  for (const ValueId phi : region.PhisOf(loop)) {
    if (SmallWrites(loop, phi, region, values).empty())
      bytes += values.type(phi).bytes();
  }
  return bytes;
}

Tape::Tape(const Step& loop, const Region& region, ProcedureBuilder& control,
           Primals& primals, Extent rows)
    : loop_(loop),
      region_(region),
      control_(control),
      values_(control.recording().values) {
  const auto [label, turn] = primals.RunOf(loop);
  const ValueId next_turn =
      Apply(control, Function::kAdd, turn, Integer(control, 1));
  const auto track = [&](ValueId x) {
    return Track(control, label, x, turn, rows);
  };
  for (const ValueId phi : region.PhisOf(loop)) {
    Undone undone = {phi, primals(phi)};
    for (const ValueId write : SmallWrites(loop, phi, region, values_)) {
      const Window window = values_.kind(write) == Kind::kWrite
                                ? primals.WindowOf(write)
                                : *WindowWrittenBy(primals(write), values_);
      const ValueId before = primals(values_.operands(write)[0]);
      Overwrite overwrite = {
          write, window, {}, track(control.Read(before, window))};
      for (const Shift& shift : window.shifts)
        overwrite.indices.push_back(track(shift.index));
      undone.overwrites.push_back(std::move(overwrite));
    }
    if (undone.overwrites.empty()) {
      saved_.emplace_back(phi,
                          Track::OfPhi(control, undone.last, next_turn, rows));
    } else {
      undone_.push_back(std::move(undone));
    }
  }
}

void Tape::Restore(ValueId turn, const ProcedureBuilder::LoopStart& backwards,
                   Primals& primals) {
  const ValueId next_turn =
      Apply(control_, Function::kAdd, turn, Integer(control_, 1));
  for (const auto& [phi, track] : saved_) {
    primals.Bind(phi, track.Load(turn));
    if (const auto next = NextOf(loop_, phi))
      BindResult(*next, track.Load(next_turn), primals);
  }
  for (Undone& array : undone_) {
    array.carried = control_.AddPhi(backwards.label, values_.type(array.last));
    array.earlier = array.carried;
    for (const auto& [write, written, indices, old_elements] :
         array.overwrites) {
      Window window = written;
      for (size_t i = 0; i < indices.size(); ++i)
        window.shifts[i].index = indices[i].Load(turn);
      primals.Bind(write, array.earlier);
      BindResult(values_.operands(write)[1],
                 control_.Read(array.earlier, window), primals);
      array.earlier =
          control_.Write(array.earlier, window, old_elements.Load(turn));
    }
    primals.Bind(array.phi, array.earlier);
  }
}

void Tape::BindResult(ValueId value, ValueId saved, Primals& primals) const {
  const Kind kind = values_.kind(value);
  if ((kind == Kind::kOperation || kind == Kind::kWrite) &&
      IsFloat(values_.type(value).dtype) && values_.type(value).rank() > 0 &&
      region_.ChangesIn(value, loop_)) {
    primals.Bind(value, saved);
  }
}

void Tape::Close() {
  for (const Undone& array : undone_)
    FeedLoop(control_, array.carried, array.last, array.earlier);
}

}  // namespace yolk::ir::adjoint
