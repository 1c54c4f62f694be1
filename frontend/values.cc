#include "frontend/values.h"

#include <set>

#include "absl/strings/str_cat.h"

namespace yolk::frontend {
namespace {

constexpr int kMaxWarnings = 20;
constexpr int kMaxCallNotes = 8;

}  // namespace

Value Structs::Make(Values fields) {
  all_.push_back(std::move(fields));
  return {.form = Value::Form::kStruct,
          .index = static_cast<int>(all_.size()) - 1};
}

Value Structs::Get(Value whole, absl::Span<const int> path) const {
  for (const int field : path) {
    if (!whole.is_fault()) whole = fields(whole)[field];
  }
  return whole;
}

Value Structs::With(const Value& whole, absl::Span<const int> path,
                    const Value& part) {
  if (path.empty()) return part;
  if (whole.is_fault()) return whole;
  Values changed = fields(whole);
  changed[path[0]] = With(changed[path[0]], path.subspan(1), part);
  return Make(std::move(changed));
}

Value Structs::MapTensors(const Value& value,
                          absl::FunctionRef<Value(TensorValue)> change) {
  if (value.is_tensor()) return change(value.tensor);
  if (!value.is_struct()) return value;
  Values changed = fields(value);
  for (Value& field : changed) {
    field = MapTensors(field, change);
    if (field.is_fault()) return field;
  }
  return Make(std::move(changed));
}

int Faults::AddCall(const ast::Function& function, Site site) {
  calls_.push_back({&function, site});
  return static_cast<int>(calls_.size()) - 1;
}

Value Faults::Add(Site site, absl::string_view message, bool warns) {
  faults_.push_back({site, std::string(message), warns});
  return {.form = Value::Form::kFault,
          .index = static_cast<int>(faults_.size()) - 1};
}

void Faults::Silence(size_t first) {
  for (size_t i = first; i < faults_.size(); ++i) faults_[i].warns = false;
}

absl::Status Faults::ErrorAt(Site site, absl::string_view message) const {
  return absl::InvalidArgumentError(Format(site, Severity::kError, message));
}

absl::Status Faults::ErrorOf(const Value& fault) const {
  return ErrorAt(faults_[fault.index].site, faults_[fault.index].message);
}

std::vector<std::string> Faults::Warnings() const {
  std::vector<std::string> warnings;
  std::set<Position> reported;
  for (const Fault& fault : faults_) {
    if (warnings.size() == kMaxWarnings) break;
    if (fault.warns && reported.insert(fault.site.position).second) {
      warnings.push_back(Format(fault.site, Severity::kWarning,
                                fault.message + " (the value is never used)"));
    }
  }
  return warnings;
}

// The notes are for the innermost calls and the outermost one.
std::string Faults::Format(Site site, Severity severity,
                           absl::string_view message) const {
  const Call* callee = &calls_[site.call];
  std::string text = FormatDiagnostic(*callee->function->source, site.position,
                                      severity, message);
  for (int depth = 1; callee->site.call >= 0; ++depth) {
    const Call& caller = calls_[callee->site.call];
    if (depth < kMaxCallNotes || caller.site.call < 0) {
      const int skipped = depth - kMaxCallNotes;
      absl::StrAppend(
          &text, "\n",
          FormatDiagnostic(
              *caller.function->source, callee->site.position, Severity::kNote,
              absl::StrCat(
                  skipped > 0 ? Count(skipped, "call") + " further out, " : "",
                  "in the call of ", Quote(callee->function->name))));
    }
    callee = &caller;
  }
  return text;
}

}  // namespace yolk::frontend
