// Internal. What a printer must know of each variable before its first line.

#ifndef YOLK_IR_CONTROL_TEXT_USAGE_H_
#define YOLK_IR_CONTROL_TEXT_USAGE_H_

#include <limits>
#include <vector>

#include "ir/control/procedure.h"
#include "ir/control/text/bounds.h"
#include "ir/control/text/outline.h"

namespace yolk::ir::text {

// The least and the greatest value of an integer.
struct Interval {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

struct Usage {
  // The first clause of the outline's body that mentions it, or else the end.
  int first_clause = -1;
  // Whether it must be declared before that clause, because its first mention
  // is no assignment whose scope holds all the others.
  bool is_declared_ahead = false;
  int assignments = 0;
  int control_reads = 0;    // As an index, a condition or a bound.
  bool is_operand = false;  // Or a size.
  bool is_result = false;
  bool is_counter = false;
  bool is_written_in_part = false;
  // Whether it may hold an array of another shape than that of its type.
  bool changes_shape = false;
  Interval values;

  bool is_only_for_control() const { return !is_operand && !is_result; }
};

struct Survey {
  std::vector<Usage> usage;  // By variable of the outline.
  std::vector<const Program*> programs;
  Bounds bounds;  // Of use only if there are symbols.
};

Survey TakeSurvey(const Procedure& procedure, const Outline& outline);

}  // namespace yolk::ir::text

#endif  // YOLK_IR_CONTROL_TEXT_USAGE_H_
