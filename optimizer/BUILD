load("//tools:cc.bzl", "yolk_library")

PUBLIC_HEADERS = [
    "explain/explain.h",
    "explain/picture.h",
    "optimizer.h",
    "options.h",
    "procedure.h",
    "stats.h",
]

yolk_library(
    name = "optimizer",
    hdrs = PUBLIC_HEADERS,
    visibility = ["//visibility:public"],
    deps = [":internal"],
)

yolk_library(
    name = "internal",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = [
        "//cli:__pkg__",
        "//driver:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//backend/plan",
        "//backend/plan:target",
        "//backend/runtime",
        "//egraph",
        "//egraph:exact",
        "//egraph:extract",
        "//egraph:serialize",
        "//ir",
        "//ir:interpreter",
        "//ir:printer",
        "//ir/control:builder",
        "//ir/control:procedure",
        "//ir/control/text",
        "//rules",
        "//support:diagnostic",
        "//support:memory",
    ],
)
