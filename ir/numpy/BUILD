load("//tools:cc.bzl", "yolk_library")

yolk_library(
    name = "numpy",
    srcs = glob(["*.cc"]),
    hdrs = glob(
        ["*.h"],
        exclude = ["shapes.h"],
    ),
    visibility = [
        "//frontend:__pkg__",
        "//ir/control:__pkg__",
        "//python:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":shapes",
        "//ir",
        "//ir:interpreter",
        "//support:diagnostic",
    ],
)

yolk_library(
    name = "shapes",
    hdrs = ["shapes.h"],
    visibility = [
        "//frontend:__pkg__",
        "//ir/spelling:__pkg__",
    ],
    deps = ["//ir"],
)
