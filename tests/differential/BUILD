load("//tools:cc.bzl", "yolk_binary", "yolk_library", "yolk_test")

yolk_library(
    name = "harness",
    testonly = True,
    srcs = glob(
        ["*.cc"],
        exclude = [
            "main.cc",
            "*_test.cc",
        ],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//backend/codegen",
        "//backend/plan",
        "//driver",
        "//driver:ahead_of_time",
        "//driver:executable",
        "//frontend",
        "//ir:interpreter",
        "//ir:printer",
        "//ir/control:interpreter",
        "//ir/control:validate",
        "//ir/control/text",
        "//optimizer",
        "//tests/backend:harness",
    ],
)

yolk_binary(
    name = "differential",
    testonly = True,
    srcs = ["main.cc"],
    visibility = ["//tests/docs:__pkg__"],
    deps = [":harness"],
)

yolk_test(
    name = "differential_test",
    size = "large",
    srcs = ["differential_test.cc"],
    deps = [":harness"],
)

exports_files(["random.h"])
