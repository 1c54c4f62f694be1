// A straight-line Toy program, in pieces that can be left out.

#ifndef YOLK_TESTS_DIFFERENTIAL_SCRIPT_H_
#define YOLK_TESTS_DIFFERENTIAL_SCRIPT_H_

#include <set>
#include <string>
#include <vector>

#include "ir/extent.h"
#include "ir/program.h"
#include "ir/type.h"

namespace yolk::differential {

struct Script {
  struct Variable {
    std::string name;
    ir::Type type;
    // What follows the name in its `var`. A parameter has none.
    std::string definition;
  };

  // Those of main, in order, with their extents in terms of `symbols`.
  std::vector<ir::Parameter> Parameters() const;
  // Without the variables that nothing mentions.
  Script Pruned() const;

  // The typical value of each is the largest that it is meant for.
  std::vector<ir::Symbol> symbols;
  std::set<std::string> externs;
  std::vector<Variable> variables;
  std::string printed;  // A variable, if any.
  std::vector<std::string> results;
};

std::string ToString(const Script& script);

// "3", "(n + 1)".
std::string Text(ir::Extent extent);
// "2,3".
std::string Commas(const ir::Shape& shape);
// "<f32: 2,3>".
std::string Annotation(const ir::Type& type);

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_SCRIPT_H_
