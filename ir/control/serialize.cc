#include "ir/control/serialize.h"

#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "ir/bytes.h"
#include "ir/control/validate.h"
#include "ir/serialize.h"
#include "support/status_macros.h"

namespace yolk::ir {
namespace {

// Each type's fields are listed once, for reading and for writing. `x` is const
// for the one and not for the other.
template <typename Archive, typename T>
void Fields(Archive& archive, T& x) {
  using Bare = std::remove_const_t<T>;
  if constexpr (std::same_as<Bare, Position>) {
    archive(x.line, x.column);
  } else if constexpr (std::same_as<Bare, Variable>) {
    archive(x.name, x.type);
  } else if constexpr (std::same_as<Bare, Shift>) {
    archive(x.index, x.stride, x.extent, x.wraps, x.axis, x.position);
  } else if constexpr (std::same_as<Bare, Window>) {
    archive(x.view.shape, x.view.strides, x.view.offset, x.shifts);
  } else if constexpr (std::same_as<Bare, Place>) {
    archive(x.variable, x.window);
  } else if constexpr (std::same_as<Bare, SizeBinding>) {
    archive(x.symbol, x.variable);
  } else if constexpr (std::same_as<Bare, Compute>) {
    archive(x.program, x.inputs, x.outputs, x.sizes);
  } else if constexpr (std::same_as<Bare, If>) {
    archive(x.condition, x.then, x.otherwise, x.saves_repeats);
  } else if constexpr (std::same_as<Bare, Block>) {
    archive(x.label, x.body);
  } else if constexpr (std::same_as<Bare, Bound>) {
    archive(x.variable, x.constant);
  } else if constexpr (std::same_as<Bare, Range>) {
    archive(x.counter, x.start, x.stop, x.step);
  } else if constexpr (std::same_as<Bare, Loop>) {
    archive(x.label, x.range, x.body);
  } else if constexpr (std::same_as<Bare, Jump>) {
    archive(x.label);
  } else if constexpr (std::same_as<Bare, Fail>) {
    archive(x.code, x.message);
  } else if constexpr (std::same_as<Bare, Statement>) {
    archive(x.kind, x.position);
  } else {
    archive(x.variables, x.num_parameters, x.body, x.results, x.num_printed,
            x.sizes);
  }
}

// What ir/bytes.h reads and writes by itself.
template <typename T>
concept Primitive = bytes::Number<T> || std::same_as<T, std::string> ||
                    std::same_as<T, Symbol> || std::same_as<T, Extent> ||
                    std::same_as<T, Shape> || std::same_as<T, Type>;

class Saver {
 public:
  std::string bytes() && { return std::move(writer_).bytes(); }

  void operator()(const auto&... fields) { (Save(fields), ...); }

 private:
  template <typename T>
  void Save(const T& x) {
    if constexpr (Primitive<T>) {
      writer_.Write(x);
    } else {
      Fields(*this, x);
    }
  }
  template <typename T>
  void Save(const std::vector<T>& list) {
    Save(list.size());
    for (const T& x : list) Save(x);
  }
  template <typename T>
  void Save(const std::optional<T>& x) {
    Save(x.has_value());
    if (x) Save(*x);
  }
  template <typename... T>
  void Save(const std::variant<T...>& x) {
    Save(x.index());
    std::visit(*this, x);
  }
  void Save(const Program& program) { Save(Serialize(program)); }

  bytes::Writer writer_;
};

class Loader {
 public:
  explicit Loader(absl::string_view bytes) : reader_(bytes) {}

  bool is_complete() const { return reader_.ok() && reader_.done(); }

  void operator()(auto&... fields) { (Load(fields), ...); }

 private:
  template <typename T>
  void Load(T& x) {
    if constexpr (Primitive<T>) {
      x = reader_.Read<T>();
    } else {
      Fields(*this, x);
    }
  }
  template <typename T>
  void Load(std::vector<T>& list) {
    for (size_t left = reader_.ReadCount(); left > 0 && reader_.ok(); --left) {
      Load(list.emplace_back());
    }
  }
  template <typename T>
  void Load(std::optional<T>& x) {
    if (reader_.ReadBelow(2) != 0) Load(x.emplace(T{}));
  }
  template <typename... T>
  void Load(std::variant<T...>& x) {
    size_t index = reader_.ReadBelow(sizeof...(T));
    if (!reader_.Expect(++depth_ <= kMaxStatementDepth)) return;
    ((index-- == 0 ? Load(x.template emplace<T>()) : void()), ...);
    --depth_;
  }
  void Load(Program& program) {
    absl::StatusOr<Program> read = Deserialize(reader_.Read<std::string>());
    if (reader_.Expect(read.ok())) program = *std::move(read);
  }

  bytes::Reader reader_;
  int depth_ = 0;  // Of statements.
};

}  // namespace

std::string Serialize(const Procedure& procedure) {
  Saver saver;
  saver(procedure);
  return std::move(saver).bytes();
}

absl::StatusOr<Procedure> DeserializeProcedure(absl::string_view bytes) {
  Procedure procedure;
  Loader loader(bytes);
  loader(procedure);
  if (!loader.is_complete()) {
    return absl::DataLossError("not a serialized procedure");
  }
  YOLK_RETURN_IF_ERROR(Validate(procedure));
  return procedure;
}

}  // namespace yolk::ir
