#include "frontend/scopes.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "frontend/globals.h"

namespace yolk::frontend {
namespace {

bool Contains(const ast::Place& whole, const ast::Place& part) {
  return whole.slot == part.slot &&
         std::ranges::mismatch(whole.fields, part.fields).in1 ==
             whole.fields.end();
}

}  // namespace

std::optional<int> Scopes::Find(absl::string_view name) const {
  const auto found = visible_.find(name);
  if (found == visible_.end()) return std::nullopt;
  return found->second;
}

void Scopes::Declare(const ast::Declaration& declaration) {
  slots_.push_back({&declaration, Find(declaration.name)});
  visible_[declaration.name] = slots_.size() - 1;
}

void Scopes::NoteAssignment(const ast::Place& place) {
  if (!open_.empty() && place.slot < open_.back().first_slot) {
    open_.back().assigned.insert(place);
  }
}

void Scopes::Open(ast::Statement& statement) {
  open_.push_back({&statement, static_cast<int>(slots_.size())});
}

void Scopes::EndBlock() {
  for (; std::ssize(slots_) > open_.back().first_slot; slots_.pop_back()) {
    const auto& [declared, hidden] = slots_.back();
    lines_of_ended_[declared->name] = declared->position.line;
    if (hidden) {
      visible_[declared->name] = *hidden;
    } else {
      visible_.erase(declared->name);
    }
  }
}

void Scopes::Close() {
  const OpenStatement closed = std::move(open_.back());
  open_.pop_back();
  std::vector<ast::Place>& places = closed.statement->assigned;
  places.clear();
  // A whole sorts just before its parts.
  for (const ast::Place& place : closed.assigned) {
    if (!places.empty() && Contains(places.back(), place)) continue;
    places.push_back(place);
    NoteAssignment(place);
  }
}

std::string Scopes::HintFor(absl::string_view name) const {
  const auto ended = lines_of_ended_.find(name);
  if (ended == lines_of_ended_.end()) return SuggestKey(name, visible_);
  return absl::StrCat("; the one of line ", ended->second,
                      " ends with its block, so declare it before that");
}

}  // namespace yolk::frontend
