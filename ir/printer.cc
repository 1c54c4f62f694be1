#include "ir/printer.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/spelling/fields.h"
#include "ir/spelling/spelling.h"

namespace yolk::ir {
namespace {

using spelling::Phrase;

// An expression longer than this has its operands moved to lines of their own.
constexpr size_t kLongestExpression = 72;
// A shorter operand is not worth a line.
constexpr size_t kShortestTemporary = 16;
constexpr size_t kLongestLine = 100;

bool IsNumber(const Node& node) {
  return node.As<Constant>() && node.type.shape.empty();
}

// Numbers are always written out: a name given to one 2 is no name for all.
bool HasName(const Node& node) {
  return !node.origin.name.empty() && !IsNumber(node);
}

// Hands out distinct, valid identifiers.
class Names {
 public:
  // `wish`, or something like it.
  std::string Claim(std::string wish) {
    for (char& c : wish) {
      if (!absl::ascii_isalnum(c)) c = '_';
    }
    if (wish.empty() || absl::ascii_isdigit(wish[0])) wish.insert(0, "x");
    return taken_.insert(wish).second ? wish : Numbered(wish + "_", 2);
  }

  std::string Temporary() { return Numbered("t", 1); }

 private:
  std::string Numbered(const std::string& stem, int first) {
    int& next = next_numbers_.try_emplace(stem, first).first->second;
    while (true) {
      std::string name = absl::StrCat(stem, next++);
      if (taken_.insert(name).second) return name;
    }
  }

  absl::flat_hash_set<std::string> taken_ = {"def", "var", "return", "struct"};
  absl::flat_hash_map<std::string, int> next_numbers_;
};

// Gives a line to each value that the user named, that is used twice or that
// would make a line too long. The others are written where they are used.
class FilePrinter {
 public:
  FilePrinter(const Program& program, PrintOptions options)
      : program_(program), options_(options), values_(program.nodes.size()) {}

  std::string Print() && {
    CountUses();
    ClaimNames();
    for (ValueId value = 0; value < std::ssize(values_); ++value) {
      if (values_[value].mentions > 0) Define(value);
    }
    WriteOutputs();
    return absl::StrCat(Externs(), Head(), body_, "}\n");
  }

 private:
  struct Value {
    int users = 0;     // In the program.
    int mentions = 0;  // In the text, where some operations are implied.
    std::string name;
    Phrase phrase;
  };

  Phrase Spell(ValueId value, absl::FunctionRef<Phrase(ValueId)> refer) const {
    const auto may_absorb = [this](ValueId x) {
      const Node& node = program_.nodes[x];
      return !HasName(node) && (IsLayout(node.op) || values_[x].users == 1);
    };
    return spelling::Spell(
        {program_, refer, may_absorb, options_.abridge_constants}, value);
  }

  void CountUses() {
    for (const Node& node : program_.nodes) {
      for (const ValueId operand : node.operands) ++values_[operand].users;
    }
    for (const ValueId output : program_.outputs) {
      ++values_[output].users;
      ++values_[output].mentions;
    }
    for (ValueId value = std::ssize(values_) - 1; value >= 0; --value) {
      if (values_[value].mentions == 0) continue;
      if (program_.nodes[value].operands.empty()) continue;
      Spell(value, [this](ValueId operand) {
        ++values_[operand].mentions;
        return Phrase{};
      });
    }
  }

  // The user's names go first, so that no temporary takes one.
  void ClaimNames() {
    for (const Parameter& parameter : program_.parameters) {
      parameter_names_.push_back(names_.Claim(parameter.name));
    }
    for (size_t value = 0; value < values_.size(); ++value) {
      const Node& node = program_.nodes[value];
      if (HasName(node) && !node.As<Input>()) {
        values_[value].name = names_.Claim(node.origin.name);
      }
    }
  }

  void Define(ValueId value) {
    const Node& node = program_.nodes[value];
    Value& self = values_[value];
    if (const auto* input = node.As<Input>()) {
      self.name = parameter_names_[input->index];
      self.phrase = {self.name};
      return;
    }
    std::vector<ValueId> operands;
    do {
      operands.clear();
      self.phrase = Spell(value, [&](ValueId operand) {
        operands.push_back(operand);
        return values_[operand].phrase;
      });
    } while (self.phrase.text.size() > kLongestExpression &&
             BindLongest(operands));
    if (HasName(node) || (self.mentions > 1 && !IsNumber(node))) Bind(value);
  }

  // Gives the longest of `candidates` a line, if any is worth one.
  bool BindLongest(const std::vector<ValueId>& candidates) {
    const auto length = [this](ValueId x) {
      return values_[x].name.empty() ? values_[x].phrase.text.size() : 0;
    };
    const auto longest = std::max_element(
        candidates.begin(), candidates.end(),
        [&](ValueId a, ValueId b) { return length(a) < length(b); });
    if (longest == candidates.end() || length(*longest) < kShortestTemporary) {
      return false;
    }
    Bind(*longest);
    return true;
  }

  void Bind(ValueId value) {
    Value& self = values_[value];
    if (self.name.empty()) self.name = names_.Temporary();
    absl::StrAppend(&body_, "  var ", self.name, " = ", self.phrase.text,
                    ";\n");
    self.phrase = {self.name};
  }

  void WriteOutputs() {
    std::vector<absl::string_view> results;
    for (int i = 0; i < std::ssize(program_.outputs); ++i) {
      const std::string& text = values_[program_.outputs[i]].phrase.text;
      if (i < program_.num_printed) {
        absl::StrAppend(&body_, "  print(", text, ");\n");
      } else {
        results.emplace_back(text);
      }
    }
    if (!results.empty()) body_ += Wrapped("  return ", results, ";\n");
  }

  // `items` between commas, on as many lines as they need.
  template <typename Items>
  static std::string Wrapped(absl::string_view open, const Items& items,
                             absl::string_view close) {
    std::string text(open);
    size_t line_start = 0;
    for (const auto& item : items) {
      if (text.size() > open.size()) {
        const bool fits =
            text.size() - line_start + item.size() + 4 < kLongestLine;
        text += fits ? ", " : ",\n";
        if (!fits) {
          line_start = text.size();
          text.append(open.size(), ' ');
        }
      }
      absl::StrAppend(&text, item);
    }
    return absl::StrCat(text, close);
  }

  std::string Head() const {
    std::vector<std::string> parameters = parameter_names_;
    for (size_t i = 0; i < parameters.size(); ++i) {
      parameters[i] += ToString(program_.parameters[i].type);
    }
    return Wrapped("def main(", parameters, ") {\n");
  }

  std::string Externs() const {
    std::set<Function> used;
    for (const Node& node : program_.nodes) {
      const std::optional<Function> function = spelling::FunctionOf(node.op);
      if (function && IsExtern(*function)) used.insert(*function);
    }
    constexpr absl::string_view kParameters[] = {"x", "y", "z"};
    std::string text;
    for (const Function function : used) {
      const FunctionInfo& info = Info(function);
      absl::StrAppend(
          &text, "extern ", info.name, "(",
          absl::StrJoin(kParameters, kParameters + info.arity, ", "), ");\n");
    }
    return text.empty() ? text : text + "\n";
  }

  const Program& program_;
  const PrintOptions options_;
  std::vector<Value> values_;
  Names names_;
  std::vector<std::string> parameter_names_;
  std::string body_;
};

// `value`, with what lies more than `depth` levels below it left out.
Phrase SpellToDepth(const Program& program, ValueId value, int depth) {
  const Node& node = program.nodes[value];
  if (const auto* input = node.As<Input>()) {
    return {input->index < std::ssize(program.parameters)
                ? program.parameters[input->index].name
                : node.origin.name};
  }
  const auto refer = [&](ValueId x) -> Phrase {
    const Node& operand = program.nodes[x];
    if (HasName(operand)) return {operand.origin.name};
    if (depth == 0 && !operand.As<Input>() && !IsNumber(operand))
      return {"..."};
    return SpellToDepth(program, x, depth - 1);
  };
  const auto may_absorb = [&](ValueId x) { return !HasName(program.nodes[x]); };
  return spelling::Spell(
      {program, refer, may_absorb, /*abridge_constants=*/true}, value);
}

}  // namespace

std::string ToToy(const Program& program, PrintOptions options) {
  return FilePrinter(program, options).Print();
}

std::string ToToyExpression(const Program& program, ValueId value,
                            int max_length) {
  std::string text = SpellToDepth(program, value, 0).text;
  for (int depth = 1; depth < max_length; ++depth) {
    if (text.find("...") == std::string::npos) break;
    std::string deeper = SpellToDepth(program, value, depth).text;
    if (std::ssize(deeper) > max_length) break;
    text = std::move(deeper);
  }
  return text;
}

}  // namespace yolk::ir
