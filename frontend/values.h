// What an expression stands for while a program is inlined.

#ifndef YOLK_FRONTEND_VALUES_H_
#define YOLK_FRONTEND_VALUES_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "frontend/ast.h"
#include "frontend/tensor_builder.h"
#include "support/diagnostic.h"
#include "support/position.h"

namespace yolk::frontend {

struct Value {
  // A fault is what an operation on unfit shapes gives, and what any operation
  // on a fault gives. It is an error only if an output or a condition needs it.
  enum class Form : uint8_t { kNothing, kTensor, kStruct, kFault };

  Form form = Form::kNothing;
  TensorValue tensor;
  int index = 0;           // Among the structs or the faults.
  uint32_t open_axes = 0;  // A bit for each, in a pattern. See Phis.

  static Value Of(TensorValue x) { return {Form::kTensor, x}; }

  bool is_tensor() const { return form == Form::kTensor; }
  bool is_struct() const { return form == Form::kStruct; }
  bool is_fault() const { return form == Form::kFault; }
  bool is_open(int axis) const { return (open_axes >> axis & 1) != 0; }

  bool operator==(const Value&) const = default;
  template <typename H>
  friend H AbslHashValue(H h, const Value& value) {
    return H::combine(std::move(h), value.form, value.tensor, value.index,
                      value.open_axes);
  }
};

using Values = absl::InlinedVector<Value, 3>;

// Holds the fields of every struct value. A struct never changes.
class Structs {
 public:
  Value Make(Values fields);
  const Values& fields(const Value& value) const { return all_[value.index]; }

  // The field at `path`, and a copy of `whole` with another in its place.
  Value Get(Value whole, absl::Span<const int> path) const;
  Value With(const Value& whole, absl::Span<const int> path, const Value& part);

  // `value`, with what `change` makes of each tensor in it, in order. A fault
  // in any part is the fault of the whole.
  Value MapTensors(const Value& value,
                   absl::FunctionRef<Value(TensorValue)> change);

 private:
  std::deque<Values> all_;  // References to them last.
};

// A position in one inlined call.
struct Site {
  int call;  // From Faults::AddCall.
  Position position;
};

// Holds every fault, and makes diagnostics with notes for the calls that led
// to them.
class Faults {
 public:
  // Records a call of `function`. That of the entry has a `site.call` of -1.
  int AddCall(const ast::Function& function, Site site);
  Site SiteOfCall(int call) const { return calls_[call].site; }

  // One that `warns` is reported even if nothing needs it.
  Value Add(Site site, absl::string_view message, bool warns = true);
  size_t size() const { return faults_.size(); }
  // Keeps the faults from number `first` on out of the warnings.
  void Silence(size_t first);

  absl::Status ErrorAt(Site site, absl::string_view message) const;
  absl::Status ErrorOf(const Value& fault) const;
  // For when the outputs are known to be sound, so every fault is in dead code.
  std::vector<std::string> Warnings() const;

 private:
  struct Call {
    const ast::Function* function;
    Site site;
  };

  struct Fault {
    Site site;
    std::string message;
    bool warns;
  };

  std::string Format(Site site, Severity severity,
                     absl::string_view message) const;

  std::vector<Call> calls_;
  std::vector<Fault> faults_;
};

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_VALUES_H_
