#ifndef YOLK_BACKEND_CODEGEN_OPERANDS_H_
#define YOLK_BACKEND_CODEGEN_OPERANDS_H_

#include <algorithm>

#include "backend/codegen/builder.h"
#include "backend/codegen/loops.h"
#include "backend/codegen/tile.h"
#include "backend/plan/kernel.h"

namespace yolk::codegen {

// The memory that a kernel is given, and where in it the loops have come to.
class Operands {
 public:
  Operands(const plan::Kernel& kernel, Builder& builder, const Loops& loops)
      : kernel_(kernel), b_(builder), loops_(loops) {
    for (const plan::Access& access : kernel.accesses) {
      const int i = pointers_.size();
      pointers_.push_back(
          access.follows == plan::kNone
              ? b_.Operand(i)
              : b_.Advance(pointers_[access.follows],
                           b_.Index(kernel.DistanceFromLeader(access)),
                           TypeOf(i)));
    }
    if (kernel.scratch != plan::kNone) {
      pointers_.push_back(b_.Operand(pointers_.size()));
    }
  }

  Value origin(int access) const { return pointers_[access]; }
  Value scratch() const { return pointers_.back(); }

  ir::DType TypeOf(int access) const {
    return access == 0 ? kernel_.dtype() : LoadOf(access).dtype;
  }

  // Advances `pointer` to the current ranges, from `corner` or from the origin.
  Value Seek(Value pointer, const ir::Shape& strides, ir::DType dtype,
             const Values& corner = {}) const {
    for (int axis = 0; axis < kernel_.rank(); ++axis) {
      if (strides[axis] == 0) continue;
      Value position = loops_.range(axis).begin;
      if (!corner.empty()) position = b_.Subtract(position, corner[axis]);
      pointer = b_.Advance(pointer, b_.Scale(position, strides[axis]), dtype);
    }
    return pointer;
  }

  Region RegionOf(int access) const {
    const ir::Shape& strides = kernel_.accesses[access].strides;
    const ir::DType dtype = TypeOf(access);
    const plan::Access& own = kernel_.accesses[access];
    Value leader = origin(own.follows == plan::kNone ? access : own.follows);
    return {
        .origin = b_.Advance(Seek(leader, strides, dtype),
                             b_.Index(kernel_.DistanceFromLeader(own)), dtype),
        .strides = strides,
        .dtype = dtype,
        .counts = access != 0 && LoadOf(access).counts};
  }

 private:
  const plan::Expr& LoadOf(int access) const {
    return *std::ranges::find(kernel_.exprs, access, &plan::Expr::access);
  }

  const plan::Kernel& kernel_;
  Builder& b_;
  const Loops& loops_;
  Values pointers_;
};

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_OPERANDS_H_
