#include "ir/control/finish/initial_values.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "ir/control/sizes.h"
#include "ir/control/validate.h"

namespace yolk::ir::control {
namespace {

// The most writes and phis that are followed for one array.
constexpr int kMaxVersions = 128;

// What has surely been written. Nullopt if the array is not known.
using Written = std::optional<std::vector<Window>>;

// Whether a jump ends it before its range does.
bool MayBeLeft(const Step& loop) {
  absl::flat_hash_set<Label> inside = {loop.label};
  bool is_left = false;
  ForEachStep(loop.body, [&](const Step& step) {
    if (step.kind == Step::kJump) {
      is_left |= !inside.contains(step.label);
    } else {
      inside.insert(step.label);
    }
  });
  return is_left;
}

class Analysis {
 public:
  explicit Analysis(const Ssa& ssa) : values_(ssa.values) {
    ForEachStep(ssa.body, [&](const Step& step) {
      if (step.kind == Step::kLoop) loops_[step.label] = {&step};
      for (const auto& [phi, value] : step.feeds) {
        (step.kind == Step::kLoop ? entries_ : jumps_)[phi].push_back(value);
      }
    });
  }

  bool IsFilledUnread(const Step& loop, ValueId phi) {
    const Type& type = values_.type(phi);
    if (type.elements() < 2 || IsFlexible(type)) return false;
    versions_ = {phi};
    budget_ = kMaxVersions;
    const Written written = ByAllTurns(phi);
    const auto is_whole = [&](const Window& window) {
      return window.shifts.empty() && SymbolsOf(window).empty() &&
             CheckWindow(window, type, /*is_written=*/true).ok() &&
             NumElements(window.view.shape) == type.elements();
    };
    return written && std::ranges::any_of(*written, is_whole) && !IsRead(loop);
  }

 private:
  struct LoopFacts {
    const Step* step;
    std::optional<bool> may_be_left;  // Once it has been asked.
  };

  // From when it was `origin`, a loop's phi, until it is `version`.
  Written Between(ValueId origin, ValueId version) {
    if (version == origin) return std::vector<Window>();
    const Kind kind = values_.kind(version);
    if (--budget_ < 0 || (kind != Kind::kWrite && kind != Kind::kPhi)) {
      return std::nullopt;
    }
    versions_.insert(version);
    if (kind == Kind::kPhi && !loops_.contains(values_.label(version))) {
      return OnAllPaths(origin, jumps_[version]);
    }
    const bool is_write = kind == Kind::kWrite;
    Written before = is_write ? Between(origin, values_.operands(version)[0])
                              : OnAllPaths(origin, entries_[version]);
    if (!before) return std::nullopt;
    const Written more =
        is_write ? std::vector{values_.window(version)} : ByAllTurns(version);
    if (!more) return std::nullopt;
    before->insert(before->end(), more->begin(), more->end());
    return before;
  }

  Written OnAllPaths(ValueId origin, const ValueIds& versions) {
    Written common;
    for (const ValueId version : versions) {
      const Written written = Between(origin, version);
      if (!written) return std::nullopt;
      if (!common) common = written;
      std::erase_if(*common, [&](const Window& a) {
        return std::ranges::none_of(
            *written, [&](const Window& b) { return AreSame(a, b); });
      });
    }
    return common;
  }

  // Each shift by the loop's counter becomes an axis.
  Written ByAllTurns(ValueId phi) {
    auto& [loop, may_be_left] = loops_.at(values_.label(phi));
    Dims range;
    for (const ValueId bound : loop->operands) {
      const Tensor* constant = values_.constant(bound);
      if (constant == nullptr) return std::nullopt;
      const int64_t number = constant->GetInteger(0);
      if (number < -1 || number > kMaxElements) return std::nullopt;
      range.push_back(number);
    }
    if (range.empty() || (range[2] != 1 && range[2] != -1)) return std::nullopt;
    const int64_t first = range[2] > 0 ? range[0] : range[1] + 1;
    const int64_t count = (range[1] - range[0]) * range[2];
    if (!may_be_left) may_be_left = MayBeLeft(*loop);
    if (*may_be_left || count < 1) return std::nullopt;

    Written written = OnAllPaths(phi, jumps_[phi]);
    if (!written) return std::nullopt;
    for (auto& [view, shifts] : *written) {
      const auto shift =
          std::ranges::find(shifts, loop->counter, &Shift::index);
      if (shift == shifts.end() || first != 0 || count != shift->extent)
        continue;
      view.shape.emplace_back(count);
      view.strides.push_back(shift->stride);
      shifts.erase(shift);
    }
    return written;
  }

  // Whether the loop does anything with the versions but make further ones.
  bool IsRead(const Step& loop) const {
    bool is_read = false;
    std::vector<ValueId> fed;
    ForEachStep(loop.body, [&](const Step& step) {
      for (const auto& [phi, value] : step.feeds) {
        is_read |= versions_.contains(value) && !versions_.contains(phi);
        fed.push_back(value);
      }
    });
    const ValueId first = std::ranges::min(versions_);
    for (const ValueId user :
         Cone(values_, loop.body, fed, [&](ValueId x) { return x < first; })) {
      const ValueIds& operands = values_.operands(user);
      for (size_t i = 0; i < operands.size(); ++i) {
        is_read |= versions_.contains(operands[i]) &&
                   (i > 0 || !versions_.contains(user));
      }
    }
    return is_read;
  }

  const Values& values_;
  absl::flat_hash_map<Label, LoopFacts> loops_;
  absl::node_hash_map<ValueId, ValueIds> entries_, jumps_;  // Feeds, by phi.
  // Of the array that is being followed.
  absl::flat_hash_set<ValueId> versions_;
  int budget_ = 0;
};

}  // namespace

bool DropOverwrittenInitialValues(Ssa& ssa) {
  Analysis analysis(ssa);
  bool changed = false;
  ForEachStep(ssa.body, [&](Step& step) {
    if (!step.has_range()) return;
    changed |= 0 < std::erase_if(step.feeds, [&](const Feed& feed) {
                 return analysis.IsFilledUnread(step, feed.phi);
               });
  });
  return changed;
}

}  // namespace yolk::ir::control
