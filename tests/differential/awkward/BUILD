load("//tools:cc.bzl", "yolk_binary", "yolk_library", "yolk_test")

yolk_library(
    name = "promise",
    testonly = True,
    srcs = [
        "data.cc",
        "programs.cc",
        "promise.cc",
        "wide.cc",
    ],
    hdrs = glob(["*.h"]) + ["//tests/differential:random.h"],
    deps = [
        "//driver",
        "//frontend",
        "//ir:interpreter",
        "//ir:printer",
        "//optimizer:internal",
    ],
)

yolk_binary(
    name = "campaign",
    testonly = True,
    srcs = ["main.cc"],
    visibility = ["//tests/docs:__pkg__"],
    deps = [":promise"],
)

yolk_test(
    name = "promise_test",
    srcs = ["promise_test.cc"],
    deps = [":promise"],
)
