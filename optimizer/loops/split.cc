#include "optimizer/loops/split.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <optional>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/axes.h"
#include "optimizer/loops/dependence.h"
#include "optimizer/loops/lift.h"
#include "optimizer/loops/stacker.h"
#include "optimizer/loops/turn.h"

namespace yolk::loops {
namespace {

using ir::control::Feed;

// A smaller product is in registers, and gains little from sharing its matrix.
constexpr int64_t kLeastMultiplies = 512;
// What the two parts may hand each other for all turns.
constexpr int64_t kMostBytes = int64_t{1} << 27;

// The bits of a Dependence.
constexpr Dependence::Set kOnCounter = 1, kOnRecurrence = 2, kOnResult = 4;

class Splitter {
 public:
  Splitter(Context& context, Step& loop, const Span& span)
      : context_(context),
        values_(context.ssa.values),
        loop_(loop),
        span_(span),
        emit_(context.ssa, loop),
        phis_(PhisOf(emit_, loop)),
        sources_(values_, loop.counter) {}

  Split Run() && {
    for (const Feed& feed : loop_.body.back().feeds) {
      std::ranges::find(phis_, feed.phi, &Carried::phi)->next = feed.value;
    }
    if (std::ranges::count(phis_, kNone, &Carried::next) > 0) return {};
    const std::vector<Carried> results = FindResults();
    for (const Carried& result : results) MoveAfter(result);
    std::vector<ValueId> roots;
    for (const Feed& feed : loop_.body.back().feeds)
      roots.push_back(feed.value);
    for (const ValueId value : Cone(roots)) {
      if (sources_.Of(value) == kOnCounter && IsProduct(value))
        MoveBefore(value);
    }
    return std::move(split_);
  }

 private:
  // Needs first. Nothing behind a value that `stops` is in it.
  std::vector<ValueId> Cone(
      absl::Span<const ValueId> roots,
      absl::FunctionRef<bool(ValueId)> stops = [](ValueId) { return false; }) {
    absl::flat_hash_set<ValueId> seen;
    std::vector<ValueId> cone;
    const auto add = [&](ValueId x) {
      if (seen.insert(x).second) cone.push_back(x);
    };
    const auto is_done = [&](ValueId x) {
      if (x >= loop_.counter && stops(x)) add(x);
      return x < loop_.counter || seen.contains(x);
    };
    for (const ValueId root : roots)
      VisitNeedsFirst(values_, root, is_done, add);
    return cone;
  }

  // The phis that nothing else in the loop needs. The others are recurrences.
  std::vector<Carried> FindResults() {
    std::vector<ValueId> roots;
    for (const Step& step : loop_.body) {
      roots.insert(roots.end(), step.operands.begin(), step.operands.end());
    }
    const std::vector<ValueId> tested = Cone(roots);
    absl::flat_hash_set<ValueId> needed(tested.begin(), tested.end());
    for (const Carried& carried : phis_) {
      for (const ValueId x : Cone({carried.next})) {
        if (x != carried.phi) needed.insert(x);
      }
    }
    std::vector<Carried> results;
    sources_.Mark(loop_.counter, kOnCounter);
    for (const Carried& carried : phis_) {
      const bool is_needed = needed.contains(carried.phi);
      sources_.Mark(carried.phi, is_needed ? kOnRecurrence : kOnResult);
      if (is_needed) roots.insert(roots.end(), {carried.phi, carried.next});
      if (!is_needed) results.push_back(carried);
    }
    for (const ValueId x : Cone(roots)) stays_.insert(x);
    return results;
  }

  bool IsProduct(ValueId value) {
    const ir::Node& node = values_.node(value);
    if (sources_.Of(value) == 0) return false;
    const auto shape = [&](int i) { return emit_.shape(node.operands[i]); };
    if (const auto* product = node.As<ir::Contract>()) {
      return ir::TypicalElements(product->Extents(shape(0), shape(1))) >=
                 kLeastMultiplies &&
             (node.type.elements() > 1 || sources_.Of(node.operands[0]) == 0 ||
              sources_.Of(node.operands[1]) == 0);
    }
    if (node.As<ir::Solve>()) {
      return sources_.Of(node.operands[0]) == 0 &&
             ir::TypicalElements(shape(0)) >= kLeastMultiplies;
    }
    const auto repeats_vector = [&](ValueId x) {
      const auto* broadcast = values_.node(x).As<ir::Broadcast>();
      return broadcast != nullptr && !broadcast->kept.empty();
    };
    return node.Applies(Function::kMultiply) &&
           node.type.elements() >= kLeastMultiplies &&
           std::ranges::all_of(node.operands, repeats_vector);
  }

  // Whether there is room for its stack, which is then counted.
  bool Reserve(ValueId value) {
    const ir::Type type = emit_.type(value);
    const double bytes = 1.0 * type.bytes() * span_.count.typical();
    const auto changes = [&](const ir::Symbol& symbol) {
      return sources_.Of(values_.definition(symbol)) != 0;
    };
    if (bytes_ + bytes > kMostBytes || type.rank() + 1 >= ir::kMaxRank ||
        std::ranges::any_of(ir::SymbolsOf(type.shape), changes)) {
      return false;
    }
    bytes_ += bytes;
    return true;
  }

  // This turn's row of a stack of such values.
  Window RowOf(ValueId value) {
    const Affine turn =
        (Affine{.terms = {{loop_.counter, 1}}} - span_.first) * span_.step;
    const Shape shape = emit_.shape(value);
    return {ir::View::Dense(shape),
            {{.index = Evaluate(emit_, turn),
              .stride = ir::NumElements(shape),
              .extent = span_.count,
              .wraps = false}}};
  }

  ValueId RequiredInLoop(ValueId access) {
    for (const ValueId check : context_.ssa.checks(access)) {
      loop_.body.insert(loop_.body.begin(),
                        emit_.NewStep(Step::kRequire, {check}));
    }
    return access;
  }

  void MoveBefore(ValueId product) {
    Stacker stacker(emit_, context_.indices, loop_.counter, span_);
    const absl::StatusOr<ValueId> stack = stacker.Stack(product);
    if (!stack.ok() || !Reserve(product)) return;
    if (!span_.count.is_constant() && !stacker.walks_array()) return;
    std::ranges::move(stacker.TakeRequirements(),
                      std::back_inserter(split_.before));
    context_.Replace(product,
                     RequiredInLoop(emit_.Read(*stack, RowOf(product))));
    split_.moved_before.push_back(values_.node(product).origin.position);
  }

  // Whether the loop should keep it for the work after, in place of its needs.
  bool IsKept(ValueId x) {
    const Dependence::Set sources = sources_.Of(x);
    if ((sources & kOnRecurrence) == 0 || (sources & kOnResult) != 0)
      return false;
    const bool picks = values_.kind(x) == Kind::kRead || values_.movement(x);
    return stays_.contains(x) ||
           (picks && emit_.type(x).elements() <
                         emit_.type(values_.operands(x)[0]).elements());
  }

  // The phi gets a loop of its own, which reads what this one has kept, and is
  // lifted.
  void MoveAfter(const Carried& result) {
    const std::vector<ValueId> cone =
        Cone({result.next}, [&](ValueId x) { return IsKept(x); });
    const auto product = std::ranges::find_if(
        cone, [&](ValueId x) { return !IsKept(x) && IsProduct(x); });
    if (product == cone.end()) return;
    absl::btree_map<ValueId, ValueId> histories = histories_;
    Substitution from_history(context_.ssa, loop_.counter);
    for (const ValueId x : cone) {
      if (!IsKept(x)) continue;
      if (!histories.contains(x)) {
        if (!Reserve(x)) return;
        ir::Type type = emit_.type(x);
        type.shape = ir::Concat(Shape{span_.count}, type.shape);
        histories[x] = emit_.Phi(loop_.label, type, "history");
      }
      from_history.Bind(x, emit_.Read(histories[x], RowOf(x)));
    }
    Step second = emit_.NewStep(Step::kLoop, loop_.operands);
    second.label = loop_.label;
    second.counter = loop_.counter;
    second.feeds = {{result.phi, result.first}};
    second.body.push_back(loop_.body.back());
    second.body[0].feeds = {{result.phi, from_history(result.next)}};
    absl::StatusOr<Lifted> lifted =
        Lift(context_, second, span_, emit_.Truth(true), {result});
    if (!lifted.ok() || from_history.has_missed_size()) return;
    for (const auto [value, history] : histories) {
      if (histories_.emplace(value, history).second) Keep(value, history);
    }
    std::erase_if(loop_.body.back().feeds,
                  [&](const Feed& feed) { return feed.phi == result.phi; });
    context_.Replace(result.phi, lifted->ends[0]);
    std::ranges::move(lifted->steps, std::back_inserter(split_.after));
    split_.moved_after.push_back(values_.node(*product).origin.position);
  }

  void Keep(ValueId value, ValueId history) {
    sources_.Mark(history, kOnRecurrence);
    const ValueId written =
        RequiredInLoop(emit_.Write(history, RowOf(value), value));
    const auto add = [&](std::vector<Feed>& feeds, ValueId fed) {
      feeds.insert(std::ranges::upper_bound(feeds, history, {}, &Feed::phi),
                   {history, fed});
    };
    add(loop_.feeds, emit_.Unset(emit_.type(history)));
    add(loop_.body.back().feeds, written);
  }

  Context& context_;
  const Values& values_;
  Step& loop_;
  const Span span_;
  Emitter emit_;
  std::vector<Carried> phis_;
  Dependence sources_;
  absl::flat_hash_set<ValueId> stays_;  // What the recurrences and tests need.
  absl::btree_map<ValueId, ValueId> histories_;  // The phi that keeps a value.
  double bytes_ = 0;
  Split split_;
};

}  // namespace

Split SplitLoop(Context& context, Step& loop, const Span& span) {
  // Any more, and finding the phis that others need would take long.
  constexpr size_t kMostPhis = 64;
  const auto is_test = [](const Step& step) {
    return step.kind == Step::kRequire || step.kind == Step::kFailIf;
  };
  const Steps& body = loop.body;
  const bool is_straight = !body.empty() && body.back().kind == Step::kJump &&
                           body.back().label == loop.label &&
                           std::all_of(body.begin(), body.end() - 1, is_test);
  if (!is_straight || body.back().feeds.size() > kMostPhis ||
      std::abs(span.step) != 1 || !SurelyLess(0, span.count)) {
    return {};
  }
  return Splitter(context, loop, span).Run();
}

}  // namespace yolk::loops
