#include "frontend/phis.h"

#include <algorithm>
#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"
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
  const absl::StatusOr<TensorValue> common = CommonTensor(values);
  if (common.ok()) return Value::Of(*common);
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

absl::StatusOr<TensorValue> Phis::CommonTensor(absl::Span<const Value> values) {
  const TensorValue common = MostSettled(values);
  const ir::Type type = tensors_.arrays().type(common.id);
  for (const Value& value : values) {
    const TensorValue& x = value.tensor;
    const ir::Type own = tensors_.arrays().type(x.id);
    const auto refuse = [&](absl::string_view hint) {
      return Refuse(" is ", ToString(own), " on one path to here and ",
                    ToString(type), " on another; ", hint);
    };
    if (own.shape != type.shape) {
      return refuse("give it one shape, as in 'var x<3> = 0'");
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

Value Phis::Add(ir::Label label, const Value& pattern, absl::string_view name) {
  if (pattern.is_struct()) {
    Values fields = structs_.fields(pattern);
    for (Value& field : fields) field = Add(label, field, name);
    return structs_.Make(fields);
  }
  Value phi = pattern;
  if (pattern.is_tensor()) {
    phi.tensor.id = procedure_.AddPhi(
        label, tensors_.arrays().type(pattern.tensor.id), name);
  }
  return phi;
}

void Phis::Feed(Edge edge, const Value& phis, const Value& value) {
  if (phis.is_tensor()) {
    const DType dtype = tensors_.arrays().dtype(phis.tensor.id);
    procedure_.Feed(edge, phis.tensor.id, *tensors_.Adapt(value.tensor, dtype));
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
  const Value phi = Add(label, Common(values, name, site), name);
  for (size_t i = 0; i < edges.size(); ++i) Feed(edges[i], phi, values[i]);
  return phi;
}

bool Phis::AreAlike(const Value& a, const Value& b) const {
  if (a.form != b.form) return false;
  if (a.is_struct()) {
    return std::ranges::equal(
        structs_.fields(a), structs_.fields(b),
        [&](const Value& x, const Value& y) { return AreAlike(x, y); });
  }
  return !a.is_tensor() || (a.tensor.typing == b.tensor.typing &&
                            tensors_.arrays().type(a.tensor.id) ==
                                tensors_.arrays().type(b.tensor.id));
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
