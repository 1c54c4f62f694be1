// The extents of one program that only a call knows.

#ifndef YOLK_FRONTEND_SIZES_H_
#define YOLK_FRONTEND_SIZES_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "ir/control/builder.h"
#include "ir/control/checked_sizes.h"
#include "ir/extent.h"
#include "ir/program.h"
#include "support/position.h"

namespace yolk::frontend {

class Sizes final : public ir::CheckedSizes {
 public:
  Sizes(ir::Builder& values, ir::ProcedureBuilder& procedure)
      : CheckedSizes(values, procedure),
        values_(values),
        procedure_(procedure) {}

  void set_position(Position position) { position_ = position; }

  void Require(ir::ValueId condition, absl::StatusCode code,
               std::string message) override;
  ir::Extent Define(ir::ValueId value, int64_t typical, int64_t least) override;
  // The extent that an i64 parameter holds, and that a phi does.
  ir::Extent OfParameter(ir::ValueId parameter, const ir::Symbol& declared);
  ir::Extent OfPhi(ir::ValueId phi, int64_t typical, absl::string_view name);

  // Whether all its symbols were there before the value `first` was made.
  bool Predates(ir::Extent extent, ir::ValueId first) const;

  // Of the calls so far, forgotten ones included.
  int64_t tests() const { return tests_; }
  int64_t definitions() const { return definitions_; }

 private:
  ir::Extent Noted(ir::Extent extent);

  const ir::Builder& values_;
  ir::ProcedureBuilder& procedure_;
  Position position_;
  // The latest value when each was first defined.
  std::map<ir::Symbol, ir::ValueId> births_;
  int64_t tests_ = 0;
  int64_t definitions_ = 0;
};

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_SIZES_H_
