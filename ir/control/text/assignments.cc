#include "ir/control/text/assignments.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ir/control/text/access.h"
#include "ir/control/text/bounds.h"
#include "ir/sizes.h"

namespace yolk::ir::text {
namespace {

using spelling::Infix;
using spelling::Mentions;
using spelling::Phrase;

// It equals nothing that a window mentions, and is never written.
Extent UnknownExtent() { return Extent(Symbol{.id = -1}); }

struct Assignment {
  VariableId variable;
  std::string subscript;  // Empty if it assigns the whole.
  bool is_flat = false;
  Computation::Value value;
};

class ComputeWriter {
 public:
  ComputeWriter(const Compute& compute, Page& page)
      : compute_(compute), page_(page), language_(page.language()) {}

  void Write() {
    const std::vector<ValueId> values = Rebuild();
    for (const Place& output : compute_.outputs) {
      if (!IsNew(output.variable)) page_.Settle(page_.Name(output.variable));
    }
    std::vector<ValueId> results;
    std::vector<Operand> outputs;
    for (size_t i = 0; i < compute_.outputs.size(); ++i) {
      const Place& place = compute_.outputs[i];
      Assignment assignment = {place.variable};
      ValueId value = values[compute_.program.outputs[i]];
      if (IsBareIndexTest(i)) continue;
      if (place.window) {
        const Window window = Named(*place.window);
        const Access access = AccessTo(window, place.variable);
        assignment.subscript = Subscripts(window, access);
        assignment.is_flat = access.is_flat();
        if (access.is_void()) continue;
        value = access.ToPicked(builder_, value);
      }
      results.push_back(value);
      outputs.push_back({place.variable, assignment.subscript.empty()});
      assignments_.push_back(std::move(assignment));
    }

    Computation computation = language_.Spell(builder_.Finish(results), inputs_,
                                              outputs, page_.names());
    for (const std::string& line : computation.lines) page_.Say(line);
    aliases_ = std::move(computation.aliases);
    auto value = computation.outputs.begin();
    for (Assignment& x : assignments_) x.value = std::move(*value++);
    DeferWhatMay();
    while (!assignments_.empty()) WriteNext();
  }

 private:
  // Whether this is its one assignment, and nothing can have read it yet.
  bool IsNew(VariableId variable) const {
    const Usage& usage = page_.usage(variable);
    return usage.assignments == 1 && !usage.is_declared_ahead;
  }

  // Whether that output only copies an index to where nothing reads it.
  bool IsBareIndexTest(size_t output) const {
    const Place& target = compute_.outputs[output];
    const Usage& usage = page_.usage(target.variable);
    const auto* input =
        compute_.program.nodes[compute_.program.outputs[output]].As<Input>();
    return !target.window && usage.is_only_for_control() &&
           usage.control_reads == 0 && IsNew(target.variable) &&
           input != nullptr &&
           page_.type(compute_.inputs[input->index].variable).rank() == 0;
  }

  // With each symbol as the variable that holds it: that one's name and number.
  Extent Named(Extent extent) {
    if (extent.is_constant()) return extent;
    return Substituted(extent, [&](const Symbol& symbol) {
      const auto size =
          std::ranges::find(compute_.sizes, symbol, &SizeBinding::symbol);
      if (size == compute_.sizes.end()) return UnknownExtent();
      return Extent(Symbol{size->variable, symbol.least, symbol.typical,
                           page_.Name(size->variable)});
    });
  }

  Shape Named(Shape shape) {
    for (Extent& extent : shape) extent = Named(extent);
    return shape;
  }

  Window Named(Window window) {
    auto& [shape, strides, offset] = window.view;
    window.view = {Named(shape), Named(strides), Named(offset)};
    for (Shift& shift : window.shifts) {
      shift.stride = Named(shift.stride);
      shift.extent = Named(shift.extent);
    }
    return window;
  }

  Op Named(const Op& op) {
    return MapExtents(op, [&](Extent extent) { return Named(extent); });
  }

  Access AccessTo(const Window& named, VariableId array) {
    Shape whole = page_.type(array).shape;
    for (Extent& extent : whole) {
      const bool may_differ =
          !extent.is_constant() && page_.usage(array).changes_shape;
      extent = may_differ ? UnknownExtent() : Named(extent);
    }
    return {named, whole, page_.bounds()};
  }

  // The program's values, over inputs that are just what subscripts pick.
  std::vector<ValueId> Rebuild() {
    std::vector<ValueId> inputs;
    inputs.reserve(compute_.inputs.size());
    for (const Place& place : compute_.inputs) {
      const Type& type = compute_.program.parameters[inputs.size()].type;
      inputs.push_back(AddInput(place, {type.dtype, Named(type.shape)}));
    }
    std::vector<ValueId> values;
    for (const Node& node : compute_.program.nodes) {
      ValueIds operands = node.operands;
      for (ValueId& operand : operands) operand = values[operand];
      const auto* input = node.As<Input>();
      values.push_back(
          input ? inputs[input->index]
                : builder_.Emit(Named(node.op), operands, node.origin));
    }
    return values;
  }

  // `type` is that of the elements that are read.
  ValueId AddInput(const Place& place, const Type& type) {
    std::string text = page_.Name(place.variable);
    if (!place.window) {
      inputs_.push_back({place.variable, /*is_whole=*/true, std::move(text)});
      return *builder_.AddParameter({"", type});
    }
    const Window window = Named(*place.window);
    const Access access = AccessTo(window, place.variable);
    const std::string subscripts = Subscripts(window, access);
    if (access.is_void()) {
      const Constant zero = {Tensor::Scalar(type.dtype, 0)};
      return access.ToWindow(builder_, builder_.Emit(zero, {}));
    }
    if (access.is_flat())
      text = language_.Flattened(text, page_.type(place.variable));
    text += subscripts;
    if (access.PicksFixedPart())
      text = language_.WithKnownShape(text, access.PickedShape());
    inputs_.push_back({place.variable, subscripts.empty(), std::move(text)});
    return access.ToWindow(
        builder_,
        *builder_.AddParameter({"", {type.dtype, access.PickedShape()}}));
  }

  std::string Subscripts(const Window& window, const Access& access) {
    std::vector<Phrase> indices;
    for (const Shift& shift : window.shifts) {
      const Phrase index = page_.Read(shift.index);
      const Interval values = page_.usage(shift.index).values;
      const bool needs_no_check =
          (shift.wraps && access.IsPlainIndex(indices.size())) ||
          (values.low >= 0 && shift.extent.is_constant() &&
           values.high < shift.extent.constant());
      if (needs_no_check) {
        indices.push_back(index);
      } else if (shift.wraps && shift.stride != 0 && shift.extent != 1) {
        indices.push_back(Wrapped(index, shift.extent));
      } else {
        indices.push_back(
            Checked(index, shift.wraps ? -shift.extent : 0, shift.extent));
      }
    }
    return access.Spell(indices, language_.syntax().arange);
  }

  Phrase Wrapped(const Phrase& index, Extent extent) {
    const std::string text = language_.Wrapped(index, extent);
    Phrase& wrapped = checked_[text];
    if (wrapped.text.empty()) wrapped = page_.Save({text});
    return wrapped;
  }

  // Fails unless `least <= index < end`.
  Phrase Checked(const Phrase& index, Extent least, Extent end) {
    const auto is_outside = [&](const Phrase& x) {
      return Infix(Infix(x, "<", spelling::Spelled(least)), "|",
                   Infix(x, ">=", spelling::Spelled(end)))
          .text;
    };
    Phrase& checked = checked_[is_outside(index)];
    if (!checked.text.empty()) return checked;
    checked = spelling::IsName(index.text) ? index : page_.Save(index);
    page_.Open("if " + is_outside(checked));
    page_.Say(language_.Raise(
        {absl::StatusCode::kOutOfRange, "an index is out of range"}));
    page_.Close();
    return checked;
  }

  bool MentionsAlias(const Phrase& x) const {
    return std::ranges::any_of(aliases_, [&](const std::string& alias) {
      return Mentions(x.text, alias);
    });
  }

  // Whether `x` gives something else once the assignment is made.
  bool Changes(const Assignment& assignment, const Phrase& x) {
    return !IsNew(assignment.variable) &&
           (Mentions(x.text, page_.Name(assignment.variable)) ||
            (!assignment.subscript.empty() && MentionsAlias(x)));
  }

  void DeferWhatMay() {
    std::erase_if(assignments_, [&](const Assignment& x) {
      const Phrase& value = x.value.phrase;
      const auto changes = [&](const Assignment& y) {
        return Changes(y, value);
      };
      const bool defers = page_.MayDefer(x.variable, value) &&
                          !MentionsAlias(value) &&
                          std::ranges::none_of(assignments_, changes);
      if (defers) page_.Defer(x.variable, value);
      return defers;
    });
  }

  bool IsInTheWay(const Assignment& x) {
    return std::ranges::any_of(assignments_, [&](const Assignment& other) {
      return &other != &x && Changes(other, x.value.phrase);
    });
  }

  bool MayGoNext(const Assignment& next) {
    bool is_earlier = true;
    for (const Assignment& other : assignments_) {
      if (&other == &next) {
        is_earlier = false;
      } else if ((is_earlier && other.variable == next.variable) ||
                 Changes(next, other.value.phrase) ||
                 (next.subscript.empty() && Changes(next, {other.subscript}))) {
        return false;
      }
    }
    return true;
  }

  // Makes one assignment, or else saves a value that stands in the way.
  void WriteNext() {
    const auto next = std::ranges::find_if(
        assignments_, [&](const Assignment& x) { return MayGoNext(x); });
    if (next == assignments_.end()) {
      Assignment& x = *std::ranges::find_if(
          assignments_, [&](const Assignment& y) { return IsInTheWay(y); });
      x.value.phrase = x.value.snapshot = page_.Save(x.value.snapshot);
      return;
    }
    const auto& [variable, subscript, is_flat, value] = *next;
    const std::string& name = page_.Name(variable);
    if (is_flat) {
      page_.Say(language_.WriteFlat(name, page_.type(variable), subscript,
                                    value.snapshot.text));
    } else if (!subscript.empty()) {
      page_.Say(absl::StrCat(name, subscript, " = ", value.phrase.text));
    } else if (value.phrase.text != name) {
      page_.Assign(variable, value.phrase.text);
    }
    assignments_.erase(next);
  }

  const Compute& compute_;
  Page& page_;
  const Language& language_;
  Builder builder_;
  std::vector<Operand> inputs_;
  std::list<Assignment> assignments_;  // That are yet to be made.
  std::vector<std::string> aliases_;
  std::map<std::string, Phrase>
      checked_;  // Indices, by the text of their check.
};

}  // namespace

void WriteCompute(const Compute& compute, Page& page) {
  ComputeWriter(compute, page).Write();
}

}  // namespace yolk::ir::text
