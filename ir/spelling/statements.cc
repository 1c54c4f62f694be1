#include "ir/spelling/statements.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace yolk::ir::spelling {
namespace {

// An expression longer than this has its operands moved to lines of their own.
constexpr size_t kLongestExpression = 72;
// A shorter operand is not worth a line.
constexpr size_t kShortestTemporary = 16;

bool IsNameCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

}  // namespace

bool IsName(absl::string_view text) {
  return std::ranges::all_of(text, IsNameCharacter);
}

bool Mentions(absl::string_view text, absl::string_view name) {
  for (size_t at = text.find(name); at != absl::string_view::npos;
       at = text.find(name, at + 1)) {
    const size_t end = at + name.size();
    if ((at == 0 || !IsNameCharacter(text[at - 1])) &&
        (end == text.size() || !IsNameCharacter(text[end]))) {
      return true;
    }
  }
  return false;
}

std::string Names::Claim(std::string wish) {
  for (char& c : wish) {
    if (!IsNameCharacter(c)) c = '_';
  }
  if (wish.empty() || absl::ascii_isdigit(wish[0])) wish.insert(0, "x");
  return taken_.insert(wish).second ? wish : Numbered(wish + "_", 2);
}

std::string Names::Numbered(const std::string& stem, int first) {
  int& next = next_numbers_.try_emplace(stem, first).first->second;
  while (true) {
    std::string name = absl::StrCat(stem, next++);
    if (taken_.insert(name).second) return name;
  }
}

Statements::Statements(const Program& program, Dialect dialect, Names& names,
                       std::vector<bool> needs_line, bool abridge_constants)
    : program_(program),
      dialect_(dialect),
      names_(names),
      needs_line_(std::move(needs_line)),
      abridge_constants_(abridge_constants),
      uses_(CountUses(program)),
      values_(program.nodes.size()) {
  for (const ValueId output : program.outputs) ++values_[output].mentions;
  for (ValueId value = std::ssize(values_) - 1; value >= 0; --value) {
    if (!IsMentioned(value) || program.nodes[value].operands.empty()) continue;
    Spell(value, [this](ValueId operand) {
      ++values_[operand].mentions;
      return Phrase{};
    });
  }
}

Phrase Statements::Spell(ValueId value,
                         absl::FunctionRef<Phrase(ValueId)> refer) const {
  const auto may_absorb = [this](ValueId x) {
    return !needs_line_[x] && (IsLayout(program_.nodes[x].op) || uses_[x] == 1);
  };
  return dialect_({program_, refer, may_absorb, abridge_constants_}, value);
}

void Statements::Define(ValueId value, std::string name) {
  Value& self = values_[value];
  std::vector<ValueId> operands;
  do {
    operands.clear();
    self.phrase = Spell(value, [&](ValueId operand) {
      operands.push_back(operand);
      return phrase(operand);
    });
  } while (self.phrase.text.size() > kLongestExpression &&
           AssignLongest(operands));
  const bool is_worth_sharing = self.mentions > 1 &&
                                !IsNumber(program_.nodes[value]) &&
                                !IsName(self.phrase.text);
  if (needs_line_[value] || is_worth_sharing) {
    DefineAs(value, Assign(self.phrase.text, std::move(name)));
  }
}

void Statements::DefineAs(ValueId value, std::string text) {
  values_[value].is_variable = true;
  values_[value].phrase = {std::move(text)};
}

void Statements::DefineInPlace(ValueId write, const std::string& target) {
  const ValueId array = program_.nodes[write].operands[0];
  const auto refer = [&](ValueId x) {
    return x == array ? Phrase{target} : phrase(x);
  };
  lines_.push_back(Spell(write, refer).text);
  DefineAs(write, target);
}

std::string Statements::Assign(const std::string& text, std::string name) {
  if (name.empty()) name = names_.Temporary();
  lines_.push_back(absl::StrCat(name, " = ", text));
  return name;
}

bool Statements::AssignLongest(const std::vector<ValueId>& candidates) {
  const auto length = [this](ValueId x) {
    return values_[x].is_variable ? 0 : phrase(x).text.size();
  };
  const auto longest = std::ranges::max_element(candidates, {}, length);
  if (longest == candidates.end() || length(*longest) < kShortestTemporary)
    return false;
  DefineAs(*longest, Assign(phrase(*longest).text));
  return true;
}

}  // namespace yolk::ir::spelling
