#include "driver/solver_check.h"

#include <algorithm>
#include <iterator>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "frontend/frontend.h"
#include "ir/printer.h"
#include "ir/sizes.h"
#include "optimizer/solve/solvers.h"
#include "rules/check/sizes.h"
#include "rules/conversion.h"

namespace yolk::driver {
namespace {

constexpr int kPrograms = 200;

// `format` for each $0 below `count`.
std::string Join(int count, absl::string_view format,
                 absl::string_view separator) {
  std::string all;
  for (int i = 0; i < count; ++i) {
    absl::StrAppend(&all, i > 0 ? separator : "", absl::Substitute(format, i));
  }
  return all;
}

// Random linear operators on vectors of 12, made of all that solvers see
// through.
std::string RandomOperator(int depth, std::mt19937_64& random) {
  constexpr const char* kLeaves[] = {
      "A",
      "S",
      "eye(12)",
      "diag(d)",
      "(U @ transpose(U))",
      "(d[:, None] * v)",
      "broadcast(v, [12,12])",
      "broadcast(3, [12,12])",
      "reshape(reshape(B, [3,1,3,1]) * reshape(C, [4,1,4]), [12,12])",
      "reshape(reshape(eye(4), [4,1,4,1]) * reshape(B, [3,1,3]), [12,12])",
      "reshape(transpose(reshape(A, [8,18])), [12,12])",
      "sum(T * 2, [1])",
      "stack({$}, 1)",
      "(#)",
      "A.at[9].set(exp(A[2])).at[5].set(exp(A[3])).at[1].set(exp(A[4]))"};
  constexpr const char* kOperations[] = {
      "(X @ Y)",      "(X @ Y)",      "(X + Y)", "(X - Y)",
      "(X * Y)",      "transpose(X)", "(-X)",    "(X / 3)",
      "(X / d)",      "(s * X)",      "(X / s)", "(d[:, None] * X)",
      "diag(diag(X))"};
  if (depth == 0) {
    return absl::StrReplaceAll(
        kLeaves[random() % std::size(kLeaves)],
        {{"$", Join(12, "tanh(T[$0, 0] @ A)", ", ")},
         {"#", Join(5, "A[$0][:, None] * A[:, $0 + 1]", " - ")}});
  }
  const char* operation = kOperations[random() % std::size(kOperations)];
  const std::string x = RandomOperator(depth - 1, random);
  return absl::StrReplaceAll(
      operation, {{"X", x}, {"Y", RandomOperator(random() % depth, random)}});
}

ir::Program RandomProgram(std::mt19937_64& random) {
  constexpr const char* kUses[] = {
      "X @ v",
      "transpose(U) @ X",
      "trace(X)",
      "sum(X, [0])",
      "X",
      "v @ X @ v + sum(W @ v) + sum(W @ d) + sum(W @ U) + sum(W @ X[:, :3])"};
  const int depth = 1 + random() % 4;
  const std::string left = RandomOperator(depth, random);
  const std::string right = RandomOperator(0, random);
  return frontend::LowerText(
             absl::Substitute(
                 "def main(A<12,12>, B<3,3>, C<4,4>, T<12,2,12>, U<12,2>, "
                 "W<90,12>, d<12>, v<12>, s<>) { var S = A @ A; "
                 "var X = $0 @ $1; return $2; }",
                 left, right, kUses[random() % std::size(kUses)]))
      .value();
}

// `program` with symbols for as many of its extents as its leaves allow.
ir::Program WithSymbols(const ir::Program& program) {
  const ir::Extent a(ir::Symbol{.id = 0, .typical = 3, .name = "a"});
  const ir::Extent b(ir::Symbol{.id = 1, .typical = 4, .name = "b"});
  const ir::Extent n(ir::Symbol{.id = 2, .typical = 90, .name = "n"});
  // Rows are picked by their numbers, which must stay.
  if (std::ranges::none_of(program.nodes, [](const ir::Node& node) {
        return node.As<ir::Slice>() != nullptr;
      })) {
    if (auto general = rules::Generalized(program, {a, b, a * b, n});
        general.ok())
      return *std::move(general);
  }
  return *rules::Generalized(program, {n});
}

void CheckProposals(const ir::Program& program, std::mt19937_64& random,
                    std::vector<rules::Verdict>& verdicts) {
  rules::Graph graph;
  const std::vector<rules::ClassId> roots = rules::Import(graph, program);
  const std::vector<rules::ClassId> terms = *rules::Locate(graph, program);
  for (const solve::Proposal& proposal :
       solve::Propose(graph, terms, roots, {.follows = true})) {
    rules::Verdict& verdict = *std::ranges::find(verdicts, proposal.solver.name,
                                                 &rules::Verdict::name);
    if (!verdict.Wants(/*with_symbols=*/!ir::SymbolsOf(program).empty()))
      continue;
    bool tested = false;
    for (const auto& [from, to] : proposal.equalities) {
      const ir::Program sides = rules::Export(graph, program, {from, to});
      if (graph.data(from).type == graph.data(to).type) {
        tested |= verdict.Test(program, sides, random);
      } else {
        verdict.Refute(ir::ToToy(sides) + "the two sides differ in type");
      }
    }
    if (tested) verdict.Count(program);
  }
}

}  // namespace

std::string ListSolvers() {
  std::string text;
  for (const solve::Solver& solver : solve::kSolvers) {
    absl::StrAppend(&text, solver.name, " (", Name(solver.numeric_class),
                    ")\n  ", solver.reads, "\n  => ", solver.proposes, "\n");
  }
  return text;
}

std::vector<rules::Verdict> CheckSolvers() {
  std::vector<rules::Verdict> verdicts;
  for (const solve::Solver& solver : solve::kSolvers) {
    verdicts.push_back({std::string(solver.name), solver.numeric_class});
  }
  std::mt19937_64 random(1);
  for (int i = 0; i < kPrograms; ++i) {
    const ir::Program program = RandomProgram(random);
    CheckProposals(program, random, verdicts);
    CheckProposals(WithSymbols(program), random, verdicts);
  }
  return verdicts;
}

}  // namespace yolk::driver
