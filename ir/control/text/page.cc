#include "ir/control/text/page.h"

#include "absl/strings/str_cat.h"

namespace yolk::ir::text {
namespace {

using spelling::Phrase;

// Of an expression that is written at several reads, and at one.
constexpr size_t kLongestRepeated = 12;
constexpr size_t kLongestDeferred = 72;

}  // namespace

Page::Page(const Language& language, absl::Span<const Variable> variables,
           const Survey& survey, std::vector<std::string> parameters,
           spelling::Names& names)
    : language_(language),
      syntax_(language.syntax()),
      variables_(variables),
      usage_(survey.usage),
      bounds_(survey.bounds),
      names_(names),
      texts_(std::move(parameters)),
      is_declared_(variables.size()) {
  // The user's names go first, so that no temporary takes one.
  for (const Variable& variable : variables.subspan(texts_.size())) {
    texts_.push_back(variable.name.empty() ? "" : names.Claim(variable.name));
  }
}

const std::string& Page::Name(VariableId variable) {
  std::string& text = texts_[variable];
  if (text.empty()) {
    text = usage_[variable].is_counter ? names_.Claim("i") : names_.Temporary();
  }
  return text;
}

void Page::AddLine(absl::string_view text) {
  std::string& line = lines_.emplace_back();
  for (int i = 0; i < depth_; ++i) absl::StrAppend(&line, syntax_.indent);
  absl::StrAppend(&line, text);
}

void Page::Say(absl::string_view statement) {
  AddLine(absl::StrCat(statement, syntax_.end));
}

void Page::Assign(VariableId variable, absl::string_view value) {
  Say(absl::StrCat(is_declared_[variable] ? "" : syntax_.declare,
                   Name(variable), " = ", value));
  is_declared_[variable] = true;
}

Phrase Page::Save(const Phrase& value) {
  std::string name = names_.Temporary();
  Say(absl::StrCat(syntax_.declare, name, " = ", value.text));
  return {std::move(name)};
}

void Page::Open(absl::string_view head) {
  Settle();
  AddLine(absl::StrCat(head, syntax_.open));
  ++depth_;
  body_start_ = size();
  was_reopened_ = false;
}

void Page::EndBody() {
  Settle();
  if (size() == body_start_ && !syntax_.nothing.empty()) Say(syntax_.nothing);
  --depth_;
}

void Page::Reopen(absl::string_view head) {
  EndBody();
  Open(absl::StrCat(syntax_.close, syntax_.close.empty() ? "" : " ", head));
  was_reopened_ = true;
}

void Page::Close() {
  EndBody();
  if (!syntax_.close.empty()) AddLine(syntax_.close);
}

void Page::ReplaceHead(absl::string_view head) {
  lines_.pop_back();
  if (was_reopened_) return Reopen(head);
  --depth_;
  Open(head);
}

bool Page::MayDefer(VariableId variable, const Phrase& value) const {
  const Usage& usage = usage_[variable];
  return usage.is_only_for_control() && usage.assignments == 1 &&
         usage.control_reads > 0 && !usage.is_declared_ahead &&
         value.text.size() <=
             (usage.control_reads > 1 ? kLongestRepeated : kLongestDeferred);
}

void Page::Defer(VariableId variable, Phrase value) {
  deferred_[variable] = {std::move(value), usage_[variable].control_reads};
}

Phrase Page::Read(VariableId variable) {
  const auto found = deferred_.find(variable);
  if (found == deferred_.end()) return {Name(variable)};
  Phrase value = found->second.value;
  if (--found->second.reads_left == 0) deferred_.erase(found);
  return value;
}

bool Page::IsSettledBy(VariableId variable) const {
  return deferred_.empty() ||
         (deferred_.size() == 1 && deferred_.contains(variable) &&
          deferred_.at(variable).reads_left == 1);
}

void Page::Settle(absl::string_view name) {
  for (auto entry = deferred_.begin(); entry != deferred_.end();) {
    const std::string& text = entry->second.value.text;
    if (name.empty() || spelling::Mentions(text, name)) {
      Assign(entry->first, text);
      entry = deferred_.erase(entry);
    } else {
      ++entry;
    }
  }
}

}  // namespace yolk::ir::text
