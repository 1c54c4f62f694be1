load("//tools:cc.bzl", "yolk_library")

package(default_visibility = [
    "//backend:__subpackages__",
    "//bench:__subpackages__",
    "//capi:__pkg__",
    "//cli:__pkg__",
    "//driver:__pkg__",
    "//examples:__subpackages__",
    "//frontend:__pkg__",
    "//ir:__subpackages__",
    "//optimizer:__pkg__",
    "//python:__subpackages__",
    "//rules:__pkg__",
    "//tests:__subpackages__",
])

exports_files(
    ["routine_kind.h"],
    visibility = ["//backend/runtime:__pkg__"],
)

yolk_library(
    name = "routine_kind",
    hdrs = ["routine_kind.h"],
)

yolk_library(
    name = "ir",
    srcs = [
        "axes.cc",
        "batch.cc",
        "contraction_order.cc",
        "extent.cc",
        "failure.cc",
        "function.cc",
        "op.cc",
        "program.cc",
        "serialize.cc",
        "sizes.cc",
        "tensor.cc",
        "type.cc",
        "view.cc",
    ] + glob([
        "derivative/*.cc",
        "ops/*.cc",
    ]),
    hdrs = [
        "axes.h",
        "batch.h",
        "bytes.h",
        "contraction_order.h",
        "extent.h",
        "failure.h",
        "form.h",
        "function.h",
        "op.h",
        "program.h",
        "serialize.h",
        "sizes.h",
        "tensor.h",
        "type.h",
        "view.h",
    ] + glob([
        "derivative/*.h",
        "ops/*.h",
    ]),
    deps = [
        ":routine_kind",
        "//support:base",
        "//support:memory",
    ],
)

yolk_library(
    name = "interpreter",
    srcs = ["interpreter.cc"],
    hdrs = ["interpreter.h"],
    deps = [":ir"],
)

yolk_library(
    name = "printer",
    srcs = [
        "numpy_printer.cc",
        "printer.cc",
    ],
    hdrs = [
        "numpy_printer.h",
        "printer.h",
    ],
    deps = [
        ":ir",
        "//ir/spelling",
    ],
)
