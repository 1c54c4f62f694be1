// What a front end may add to the C interface of a built program.

#ifndef YOLK_DRIVER_C_DETAILS_H_
#define YOLK_DRIVER_C_DETAILS_H_

#include <map>
#include <string>
#include <vector>

namespace yolk::driver {

struct CDetails {
  // For an output, the parameter whose new value it is. They have the same
  // constant type. That argument is then written in place, if the call
  // succeeds, and the output is no argument of its own.
  std::map<int, int> updates;
  // Any text, for the header's comment: after the shape of a parameter or of
  // an output, and as lines of their own.
  std::map<int, std::string> parameter_notes;
  std::map<int, std::string> output_notes;
  std::vector<std::string> notes;
  // Unless empty, a position's column is a number in this list, from 1.
  std::vector<std::string> files;
};

}  // namespace yolk::driver

#endif  // YOLK_DRIVER_C_DETAILS_H_
