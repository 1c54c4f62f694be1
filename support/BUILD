load("//tools:cc.bzl", "yolk_library")

package(default_visibility = ["//:__subpackages__"])

yolk_library(
    name = "base",
    srcs = ["compiler_scope.cc"],
    hdrs = [
        "cancellation.h",
        "check.h",
        "compiler_scope.h",
        "overloaded.h",
        "position.h",
        "status_macros.h",
        "stopwatch.h",
    ],
    deps = ["//third_party:absl"],
)

yolk_library(
    name = "interruptible_scope",
    hdrs = ["interruptible_scope.h"],
    visibility = ["//visibility:public"],
    deps = ["//third_party:absl"],
)

yolk_library(
    name = "file",
    srcs = [
        "file.cc",
        "interrupts.cc",
    ],
    hdrs = [
        "file.h",
        "interrupts.h",
    ],
    deps = [":base"],
)

yolk_library(
    name = "diagnostic",
    srcs = [
        "diagnostic.cc",
        "source.cc",
    ],
    hdrs = [
        "diagnostic.h",
        "source.h",
    ],
    deps = [":base"],
)

yolk_library(
    name = "memory",
    srcs = ["memory.cc"],
    hdrs = ["memory.h"],
    deps = [":control_group"],
)

yolk_library(
    name = "control_group",
    srcs = ["control_group.cc"],
    hdrs = ["control_group.h"],
    deps = [":file"],
)

genrule(
    name = "version_text",
    srcs = ["//:pyproject.toml"],
    outs = ["version.inc"],
    cmd = "sed -n 's/^version = //p' $< > $@",
)

yolk_library(
    name = "version",
    hdrs = [
        "version.h",
        "version.inc",
    ],
)
