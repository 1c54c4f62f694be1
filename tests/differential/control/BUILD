load("//tools:cc.bzl", "yolk_binary", "yolk_library", "yolk_test")

yolk_library(
    name = "harness",
    testonly = True,
    srcs = [
        "generator.cc",
        "nest_generator.cc",
        "phrases.cc",
        "sized_generator.cc",
        "sized_phrases.cc",
        "trial.cc",
    ],
    hdrs = glob(["*.h"]),
    deps = [
        "//driver",
        "//frontend",
        "//ir/control:interpreter",
        "//ir/control:validate",
        "//ir/control/text",
        "//optimizer:internal",
        "//tests/differential:harness",
    ],
)

yolk_binary(
    name = "control",
    testonly = True,
    srcs = ["main.cc"],
    visibility = ["//tests/docs:__pkg__"],
    deps = [":harness"],
)

yolk_test(
    name = "control_test",
    size = "large",
    srcs = ["control_test.cc"],
    deps = [":harness"],
)
