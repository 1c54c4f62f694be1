#include "optimizer/solve/batches.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "ir/axes.h"
#include "optimizer/solve/sums.h"
#include "rules/builtin/einsum.h"

namespace yolk::solve {
namespace {

using ir::Dims;
using ir::Extent;
using ir::Shape;
using Lanes = std::vector<Term>;  // Tensors of one type.

// Reshapes what `x` is a reshape of, so that no unit axis is left on the way.
Term Reshaped(const Term& x, const Shape& shape) {
  if (!x.ok()) return x;
  const Definition definition(x);
  return rules::Reshape(
      definition.As<ir::Reshape>() ? definition.operands[0] : x, shape);
}

// As a balanced tree, whose estimate does not grow with the square.
Term JoinAll(absl::Span<const Term> pieces) {
  if (pieces.size() == 1) return pieces[0];
  const Term front = JoinAll(pieces.first(pieces.size() / 2));
  return rules::Apply(ir::Join{0},
                      {front, JoinAll(pieces.subspan(pieces.size() / 2))});
}

Term MoveAxis(const Term& x, int from, int to) {
  if (!x.ok()) return x;
  Dims order = ir::Complement({from}, x.rank());
  order.insert(order.begin() + to, from);
  return rules::Transpose(x, order);
}

// Axes of a lane, as axes of the stack.
Dims Shifted(Dims axes) {
  for (int64_t& axis : axes) ++axis;
  return axes;
}

bool AreOne(const Lanes& lanes) {
  return std::ranges::all_of(
      lanes, [&](const Term& lane) { return lane.id() == lanes[0].id(); });
}

// Windows that are the pieces of one window, in order along `axis`.
struct Tiling {
  ir::Slice whole;
  int axis;
};

// Nullopt unless they are evenly spaced rows, or blocks that follow each other.
// Requires two windows.
std::optional<Tiling> Tile(const std::vector<ir::Slice>& windows) {
  ir::Slice whole = windows[0];
  const Shape& second = windows[1].start;
  const int axis =
      std::ranges::mismatch(whole.start, second).in1 - whole.start.begin();
  if (axis == std::ssize(second)) return std::nullopt;
  const Extent stride = second[axis] - whole.start[axis];
  ir::Slice expected = whole;
  for (const ir::Slice& window : windows) {
    if (window != expected) return std::nullopt;
    expected.start[axis] += stride;
  }
  if (whole.shape[axis] == 1 && stride.is_constant())
    whole.step[axis] = stride.constant();
  if (stride != whole.shape[axis] * whole.step[axis]) return std::nullopt;
  whole.shape[axis] *= std::ssize(windows);
  return Tiling{whole, axis};
}

// The shape of `count` pieces along `axis`, with that axis split in two unless
// the pieces are rows.
Shape SplitShape(Shape piece, int axis, Extent count) {
  if (piece[axis] == 1) piece.erase(piece.begin() + axis);
  piece.insert(piece.begin() + axis, count);
  return piece;
}

// Computes stacks of tensors, along a new first axis, from stacks of their
// operands.
class Stacker {
 public:
  Term Stack(const Lanes& lanes, int depth = 0) {
    std::vector<ClassId> key;
    for (const Term& lane : lanes) key.push_back(lane.id());
    if (const auto known = stacks_.find(key); known != stacks_.end()) {
      return known->second;
    }
    std::optional<Term> stack = Compute(lanes, depth);
    if (!stack) {
      ++num_copied_;
      Lanes layers;
      for (const Term& lane : lanes) {
        layers.push_back(Reshaped(lane, ir::Concat(Shape{1}, lane.shape())));
      }
      stack = JoinAll(layers);
    }
    return stacks_.emplace(std::move(key), *stack).first->second;
  }

  // The stacks that do arithmetic, and those that are joins of their lanes.
  int num_computed() const { return num_computed_; }
  int num_copied() const { return num_copied_; }

 private:
  static constexpr int kMaxDepth = 200;

  std::optional<Term> Compute(const Lanes& lanes, int depth) {
    const Shape shape = ir::Concat(Shape{std::ssize(lanes)}, lanes[0].shape());
    if (AreOne(lanes)) {
      return rules::Broadcast(lanes[0], shape,
                              Shifted(ir::Iota(lanes[0].rank())));
    }
    const std::vector<Definition> all(lanes.begin(), lanes.end());
    const Definition& first = all[0];
    std::vector<Lanes> operands(first.operands.size());
    for (const Definition& other : all) {
      if (other.op.index() != first.op.index() ||
          (other.op != first.op && !first.As<ir::Slice>())) {
        return std::nullopt;
      }
      for (size_t i = 0; i < operands.size(); ++i) {
        if (other.operands[i].type() != first.operands[i].type()) {
          return std::nullopt;
        }
        operands[i].push_back(other.operands[i]);
      }
    }
    if (first.As<ir::Slice>() && AreOne(operands[0]))
      return Windows(all, shape);
    const bool differ = std::ranges::any_of(
        all, [&](const Definition& other) { return other.op != first.op; });
    if (differ || depth >= kMaxDepth ||
        (!ir::IsLayout(first.op) && !AreIndependent(lanes))) {
      return std::nullopt;
    }
    return Lift(first, operands, shape, depth + 1);
  }

  // False if a term has been in another lane, as in a recurrence.
  bool AreIndependent(const Lanes& lanes) {
    for (size_t i = 0; i < lanes.size(); ++i) {
      if (lane_of_.try_emplace(lanes[i].id(), i).first->second != i) {
        return false;
      }
    }
    return true;
  }

  // The operation of `first`, on stacks.
  std::optional<Term> Lift(const Definition& first,
                           const std::vector<Lanes>& operands,
                           const Shape& shape, int depth) {
    const auto stack = [&](int i) { return Stack(operands[i], depth); };
    if (first.As<ir::Reshape>()) return Reshaped(stack(0), shape);
    if (const auto* transpose = first.As<ir::Transpose>()) {
      return rules::Transpose(stack(0),
                              ir::Concat({0}, Shifted(transpose->permutation)));
    }
    if (const auto* broadcast = first.As<ir::Broadcast>()) {
      return rules::Broadcast(stack(0), shape,
                              ir::Concat({0}, Shifted(broadcast->kept)));
    }
    if (const auto* slice = first.As<ir::Slice>()) {
      return rules::Apply(ir::Slice{ir::Concat(Shape{0}, slice->start),
                                    ir::Concat({1}, slice->step), shape},
                          {stack(0)});
    }
    std::optional<Term> lifted;
    // A pinned value may have other users, which must see the same computation.
    const auto* keep = first.As<ir::Keep>();
    if (first.As<ir::Elementwise>() || (keep != nullptr && !keep->pinned)) {
      Lanes stacks;
      for (size_t i = 0; i < operands.size(); ++i) stacks.push_back(stack(i));
      lifted = rules::Apply(first.op, stacks);
    } else if (const auto* reduce = first.As<ir::Reduce>()) {
      lifted =
          rules::Reduce({reduce->function}, stack(0), Shifted(reduce->axes));
    } else if (const auto* arg = first.As<ir::ArgReduce>()) {
      lifted =
          rules::Apply(ir::ArgReduce{arg->function, arg->axis + 1}, {stack(0)});
    } else if (const auto* labels = first.As<ir::Contract>()) {
      lifted = Product(*labels, operands, depth);
    } else if (const auto* solve = first.As<ir::Solve>();
               solve && AreOne(operands[0]) && first.operands[0].rank() == 2) {
      lifted = rules::Apply(
          ir::Solve{solve->given, solve->transposed, solve->axis + 1},
          {first.operands[0], stack(1)});
    }
    num_computed_ += lifted.has_value();
    return lifted;
  }

  Term Product(const ir::Contract& labels, const std::vector<Lanes>& operands,
               int depth) {
    const Dims lane = {labels.num_labels()};
    const auto side = [&](const Lanes& lanes, const Dims& own) {
      return AreOne(lanes)
                 ? rules::Labeled{lanes[0], own}
                 : rules::Labeled{Stack(lanes, depth), ir::Concat(lane, own)};
    };
    const rules::Labeled x = side(operands[0], labels.lhs);
    const rules::Labeled y = side(operands[1], labels.rhs);
    return rules::Contract(
        x.term, y.term,
        ir::Contract::Of(x.labels, y.labels,
                         ir::Concat(lane, ir::Iota(labels.rank))));
  }

  // Slices of one array may be a view of it.
  static std::optional<Term> Windows(const std::vector<Definition>& slices,
                                     const Shape& shape) {
    std::vector<ir::Slice> windows;
    windows.reserve(slices.size());
    for (const Definition& slice : slices) {
      windows.push_back(*slice.As<ir::Slice>());
    }
    const std::optional<Tiling> tiling = Tile(windows);
    if (!tiling) return std::nullopt;
    const Term split =
        rules::Reshape(rules::Apply(tiling->whole, slices[0].operands),
                       SplitShape(windows[0].shape, tiling->axis, shape[0]));
    return Reshaped(MoveAxis(split, tiling->axis, 0), shape);
  }

  absl::flat_hash_map<std::vector<ClassId>, Term> stacks_;
  absl::flat_hash_map<ClassId, size_t> lane_of_;
  int num_computed_ = 0;
  int num_copied_ = 0;
};

// The join of `pieces` along `axis`, as one computation.
Term JoinAsBatch(const Lanes& pieces, int axis) {
  Stacker stacker;
  const Term stack = stacker.Stack(pieces);
  if (stacker.num_computed() == 0) {
    return Term::Refusal("the pieces are not computed alike");
  }
  Shape split = SplitShape(pieces[0].shape(), axis, std::ssize(pieces));
  std::rotate(split.begin(), split.begin() + axis, split.begin() + axis + 1);
  Shape joined = pieces[0].shape();
  joined[axis] *= std::ssize(pieces);
  return Reshaped(MoveAxis(Reshaped(stack, split), 0, axis), joined);
}

// One of several products with a common operand.
struct Member {
  Term product;
  rules::Labeled common;
  rules::Labeled other;
};

// Joins the other operands along one axis, which stands for all their own.
Merger Merge(const std::vector<Member>& members) {
  const auto split = [](const Member& member) {
    return std::pair(
        ir::Difference(member.other.labels, member.common.labels),
        ir::Intersection(member.common.labels, member.other.labels));
  };
  const auto extents = [](const rules::Labeled& x, const Dims& labels) {
    return ir::Gather(x.term.shape(), ir::Positions(x.labels, labels));
  };
  Lanes rows;
  for (const Member& member : members) {
    const auto [own, summed] = split(member);
    const auto& [other, labels] = member.other;
    rows.push_back(Reshaped(
        rules::Transpose(other, ir::Positions(labels, ir::Concat(own, summed))),
        ir::Concat(Shape{ir::NumElements(extents(member.other, own))},
                   extents(member.other, summed))));
  }
  const auto& [common, labels] = members[0].common;
  const Dims summed = split(members[0]).second;
  const Dims row = {-1};
  const Term all = rules::Contract(
      JoinAll(rows), common,
      ir::Contract::Of(ir::Concat(row, summed), labels,
                       ir::Concat(row, ir::Difference(labels, summed))));
  if (!all.ok()) return {};

  Merger merger;
  ir::Slice window{Shape(all.rank(), 0), Dims(all.rank(), 1), all.shape()};
  for (const Member& member : members) {
    const auto [own, its_summed] = split(member);
    const Dims axes =
        ir::Concat(own, ir::Difference(member.common.labels, its_summed));
    window.shape[0] = rows[merger.size()].shape()[0];
    const Term part = rules::Reshape(rules::Apply(window, {all}),
                                     ir::Gather(member.product.shape(), axes));
    merger.emplace_back(member.product,
                        rules::Transpose(part, ir::Inverse(axes)));
    window.start[0] += window.shape[0];
  }
  return merger;
}

}  // namespace

Term BatchPieces(const Term& join, const Sharing& sharing) {
  const int axis = Definition(join).As<ir::Join>()->axis;
  Lanes pieces;
  for (Lanes pending = {join}; !pending.empty();) {
    const Term term = std::move(pending.back());
    pending.pop_back();
    const Definition definition(term);
    if (definition.op == ir::Op(ir::Join{axis}) &&
        (term.id() == join.id() || !sharing.IsShared(term))) {
      pending.insert(pending.end(), definition.operands.rbegin(),
                     definition.operands.rend());
    } else if (pieces.empty() || term.type() == pieces[0].type()) {
      pieces.push_back(term);
    } else {
      return Term::Refusal("the pieces have different shapes");
    }
  }
  return JoinAsBatch(pieces, axis);
}

Term BatchWrites(const Term& write, const Sharing& sharing) {
  Lanes pieces;
  std::vector<ir::Slice> windows;
  Term array = write;
  while (pieces.empty() || !sharing.IsShared(array)) {
    const Definition definition(array);
    const auto* update = definition.As<ir::Update>();
    if (update == nullptr) break;
    const Term& piece = definition.operands[1];
    if (!pieces.empty() && piece.type() != pieces[0].type()) break;
    pieces.push_back(piece);
    windows.push_back({update->start, update->step, piece.shape()});
    array = definition.operands[0];
  }
  if (pieces.size() < 2) return Term::Refusal("there is only one write");
  // Windows that tile do not overlap, so they may be written in any order.
  if (std::ranges::lexicographical_compare(windows[1].start, windows[0].start,
                                           ir::Precedes)) {
    std::ranges::reverse(pieces);
    std::ranges::reverse(windows);
  }
  const std::optional<Tiling> tiling = Tile(windows);
  if (!tiling) return Term::Refusal("the windows do not follow each other");
  return rules::Apply(ir::Update{tiling->whole.start, tiling->whole.step},
                      {array, JoinAsBatch(pieces, tiling->axis)});
}

Term BatchAddends(const Term& sum, const Sharing& sharing) {
  constexpr int kLeastAddends = 4;
  const std::vector<Addend> addends = AddendsOf(sum, sharing);
  // A loop may add to something else.
  for (const int skipped : {0, 1}) {
    if (std::ssize(addends) - skipped < kLeastAddends) break;
    const bool negative = addends.back().negative;
    Lanes lanes;
    for (const Addend& addend : absl::MakeSpan(addends).subspan(skipped)) {
      if (addend.negative == negative) lanes.push_back(addend.term);
    }
    if (lanes.size() + skipped != addends.size()) continue;
    Stacker stacker;
    const Term stack = stacker.Stack(lanes);
    if (stacker.num_copied() > 0) continue;
    std::vector<Addend> fewer(addends.begin(), addends.begin() + skipped);
    fewer.push_back({rules::Sum(stack, {0}), negative});
    return Total(std::move(fewer));
  }
  return Term::Refusal("the addends are not computed alike");
}

std::vector<Merger> MergeProducts(rules::Graph& graph,
                                  absl::Span<const ClassId> terms) {
  // A smaller operand stays in the cache from one product to the next.
  constexpr int64_t kLeastCommonElements = 1024;
  // The most products on a path to each term. Of two products with the same
  // count, neither depends on the other.
  std::vector<int> depths(graph.id_limit());
  // By common operand, its summed axes, and depth.
  std::map<std::tuple<ClassId, std::vector<bool>, int>, std::vector<Member>>
      groups;
  for (const ClassId id : terms) {
    const egraph::Node& node = graph.Nodes(id)[0];
    for (const ClassId operand : rules::Operands(node)) {
      depths[id] = std::max(depths[id], depths[operand]);
    }
    if (node.op().code() != rules::KindOf<ir::Contract>()) continue;
    ++depths[id];
    const Term product(graph, id);
    const Definition definition(product);
    const ir::Contract& labels = *definition.As<ir::Contract>();
    Member member{product,
                  {definition.operands[0], labels.lhs},
                  {definition.operands[1], labels.rhs}};
    const auto size = [](const rules::Labeled& x) {
      return x.term.type().elements();
    };
    if (size(member.common) < size(member.other)) {
      std::swap(member.common, member.other);
    }
    std::vector<bool> summed;
    bool has_batch = false;
    for (const int64_t label : member.common.labels) {
      summed.push_back(label >= labels.rank);
      has_batch |= !summed.back() && ir::Contains(member.other.labels, label);
    }
    if (has_batch || size(member.common) < kLeastCommonElements ||
        size(member.common) < 2 * size(member.other) ||
        size(member.other) == 0) {
      continue;
    }
    groups[{member.common.term.id(), summed, depths[id]}].push_back(member);
  }
  std::vector<Merger> mergers;
  for (const auto& [key, members] : groups) {
    if (members.size() < 2) continue;
    graph.analysis().SetOrigin(members[0].product.facts().position);
    mergers.push_back(Merge(members));
  }
  return mergers;
}

}  // namespace yolk::solve
