#ifndef YOLK_FRONTEND_GLOBALS_H_
#define YOLK_FRONTEND_GLOBALS_H_

#include <string>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "frontend/ast.h"
#include "frontend/builtins.h"
#include "support/diagnostic.h"

namespace yolk::frontend {

// The functions and structs that a file's code can name. Errors are
// diagnostics.
class Globals {
 public:
  using Callee = decltype(ast::Call::callee);

  // Checks the structs and externs of `file`, and that no name is defined
  // twice. The result refers to the names in `file`.
  static absl::StatusOr<Globals> Of(const ast::File& file);

  absl::StatusOr<Callee> FindCallee(absl::string_view name,
                                    const Source& source,
                                    Position position) const;
  // The elementwise function of two operands that `x.at[i].NAME(y)` applies.
  absl::StatusOr<ir::Function> FindCombiner(absl::string_view name,
                                            const Source& source,
                                            Position position) const;
  // The struct that `declaration` names, or a tensor if it names none.
  absl::StatusOr<ast::Kind> KindOf(const ast::Declaration& declaration,
                                   const Source& source) const;

 private:
  Globals() = default;
  absl::Status AddStruct(const ast::Struct& definition);
  absl::Status AddExtern(const ast::Extern& definition);

  absl::flat_hash_map<absl::string_view, Callee> callees_;
  absl::flat_hash_map<absl::string_view, ast::Kind> structs_;
};

// The kind of a struct with these fields, unless it is past the limits.
absl::StatusOr<ast::Kind> MakeStruct(std::string name,
                                     std::vector<ast::StructType::Field> fields,
                                     const Source& source, Position position);

// DidYouMean among the keys of a map.
template <typename Map>
std::string SuggestKey(absl::string_view name, const Map& map) {
  std::vector<absl::string_view> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.emplace_back(entry.first);
  return DidYouMean(name, keys);
}

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_GLOBALS_H_
