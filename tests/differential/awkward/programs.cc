#include "tests/differential/awkward/programs.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "absl/strings/substitute.h"

namespace yolk::differential {
namespace {

// Every value is a matrix. The order of evaluation of arguments is open, so no
// call here has two that draw.
class Writer {
 public:
  Writer(ir::DType dtype, Random& random) : dtype_(dtype), random_(random) {}

  std::string Source() && {
    std::vector<std::string> results(random_.Chance(0.15) ? 2 : 1);
    for (std::string& result : results) {
      const int64_t rows = random_.Chance(0.15) ? 1 : Extent();
      const int64_t columns = random_.Chance(0.5) ? 1 : Extent();
      result = Any(rows, columns, random_.Between(3, 6));
    }
    return absl::StrCat("def main(", absl::StrJoin(parameters_, ", "), ") {\n",
                        body_, "  return ", absl::StrJoin(results, ", "),
                        ";\n}\n");
  }

 private:
  struct Named {
    std::string name;
    int64_t rows;
    int64_t columns;
  };

  int64_t Extent() {
    return random_.Pick({thin_, wide_, wide_, wide_, other_});
  }

  std::string Name(absl::string_view expression, int64_t rows,
                   int64_t columns) {
    named_.push_back({absl::StrCat("t", named_.size()), rows, columns});
    absl::StrAppend(&body_, "  var ", named_.back().name, " = ", expression,
                    ";\n");
    return named_.back().name;
  }

  std::string Leaf(int64_t rows, int64_t columns) {
    for (const Named& known : random_.Shuffled(named_)) {
      if (known.rows == rows && known.columns == columns &&
          random_.Chance(0.2)) {
        return known.name;
      }
      if (known.rows == columns && known.columns == rows &&
          random_.Chance(0.1)) {
        return absl::StrCat("transpose(", known.name, ")");
      }
    }
    named_.push_back({absl::StrCat("x", named_.size()), rows, columns});
    parameters_.push_back(absl::Substitute("$0<$1: $2,$3>", named_.back().name,
                                           ir::Name(dtype_), rows, columns));
    return named_.back().name;
  }

  // A value made by about `size` operations.
  std::string Any(int64_t rows, int64_t columns, int64_t size) {
    if (size <= 0) return Leaf(rows, columns);
    const double choice = random_.Fraction();
    const int64_t rest = size - 1;
    return Name(choice < 0.08   ? Solved(rows, columns, rest)
                : choice < 0.12 ? Operated(rows, columns, rest)
                : choice < 0.36 ? Product(rows, columns, rest)
                : choice < 0.66 ? Elementwise(rows, columns, rest)
                : choice < 0.74 ? Normalized(rows, columns, rest)
                : choice < 0.82 ? Folded(rows, columns, rest)
                : choice < 0.90 ? Mapped(rows, columns, rest)
                                : Picked(rows, columns, rest),
                rows, columns);
  }

  std::string Product(int64_t rows, int64_t columns, int64_t size) {
    const int64_t inner = Extent();
    const int64_t share = random_.Between(0, size);
    const std::string a = Any(rows, inner, share);
    const std::string b = Any(inner, columns, size - share);
    if (!random_.Chance(0.12)) return absl::StrCat(a, " @ ", b);
    const std::string c = Leaf(inner, columns);
    return absl::Substitute("$0 @ $1 $3 $0 @ $2", a, b, c,
                            random_.Pick({"+", "-"}));
  }

  // A square matrix of a form that has identities, and is regular as a rule.
  std::string Regular(int64_t order) {
    const std::string u = Leaf(order, random_.Chance(0.15) ? 1 : thin_);
    const std::string identity =
        absl::Substitute("$0(eye($1))", ir::Name(dtype_), order);
    const auto shifted = [&] {
      return absl::Substitute("($0 + $1 * $2)", Leaf(order, order), order,
                              identity);
    };
    switch (random_.Below(8)) {
      case 0:
        return absl::Substitute("$0 @ transpose($0) + diag(abs($1[0]) + 0.5)",
                                u, Leaf(1, order));
      case 1:
        return absl::Substitute("$0 @ transpose($0) + abs($1[0, 0]) * $2", u,
                                Leaf(1, 1), identity);
      case 2: {
        const std::string noise = Leaf(1, 1);
        return absl::Substitute(
            "diag(1 / abs($1[0])) + $0 @ transpose($0) / abs($2[0, 0])", u,
            Leaf(1, order), noise);
      }
      case 3:
        return absl::Substitute("$0 @ transpose($0)", Leaf(order, 2 * order));
      case 4:
        return absl::StrCat("transpose", shifted());
      case 5: {
        const std::string first = shifted();
        return absl::StrCat(first, random_.Chance(0.5)
                                       ? " @ " + shifted()
                                       : " * " + Leaf(order, 1));
      }
      case 6:
        return absl::Substitute("$0$1", random_.Pick({"tril", "inv"}),
                                shifted());
      default:
        return shifted();
    }
  }

  std::string Solved(int64_t rows, int64_t columns, int64_t size) {
    const int64_t order = rows > 1 ? rows : wide_;
    // It has no name, or `solve(A, A)` might be drawn, which is exact by luck.
    const std::string a = Regular(order);
    if (rows == 1 && columns == 1 && random_.Chance(0.4)) {
      return absl::Substitute("reshape(slogdet($0)[1], [1, 1])", a);
    }
    if (rows == columns && rows > 1 && random_.Chance(0.3))
      return absl::Substitute("inv($0)", a);
    if (rows > 1 && columns == 1 && random_.Chance(0.2)) {
      return absl::Substitute("diag(inv($0))[:, None]", a);
    }
    const std::string b = Any(order, columns, size / 2);
    const std::string x =
        absl::Substitute(random_.Pick({"solve($0, $1)", "inv($0) @ $1"}), a, b);
    return rows > 1 ? x : absl::StrCat(Leaf(1, order), " @ ", x);
  }

  // A product with an operator that is written as a difference of matrices.
  std::string Operated(int64_t rows, int64_t columns, int64_t size) {
    const std::string identity =
        absl::Substitute("$0(eye($1))", ir::Name(dtype_), rows);
    const std::string u = Leaf(rows, thin_);
    const absl::string_view form = random_.Pick(
        {"(1 - $0) @ $2", "($0 - 1 / $3) @ $2",
         "($0 - $1 @ transpose($1)) @ $2", "(1 - $1 @ transpose($1)) @ $2",
         "($0 - $1 @ transpose($1)) @ ($0 - $1 @ transpose($1)) @ $2"});
    return absl::Substitute(form, identity, u, Any(rows, columns, size), rows);
  }

  std::string Elementwise(int64_t rows, int64_t columns, int64_t size) {
    const absl::string_view op = random_.Pick({"+", "-", "-", "*", "*", "/"});
    const int64_t share = random_.Chance(0.6) ? size : random_.Between(0, size);
    const bool is_outer = random_.Chance(0.15);
    const std::string a = Any(rows, is_outer ? 1 : columns, share);
    const int64_t b_rows = is_outer || random_.Chance(0.4) ? 1 : rows;
    const int64_t b_columns = is_outer || random_.Chance(0.6) ? columns : 1;
    const std::string b = !is_outer && random_.Chance(0.1)
                              ? random_.Pick({"3", "0.1", "1", "1e10"})
                              : Any(b_rows, b_columns, size - share);
    return op == "/" || random_.Chance(0.7) ? absl::StrCat(a, " ", op, " ", b)
                                            : absl::StrCat(b, " ", op, " ", a);
  }

  std::string Normalized(int64_t rows, int64_t columns, int64_t size) {
    const absl::string_view form = random_.Pick(
        {"$0 - mean($0, [$1], keepdims)", "$0 - min($0, [$1], keepdims)",
         "max($0) - $0", "$0 / max(abs($0), [$1], keepdims)",
         "$0 / sqrt(sum($0 * $0, [$1], keepdims))",
         "exp($0) / sum(exp($0), [$1], keepdims)"});
    const std::string x = Any(rows, columns, size);
    return absl::Substitute(form, x, random_.Below(2));
  }

  std::string Folded(int64_t rows, int64_t columns, int64_t size) {
    if (rows > 1 && columns > 1) return Product(rows, columns, size);
    const absl::string_view fold =
        random_.Pick({"sum", "sum", "mean", "mean", "min", "max"});
    const int64_t from_rows = rows == 1 ? Extent() : rows;
    const int64_t from_columns = columns == 1 ? Extent() : columns;
    return absl::Substitute("$0($1, $2, keepdims)", fold,
                            Any(from_rows, from_columns, size),
                            rows > 1      ? "[1]"
                            : columns > 1 ? "[0]"
                                          : "[0, 1]");
  }

  std::string Mapped(int64_t rows, int64_t columns, int64_t size) {
    const absl::string_view form =
        random_.Pick({"sqrt($0)", "sqrt(abs($0))", "log(abs($0))", "tanh($0)",
                      "exp($0)", "exp(-abs($0))", "maximum($0, 0)", "1 / $0",
                      "$0 * $0", "-$0", "cumsum($0, 0)"});
    return absl::Substitute(form, Any(rows, columns, size));
  }

  std::string Picked(int64_t rows, int64_t columns, int64_t size) {
    const int64_t cut = rows / 2;
    switch (random_.Below(cut == 0 ? 3 : 6)) {
      case 0:
        return absl::StrCat("transpose(", Any(columns, rows, size), ")");
      case 1:
        return absl::Substitute("$0[1:$1]", Any(rows + wide_, columns, size),
                                rows + 1);
      case 2: {
        const std::string scales = Leaf(1, rows);
        return absl::Substitute("diag($0[0]) @ $1", scales,
                                Any(rows, columns, size));
      }
      case 3: {
        const std::string top = Any(cut, columns, size / 2);
        return absl::Substitute("concat({$0, $1}, 0)", top,
                                Any(rows - cut, columns, size - size / 2));
      }
      case 4:
        return absl::Substitute("pad($0, [[0, $1], [0, 0]])",
                                Any(cut, columns, size), rows - cut);
      default: {
        std::vector<int64_t> ids(rows);
        std::ranges::generate(ids, [&] { return random_.Below(cut); });
        return absl::Substitute("take($0, [$1], 0)", Any(cut, columns, size),
                                absl::StrJoin(ids, ", "));
      }
    }
  }

  const ir::DType dtype_;
  Random& random_;
  const int64_t thin_ = random_.Between(2, 5);
  const int64_t wide_ = random_.Between(20, 40);
  const int64_t other_ = random_.Chance(0.1) ? 100 : random_.Between(6, 30);
  std::vector<Named> named_;
  std::vector<std::string> parameters_;
  std::string body_;
};

}  // namespace

std::string RegroupableSource(ir::DType dtype, Random& random) {
  return Writer(dtype, random).Source();
}

}  // namespace yolk::differential
