// egglog's facts and actions, compiled to the library's rules.

#ifndef YOLK_BENCH_EGGLOG_QUERY_H_
#define YOLK_BENCH_EGGLOG_QUERY_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "bench/egglog/database.h"
#include "egraph/rule.h"

namespace yolk::egglog {

// These rules refer to `database`. When one of their actions first fails, they
// set `failure` and do nothing more.
absl::StatusOr<egraph::Rule> CompileRule(absl::Span<const Form> facts,
                                         absl::Span<const Form> actions,
                                         Database& database,
                                         absl::Status& failure);
absl::StatusOr<egraph::Rule> CompileRewrite(Form from, Form to,
                                            absl::Span<const Form> facts,
                                            Database& database,
                                            absl::Status& failure);

// Whether some binding of the variables makes all the facts true.
absl::StatusOr<bool> Holds(absl::Span<const Form> facts, Database& database);

// These two take no variables.
absl::StatusOr<ClassId> AddTerm(Form term, Database& database);
absl::Status Perform(Form action, Database& database);

}  // namespace yolk::egglog

#endif  // YOLK_BENCH_EGGLOG_QUERY_H_
