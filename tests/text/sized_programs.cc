#include "tests/text/sized_programs.h"

#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "frontend/frontend.h"

namespace yolk::ir {
namespace {

constexpr absl::string_view kBodies[] = {
    "return v @ A, n * m + 1, arange(n) * v, i64(eye(m));",
    "return v[2:] - v[:-2], v[::-2], A[k::-1, 1:-1], A[:-k, ::3];",
    "return v[v > 0], A[v % 2 == 0], nonzero(A), v.at[v < 0].set(k);",
    "return reshape(A, [m, n]), pad(v, [n, 1]), restride(A, [m, n], [1, m]);",
    "return v.at[1:].set(v[:-1]), A.at[::-2, k:].add(1), tril(A);",
    "return v + reshape(concat({v, [k]})[-1:], [1]);",
    "for i in range(n) { v[i] = v[i] - v[:i] @ v[n - i :]; } return v;",
    "for i in range(n) { A[i, :i] = A[n - 1 - i, ::-1][:i]; } return A;",
    "for i in range(m) { A[i:, i] = A[i:, 0] * v[i:]; } return A;",
    "for i in range(n) { A[i, ::-2] = A[i, ::2]; } return A;",
    "for i in range(n - 2) { v[i] = v[i : i + 3] @ [1, 2, 3]; } return v;",
    "for i in range(n) { v[i] = sum(reshape(A, [-1])[i : 3 * i]); } return v;",
    "var y = []; for i in range(m) { y = concat({y, v[:i]}); } return y;",
    "while sum(abs(v)) > 3 { v = v[v != v[0]]; v[:1] = 1; } return v;",
    R"(var w = v[:1]; for i in range(k) { v, w = concat({w, w}), v; }
       return v, w;)",
    R"(for i in range(k) { A = pad(A, 1, i); A[i, 1:] = A[i + 1, :-1]; }
       return A;)",
    "var y = [k]; if sum(v) > 0 { y = v[k:]; } print(y); return len(y);",
};

Tensor Mixed(const Shape& shape) {
  const Type type = {DType::kI64, shape};
  std::vector<int64_t> elements(type.elements());
  for (int64_t i = 0; i < type.elements(); ++i) elements[i] = i * 7 % 11 - 3;
  return Tensor::OfIntegers(type, elements);
}

}  // namespace

std::vector<RandomCall> SizedCalls() {
  const auto number = [](int64_t x) { return Tensor::Scalar(DType::kI64, x); };
  std::vector<RandomCall> calls;
  for (const absl::string_view body : kBodies) {
    const Procedure procedure =
        frontend::LowerTextToProcedure(
            absl::StrCat("def main(A<i64: n,m>, v<i64: n>, k<i64:>) {", body,
                         "}"))
            .value();
    for (const auto [n, m] :
         {std::pair(0, 0), {0, 3}, {3, 0}, {1, 1}, {2, 5}, {7, 4}}) {
      calls.push_back(
          {procedure,
           {Mixed({n, m}), Mixed({n}), number(2), number(n), number(m)}});
    }
  }
  return calls;
}

}  // namespace yolk::ir
