load("//tools:cc.bzl", "yolk_library")

yolk_library(
    name = "numpy",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//frontend:__pkg__",
        "//python:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//ir",
        "//ir:interpreter",
        "//support:diagnostic",
    ],
)
