load("//tools:cc.bzl", "yolk_test")

yolk_test(
    name = "ir_test",
    srcs = [
        "extent_test.cc",
        "ir_test.cc",
    ],
    deps = [
        "//ir",
        "//ir:interpreter",
    ],
)

yolk_test(
    name = "numpy_test",
    srcs = [
        "numpy_test.cc",
        "sized_build.h",
        "sizes_test.cc",
    ],
    deps = ["//ir/numpy"],
)

yolk_test(
    name = "control_test",
    srcs = [
        "finish_test.cc",
        "integers_test.cc",
        "procedure_test.cc",
        "random_control_test.cc",
        "sketch.h",
    ],
    deps = [
        "//ir/control:builder",
        "//ir/control:checked_sizes",
        "//ir/control:interpreter",
        "//ir/control:serialize",
        "//ir/numpy",
    ],
)
