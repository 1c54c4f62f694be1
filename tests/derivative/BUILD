load("//tools:cc.bzl", "yolk_binary", "yolk_library", "yolk_test")

yolk_library(
    name = "harness",
    testonly = True,
    srcs = [
        "campaign.cc",
        "finite_differences.cc",
    ],
    hdrs = glob(["*.h"]),
    deps = [
        "//frontend",
        "//ir:interpreter",
        "//tests/differential:harness",
    ],
)

yolk_binary(
    name = "campaign",
    testonly = True,
    srcs = ["main.cc"],
    visibility = ["//tests/docs:__pkg__"],
    deps = [":harness"],
)

yolk_test(
    name = "derivative_test",
    srcs = glob(["*_test.cc"]) + ["//tests/frontend:results.h"],
    deps = [
        ":harness",
        "//ir:printer",
        "//ir/control:interpreter",
    ],
)
