load("//tools:cc.bzl", "yolk_library", "yolk_test")

yolk_library(
    name = "scratch",
    testonly = True,
    hdrs = ["scratch.h"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//support:base"],
)

yolk_test(
    name = "support_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":scratch",
        "//support:base",
        "//support:control_group",
        "//support:diagnostic",
        "//support:file",
        "//support:memory",
    ],
)
