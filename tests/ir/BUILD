load("//tools:cc.bzl", "yolk_test")

yolk_test(
    name = "ir_test",
    srcs = ["ir_test.cc"],
    deps = [
        "//ir",
        "//ir:interpreter",
    ],
)

yolk_test(
    name = "numpy_test",
    srcs = ["numpy_test.cc"],
    deps = ["//ir/numpy"],
)
