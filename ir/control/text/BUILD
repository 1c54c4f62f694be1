load("//tools:cc.bzl", "yolk_library")

yolk_library(
    name = "text",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["printer.h"],
    ),
    hdrs = ["printer.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//ir",
        "//ir:printer",
        "//ir/control:procedure",
        "//ir/spelling",
    ],
)
