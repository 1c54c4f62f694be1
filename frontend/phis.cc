#include "frontend/phis.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontend/limits.h"
#include "ir/numpy/extents.h"
#include "support/diagnostic.h"

namespace yolk::frontend {

using ir::DType;
using ir::numpy::Refuse;

Values Phis::Fields(absl::Span<const Value> values, int which) const {
  Values fields;
  for (const Value& value : values) {
    fields.push_back(structs_.fields(value)[which]);
  }
  return fields;
}

Value Phis::Common(absl::Span<const Value> values, absl::string_view name,
                   Site site) {
  const auto* fault = std::ranges::find_if(values, &Value::is_fault);
  if (fault != values.end()) return *fault;
  if (values[0].is_struct()) {
    Values fields = structs_.fields(values[0]);
    for (size_t i = 0; i < fields.size(); ++i) {
      fields[i] = Common(Fields(values, i), name, site);
    }
    return structs_.Make(fields);
  }
  if (!values[0].is_tensor()) return {};
  const absl::StatusOr<Value> common = CommonTensor(values);
  if (common.ok()) return *common;
  return faults_.Add(site,
                     absl::StrCat(name.empty() ? "the result" : Quote(name),
                                  common.status().message()),
                     /*warns=*/false);
}

TensorValue Phis::MostSettled(absl::Span<const Value> values) {
  TensorValue most = values[0].tensor;
  for (const Value& value : values) {
    if (value.tensor.typing > most.typing) most = value.tensor;
  }
  if (!most.is_literal()) return most;
  for (const Value& value : values) {
    if (!tensors_.IsWhole(value.tensor)) return {most.id, Typing::kFloat};
  }
  // f64 would round these.
  for (const Value& value : values) {
    if (value.tensor.exact) return {*value.tensor.exact};
  }
  return {.id = most.id, .typing = most.typing, .varies = true};
}

absl::StatusOr<Value> Phis::CommonTensor(absl::Span<const Value> values) {
  Value common = Value::Of(MostSettled(values));
  const ir::Type type = tensors_.arrays().type(common.tensor.id);
  for (const Value& value : values) {
    const TensorValue& x = value.tensor;
    const ir::Type own = tensors_.arrays().type(x.id);
    const auto refuse = [&](absl::string_view hint) {
      return Refuse(" is ", ToString(own), " on one path to here and ",
                    ToString(type), " on another; ", hint);
    };
    if (own.shape != type.shape &&
        (own.rank() != type.rank() || !tensors_.UseSizes().ok())) {
      return refuse("give it one shape, as in 'var x<3> = 0'");
    }
    for (int axis = 0; axis < own.rank(); ++axis) {
      if (own.shape[axis] != type.shape[axis]) common.open_axes |= 1U << axis;
    }
    const bool adapts = IsFloat(type.dtype)
                            ? x.typing != Typing::kFixed
                            : tensors_.Fits(x, type.dtype) ||
                                  (x.varies && IsInteger(type.dtype));
    if (own.dtype != type.dtype &&
        !(adapts && tensors_.Adapt(x, type.dtype).ok())) {
      return refuse("convert it to one type, as with f64(...)");
    }
  }
  return common;
}

Value Phis::Opened(const Value& pattern,
                   absl::FunctionRef<bool(ir::Extent)> opens) {
  if (pattern.is_struct()) {
    Values fields = structs_.fields(pattern);
    for (Value& field : fields) field = Opened(field, opens);
    return structs_.Make(fields);
  }
  if (!pattern.is_tensor()) return pattern;
  const ir::Shape shape = tensors_.arrays().shape(pattern.tensor.id);
  Value opened = pattern;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (opens(shape[axis])) opened.open_axes |= 1U << axis;
  }
  return opened;
}

Value Phis::ReadyToGrow(const Value& pattern) {
  return Opened(pattern, [&](ir::Extent extent) {
    return extent == 0 && tensors_.UseSizes().ok();
  });
}

Value Phis::Add(ir::Label label, const Value& pattern, absl::string_view name) {
  if (pattern.is_struct()) {
    Values fields = structs_.fields(pattern);
    for (Value& field : fields) field = Add(label, field, name);
    return structs_.Make(fields);
  }
  if (!pattern.is_tensor()) return pattern;
  ir::Type type = tensors_.arrays().type(pattern.tensor.id);
  std::vector<std::pair<int, ir::ValueId>> lengths;
  for (int axis = 0; axis < type.rank(); ++axis) {
    ir::Extent& extent = type.shape[axis];
    if (!pattern.is_open(axis)) continue;
    const std::string length_name =
        name.empty() ? "length" : absl::StrCat(name, "_length");
    lengths.emplace_back(
        axis, procedure_.AddPhi(label, {DType::kI64, {}}, length_name));
    extent = sizes_.OfPhi(lengths.back().second,
                          std::max<int64_t>(extent.typical(), kUsualLength),
                          length_name);
  }
  Value phi = Value::Of(pattern.tensor);
  phi.tensor.id = procedure_.AddPhi(label, type, name);
  for (const auto& [axis, length] : lengths)
    lengths_[{phi.tensor.id, axis}] = length;
  return phi;
}

void Phis::Feed(Edge edge, const Value& phis, const Value& value) {
  if (phis.is_tensor()) {
    const DType dtype = tensors_.arrays().dtype(phis.tensor.id);
    procedure_.Feed(edge, phis.tensor.id, *tensors_.Adapt(value.tensor, dtype));
    const ir::Shape shape = tensors_.arrays().shape(value.tensor.id);
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      const auto length = lengths_.find({phis.tensor.id, axis});
      if (length == lengths_.end()) continue;
      procedure_.Feed(edge, length->second,
                      ir::numpy::ValueOf(tensors_.arrays(), shape[axis]));
    }
  } else if (phis.is_struct()) {
    for (size_t i = 0; i < structs_.fields(phis).size(); ++i) {
      Feed(edge, structs_.fields(phis)[i], structs_.fields(value)[i]);
    }
  }
}

Value Phis::Merge(ir::Label label, absl::Span<const Edge> edges,
                  absl::Span<const Value> values, ir::ValueId first_inner,
                  absl::string_view name, Site site) {
  const Value& first = values[0];
  if (std::ranges::all_of(values, &Value::is_struct)) {
    Values fields = structs_.fields(first);
    for (size_t i = 0; i < fields.size(); ++i) {
      fields[i] =
          Merge(label, edges, Fields(values, i), first_inner, name, site);
    }
    return structs_.Make(fields);
  }
  if (first.is_tensor() &&
      std::ranges::count(values, first) == std::ssize(values) &&
      (first.tensor.id < first_inner ||
       tensors_.arrays().Known(first.tensor.id))) {
    return first;
  }
  const Value pattern = Opened(Common(values, name, site), [&](ir::Extent x) {
    return !sizes_.Predates(x, first_inner);
  });
  const Value phi = Add(label, pattern, name);
  for (size_t i = 0; i < edges.size(); ++i) Feed(edges[i], phi, values[i]);
  return phi;
}

bool Phis::AreAlike(const Value& pattern, const Value& phis) const {
  if (pattern.form != phis.form) return false;
  if (pattern.is_struct()) {
    return std::ranges::equal(
        structs_.fields(pattern), structs_.fields(phis),
        [&](const Value& x, const Value& y) { return AreAlike(x, y); });
  }
  if (!pattern.is_tensor()) return true;
  ir::Type wanted = tensors_.arrays().type(pattern.tensor.id);
  const ir::Type own = tensors_.arrays().type(phis.tensor.id);
  for (int axis = 0; axis < std::min(wanted.rank(), own.rank()); ++axis) {
    if (lengths_.contains({phis.tensor.id, axis})) {
      wanted.shape[axis] = own.shape[axis];
    } else if (pattern.is_open(axis)) {
      return false;
    }
  }
  return pattern.tensor.typing == phis.tensor.typing && wanted == own;
}

std::optional<Value> Phis::FaultIn(const Value& value) const {
  if (value.is_fault()) return value;
  if (!value.is_struct()) return std::nullopt;
  for (const Value& field : structs_.fields(value)) {
    if (const std::optional<Value> fault = FaultIn(field)) return fault;
  }
  return std::nullopt;
}

Value Phis::KeepFaults(const Value& pattern, const Value& earlier) {
  if (earlier.is_fault()) return earlier;
  if (!pattern.is_struct()) return pattern;
  Values fields = structs_.fields(pattern);
  for (size_t i = 0; i < fields.size(); ++i) {
    fields[i] = KeepFaults(fields[i], structs_.fields(earlier)[i]);
  }
  return structs_.Make(fields);
}

}  // namespace yolk::frontend
