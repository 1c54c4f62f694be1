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
    srcs = ["procedure.cc"],
    hdrs = ["procedure.h"],
    deps = [
        "//ir",
        "//support:base",
    ],
)

yolk_library(
    name = "validate",
    hdrs = ["validate.h"],
    deps = [":procedure"],
)

yolk_library(
    name = "builder",
    hdrs = ["builder.h"],
    deps = [":procedure"],
)

yolk_library(
    name = "interpreter",
    hdrs = ["interpreter.h"],
    deps = [":procedure"],
)

yolk_library(
    name = "serialize",
    hdrs = ["serialize.h"],
    deps = [":procedure"],
)
