load("//tools:cc.bzl", "WHEEL_DEFINES", "yolk_library")

package(default_visibility = ["//visibility:public"])

# The graph, rules, the runner and proofs.
yolk_library(
    name = "egraph",
    srcs = [
        "graph.cc",
        "internal/applier.cc",
        "internal/applier.h",
        "internal/arena.cc",
        "internal/arena.h",
        "internal/compiled_rule.h",
        "internal/lists.h",
        "internal/matcher.cc",
        "internal/matcher.h",
        "internal/node_table.cc",
        "internal/node_table.h",
        "internal/proof_log.h",
        "pattern.cc",
        "proof.cc",
        "rule.cc",
        "runner.cc",
        "terms.cc",
    ],
    hdrs = [
        "egraph.h",
        "graph.h",
        "language.h",
        "node.h",
        "pattern.h",
        "proof.h",
        "rule.h",
        "runner.h",
        "terms.h",
    ],
    deps = [
        ":sexpr",
        "//support:base",
    ],
)

yolk_library(
    name = "sexpr",
    srcs = ["internal/sexpr.cc"],
    hdrs = ["internal/sexpr.h"],
    visibility = [
        "//bench:__pkg__",
        "//rules:__pkg__",
    ],
    deps = ["//support:base"],
)

yolk_library(
    name = "extract",
    srcs = [
        "extract/extract.cc",
        "extract/flat_graph.cc",
        "extract/local_search.cc",
        "extract/local_search.h",
        "extract/selection.cc",
    ],
    hdrs = [
        "extract/bottom_up.h",
        "extract/extract.h",
        "extract/flat_graph.h",
        "extract/selection.h",
    ],
    deps = [":egraph"],
)

# Loads Clp when it is first used.
yolk_library(
    name = "exact",
    srcs = [
        "extract/exact.cc",
        "extract/integer_program.cc",
        "extract/integer_program.h",
        "extract/landmarks.cc",
        "extract/landmarks.h",
        "extract/reduce.cc",
        "extract/reduce.h",
    ],
    hdrs = ["extract/exact.h"],
    local_defines = WHEEL_DEFINES,
    deps = [
        ":extract",
        "//support:memory",
    ],
)

yolk_library(
    name = "serialize",
    srcs = ["serialize.cc"],
    hdrs = ["serialize.h"],
    deps = [":extract"],
)

yolk_library(
    name = "json_reader",
    srcs = ["json_reader.cc"],
    deps = [":serialize"],
)
