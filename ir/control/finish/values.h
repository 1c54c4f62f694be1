// The values of a procedure before it has variables: the nodes of a Builder,
// and the few further kinds that only control flow needs. Internal.

#ifndef YOLK_IR_CONTROL_FINISH_VALUES_H_
#define YOLK_IR_CONTROL_FINISH_VALUES_H_

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "ir/control/procedure.h"
#include "ir/program.h"
#include "ir/sizes.h"

namespace yolk::ir::control {

// No value, block, loop or the like.
inline constexpr int32_t kNone = -1;

enum class Kind : uint8_t {
  kOperation,
  kParameter,
  kPhi,
  kCounter,
  kUnset,
  kRead,   // Of an array, and the indices of its window.
  kWrite,  // Of an array, the elements, and the indices of its window.
  kCheck,  // Of an index. It fails if that is out of range, and has no use.
};

// Operands have lower ids than their users. Equal values have the same id, but
// each phi and counter is new.
//
// Each symbol is defined by an i64 scalar, on which every value that mentions
// the symbol depends as it does on an operand.
class Values {
 public:
  explicit Values(Builder& builder) : builder_(builder) {}

  ValueId AddPhi(Label label, const Type& type, const Origin& origin);
  ValueId AddCounter(Label label, const Origin& origin);
  ValueId Unset(const Type& type);
  ValueId Read(ValueId array, const Window& window, const Origin& origin);
  ValueId Write(ValueId array, const Window& window, ValueId elements,
                const Origin& origin);
  // Its window is the index itself, under a shift that moves nothing.
  ValueId Check(Shift shift);

  // The extent that `value` holds. If that takes a new symbol, it is `like`,
  // under an id of its own.
  Extent AddSize(ValueId value, Symbol like);
  ValueId ValueOf(Extent extent) const;  // A constant or a Size.
  void Define(const Symbol& symbol, ValueId value) {
    definitions_[symbol] = value;
  }

  Builder& builder() const { return builder_; }
  int size() const { return builder_.size(); }

  // References to nodes and types last until the next value is added.
  Kind kind(ValueId value) const;
  const Node& node(ValueId value) const { return builder_.node(value); }
  const Type& type(ValueId value) const { return builder_.type(value); }
  const ValueIds& operands(ValueId value) const;
  // Of a read, a write or a check.
  const Window& window(ValueId value) const { return Find(value)->window; }
  // Of a phi or a counter.
  Label label(ValueId value) const { return Find(value)->label; }

  const std::map<Symbol, ValueId>& definitions() const { return definitions_; }
  ValueId definition(const Symbol& symbol) const;  // kNone if it has none.
  // The symbol that AddSize has made for `value`, or null.
  const Symbol* symbol_of(ValueId value) const;
  // Whether `symbol` is defined by a phi at the label of `phi`.
  bool IsFedWith(const Symbol& symbol, ValueId phi) const;
  // Those that a program mentions if it computes or loads `value`.
  const Symbols& symbols(ValueId value) const;
  // Its operands, and then the definitions of its symbols.
  ValueIds needs(ValueId value) const;

  // Null unless it is a Constant.
  const Tensor* constant(ValueId value) const;
  // The elements that it picks from its operand, if it is a movement.
  std::optional<View> movement(ValueId value) const;

 private:
  // What the Builder does not know of a value that it takes for an input.
  struct Hidden {
    Kind kind;
    ValueIds operands;
    Window window;
    Label label = kNone;
  };

  const Hidden* Find(ValueId value) const;
  ValueId Add(Hidden hidden, Type type, const Origin& origin);
  ValueId AddShared(Hidden hidden, Type type, const Origin& origin);

  Builder& builder_;
  std::deque<Hidden> hidden_;
  std::vector<const Hidden*> by_value_;
  absl::flat_hash_map<std::pair<Type, std::vector<Extent>>, ValueId> known_;
  std::map<Symbol, ValueId> definitions_;
  absl::flat_hash_map<ValueId, const Symbol*> symbol_of_;
  mutable absl::node_hash_map<ValueId, Symbols> symbols_;  // Once asked for.
};

// Whether two windows always have the same elements.
bool AreSame(const Window& a, const Window& b);

// `window`, with the last of `operands` as its indices.
Window WithIndices(Window window, const ValueIds& operands);

}  // namespace yolk::ir::control

#endif  // YOLK_IR_CONTROL_FINISH_VALUES_H_
