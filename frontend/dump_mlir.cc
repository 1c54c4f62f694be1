#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontend/ast.h"
#include "frontend/dump.h"
#include "frontend/index_pattern.h"
#include "frontend/mlir_writer.h"
#include "ir/spelling/fields.h"
#include "ir/spelling/phrase.h"
#include "support/diagnostic.h"
#include "support/overloaded.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

using mlir::Value;

// A generic function is typed as upstream would: on f64.
std::string TypeOf(const ast::Kind& kind) {
  if (kind.is_nothing) return "";
  if (kind.is_tensor()) return mlir::UnrankedType(ir::DType::kF64);
  const auto append = [](std::string* text,
                         const ast::StructType::Field& field) {
    *text += TypeOf(field.kind);
  };
  return absl::StrCat("!toy.struct<",
                      absl::StrJoin(kind.structure->fields, ", ", append), ">");
}

// Only inlining settles types, so this is a forecast: f32 if any of `values`
// is, else the type of all that are no literals if they agree, else f64.
ir::DType CommonDType(absl::Span<const Value> values) {
  std::optional<ir::DType> common;
  for (const Value& x : values) {
    const std::optional<ir::DType> own = mlir::ElementType(x.type);
    if (own == ir::DType::kF32) return *own;
    if (own && !x.is_literal) {
      common = common.value_or(*own) == own ? own : ir::DType::kF64;
    }
  }
  return common.value_or(ir::DType::kF64);
}

std::string UnrankedLike(absl::Span<const Value> values) {
  return mlir::UnrankedType(CommonDType(values));
}

Value Constant(mlir::FunctionWriter& writer, const ir::Tensor& elements,
               const ir::Type& type) {
  return writer.Custom("toy.constant " + mlir::DenseAttribute(elements, type),
                       mlir::TensorType(type));
}

// Writes one function as it stands in the source.
class GenericFunctionDumper {
 public:
  // `result_types` is by function, and is filled in for the callees.
  GenericFunctionDumper(const ast::Function& function,
                        const std::vector<std::string>& result_types,
                        const Source* located)
      : function_(function),
        result_types_(result_types),
        writer_(located),
        values_(function.expressions.size()),
        roles_(function.expressions.size()) {}

  // The function's text and its result's type.
  std::pair<std::string, std::string> Dump() && {
    FindStructConstants();
    writer_.set_position(function_.start);
    for (const ast::Declaration& parameter : function_.parameters) {
      const auto& annotation = parameter.annotation;
      variables_.push_back(writer_.AddArgument(
          annotation
              ? mlir::TensorType({annotation->dtype.value_or(ir::DType::kF64),
                                  annotation->shape})
              : TypeOf(parameter.kind)));
    }
    WriteSizes();
    Value result;
    Position end = function_.start;
    for (const ast::Statement& statement : function_.statements) {
      if (!statement.is_reachable) break;
      for (ast::ExpressionId id = statement.begin; id < statement.end; ++id) {
        if (roles_[id] != Role::kInStructConstant) values_[id] = Write(id);
      }
      writer_.set_position(statement.position);
      if (statement.form == ast::Statement::Form::kDeclare) {
        Declare(statement);
      } else if (statement.form == ast::Statement::Form::kReturn) {
        end = statement.position;
        if (statement.has_value()) result = values_[statement.value()];
      }
    }
    writer_.set_position(end);
    const auto results =
        absl::MakeConstSpan(&result, result.type.empty() ? 0 : 1);
    return {std::move(writer_).Finish(function_.name, function_.start, results),
            result.type};
  }

 private:
  // A struct of literals is one operation, with the literals as its attribute.
  enum class Role : uint8_t { kComputed, kConstant, kInStructConstant };

  // Each is read from the first parameter that has it.
  void WriteSizes() {
    const size_t num_parameters = variables_.size();
    for (size_t i = 0; i < num_parameters; ++i) {
      const auto& annotation = function_.parameters[i].annotation;
      if (!annotation) continue;
      for (const ast::NamedExtent& extent : annotation->names) {
        const size_t id = annotation->shape[extent.axis].AsSymbol()->id;
        if (num_parameters + id < variables_.size()) continue;
        variables_.push_back(
            writer_.Generic("dim", {variables_[i]},
                            absl::StrCat("axis = ", extent.axis, " : i64"),
                            mlir::TensorType({ir::DType::kI64, {}})));
      }
    }
  }

  void FindStructConstants() {
    for (size_t id = 0; id < roles_.size(); ++id) {
      const ast::Expression& expression = function_.expressions[id];
      const auto& parts = expression.operands;
      if ((expression.As<ast::Literal>() ||
           expression.As<ast::StructLiteral>()) &&
          std::all_of(parts.begin(), parts.end(), [&](ast::ExpressionId part) {
            return roles_[part] == Role::kConstant;
          })) {
        roles_[id] = Role::kConstant;
        for (const ast::ExpressionId part : parts) {
          roles_[part] = Role::kInStructConstant;
        }
      }
    }
  }

  std::string Attribute(ast::ExpressionId id) const {
    const ast::Expression& expression = function_.expressions[id];
    if (const auto* literal = expression.As<ast::Literal>()) {
      return mlir::DenseAttribute(literal->value, literal->value.type());
    }
    const auto append = [this](std::string* text, ast::ExpressionId part) {
      *text += Attribute(part);
    };
    return absl::StrCat("[", absl::StrJoin(expression.operands, ", ", append),
                        "]");
  }

  void Declare(const ast::Statement& statement) {
    const std::vector<ast::Declaration>& declared = statement.declarations;
    const Value& value = values_[statement.value()];
    for (int i = 0; i < std::ssize(declared); ++i) {
      Declare(declared[i], declared.size() > 1
                               ? Share(value, at(statement.value()).kind, i)
                               : value);
    }
  }

  void Declare(const ast::Declaration& variable, Value value) {
    if (const auto& annotation = variable.annotation) {
      const ir::DType dtype = annotation->dtype.value_or(CommonDType({value}));
      std::vector<Value> operands = {value};
      for (const ast::NamedExtent& extent : annotation->names) {
        operands.push_back(variables_[extent.slot]);
      }
      value = writer_.Apply("reshape", operands,
                            mlir::TensorType({dtype, annotation->shape}));
    }
    variables_.push_back(std::move(value));
  }

  Value Write(ast::ExpressionId id) {
    const ast::Expression& expression = function_.expressions[id];
    std::vector<Value> operands;
    operands.reserve(expression.operands.size());
    for (const ast::ExpressionId operand : expression.operands) {
      operands.push_back(std::move(values_[operand]));
    }
    writer_.set_position(expression.position);
    return std::visit(
        Overloaded{
            [&](const ast::Literal& literal) {
              const ir::Tensor elements = literal.exact.value_or(literal.value);
              Value constant = Constant(writer_, elements, elements.type());
              constant.is_literal = true;
              return constant;
            },
            [&](const ast::Variable& variable) {
              return variables_[variable.slot];
            },
            [&](const ast::KeepDims&) { return Value{}; },
            [&](const ast::FunctionName&) { return Value{}; },
            [&](const ast::Operator& op) {
              writer_.set_position(op.last_operand_start);
              return Apply(*op.builtin, expression, std::move(operands));
            },
            [&](const ast::Call& call) {
              if (const int* callee = std::get_if<int>(&call.callee)) {
                return writer_.Call(call.name, operands,
                                    result_types_[*callee]);
              }
              return Apply(std::get<Builtin>(call.callee), expression,
                           std::move(operands));
            },
            [&](const ast::Member& member) {
              if (member.starts_write) return operands[0];
              return Field(operands[0], member.index, expression.kind);
            },
            [&](const ast::Text&) { return Value{}; },
            [&](const ast::List&) {
              return writer_.Apply("list", operands, UnrankedLike(operands));
            },
            [&](const ast::Index& index) {
              return writer_.Generic(
                  "index", operands,
                  "pattern = " + mlir::Quoted(Pattern(index)),
                  UnrankedLike({operands[0]}));
            },
            [&](const ast::StructLiteral&) {
              const std::string type = TypeOf(expression.kind);
              if (roles_[id] == Role::kComputed) {
                return writer_.Generic("struct", operands, "", type);
              }
              return writer_.Custom(absl::StrCat("toy.struct_constant ",
                                                 Attribute(id), " : ", type),
                                    type);
            },
        },
        expression.form);
  }

  // A text and `keepdims` are no values, but attributes.
  Value Apply(const Builtin& builtin, const ast::Expression& expression,
              std::vector<Value> operands) {
    if (const auto* function =
            at(expression.operands[0]).As<ast::FunctionName>()) {
      operands.erase(operands.begin());
      return writer_.Generic(builtin.name, operands,
                             "callee = @" + function->name, operands[0].type);
    }
    std::string attribute;
    if (const auto* text = at(expression.operands[0]).As<ast::Text>()) {
      attribute = "subscripts = " + mlir::Quoted(text->value);
    } else if (at(expression.operands.back()).As<ast::KeepDims>()) {
      attribute = "keepdims";
    }
    std::erase_if(operands, [](const Value& x) { return x.type.empty(); });
    std::string type = builtin.result ? mlir::UnrankedType(*builtin.result)
                                      : UnrankedLike(operands);
    if (builtin.is_print()) type.clear();
    return attribute.empty()
               ? writer_.Apply(builtin.name, operands, type)
               : writer_.Generic(builtin.name, operands, attribute, type);
  }

  // The field or the row of `whole` that goes to one variable of several.
  Value Share(const Value& whole, const ast::Kind& kind, int which) {
    if (!kind.is_tensor()) {
      return Field(whole, which, kind.structure->fields[which].kind);
    }
    return writer_.Generic("row", {whole},
                           absl::StrCat("index = ", which, " : i64"),
                           UnrankedLike({whole}));
  }

  Value Field(const Value& owner, int index, const ast::Kind& kind) {
    const std::string type = TypeOf(kind);
    return writer_.Custom(absl::StrCat("toy.struct_access ", owner.name, "[",
                                       index, "] : ", owner.type, " -> ", type),
                          type);
  }

  const ast::Expression& at(ast::ExpressionId id) const {
    return function_.expressions[id];
  }

  const ast::Function& function_;
  const std::vector<std::string>& result_types_;
  mlir::FunctionWriter writer_;
  std::vector<Value> variables_;  // By slot.
  std::vector<Value> values_;     // By expression, as is the next.
  std::vector<Role> roles_;
};

std::string ArrayAttribute(absl::string_view name, const ir::Dims& values) {
  return absl::StrCat(name, " = array<i64", values.empty() ? "" : ": ",
                      absl::StrJoin(values, ", "), ">");
}

// For any operation: its numbers, in the order of its fields.
std::string ListedAttributes(const ir::Op& op) {
  std::vector<std::string> items;
  for (const auto& field : ir::spelling::NumbersOf(op)) {
    items.push_back(
        field.is_list
            ? absl::StrCat("[", ir::spelling::Listed(field.numbers), "]")
            : ToString(field.numbers[0]));
  }
  if (const auto* scatter = std::get_if<ir::Scatter>(&op)) {
    items.push_back(mlir::Quoted(Info(scatter->function).name));
  }
  if (items.empty()) return "";
  return absl::StrCat("fields = [", absl::StrJoin(items, ", "), "]");
}

// What the generic form must say of `op`; empty if its name and types say all.
std::string Attributes(const ir::Op& op) {
  return std::visit(
      Overloaded{
          [](const ir::Transpose& transpose) -> std::string {
            const ir::Dims& order = transpose.permutation;
            if (std::is_sorted(order.rbegin(), order.rend())) return "";
            return ArrayAttribute("permutation", order);
          },
          [](const ir::Broadcast& x) { return ArrayAttribute("kept", x.kept); },
          [](const ir::Reduce& x) { return ArrayAttribute("axes", x.axes); },
          [](const ir::Contract& x) {
            return ArrayAttribute("lhs", x.lhs) + ", " +
                   ArrayAttribute("rhs", x.rhs);
          },
          [](const ir::Reshape&) { return std::string(); },
          [&](const auto&) { return ListedAttributes(op); },
      },
      op);
}

// The elements of a constant, or the number that a broadcast repeats, or null.
const ir::Tensor* ConstantElements(const ir::Program& program,
                                   const ir::Node& node) {
  const bool fills = node.As<ir::Broadcast>() &&
                     program.type(node.operands[0]).elements() == 1;
  const auto* constant =
      (fills ? program.nodes[node.operands[0]] : node).As<ir::Constant>();
  return constant != nullptr ? &constant->value : nullptr;
}

// Which nodes need an operation: not the number inside a filled constant.
std::vector<bool> FindMentioned(const ir::Program& program) {
  std::vector<bool> mentioned(program.nodes.size());
  for (const ir::ValueId output : program.outputs) mentioned[output] = true;
  for (const ir::Node& node : program.nodes) {
    if (ConstantElements(program, node) != nullptr) continue;
    for (const ir::ValueId operand : node.operands) mentioned[operand] = true;
  }
  return mentioned;
}

Value WriteOperation(mlir::FunctionWriter& writer, const ir::Node& node,
                     const std::vector<Value>& values) {
  std::vector<Value> operands;
  operands.reserve(node.operands.size());
  for (const ir::ValueId x : node.operands) operands.push_back(values[x]);
  const std::string attributes = Attributes(node.op);
  const std::string type = mlir::TensorType(node.type);
  return attributes.empty()
             ? writer.Apply(ir::Name(node.op), operands, type)
             : writer.Generic(ir::Name(node.op), operands, attributes, type);
}

absl::Status CheckFitsDialect(const ast::Function& function) {
  using enum ast::Statement::Form;
  for (const ast::Statement& statement : function.statements) {
    if (!statement.is_reachable || statement.form == kDeclare ||
        statement.form == kEvaluate || statement.form == kReturn) {
      continue;
    }
    return ErrorAt(*function.source, statement.position,
                   "MLIR's Toy dialect has no assignment and no control flow; "
                   "'yolk opt' prints this program as Toy");
  }
  return absl::OkStatus();
}

std::string InModule(absl::string_view functions) {
  return absl::StrCat("module {\n", functions, "}\n");
}

}  // namespace

absl::StatusOr<std::string> DumpMlir(const Module& module, bool locations) {
  const ast::File& file = module.file();
  for (const ast::Function& function : file.functions) {
    YOLK_RETURN_IF_ERROR(CheckFitsDialect(function));
  }
  std::vector<std::string> texts(file.functions.size());
  std::vector<std::string> result_types(file.functions.size());
  for (const int i : file.call_order) {
    std::tie(texts[i], result_types[i]) =
        GenericFunctionDumper(file.functions[i], result_types,
                              locations ? &module.source() : nullptr)
            .Dump();
  }
  return InModule(absl::StrJoin(texts, ""));
}

std::string DumpMlir(const ir::Program& program, const Source& file,
                     bool locations) {
  mlir::FunctionWriter writer(locations ? &file : nullptr);
  std::vector<Value> arguments;
  arguments.reserve(program.parameters.size());
  for (const ir::Parameter& parameter : program.parameters) {
    arguments.push_back(writer.AddArgument(mlir::TensorType(parameter.type)));
  }
  const std::vector<bool> mentioned = FindMentioned(program);
  std::vector<Value> values(program.nodes.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const ir::Node& node = program.nodes[i];
    if (!mentioned[i]) continue;
    writer.set_position(node.origin.position);
    if (const auto* input = node.As<ir::Input>()) {
      values[i] = arguments[input->index];
    } else if (const ir::Tensor* elements = ConstantElements(program, node)) {
      values[i] = Constant(writer, *elements, node.type);
    } else {
      values[i] = WriteOperation(writer, node, values);
    }
  }
  writer.set_position({});
  std::vector<Value> results;
  for (int i = 0; i < std::ssize(program.outputs); ++i) {
    const Value& output = values[program.outputs[i]];
    if (i < program.num_printed) {
      writer.Apply("print", {output}, "");
    } else {
      results.push_back(output);
    }
  }
  return InModule(std::move(writer).Finish("main", {}, results));
}

}  // namespace yolk::frontend
