load("//tools:cc.bzl", "yolk_binary")

exports_files([
    "LICENSE",
    "pyproject.toml",
])

yolk_binary(
    name = "yolk",
    visibility = ["//visibility:public"],
    deps = ["//cli"],
)

filegroup(
    name = "manual",
    srcs = ["README.md"] + glob(["docs/*.md"]),
    visibility = ["//tests:__subpackages__"],
)

filegroup(
    name = "users_project",
    srcs = [
        "tests/packages/MODULE.bazel",
        "tests/packages/WORKSPACE",
    ],
    visibility = ["//tests/docs:__pkg__"],
)
