// The cotangents that a backward pass has gathered so far, on one path.
// Internal.

#ifndef YOLK_IR_CONTROL_ADJOINT_COTANGENTS_H_
#define YOLK_IR_CONTROL_ADJOINT_COTANGENTS_H_

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "ir/control/adjoint/replay.h"
#include "ir/control/builder.h"
#include "ir/derivative/cotangent.h"

namespace yolk::ir::adjoint {

class Carrier;

// Its keys are values of the differentiated function.
class Cotangents {
 public:
  // For the whole function, whose result has the shape `batch`.
  Cotangents(derivative::Emitter& emitter, ProcedureBuilder& control,
             Primals& primals, Shape batch)
      : emitter_(emitter),
        control_(control),
        primals_(primals),
        batch_(std::move(batch)) {}
  // For a path through a construct. What belongs to `carrier` goes on from what
  // it was before, so an array's is added to in place.
  Cotangents(const Cotangents& outer, Primals& primals, Carrier& carrier);

  Primals& primals() const { return primals_; }
  const Shape& batch() const { return batch_; }
  Type TypeOf(ValueId key) const;  // With the batch.
  // `window` of `key`, as one of its cotangent.
  Window Batched(Window window, ValueId key) const;
  ValueId Zeros(const Type& type) const;

  bool Has(ValueId key) const;
  std::vector<ValueId> keys() const;

  void Add(ValueId key, const derivative::Cotangent& share);
  void Add(ValueId key, ValueId share);
  // `window` is of the cotangent.
  void AddAt(ValueId key, const Window& window, ValueId share);
  // These leave zero in its place.
  derivative::Cotangent Take(ValueId key);
  ValueId TakeArray(ValueId key) { return Take(key).Evaluate().id(); }

 private:
  struct Entry {
    derivative::Cotangent whole;
    std::vector<std::pair<Window, ValueId>> parts;
  };

  Entry& At(ValueId key);

  derivative::Emitter& emitter_;
  ProcedureBuilder& control_;
  Primals& primals_;
  const Shape batch_;
  Carrier* carrier_ = nullptr;
  absl::btree_map<ValueId, Entry> entries_;
};

// Brings cotangents through the backward pass of a loop or a block, by phis.
class Carrier {
 public:
  // `entry` is given for a loop. It carries those of the values that are from
  // outside.
  Carrier(Cotangents& outer, ProcedureBuilder& control, Label label,
          std::optional<ProcedureBuilder::Edge> entry,
          std::function<bool(ValueId)> is_outside)
      : outer_(outer),
        control_(control),
        label_(label),
        entry_(entry),
        is_outside_(std::move(is_outside)) {}

  bool IsOutside(ValueId key) const { return is_outside_(key); }
  // What it is at the start of a path. Nullopt is zero. Any key that has been
  // asked for is carried.
  std::optional<ValueId> Start(ValueId key);
  // Ends a path, with a jump.
  void Arrive(Cotangents& path);
  // Hands back to the outer cotangents. Call it after all paths.
  void Close();

 private:
  struct Carried {
    ValueId phi;
    std::optional<ValueId> start;
  };
  struct Arrival {
    ProcedureBuilder::Edge edge;
    absl::btree_map<ValueId, ValueId> arrays;  // By key.
  };

  Cotangents& outer_;
  ProcedureBuilder& control_;
  const Label label_;
  const std::optional<ProcedureBuilder::Edge> entry_;
  const std::function<bool(ValueId)> is_outside_;
  absl::btree_map<ValueId, Carried> carried_;
  std::vector<Arrival> arrivals_;
};

}  // namespace yolk::ir::adjoint

#endif  // YOLK_IR_CONTROL_ADJOINT_COTANGENTS_H_
