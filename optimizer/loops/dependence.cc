#include "optimizer/loops/dependence.h"

namespace yolk::loops {

Dependence::Set Dependence::Of(ValueId value) {
  const auto known = [&](ValueId x) { return x < first_ ? 0 : sets_.at(x); };
  VisitNeedsFirst(
      values_, value,
      [&](ValueId x) { return x < first_ || sets_.contains(x); },
      [&](ValueId x) {
        Set set = 0;
        for (const ValueId need : values_.needs(x)) set |= known(need);
        sets_[x] = set;
      });
  return known(value);
}

ValueId Substitution::operator()(ValueId value) {
  const Values& values = ssa_.values;
  const auto known = [&](ValueId x) { return x < first_ ? x : rebuilt_.at(x); };
  VisitNeedsFirst(
      values, value,
      [&](ValueId x) { return x < first_ || rebuilt_.contains(x); },
      [&](ValueId x) {
        for (const ir::Symbol& symbol : values.symbols(x)) {
          const ValueId size = values.definition(symbol);
          has_missed_size_ |= known(size) != size;
        }
        ValueIds operands = values.operands(x);
        for (ValueId& operand : operands) operand = known(operand);
        rebuilt_[x] = operands == values.operands(x)
                          ? x
                          : ssa_.AddLike(values, x, operands, ssa_.time(x));
      });
  return known(value);
}

}  // namespace yolk::loops
