#ifndef YOLK_OPTIMIZER_SEARCH_APPRAISER_H_
#define YOLK_OPTIMIZER_SEARCH_APPRAISER_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "egraph/extract/bottom_up.h"
#include "egraph/extract/selection.h"
#include "optimizer/search/alternatives.h"
#include "optimizer/search/search.h"

namespace yolk::optimizer {

// Prices what a selection computes by planning it: the whole, or just the
// neighbourhood of a change. Internal.
class Appraiser {
 public:
  using Selection = egraph::internal::Selection;
  using Window = std::vector<int>;  // Classes, in use or not.

  Appraiser(const Alternatives& alternatives,
            const egraph::internal::Users& users, Search& search);

  double Price(const Selection& selection);

  // What the change that is being tried touches, and what could fuse with that.
  Window Around(const Selection& selection) const;
  // Of the classes in `window` as a program of their own. Requires that the
  // whole has been priced.
  double Price(const Selection& selection, const Window& window);

  int64_t work() const { return work_; }  // In operations priced.

 private:
  class Excerpt;

  double Price(Excerpt excerpt);

  const Alternatives& alternatives_;
  const egraph::FlatGraph& flat_;
  const egraph::internal::Users& users_;
  Search& search_;
  std::vector<bool> is_root_;
  // By class that has been priced: the value of its guard::Fingerprint.
  std::vector<uint64_t> values_;
  int64_t work_ = 0;
};

}  // namespace yolk::optimizer

#endif  // YOLK_OPTIMIZER_SEARCH_APPRAISER_H_
