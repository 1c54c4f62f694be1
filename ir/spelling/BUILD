load("//tools:cc.bzl", "yolk_library")

yolk_library(
    name = "spelling",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//cli:__pkg__",
        "//frontend:__pkg__",
        "//ir:__subpackages__",
    ],
    deps = [
        "//ir",
        "//ir/numpy:shapes",
    ],
)
