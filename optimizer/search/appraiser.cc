#include "optimizer/search/appraiser.h"

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "optimizer/guard/fingerprint.h"

namespace yolk::optimizer {
namespace {

// Enough for a kernel or two on each side of a change.
constexpr size_t kNeighbours = 16;
// The users of a class are looked for among this many nodes.
constexpr size_t kMostUsers = 64;

}  // namespace

// Some of a selection's classes, as a program.
class Appraiser::Excerpt {
 public:
  // What is outside `window` becomes a parameter. Null stands for all classes.
  Excerpt(const Alternatives& alternatives, const Selection& selection,
          const absl::flat_hash_set<int>* window)
      : alternatives_(alternatives), selection_(selection), window_(window) {
    if (window == nullptr) {
      program.parameters = alternatives.forms().written().parameters;
    }
  }

  void AddOutput(int output) {
    std::vector<int> pending = {output};
    while (!pending.empty()) {
      const int eclass = pending.back();
      const size_t height = pending.size();
      if (!values_.contains(eclass)) {
        const absl::Span<const int> operands = OperandsOf(eclass);
        for (const int operand : std::views::reverse(operands)) {
          if (!values_.contains(operand)) pending.push_back(operand);
        }
        if (pending.size() > height) continue;
        Append(eclass);
      }
      pending.pop_back();
    }
    program.outputs.push_back(values_[output]);
  }

  ir::Program program;
  std::vector<int> classes;     // By value.
  std::vector<int> parameters;  // Their classes, if there is a window.

 private:
  // A view from outside is copied, so that it is not taken for a dense array.
  bool IsOutside(int eclass) const {
    return window_ != nullptr && !window_->contains(eclass) &&
           !alternatives_.IsFree(selection_.choices()[eclass]);
  }

  absl::Span<const int> OperandsOf(int eclass) const {
    if (IsOutside(eclass)) return {};
    return alternatives_.flat().children(selection_.choices()[eclass]);
  }

  void Append(int eclass) {
    ir::Node node{.type = alternatives_.facts(eclass).type};
    if (!IsOutside(eclass)) {
      node.op = alternatives_.op(selection_.choices()[eclass]);
    }
    if (window_ != nullptr && (IsOutside(eclass) || node.As<ir::Input>())) {
      node.op = ir::Input{static_cast<int>(parameters.size()), node.type};
      program.parameters.push_back({.type = node.type});
      parameters.push_back(eclass);
    }
    for (const int operand : OperandsOf(eclass)) {
      node.operands.push_back(values_[operand]);
    }
    values_[eclass] = std::ssize(classes);
    classes.push_back(eclass);
    program.nodes.push_back(std::move(node));
  }

  const Alternatives& alternatives_;
  const Selection& selection_;
  const absl::flat_hash_set<int>* window_;
  absl::flat_hash_map<int, ir::ValueId> values_;
};

Appraiser::Appraiser(const Alternatives& alternatives,
                     const egraph::internal::Users& users, Search& search)
    : alternatives_(alternatives),
      flat_(alternatives.flat()),
      users_(users),
      search_(search),
      is_root_(flat_.num_classes()),
      values_(flat_.num_classes()) {
  for (const int root : flat_.roots()) is_root_[root] = true;
}

double Appraiser::Price(const Selection& selection) {
  Excerpt whole(alternatives_, selection, nullptr);
  for (const int root : flat_.roots()) whole.AddOutput(root);
  return Price(std::move(whole));
}

Appraiser::Window Appraiser::Around(const Selection& selection) const {
  Window window;
  absl::flat_hash_set<int> seen;
  const auto add = [&](int eclass) {
    if (seen.insert(eclass).second) window.push_back(eclass);
  };
  for (const int eclass : selection.touched()) add(eclass);
  const size_t limit = window.size() + kNeighbours;
  for (size_t i = 0; i < window.size() && window.size() < limit; ++i) {
    const int eclass = window[i];
    // The other users of an input have nothing to do with this one.
    const absl::Span<const int> operands =
        flat_.children(selection.choices()[eclass]);
    if (operands.empty()) continue;
    for (const int node : users_[eclass].subspan(0, kMostUsers)) {
      const int user = flat_.class_of(node);
      if (selection.uses(user) > 0 && selection.choices()[user] == node) {
        add(user);
      }
    }
    for (const int operand : operands) add(operand);
  }
  return window;
}

double Appraiser::Price(const Selection& selection, const Window& window) {
  const egraph::Choices& choices = selection.choices();
  const absl::flat_hash_set<int> inside(window.begin(), window.end());
  absl::flat_hash_map<int, int> inner_uses;
  for (const int eclass : window) {
    if (selection.uses(eclass) == 0) continue;
    for (const int operand : flat_.children(choices[eclass])) {
      ++inner_uses[operand];
    }
  }
  Excerpt excerpt(alternatives_, selection, &inside);
  absl::flat_hash_set<int> outputs;
  for (int eclass : window) {
    if (selection.uses(eclass) == inner_uses[eclass]) continue;
    // A user outside would read a view in place.
    const auto is_view = [&] {
      return !is_root_[eclass] && alternatives_.IsFree(choices[eclass]);
    };
    while (is_view() && !flat_.children(choices[eclass]).empty()) {
      eclass = flat_.children(choices[eclass])[0];
    }
    if (!is_view() && inside.contains(eclass) &&
        outputs.insert(eclass).second) {
      excerpt.AddOutput(eclass);
    }
  }
  return Price(std::move(excerpt));
}

double Appraiser::Price(Excerpt excerpt) {
  work_ += std::ssize(excerpt.classes);
  if (!search_.written) return search_.Price(excerpt.program, {});
  std::vector<uint64_t> given;
  given.reserve(excerpt.parameters.size());
  for (const int eclass : excerpt.parameters) given.push_back(values_[eclass]);
  const std::vector<guard::Fingerprint> prints =
      guard::FingerprintsOf(excerpt.program, given);
  for (size_t i = 0; i < prints.size(); ++i) {
    uint64_t& value = values_[excerpt.classes[i]];
    if (value == 0) value = prints[i].value;
  }
  return search_.Price(excerpt.program, prints);
}

}  // namespace yolk::optimizer
