#include "ir/spelling/numpy_lines.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "ir/spelling/fields.h"
#include "ir/spelling/spelling.h"
#include "support/overloaded.h"

namespace yolk::ir::spelling {
namespace {

// The matrices, of type `square`, of which `factors` is the Factorize.
Tensor MultipliedOut(const Tensor& factors, const Type& square) {
  const int64_t n = square.shape.back().constant();
  std::vector<double> elements(square.elements());
  for (int64_t member = 0; member * n * n < square.elements(); ++member) {
    const auto at = [&](int64_t row, int64_t column) {
      return factors.Get((member * (n + 1) + column) * n + row);
    };
    const auto row = [&](int64_t i) { return &elements[(member * n + i) * n]; };
    for (int64_t i = 0; i < n; ++i) {
      for (int64_t j = 0; j < n; ++j) {
        for (int64_t k = 0; k <= std::min(i, j); ++k) {
          row(i)[j] += (k == i ? 1 : at(i, k)) * at(k, j);
        }
      }
    }
    for (int64_t i = n - 1; i >= 0; --i) {
      const auto pivot = static_cast<int64_t>(at(i, n));
      if (pivot > i && pivot < n)
        std::swap_ranges(row(i), row(i) + n, row(pivot));
    }
  }
  return Tensor::Of(square, elements);
}

bool TakesFactors(const Node& node) {
  bool takes = false;
  VisitFields(node.op, Overloaded{[&](const Given& given) {
                                    takes = given == Given::kFactors;
                                  },
                                  [](const auto&) {}});
  return takes;
}

// By value: whether it is factors. Nullopt if the program does more with any
// than to move them and solve with them, as the derivative of `det` does.
std::optional<std::vector<bool>> FindOpaqueFactors(const Program& program) {
  std::vector<bool> is_factors(program.nodes.size());
  std::vector<bool> is_read(program.nodes.size());
  for (ValueId value = std::ssize(is_factors) - 1; value >= 0; --value) {
    const Node& node = program.nodes[value];
    const bool factorizes = node.As<Factorize>() != nullptr;
    if (factorizes) is_factors[value] = true;
    const bool moves =
        is_factors[value] && !factorizes && !node.operands.empty();
    if (is_factors[value] && (is_read[value] || node.type.rank() < 2))
      return std::nullopt;
    if (moves && !std::holds_alternative<form::Movement>(program.form(value)))
      return std::nullopt;
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const bool takes_factors = i == 0 && (moves || TakesFactors(node));
      (takes_factors ? is_factors : is_read)[node.operands[i]] = true;
    }
  }
  return is_factors;
}

// NumPy has no factorizations, so where it can, this gives factors the shape of
// their matrix, and constant ones its elements. The program is then only fit to
// be spelled.
void ReplaceFactorsByMatrices(Program& program) {
  const std::optional<std::vector<bool>> is_factors =
      FindOpaqueFactors(program);
  if (!is_factors) return;
  for (ValueId value = 0; value < std::ssize(program.nodes); ++value) {
    if (!(*is_factors)[value]) continue;
    Node& node = program.nodes[value];
    Shape& shape = node.type.shape;
    shape[shape.size() - 2] = shape.back();
    std::visit(Overloaded{[&](Constant& op) {
                            op.value = MultipliedOut(op.value, node.type);
                          },
                          [&](auto& op) {
                            if constexpr (requires { op.shape; })
                              op.shape = shape;
                          }},
               node.op);
  }
}

// Compiled code computes only the diagonal of a product that has no other use.
// So must NumPy, whose einsum lets an operand repeat a label.
void FuseDiagonals(Program& program) {
  const std::vector<int> uses = CountUses(program);
  for (Node& node : program.nodes) {
    const auto* diagonal = node.As<Diagonal>();
    if (diagonal == nullptr || uses[node.operands[0]] > 1) continue;
    const Node& product = program.nodes[node.operands[0]];
    if (!product.As<Contract>()) continue;
    Contract fused = *product.As<Contract>();
    --fused.rank;
    for (Dims* labels : {&fused.lhs, &fused.rhs}) {
      for (int64_t& label : *labels) {
        label = label == diagonal->second ? diagonal->first
                                          : label - (label > diagonal->second);
      }
    }
    node.op = std::move(fused);
    node.operands = product.operands;
  }
}

// Which values share memory in NumPy, and which writes need no copy.
class Aliases {
 public:
  explicit Aliases(const Program& program)
      : program_(program), last_uses_(program.nodes.size()) {
    for (ValueId value = 0; value < std::ssize(program.nodes); ++value) {
      const Node& node = program.nodes[value];
      const Form form = program.form(value);
      const bool is_view =
          std::holds_alternative<form::Movement>(form) || node.As<Factorize>();
      owners_.push_back(is_view ? owners_[node.operands[0]] : value);
      writes_.push_back(std::holds_alternative<form::Overwrite>(form) ||
                        std::holds_alternative<form::IndexedWrite>(form));
      for (const ValueId operand : node.operands)
        last_uses_[owners_[operand]] = value;
    }
    for (const ValueId output : program.outputs)
      last_uses_[owners_[output]] = kAfterAll;
  }

  ValueId Owner(ValueId value) const { return owners_[value]; }
  bool IsView(ValueId value) const { return owners_[value] != value; }
  bool IsWrite(ValueId value) const { return writes_[value]; }

  // Whether a write may change its first operand: the copy that an earlier
  // write made, and that nothing reads afterwards.
  bool IsInPlace(ValueId write) const {
    const ValueId array = program_.nodes[write].operands[0];
    return IsWrite(array) && last_uses_[array] == write;
  }

  // By value: whether it must be computed in its turn, because it reads memory
  // that a later write may change.
  std::vector<bool> FindUrgent() const {
    std::vector<bool> urgent(owners_.size());
    for (ValueId value = 0; value < std::ssize(urgent); ++value) {
      urgent[value] =
          !IsView(value) &&
          std::ranges::any_of(program_.nodes[value].operands, [&](ValueId x) {
            const ValueId last = last_uses_[owners_[x]];
            return last != kAfterAll && IsWrite(owners_[x]) && IsWrite(last) &&
                   IsInPlace(last);
          });
    }
    return urgent;
  }

 private:
  static constexpr ValueId kAfterAll = -1;  // The last use of an output.

  const Program& program_;
  // By value. A view's owner is the value whose memory it has.
  std::vector<ValueId> owners_;
  std::vector<ValueId> last_uses_;  // Through any view.
  std::vector<bool> writes_;
};

}  // namespace

absl::Status CheckNumPyFunctions(const Program& program) {
  for (const Node& node : program.nodes) {
    const std::optional<Function> function = FunctionOf(node.op);
    if (function && !NumPyName(*function)) {
      return absl::UnimplementedError(absl::StrCat(
          "NumPy has no function like C's ", Info(*function).name));
    }
  }
  return absl::OkStatus();
}

NumPyLines SpellNumPyLines(Program program,
                           absl::Span<const std::string> inputs, Names& names) {
  FuseDiagonals(program);
  const Aliases aliases(program);
  ReplaceFactorsByMatrices(program);
  Statements statements(program, SpellNumPy, names, aliases.FindUrgent());
  for (ValueId value = 0; value < std::ssize(program.nodes); ++value) {
    if (!statements.IsMentioned(value)) continue;
    const Node& node = program.nodes[value];
    if (const auto* input = node.As<Input>()) {
      statements.DefineAs(value, inputs[input->index]);
    } else if (aliases.IsWrite(value)) {
      const Phrase& array = statements.phrase(node.operands[0]);
      statements.DefineInPlace(value,
                               aliases.IsInPlace(value)
                                   ? array.text
                                   : statements.Assign(Copied(array).text));
    } else {
      statements.Define(value);
    }
  }

  NumPyLines spelled{.lines = statements.lines()};
  for (const ValueId output : program.outputs) {
    spelled.outputs.push_back(
        {statements.phrase(output), aliases.Owner(output)});
  }
  for (ValueId value = 0; value < std::ssize(program.nodes); ++value) {
    if (aliases.IsView(value) && statements.IsVariable(value))
      spelled.views.push_back(statements.phrase(value).text);
  }
  return spelled;
}

std::string AsNumPyValue(const std::string& input, const Type& type) {
  const bool may_be_python = type.dtype == DType::kF64 ||
                             type.dtype == DType::kI64 ||
                             type.dtype == DType::kBool;
  return type.rank() == 0 && may_be_python
             ? Call(NumPyName(type.dtype), {input}).text
             : input;
}

}  // namespace yolk::ir::spelling
