// Internal. A window as subscripts, and a rearrangement of what they pick.

#ifndef YOLK_IR_CONTROL_TEXT_ACCESS_H_
#define YOLK_IR_CONTROL_TEXT_ACCESS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "ir/control/procedure.h"
#include "ir/control/text/bounds.h"
#include "ir/program.h"
#include "ir/spelling/phrase.h"

namespace yolk::ir::text {

class Access {
 public:
  // Of an array of shape `whole`. `window` must outlive it. Symbols are as
  // Bounds::AtMost takes them.
  Access(const Window& window, const Shape& whole, const Bounds& bounds);

  // Whether it has no element, or fails at any index. It has no subscripts.
  bool is_void() const { return subscripts_.empty() && !whole_.empty(); }
  // Whether no slices express it, so that its one subscript is an array of
  // positions in the flattened array.
  bool is_flat() const { return is_flat_; }
  // Whether that shift's index is a subscript by itself, of its whole axis. The
  // language then wraps and checks it.
  bool IsPlainIndex(int shift) const;

  // As in "[i, j + 1 : j + 4]", or nothing for a scalar. The `indices`, one for
  // each shift, must be in range unless they are plain.
  std::string Spell(absl::Span<const spelling::Phrase> indices,
                    absl::string_view arange) const;

  // Of the elements that the subscripts pick.
  Shape PickedShape() const;
  // Whether they are a fixed number of some axis that has symbols.
  bool PicksFixedPart() const;
  // These turn such elements into the window's, and back.
  ValueId ToWindow(Builder& builder, ValueId picked) const;
  ValueId ToPicked(Builder& builder, ValueId elements) const;

 private:
  // The shift, or the axis of the window, that moves a subscript by `step`.
  struct Mover {
    int source;
    Extent step;  // Constant, unless it is flat.
  };
  struct Subscript {
    Extent start = 0;
    std::vector<Mover> shifts;
    std::vector<Mover> axes;  // At most one, unless it is flat.
  };

  // One for each axis of `shape`, if the window never runs over an axis' end.
  std::optional<std::vector<Subscript>> Split(const Bounds& bounds) const;
  Subscript Flat() const;
  static spelling::Phrase Position(const Subscript& subscript,
                                   absl::Span<const spelling::Phrase> indices,
                                   Extent start);
  std::string SpellSlice(int axis,
                         absl::Span<const spelling::Phrase> indices) const;
  Dims WindowAxes() const;  // Those that the picked elements have, in order.
  // Slices ascend, since no stop can say "before the first element".
  ValueId Reversed(Builder& builder, ValueId picked) const;

  const Window& window_;
  Shape whole_;
  bool is_flat_ = false;
  std::vector<Subscript> subscripts_;
};

}  // namespace yolk::ir::text

#endif  // YOLK_IR_CONTROL_TEXT_ACCESS_H_
