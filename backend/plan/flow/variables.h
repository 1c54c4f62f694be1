// The variables of a procedure that is being planned, and their memory.

#ifndef YOLK_BACKEND_PLAN_FLOW_VARIABLES_H_
#define YOLK_BACKEND_PLAN_FLOW_VARIABLES_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "backend/plan/flow/procedure.h"
#include "ir/control/procedure.h"
#include "ir/type.h"

namespace yolk::plan::flow {

class Variables {
 public:
  explicit Variables(const ir::Procedure& procedure);

  ir::Type type(VariableId variable) const { return variables_[variable].type; }
  // Whether it may take part in a Rotate.
  bool IsMovable(VariableId variable) const;

  // The variable that takes the next value of a movable one, while that is
  // still being read.
  VariableId SpareOf(VariableId variable);
  // One that holds a value within a leaf. A large one is shared with other
  // leaves that ask for the same `number`. A flexible one needs a Reserve.
  VariableId Temporary(const ir::Type& type, int number);

  // Gives `plan`, which has its body, its variables, results and arena.
  void Place(Procedure& plan) &&;

 private:
  VariableId Add(const ir::Type& type);
  bool IsLate(VariableId result) const;

  const ir::Procedure& procedure_;
  std::vector<Variable> variables_;
  absl::flat_hash_map<VariableId, VariableId> spares_;
  absl::flat_hash_map<std::pair<ir::Type, int>, VariableId> temporaries_;
};

}  // namespace yolk::plan::flow

#endif  // YOLK_BACKEND_PLAN_FLOW_VARIABLES_H_
