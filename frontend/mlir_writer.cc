#include "frontend/mlir_writer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "ir/spelling/constants.h"
#include "ir/spelling/operators.h"

namespace yolk::frontend::mlir {
namespace {

// Seven digits if they are exact, else all; bits for what digits cannot say.
std::string Number(double value, ir::DType dtype) {
  const bool single = dtype == ir::DType::kF32;
  if (!std::isfinite(value)) {
    return single
               ? absl::StrFormat(
                     "0x%X", std::bit_cast<uint32_t>(static_cast<float>(value)))
               : absl::StrFormat("0x%X", std::bit_cast<uint64_t>(value));
  }
  std::string text = absl::StrFormat("%e", value);
  double read = 0;
  if (absl::SimpleAtod(text, &read) &&
      (single ? static_cast<float>(read) : read) == value) {
    return text;
  }
  return absl::StrFormat("%#.*g", single ? 9 : 17, value);
}

std::string Element(const ir::Tensor& tensor, int64_t index) {
  const ir::DType dtype = tensor.type().dtype;
  if (IsFloat(dtype)) return Number(tensor.Get(index), dtype);
  if (IsInteger(dtype)) return ir::spelling::IntegerText(tensor, index);
  return tensor.GetInteger(index) != 0 ? "true" : "false";
}

std::string ElementName(ir::DType dtype) {
  if (dtype == ir::DType::kBool) return "i1";
  if (IsFloat(dtype) || IsSigned(dtype)) return std::string(Name(dtype));
  return absl::StrCat("ui", 8 * SizeOf(dtype));
}

void AppendElements(const ir::Tensor& tensor, int axis, int64_t& next,
                    std::string& text) {
  if (axis == tensor.type().rank()) {
    text += Element(tensor, next++);
    return;
  }
  text += "[";
  for (int64_t i = 0; i < tensor.type().shape[axis].constant(); ++i) {
    if (i > 0) text += ", ";
    AppendElements(tensor, axis + 1, next, text);
  }
  text += "]";
}

bool IsSplat(const ir::Tensor& tensor) {
  const absl::string_view bytes = tensor.bytes();
  const size_t size = ir::SizeOf(tensor.type().dtype);
  return bytes.substr(size) == bytes.substr(0, bytes.size() - size);
}

std::string Join(absl::Span<const Value> values, std::string Value::* field) {
  return absl::StrJoin(
      values, ", ",
      [&](std::string* text, const Value& value) { *text += value.*field; });
}

std::string Signature(absl::Span<const Value> operands,
                      const std::string& result) {
  return absl::StrCat("(", Join(operands, &Value::type), ") -> ",
                      result.empty() ? "()" : result);
}

absl::string_view OperationName(absl::string_view function, int arity) {
  const auto* op = ir::spelling::FindOperator(function, arity);
  return op != nullptr ? op->word : function;
}

}  // namespace

std::string Quoted(absl::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    quoted += plain ? std::string(1, c) : absl::StrFormat("\\%02X", c);
  }
  return quoted + "\"";
}

std::optional<ir::DType> ElementType(absl::string_view type) {
  for (const ir::DTypeInfo& info : ir::kDTypeTable) {
    const std::string end = ElementName(info.dtype) + ">";
    if (absl::EndsWith(type, "x" + end) || absl::EndsWith(type, "<" + end)) {
      return info.dtype;
    }
  }
  return std::nullopt;
}

std::string TensorType(const ir::Type& type) {
  std::string text = "tensor<";
  for (const ir::Extent extent : type.shape) {
    absl::StrAppend(&text, extent.is_constant() ? ToString(extent) : "?", "x");
  }
  return absl::StrCat(text, ElementName(type.dtype), ">");
}

std::string UnrankedType(ir::DType dtype) {
  return absl::StrCat("tensor<*x", ElementName(dtype), ">");
}

std::string DenseAttribute(const ir::Tensor& elements, const ir::Type& type) {
  std::string text = "dense<";
  if (type.elements() > 0) {
    int64_t next = 0;
    AppendElements(elements, IsSplat(elements) ? elements.type().rank() : 0,
                   next, text);
  }
  return absl::StrCat(text, "> : ", TensorType(type));
}

std::string FunctionWriter::Location() const {
  if (located_ == nullptr) return "";
  if (!position_.known()) return " loc(unknown)";
  return absl::StrCat(" loc(", Quoted(located_->name()), ":", position_.line,
                      ":", position_.column, ")");
}

Value FunctionWriter::AddArgument(std::string type) {
  Value value{absl::StrCat("%arg", arguments_.size()), std::move(type)};
  arguments_.push_back(absl::StrCat(value.name, ": ", value.type, Location()));
  return value;
}

Value FunctionWriter::Custom(absl::string_view text, std::string type) {
  Value value{.type = std::move(type)};
  if (!value.type.empty()) value.name = absl::StrCat("%", next_value_++);
  absl::StrAppend(&body_, "    ", value.name, value.name.empty() ? "" : " = ",
                  text, Location(), "\n");
  return value;
}

Value FunctionWriter::Generic(absl::string_view name,
                              absl::Span<const Value> operands,
                              absl::string_view attributes, std::string type) {
  const std::string text = absl::StrCat(
      "\"toy.", name, "\"(", Join(operands, &Value::name), ")",
      attributes.empty() ? "" : absl::StrCat(" {", attributes, "}"), " : ",
      Signature(operands, type));
  return Custom(text, std::move(type));
}

Value FunctionWriter::Apply(absl::string_view function,
                            absl::Span<const Value> operands,
                            std::string type) {
  const absl::string_view name = OperationName(function, operands.size());
  if (operands.empty()) return Generic(name, operands, "", std::move(type));
  const Value& x = operands[0];
  std::string text;
  if (name == "add" || name == "mul") {
    const bool alike = x.type == type && operands[1].type == type;
    text = absl::StrCat(" ", Join(operands, &Value::name), " : ",
                        alike ? type : Signature(operands, type));
  } else if (name == "print") {
    text = absl::StrCat(" ", x.name, " : ", x.type);
  } else if ((name == "transpose" || name == "reshape") &&
             operands.size() == 1) {
    text = absl::StrCat("(", x.name, " : ", x.type, ") to ", type);
  } else {
    return Generic(name, operands, "", std::move(type));
  }
  return Custom(absl::StrCat("toy.", name, text), std::move(type));
}

Value FunctionWriter::Call(absl::string_view callee,
                           absl::Span<const Value> operands, std::string type) {
  if (type.empty()) {
    return Generic("generic_call", operands, absl::StrCat("callee = @", callee),
                   "");
  }
  const std::string text = absl::StrCat("toy.generic_call @", callee, "(",
                                        Join(operands, &Value::name),
                                        ") : ", Signature(operands, type));
  return Custom(text, std::move(type));
}

std::string FunctionWriter::Finish(absl::string_view name, Position position,
                                   absl::Span<const Value> results) && {
  std::string returns;
  if (results.empty()) {
    Custom("toy.return", "");
  } else if (results.size() == 1) {
    Custom(absl::StrCat("toy.return ", results[0].name, " : ", results[0].type),
           "");
    returns = " -> " + results[0].type;
  } else {
    Generic("return", results, "", "");
    returns = absl::StrCat(" -> (", Join(results, &Value::type), ")");
  }
  position_ = position;
  return absl::StrCat("  toy.func ", name == "main" ? "@" : "private @", name,
                      "(", absl::StrJoin(arguments_, ", "), ")", returns,
                      " {\n", body_, "  }", Location(), "\n");
}

}  // namespace yolk::frontend::mlir
