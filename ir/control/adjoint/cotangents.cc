#include "ir/control/adjoint/cotangents.h"

#include "ir/axes.h"
#include "ir/derivative/value.h"
#include "ir/view.h"

namespace yolk::ir::adjoint {

using derivative::Cotangent;

Cotangents::Cotangents(const Cotangents& outer, Primals& primals,
                       Carrier& carrier)
    : emitter_(outer.emitter_),
      control_(outer.control_),
      primals_(primals),
      batch_(outer.batch_),
      carrier_(&carrier) {}

Type Cotangents::TypeOf(ValueId key) const {
  const Type type = primals_.TypeOf(key);
  return {type.dtype, Concat(batch_, type.shape)};
}

Window Cotangents::Batched(Window window, ValueId key) const {
  Shape strides = View::Dense(TypeOf(key).shape).strides;
  strides.resize(batch_.size());
  window.view.shape = Concat(batch_, window.view.shape);
  window.view.strides = Concat(strides, window.view.strides);
  return window;
}

ValueId Cotangents::Zeros(const Type& type) const {
  return Fill(emitter_, type, 0).id();
}

bool Cotangents::Has(ValueId key) const {
  return entries_.contains(key) ||
         (carrier_ != nullptr && carrier_->IsOutside(key));
}

std::vector<ValueId> Cotangents::keys() const {
  std::vector<ValueId> keys;
  for (const auto& [key, entry] : entries_) keys.push_back(key);
  return keys;
}

Cotangents::Entry& Cotangents::At(ValueId key) {
  if (const auto found = entries_.find(key); found != entries_.end())
    return found->second;
  const std::optional<ValueId> start =
      Has(key) ? carrier_->Start(key) : std::nullopt;
  Cotangent whole = start ? Cotangent::Of({emitter_, *start}, batch_.size())
                          : Cotangent(emitter_, batch_, primals_.TypeOf(key));
  return entries_.emplace(key, Entry{std::move(whole)}).first->second;
}

void Cotangents::Add(ValueId key, const Cotangent& share) {
  if (!share.is_zero()) At(key).whole += share;
}

void Cotangents::Add(ValueId key, ValueId share) {
  Add(key, Cotangent::Of({emitter_, share}, batch_.size()));
}

void Cotangents::AddAt(ValueId key, const Window& window, ValueId share) {
  At(key).parts.emplace_back(window, share);
}

Cotangent Cotangents::Take(ValueId key) {
  Entry& entry = At(key);
  const auto [whole, parts] =
      std::exchange(entry, {entry.whole.ZeroFor(entry.whole.type())});
  if (carrier_ == nullptr || !carrier_->IsOutside(key)) entries_.erase(key);
  if (parts.empty()) return whole;
  ValueId array = whole.Evaluate().id();
  for (const auto& [window, share] : parts) {
    const ValueId sum =
        Apply(control_, Function::kAdd, control_.Read(array, window), share);
    array = control_.Write(array, window, sum);
  }
  return Cotangent::Of({emitter_, array}, batch_.size());
}

std::optional<ValueId> Carrier::Start(ValueId key) {
  if (const auto found = carried_.find(key); found != carried_.end())
    return found->second.start;
  Carried carried = {control_.AddPhi(label_, outer_.TypeOf(key))};
  if (entry_ || outer_.Has(key)) carried.start = outer_.TakeArray(key);
  if (entry_)
    control_.Feed(*entry_, carried.phi,
                  *std::exchange(carried.start, carried.phi));
  return (carried_[key] = carried).start;
}

void Carrier::Arrive(Cotangents& path) {
  Arrival arrival;
  for (const ValueId key : path.keys())
    arrival.arrays[key] = path.TakeArray(key);
  arrival.edge = control_.Jump(label_);
  arrivals_.push_back(std::move(arrival));
}

void Carrier::Close() {
  for (const auto& [key, carried] : carried_) {
    const bool goes_on = IsOutside(key) && carried.start;
    const ValueId untouched =
        goes_on ? *carried.start : outer_.Zeros(outer_.TypeOf(key));
    for (const auto& [edge, arrays] : arrivals_) {
      const auto found = arrays.find(key);
      control_.Feed(edge, carried.phi,
                    found != arrays.end() ? found->second : untouched);
    }
    outer_.Add(key, carried.phi);
  }
}

}  // namespace yolk::ir::adjoint
