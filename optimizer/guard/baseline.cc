#include "optimizer/guard/baseline.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "absl/functional/function_ref.h"
#include "ir/form.h"
#include "optimizer/guard/axis_origins.h"

namespace yolk::guard {
namespace {

// No guard tells more than this many apart.
constexpr int kMostOpenedSums = 2;

// How many operations round to give each Fingerprint::value.
using Counts = absl::flat_hash_map<uint64_t, int>;

Counts CountRoutes(absl::Span<const Fingerprint> prints) {
  Counts counts;
  for (const Fingerprint& print : prints) {
    if (print.rounding != 0 && print.power == 0) ++counts[print.value];
  }
  return counts;
}

// The axes that products of matrices sum over, by the Fingerprint::rounding of
// the product and the Fingerprint::value of the operand.
class SummedAxes {
 public:
  void Add(const ir::Program& program, absl::Span<const Fingerprint> prints) {
    ForEach(program, prints, [&](ir::ValueId, Key key, AxisOrigins origins) {
      origins_[key] |= origins;
    });
  }

  // Whether each value sums an operand along quite other axes than these do.
  std::vector<bool> FindOthers(const ir::Program& program,
                               absl::Span<const Fingerprint> prints) const {
    std::vector<bool> others(prints.size());
    ForEach(program, prints,
            [&](ir::ValueId value, Key key, AxisOrigins origins) {
              const auto known = origins_.find(key);
              if (known != origins_.end() && (known->second & origins) == 0)
                others[value] = true;
            });
    return others;
  }

 private:
  using Key = std::pair<uint64_t, uint64_t>;

  static void ForEach(
      const ir::Program& program, absl::Span<const Fingerprint> prints,
      absl::FunctionRef<void(ir::ValueId, Key, AxisOrigins)> visit) {
    const auto summed = OriginsOfSummedAxes(program);
    for (ir::ValueId value = 0; value < std::ssize(summed); ++value) {
      for (const int side : {0, 1}) {
        if (summed[value][side] == 0) continue;
        const ir::ValueId operand = program.nodes[value].operands[side];
        visit(value, {prints[value].rounding, prints[operand].value},
              summed[value][side]);
      }
    }
  }

  absl::flat_hash_map<Key, AxisOrigins> origins_;
};

}  // namespace

Baseline::Baseline(const ir::Program& regrouped,
                   std::initializer_list<const ir::Program*> written)
    : written_(**written.begin()), prints_(FingerprintsOf(regrouped)) {
  const Roundings kept(prints_);
  Roundings roundings;
  SummedAxes summed_axes;
  Counts fewest_routes;
  for (const ir::Program* program : written) {
    const std::vector<Fingerprint> prints = FingerprintsOf(*program);
    roundings.Add(prints);
    summed_axes.Add(*program, prints);
    for (const auto& [value, count] : CountRoutes(prints)) {
      int& fewest = fewest_routes.try_emplace(value, count).first->second;
      fewest = std::min(fewest, count);
    }
    FindOpenedDifferences(*program, prints, kept);
    CountOpenedSums(*program, prints, kept);
    for (const ir::Node& node : program->nodes) {
      if (node.As<ir::Factorize>()) orders_.insert(node.type.shape.back());
    }
  }
  // Where a value is written in two ways and computed in one, that one is new
  // to the users of the other.
  Counts routes = CountRoutes(prints_);
  // Exact rules may hide a transposition in a product, so a factorization is
  // looked for in the first program alone.
  const Roundings first(FingerprintsOf(written_));
  const std::vector<bool> along_other_axes =
      summed_axes.FindOthers(regrouped, prints_);
  for (const Fingerprint& print : prints_) {
    const bool factors =
        regrouped.nodes[is_new_.size()].As<ir::Factorize>() != nullptr;
    is_new_.push_back(print.rounding != 0 &&
                      (!(factors ? first : roundings).Has(print) ||
                       along_other_axes[is_new_.size()] ||
                       routes[print.value] < fewest_routes[print.value]));
  }
  num_new_ = std::ranges::count(is_new_, true);
}

bool Baseline::OpensExactDifference(ir::ValueId value) const {
  const auto found = opens_.find(prints_[value].value);
  return found == opens_.end() || found->second;
}

void Baseline::FindOpenedDifferences(const ir::Program& written,
                                     absl::Span<const Fingerprint> prints,
                                     const Roundings& kept) {
  // By value, of the arithmetic behind it that the regrouped program drops:
  std::vector<bool> sums;   // whether that has a sum, which rounds,
  std::vector<bool> opens;  // and whether it has an exact difference.
  for (const Fingerprint& print : prints) {
    const ir::ValueId value = sums.size();
    const ir::Node& node = written.nodes[value];
    const auto of_operands = [&](const std::vector<bool>& flags) {
      return std::ranges::any_of(node.operands,
                                 [&](ir::ValueId x) { return flags[x]; });
    };
    const bool is_kept = print.rounding != 0 && kept.Has(print);
    const bool adds = node.Applies(ir::Function::kAdd) ||
                      node.Applies(ir::Function::kSubtract);
    const bool folds =
        std::holds_alternative<ir::form::Fold>(written.form(value));
    opens.push_back(!is_kept &&
                    (of_operands(opens) || (adds && !of_operands(sums))));
    sums.push_back(!is_kept && (folds || of_operands(sums)));
    opens_[print.value] |= opens.back();
  }
}

int Baseline::OpenedSums(ir::ValueId value) const {
  const auto found = opened_sums_.find(prints_[value].value);
  return found == opened_sums_.end() ? kMostOpenedSums : found->second;
}

void Baseline::CountOpenedSums(const ir::Program& written,
                               absl::Span<const Fingerprint> prints,
                               const Roundings& kept) {
  std::vector<int> counts;
  for (const Fingerprint& print : prints) {
    const ir::ValueId value = counts.size();
    const ir::Node& node = written.nodes[value];
    const bool multiplies =
        node.Applies(ir::Function::kMultiply) ||
        std::holds_alternative<ir::form::Fold>(written.form(value));
    int count = node.Applies(ir::Function::kAdd) ||
                node.Applies(ir::Function::kSubtract);
    for (const ir::ValueId x : node.operands) {
      count = multiplies ? count + counts[x] : std::max(count, counts[x]);
    }
    const bool is_kept = print.rounding != 0 && kept.Has(print);
    counts.push_back(is_kept ? 0 : std::min(count, kMostOpenedSums));
    int& known = opened_sums_[print.value];
    known = std::max(known, counts.back());
  }
}

}  // namespace yolk::guard
