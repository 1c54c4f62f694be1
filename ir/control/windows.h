// What is known of windows, wherever they are read or written. Internal.

#ifndef YOLK_IR_CONTROL_WINDOWS_H_
#define YOLK_IR_CONTROL_WINDOWS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "ir/control/procedure.h"
#include "ir/view.h"

namespace yolk::ir {

// How many strides `index` moves the window, or nullopt unless it is sure to be
// in range.
std::optional<Extent> Resolve(const Shift& shift, int64_t index);

// What an index out of range says, with "$0" for the index and "$n" for an
// extent that has symbols.
std::string IndexFailureMessage(const Shift& shift);

// `window` is of the elements that `view` picks from an array. Returns it as a
// window of that array, or nullopt unless strides are sure to express that.
std::optional<Window> Compose(const View& view, const Window& window);

}  // namespace yolk::ir

#endif  // YOLK_IR_CONTROL_WINDOWS_H_
