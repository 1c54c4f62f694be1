// What is known of windows, wherever they are read or written. Internal.

#ifndef YOLK_IR_CONTROL_WINDOWS_H_
#define YOLK_IR_CONTROL_WINDOWS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "ir/control/procedure.h"
#include "ir/view.h"

namespace yolk::ir {

// How many strides `index` moves the window, or nullopt if it is out of range.
std::optional<int64_t> Resolve(const Shift& shift, int64_t index);

// What an index out of range says, with "$0" for the index.
std::string IndexFailureMessage(const Shift& shift);

// `window` is of the elements that `view` picks from an array. Returns it as a
// window of that array, or nullopt if no strides can express that.
std::optional<Window> Compose(const View& view, const Window& window);

}  // namespace yolk::ir

#endif  // YOLK_IR_CONTROL_WINDOWS_H_
