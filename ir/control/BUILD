load("//tools:cc.bzl", "yolk_library")

package(default_visibility = [
    "//backend:__subpackages__",
    "//bench:__subpackages__",
    "//capi:__pkg__",
    "//cli:__pkg__",
    "//driver:__pkg__",
    "//frontend:__pkg__",
    "//ir:__subpackages__",
    "//optimizer:__pkg__",
    "//python:__subpackages__",
    "//tests:__subpackages__",
])

yolk_library(
    name = "procedure",
    srcs = [
        "procedure.cc",
        "sizes.cc",
    ],
    hdrs = [
        "procedure.h",
        "sizes.h",
        "walk.h",
    ],
    deps = [
        "//ir",
        "//support:base",
    ],
)

yolk_library(
    name = "windows",
    srcs = ["windows.cc"],
    hdrs = ["windows.h"],
    deps = [":procedure"],
)

yolk_library(
    name = "validate",
    srcs = ["validate.cc"],
    hdrs = ["validate.h"],
    deps = [":procedure"],
)

yolk_library(
    name = "builder",
    srcs = [
        "builder.cc",
        "inline.cc",
        "reopen.cc",
    ] + glob(["finish/*.cc"]),
    hdrs = [
        "builder.h",
        "inline.h",
        "reopen.h",
    ] + glob(["finish/*.h"]),
    deps = [
        ":procedure",
        ":validate",
        ":windows",
        "//ir:interpreter",
    ],
)

yolk_library(
    name = "checked_sizes",
    srcs = [
        "atoms.cc",
        "checked_sizes.cc",
        "integers.cc",
        "typical.cc",
    ],
    hdrs = [
        "atoms.h",
        "checked_sizes.h",
        "integers.h",
        "typical.h",
    ],
    deps = [
        ":builder",
        ":procedure",
        "//ir/numpy",
    ],
)

yolk_library(
    name = "interpreter",
    srcs = ["interpreter.cc"],
    hdrs = ["interpreter.h"],
    deps = [
        ":procedure",
        ":validate",
        ":windows",
        "//ir:interpreter",
    ],
)

yolk_library(
    name = "serialize",
    srcs = ["serialize.cc"],
    hdrs = ["serialize.h"],
    deps = [
        ":procedure",
        ":validate",
    ],
)

yolk_library(
    name = "adjoint",
    srcs = glob(["adjoint/*.cc"]),
    hdrs = glob(["adjoint/*.h"]),
    deps = [
        ":builder",
        ":validate",
        "//ir/numpy",
    ],
)
