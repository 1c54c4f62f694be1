// The text of MLIR's Toy dialect.

#ifndef YOLK_FRONTEND_MLIR_WRITER_H_
#define YOLK_FRONTEND_MLIR_WRITER_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/tensor.h"
#include "ir/type.h"
#include "support/position.h"
#include "support/source.h"

namespace yolk::frontend::mlir {

struct Value {
  std::string name;  // "%0".
  std::string type;  // Empty if there is no value.
  bool is_literal = false;
};

// "tensor<?x3xf64>" and "tensor<*xf64>".
std::string TensorType(const ir::Type& type);
std::string UnrankedType(ir::DType dtype);

// Nullopt if `type` is no tensor's.
std::optional<ir::DType> ElementType(absl::string_view type);

// A string attribute.
std::string Quoted(absl::string_view text);

// "dense<...> : TYPE". `elements` has the shape of `type`, or one element.
std::string DenseAttribute(const ir::Tensor& elements, const ir::Type& type);

// Writes one function, an operation at a time.
class FunctionWriter {
 public:
  // `located` is the file that locations name, or null for no locations.
  explicit FunctionWriter(const Source* located) : located_(located) {}

  // Where the operations from now on come from.
  void set_position(Position position) { position_ = position; }

  Value AddArgument(std::string type);

  // An operation that reads `text`. It has a result unless `type` is empty.
  Value Custom(absl::string_view text, std::string type);
  // "toy.NAME"(OPERANDS) {ATTRIBUTES} : (TYPES) -> TYPE
  Value Generic(absl::string_view name, absl::Span<const Value> operands,
                absl::string_view attributes, std::string type);
  // In the dialect's own syntax if it has the function, which is named as in
  // Toy source.
  Value Apply(absl::string_view function, absl::Span<const Value> operands,
              std::string type);
  Value Call(absl::string_view callee, absl::Span<const Value> operands,
             std::string type);

  // Ends the function with a return, and gives its text.
  std::string Finish(absl::string_view name, Position position,
                     absl::Span<const Value> results) &&;

 private:
  std::string Location() const;

  const Source* located_;
  Position position_;
  std::vector<std::string> arguments_;
  std::string body_;
  int next_value_ = 0;
};

}  // namespace yolk::frontend::mlir

#endif  // YOLK_FRONTEND_MLIR_WRITER_H_
