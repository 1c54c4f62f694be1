#include "ir/numpy/einsum_labels.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "ir/axes.h"
#include "ir/numpy/array_builder.h"
#include "ir/numpy/extents.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"

namespace yolk::ir::numpy {
namespace {

// The subscripts of one operand, or of the result.
struct Subscripts {
  Dims letters;
  std::optional<size_t> ellipsis;  // How many letters come before it.

  // The letters, with -1 for the last of the `count` axes of `...`, -2 for the
  // one before, and so on. These names sort as an implicit result has them.
  Dims Names(int64_t count) const {
    Dims names = letters;
    for (int64_t name = -1; name >= -count; --name) {
      names.insert(names.begin() + ellipsis.value_or(0), name);
    }
    return names;
  }
};

absl::StatusOr<Subscripts> ParseTerm(absl::string_view text) {
  Subscripts term;
  for (absl::string_view rest = text; !rest.empty();) {
    if (!term.ellipsis && absl::ConsumePrefix(&rest, "...")) {
      term.ellipsis = term.letters.size();
      continue;
    }
    if (absl::ascii_isalpha(rest[0])) {
      term.letters.push_back(rest[0]);
    } else if (rest[0] != ' ') {
      return Refuse(Quote(text), " may hold only letters and one '...'");
    }
    rest.remove_prefix(1);
  }
  return term;
}

std::string Describe(int64_t name) {
  return name < 0 ? "'...'" : Quote(std::string(1, static_cast<char>(name)));
}

class Labeller {
 public:
  absl::Status AddOperand(absl::string_view text, const Type& type) {
    YOLK_ASSIGN_OR_RETURN(const Subscripts term, ParseTerm(text));
    const int64_t unnamed = type.rank() - std::ssize(term.letters);
    if (unnamed < 0 || (unnamed > 0 && !term.ellipsis)) {
      return Refuse(Quote(text), " has ", Count(term.letters.size(), "label"),
                    " for ", ToString(type), ", whose rank is ", type.rank());
    }
    ellipsis_rank_ = std::max(ellipsis_rank_, unnamed);
    const Dims names = term.Names(unnamed);
    Dims& numbers = labels_.operands.emplace_back();
    for (int axis = 0; axis < type.rank(); ++axis) {
      if (SurelyDiffer(type.shape[IndexOf(names, names[axis])],
                       type.shape[axis])) {
        return Refuse(Describe(names[axis]),
                      " is repeated over unequal axes of ", ToString(type));
      }
      YOLK_ASSIGN_OR_RETURN(numbers.emplace_back(),
                            Use(names[axis], type, type.shape[axis]));
    }
    return absl::OkStatus();
  }

  // The axes of `...`, and then the letters that come once.
  EinsumLabels WithImplicitResult() && {
    for (const auto& [name, label] : by_name_) {
      if (name < 0 || label.uses == 1) labels_.result.push_back(label.number);
    }
    return std::move(labels_);
  }

  absl::StatusOr<EinsumLabels> WithResult(absl::string_view text) && {
    YOLK_ASSIGN_OR_RETURN(const Subscripts term, ParseTerm(text));
    if (ellipsis_rank_ > 0 && !term.ellipsis) {
      return Refuse("the result needs a '...' too");
    }
    for (const int64_t name : term.Names(ellipsis_rank_)) {
      const auto found = by_name_.find(name);
      if (found == by_name_.end()) {
        return Refuse("the result has ", Describe(name),
                      ", but no operand does");
      }
      if (Contains(labels_.result, found->second.number)) {
        return Refuse("the result has ", Describe(name), " twice");
      }
      labels_.result.push_back(found->second.number);
    }
    return std::move(labels_);
  }

 private:
  struct Label {
    int64_t number;
    const Type* witness;  // An operand that has its extent.
    int uses = 0;
  };

  absl::StatusOr<int64_t> Use(int64_t name, const Type& type, Extent extent) {
    const auto [entry, is_new] =
        by_name_.try_emplace(name, Label{std::ssize(labels_.extents), &type});
    if (is_new) labels_.extents.push_back(extent);
    Label& label = entry->second;
    Extent& known = labels_.extents[label.number];
    if (known == 1 || (extent != 1 && Firmer(known, extent) != known)) {
      known = extent;
      label.witness = &type;
    } else if (extent != 1 && extent.is_constant() && extent != known) {
      return Refuse(Describe(name), " has extent ", ToString(known), " in ",
                    ToString(*label.witness), " but ", ToString(extent), " in ",
                    ToString(type));
    }
    ++label.uses;
    return label.number;
  }

  EinsumLabels labels_;
  std::map<int64_t, Label> by_name_;
  int64_t ellipsis_rank_ = 0;
};

absl::StatusOr<EinsumLabels> Label(absl::string_view subscripts,
                                   absl::Span<const Type> operands) {
  const size_t arrow = subscripts.find("->");
  std::vector<absl::string_view> terms =
      absl::StrSplit(subscripts.substr(0, arrow), ',');
  if (terms.empty()) terms.emplace_back();
  if (terms.size() != operands.size()) {
    return Refuse("it has subscripts for ", Count(terms.size(), "operand"),
                  ", not ", operands.size());
  }
  Labeller labeller;
  for (size_t i = 0; i < terms.size(); ++i) {
    YOLK_RETURN_IF_ERROR(labeller.AddOperand(terms[i], operands[i]));
  }
  if (arrow == absl::string_view::npos) {
    return std::move(labeller).WithImplicitResult();
  }
  return std::move(labeller).WithResult(subscripts.substr(arrow + 2));
}

}  // namespace

absl::StatusOr<EinsumLabels> ParseEinsum(absl::string_view subscripts,
                                         absl::Span<const Type> operands) {
  absl::StatusOr<EinsumLabels> labels = Label(subscripts, operands);
  if (labels.ok()) return labels;
  constexpr size_t kMostShown = 6;
  std::string types;
  for (const Type& type : operands.subspan(0, kMostShown)) {
    absl::StrAppend(&types, types.empty() ? " of " : ", ", ToString(type));
  }
  return Refuse("einsum ", Quote(subscripts), types,
                operands.size() > kMostShown ? ", ...: " : ": ",
                labels.status().message());
}

}  // namespace yolk::ir::numpy
